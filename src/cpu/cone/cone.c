/* The CPU's cone-beam kernels as registry entries, which share tiles among threads. */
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
    return (tl_footprint){4 * tl_cone_packed_floats(instance->problem), 0};
}

enum { BAND_TILES = 16 };

typedef struct cone_run {
    const tl_instance *instance;
    const tl_cone_task *task;
} cone_run;

static void sweep_tile(const void *context, int column, int line, int slice) {
    const cone_run *work = context;
    const tl_cone_tile tile = {
        work->instance->problem, work->task, work->instance->workspace, column, line,
        .slice = slice};
    ((const variant *)work->instance->kernel->detail)->sweep(&tile);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_cone_task *task = any_task;
    const int64_t *shape = task->volume.shape;
    const int threads = instance->device->info.threads;
    cone_run work = {instance, task};
    const tl_tiling tiling = {.slices = shape[0],
                              .lines = shape[1],
                              .columns = shape[2],
                              .tile_slices = TL_CONE_TILE_SLICES,
                              .tile_lines = TL_CONE_TILE_LINES,
                              .tile_columns = TL_CONE_TILE_COLUMNS,
                              .band_tiles = BAND_TILES,
                              .sweep = sweep_tile,
                              .context = &work};
    tl_cone_pack(instance->problem, task, instance->workspace, threads);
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
