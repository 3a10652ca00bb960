/* The CPU's hierarchical cone-beam kernels: a block's merged views go to the direct kernel's tiles.
 */
#include "cpu/cone/tile.h"
#include "cpu/hierarchical/blocks.h"
#include "cpu/kernels.h"

typedef struct variant {
    tl_merge_function *merge;
    tl_cone_tile_function *sweep;
    int lanes;
} variant;

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const tl_backproject_problem *plane = &problem->plane;
    const double updates = (double)(plane->slices + 12) * plane->size * plane->lines *
                           problem->task_views * (plane->merging->sizes.merged_per_view + 0.1);
    return 4e-9 / ((const variant *)instance->kernel->detail)->lanes * updates /
           instance->device->processors;
}

/* The rows of a merged view's layout. They keep its runs on whole cache lines. */
static int padded_rows(int height) {
    return (int)tl_round_up(height, 32) - 1;
}

static int64_t shifted_floats(int width, int height) {
    return (int64_t)TL_MERGE_BATCH * (width + TL_SHIFT_TAPS - 1) * (padded_rows(height) + 1);
}

static int64_t merged_floats(int views, int width, int height) {
    return (int64_t)views * (width + 3) * 2 * tl_cone_run_floats(padded_rows(height)) +
           TL_CONE_MARGIN;
}

/* The merged views are a small detector of their own to the tiles. */
static void sweep_tiles(const tl_block_work *work, const tl_merging *merging, const variant *kind) {
    tl_cone_problem problem = *work->problem;
    problem.views = (tl_cone_view *)work->run.merged;
    problem.plane.columns = merging->width;
    problem.plane.rays.center_column = -work->patch.left;
    problem.center_row = 0;
    tl_cone_task task = work->task;
    task.filtered.shape[0] = work->run.merged_views;
    task.filtered.shape[1] = padded_rows(merging->height);
    task.first_view = 0;
    task.first_row = work->patch.top;
    tl_cone_tile tile = {&problem, &task, merging->merged, .anchors = work->anchors,
                         .are_empty = work->are_empty};
    const int64_t end_column = tl_min(work->column + TL_MERGE_SIDE, problem.plane.size),
                  end_line = tl_min(work->line + TL_MERGE_SIDE, problem.plane.lines);
    for (tile.column = work->column; tile.column < end_column; tile.column += TL_CONE_TILE_COLUMNS)
        for (tile.line = work->line; tile.line < end_line; tile.line += TL_CONE_TILE_LINES)
            kind->sweep(&tile);
}

static void backproject_block(const tl_block_work *work);

static tl_block_loop loop_of(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const tl_merge_sizes *sizes = &problem->plane.merging->sizes;
    const int width = sizes->patch_columns + TL_MERGE_COLUMNS, height = sizes->patch_rows + 1;
    return (tl_block_loop){
        instance, problem,
        shifted_floats(width, height) +
            merged_floats(tl_merge_room(problem, TL_CPU_MERGED_VIEWS), width, height),
        backproject_block, instance};
}

static float *packed_in(const tl_instance *instance) {
    const tl_block_loop loop = loop_of(instance);
    return (float *)((char *)instance->workspace + tl_block_loop_bytes(&loop));
}

static void backproject_block(const tl_block_work *work) {
    const tl_instance *instance = work->context;
    const variant *kind = instance->kernel->detail;
    const int64_t *shape = work->task.filtered.shape;
    const int width = (int)tl_round_up(work->patch.right - work->patch.left + 1, TL_MERGE_COLUMNS),
              height = work->patch.bottom - work->patch.top + 1;
    const tl_merging merging = {.shifts = work->shifts,
                                .views = work->views,
                                .packed = packed_in(instance),
                                .columns = (int)shape[2],
                                .merged = work->own + shifted_floats(width, height),
                                .width = width,
                                .height = height,
                                .stride = tl_cone_run_floats(padded_rows(height)),
                                .packed_stride = tl_cone_run_floats(shape[1]),
                                .shifted = work->own};
    kind->merge(&merging);
    sweep_tiles(work, &merging, kind);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_block_loop loop = loop_of(instance);
    return (tl_footprint){tl_block_loop_bytes(&loop) + 4 * tl_cone_packed_floats(loop.problem), 0};
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_block_loop loop = loop_of(instance);
    tl_cone_pack(instance->problem, task, packed_in(instance), instance->device->info.threads);
    return tl_block_loop_run(&loop, task, error);
}

#define KERNEL(isa, lanes)                                                          \
    const tl_kernel tl_cpu_merged_cone_##isa = {                                    \
        .info = {TL_OPERATION_MERGED_CONE, "cpu-merged-cone-" #isa, TL_PATH_GLOBAL, \
                 TL_PRECISION_EXACT},                                               \
        .detail = &(const variant){tl_merge_cone_##isa, tl_cone_tile_##isa, lanes}, \
        .declines = declines,                                                       \
        .estimate = estimate,                                                       \
        .footprint = footprint,                                                     \
        .run = run}

KERNEL(baseline, 4);
#ifdef __x86_64__
KERNEL(avx2, 8);
KERNEL(avx512, 16);
#endif
