/* Laying a cone-beam task's samples out as tile.h describes. */
#include "cpu/cone/tile.h"
#include "cpu/threads.h"

/* Packing takes a strip of columns at a time, so both sides of the transposition stay in the cache.
 */
enum { STRIP = 16 };

typedef struct packing {
    const tl_cone_problem *problem;
    const tl_cone_task *task;
    float *packed;
    int64_t strips; /* in a view */
} packing;

static void pack_strip(void *context, int64_t index, int thread) {
    (void)thread;
    const packing *work = context;
    const tl_cone_task *task = work->task;
    const int64_t *shape = task->filtered.shape, *strides = task->filtered.strides;
    const int64_t run = tl_cone_run_floats(shape[1]), width = shape[2] + 3;
    const int64_t slot = index / work->strips, first = index % work->strips * STRIP;
    const int starts_odd = tl_cone_top_row(work->problem, task) & 1;
    const float *from = tl_samples_in_slot(work->problem, task, (int)slot);
    float *to = work->packed + slot * width * 2 * run;
    memset(to + first * 2 * run, 0, sizeof *to * (size_t)(tl_min(STRIP, width - first) * 2 * run));
    for (int64_t row = 0; row < shape[1]; row++) {
        float *place = to + (row + starts_odd) % 2 * run + TL_CONE_MARGIN + (row + starts_odd) / 2;
        for (int64_t bin = tl_max(first, 1); bin < tl_min(first + STRIP, shape[2] + 1); bin++)
            place[bin * 2 * run] = from[row * strides[1] + (bin - 1) * strides[2]];
    }
}

int64_t tl_cone_packed_floats(const tl_cone_problem *problem) {
    const int64_t runs = 2 * (problem->plane.columns + (int64_t)3) * problem->task_views;
    return runs * tl_cone_run_floats(problem->rows) + TL_CONE_MARGIN;
}

void tl_cone_pack(const tl_cone_problem *problem, const tl_cone_task *task, float *packed,
                  int threads) {
    const int64_t slots = tl_cone_slots(problem, task), width = task->filtered.shape[2] + 3;
    packing work = {problem, task, packed, tl_ceil_div(width, STRIP)};
    memset(packed + slots * width * 2 * tl_cone_run_floats(task->filtered.shape[1]), 0,
           sizeof *packed * TL_CONE_MARGIN);
    tl_parallel_for(threads, slots * work.strips, pack_strip, &work);
}
