/* A folder that holds a scanner's parameter file, and stands for it. For anything but a scan, or
 * with a --dataset that names a series, it is an ordinary folder of images. */
#include "io/formats/common/scanner.h"
#include "io/paths.h"
#include <dirent.h>

extern const io_format io_folder_format;

static const io_format *format_of(const io_source *source, const char *name, io_path *path) {
    const io_format *format = io_format_named(source->formats, name);
    if (*name == '.' || !format || !format->is_parameter_file)
        return NULL;
    snprintf(path->text, sizeof path->text, "%.*s/%s", io_name_length(source->path), source->path,
             name);
    return !io_is_folder(path->text) &&
                   (!format->signature || scanner_has_signature(path->text, format->signature))
               ? format
               : NULL;
}

/* The names of the parameter files, as the keys of a new object. Those that differ only from a "~"
 * on, or in the "_rec" of NRecon's copy, belong to one scan, for which the first stands. */
static json_t *find_files(const io_source *source) {
    json_t *firsts = json_object(), *names = json_object(), *name;
    DIR *folder = opendir(source->path);
    io_path path;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!format_of(source, entry->d_name, &path))
            continue;
        char scan[NAME_MAX + 1];
        const char *own = entry->d_name, *mark = strrchr(own, '~'), *dot = strrchr(own, '.');
        if (!mark && io_has_extension(own, "_rec.log"))
            mark = dot - strlen("_rec");
        snprintf(scan, sizeof scan, "%.*s%s", (int)((mark ? mark : dot) - own), own, dot);
        if (!json_object_get(firsts, scan) || strcmp(own, io_text_of(firsts, scan)) < 0)
            json_object_set_new_nocheck(firsts, scan, json_string_nocheck(own));
    }
    if (folder)
        closedir(folder);
    const char *key;
    json_object_foreach (firsts, key, name)
        io_add_path(names, json_string_value(name));
    json_decref(firsts);
    return names;
}

/* A folder of reconstructed slices has a copy of the file too, whose projections lie elsewhere. */
static bool has_projections_within(const io_source *source, const io_file *file) {
    char folder[PATH_MAX], images[PATH_MAX];
    if (file->lacks_data || !realpath(source->path, folder) || !realpath(file->data->path, images))
        return false;
    /* They are not in a folder above; a link may lead anywhere else. */
    const size_t length = strlen(images);
    return strncmp(folder, images, length) != 0 || folder[length] != '/';
}

/* Opens the one file whose projections are here. If there is none, `path` is that of any. */
static tl_status open_best(const io_source *source, json_t *names, io_path *path, io_file **found,
                           tl_error *error) {
    io_hints hints = source->hints;
    hints.takes_no_data = true;
    const char *name, *first = NULL;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        io_path own;
        io_file *file;
        format_of(source, name, &own);
        TL_TRY(source->open(own.text, &hints, &file, error));
        const bool is_here = has_projections_within(source, file);
        if (is_here || !first)
            *path = own;
        if (!is_here || first)
            io_close(file);
        if (is_here && first)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "%.400s holds both %s and %s; name one of them", source->path, first,
                           name);
        if (is_here)
            *found = file, first = name;
    }
    return TL_OK;
}

/* Images of the shape that a scanner's file states are its projections under other names. Read as
 * a plain folder, they would be reconstructed as a parallel beam. */
static tl_status expect_unrelated(const io_source *source, const char *path, const io_file *plain,
                                  tl_error *error) {
    io_hints hints = source->hints;
    io_file *stated;
    hints.takes_no_data = true;
    TL_TRY(source->open(path, &hints, &stated, error));
    const bool is_related =
        scanner_binning(plain->data, (double)stated->data->rows, (double)stated->data->columns);
    io_close(stated);
    if (!is_related || source->hints.takes_no_data)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "the images in %.400s have the shape that %.400s states, but not the names; "
                   "make the names agree to use its geometry, or give the start of theirs with "
                   "--dataset to do without it",
                   source->path, path);
}

static tl_status open_scan(const io_source *source, json_t *names, io_file *file, tl_error *error) {
    tl_status status;
    io_file *found = NULL;
    io_path path;
    TL_STEP(open_best(source, names, &path, &found, error));
    if (!found && io_folder_format.open(source, file, error) == TL_OK)
        return expect_unrelated(source, path.text, file, error);
    /* The first look took what a job refuses, and said so in a warning. */
    if (!found || json_array_size(found->warnings)) {
        io_close(found);
        TL_STEP(source->open(path.text, &source->hints, &found, error));
    }
    const io_file empty = *file;
    *file = *found;
    *found = empty;
    io_note(file, "the folder's scan is that of %s", path.text);
done:
    io_close(found);
    return status;
}

static bool asks_for_images(const io_hints *hints) {
    return hints->ndim || (hints->dataset && *hints->dataset != '~');
}

static tl_status open_folder(const io_source *source, io_file *file, tl_error *error) {
    json_t *names = source->hints.is_scan ? find_files(source) : NULL;
    const tl_status status = json_object_size(names) ? open_scan(source, names, file, error)
                                                     : io_folder_format.open(source, file, error);
    json_decref(names);
    return status;
}

static void list_files(const io_source *source, bool for_reading, json_t *paths) {
    json_t *names = find_files(source), *unused;
    const char *name;
    io_folder_format.list_files(source, for_reading, paths);
    json_object_foreach (names, name, unused) {
        io_path path;
        const io_format *format = format_of(source, name, &path);
        io_source own = *source;
        own.path = path.text;
        io_add_path(paths, path.text);
        if (format)
            format->list_files(&own, for_reading, paths);
    }
    json_decref(names);
}

/* Whether it holds a parameter file shows when it is listed. */
static bool recognizes(const io_source *source) {
    return source->takes_parameter_files && !asks_for_images(&source->hints);
}

const io_format io_scanner_folder_format = {
    .name = "scanner's folder",
    .is_folder = true,
    .recognizes = recognizes,
    .open = open_folder,
    .list_files = list_files,
};
