/* A stack whose frames are each scaled about the dark. */
#include "job/ct/reading/scaled.h"
#include "core/sizes.h"
#include "io/stacks/staged.h"

enum { BAND_ROWS = 16 };

typedef struct scaled {
    derived_stack base;
    float *dark; /* [row][column], behind the scales */
    frame_scale scales[];
} scaled;

static void scale_row(frame_scale scale, const float *values, const float *dark, int64_t columns,
                      float *out) {
#pragma omp simd
    for (int64_t i = 0; i < columns; i++)
        out[i] = dark[i] + scale.gain * (values[i] - dark[i]) + scale.offset;
}

static tl_status read_scaled(const derived_stack *base, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    const scaled *self = (const scaled *)base;
    const frame_stack own = {(io_stack *)&base->stack, base->source.is_sinograms};
    const tl_array whole = frames_block(own, out, frames.count, rows.count);
    const int64_t columns = base->stack.columns;
    /* A compressed frame is read in one piece, so that it is decoded once. */
    const int64_t height =
        io_is_decoded_whole(base->source.stack) ? rows.count : tl_min(BAND_ROWS, rows.count);
    tl_status status = TL_OK;
    float *values;
    TL_TRY(TL_NEW(values, 3 * height * columns + 1, "scaling frames", error));
    for (int64_t i = 0; i < frames.count; i++)
        for (int64_t top = 0; top < rows.count; top += height) {
            const int64_t frame = frames.first + i * frames.step;
            const io_range band = io_span(rows.first + top, tl_min(height, rows.count - top));
            TL_STEP(read_floats(base->source, frame, band, values, error));
            for (int64_t row = 0; row < band.count; row++)
                scale_row(self->scales[frame], values + row * columns,
                          self->dark + (band.first + row) * columns, columns,
                          (float *)out + i * whole.strides[0] + (top + row) * whole.strides[1]);
        }
done:
    free(values);
    return status;
}

tl_status scaled_stack(frame_stack frames, int64_t count, field_source dark, frame_scale usual,
                       io_stack **stack, frame_scale **scales, tl_error *error) {
    const int64_t rows = frames_rows(frames), columns = frames.stack->columns;
    const int64_t held = count * (int64_t)sizeof(frame_scale) + 4 * rows * columns;
    TL_TRY(derived_stack_new(sizeof(scaled) + (size_t)held, frames, read_scaled, stack, error));
    scaled *self = (scaled *)*stack;
    *scales = self->scales;
    for (int64_t frame = 0; frame < count; frame++)
        self->scales[frame] = usual;
    self->dark = (float *)(self->scales + count);
    self->base.stack.type = TL_F32;
    self->base.stack.scratch_bytes +=
        held + 12 * columns * (io_is_decoded_whole(frames.stack) ? rows : tl_min(BAND_ROWS, rows));
    return field_mean(dark, rows, columns, self->dark, error);
}
