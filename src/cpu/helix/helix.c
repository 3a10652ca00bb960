/* The CPU's helical kernels as registry entries: packing, and sharing tiles among threads. */
#include "core/sizes.h"
#include "cpu/bands.h"
#include "cpu/helix/tile.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

typedef struct variant {
    tl_helix_tile_function *sweep;
    int lanes;
    double nanoseconds; /* for an update */
} variant;

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    const variant *own = instance->kernel->detail;
    return 1e-9 * own->nanoseconds * tl_helix_updates(instance->problem, own->lanes) /
           instance->device->processors;
}

static int64_t packed_floats(const tl_helix_problem *problem, int64_t slots) {
    return slots * (problem->rays.columns + 3) * 2 * tl_helix_run_floats(problem);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_helix_problem *problem = instance->problem;
    const int slots = problem->halves * tl_helix_directions(problem);
    return (tl_footprint){4 * (packed_floats(problem, slots) + 2 * (int64_t)TL_HELIX_PADDING), 0};
}

/* Packing takes a strip of columns at a time, so both sides of the transposition stay in the cache.
 */
enum { STRIP = 16 };
enum { BAND_TILES = 32 };

typedef struct helix_run {
    const tl_instance *instance;
    const tl_helix_task *task;
    float *packed;
} helix_run;

static void pack_slot(void *context, int64_t slot, int thread) {
    (void)thread;
    const helix_run *work = context;
    const tl_helix_problem *problem = work->instance->problem;
    const tl_helix_pass pass = work->task->pass;
    const int64_t run = tl_helix_run_floats(problem), columns = problem->rays.columns;
    const int64_t margin = tl_helix_margin(problem);
    const int64_t step = (pass.first_half + slot / pass.directions) % 2 ? -1 : 1;
    const float *from = (const float *)work->task->filtered.data + slot * problem->rows * columns +
                        (step < 0 ? columns - 1 : 0);
    float *to = work->packed + packed_floats(problem, slot);
    memset(to, 0, sizeof *to * 2 * (size_t)run);
    memset(to + (columns + 1) * 2 * run, 0, sizeof *to * 4 * (size_t)run);
    for (int64_t first = 0; first < columns; first += STRIP)
        for (int64_t row = 0; row < 2 * run; row++) {
            const float *line = from + tl_min(tl_max(row - margin, 0), problem->rows - 1) * columns;
            float *place = to + (2 + row % 2) * run + row / 2;
            for (int64_t column = first; column < tl_min(first + STRIP, columns); column++)
                place[column * 2 * run] = line[column * step];
        }
}

static void sweep_tile(const void *context, int column, int line, int slice) {
    const helix_run *work = context;
    /* Tiles start at a multiple of their height in the whole grid. */
    const int first = work->task->first_slice / TL_HELIX_TILE_SLICES * TL_HELIX_TILE_SLICES;
    const tl_helix_tile tile = {
        work->instance->problem, work->task, work->packed, column, line, first + slice};
    ((const variant *)work->instance->kernel->detail)->sweep(&tile);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_helix_task *task = any_task;
    const int64_t *shape = task->volume.shape, slots = tl_helix_slots(task->pass);
    const int threads = instance->device->info.threads;
    helix_run work = {instance, task, (float *)instance->workspace + TL_HELIX_PADDING};
    const tl_tiling tiling = {.slices = task->first_slice % TL_HELIX_TILE_SLICES + shape[0],
                              .lines = shape[1],
                              .columns = shape[2],
                              .tile_slices = TL_HELIX_TILE_SLICES,
                              .tile_lines = TL_HELIX_TILE_LINES,
                              .tile_columns = TL_HELIX_TILE_COLUMNS,
                              .band_tiles = BAND_TILES,
                              .sweep = sweep_tile,
                              .context = &work};
    memset(instance->workspace, 0, sizeof(float) * TL_HELIX_PADDING);
    memset(work.packed + packed_floats(instance->problem, slots), 0,
           sizeof(float) * TL_HELIX_PADDING);
    tl_parallel_for(threads, slots, pack_slot, &work);
    return tl_sweep_in_bands(&tiling, threads, &task->progress, error);
}

#define KERNEL(isa, ...)                                                                     \
    const tl_kernel tl_cpu_helix_##isa = {                                                   \
        .info = {TL_OPERATION_HELIX, "cpu-helix-" #isa, TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .detail = &(const variant){tl_helix_tile_##isa, __VA_ARGS__},                        \
        .declines = declines,                                                                \
        .estimate = estimate,                                                                \
        .footprint = footprint,                                                              \
        .run = run}

KERNEL(baseline, 4, 1.9);
#ifdef __x86_64__
KERNEL(avx2, 8, 0.3);
KERNEL(avx512, 16, 0.2);
#endif
