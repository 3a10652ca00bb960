/* Opening a job's inputs by the settings, from files or from memory. */
#include "job/source/source.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "io/registry.h"
#include "io/stack.h"
#include "job/follow/follower.h"
#include "job/source/memory.h"
#include <inttypes.h>
#include <sys/stat.h>

tl_status source_hints(settings *set, const number_list *shape, io_hints *hints, tl_error *error) {
    *hints = (io_hints){.dataset = set->dataset,
                        .ndim = shape->count,
                        .key_dataset = set->key_dataset,
                        .angle_dataset = set->angle_dataset,
                        .picks_views = set->views.first != UNSET || set->views.end != UNSET};
    if (!shape->count)
        return IS_SET(set, type) || IS_SET(set, header) || IS_SET(set, byte_order)
                   ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "--type, --header and --byte-order describe a raw file; give its "
                             "--shape too")
                   : TL_OK;
    DEFAULT_TO(set, type, TL_F32);
    DEFAULT_TO(set, header, 0);
    DEFAULT_TO(set, byte_order, ORDER_LITTLE);
    for (int axis = 0; axis < hints->ndim; axis++)
        hints->shape[axis] = (int64_t)shape->values[axis];
    if (set->layout == IO_LAYOUT_SINOGRAMS && hints->ndim == 3) {
        hints->shape[0] = (int64_t)shape->values[1];
        hints->shape[1] = (int64_t)shape->values[0];
    }
    hints->type = (tl_type)set->type;
    hints->header_bytes = set->header;
    hints->big_endian = set->byte_order == ORDER_BIG;
    return TL_OK;
}

tl_status source_scan_hints(settings *set, io_hints *hints, tl_error *error) {
    TL_TRY(source_hints(set, &set->shape, hints, error));
    hints->is_scan = true;
    hints->has_sinograms = set->layout == IO_LAYOUT_SINOGRAMS;
    hints->has_angles = IS_SET(set, angles) || IS_SET(set, angle_step) || IS_SET(set, vectors);
    hints->has_orbit = IS_SET(set, vectors) || IS_SET(set, helix) || IS_SET(set, heights) ||
                       IS_SET(set, laminography);
    return TL_OK;
}

tl_status source_open_array(const job *work, const char *text, io_file **file, tl_error *error) {
    const request *asked = work->request;
    const tl_array *array = request_array(asked, text);
    tl_source plain = tl_source_default();
    *file = NULL;
    if (!array)
        return text == asked->source.path || text != request_input(asked)
                   ? TL_OK
                   : memory_open(&asked->source, text, work->context, asked->command == CT, file,
                                 error);
    plain.data = *array;
    return memory_open(&plain, text, work->context, false, file, error);
}

/* Angles that were assumed for one beam say nothing about another. */
static tl_status check_assumed_angles(const job *work, const io_scan *stated, tl_error *error) {
    const settings *set = &work->settings;
    if (!work->request->source.lacks_angles || IS_GIVEN(set, angles) || IS_GIVEN(set, angle_step) ||
        set->vectors)
        return TL_OK;
    if (IS_GIVEN(set, geometry) && set->geometry != stated->trajectory.beam)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the scan's angles were only assumed, for another beam; give --angles, or "
                       "give --geometry when the scan is read");
    job_note(work, "the angles are those that were assumed when the scan was read; see --angles");
    return TL_OK;
}

tl_status source_open(job *work, const io_hints *hints, io_file **file, tl_error *error) {
    const char *input = request_input(work->request);
    double since = tl_seconds();
    if (!work->request->source.path &&
        (hints->ndim || hints->dataset || hints->key_dataset || hints->angle_dataset))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--shape and the flags for datasets describe a file, and not an array");
    if (!*file)
        TL_TRY(source_open_array(work, input, file, error));
    io_hints shared = *hints;
    shared.threads = job_threads(work);
    if (!*file && work->request->command == CT && !work->request->arriving && io_is_pipe(input))
        return TL_FAIL(error, TL_ERROR_FILE,
                       "%.800s is a pipe or a device, which cannot be read in parts; save it to a "
                       "file, or give --follow",
                       input);
    if (!*file && work->request->arriving)
        TL_TRY(follower_open(work->request->arriving, work, &shared, file, error));
    if (!*file)
        TL_TRY(io_open(input, &shared, file, error));
    job_add_remarks(work, (*file)->notes, (*file)->warnings);
    job_report(work, "{so ss}", "input", io_json_text(input), "format", (*file)->format);
    if (!hints->ndim)
        SETTLE(&work->settings, type, ORIGIN_STATED, (int)(*file)->data->type);
    job_lap(work, "read", &since);
    return check_assumed_angles(work, &(*file)->scan, error);
}

/* Parsing a list in text holds the text, and 8 bytes for each number, which may be as short as 2
 * bytes. */
static tl_status expect_room_for_list(const job *work, const char *path, tl_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0 || facts.st_size <= job_memory(work) / 5)
        return TL_OK;
    io_source source = {.path = path};
    const io_format *format;
    io_recognize(&source, &format, NULL);
    io_source_close(&source);
    if (format)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_MEMORY,
                   "%.800s is too long a list to read within --memory; check that it is the right "
                   "file, or give --memory %" PRId64 "M or more",
                   path, 5 * tl_ceil_div(facts.st_size, TL_MIB));
}

tl_status source_read_list(const job *work, const char *text, list_reader *read, int64_t width,
                           double unit, double **values, int64_t *count, tl_error *error) {
    tl_status status;
    io_file *file;
    *values = NULL;
    TL_STEP(source_open_array(work, text, &file, error));
    if (!file) {
        TL_TRY(expect_room_for_list(work, text, error));
        return read(text, values, count, error);
    }
    const io_stack *stack = file->data;
    const int64_t total = stack->frames * stack->rows * stack->columns;
    *count = total / width;
    if (width > 1 ? stack->ndim != 2 || stack->columns != width
                  : total != stack->columns && total != stack->rows)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT, "%s must be a list with %d value(s) an entry",
                        text, (int)width));
    TL_STEP(io_load_values(file->data, values, error));
    TL_STEP(io_expect_finite(text, "value", *values, total, error));
    for (int64_t i = 0; i < total; i++)
        (*values)[i] *= unit;
done:
    io_close(file);
    return status;
}

tl_status expect_content(const char *path, const json_t *metadata, const char *wanted,
                         tl_error *error) {
    const char *content = json_string_value(json_object_get(metadata, "content"));
    if (!content || strcmp(content, wanted) == 0)
        return TL_OK;
    return TL_FAIL(
        error, TL_ERROR_DATA, "%.800s holds the %.40s that %s wrote, and no %s", path, content,
        json_object_get(metadata, "version") ? "Tomolith" : "a scanner or another program", wanted);
}

bool holds_decibels(const json_t *metadata) {
    while (json_object_get(metadata, "source"))
        metadata = json_object_get(metadata, "source");
    const json_t *used = json_object_get(metadata, "settings");
    return strcmp(io_text_of(used, "output-values"), "db") == 0 &&
           strcmp(io_text_of(used, "contrast"), "magnitude") == 0 &&
           !json_object_get(used, "en-face");
}
