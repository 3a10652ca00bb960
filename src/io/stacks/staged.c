/* A stack that reads from a scratch file the rows that were staged, and others from its source. */
#include "io/stacks/staged.h"
#include "io/paths.h"
#include "io/stacks/staged_stack.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Blocks of up to this many rows waste little when rows are read in bands. */
enum { FEW_ROWS = 16 };

bool io_is_decoded_whole(const io_stack *stack) {
    const io_block block = stack->decoded;
    return block.frames > 1 || block.rows > FEW_ROWS ||
           (block.rows > 1 && 2 * block.rows > stack->rows);
}

static tl_status read_source(staged_stack *staged, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    if (staged->source->is_concurrent)
        return io_read(staged->source, frames, rows, out, error);
    pthread_mutex_lock(&staged->lock);
    const tl_status status = io_read(staged->source, frames, rows, out, error);
    pthread_mutex_unlock(&staged->lock);
    return status;
}

int64_t staged_run(const staged_stack *staged, int64_t first, int64_t end) {
    const row_location *location = staged->locations + first;
    const int64_t step = location->stride ? io_row_bytes(&staged->stack) : 0;
    int64_t count = 1;
    while (first + count < end && location[count].stride == location->stride &&
           location[count].offset == location->offset + count * step)
        count++;
    return count;
}

static tl_status read_staged(io_stack *stack, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    staged_stack *staged = (staged_stack *)stack;
    const io_range kept = staged->frames;
    const int64_t row_bytes = io_row_bytes(stack), end = rows.first + rows.count;
    if (!staged->locations[rows.first].stride && staged_run(staged, rows.first, end) == rows.count)
        return read_source(staged, frames, rows, out, error);
    for (int64_t row = rows.first, count; row < end; row += count) {
        const row_location location = staged->locations[row];
        count = staged_run(staged, row, end);
        for (int64_t i = 0; i < frames.count; i++) {
            const int64_t frame = frames.first + i * frames.step, past = frame - kept.first;
            char *to = (char *)out + (i * rows.count + row - rows.first) * row_bytes;
            if (location.stride && past >= 0 && past % kept.step == 0 &&
                past / kept.step < kept.count)
                TL_TRY(io_read_at(staged->descriptor, "the scratch file",
                                  location.offset + past / kept.step * location.stride,
                                  count * row_bytes, to, error));
            else
                TL_TRY(read_source(staged, io_span(frame, 1), io_span(row, count), to, error));
        }
    }
    return TL_OK;
}

static void close_staged(io_stack *stack) {
    staged_stack *staged = (staged_stack *)stack;
    if (staged->descriptor >= 0)
        close(staged->descriptor);
    pthread_mutex_destroy(&staged->lock);
}

tl_status staged_cannot_keep(const staged_stack *staged, int64_t bytes, int cause,
                             tl_error *error) {
    return TL_FAIL(error, TL_ERROR_FILE,
                   "cannot keep the decoded frames of %s (%.0f MiB) in %s: %s; name a folder with "
                   "that much room with --scratch",
                   staged->stack.path, (double)tl_ceil_div(bytes, TL_MIB), staged->place,
                   strerror(cause));
}

tl_status io_staged_stack(io_stack *source, io_range frames, const char *folder, io_stack **stack,
                          tl_error *error) {
    TL_TRY(io_stack_new(sizeof(staged_stack) + (size_t)tl_times(source->rows, sizeof(row_location)),
                        source->path, read_staged, close_staged, stack, error));
    staged_stack *staged = (staged_stack *)*stack;
    staged->source = source;
    staged->frames = frames;
    staged->stack.places = source->places;
    staged->stack.scratch_bytes = source->scratch_bytes;
    staged->stack.is_concurrent = true;
    pthread_mutex_init(&staged->lock, NULL);
    snprintf(staged->place, sizeof staged->place, "%s", folder ? folder : "memory");
    staged->descriptor = folder ? io_open_scratch(folder) : memfd_create("staged", MFD_CLOEXEC);
    if (staged->descriptor < 0)
        return staged_cannot_keep(
            staged, tl_times3(frames.count, source->rows, io_row_bytes(source)), errno, error);
    const int64_t shape[] = {source->frames, source->rows, source->columns};
    return io_stack_shape(*stack, source->type, source->ndim, shape + 3 - source->ndim, error);
}
