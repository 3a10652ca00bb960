/* What all stacks have in common: making, describing, reading and closing them. */
#include "io/stack.h"
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* More than the vectors of the longest scan. */
enum { MOST_LISTED = 1 << 24 };

tl_status io_stack_new(size_t size, const char *path, io_read_function *read_ranges,
                       void (*release)(io_stack *), io_stack **stack, tl_error *error) {
    const size_t path_bytes = strlen(path) + 1;
    *stack = tl_calloc(1, (int64_t)(size + path_bytes), path, error);
    if (!*stack)
        return TL_ERROR_MEMORY;
    (*stack)->read = read_ranges;
    (*stack)->close = release;
    (*stack)->path = memcpy((char *)*stack + size, path, path_bytes);
    return TL_OK;
}

void io_stack_close(io_stack **stack) {
    if (*stack && (*stack)->close)
        (*stack)->close(*stack);
    free(*stack);
    *stack = NULL;
}

int64_t io_row_bytes(const io_stack *stack) {
    return tl_times(stack->columns, (int64_t)tl_type_size(stack->type));
}

int64_t io_stack_bytes(const io_stack *stack) {
    return tl_times3(stack->frames, stack->rows, io_row_bytes(stack));
}

tl_status io_stack_shape(io_stack *stack, tl_type type, int ndim, const int64_t *shape,
                         tl_error *error) {
    if (ndim < 1 || ndim > 3)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s holds an array of %d dimensions; save it with two or three", stack->path,
                       ndim);
    stack->type = type;
    stack->ndim = ndim;
    stack->frames = ndim == 3 ? shape[0] : 1;
    stack->rows = ndim >= 2 ? shape[ndim - 2] : 1;
    stack->columns = shape[ndim - 1];
    const int64_t bytes = io_stack_bytes(stack);
    if (bytes == 0 || bytes == TL_TOO_LARGE)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: an array of %" PRId64 " x %" PRId64 " x %" PRId64
                       " is %s; check how the file was saved",
                       stack->path, stack->frames, stack->rows, stack->columns,
                       bytes ? "larger than any file" : "empty");
    return TL_OK;
}

int64_t io_join_entries(int *ndim, int64_t *shape) {
    if (*ndim != 4)
        return 0;
    const int64_t frames = shape[1];
    shape[0] = tl_times(shape[0], frames);
    memmove(shape + 1, shape + 2, 2 * sizeof *shape);
    *ndim = 3;
    return frames;
}

tl_status io_stack_append(io_stack *stack, const char *name, tl_type type, const int64_t shape[3],
                          tl_error *error) {
    if (stack->frames &&
        (type != stack->type || shape[1] != stack->rows || shape[2] != stack->columns))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s: after %" PRId64 " frame(s) of %" PRId64 " x %" PRId64
                       " %s, %s is %" PRId64 " x %" PRId64 " %s; remove what does not belong",
                       stack->path, stack->frames, stack->rows, stack->columns,
                       tl_type_name(stack->type), name, shape[1], shape[2], tl_type_name(type));
    const int64_t total[] = {stack->frames + shape[0], shape[1], shape[2]};
    const int ndim = total[0] > 1 ? 3 : 2;
    return io_stack_shape(stack, type, ndim, total + 3 - ndim, error);
}

tl_status io_reopen(const char *path, int64_t size, int *descriptor, tl_error *error) {
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return IO_CANNOT_READ(path, error);
    if (lseek(*descriptor, 0, SEEK_END) == size)
        return TL_OK;
    close(*descriptor);
    return TL_FAIL(error, TL_ERROR_DATA, IO_CHANGED_MESSAGE, path);
}

#define FLIP_EACH(bits)                 \
    for (int64_t i = 0; i < count; i++) \
    ((uint##bits##_t *)data)[i] ^= (uint##bits##_t)INT##bits##_MIN

void io_flip_signs(tl_type type, void *data, int64_t count) {
    switch (tl_type_size(type)) {
    case 1: FLIP_EACH(8); break;
    case 2: FLIP_EACH(16); break;
    case 4: FLIP_EACH(32); break;
    default: FLIP_EACH(64); break;
    }
}

static bool lies_within(io_range range, int64_t extent) {
    return range.first >= 0 && range.first < extent && range.step >= 1 &&
           tl_times(range.count - 1, range.step) < extent - range.first;
}

tl_status io_read(io_stack *stack, io_range frames, io_range rows, void *out, tl_error *error) {
    if (frames.count == 0 || rows.count == 0)
        return TL_OK;
    if (!lies_within(frames, stack->frames) || !lies_within(rows, stack->rows) || rows.step != 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%s has %" PRId64 " frames of %" PRId64 " rows; ask for a range within them",
                       stack->path, stack->frames, stack->rows);
    return stack->read(stack, frames, rows, out, error);
}

tl_status io_find_nonzero(io_stack *stack, io_range frames, bool *found, tl_error *error) {
    tl_status status;
    const int64_t row_bytes = io_row_bytes(stack);
    const int64_t rows_at_once = tl_min(stack->rows, tl_ceil_div(4 * TL_MIB, row_bytes));
    char *block = NULL;
    *found = false;
    TL_STEP(TL_NEW(block, tl_times(rows_at_once, row_bytes), stack->path, error));
    for (int64_t frame = 0; frame < frames.count && !*found; frame++)
        for (int64_t row = 0; row < stack->rows && !*found; row += rows_at_once) {
            const io_range rows = io_span(row, tl_min(rows_at_once, stack->rows - row));
            TL_STEP(
                io_read(stack, io_span(frames.first + frame * frames.step, 1), rows, block, error));
            *found = block[0] || memcmp(block, block + 1, rows.count * row_bytes - 1) != 0;
        }
done:
    free(block);
    return status;
}

tl_status io_load_values(io_stack *stack, double **values, tl_error *error) {
    const int64_t length = tl_times3(stack->frames, stack->rows, stack->columns);
    if (length > MOST_LISTED)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has a list of %" PRId64
                       " values, over the limit of %d; check how the file was saved",
                       stack->path, length, MOST_LISTED);
    tl_status status;
    char *stored = NULL;
    TL_STEP(TL_NEW(stored, io_stack_bytes(stack), stack->path, error));
    TL_STEP(TL_NEW(*values, length, stack->path, error));
    TL_STEP(io_read(stack, io_span(0, stack->frames), io_span(0, stack->rows), stored, error));
    const tl_array from = tl_array_2d(stored, stack->type, 1, length);
    const tl_array to = tl_array_2d(*values, TL_F64, 1, length);
    TL_STEP(tl_array_copy(&to, &from, error));
done:
    free(stored);
    return status;
}

tl_status io_load_vector(io_stack *vector, const char *what, double **values, int64_t *count,
                         tl_error *error) {
    const int64_t length = tl_times3(vector->frames, vector->rows, vector->columns);
    if (length != tl_max(vector->frames, tl_max(vector->rows, vector->columns)))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s holds %" PRId64 " x %" PRId64 " x %" PRId64
                       " values where a list is expected; save %s, as a vector",
                       vector->path, vector->frames, vector->rows, vector->columns, what);
    *count = length;
    return io_load_values(vector, values, error);
}

tl_status io_expect_finite(const char *path, const char *what, const double *values, int64_t count,
                           tl_error *error) {
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%s: %s %" PRId64 " (from 0) is NaN or infinite; correct it", path, what,
                           i);
    return TL_OK;
}
