/* The transposes of helical back-projection and of rebinning as registry entries. In splatting a
 * thread owns a direction, so it may scatter. */
#include "core/array.h"
#include "cpu/adjoint/helix_direction.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/adjoint/unbin.h"

enum { RAYS = 32 };

typedef struct variant {
    tl_direction_splatter *splat;
    int lanes;
    double nanoseconds; /* for an update */
} variant;

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    return 1e-9 * ((const variant *)instance->kernel->detail)->nanoseconds *
           tl_helix_updates(instance->problem, TL_SPLAT_LANES) / instance->device->processors;
}

static int64_t depth_of(int64_t slices) {
    return tl_round_up(slices, TL_SPLAT_LANES);
}

static int64_t lay_out(const tl_helix_problem *problem, void *memory, tl_splat_scratch *own) {
    const int64_t run = 4 * depth_of(problem->slices), halves = problem->halves;
    int64_t bytes = 0;
    own->frame =
        tl_carve(memory, &bytes, tl_times3(sizeof(tl_cell), halves, tl_half_cells(problem)));
    own->shares = tl_carve(memory, &bytes, run);
    own->weights = tl_carve(memory, &bytes, halves * run);
    own->parts = tl_carve(memory, &bytes, 2 * run);
    own->rows = tl_carve(memory, &bytes, run);
    own->seen = tl_carve(memory, &bytes, halves * (int64_t)sizeof(tl_seen_slices));
    return tl_round_up(bytes, 256);
}

static int splat_threads(const tl_instance *instance) {
    return (int)tl_min(instance->device->info.threads, TL_HELIX_DIRECTIONS);
}

/* The copy of the volume follows the threads' memory. */
static int64_t bytes_before(const tl_instance *instance, int thread) {
    return tl_times(lay_out(instance->problem, NULL, &(tl_splat_scratch){0}), thread);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_helix_problem *problem = instance->problem;
    return (tl_footprint){
        bytes_before(instance, splat_threads(instance)) +
            tl_times3(4 * depth_of(problem->slices), problem->lines, problem->size),
        0};
}

static void splat_direction(void *context, int64_t index, int thread) {
    const tl_cpu_run *run = context;
    const tl_instance *instance = run->instance;
    tl_splat_scratch own;
    lay_out(instance->problem, (char *)instance->workspace + bytes_before(instance, thread), &own);
    ((const variant *)instance->kernel->detail)->splat(run->task, &own, (int)index);
}

static void copy_line(void *context, int64_t line, int thread) {
    (void)thread;
    tl_splat_copy_line(context, (int)line);
}

static tl_status splat(const tl_instance *instance, const void *any_task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_helix_task *task = any_task;
    const int threads = splat_threads(instance);
    tl_helix_splatting work = {
        instance->problem,
        task,
        {.task.volume = task->volume,
         .size = (int)task->volume.shape[2],
         .depth = (int)depth_of(task->volume.shape[0]),
         .copy = (float *)((char *)instance->workspace + bytes_before(instance, threads))}};
    tl_parallel_for(threads, task->volume.shape[1], copy_line, &work.volume);
    tl_parallel_in_order(threads, task->pass.directions, splat_direction,
                         &(tl_cpu_run){instance, &work});
    return TL_OK;
}

static void unbin_rays(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_rebin_problem *problem = ((const tl_cpu_run *)context)->instance->problem;
    const tl_unbin_task *task = ((const tl_cpu_run *)context)->task;
    tl_unbin(problem, task,
             (tl_unbin_part){(int)index * RAYS, (int)tl_min((index + 1) * RAYS, problem->ray_count),
                             0, (int)task->rebin.to.shape[1]});
}

static tl_status unbin(const tl_instance *instance, const void *any_task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_array *rays = &((const tl_unbin_task *)any_task)->rebin.to;
    tl_parallel_for(tl_threads_for(instance, tl_array_count(rays)),
                    tl_ceil_div(rays->shape[2], RAYS), unbin_rays,
                    &(tl_cpu_run){instance, any_task});
    return TL_OK;
}

#define KERNEL(isa, ...)                                                            \
    const tl_kernel tl_cpu_helix_splat_##isa = {                                    \
        .info = {TL_OPERATION_HELIX_SPLAT, "cpu-helix-splat-" #isa, TL_PATH_GLOBAL, \
                 TL_PRECISION_EXACT},                                               \
        .detail = &(const variant){tl_splat_direction_##isa, __VA_ARGS__},          \
        .declines = declines,                                                       \
        .estimate = estimate,                                                       \
        .footprint = footprint,                                                     \
        .run = splat}

KERNEL(baseline, 4, 1.6);
#ifdef __x86_64__
KERNEL(avx2, 8, 1.1);
#endif

TL_CPU_KERNEL(unbin, TL_OPERATION_UNBIN, "cpu-unbin", .footprint = tl_no_footprint, .run = unbin);
