/* I/O threads fetch a slab's slices piece by piece, finish their values, and write them. */
#include "job/ct/slab_writing.h"
#include "core/sizes.h"
#include "job/ct/volume_values.h"
#include "job/transfer.h"
#include <pthread.h>

tl_status slab_fetch(const slabs *plan, int slot, frame_run slices, int thread, float **values,
                     tl_error *error) {
    const int64_t area = tl_grid_area(&plan->method.made->grid);
    *values = plan->gpu ? io_thread_buffer(&plan->writers, thread)
                        : plan->volumes[slot] + slices.first * area;
    const tl_array from =
        tl_array_2d(plan->volumes[slot] + slices.first * area, TL_F32, slices.count, area);
    return plan->gpu ? array_transfer(plan->gpu, tl_array_2d(*values, TL_F32, slices.count, area),
                                      array_on(plan->gpu, from), error)
                     : TL_OK;
}

/* Some slices of a slot on their way out, in pieces. */
typedef struct pieces {
    const slabs *plan;
    chunk *part;
    int64_t slot_first, piece_slices;
    frame_run slices; /* within the slot */
} pieces;

static frame_run piece_of(const pieces *all, int64_t piece) {
    const int64_t skipped = piece * all->piece_slices;
    return (frame_run){all->slices.first + skipped,
                       tl_min(all->piece_slices, all->slices.count - skipped)};
}

static tl_status write_piece(void *user, int64_t piece, int thread, tl_error *error) {
    pieces *all = user;
    const slabs *plan = all->plan;
    const frame_run slices = piece_of(all, piece);
    float *values;
    TL_TRY(slab_fetch(plan, all->part->output_slot, slices, thread, &values, error));
    counters counts = {0};
    volume_finish(&plan->method.work->settings, values, slices.count, &plan->method.made->grid,
                  &counts);
    static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&counting);
    counters_add(&all->part->counts, &counts);
    pthread_mutex_unlock(&counting);
    return sink_write(all->part->output, (frame_run){all->slot_first + slices.first, slices.count},
                      values, error);
}

tl_status slab_write(const slabs *plan, chunk *part, int64_t slot_first, tl_error *error) {
    const int64_t area = tl_grid_area(&plan->method.made->grid), count = part->frames.count;
    io_threads writers = plan->writers;
    writers.stops = part->stops;
    pieces all = {plan,
                  part,
                  slot_first,
                  writers.piece_bytes / (4 * area),
                  {part->frames.first - slot_first, count}};
    return io_threads_run(&writers, true, tl_ceil_div(count, all.piece_slices), write_piece, &all,
                          error);
}
