/* Taking the weights through the same choice of views, bins, shifts, turn and flip as the samples.
 */
#include "job/ct/reading/ray_weights.h"
#include "job/ct/reading/cubic.h"
#include "job/ct/reading/shifted.h"
#include "job/ct/reading/upright.h"
#include "job/source/source.h"
#include <inttypes.h>

/* On its way, a weight of 0 is a NaN, which spreads to every sample that is made from it. */
#define MASKED NAN

static bool is_for_each_sample(const scan *input) {
    const io_stack *own = input->weights->data, *data = input->file->data;
    return own->frames == data->frames && own->rows == data->rows;
}

/* Reads only as far as the first frame that has a weight. */
static tl_status expect_any_weight(io_stack *own, const char *path, tl_error *error) {
    const int64_t pixels = own->rows * own->columns;
    tl_status status = TL_OK;
    bool has_any = false;
    float *frame;
    TL_TRY(TL_NEW(frame, 3 * pixels, "the rays' weights", error));
    for (int64_t at = 0; at < own->frames && !has_any; at++) {
        TL_STEP(read_floats((frame_stack){own, false}, at, io_span(0, own->rows), frame, error));
        for (int64_t i = 0; i < pixels && !has_any; i++)
            has_any = frame[i] != 0;
    }
    if (!has_any)
        status = TL_FAIL(error, TL_ERROR_DATA,
                         "the weights in %.700s are all 0, which masks every ray", path);
done:
    free(frame);
    return status;
}

tl_status ray_weights_open(scan *input, const job *work, tl_error *error) {
    const char *path = work->settings.weights;
    if (!path)
        return TL_OK;
    if (!input->weights) {
        TL_TRY(source_open_array(work, path, &input->weights, error));
        if (!input->weights)
            TL_TRY(io_open(path, &(io_hints){0}, &input->weights, error));
        if (input->file->is_flipped)
            TL_TRY(io_flip_rows(input->weights, error));
    }
    const io_stack *own = input->weights->data, *data = input->file->data;
    if (own->columns == data->columns &&
        (is_for_each_sample(input) || (own->frames == 1 && own->rows == input->file_rows)))
        return expect_any_weight(input->weights->data, path, error);
    return TL_FAIL(
        error, TL_ERROR_DATA,
        "the weights in %.700s are %" PRId64 " x %" PRId64 " x %" PRId64 ", but must be %" PRId64
        " x %" PRId64 " x %" PRId64 " like the scan, or one image of its detector",
        path, own->frames, own->rows, own->columns, data->frames, data->rows, data->columns);
}

/* The weights of one view of the source, in the scan's pixels and before --flip-columns. */
typedef struct view_weights {
    const scan *input;
    int64_t view;
} view_weights;

static float mean_of_box(const float *first, int64_t rows, int64_t columns, int64_t pitch) {
    double sum = 0;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            sum += first[row * pitch + column];
    return (float)(sum / (double)(rows * columns));
}

static tl_status mark_masked(float *weights, int64_t count, const char *path, tl_error *error) {
    for (int64_t i = 0; i < count; i++) {
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return TL_FAIL(error, TL_ERROR_DATA,
                           "the weights in %.700s must be finite, and 0 or above, but one is %g",
                           path, weights[i]);
        weights[i] = weights[i] > 0 ? weights[i] : MASKED;
    }
    return TL_OK;
}

static tl_status read_binned(view_weights of, io_range rows, float *weights, tl_error *error) {
    const scan *input = of.input;
    const bool has_views = is_for_each_sample(input);
    const frame_stack frames = {input->weights->data, has_views && input->is_sinograms};
    const int64_t pitch = input->file_columns, high = input->bin_rows, wide = input->bin_columns;
    const int64_t left = input->flips ? pitch - input->columns * wide : 0;
    tl_status status;
    float *stored;
    TL_TRY(TL_NEW(stored, 3 * rows.count * high * pitch + 1, "the rays' weights", error));
    TL_STEP(read_floats(frames, has_views ? of.view : 0,
                        io_span(rows.first * high, rows.count * high), stored, error));
    TL_STEP(mark_masked(stored, rows.count * high * pitch, input->weights->data->path, error));
    for (int64_t row = 0; row < rows.count; row++)
        for (int64_t column = 0; column < input->columns; column++)
            *weights++ =
                mean_of_box(stored + row * high * pitch + left + column * wide, high, wide, pitch);
done:
    free(stored);
    return status;
}

/* A shift by whole pixels takes one sample, and so must not spread a mask. */
static float weight_at(const float *line, int64_t step, double place, int64_t count) {
    const cubic_taps taps = cubic_at(place, count);
    const int *at = taps.columns;
    return place == floor(place) ? line[at[1] * step]
                                 : cubic_blend(taps.weights, line[at[0] * step], line[at[1] * step],
                                               line[at[2] * step], line[at[3] * step]);
}

static tl_status read_moved(view_weights of, io_range rows, float *weights, tl_error *error) {
    const scan *input = of.input;
    if (!input->data.shifted)
        return read_binned(of, rows, weights, error);
    const view_shift shift = shifted_list(input->data.shifted)[of.view];
    const int64_t columns = input->columns;
    const double top = (double)rows.first + shift.rows, bottom = top + (double)(rows.count - 1);
    const int64_t first = cubic_at(top, input->rows).columns[0];
    const int64_t height = cubic_at(bottom, input->rows).columns[CUBIC_TAPS - 1] + 1 - first;
    tl_status status;
    float *binned;
    TL_TRY(TL_NEW(binned, (height + 1) * columns, "the rays' weights", error));
    float *line = binned + height * columns;
    TL_STEP(read_binned(of, io_span(first, height), binned, error));
    for (int64_t row = 0; row < rows.count; row++) {
        for (int64_t column = 0; column < columns; column++)
            line[column] = weight_at(binned + column, columns, top + (double)(row - first), height);
        for (int64_t column = 0; column < columns; column++)
            *weights++ = weight_at(line, 1, (double)column + shift.columns, columns);
    }
done:
    free(binned);
    return status;
}

typedef struct moved_weights {
    derived_stack base;
    view_weights of;
} moved_weights;

static tl_status derive_moved(const derived_stack *self, io_range views, io_range rows, void *out,
                              tl_error *error) {
    (void)views;
    return read_moved(((const moved_weights *)self)->of, rows, out, error);
}

static tl_status read_turned(view_weights of, io_range rows, float *weights, tl_error *error) {
    io_stack *samples = of.input->data.upright, *moved = NULL, *turned = NULL;
    const bool is_sinograms = of.input->is_sinograms;
    if (!samples)
        return read_moved(of, rows, weights, error);
    tl_status status;
    TL_STEP(derived_stack_new(sizeof(moved_weights), (frame_stack){samples, is_sinograms},
                              derive_moved, &moved, error));
    ((moved_weights *)moved)->of = of;
    TL_STEP(
        upright_stack((frame_stack){moved, is_sinograms}, upright_lean(samples), &turned, error));
    status =
        frames_read((frame_stack){turned, is_sinograms}, io_span(of.view, 1), rows, weights, error);
done:
    io_stack_close(&turned);
    io_stack_close(&moved);
    return status;
}

tl_status ray_weights_read(const scan *input, int64_t view, const io_range *rows, int64_t count,
                           float *weights, tl_error *error) {
    const int64_t top = rows[0].first, end = rows[count - 1].first + rows[count - 1].count;
    const int64_t columns = input->columns;
    tl_status status;
    float *turned;
    TL_TRY(TL_NEW(turned, (end - top) * columns, "the rays' weights", error));
    TL_STEP(read_turned((view_weights){input, scan_source_view(input, view)},
                        io_span(top, end - top), turned, error));
    for (int64_t row = 0; row < count; row++)
        for (int64_t column = 0; column < columns; column++) {
            const float *first = turned + (rows[row].first - top) * columns +
                                 (input->flips ? columns - 1 - column : column);
            const float weight = mean_of_box(first, rows[row].count, 1, columns);
            *weights++ = isnan(weight) ? 0 : weight;
        }
done:
    free(turned);
    return status;
}
