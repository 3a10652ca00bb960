/* How the hierarchical kernels of both devices go through a task's views. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_RUNS_H
#define TL_CT_ANALYTIC_HIERARCHICAL_RUNS_H

#include "core/sizes.h"
#include "ct/analytic/hierarchical/operations.h"

/* Neighboring views that are merged together, and the views that they become. */
typedef struct tl_merge_run {
    int first_view, views, merged_views;
    const tl_cone_view *merged;
} tl_merge_run;

/* The same code serves a fan beam, as a cone without `views` whose rows are its slices. */
static inline tl_cone_problem tl_fan_as_cone(const tl_backproject_problem *fan) {
    return (tl_cone_problem){*fan, fan->slices, .task_views = fan->views};
}

static inline tl_cone_task tl_fan_task_as_cone(const tl_backproject_task *fan) {
    return (tl_cone_task){fan->filtered, .first_view = fan->first_view, .volume = fan->volume,
                          fan->adds, fan->progress};
}

/* The merged views that a kernel should have room for, if it can have `most`. It is even. */
static inline int tl_merge_room(const tl_cone_problem *problem, int most) {
    const double merged = problem->plane.merging->sizes.merged_per_view * problem->task_views;
    return (int)tl_min(tl_round_up((int64_t)merged + TL_MERGE_TAPS + 2, 2), most);
}

/* The longest run from `first_view`, short of `end_view`, that makes at most `room` merged views.
 */
static inline tl_merge_run tl_merge_next_run(const tl_merge_design *design, int first_view,
                                             int end_view, int room) {
    const tl_merge_shares *shares = design->shares;
    const int first = shares[first_view].first, turn = design->sizes.turn_views;
    int end = first_view + 1;
    for (; end < end_view && shares[end].first - first + TL_MERGE_TAPS <= room; end++) {
        const int moved = shares[end].first - shares[end - 1].first;
        if (moved < 0 || moved > TL_MERGE_TAPS)
            break;
    }
    return (tl_merge_run){first_view, end - first_view,
                          shares[end - 1].first - first + TL_MERGE_TAPS,
                          design->merged + (first % turn + turn) % turn};
}

#endif
