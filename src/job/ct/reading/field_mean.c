/* Averaging flats or darks in bands of rows. */
#include "job/ct/reading/field_mean.h"
#include "core/sizes.h"

tl_status field_mean_of_rows(field_source field, io_range frames, io_range rows, float **mean,
                             tl_error *error) {
    const int64_t pixels = rows.count * field.frames.stack->columns;
    if (!(*mean = tl_calloc(pixels, FIELD_PIXEL_BYTES, "averaging flats and darks", error)))
        return TL_ERROR_MEMORY;
    double *values = (double *)*mean + pixels, *sums = values + pixels, count = 0;
    const tl_array stored = tl_array_1d(*mean, field.frames.stack->type, pixels);
    const tl_array converted = tl_array_1d(values, TL_F64, pixels);
    for (int64_t frame = frames.first; frame < frames.first + frames.count; frame++) {
        if (field.is_odd && field.is_odd[frame])
            continue;
        TL_TRY(frames_read(field.frames, io_span(frame, 1), rows, stored.data, error));
        TL_TRY(tl_array_copy(&converted, &stored, error));
        for (int64_t i = 0; i < pixels; i++)
            sums[i] += values[i];
        count++;
    }
    for (int64_t i = 0; i < pixels; i++)
        (*mean)[i] = (float)(sums[i] / count);
    return TL_OK;
}

tl_status field_mean(field_source field, int64_t rows, int64_t columns, float *mean,
                     tl_error *error) {
    const io_stack *stack = field.frames.stack;
    const int64_t height = tl_max(8 * FIELD_PIXELS / columns, 1);
    tl_status status = TL_OK;
    for (int64_t i = 0; !stack && i < rows * columns; i++)
        mean[i] = field.level;
    for (int64_t row = 0; stack && status == TL_OK && row < rows; row += height) {
        const io_range frames = io_span(0, field.frames.is_sinograms ? stack->rows : stack->frames);
        const io_range some = io_span(row, tl_min(height, rows - row));
        float *band;
        status = field_mean_of_rows(field, frames, some, &band, error);
        if (status == TL_OK)
            memcpy(mean + row * columns, band, sizeof *band * (size_t)(some.count * columns));
        free(band);
    }
    return status;
}
