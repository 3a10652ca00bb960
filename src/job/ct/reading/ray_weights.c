/* Taking the weights through the same choice of views, bins and flip as the samples. */
#include "job/ct/reading/ray_weights.h"
#include "job/source/source.h"
#include <inttypes.h>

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
    if (input->data.shifted || input->data.upright)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "--weights cannot follow views that are %s",
                       input->data.shifted ? "shifted; give --shifts none"
                                           : "turned upright; give --lean 0");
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

/* A weight that is not sound is passed on, for the solver to refuse. */
static float weight_of_box(const float *first, int64_t rows, int64_t columns, int64_t pitch) {
    double sum = 0;
    bool is_masked = false;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++) {
            const float weight = first[row * pitch + column];
            if (!(weight >= 0))
                return weight;
            is_masked |= weight == 0;
            sum += weight;
        }
    return is_masked ? 0 : (float)(sum / (double)(rows * columns));
}

tl_status ray_weights_read(const scan *input, int64_t view, const io_range *rows, int64_t count,
                           float *weights, tl_error *error) {
    const bool has_views = is_for_each_sample(input);
    const frame_stack frames = {input->weights->data, has_views && input->is_sinograms};
    const int64_t in_file =
        input->kept.views ? input->kept.views[view] : input->views.first + view * input->views.step;
    const int64_t pitch = input->file_columns, high = input->bin_rows, wide = input->bin_columns;
    const int64_t top = rows[0].first, end = rows[count - 1].first + rows[count - 1].count;
    tl_status status;
    float *stored;
    TL_TRY(TL_NEW(stored, 3 * (end - top) * high * pitch, "the rays' weights", error));
    TL_STEP(read_floats(frames, has_views ? in_file : 0, io_span(top * high, (end - top) * high),
                        stored, error));
    for (int64_t row = 0; row < count; row++)
        for (int64_t column = 0; column < input->columns; column++) {
            const int64_t left = input->flips ? pitch - (column + 1) * wide : column * wide;
            *weights++ = weight_of_box(stored + (rows[row].first - top) * high * pitch + left,
                                       rows[row].count * high, wide, pitch);
        }
done:
    free(stored);
    return status;
}
