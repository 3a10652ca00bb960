/* Lists of numbers, each from an array file or else from text. */
#include "io/lists.h"
#include "io/notes.h"
#include "io/raw_curve.h"
#include "io/registry.h"
#include "io/source.h"
#include "io/text/lists.h"
#include "io/text/words.h"
#include <inttypes.h>
#include <stddef.h>
#include <tomolith/ct.h>
#include <tomolith/probe.h>

tl_status io_read_angles(const char *path, double **angles_rad, int64_t *count, tl_error *error) {
    tl_status status = TL_OK;
    io_file *file;
    *angles_rad = NULL;
    TL_TRY(io_open_angles(path, &file, error));
    if (!file)
        return io_read_text_angles(path, angles_rad, count, error);
    if (!file->scan.trajectory.angles_rad)
        TL_STEP(io_load_angles(file->data, IO_DEGREE_RAD, file, error));
    TL_STEP(io_expect_finite(path, "angle", file->scan.trajectory.angles_rad,
                             file->scan.trajectory.angle_count, error));
    *angles_rad = file->scan.trajectory.angles_rad;
    *count = file->scan.trajectory.angle_count;
    file->scan.trajectory.angles_rad = NULL;
done:
    io_close(file);
    return status;
}

tl_status io_read_poses(const char *path, double **poses, int64_t *views, tl_error *error) {
    io_source source = {.path = path, .takes_parameter_files = true};
    const io_format *format;
    *poses = NULL;
    tl_status status = io_recognize(&source, &format, error);
    if (format && format->read_poses)
        status = format->read_poses(&source, poses, views, error);
    io_source_close(&source);
    return status == TL_OK && *poses
               ? io_expect_finite(path, "value", *poses, *views * TL_CT_VECTOR_VALUES, error)
               : status;
}

/* A list with so many values a view, and where a scan's description keeps it. */
typedef struct view_list {
    int values;
    size_t list, count; /* offsets in io_trajectory */
    tl_status (*load)(io_stack *table, io_file *file, tl_error *error);
    tl_status (*read_text)(const char *path, double **list, int64_t *views, tl_error *error);
} view_list;

#define KEPT_IN(list, count) offsetof(io_trajectory, list), offsetof(io_trajectory, count)

static tl_status read_views(const char *path, view_list kind, double **list, int64_t *views,
                            tl_error *error) {
    tl_status status = TL_OK;
    io_file *file;
    *list = NULL;
    TL_TRY(io_open_if_known(path, &(io_hints){0}, &file, error));
    if (!file)
        return kind.read_text(path, list, views, error);
    char *stated = (char *)&file->scan.trajectory;
    double **own = (double **)(stated + kind.list);
    if (!*own)
        TL_STEP(kind.load(file->data, file, error));
    *list = *own;
    *views = *(int64_t *)(stated + kind.count);
    *own = NULL;
    status = io_expect_finite(path, "value", *list, *views * kind.values, error);
done:
    io_close(file);
    return status;
}

tl_status io_read_vectors(const char *path, double **vectors, int64_t *views, tl_error *error) {
    const view_list kind = {TL_CT_VECTOR_VALUES, KEPT_IN(vectors, vector_views),
                            io_load_view_vectors, io_read_text_vectors};
    return read_views(path, kind, vectors, views, error);
}

tl_status io_read_heights(const char *path, double **heights_mm, int64_t *views, tl_error *error) {
    const view_list kind = {1, KEPT_IN(heights_mm, height_count), io_load_heights,
                            io_read_text_heights};
    return read_views(path, kind, heights_mm, views, error);
}

tl_status io_read_spot_shifts(const char *path, double **shifts_mm, int64_t *views,
                              tl_error *error) {
    const view_list kind = {TL_CT_SPOT_VALUES, KEPT_IN(spot_shifts_mm, spot_count),
                            io_load_spot_shifts, io_read_text_spot_shifts};
    return read_views(path, kind, shifts_mm, views, error);
}

static tl_status read_curve(const char *path, bool is_phase, double **values, int64_t *count,
                            tl_error *error) {
    tl_status status;
    io_file *file;
    *values = NULL;
    TL_STEP(io_open_if_known(path, &(io_hints){0}, &file, error));
    if (!file)
        TL_STEP(io_read_raw_curve(path, values, count, error));
    TL_STEP(file      ? io_load_vector(file->data, "one value a sample", values, count, error)
            : *values ? TL_OK
                      : io_read_text_curve(path, is_phase, values, count, error));
    TL_STEP(io_expect_finite(path, "value", *values, *count, error));
done:
    io_close(file);
    if (status != TL_OK) {
        free(*values);
        *values = NULL;
    }
    return status;
}

tl_status io_read_curve(const char *path, double **values, int64_t *count, tl_error *error) {
    return read_curve(path, false, values, count, error);
}

tl_status io_read_phase(const char *path, double **phase_rad, int64_t *count, tl_error *error) {
    return read_curve(path, true, phase_rad, count, error);
}

static tl_status load_indices(io_stack *stack, tl_array *indices, tl_error *error) {
    const int64_t count = stack->rows * stack->columns;
    if (stack->frames > 1)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has three dimensions; reshape it to [thread][read]", stack->path);
    if (count > TL_PROBE_MAX_INDICES)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has %" PRId64 " indices, and the limit is %d; keep fewer threads",
                       stack->path, count, TL_PROBE_MAX_INDICES);
    char *stored;
    TL_TRY(TL_NEW(stored, io_stack_bytes(stack), stack->path, error));
    *indices = tl_array_2d(stored, stack->type, stack->rows, stack->columns);
    return io_read(stack, io_span(0, 1), io_span(0, stack->rows), stored, error);
}

tl_status io_read_indices(const char *path, const char *dataset, tl_array *indices, json_t *notes,
                          tl_error *error) {
    tl_status status;
    io_file *file;
    *indices = (tl_array){0};
    TL_STEP(io_open_if_known(path, &(io_hints){.dataset = dataset}, &file, error));
    TL_STEP(file ? load_indices(file->data, indices, error)
                 : io_read_text_indices(path, indices, notes, error));
    if (file)
        json_array_extend(notes, file->notes);
    if (indices->shape[0] == 1 && indices->shape[1] > 1) {
        if (!file || file->data->ndim > 1)
            io_say(notes, "took the single row of %s as one read a thread", path);
        *indices = tl_array_2d(indices->data, indices->type, indices->shape[1], 1);
    }
done:
    io_close(file);
    return status;
}
