/* The hierarchical operations in plain float64 loops. Each merged view is made on its own, over a
 * window that the block's voxels are seen to need. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "cpu/threads.h"
#include "ct/analytic/hierarchical/anchors.h"
#include "ct/analytic/hierarchical/runs.h"
#include "ct/analytic/hierarchical/taps.h"
#include "ct/geometry/upright.h"

/* From the center column and the center row. */
typedef struct sight {
    double column, row, weight;
} sight;

typedef struct block_sum {
    const tl_cone_problem *problem;
    const tl_cone_task *task;
    tl_block block;
    int first[3], count[3]; /* slices of the task's volume, lines and columns */
    double *sums;
} block_sum;

static sight see(const tl_cone_problem *problem, tl_cone_view view, double x, double y,
                 double slice) {
    const tl_rays *rays = &problem->plane.rays;
    const double across = x * view.direction.cosine + y * view.direction.sine;
    const double along = 1 + y * view.direction.cosine - x * view.direction.sine;
    const double distance = rays->is_curved ? hypot(across, along) : along;
    return (sight){rays->center_fraction +
                       rays->scale * (rays->is_curved ? atan(across / along) : across / along),
                   (view.top + slice * view.drop) / distance, 1 / (distance * distance)};
}

static sight anchor_in(const block_sum *work, tl_cone_view view) {
    sight anchor = see(work->problem, view, work->block.x, work->block.y, work->block.anchor_slice);
    anchor.column -= TL_ANCHOR_PHASE;
    return anchor;
}

/* Returns the sample of the first tap. */
static int find_taps(double place, double *weights) {
    const int first = (int)floor(place) + 1 - TL_SHIFT_TAPS / 2;
    double sum = 0;
    for (int tap = 0; tap < TL_SHIFT_TAPS; tap++) {
        const double distance = first + tap - place, share = 2 * distance / TL_SHIFT_TAPS;
        weights[tap] = distance ? sin(M_PI * distance) / (M_PI * distance) : 1;
        sum += weights[tap] *= TL_SINC_WINDOW(share * share);
    }
    for (int tap = 0; tap < TL_SHIFT_TAPS; tap++)
        weights[tap] /= sum;
    return first;
}

/* A merged view's samples. A fan beam's rows are the slices of the task. */
typedef struct window {
    int left, top, width, height;
    double *samples, *across; /* the second has the rows of a view that is shifted across */
} window;

static void add_view(const block_sum *work, int view, double share, const window *to) {
    const tl_cone_problem *problem = work->problem;
    const tl_array *filtered = &work->task->filtered;
    const sight anchor = anchor_in(work, problem->plane.merging->views[view]);
    double across[TL_SHIFT_TAPS], down[TL_SHIFT_TAPS];
    const int left =
        find_taps(anchor.column, across) + to->left + problem->plane.rays.center_column;
    const int top =
        find_taps(anchor.row, down) + to->top + problem->center_row - work->task->first_row;
    for (int i = 0; i < (to->height + TL_SHIFT_TAPS) * to->width; i++) {
        const int row = top + i / to->width, first = left + i % to->width;
        to->across[i] = 0;
        for (int column = first; column < first + TL_SHIFT_TAPS; column++)
            if (row >= 0 && row < filtered->shape[1] && column >= 0 && column < filtered->shape[2])
                to->across[i] += across[column - first] *
                                 *tl_place_of(filtered, view - work->task->first_view, row, column);
    }
    const double sharpening = TL_ROW_SHARPENING(anchor.row - floor(anchor.row));
    for (int i = 0; i < to->height * to->width; i++)
        for (int tap = 0; tap < TL_SHIFT_TAPS; tap++) {
            const double *at = to->across + i + (int64_t)tap * to->width;
            const bool is_inner = tap > 0 && tap < TL_SHIFT_TAPS - 1;
            const double bend = is_inner ? at[-to->width] - 2 * *at + at[to->width] : 0;
            to->samples[i] += share * down[tap] * (*at - sharpening * bend);
        }
}

static sight see_voxel(const block_sum *work, tl_cone_view view, sight anchor, int index) {
    const tl_cone_problem *problem = work->problem;
    const int slice = work->first[0] + index / work->count[2] / work->count[1];
    sight seen = see(
        problem, view, (double)problem->plane.rays.left + work->first[2] + index % work->count[2],
        (double)problem->plane.rays.top - work->first[1] - index / work->count[2] % work->count[1],
        work->task->first_slice + slice);
    seen.column -= anchor.column;
    seen.row = problem->views ? seen.row + problem->row_fraction - anchor.row : slice;
    return seen;
}

static tl_status add_merged_view(const block_sum *work, int merged, sight *seen, tl_error *error) {
    const tl_merge_design *design = work->problem->plane.merging;
    const int turn = design->sizes.turn_views,
              voxels = work->count[0] * work->count[1] * work->count[2];
    const tl_cone_view view = design->merged[(merged % turn + turn) % turn];
    const sight anchor = anchor_in(work, view);
    tl_bounds columns = TL_NO_BOUNDS, rows = TL_NO_BOUNDS;
    for (int i = 0; i < voxels; i++) {
        seen[i] = see_voxel(work, view, anchor, i);
        tl_include(&columns, floor(seen[i].column));
        tl_include(&rows, floor(seen[i].row));
    }
    window made = {(int)columns.low, (int)rows.low, (int)(columns.high - columns.low) + 2,
                   .height = (int)(rows.high - rows.low) + 2};
    TL_TRY(TL_NEW(made.samples, (2 * made.height + TL_SHIFT_TAPS) * (int64_t)made.width, "a check",
                  error));
    made.across = made.samples + (int64_t)made.height * made.width;
    for (int i = 0; i < work->task->filtered.shape[0]; i++) {
        const tl_merge_shares *shares = design->shares + work->task->first_view + i;
        if (merged >= shares->first && merged < shares->first + TL_MERGE_TAPS)
            add_view(work, work->task->first_view + i, shares->of[merged - shares->first], &made);
    }
    for (int i = 0; i < voxels; i++)
        for (int tap = 0; tap < 4; tap++) {
            const int row = (int)floor(seen[i].row) + tap / 2,
                      column = (int)floor(seen[i].column) + tap % 2;
            work->sums[i] += seen[i].weight * (1 - fabs(row - seen[i].row)) *
                             (1 - fabs(column - seen[i].column)) *
                             made.samples[(row - made.top) * made.width + column - made.left];
        }
    free(made.samples);
    return TL_OK;
}

static tl_status sum_block(block_sum work, tl_error *error) {
    const tl_merge_shares *shares = work.problem->plane.merging->shares + work.task->first_view;
    const int voxels = work.count[0] * work.count[1] * work.count[2];
    tl_bounds firsts = TL_NO_BOUNDS;
    for (int i = 0; i < work.task->filtered.shape[0]; i++)
        tl_include(&firsts, shares[i].first);
    sight *seen = NULL;
    tl_status status;
    TL_STEP(TL_NEW(work.sums, voxels, "a check", error));
    TL_STEP(TL_NEW(seen, voxels, "a check", error));
    for (int merged = (int)firsts.low; merged < firsts.high + TL_MERGE_TAPS; merged++)
        TL_STEP(add_merged_view(&work, merged, seen, error));
    for (int i = 0; i < voxels; i++) {
        float *voxel = tl_place_of(
            &work.task->volume, work.first[0] + i / work.count[2] / work.count[1],
            work.first[1] + i / work.count[2] % work.count[1], work.first[2] + i % work.count[2]);
        *voxel = (float)(work.sums[i] + (work.task->adds ? *voxel : 0));
    }
done:
    free(work.sums);
    free(seen);
    return status;
}

static tl_status backproject(const tl_cone_problem *problem, const tl_cone_task *task,
                             tl_error *error) {
    const int64_t *shape = task->volume.shape;
    for (int slice = -(task->first_slice % TL_MERGE_SIDE); slice < shape[0]; slice += TL_MERGE_SIDE)
        for (int line = 0; line < shape[1]; line += TL_MERGE_SIDE)
            for (int column = 0; column < shape[2]; column += TL_MERGE_SIDE) {
                const int starts[] = {slice, line, column};
                block_sum work = {problem, task,
                                  .block = tl_block_at(&problem->plane.merging->blocks, column,
                                                       line, task->first_slice + slice)};
                for (int axis = 0; axis < 3; axis++) {
                    work.first[axis] = (int)tl_max(starts[axis], 0);
                    work.count[axis] =
                        (int)tl_min(starts[axis] + TL_MERGE_SIDE, shape[axis]) - work.first[axis];
                }
                TL_TRY(sum_block(work, error));
            }
    return TL_OK;
}

static tl_status run_cone(const tl_instance *instance, const void *task, tl_stream *stream,
                          tl_error *error) {
    (void)stream;
    return backproject(instance->problem, task, error);
}

static tl_status run_fan(const tl_instance *instance, const void *task, tl_stream *stream,
                         tl_error *error) {
    (void)stream;
    const tl_cone_problem problem = tl_fan_as_cone(instance->problem);
    const tl_cone_task cone = tl_fan_task_as_cone(task);
    return backproject(&problem, &cone, error);
}

static double estimate(const tl_instance *instance) {
    (void)instance;
    return 1e9;
}

#define REFERENCE(beam, operation)                                                                 \
    const tl_kernel tl_cpu_merged_##beam##_reference = {                                           \
        .info = {operation, "cpu-merged-" #beam "-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .is_reference = true,                                                                      \
        .estimate = estimate,                                                                      \
        .footprint = tl_no_footprint,                                                              \
        .run = run_##beam}

REFERENCE(cone, TL_OPERATION_MERGED_CONE);
REFERENCE(fan, TL_OPERATION_MERGED_FAN);
