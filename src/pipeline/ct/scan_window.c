/* The window of detector rows that is in memory. Layout, view steps and flips are only strides. */
#include "core/sizes.h"
#include "io/stack.h"
#include "pipeline/ct/scan.h"

/* Sinograms are read from the first used view to the last. */
static int64_t views_read(const scan *input) {
    const io_range *views = &input->views;
    return input->is_sinograms ? (views->count - 1) * views->step + 1 : views->count;
}

int64_t scan_fixed_bytes(const scan *input) {
    return input->data->scratch_bytes + (input->flat.stack ? input->flat.stack->scratch_bytes : 0) +
           (input->dark.stack ? input->dark.stack->scratch_bytes : 0);
}

static int64_t sinogram_bytes(const scan *input) {
    return tl_times3(views_read(input), input->columns, (int64_t)tl_type_size(input->data->type));
}

/* A pixel of the flat and dark takes two means, and while they are formed three doubles. */
int64_t scan_row_bytes(const scan *input) {
    return sinogram_bytes(input) + 32 * input->columns;
}

tl_status scan_reserve(scan *input, int64_t rows, tl_error *error) {
    free(input->window);
    free(input->flat.means);
    free(input->dark.means);
    input->flat.means = input->dark.means = NULL;
    input->capacity = rows;
    input->held_rows = 0;
    input->window = tl_calloc(rows, sinogram_bytes(input), "a slab of the scan", error);
    if (!input->window)
        return TL_ERROR_MEMORY;
    TL_TRY(TL_NEW(input->flat.means, rows * input->columns, "the flat", error));
    return TL_NEW(input->dark.means, rows * input->columns, "the dark", error);
}

static tl_status average(const scan *input, const scan_field *field, io_range rows,
                         tl_error *error) {
    io_stack *stack = field->stack;
    if (!stack)
        return TL_OK;
    const bool lines_are_frames = stack->rows != input->rows;
    const int64_t frames = lines_are_frames ? stack->rows : stack->frames,
                  pixels = rows.count * input->columns;
    tl_status status = TL_OK;
    double *sums;
    TL_TRY(TL_NEW(sums, 3 * pixels, "averaging flats and darks", error));
    double *values = sums + pixels;
    const tl_array stored = tl_array_2d(values + pixels, stack->type, rows.count, input->columns);
    const tl_array converted = tl_array_2d(values, TL_F64, rows.count, input->columns);
    for (int64_t frame = 0; frame < frames; frame++) {
        const io_range one = {frame, 1, 1};
        TL_STEP(io_read(stack, lines_are_frames ? (io_range){0, 1, 1} : one,
                        lines_are_frames ? one : rows, stored.data, error));
        TL_STEP(tl_array_copy(&converted, &stored, error));
        for (int64_t i = 0; i < pixels; i++)
            sums[i] += values[i];
    }
    for (int64_t i = 0; i < pixels; i++)
        field->means[i] = (float)(sums[i] / (double)frames);
done:
    free(sums);
    return status;
}

/* The `kept` last of `held` rows move to the front, and only those after them are read. A view
 * never moves up in the window, so it overwrites none that is yet to move. */
static tl_status slide_views(scan *input, int64_t held, int64_t kept, io_range rows,
                             tl_error *error) {
    const int64_t line = io_row_bytes(input->data);
    char *window = input->window;
    for (int64_t view = 0; view < input->views.count; view++) {
        char *own = window + view * rows.count * line;
        memmove(own, window + ((view + 1) * held - kept) * line, (size_t)(kept * line));
        TL_TRY(io_read(input->data, io_span(input->views.first + view * input->views.step, 1),
                       io_span(rows.first + kept, rows.count - kept), own + kept * line, error));
    }
    return TL_OK;
}

static tl_status slide_sinograms(scan *input, int64_t held, int64_t kept, io_range rows,
                                 tl_error *error) {
    const int64_t bytes = sinogram_bytes(input);
    char *window = input->window;
    memmove(window, window + (held - kept) * bytes, (size_t)(kept * bytes));
    return io_read(input->data, io_span(rows.first + kept, rows.count - kept),
                   io_span(input->views.first, views_read(input)), window + kept * bytes, error);
}

static tl_status fill_window(scan *input, io_range rows, tl_error *error) {
    const int64_t held = input->held_rows, overlap = input->first_row + held - rows.first;
    const int64_t kept = overlap > 0 && overlap < rows.count && rows.count <= held ? overlap : 0;
    input->held_rows = 0;
    TL_TRY(input->is_sinograms ? slide_sinograms(input, held, kept, rows, error)
           : kept              ? slide_views(input, held, kept, rows, error)
                               : io_read(input->data, input->views, rows, input->window, error));
    TL_TRY(average(input, &input->flat, rows, error));
    TL_TRY(average(input, &input->dark, rows, error));
    input->first_row = rows.first;
    input->held_rows = rows.count;
    return TL_OK;
}

/* The rows from `first` of an array over the window, turned round if the columns are flipped. */
static tl_array part_of(const scan *input, tl_array whole, int64_t first, int64_t count) {
    const int column_axis = whole.ndim - 1;
    tl_array part = tl_array_range(&whole, column_axis - 1, first - input->first_row, count);
    if (input->flips) {
        part = tl_array_range(&part, column_axis, input->columns - 1, input->columns);
        part.strides[column_axis] *= -1;
    }
    return part;
}

static tl_array field_of(const scan *input, scan_field *field, int64_t first, int64_t count) {
    if (field->stack)
        return part_of(input, tl_array_2d(field->means, TL_F32, input->held_rows, input->columns),
                       first, count);
    return (tl_array){.data = field->has_level ? &field->level : NULL,
                      .ndim = 2,
                      .shape = {count, input->columns}};
}

tl_status scan_read(scan *input, int64_t first, int64_t count, int64_t limit,
                    tl_ct_samples *samples, tl_error *error) {
    if (first < input->first_row || first + count > input->first_row + input->held_rows)
        TL_TRY(fill_window(input, (io_range){first, tl_min(input->capacity, limit - first), 1},
                           error));
    tl_array whole = tl_array_3d(input->window, input->data->type, input->views.count,
                                 input->held_rows, input->columns);
    if (input->is_sinograms) {
        whole.strides[0] = input->views.step * input->columns;
        whole.strides[1] = views_read(input) * input->columns;
    }
    *samples = tl_ct_samples_default();
    memcpy(samples->hardening, input->hardening, sizeof samples->hardening);
    samples->projections = part_of(input, whole, first, count);
    samples->flat = field_of(input, &input->flat, first, count);
    samples->dark = field_of(input, &input->dark, first, count);
    return TL_OK;
}

/* Through a window of its own, one view wide and a band of rows high. */
tl_status scan_read_view(const scan *input, int64_t view, float *integrals, tl_error *error) {
    scan single = *input;
    single.views = (io_range){input->views.first + view * input->views.step, 1, 1};
    single.window = single.flat.means = single.dark.means = NULL;
    const int64_t band = tl_min(input->rows, tl_max(1, 8 * TL_MIB / scan_row_bytes(&single)));
    tl_status status;
    TL_STEP(scan_reserve(&single, band, error));
    for (int64_t first = 0; first < input->rows; first += band) {
        const int64_t count = tl_min(band, input->rows - first);
        const tl_array out =
            tl_array_3d(integrals + first * input->columns, TL_F32, 1, count, input->columns);
        tl_ct_samples samples;
        TL_STEP(scan_read(&single, first, count, first + count, &samples, error));
        TL_STEP(tl_ct_line_integrals(&samples, &out, NULL, error));
    }
done:
    free(single.window);
    free(single.flat.means);
    free(single.dark.means);
    return status;
}
