/* Finding the last frame that was written, and fitting a file's angles to the frames so far. */
#include "io/growing/arrived.h"
#include <math.h>
#include <string.h>

static bool ends_in_zeros(io_stack *stack, int64_t frame, char *buffer) {
    return io_read(stack, io_span(frame, 1), io_span(stack->rows - 1, 1), buffer, NULL) == TL_OK &&
           !*buffer && memcmp(buffer, buffer + 1, (size_t)io_row_bytes(stack) - 1) == 0;
}

/* Room that was set aside reads as one fill value, and a file that is half written not at all. */
static bool is_written(io_stack *stack, int64_t frame, char *buffer) {
    const size_t size = tl_type_size(stack->type),
                 bytes = (size_t)(stack->rows * io_row_bytes(stack));
    return io_read(stack, io_span(frame, 1), io_span(0, stack->rows), buffer, NULL) == TL_OK &&
           memcmp(buffer, buffer + size, bytes - size) != 0;
}

/* Frames are written in order, so bisection finds the end. Most often it is the last frame. */
static tl_status count_written(io_stack *stack, int64_t *count, tl_error *error) {
    char *buffer;
    TL_TRY(TL_NEW(buffer, stack->rows * io_row_bytes(stack), "a view", error));
    int64_t low = 0, high = stack->frames;
    for (int64_t tried = high - 1; low < high; tried = (low + high) / 2)
        if (is_written(stack, tried, buffer))
            low = tried + 1;
        else
            high = tried;
    /* A file may get its size before its pixels. A row of counts is 0 in all views or in none. */
    const bool are_counts = stack->type != TL_F32 && stack->type != TL_F64;
    low -= are_counts && low > 1 && ends_in_zeros(stack, low - 1, buffer) &&
           !ends_in_zeros(stack, 0, buffer);
    free(buffer);
    *count = low;
    return TL_OK;
}

tl_status io_count_arrived(const io_file *file, io_arrival *arrival, tl_error *error) {
    io_stack *const references[] = {file->flats, file->darks};
    const io_stack *frames = file->recorded ? file->recorded : file->data;
    *arrival = (io_arrival){.unfinished_files = frames->unfinished_files};
    for (int i = 0; i < TL_COUNT(references); i++) {
        io_stack *stack = references[i];
        bool has_values = false;
        if (!stack)
            continue;
        /* Unlike a view, a flat or a dark may be the same in all pixels. */
        const bool is_whole =
            io_find_nonzero(stack, io_span(stack->frames - 1, 1), &has_values, NULL) == TL_OK &&
            (has_values || stack == file->darks);
        arrival->references += stack->frames - !is_whole;
        arrival->unfinished_files += stack->unfinished_files;
    }
    return file->data->ndim == 3 ? count_written(file->data, &arrival->views, error) : TL_OK;
}

/* The angles of views that have not come may be missing, or zeros. They are never used, so the list
 * goes on with its mean step. */
static tl_status extend_angles(io_trajectory *trajectory, int64_t known, int64_t count,
                               tl_error *error) {
    const double *own = trajectory->angles_rad;
    const double step = (own[known - 1] - own[0]) / (double)tl_max(known - 1, 1);
    double *angles;
    TL_TRY(TL_NEW(angles, count, "the angles", error));
    for (int64_t view = 0; view < count; view++)
        angles[view] = view < known ? own[view] : own[0] + step * (double)view;
    free(trajectory->angles_rad);
    trajectory->angles_rad = angles;
    trajectory->angle_count = count;
    return TL_OK;
}

tl_status io_keep_arrived(io_file *file, int64_t views, int64_t planned, bool has_angles,
                          tl_error *error) {
    io_trajectory *trajectory = &file->scan.trajectory;
    io_growth *growth = &file->growth;
    const int64_t frames = file->data->frames;
    const bool has_list = trajectory->angles_rad && !has_angles;
    /* These readers give the angles of just the views that they found. */
    const bool fits =
        has_list ? trajectory->angle_count == frames : file->scan.is_from_scanner && !has_angles;
    if (file->data->ndim < 3 || (views == frames && (fits || (!has_list && planned <= frames))))
        return TL_OK;
    growth->arrived_views = has_list ? tl_min(views, trajectory->angle_count) : views;
    growth->described_views = fits ? frames : tl_max(frames, planned);
    return has_list && growth->arrived_views
               ? extend_angles(trajectory, growth->arrived_views, growth->described_views, error)
               : TL_OK;
}
