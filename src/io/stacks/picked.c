/* A stack of some frames of another, picked by a list. */
#include "io/stack.h"
#include <string.h>

typedef struct picked_stack {
    io_stack stack;
    io_stack *source;
    int64_t places[];
} picked_stack;

/* The longest run of evenly spaced frames of the source with which `frames` starts. */
static io_range first_run(const int64_t *places, io_range frames) {
    const int64_t *place = places + frames.first;
    io_range run = {place[0], 1, frames.count > 1 ? place[frames.step] - place[0] : 1};
    while (run.count < frames.count &&
           place[run.count * frames.step] == run.first + run.count * run.step)
        run.count++;
    return run;
}

static tl_status read_picked(io_stack *stack, io_range frames, io_range rows, void *out,
                             tl_error *error) {
    for (char *next = out; frames.count > 0;) {
        const io_range run = first_run(stack->places, frames);
        TL_TRY(io_read(((picked_stack *)stack)->source, run, rows, next, error));
        next += run.count * rows.count * io_row_bytes(stack);
        frames.first += run.count * frames.step;
        frames.count -= run.count;
    }
    return TL_OK;
}

tl_status io_picked_stack(io_stack *source, const int64_t *places, int64_t count, io_stack **stack,
                          tl_error *error) {
    const size_t list_bytes = (size_t)count * sizeof *places;
    TL_TRY(io_stack_new(sizeof(picked_stack) + list_bytes, source->path, read_picked, NULL, stack,
                        error));
    picked_stack *picked = (picked_stack *)*stack;
    picked->source = source;
    picked->stack.places = memcpy(picked->places, places, list_bytes);
    picked->stack.scratch_bytes = source->scratch_bytes;
    picked->stack.mingled_rows = source->mingled_rows;
    picked->stack.is_concurrent = source->is_concurrent;
    picked->stack.decoded = source->decoded;
    return io_stack_shape(*stack, source->type, 3,
                          (int64_t[]){count, source->rows, source->columns}, error);
}

tl_status io_entry_stack(io_stack *source, int64_t entry, io_stack **stack, tl_error *error) {
    int64_t *places;
    TL_TRY(TL_NEW(places, source->entry_frames, source->path, error));
    for (int64_t frame = 0; frame < source->entry_frames; frame++)
        places[frame] = entry * source->entry_frames + frame;
    const tl_status status = io_picked_stack(source, places, source->entry_frames, stack, error);
    free(places);
    return status;
}
