/* The CPU's vector back-projection kernels, which share tiles among
 * threads. A voxel is summed by one thread in one order, so the thread count changes no bit. */
#include "core/sizes.h"
#include "cpu/backproject/tile.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

typedef struct variant {
    tl_tile_kernel *tile;
    int lanes;
    bool slices_in_lanes;
    /* Nanoseconds a pixel and view: to trace the ray, and to add one slice. */
    double trace_ns, slice_ns;
} variant;

enum { MAX_WIDTH = 64, PIXEL_KERNEL_WIDTH = 4 };

/* How many of the remaining slices to work on together. */
static int width_for(const variant *kind, int64_t slices) {
    if (!kind->slices_in_lanes)
        return (int)tl_min(slices, PIXEL_KERNEL_WIDTH);
    return (int)tl_min(tl_round_up(slices, kind->lanes),
                       tl_min(TL_TILE_MAX_VECTORS * kind->lanes, MAX_WIDTH));
}

static int bins_for(const tl_backproject_problem *problem) {
    return problem->columns + 2 * TL_TILE_MARGIN;
}

/* The workspace holds each thread's sums, and then the packed samples. */
static int64_t sums_floats(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return TL_TILE_PIXELS * width_for(instance->kernel->detail, problem->slices);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const int64_t packed = (int64_t)problem->views * bins_for(problem) *
                           width_for(instance->kernel->detail, problem->slices);
    return (tl_footprint){
        .workspace_bytes = 4 * (sums_floats(instance) * instance->device->info.threads + packed)};
}

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    double nanoseconds = 0;
    for (int left = problem->slices; left > 0; left -= width_for(kind, left))
        nanoseconds += kind->trace_ns + kind->slice_ns * width_for(kind, left);
    return 1e-9 * nanoseconds * problem->size * problem->lines * problem->views /
           instance->device->processors;
}

/* Slices that are back-projected together. */
typedef struct slice_group {
    const tl_instance *instance;
    const tl_backproject_task *task;
    tl_array filtered, volume;
    tl_tile tile; /* what all tiles have in common */
    float *packed;
    int first, across, down;
    _Atomic bool is_cancelled;
} slice_group;

static void pack_group_view(void *context, int64_t view, int thread) {
    (void)thread;
    const slice_group *group = context;
    const variant *kind = group->instance->kernel->detail;
    tl_tile_pack_view(&group->tile, kind->slices_in_lanes, &group->filtered, (int)view,
                      group->packed);
}

static void run_tile(void *context, int64_t index, int thread) {
    slice_group *group = context;
    const variant *kind = group->instance->kernel->detail;
    const tl_backproject_task *task = group->task;
    if (group->is_cancelled)
        return;
    tl_tile tile = group->tile;
    tile.sums = (float *)group->instance->workspace + sums_floats(group->instance) * thread;
    tile.first_line = (int)(index / group->across) * TL_TILE;
    tile.first_column = (int)(index % group->across) * TL_TILE;
    kind->tile(&tile);
    tl_tile_store(&tile, kind->slices_in_lanes, &group->volume, task->adds);
    const double slices_done =
        group->first + (double)(group->volume.shape[0] * index) / (group->across * group->down);
    if (thread == 0 &&
        tl_progress_cancels(&task->progress, slices_done / (double)task->volume.shape[0]))
        group->is_cancelled = true;
}

/* Returns whether it was cancelled. */
static bool run_slices(const tl_instance *instance, const tl_backproject_task *task, int first,
                       int width) {
    const tl_backproject_problem *problem = instance->problem;
    const int threads = instance->device->info.threads, views = (int)task->filtered.shape[0];
    const int count = (int)tl_min(width, task->volume.shape[0] - first);
    float *packed = (float *)instance->workspace + sums_floats(instance) * threads;
    slice_group group = {instance,
                         task,
                         tl_array_range(&task->filtered, 1, first, count),
                         tl_array_range(&task->volume, 0, first, count),
                         .tile = {.problem = problem,
                                  .directions = problem->directions + task->first_view,
                                  .views = views,
                                  .width = width,
                                  .packed = packed,
                                  .bins = bins_for(problem)},
                         .packed = packed,
                         .first = first,
                         .across = (int)tl_ceil_div(problem->size, TL_TILE),
                         .down = (int)tl_ceil_div(problem->lines, TL_TILE)};
    tl_parallel_for(threads, views, pack_group_view, &group);
    /* In order, so that progress never falls. */
    tl_parallel_in_order(threads, (int64_t)group.across * group.down, run_tile, &group);
    return group.is_cancelled;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_backproject_task *task = any_task;
    for (int first = 0, width; first < task->volume.shape[0]; first += width) {
        width = width_for(instance->kernel->detail, task->volume.shape[0] - first);
        if (run_slices(instance, task, first, width))
            return tl_cancelled(error);
    }
    return TL_OK;
}

#define KERNEL(form, isa, ...)                                                    \
    const tl_kernel tl_cpu_##form##_##isa = {                                     \
        .info = {TL_OPERATION_BACKPROJECT, "cpu-" #form "-" #isa, TL_PATH_GLOBAL, \
                 TL_PRECISION_EXACT},                                             \
        .detail = &(const variant){tl_tile_##form##_##isa, __VA_ARGS__},          \
        .declines = declines,                                                     \
        .estimate = estimate,                                                     \
        .footprint = footprint,                                                   \
        .run = run}

KERNEL(slices, baseline, 4, true, 3.0, 0.15);
KERNEL(pixels, baseline, 4, false, 1.8, 1.1);
#ifdef __x86_64__
KERNEL(slices, avx2, 8, true, 1.6, 0.085);
KERNEL(pixels, avx2, 8, false, 0.36, 0.3);
KERNEL(slices, avx512, 16, true, 1.4, 0.06);
KERNEL(pixels, avx512, 16, false, 0.3, 0.2);
#endif
