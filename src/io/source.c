/* Handing an input to the reader of its format. */
#include "io/source.h"
#include "io/metadata.h"
#include "io/registry.h"
#include "io/scan_text.h"

static bool has_named_lists(const io_format *format) {
    return format->has_named_lists;
}

static tl_status open_format(const io_format *format, const io_source *source, io_file **file,
                             tl_error *error) {
    io_format_list list;
    if (!format->has_named_lists && (source->hints.key_dataset || source->hints.angle_dataset))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "--key-dataset and --angle-dataset name arrays of an %s file, which %.700s is not",
            io_format_names(io_formats, has_named_lists, &list), source->path);
    TL_TRY(io_file_new(source->path, file, error));
    (*file)->format = format->name;
    TL_TRY(format->open(source, *file, error));
    /* Damage to the stored scan matters only to a caller that takes the file as a scan. */
    const json_t *stored = json_object_get((*file)->metadata, IO_SCAN_KEY);
    const tl_status status = io_scan_parse(source->path, stored, &(*file)->scan, error);
    return source->hints.is_scan ? status : TL_OK;
}

/* Leaves `*file` NULL where no format of arrays claims the path. */
static tl_status open_recognized(io_source *source, io_file **file, tl_error *error) {
    const io_format *format;
    *file = NULL;
    source->open = io_open;
    tl_status status = io_recognize(source, &format, error);
    if (format && format->open)
        status = open_format(format, source, file, error);
    io_source_close(source);
    if (status != TL_OK) {
        io_close(*file);
        *file = NULL;
    }
    return status;
}

tl_status io_open(const char *path, const io_hints *hints, io_file **file, tl_error *error) {
    io_source source = {
        .path = path, .hints = hints ? *hints : (io_hints){0}, .takes_parameter_files = true};
    io_format_list list;
    TL_TRY(open_recognized(&source, file, error));
    if (*file)
        return TL_OK;
    if (source.size < 0)
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%s is a pipe or a device, which cannot be read in parts; save it to a file",
                       path);
    if (source.size == 0)
        return TL_FAIL(error, TL_ERROR_DATA, "%s is empty" IO_COPY_AGAIN, path);
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.700s is not a %s file; if it is headerless raw data, give --shape and --type",
                   path, io_format_names(io_formats, io_holds_arrays, &list));
}

tl_status io_open_if_known(const char *path, const io_hints *hints, io_file **file,
                           tl_error *error) {
    io_source source = {.path = path, .hints = *hints};
    return open_recognized(&source, file, error);
}

tl_status io_open_angles(const char *path, io_file **file, tl_error *error) {
    io_source source = {.path = path, .wants_angles = true};
    return open_recognized(&source, file, error);
}
