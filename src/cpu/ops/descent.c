/* The descent step and the multipliers' update on the CPU's threads, a stretch of a line at a time.
 * The memory limits both. */
#include "ops/descent.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"

/* Columns from `first` to before `end`, which all have the same neighbors. The task is a copy, so
 * that the compiler knows that no store changes it. */
TL_KERNEL_INLINE void work_on(tl_descent_task task, bool is_3d, bool is_dual,
                              const int64_t place[3], int64_t first, int64_t end) {
    const int64_t line = (place[0] * task.shape[1] + place[1]) * task.shape[2];
    const tl_prior_terms terms = task.terms[is_3d ? 0 : place[0]];
    const tl_neighbors before = tl_neighbors_before(task.shape, place[0], place[1], first);
    const tl_neighbors after = tl_neighbors_after(task.shape, place[0], place[1], first);
#pragma omp simd
    for (int64_t at = line + first; at < line + end; at++)
        if (is_dual)
            tl_update_multipliers(&task, is_3d, terms, at, after);
        else
            tl_descend(&task, is_3d, terms, at, before);
}

TL_KERNEL_INLINE void work_in(const tl_cpu_run *run, bool is_3d, const int64_t place[3],
                              int64_t first, int64_t end) {
    const tl_descent_task *task = run->task;
    if (run->instance->kernel == &tl_cpu_multipliers)
        work_on(*task, is_3d, true, place, first, end);
    else
        work_on(*task, is_3d, false, place, first, end);
}

/* A line's first and last voxel lack a neighbor, so they go apart. */
static void work_on_stretch(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_descent_task *task = ((const tl_cpu_run *)context)->task;
    const tl_stretch stretch = tl_stretch_at(task->shape, index);
    const int64_t last = task->shape[2] - 1, end = stretch.at[2] + stretch.count;
    for (int64_t first = stretch.at[2], next; first < end; first = next) {
        next = first == 0 || first == last ? first + 1 : tl_min(end, last);
        if (task->across > 0)
            work_in(context, true, stretch.at, first, next);
        else
            work_in(context, false, stretch.at, first, next);
    }
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_descent_task *task = any_task;
    tl_parallel_for(tl_threads_for(instance, 8 * tl_descent_voxels(task)),
                    tl_stretches(task->shape), work_on_stretch, &(tl_cpu_run){instance, task});
    return TL_OK;
}

TL_CPU_KERNEL(descent, TL_OPERATION_DESCENT, "cpu-descent", .footprint = tl_no_footprint,
              .run = run);
TL_CPU_KERNEL(multipliers, TL_OPERATION_MULTIPLIERS, "cpu-multipliers",
              .footprint = tl_no_footprint, .run = run);
