/* Turning frames in two passes: linearly between rows, and then with a cubic along the row, which
 * keeps the slice's resolution. */
#include "job/ct/reading/upright.h"
#include "job/ct/reading/cubic.h"

enum { BAND_ROWS = 32, SINOGRAM_VIEWS = 8 };

typedef struct upright {
    derived_stack base;
    axis_lean lean;
    int64_t margin;
} upright;

/* What a column of a turned row is made from, in the first pass and in the second. */
typedef struct column_taps {
    int64_t upper, lower; /* offsets in a view of the block */
    float share;
    cubic_taps cubic;
} column_taps;

typedef struct turning {
    const upright *self;
    tl_array block; /* float32 samples of the source, from `first_row` */
    int64_t first_row;
    column_taps *taps;
    float *line;
} turning;

int64_t upright_margin(const axis_lean *lean, int64_t rows, int64_t columns) {
    const double reach = fmax(lean->center_column, (double)columns - 1 - lean->center_column);
    const double shift = fabs(tan(lean->lean_rad)) * reach / lean->aspect +
                         (1 / cos(lean->lean_rad) - 1) * (double)rows / 2;
    return (int64_t)fmin(ceil(shift) + 1, (double)rows);
}

static void place_taps(const turning *state, int64_t row) {
    const axis_lean *lean = &state->self->lean;
    const int64_t columns = state->block.shape[2], last = state->block.shape[1] - 1;
    const double middle = (double)(frames_rows(state->self->base.source) - 1) / 2;
    const double down = (double)row - middle, cosine = cos(lean->lean_rad),
                 sine = sin(lean->lean_rad);
    for (int64_t column = 0; column < columns; column++) {
        const double across = (double)column - lean->center_column;
        const double source_row = middle + (down - across * sine / lean->aspect) / cosine;
        const double within = fmin(fmax(source_row - (double)state->first_row, 0), (double)last);
        const double at = lean->center_column + across * cosine + down * lean->aspect * sine;
        column_taps *taps = &state->taps[column];
        *taps = (column_taps){(int64_t)within * state->block.strides[1] + column,
                              tl_min((int64_t)within + 1, last) * state->block.strides[1] + column,
                              (float)(within - floor(within)), cubic_at(at, columns)};
    }
}

static void turn_row(const turning *state, int64_t view, float *out) {
    const float *samples = (const float *)state->block.data + view * state->block.strides[0];
    const int64_t columns = state->block.shape[2];
    float *line = state->line;
    for (int64_t column = 0; column < columns; column++) {
        const column_taps *taps = &state->taps[column];
        line[column] =
            samples[taps->upper] + taps->share * (samples[taps->lower] - samples[taps->upper]);
    }
    for (int64_t column = 0; column < columns; column++)
        out[column] = cubic_value(&state->taps[column].cubic, line);
}

static int64_t views_at_once(frame_stack source) {
    return source.is_sinograms ? SINOGRAM_VIEWS : SINOGRAM_VIEWS / 2;
}

static int64_t block_samples(const upright *self) {
    const frame_stack source = self->base.source;
    return views_at_once(source) * tl_min(BAND_ROWS + 2 * self->margin, frames_rows(source)) *
           source.stack->columns;
}

static tl_status turn_band(turning *state, io_range views, int64_t first_row, void *stored,
                           const tl_array *out, tl_error *error) {
    const frame_stack source = state->self->base.source;
    const int64_t margin = state->self->margin, first = tl_max(first_row - margin, 0);
    const int64_t rows = tl_min(first_row + out->shape[1] + margin, frames_rows(source)) - first;
    const tl_array as_read = frames_block(source, stored, views.count, rows);
    state->first_row = first;
    state->block = tl_array_3d(state->block.data, TL_F32, views.count, rows, out->shape[2]);
    TL_TRY(frames_read(source, views, io_span(first, rows), stored, error));
    TL_TRY(tl_array_copy(&state->block, &as_read, error));
    for (int64_t row = 0; row < out->shape[1]; row++) {
        place_taps(state, first_row + row);
        for (int64_t view = 0; view < views.count; view++)
            turn_row(state, view,
                     (float *)out->data + view * out->strides[0] + row * out->strides[1]);
    }
    return TL_OK;
}

static tl_status read_upright(const derived_stack *base, io_range views, io_range rows, void *out,
                              tl_error *error) {
    const frame_stack own = {(io_stack *)&base->stack, base->source.is_sinograms};
    const tl_array whole = frames_block(own, out, views.count, rows.count);
    const int64_t together = views_at_once(base->source), columns = base->stack.columns;
    turning state = {.self = (const upright *)base};
    tl_status status;
    double *stored = NULL;
    float *converted = NULL;
    TL_STEP(TL_NEW(stored, block_samples(state.self), "turning frames", error));
    TL_STEP(TL_NEW(converted, block_samples(state.self), "turning frames", error));
    TL_STEP(TL_NEW(state.taps, columns, "turning frames", error));
    TL_STEP(TL_NEW(state.line, columns, "turning frames", error));
    state.block.data = converted;
    for (int64_t view = 0; view < views.count; view += together)
        for (int64_t row = 0; row < rows.count; row += BAND_ROWS) {
            const io_range some = {views.first + view * views.step,
                                   tl_min(together, views.count - view), views.step};
            const tl_array of_views = tl_array_range(&whole, 0, view, some.count);
            const tl_array band =
                tl_array_range(&of_views, 1, row, tl_min(BAND_ROWS, rows.count - row));
            TL_STEP(turn_band(&state, some, rows.first + row, stored, &band, error));
        }
done:
    free(stored);
    free(converted);
    free(state.taps);
    free(state.line);
    return status;
}

tl_status upright_stack(frame_stack source, const axis_lean *lean, io_stack **stack,
                        tl_error *error) {
    TL_TRY(derived_stack_new(sizeof(upright), source, read_upright, stack, error));
    upright *self = (upright *)*stack;
    self->lean = *lean;
    self->margin = upright_margin(lean, frames_rows(source), source.stack->columns);
    self->base.stack.type = TL_F32;
    self->base.stack.scratch_bytes +=
        12 * block_samples(self) + source.stack->columns * (int64_t)(sizeof(column_taps) + 4);
    return TL_OK;
}

const axis_lean *upright_lean(const io_stack *stack) {
    return &((const upright *)stack)->lean;
}
