/* Weighted least squares with a prior, by ordered subsets with Nesterov's momentum (Kim, Ramani and
 * Fessler 2015). prior.h has what differs between the priors.
 *
 * Each subset of the views gives one step from the extrapolated point, which `volume` holds. A
 * voxel's step is 1 over its curvature in a separable bound on the data term, which `voxel_weights`
 * holds. Subsets alone would circle round the minimum, so their number halves as the iterations go
 * on, down to one. */
#include "core/array.h"
#include "ct/iterative/prior.h"

enum { STEPS_A_HALVING = 64 };
static const double MOST_MOMENTUM = 0.97;

/* The noise gain comes from A'1, which is about even where the rays are. */
static tl_status weigh(tl_solve *run, tl_error *error) {
    tl_solver *plan = run->plan;
    double sum, squares;
    TL_TRY(tl_solve_fill(run, &run->misfit, 1, error));
    TL_TRY(tl_solve_adjoint(run, &run->misfit, NULL, &run->back, error));
    TL_TRY(tl_sum_voxels(run, (tl_vector_task){.alpha = 1, .a = run->back}, &sum, error));
    TL_TRY(tl_sum_voxels(run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->back},
                         &squares, error));
    if (!(squares > 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "no ray crosses the volume; check its center");
    plan->noise_gain = sqrt(plan->region.grid.voxel_mm * squares / sum);
    return TL_OK;
}

static tl_array watched_lines(const tl_solve *run) {
    tl_array lines = run->x;
    lines.shape[1] = run->watched.shape[1];
    lines.strides[1] *= run->x.shape[1] / lines.shape[1];
    return lines;
}

/* The curvature is A'WA1, from whichever subset gives the most, so that no step is too long. */
static tl_status begin(tl_solve *run, tl_error *error) {
    TL_TRY(tl_solve_fill(run, &run->back, (float)run->plan->options.subsets, error));
    TL_TRY(tl_solve_forward(run, &run->back, NULL, &run->misfit, error));
    TL_TRY(tl_solve_weigh_misfit(run, NULL, error));
    TL_TRY(tl_solve_largest_adjoint(run, &run->misfit, error));
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = run->x, .result = run->volume));
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = watched_lines(run), .result = run->watched));
    run->steps = 0;
    return run->plan->prior->begin(run, error);
}

/* Sets `back` to the direction in which the data term of some views falls. For the last views of an
 * iteration, it also sums their squared misfit. */
static tl_status compare(tl_solve *run, const tl_view_range *views, bool sums, tl_error *error) {
    const tl_array misfit = tl_array_range(&run->misfit, 0, 0, views->count);
    const tl_vector_task task = {run->weights.data ? TL_FORMULA_WEIGHTED_DIFFERENCE
                                                   : TL_FORMULA_SQUARED_BLEND,
                                 -1,
                                 1,
                                 misfit,
                                 tl_views_of(run->data, views),
                                 tl_views_of(run->weights, views),
                                 .result = misfit};
    TL_TRY(tl_solve_forward(run, &run->volume, views, &misfit, error));
    TL_TRY(sums ? tl_sum_rays(run, task, run->squares, error)
                : tl_combine(&run->plan->vectors, task, run->scope.stream, error));
    for (int i = 0; sums && i < run->problems; i++)
        run->squares[i] *= (double)run->data.shape[0] / (double)views->count;
    return tl_solve_adjoint(run, &misfit, views, &run->back, error);
}

/* Subsets move x to and fro, so its change is taken over a whole iteration, and then shared among
 * the steps. Some of its lines are enough to tell. In a sum of squares, a small dense part would
 * hide the rest. */
static tl_status find_changes(tl_solve *run, int64_t steps, tl_error *error) {
    double sizes[TL_SOLVER_BATCH];
    const tl_array lines = watched_lines(run);
    TL_TRY(tl_sum_voxels(
        run, (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, -1, lines, .b = run->watched},
        run->changes, error));
    TL_TRY(tl_sum_voxels(
        run, (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, .a = lines, .result = run->watched},
        sizes, error));
    for (int i = 0; i < run->problems; i++)
        run->changes[i] = sizes[i] > 0 ? run->changes[i] / sizes[i] / (double)steps : 0;
    return TL_OK;
}

static tl_status iterate(tl_solve *run, tl_error *error) {
    const tl_solver *plan = run->plan;
    const int64_t halvings = tl_min(run->steps / STEPS_A_HALVING, 62);
    const int64_t subsets = tl_max(plan->options.subsets >> halvings, 1);
    for (int64_t turn = 0; turn < subsets; turn++) {
        const tl_view_range views = tl_subset_at(plan, subsets, turn);
        const tl_array spent = run->volume;
        run->steps++;
        TL_TRY(compare(run, &views, turn == subsets - 1, error));
        if (plan->prior->pull)
            TL_TRY(plan->prior->pull(run, 1 / (float)subsets, error));
        tl_descent_task task = tl_prior_task(run);
        task.scale = (float)subsets;
        task.momentum = (float)fmin((double)run->steps / (double)(run->steps + 3), MOST_MOMENTUM);
        TL_TRY(plan->descent.kernel->run(&plan->descent, &task, run->scope.stream, error));
        run->volume = run->back;
        run->back = spent;
    }
    if (plan->prior->follow)
        TL_TRY(plan->prior->follow(run, subsets, error));
    return run->settings.tolerance > 0 ? find_changes(run, subsets, error) : TL_OK;
}

enum { BUFFERS = 1 << TL_BUFFER_VOLUME | 1 << TL_BUFFER_VOXEL_WEIGHTS | 1 << TL_BUFFER_WATCHED };
const tl_scheme tl_tv_scheme = {200, 5e-5, BUFFERS, weigh, begin, iterate};
const tl_scheme tl_mbir_scheme = {200, 1e-4, BUFFERS, weigh, begin, iterate};
