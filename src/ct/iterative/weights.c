/* The weight of each ray in the data term: the caller's, that of the counts, or their product. */
#include "core/array.h"
#include "ct/iterative/batch.h"

static tl_status expect_sound(tl_solve *run, tl_error *error) {
    double sums[TL_SOLVER_BATCH], negatives[TL_SOLVER_BATCH];
    TL_TRY(tl_sum_rays(run, (tl_vector_task){.alpha = 1, .a = run->weights}, sums, error));
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_LARGER, -1, .a = run->weights}, negatives,
                       error));
    for (int i = 0; i < run->problems; i++)
        if (!isfinite(sums[i]) || negatives[i] > 0)
            return TL_FAIL(error, TL_ERROR_DATA,
                           "the rays' weights must be finite, and 0 or above");
    return TL_OK;
}

/* What a masked ray holds must not reach the start or the estimates, so it is filled in from its
 * neighbors in the row, as a bad sample is. */
static tl_status fill_masked(tl_solve *run, tl_error *error) {
    const tl_instance *integrals = &run->plan->integrals;
    const tl_filter_task task = {{sizeof task.samples, run->misfit, .hardening = {0, 1}},
                                 run->data,
                                 .repaired = &run->plan->numbers->repaired};
    TL_TRY(tl_solve_fill(run, &run->misfit, NAN, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_CHOICE, 0, 0, run->misfit, run->data, run->weights,
                    .result = run->misfit));
    return integrals->kernel->run(integrals, &task, run->scope.stream, error);
}

/* The weight is air_weight * exp(-b), up to 1. Brighter rays graze the object, where the voxels'
 * own error outweighs the noise, so trusting them more would draw a rim round it. By default the
 * limit is reached at half the mean transmission, in which rays count by their squared integrals.
 */
static tl_status weigh_counts(tl_solve *run, tl_error *error) {
    const double given = run->plan->prior ? run->settings.air_weight : NAN;
    double squares[TL_SOLVER_BATCH], passed[TL_SOLVER_BATCH], depths[TL_SOLVER_BATCH];
    tl_array spread;
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_DOT, .a = run->data, .b = run->data},
                       squares, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_TRANSMITTED, .a = run->data, .b = run->data,
                    .result = run->misfit));
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_DOT, .a = run->misfit, .b = run->data},
                       passed, error));
    for (int i = 0; i < run->problems; i++) {
        const double usual = 2 * squares[i] / passed[i];
        run->air_weights[i] = !isnan(given) ? given : usual > 0 && isfinite(usual) ? usual : 1;
        depths[i] = log(run->air_weights[i]);
    }
    TL_TRY(tl_solve_spread(run, depths, NULL, &spread, error));
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .beta = -1, .a = run->data, .b = spread,
                    .result = run->misfit));
    return TL_APPLY(run, error, TL_FORMULA_TRANSMITTED, .a = run->misfit, .b = run->weights,
                    .result = run->weights);
}

tl_status tl_weights_take(tl_solve *run, const tl_array *given, bool are_counts, tl_error *error) {
    if (!given->data && !are_counts) {
        run->weights = (tl_array){0};
        return TL_OK;
    }
    if (given->data) {
        TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = tl_repeated(*given, &run->data),
                        .result = run->weights));
        TL_TRY(expect_sound(run, error));
        TL_TRY(fill_masked(run, error));
    } else {
        TL_TRY(tl_solve_fill(run, &run->weights, 1, error));
    }
    return are_counts ? weigh_counts(run, error) : TL_OK;
}

/* Rays count in the mean weight by their squared integrals, so that it is the mean within the
 * object. */
static tl_status find_means(tl_solve *run, tl_error *error) {
    TL_TRY(tl_solve_fill(run, &run->misfit, 1, error));
    TL_TRY(tl_sum_rays(
        run, (tl_vector_task){TL_FORMULA_WEIGHTED_DIFFERENCE, .a = run->misfit, .c = run->weights},
        run->ray_counts, error));
    TL_TRY(tl_sum_rays(run,
                       (tl_vector_task){TL_FORMULA_WEIGHTED_DIFFERENCE, .a = run->data,
                                        .c = run->weights, .result = run->misfit},
                       run->data_squares, error));
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_DOT, .a = run->misfit, .b = run->data},
                       run->mean_weights, error));
    for (int i = 0; i < run->problems; i++) {
        const double mean = -run->mean_weights[i] / run->data_squares[i];
        run->mean_weights[i] = mean > 1e-30 && isfinite(mean) ? mean : 1;
    }
    return TL_OK;
}

tl_status tl_weights_scale(tl_solve *run, tl_error *error) {
    double factors[TL_SOLVER_BATCH];
    tl_array scales;
    for (int i = 0; i < run->problems; i++) {
        run->ray_counts[i] = (double)tl_array_count(&run->data) / run->problems;
        run->mean_weights[i] = 1;
    }
    if (!run->weights.data)
        return tl_sum_rays(run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->data},
                           run->data_squares, error);
    TL_TRY(find_means(run, error));
    for (int i = 0; i < run->problems; i++)
        factors[i] = 1 / run->mean_weights[i];
    TL_TRY(tl_solve_spread(run, factors, NULL, &scales, error));
    return TL_APPLY(run, error, TL_FORMULA_DOT, .a = run->weights, .b = scales,
                    .result = run->weights);
}
