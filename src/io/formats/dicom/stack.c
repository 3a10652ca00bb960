/* The pixels of a series as float32. A frame takes three system calls, and the frames of one read
 * are shared among threads. */
#include "io/formats/dicom/loop.h"
#include "io/formats/dicom/series.h"
#include <endian.h>
#include <unistd.h>

enum { TILE = 8 };

typedef struct series_stack {
    io_stack stack;
    dicom_listing listing;
    dicom_frame *frames;
    dicom_layout layout;
    int size, bits, threads; /* the bytes and the used bits of a stored number */
    bool is_signed;
} series_stack;

/* Some rows of a frame in a stored matrix: pixel (row, column) is the number at
 * first + row * down + column * across. */
typedef struct window {
    const char *numbers;
    int64_t first, down, across;
    float slope, intercept;
} window;

static float stored_number(const series_stack *series, const char *numbers, int64_t index) {
    uint32_t bits = 0;
    if (series->size == 2)
        memcpy(&bits, numbers + 2 * index, 2);
    else
        memcpy(&bits, numbers + series->size * index, (size_t)series->size);
    bits = le32toh(bits) << (32 - series->bits);
    return series->is_signed ? (float)((int32_t)bits >> (32 - series->bits))
                             : (float)(bits >> (32 - series->bits));
}

typedef uint16_t tile_line __attribute__((vector_size(2 * TILE)));

/* Three rounds of interleaving line i with line i + 4 transpose a tile. */
static inline void interleave(const tile_line *from, tile_line *to) {
#pragma GCC unroll 4
    for (int i = 0; i < TILE / 2; i++) {
        const tile_line a = from[i], b = from[i + TILE / 2];
        to[2 * i] = (tile_line){a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
        to[2 * i + 1] = (tile_line){a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
    }
}

/* Eight rows from a matrix in which they lie side by side. `lines` has room for them. */
static void transpose_rows(window in, int64_t columns, uint16_t *lines) {
    const int64_t lowest = in.down > 0 ? in.first : in.first - (TILE - 1);
    for (int64_t next = 0; next < columns; next += TILE) {
        const int64_t column = tl_min(next, columns - TILE);
        tile_line tile[TILE], other[TILE];
#pragma GCC unroll 8
        for (int i = 0; i < TILE; i++)
            memcpy(&tile[i], in.numbers + 2 * (lowest + (column + i) * in.across), sizeof *tile);
        interleave(tile, other);
        interleave(other, tile);
        interleave(tile, other);
#pragma GCC unroll 8
        for (int i = 0; i < TILE; i++)
            memcpy(lines + i * columns + column, &other[i], sizeof *other);
    }
}

static void scale_line(window in, const uint16_t *line, int64_t count, float *out) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = (float)line[i] * in.slope + in.intercept;
}

/* Views are nearly always unsigned, of 16 bits and transposed, so that case has the vectors. */
static void convert(const series_stack *series, window in, int64_t rows, uint16_t *lines,
                    float *out) {
    const int64_t columns = series->stack.columns;
    const bool is_plain =
        series->size == 2 && series->bits == 16 && !series->is_signed && !IO_HOST_IS_BIG_ENDIAN;
    const bool has_tiles = is_plain && series->layout.is_transposed && columns >= TILE;
    int64_t row = 0;
    for (; has_tiles && row + TILE <= rows; row += TILE, in.first += TILE * in.down) {
        transpose_rows(in, columns, lines);
        for (int i = 0; i < TILE; i++)
            scale_line(in, lines + (in.down > 0 ? i : TILE - 1 - i) * columns, columns,
                       out + (row + i) * columns);
    }
    for (; row < rows; row++, in.first += in.down) {
        for (int64_t i = 0; i < columns && is_plain; i++)
            memcpy(&lines[i], in.numbers + 2 * (in.first + i * in.across), sizeof *lines);
        if (is_plain)
            scale_line(in, lines, columns, out + row * columns);
        for (int64_t i = 0; i < columns && !is_plain; i++)
            out[row * columns + i] =
                stored_number(series, in.numbers, in.first + i * in.across) * in.slope +
                in.intercept;
    }
}

typedef struct shared_read {
    const series_stack *series;
    io_range frames, rows;
    float *out;
    char *scratch; /* the stack's `scratch_bytes` for each thread */
} shared_read;

static int64_t line_bytes(const io_stack *stack) {
    return tl_round_up(stack->columns * 2 * TILE, 64);
}

static tl_status read_frame(void *context, int64_t index, int thread, tl_error *error) {
    const shared_read *all = context;
    const series_stack *series = all->series;
    const io_stack *stack = &series->stack;
    const dicom_frame *frame = &series->frames[all->frames.first + index * all->frames.step];
    const bool is_transposed = series->layout.is_transposed;
    const int64_t sign = series->layout.is_reversed ? -1 : 1, rows = all->rows.count;
    const int64_t down = sign * (is_transposed ? 1 : stack->columns);
    const int64_t across = sign * (is_transposed ? stack->rows : 1);
    const int64_t first =
        (sign < 0 ? stack->rows * stack->columns - 1 : 0) + all->rows.first * down;
    const int64_t last = first + (rows - 1) * down + (stack->columns - 1) * across;
    const int64_t lowest = tl_min(first, last);
    char *lines = all->scratch + thread * stack->scratch_bytes, *bytes = lines + line_bytes(stack);
    io_path path;
    dicom_path(&series->listing, frame->name, &path);
    const int descriptor = dicom_open_file(&series->listing, frame->name);
    if (descriptor < 0)
        return IO_CANNOT_READ(path.text, error);
    const tl_status status =
        io_read_at(descriptor, path.text, frame->offset + lowest * series->size,
                   (llabs(last - first) + 1) * series->size, bytes, error);
    close(descriptor);
    const window in = {bytes,  first - lowest,      down,
                       across, (float)frame->slope, (float)frame->intercept};
    if (status == TL_OK)
        convert(series, in, rows, (uint16_t *)lines, all->out + index * rows * stack->columns);
    return status;
}

/* The threads beyond the first hold at most 4 MiB together. */
static tl_status read_frames(io_stack *stack, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    const series_stack *series = (series_stack *)stack;
    const int threads = (int)tl_min(tl_min(series->threads, tl_ceil_div(frames.count, 4)),
                                    1 + 4 * TL_MIB / stack->scratch_bytes);
    shared_read all = {series, frames, rows, out, malloc((size_t)(threads * stack->scratch_bytes))};
    if (!all.scratch)
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for %s", stack->path);
    const tl_status status = dicom_for_each(threads, frames.count, read_frame, &all, error);
    free(all.scratch);
    return status;
}

static void close_series(io_stack *stack) {
    dicom_listing_free(&((series_stack *)stack)->listing);
    free(((series_stack *)stack)->frames);
}

static tl_status take_numbers(const dicom_header *header, const char *path, series_stack *series,
                              tl_error *error) {
    const double allocated = dicom_number_or(header, DCM_BitsAllocated, 0);
    const double bits = dicom_number_or(header, DCM_BitsStored, allocated);
    if (dicom_number_or(header, DCM_SamplesPerPixel, 1) != 1 ||
        dicom_text_is(header, DCM_PhotometricInterpretation, "PALETTE COLOR"))
        return TL_FAIL(error, TL_ERROR_DATA, IO_COLOR_MESSAGE, path);
    if ((allocated != 8 && allocated != 16 && allocated != 32) || bits < 1 || bits > allocated ||
        dicom_number_or(header, DCM_HighBit, bits - 1) != bits - 1)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "%.800s has pixels of %g bits in %g; Tomolith reads the lowest bits of 8, "
                       "16 or 32",
                       path, bits, allocated);
    series->size = (int)allocated / 8;
    series->bits = (int)bits;
    series->is_signed = dicom_number_or(header, DCM_PixelRepresentation, 0) != 0;
    return TL_OK;
}

tl_status dicom_stack(const io_source *source, dicom_series *series, dicom_layout layout,
                      io_stack **stack, tl_error *error) {
    int64_t shape[3] = {series->count};
    TL_TRY(
        io_stack_new(sizeof(series_stack), source->path, read_frames, close_series, stack, error));
    series_stack *made = (series_stack *)*stack;
    TL_TRY(take_numbers(&series->header, series->path.text, made, error));
    for (int axis = 0; axis < 2; axis++) {
        double extent;
        TL_TRY(dicom_expect_numbers(&series->header, series->path.text,
                                    axis ? DCM_Columns : DCM_Rows, 1, &extent, error));
        shape[1 + (axis ^ layout.is_transposed)] =
            extent >= 1 && extent <= UINT16_MAX ? (int64_t)extent : 0;
    }
    const int ndim = series->count > 1 || dicom_is_view(&series->header) ? 3 : 2;
    TL_TRY(io_stack_shape(*stack, TL_F32, ndim, shape + 3 - ndim, error));
    TL_TRY(TL_NEW(made->frames, series->count, source->path, error));
    for (int64_t i = 0; i < series->count; i++)
        made->frames[i] = series->members[i].frame;
    made->listing = series->listing;
    series->listing = (dicom_listing){0};
    made->layout = layout;
    made->threads = (int)tl_max(source->hints.threads, 1);
    made->stack.is_concurrent = true;
    made->stack.mingled_rows = layout.is_transposed ? shape[1] : 0;
    made->stack.scratch_bytes =
        line_bytes(*stack) + tl_round_up(shape[1] * shape[2] * made->size, 64);
    return TL_OK;
}
