/* The CPU's hierarchical fan-beam kernels: a block's merged views go to the direct kernel's tiles,
 * with pixels in the lanes. */
#include "core/array.h"
#include "cpu/backproject/tile.h"
#include "cpu/hierarchical/blocks.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

enum { SLICES_TOGETHER = 4, WIDEST_VECTOR = 16 };

/* Slices that are back-projected together. */
typedef struct slice_group {
    const tl_merged_variant *kind;
    const tl_array *filtered;
    tl_tile layout;
    float *packed;
} slice_group;

static double estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return tl_merged_seconds(instance, problem, problem->slices + 1, problem->views);
}

static int bins_for(int columns) {
    return (int)tl_round_up(columns, WIDEST_VECTOR) + 2 * TL_TILE_MARGIN;
}

static void backproject_block(const tl_block_work *work) {
    const slice_group *group = work->context;
    const int slices = group->layout.width,
              bins = bins_for(work->patch.right - work->patch.left + 1);
    const tl_merging merging = {.shifts = work->shifts,
                                .views = work->views,
                                .packed = group->packed,
                                .columns = work->problem->plane.columns,
                                .rows = slices,
                                .merged = work->own + SLICES_TOGETHER * TL_TILE_PIXELS,
                                .width = bins - 2 * TL_TILE_MARGIN,
                                .stride = bins,
                                .packed_stride = group->layout.bins};
    memset(merging.merged, 0, sizeof(float) * work->run.merged_views * slices * bins);
    group->kind->merge(&merging);

    /* The merged views are a small detector of their own to the tiles. */
    tl_backproject_problem problem = work->problem->plane;
    problem.columns = merging.width;
    problem.rays.center_column = -work->patch.left;
    tl_direction directions[TL_CPU_MERGED_VIEWS];
    for (int slot = 0; slot < work->run.merged_views; slot++)
        directions[slot] = work->run.merged[slot].direction;
    for (int quarter = 0; quarter < 4; quarter++) {
        const tl_tile tile = {&problem,
                              directions,
                              work->run.merged_views,
                              slices,
                              work->line + quarter / 2 * TL_TILE,
                              work->column + quarter % 2 * TL_TILE,
                              merging.merged,
                              bins,
                              work->own,
                              work->anchors};
        _Static_assert(TL_MERGE_SIDE == 2 * TL_TILE, "a block has four tiles");
        if (tile.first_line < problem.lines && tile.first_column < problem.size) {
            group->kind->fan_tile(&tile);
            tl_tile_store(&tile, false, &work->task.volume, work->task.adds);
        }
    }
}

static tl_block_loop loop_of(const tl_instance *instance, const tl_cone_problem *problem,
                             const slice_group *group) {
    const int64_t merged = (int64_t)tl_merge_room(problem, TL_CPU_MERGED_VIEWS) *
                           bins_for(problem->plane.merging->sizes.patch_columns);
    return (tl_block_loop){instance, problem, SLICES_TOGETHER * (TL_TILE_PIXELS + merged),
                           backproject_block, group};
}

static int packed_bins(const tl_backproject_problem *problem) {
    return bins_for(problem->columns) + TL_FAN_MARGIN;
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_cone_problem problem = tl_fan_as_cone(instance->problem);
    const tl_block_loop loop = loop_of(instance, &problem, NULL);
    const int64_t rows = problem.task_views * tl_min(problem.rows, SLICES_TOGETHER);
    return (tl_footprint){
        tl_block_loop_bytes(&loop) + 4 * (TL_FAN_MARGIN + rows * packed_bins(&problem.plane)), 0};
}

static void pack_view(void *context, int64_t view, int thread) {
    (void)thread;
    const slice_group *group = context;
    tl_tile_pack_view(&group->layout, false, group->filtered, (int)view, group->packed);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_cone_problem problem = tl_fan_as_cone(instance->problem);
    const tl_cone_task whole = tl_fan_task_as_cone(any_task);
    tl_cone_task task = whole;
    slice_group group = {instance->kernel->detail, &task.filtered,
                         .layout.bins = packed_bins(&problem.plane)};
    const tl_block_loop loop = loop_of(instance, &problem, &group);
    group.packed = (float *)((char *)instance->workspace + tl_block_loop_bytes(&loop));
    memset(group.packed, 0, sizeof(float) * TL_FAN_MARGIN);
    group.packed += TL_FAN_MARGIN;
    const double slices = (double)whole.volume.shape[0];
    for (int first = 0; first < whole.volume.shape[0]; first += SLICES_TOGETHER) {
        const int count = (int)tl_min(SLICES_TOGETHER, whole.volume.shape[0] - first);
        group.layout.width = count;
        task.filtered = tl_array_range(&whole.filtered, 1, first, count);
        task.volume = tl_array_range(&whole.volume, 0, first, count);
        task.progress = tl_progress_part(&whole.progress, first / slices, (first + count) / slices);
        tl_parallel_for(instance->device->info.threads, task.filtered.shape[0], pack_view, &group);
        TL_TRY(tl_block_loop_run(&loop, &task, error));
    }
    return TL_OK;
}

TL_MERGED_KERNEL(fan, FAN, baseline, 4, .fan_tile = tl_tile_pixels_baseline);
#ifdef __x86_64__
TL_MERGED_KERNEL(fan, FAN, avx2, 8, .fan_tile = tl_tile_pixels_avx2);
TL_MERGED_KERNEL(fan, FAN, avx512, 16, .fan_tile = tl_tile_pixels_avx512);
#endif
