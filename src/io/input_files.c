/* Finding the files of an input without reading its data. */
#include "io/input_files.h"
#include "io/registry.h"
#include "io/source.h"
#include <unistd.h>

bool io_is_scanner_name(const char *path) {
    const io_format *named = io_format_named(io_formats, path);
    return named && named->is_parameter_file;
}

static json_t *find_files(const char *path, const char *dataset, bool for_reading) {
    json_t *paths = json_object();
    io_source source = {
        .path = path, .hints.dataset = dataset, .takes_parameter_files = true, .open = io_open};
    const io_format *format;
    io_recognize(&source, &format, NULL);
    if (!source.is_folder && access(path, F_OK) == 0)
        io_add_path(paths, path);
    if (format && format->list_files)
        format->list_files(&source, for_reading, paths);
    io_source_close(&source);
    return paths;
}

bool io_input_digest(const char *path, int threads, uint64_t *digest) {
    io_source source = {.path = path, .hints.threads = threads};
    const io_format *format = NULL;
    if (io_is_folder(path))
        io_recognize(&source, &format, NULL);
    if (format && format->digest)
        *digest = format->digest(&source);
    if (source.formats)
        io_source_close(&source);
    return format && format->digest;
}

json_t *io_input_files(const char *path) {
    return find_files(path, NULL, false);
}

json_t *io_files_read(const char *path, const char *dataset) {
    return find_files(path, dataset, true);
}
