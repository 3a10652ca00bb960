/* Sharing blocks among threads. A voxel is summed by one thread in one order, so the thread count
 * changes no bit. */
#include "cpu/hierarchical/blocks.h"
#include "core/array.h"
#include "cpu/kernels.h"
#include "cpu/scalar.h"
#include "cpu/threads.h"

#include "ct/analytic/hierarchical/blocks.h"

typedef struct sweep {
    const tl_block_loop *loop;
    tl_cone_task task;
    tl_merge_run run;
    int64_t across, down, count;
    _Atomic bool is_cancelled;
} sweep;

const char *tl_merged_declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const tl_merged_variant *)instance->kernel->detail)->lanes);
}

/* Merging a view takes about a tenth of the time of back-projecting one. */
double tl_merged_seconds(const tl_instance *instance, const tl_backproject_problem *plane,
                         int slices, int views) {
    const tl_merged_variant *kind = instance->kernel->detail;
    return 4e-9 / kind->lanes * slices * plane->size * plane->lines * views *
           (plane->merging->sizes.merged_per_view + 0.1) / instance->device->processors;
}

static int64_t shifts_bytes(const tl_block_loop *loop) {
    return tl_round_up(loop->problem->task_views * (int64_t)sizeof(tl_shift), 64);
}

static int64_t thread_bytes(const tl_block_loop *loop) {
    return shifts_bytes(loop) + tl_round_up(4 * loop->own_floats, 64);
}

int64_t tl_block_loop_bytes(const tl_block_loop *loop) {
    return thread_bytes(loop) * loop->instance->device->info.threads;
}

static void find_patch(tl_block_work *work, tl_block block) {
    const tl_blocks *blocks = &work->problem->plane.merging->blocks;
    const int first = work->task.first_slice, last = first + (int)work->task.volume.shape[0] - 1;
    work->patch = tl_no_patch();
    for (int slot = 0; slot < work->run.merged_views; slot++) {
        const tl_cone_view view = work->run.merged[slot];
        work->anchors[slot] = tl_anchor_in(blocks, block, view);
        work->are_empty[slot] = true;
        work->patch = tl_patch_union(work->patch, tl_patch_in(blocks, block, view, first, last));
    }
    work->patch.top &= ~1;
}

static bool overlaps(int first, int count, int64_t extent) {
    return first < extent && first + count + TL_SHIFT_TAPS > 0;
}

/* Leaves out the views in which the patch misses the samples. */
static void find_shifts(tl_block_work *work, tl_block block, tl_shift *shifts) {
    const tl_cone_problem *problem = work->problem;
    const tl_merge_design *design = problem->plane.merging;
    const tl_patch patch = work->patch;
    const int64_t *shape = work->task.filtered.shape;
    const int top_row = (work->task.first_row - problem->center_row) & ~1;
    work->shifts = shifts;
    for (int view = work->run.first_view; view < work->run.first_view + work->run.views; view++) {
        const tl_anchor anchor = tl_anchor_in(&design->blocks, block, design->views[view]);
        tl_shift *shift = shifts + work->views;
        shift->column = tl_taps_across(anchor.column, shift->across) + patch.left +
                        problem->plane.rays.center_column;
        shift->row =
            problem->views ? tl_taps_down(anchor.row, shift->down) + patch.top - top_row : 0;
        shift->shares = design->shares + view;
        shift->view = view - work->task.first_view;
        shift->slot = shift->shares->first - design->shares[work->run.first_view].first;
        if (overlaps(shift->column, patch.right - patch.left, shape[2]) &&
            overlaps(shift->row, patch.bottom - patch.top, shape[1] + 1)) {
            memset(work->are_empty + shift->slot, false, TL_MERGE_TAPS);
            work->views++;
        }
    }
}

static void do_block(void *context, int64_t index, int thread) {
    sweep *all = context;
    if (all->is_cancelled)
        return;
    const tl_block_loop *loop = all->loop;
    const tl_cone_task *task = &all->task;
    char *memory = (char *)loop->instance->workspace + thread * thread_bytes(loop);
    tl_block_work work = {loop->problem,
                          loop->context,
                          all->run,
                          *task,
                          (int)(index % all->across) * TL_MERGE_SIDE,
                          (int)(index / all->across % all->down) * TL_MERGE_SIDE,
                          .own = (float *)(memory + shifts_bytes(loop))};
    const int slice = (task->first_slice / TL_MERGE_SIDE + (int)(index / all->across / all->down)) *
                      TL_MERGE_SIDE;
    work.task.first_slice = (int)tl_max(slice, task->first_slice);
    const int64_t skipped = work.task.first_slice - task->first_slice;
    work.task.volume = tl_array_range(
        &task->volume, 0, skipped,
        tl_min(task->volume.shape[0] - skipped, slice + TL_MERGE_SIDE - work.task.first_slice));
    const tl_block block =
        tl_block_at(&loop->problem->plane.merging->blocks, work.column, work.line, slice);
    find_patch(&work, block);
    find_shifts(&work, block, (tl_shift *)memory);
    loop->backproject(&work);
    if (thread == 0 && tl_progress_cancels(&task->progress, (double)index / (double)all->count))
        all->is_cancelled = true;
}

tl_status tl_block_loop_run(const tl_block_loop *loop, const tl_cone_task *task, tl_error *error) {
    const int64_t *shape = task->volume.shape;
    const int views = (int)task->filtered.shape[0];
    const int room = tl_merge_room(loop->problem, TL_CPU_MERGED_VIEWS);
    sweep all = {loop, *task, .across = tl_ceil_div(shape[2], TL_MERGE_SIDE),
                 .down = tl_ceil_div(shape[1], TL_MERGE_SIDE)};
    all.count = all.across * all.down *
                tl_ceil_div(task->first_slice % TL_MERGE_SIDE + shape[0], TL_MERGE_SIDE);
    for (int done = 0; done < views && !all.is_cancelled; done += all.run.views) {
        all.run = tl_merge_next_run(loop->problem->plane.merging, task->first_view + done,
                                    task->first_view + views, room);
        all.task.adds = task->adds || done;
        all.task.progress = tl_progress_part(&task->progress, (double)done / views,
                                             (double)(done + all.run.views) / views);
        tl_parallel_in_order(loop->instance->device->info.threads, all.count, do_block, &all);
    }
    return all.is_cancelled ? tl_cancelled(error) : TL_OK;
}
