/* The CPU's cone-beam kernels as registry entries: packing, and sharing tiles among threads. */
#include "core/sizes.h"
#include "cpu/bands.h"
#include "cpu/cone/tile.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

typedef struct variant {
    tl_cone_tile_function *sweep;
    int lanes;
    double nanoseconds; /* for an update */
} variant;

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const tl_backproject_problem *plane = &problem->plane;
    return 1e-9 * ((const variant *)instance->kernel->detail)->nanoseconds * (plane->slices + 12) *
           plane->size * plane->lines * problem->task_views / instance->device->processors;
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const int64_t runs = 2 * (problem->plane.columns + (int64_t)3) * problem->task_views;
    return (tl_footprint){4 * (runs * tl_cone_run_floats(problem->rows) + TL_CONE_MARGIN), 0};
}

/* Packing takes a strip of columns at a time, so both sides of the transposition stay in the cache.
 */
enum { STRIP = 16 };
enum { BAND_TILES = 16 };

typedef struct cone_run {
    const tl_instance *instance;
    const tl_cone_task *task;
    int64_t strips; /* in a view */
} cone_run;

static void pack_strip(void *context, int64_t index, int thread) {
    (void)thread;
    const cone_run *work = context;
    const tl_cone_task *task = work->task;
    const int64_t *shape = task->filtered.shape, *strides = task->filtered.strides;
    const int64_t run = tl_cone_run_floats(shape[1]), width = shape[2] + 3;
    const int64_t slot = index / work->strips, first = index % work->strips * STRIP;
    const int starts_odd = tl_cone_top_row(work->instance->problem, task) & 1;
    const float *from = tl_samples_in_slot(work->instance->problem, task, (int)slot);
    float *to = (float *)work->instance->workspace + slot * width * 2 * run;
    memset(to + first * 2 * run, 0, sizeof *to * (size_t)(tl_min(STRIP, width - first) * 2 * run));
    for (int64_t row = 0; row < shape[1]; row++) {
        float *place = to + (row + starts_odd) % 2 * run + TL_CONE_MARGIN + (row + starts_odd) / 2;
        for (int64_t bin = tl_max(first, 1); bin < tl_min(first + STRIP, shape[2] + 1); bin++)
            place[bin * 2 * run] = from[row * strides[1] + (bin - 1) * strides[2]];
    }
}

static void sweep_tile(const void *context, int column, int line, int slice) {
    const cone_run *work = context;
    const tl_cone_tile tile = {
        work->instance->problem, work->task, work->instance->workspace, column, line, slice};
    ((const variant *)work->instance->kernel->detail)->sweep(&tile);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_cone_task *task = any_task;
    const int64_t *shape = task->volume.shape;
    const int threads = instance->device->info.threads;
    cone_run work = {instance, task, .strips = tl_ceil_div(task->filtered.shape[2] + 3, STRIP)};
    const tl_tiling tiling = {.slices = shape[0],
                              .lines = shape[1],
                              .columns = shape[2],
                              .tile_slices = TL_CONE_TILE_SLICES,
                              .tile_lines = TL_CONE_TILE_LINES,
                              .tile_columns = TL_CONE_TILE_COLUMNS,
                              .band_tiles = BAND_TILES,
                              .sweep = sweep_tile,
                              .context = &work};
    const int64_t slots = tl_cone_slots(instance->problem, task),
                  runs = slots * (task->filtered.shape[2] + 3) * 2;
    memset((float *)instance->workspace + runs * tl_cone_run_floats(task->filtered.shape[1]), 0,
           sizeof(float) * TL_CONE_MARGIN);
    tl_parallel_for(threads, slots * work.strips, pack_strip, &work);
    return tl_sweep_in_bands(&tiling, threads, &task->progress, error);
}

#define KERNEL(isa, ...)                                                                   \
    const tl_kernel tl_cpu_cone_##isa = {                                                  \
        .info = {TL_OPERATION_CONE, "cpu-cone-" #isa, TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .detail = &(const variant){tl_cone_tile_##isa, __VA_ARGS__},                       \
        .declines = declines,                                                              \
        .estimate = estimate,                                                              \
        .footprint = footprint,                                                            \
        .run = run}

KERNEL(baseline, 4, 1.7);
#ifdef __x86_64__
KERNEL(avx2, 8, 0.3);
KERNEL(avx512, 16, 0.25);
#endif
