/* Rebinning on the CPU's threads, and the references for it and for its transpose. */
#include "core/array.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/adjoint/operations.h"

/* So many rays at a time keep the lines of their views in the cache from one row to the next. */
enum { RAYS = 64 };

static void rebin_slot(void *context, int64_t slot, int thread) {
    (void)thread;
    const tl_rebin_problem *problem = ((const tl_cpu_run *)context)->instance->problem;
    const tl_rebin_task *task = ((const tl_cpu_run *)context)->task;
    const int view = tl_view_of_slot(task->pass, problem->half_turn, (int)slot);
    for (int first = 0; first < problem->ray_count; first += RAYS) {
        const int count = (int)tl_min(RAYS, problem->ray_count - first);
        int64_t before[RAYS], after[RAYS];
        float shares[RAYS];
        for (int i = 0; i < count; i++) {
            const tl_rebin_ray ray = problem->rays[first + i];
            const tl_view_pair pair = tl_views_round(problem, view, ray);
            before[i] = tl_rebin_offset(task, pair.before, ray.column);
            after[i] = tl_rebin_offset(task, pair.after, ray.column);
            shares[i] = pair.share_after;
        }
        for (int64_t row = 0, step = task->to.strides[2]; row < task->to.shape[1]; row++) {
            const float *restrict from = tl_place_of(&task->from, 0, row, 0);
            float *restrict to = tl_place_of(&task->to, slot, row, first);
            for (int i = 0; i < count; i++)
                to[i * step] = from[before[i]] + shares[i] * (from[after[i]] - from[before[i]]);
        }
    }
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_rebin_task *task = any_task;
    tl_parallel_for(tl_threads_for(instance, tl_array_count(&task->to)), task->to.shape[0],
                    rebin_slot, &(tl_cpu_run){instance, task});
    return TL_OK;
}

static float *sample_at(const tl_rebin_task *task, int view, int64_t row, int column) {
    const int64_t own = tl_min(tl_max(view - task->first_view, 0), task->from.shape[0] - 1);
    return tl_place_of(&task->from, own, row, column);
}

static void visit(const tl_rebin_problem *problem, const tl_rebin_task *task, bool is_transposed) {
    const double *angles = problem->angles_rad;
    for (int slot = 0; slot < task->to.shape[0]; slot++)
        for (int i = 0; i < problem->ray_count; i++) {
            const tl_rebin_ray ray = problem->rays[i];
            const double angle =
                problem->first_rad + ray.lag_rad +
                problem->step_rad * tl_view_of_slot(task->pass, problem->half_turn, slot);
            int at = problem->starts[ray.spot] + 1;
            while (at + 1 < problem->starts[ray.spot + 1] && angles[at] < angle)
                at++;
            const double share =
                fmin(fmax((angle - angles[at - 1]) / (angles[at] - angles[at - 1]), 0), 1);
            for (int64_t row = 0; row < task->to.shape[1]; row++) {
                float *before = sample_at(task, problem->views[at - 1], row, ray.column);
                float *after = sample_at(task, problem->views[at], row, ray.column);
                float *between = tl_place_of(&task->to, slot, row, i);
                if (is_transposed) {
                    *before = (float)(*before + (1 - share) * *between);
                    *after = (float)(*after + share * *between);
                } else {
                    *between = (float)((1 - share) * *before + share * *after);
                }
            }
        }
}

static tl_status run_reference(const tl_instance *instance, const void *task, tl_stream *stream,
                               tl_error *error) {
    (void)stream, (void)error;
    visit(instance->problem, task, false);
    return TL_OK;
}

static tl_status unbin_reference(const tl_instance *instance, const void *any_task,
                                 tl_stream *stream, tl_error *error) {
    (void)stream, (void)error;
    const tl_unbin_task *task = any_task;
    const tl_array *views = &task->rebin.from;
    const int64_t rows = views->shape[1], columns = views->shape[2];
    for (int64_t i = 0; i < tl_array_count(views) && !task->adds; i++)
        *tl_place_of(views, i / columns / rows, i / columns % rows, i % columns) = 0;
    visit(instance->problem, &task->rebin, true);
    return TL_OK;
}

TL_CPU_KERNEL(unbin_reference, TL_OPERATION_UNBIN, "cpu-unbin-reference", .is_reference = true,
              .footprint = tl_no_footprint, .run = unbin_reference);
TL_CPU_KERNEL(rebin, TL_OPERATION_REBIN, "cpu-rebin", .footprint = tl_no_footprint, .run = run);
TL_CPU_KERNEL(rebin_reference, TL_OPERATION_REBIN, "cpu-rebin-reference", .is_reference = true,
              .footprint = tl_no_footprint, .run = run_reference);
