/* A folder of images: projections, with the flats and darks that lie among or beside them. */
#include "io/formats/common/series.h"
#include "io/formats/folder/contents.h"
#include "io/formats/folder/ends.h"
#include "io/formats/folder/references.h"
#include "io/formats/folder/write.h"
#include <inttypes.h>

/* `views` is the look at the projections, which the first call takes. */
static tl_status check_references(const char *name, folder_role role, io_stack *stack, look *views,
                                  io_file *file, tl_error *error) {
    look seen;
    TL_TRY(look_through(stack, &seen, error));
    if (!views->frames)
        TL_TRY(look_through(file->data, views, error));
    if (look_contradicts(&seen, views, role))
        io_doubt(file, role_doubt(role),
                 "%s in %.300s is named like %s, but is far too %s beside the projections; %s",
                 name, stack->path, role_name(role), role == ROLE_FLATS ? "dark" : "bright",
                 role_remedy(role));
    return TL_OK;
}

static tl_status open_references(const io_source *source, json_t *names, folder_role role,
                                 look *views, io_file *file, io_stack **stack, tl_error *error) {
    const size_t count = json_array_size(names);
    if (count == 0)
        return TL_OK;
    TL_TRY(io_open_series(source, source->path, names, NULL, stack, error));
    io_note(file, "took %" PRId64 " frame(s) in %s as %s: %s%s%s", (*stack)->frames, source->path,
            role_name(role), io_name_at(names, 0), count > 1 ? " to " : "",
            count > 1 ? io_name_at(names, count - 1) : "");
    return source->hints.is_scan
               ? check_references(io_name_at(names, 0), role, *stack, views, file, error)
               : TL_OK;
}

static tl_status open_folder(const io_source *source, io_file *file, tl_error *error) {
    const char *path = source->path;
    if (source->hints.ndim > 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s is a folder, but --shape describes one raw file; leave it out, or join "
                       "the files into one",
                       path);
    tl_status status;
    listing found;
    look views = {0};
    json_t *names[ROLE_COUNT] = {json_array(), json_array(), json_array()};
    TL_STEP(listing_read(source, &found, error));
    TL_STEP(sort_out_folder(&found, names, file, error));
    TL_STEP(io_open_series(source, path, names[ROLE_DATA], file, &file->data, error));
    TL_STEP(
        open_references(source, names[ROLE_FLATS], ROLE_FLATS, &views, file, &file->flats, error));
    TL_STEP(
        open_references(source, names[ROLE_DARKS], ROLE_DARKS, &views, file, &file->darks, error));
    const io_hints *hints = &source->hints;
    if (hints->is_scan && !hints->picks_views && !hints->has_orbit && !hints->has_sinograms &&
        !file->flats && !*file->doubts[IO_DOUBT_FLATS] && !file->metadata)
        TL_STEP(split_off_ends(file, error));
    const io_format *member = io_format_named(source->formats, io_name_at(names[ROLE_DATA], 0));
    snprintf(file->made_format, sizeof file->made_format, "%s folder", member->name);
    file->format = file->made_format;
done:
    listing_free(&found);
    for (int role = 0; role < ROLE_COUNT; role++)
        json_decref(names[role]);
    return status;
}

/* False if the folder would be refused. */
static bool list_files_read(io_source source, bool is_scan, json_t *paths) {
    listing found;
    io_file without_notes = {0};
    json_t *all = json_array();
    source.hints.is_scan = is_scan;
    const bool is_read =
        listing_read(&source, &found, NULL) == TL_OK &&
        sort_out_folder(&found, (json_t *[]){all, all, all}, &without_notes, NULL) == TL_OK;
    for (size_t i = 0; i < json_array_size(all); i++)
        io_add_path(paths, listing_path(&found, io_name_at(all, i)).text);
    /* Flags that are not known here may still pick from a sub-folder. */
    for (int i = 0; i < found.image_count && !is_read; i++)
        if (is_in_sub_folder(&found.images[i]) && !marks_of(&found.images[i], NULL).is_output)
            io_add_path(paths, listing_path(&found, found.images[i].name).text);
    io_scan_free(&without_notes.scan);
    json_decref(all);
    listing_free(&found);
    return is_read;
}

static void list_files(const io_source *source, bool for_reading, json_t *paths) {
    const bool is_read = list_files_read(*source, true, paths);
    if (for_reading && is_read)
        list_files_read(*source, false, paths);
    else
        io_list_series_files(source, source->path, NULL, 0, paths);
}

static bool recognizes(const io_source *source) {
    return !source->wants_angles;
}

const io_format io_folder_format = {
    .name = "folder of TIFFs",
    .extensions = {"/"},
    .is_folder = true,
    .recognizes = recognizes,
    .open = open_folder,
    .list_files = list_files,
    .writer = &io_folder_writer,
};
