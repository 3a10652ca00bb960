/* Moving views with a cubic between rows, and then with one along the row. */
#include "job/ct/reading/shifted.h"
#include "core/sizes.h"
#include "job/ct/reading/cubic.h"

enum { BAND_ROWS = 64 };

typedef struct shifted {
    derived_stack base;
    float *dark, *gain;  /* [row][column], behind the shifts; the gain is the flat less the dark */
    view_shift shifts[]; /* [view] */
} shifted;

typedef struct moving {
    const shifted *self;
    float *ratios, *line;
    cubic_taps *taps;
} moving;

tl_status shifted_read_ratios(const io_stack *stack, int64_t view, io_range rows, float *values,
                              tl_error *error) {
    const shifted *self = (const shifted *)stack;
    const float *dark = self->dark + rows.first * stack->columns;
    const float *gain = self->gain + rows.first * stack->columns;
    TL_TRY(read_floats(self->base.source, view, rows, values, error));
    for (int64_t i = 0; i < rows.count * stack->columns; i++)
        values[i] = (values[i] - dark[i]) / gain[i];
    return TL_OK;
}

/* `out` is the first of the rows, which are `stride` apart. */
static tl_status move_band(const moving *state, int64_t view, io_range rows, float *out,
                           int64_t stride, tl_error *error) {
    const shifted *self = state->self;
    const int64_t columns = self->base.stack.columns, height = frames_rows(self->base.source);
    const double top = (double)rows.first + self->shifts[view].rows;
    const int64_t first = cubic_at(top, height).columns[0];
    const int64_t last = cubic_at(top + (double)(rows.count - 1), height).columns[CUBIC_TAPS - 1];
    TL_TRY(shifted_read_ratios(&self->base.stack, view, io_span(first, last - first + 1),
                               state->ratios, error));
    for (int64_t row = 0; row < rows.count; row++, out += stride) {
        const cubic_taps down = cubic_at(top + (double)row, height);
        const float *lines[CUBIC_TAPS];
        for (int i = 0; i < CUBIC_TAPS; i++)
            lines[i] = state->ratios + (down.columns[i] - first) * columns;
        for (int64_t column = 0; column < columns; column++)
            state->line[column] = cubic_blend(down.weights, lines[0][column], lines[1][column],
                                              lines[2][column], lines[3][column]);
        const int64_t place = (rows.first + row) * columns;
        for (int64_t column = 0; column < columns; column++)
            out[column] =
                self->dark[place + column] +
                self->gain[place + column] * cubic_value(&state->taps[column], state->line);
    }
    return TL_OK;
}

/* Only the taps at the row's ends differ from their neighbors in more than their place. */
static void place_taps(double shift, int64_t columns, cubic_taps *taps) {
    for (int64_t column = 0; column < columns; column++) {
        const cubic_taps *before = &taps[column - (column > 0)];
        const int next = column ? before->columns[CUBIC_TAPS - 1] + 1 : 0;
        if (!column || !before->columns[0] || next >= columns) {
            taps[column] = cubic_at((double)column + shift, columns);
            continue;
        }
        taps[column] = *before;
        for (int i = 0; i < CUBIC_TAPS; i++)
            taps[column].columns[i]++;
    }
}

static int64_t band_floats(int64_t rows, int64_t columns) {
    return 3 * columns * (tl_min(rows, BAND_ROWS) + CUBIC_TAPS) + 1;
}

static tl_status read_shifted(const derived_stack *base, io_range views, io_range rows, void *out,
                              tl_error *error) {
    const frame_stack own = {(io_stack *)&base->stack, base->source.is_sinograms};
    const tl_array whole = frames_block(own, out, views.count, rows.count);
    const int64_t columns = base->stack.columns;
    moving state = {.self = (const shifted *)base};
    tl_status status;
    TL_STEP(TL_NEW(state.ratios, band_floats(rows.count, columns), "shifting views", error));
    TL_STEP(TL_NEW(state.line, columns, "shifting views", error));
    TL_STEP(TL_NEW(state.taps, columns, "shifting views", error));
    for (int64_t i = 0; i < views.count; i++) {
        const int64_t view = views.first + i * views.step;
        place_taps(state.self->shifts[view].columns, columns, state.taps);
        for (int64_t row = 0; row < rows.count; row += BAND_ROWS)
            TL_STEP(move_band(&state, view,
                              io_span(rows.first + row, tl_min(BAND_ROWS, rows.count - row)),
                              (float *)out + i * whole.strides[0] + row * whole.strides[1],
                              whole.strides[1], error));
    }
done:
    free(state.ratios);
    free(state.line);
    free(state.taps);
    return status;
}

view_shift *shifted_list(io_stack *stack) {
    return ((shifted *)stack)->shifts;
}

tl_status shifted_stack(const scan *input, io_stack **stack, tl_error *error) {
    const int64_t pixels = input->rows * input->columns;
    const int64_t held = input->file_views * (int64_t)sizeof(view_shift) + 8 * pixels;
    TL_TRY(derived_stack_new(sizeof(shifted) + (size_t)held, scan_frames(input, &input->data),
                             read_shifted, stack, error));
    shifted *self = (shifted *)*stack;
    self->dark = (float *)(self->shifts + input->file_views);
    self->gain = self->dark + pixels;
    self->base.stack.type = TL_F32;
    self->base.stack.scratch_bytes += held + 4 * band_floats(BAND_ROWS, input->columns) +
                                      input->columns * (int64_t)(sizeof(cubic_taps) + 4);
    TL_TRY(
        field_mean(scan_field_source(input, true), input->rows, input->columns, self->dark, error));
    TL_TRY(field_mean(scan_field_source(input, false), input->rows, input->columns, self->gain,
                      error));
    /* A level of the open beam may not be settled yet, and would only change the rounding. */
    for (int64_t i = 0; i < pixels; i++)
        self->gain[i] = !input->needs_open_beam && self->gain[i] > self->dark[i]
                            ? self->gain[i] - self->dark[i]
                            : 1;
    return TL_OK;
}
