/* The CPU's hierarchical cone-beam kernels: a block's merged views go to the direct kernel's tiles.
 */
#include "cpu/cone/tile.h"
#include "cpu/hierarchical/blocks.h"
#include "cpu/kernels.h"

static double estimate(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    return tl_merged_seconds(instance, &problem->plane, problem->plane.slices + 12,
                             problem->task_views);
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
static void sweep_tiles(const tl_block_work *work, const tl_merging *merging,
                        const tl_merged_variant *kind) {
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
            kind->cone_tile(&tile);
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
    const tl_merged_variant *kind = instance->kernel->detail;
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

TL_MERGED_KERNEL(cone, CONE, baseline, 4, .cone_tile = tl_cone_tile_baseline);
#ifdef __x86_64__
TL_MERGED_KERNEL(cone, CONE, avx2, 8, .cone_tile = tl_cone_tile_avx2);
TL_MERGED_KERNEL(cone, CONE, avx512, 16, .cone_tile = tl_cone_tile_avx512);
#endif
