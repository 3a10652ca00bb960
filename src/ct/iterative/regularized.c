/* Weighted least squares with a prior, by the primal-dual method on ordered subsets of the views
 * (Chambolle, Ehrhardt, Richtarik and Schoenlieb 2018). prior.h has what differs between the
 * priors.
 *
 * Each ray has a multiplier y, in `rays`, which at the minimum is w (b - Ax). Its back-projection
 * A'y, in `pull`, draws x toward the data. A step corrects the multipliers of one subset, and then
 * moves x under that pull and the prior. The correction is filtered along the rows, so that fine
 * and coarse detail converge together.
 *
 * Where w is below 1, the misfit is multiplied by its root before the filter and again after it,
 * so a masked ray takes no part. `rays` then holds y over that root. */
#include "core/array.h"
#include "ct/iterative/prior.h"
#include "ct/iterative/step_length.h"

static const double STABLE_SHARE = 0.9;     /* of the longest correction that is stable */
static const double FORGETTING_MOVE = 0.33; /* the move at which all multipliers are dropped */

/* The curvature comes from A'1, which is about even where the rays are. */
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
    plan->voxel_curvature = plan->region.grid.voxel_mm * squares / sum;
    return TL_OK;
}

static tl_status begin(tl_solve *run, tl_error *error) {
    TL_TRY(tl_solve_fill(run, &run->rays, 0, error));
    TL_TRY(tl_solve_fill(run, &run->pull, 0, error));
    TL_TRY(tl_prior_choose(run, error));
    TL_TRY(tl_step_length_begin(run, error));
    return run->plan->prior->begin(run, error);
}

/* Estimates the squared misfit of all views from the projection of some. */
static tl_status estimate_squares(tl_solve *run, const tl_view_range *views, tl_array projected,
                                  tl_error *error) {
    const tl_formula formula =
        run->weights.data ? TL_FORMULA_WEIGHTED_DIFFERENCE : TL_FORMULA_DIFFERENCE;
    TL_TRY(tl_sum_rays(run,
                       (tl_vector_task){formula, .a = projected, .b = tl_views_of(run->data, views),
                                        .c = tl_views_of(run->weights, views)},
                       run->squares, error));
    for (int i = 0; i < run->problems; i++)
        run->squares[i] *= (double)run->data.shape[0] / (double)views->count;
    return TL_OK;
}

/* Turns the projection of some views into what their multipliers lack. */
static tl_status compare(tl_solve *run, const tl_view_range *views, tl_array misfit,
                         tl_error *error) {
    const tl_array data = tl_views_of(run->data, views);
    const tl_array multipliers = tl_views_of(run->rays, views);
    if (!run->weights.data)
        return TL_APPLY(run, error, TL_FORMULA_BLEND, -1, -1, misfit, multipliers, data,
                        .result = misfit);
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_BLEND, -1, 1, misfit, data, .result = misfit));
    return TL_APPLY(run, error, TL_FORMULA_TRUSTED, .a = misfit,
                    .b = tl_views_of(run->weights, views), .c = multipliers, .result = misfit);
}

/* Sets `back` to the correction's adjoint, and overwrites the misfit.
 *
 * The filter is made for an ideal scan. Where a correction would move x by more than the misfit
 * that caused it, the iteration would diverge, so only a share of it is to be taken. */
static tl_status try_correction(tl_solve *run, const tl_view_range *views, tl_array misfit,
                                tl_array correction, double *shares, tl_error *error) {
    double offered[TL_SOLVER_BATCH], squares[TL_SOLVER_BATCH];
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_DOT, .a = correction, .b = misfit}, offered,
                       error));
    if (run->weights.data)
        TL_TRY(TL_APPLY(run, error, TL_FORMULA_TRUSTED, .a = correction,
                        .b = tl_views_of(run->weights, views), .result = misfit));
    TL_TRY(
        tl_solve_adjoint(run, run->weights.data ? &misfit : &correction, views, &run->back, error));
    TL_TRY(tl_sum_voxels(run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->back},
                         squares, error));
    for (int i = 0; i < run->problems; i++) {
        const double caused = (double)run->plan->options.subsets * tl_step_of(run, i) * squares[i];
        shares[i] = caused > 0 ? fmin(fmax(STABLE_SHARE * offered[i] / caused, 0), 1) : 1;
    }
    return TL_OK;
}

/* Adds the correction to the multipliers, and its adjoint to the pull. `back` becomes the pull as
 * if every subset had made such a correction. */
static tl_status correct(tl_solve *run, const tl_view_range *views, tl_array correction,
                         const double *shares, tl_error *error) {
    const tl_array multipliers = tl_views_of(run->rays, views);
    tl_array at_voxels, at_rays;
    TL_TRY(tl_solve_spread(run, shares, &at_voxels, &at_rays, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_STEP, 1, -INFINITY, correction,
                    tl_views_of(at_rays, views), multipliers, .result = multipliers));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_STEP, 1, -INFINITY, run->back, at_voxels, run->pull,
                    .result = run->pull));
    return TL_APPLY(run, error, TL_FORMULA_STEP, (float)run->plan->options.subsets, -INFINITY,
                    run->back, at_voxels, run->pull, .result = run->back);
}

static tl_status step(tl_solve *run, const tl_view_range *views, bool is_last, tl_error *error) {
    const tl_array misfit = tl_array_range(&run->misfit, 0, 0, views->count);
    const tl_array correction = tl_array_range(&run->misfit, 0, views->count, views->count);
    double shares[TL_SOLVER_BATCH];
    TL_TRY(tl_solve_forward(run, &run->x, views, &misfit, error));
    if (is_last)
        TL_TRY(estimate_squares(run, views, misfit, error));
    TL_TRY(compare(run, views, misfit, error));
    TL_TRY(tl_precondition(run, misfit, correction, error));
    TL_TRY(try_correction(run, views, misfit, correction, shares, error));
    TL_TRY(correct(run, views, correction, shares, error));
    return run->plan->prior->move(run, error);
}

/* While x is far from the data, each subset gathers multipliers that the others then cancel. Those
 * would fade slowly and shift x meanwhile, so they are dropped after a large move. */
static tl_status forget(tl_solve *run, const double *moves, tl_error *error) {
    double shares[TL_SOLVER_BATCH];
    tl_array at_voxels, at_rays;
    for (int i = 0; i < run->problems; i++)
        shares[i] = fmax(1 - pow(moves[i] / FORGETTING_MOVE, 4), 0);
    TL_TRY(tl_solve_spread(run, shares, &at_voxels, &at_rays, error));
    TL_TRY(
        TL_APPLY(run, error, TL_FORMULA_DOT, .a = run->pull, .b = at_voxels, .result = run->pull));
    return TL_APPLY(run, error, TL_FORMULA_DOT, .a = run->rays, .b = at_rays, .result = run->rays);
}

static tl_status iterate(tl_solve *run, tl_error *error) {
    const tl_solver *plan = run->plan;
    const int64_t subsets = plan->options.subsets;
    double moves[TL_SOLVER_BATCH];
    for (int64_t turn = 0; turn < subsets; turn++) {
        const tl_view_range views = tl_subset_at(plan, turn);
        TL_TRY(step(run, &views, turn == subsets - 1, error));
    }
    if (plan->prior->follow)
        TL_TRY(plan->prior->follow(run, error));
    if (!tl_step_length_is_due(run))
        return TL_OK;
    TL_TRY(tl_step_length_adapt(run, moves, error));
    return forget(run, moves, error);
}

enum {
    BUFFERS =
        1 << TL_BUFFER_VOLUME | 1 << TL_BUFFER_PULL | 1 << TL_BUFFER_RAYS | 1 << TL_BUFFER_WATCHED
};
const tl_scheme tl_regularized_scheme = {200, 3e-4, BUFFERS, weigh, begin, iterate};
