/* The CPU's helical kernels as registry entries: packing, and sharing tiles among threads. */
#include "core/sizes.h"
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
 * Tiles go down bands, so that those which follow each other see the same samples. */
enum { STRIP = 16, BAND = 32 };

typedef struct helix_run {
    const tl_instance *instance;
    const tl_helix_task *task;
    float *packed;
    int64_t across, down, bands; /* bands along a line, along a column, and in all */
    _Atomic bool is_cancelled;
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

static void sweep_band(void *context, int64_t index, int thread) {
    helix_run *work = context;
    const tl_instance *instance = work->instance;
    const int layer =
        work->task->first_slice / TL_HELIX_TILE_SLICES + (int)(index / work->across / work->down);
    if (work->is_cancelled)
        return;
    tl_helix_tile tile = {instance->problem,
                          work->task,
                          work->packed,
                          (int)(index % work->across) * TL_HELIX_TILE_COLUMNS,
                          (int)(index / work->across % work->down) * BAND * TL_HELIX_TILE_LINES,
                          layer * TL_HELIX_TILE_SLICES};
    for (int i = 0; i < BAND && tile.line < work->task->volume.shape[1];
         i++, tile.line += TL_HELIX_TILE_LINES)
        ((const variant *)instance->kernel->detail)->sweep(&tile);
    if (thread == 0 &&
        tl_progress_cancels(&work->task->progress, (double)index / (double)work->bands))
        work->is_cancelled = true;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_helix_task *task = any_task;
    const int64_t *shape = task->volume.shape, slots = tl_helix_slots(task->pass);
    const int threads = instance->device->info.threads;
    helix_run work = {instance, task, (float *)instance->workspace + TL_HELIX_PADDING,
                      .across = tl_ceil_div(shape[2], TL_HELIX_TILE_COLUMNS),
                      .down = tl_ceil_div(shape[1], BAND * TL_HELIX_TILE_LINES)};
    work.bands =
        work.across * work.down *
        tl_ceil_div(task->first_slice % TL_HELIX_TILE_SLICES + shape[0], TL_HELIX_TILE_SLICES);
    memset(instance->workspace, 0, sizeof(float) * TL_HELIX_PADDING);
    memset(work.packed + packed_floats(instance->problem, slots), 0,
           sizeof(float) * TL_HELIX_PADDING);
    tl_parallel_for(threads, slots, pack_slot, &work);
    tl_parallel_in_order(threads, work.bands, sweep_band, &work);
    return work.is_cancelled ? tl_cancelled(error) : TL_OK;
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
