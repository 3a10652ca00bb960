/* The steps that transpose filtered back-projection, on the CPU's threads. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/adjoint/fold.h"

typedef float tl_real;
#define tl_reciprocal(value) (1 / (value))
#define tl_rsqrt(value) (1 / sqrtf(value))
#define tl_atan2 atan2f

static inline float tl_at_least(float value, float limit) {
    return value > limit ? value : limit;
}

static inline float tl_at_most(float value, float limit) {
    return value < limit ? value : limit;
}

#include "ct/adjoint/splat.h"

static tl_footprint splat_footprint(const tl_instance *instance) {
    return (tl_footprint){tl_splat_copy_bytes(instance->problem), 0};
}

static void splat_rows(const tl_splat_problem *problem, const tl_splatting *work, int view,
                       int group) {
#define SPLAT(model, is_cone) tl_splat(model, is_cone, work, view, group, column)
    for (int column = 0; column < problem->plane.columns; column++)
        TL_SPLAT_DISPATCH(problem, SPLAT);
}

static tl_status splat(const tl_instance *instance, const void *task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_splatting work = tl_splatting_of(instance->problem, task, instance->workspace);
    const int views = (int)work.task.rows.shape[0];
#pragma omp parallel num_threads(instance->device->info.threads)
    {
#pragma omp for
        for (int line = 0; line < (work.task.has_same_volume ? 0 : work.size); line++)
            for (int group = 0; group < work.depth / TL_SPLAT_LANES; group++)
                for (int column = 0; column < work.size; column++)
                    tl_splat_copy(&work, group, line, column);
#pragma omp for schedule(dynamic)
        for (int index = 0; index < views * work.row_groups; index++)
            splat_rows(instance->problem, &work, index % views, index / views);
    }
    return TL_OK;
}

static tl_status fold(const tl_instance *instance, const void *any_task, tl_stream *stream,
                      tl_error *error) {
    (void)stream, (void)error;
    const tl_fold_task *task = any_task;
    const int rows = (int)task->rows.shape[1];
#pragma omp parallel for num_threads(instance->device->info.threads)
    for (int line = 0; line < task->rows.shape[0] * rows; line++) {
        const tl_ends ends = tl_fold_ends(instance->problem, task, line / rows, line % rows, 0, 1);
        tl_fold(instance->problem, task, ends, line / rows, line % rows, 0, 1);
    }
    return TL_OK;
}

TL_CPU_KERNEL(splat, TL_OPERATION_SPLAT, "cpu-splat", .footprint = splat_footprint, .run = splat);
TL_CPU_KERNEL(fold, TL_OPERATION_FOLD, "cpu-fold", .footprint = tl_no_footprint, .run = fold);
