/* A stack whose values are the means of boxes of another's. */
#include "io/stack.h"
#include <string.h>

static const int64_t BAND_BYTES = 2 * TL_MIB;

typedef struct binned_stack {
    io_stack stack;
    io_stack *source;
    io_bins bins;
    int64_t band; /* the source's rows that are read at a time */
    char *stored;
    float *line, *sums; /* a row of the source, and the sum of those in a box */
} binned_stack;

/* Adds the band's rows from `first` that make up one row of boxes. */
static tl_status add_boxes(binned_stack *binned, int64_t first, float *out, tl_error *error) {
    const io_stack *source = binned->source;
    const io_bins *bins = &binned->bins;
    const tl_array line = tl_array_1d(binned->line, TL_F32, source->columns);
    float *restrict sums = memset(binned->sums, 0, sizeof(float) * (size_t)source->columns);
    for (int64_t row = first; row < first + bins->rows; row++) {
        const tl_array stored =
            tl_array_1d(binned->stored + row * io_row_bytes(source), source->type, source->columns);
        TL_TRY(tl_array_copy(&line, &stored, error));
        for (int64_t column = 0; column < source->columns; column++)
            sums[column] += binned->line[column];
    }
    const float share = 1 / (float)(bins->frames * bins->rows * bins->columns);
    const float *next = sums + bins->first_column;
    for (int64_t column = 0; column < binned->stack.columns; column++) {
        float sum = 0;
        for (int64_t i = 0; i < bins->columns; i++)
            sum += *next++;
        out[column] += share * sum;
    }
    return TL_OK;
}

static tl_status add_frame(binned_stack *binned, int64_t frame, io_range rows, float *out,
                           tl_error *error) {
    const int64_t height = binned->bins.rows;
    for (int64_t done = 0; done < rows.count;) {
        const int64_t count = tl_min(binned->band / height, rows.count - done);
        TL_TRY(io_read(binned->source, io_span(frame, 1),
                       io_span((rows.first + done) * height, count * height), binned->stored,
                       error));
        for (int64_t row = 0; row < count; row++, done++)
            TL_TRY(add_boxes(binned, row * height, out + done * binned->stack.columns, error));
    }
    return TL_OK;
}

static tl_status read_means(io_stack *stack, io_range frames, io_range rows, void *out,
                            tl_error *error) {
    binned_stack *binned = (binned_stack *)stack;
    const int64_t pixels = rows.count * stack->columns, depth = binned->bins.frames;
    float *means = memset(out, 0, sizeof(float) * (size_t)(frames.count * pixels));
    for (int64_t i = 0; i < frames.count; i++)
        for (int64_t part = 0; part < depth; part++)
            TL_TRY(add_frame(binned, (frames.first + i * frames.step) * depth + part, rows,
                             means + i * pixels, error));
    return TL_OK;
}

static void release(io_stack *stack) {
    binned_stack *binned = (binned_stack *)stack;
    free(binned->stored);
    free(binned->line);
    free(binned);
}

tl_status io_binned_stack(io_stack *source, io_bins bins, io_stack **stack, tl_error *error) {
    TL_TRY(io_stack_new(sizeof(binned_stack), source->path, read_means, release, stack, error));
    binned_stack *binned = (binned_stack *)*stack;
    const int64_t shape[] = {source->frames / bins.frames, source->rows / bins.rows,
                             source->columns / bins.columns};
    TL_TRY(io_stack_shape(*stack, TL_F32, source->ndim, shape + 3 - source->ndim, error));
    binned->source = source;
    binned->bins = bins;
    (*stack)->decoded = (io_block){tl_ceil_div(source->decoded.frames, bins.frames),
                                   tl_ceil_div(source->decoded.rows, bins.rows)};
    /* Rows that are decoded together are read together. */
    const int64_t wanted = tl_max(BAND_BYTES / io_row_bytes(source),
                                  tl_max(source->mingled_rows, source->decoded.rows + bins.rows));
    binned->band = bins.rows * tl_min(tl_max(1, wanted / bins.rows), shape[1]);
    (*stack)->scratch_bytes = source->scratch_bytes + binned->band * io_row_bytes(source);
    TL_TRY(TL_NEW(binned->stored, binned->band * io_row_bytes(source), "binning", error));
    TL_TRY(TL_NEW(binned->line, 2 * source->columns, "binning", error));
    binned->sums = binned->line + source->columns;
    return TL_OK;
}
