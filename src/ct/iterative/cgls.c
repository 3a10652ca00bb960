/* Conjugate gradients on the normal equations (CGLS). `misfit` holds b - Ax, `volume` the search
 * direction, `rays` its projection, and `kept` the squared norm of the last gradient.
 *
 * To keep x nonnegative, the gradient and the direction lose the components that would push a voxel
 * at 0 below it, and each step is clamped at 0. The misfit then needs an extra projection, as it
 * does if the rays have weights. */
#include "ct/iterative/batch.h"

static tl_status begin(tl_solve *run, tl_error *error) {
    memset(run->kept, 0, sizeof run->kept);
    TL_TRY(tl_solve_fill(run, &run->volume, 0, error));
    return tl_solve_subtract(run, error);
}

/* A problem that is solved exactly would divide by 0, so its step is 0. */
static double quotient(double a, double b) {
    return b > 0 ? a / b : 0;
}

static tl_status turn_direction(tl_solve *run, tl_error *error) {
    const bool is_bounded = run->settings.nonnegative;
    double squares[TL_SOLVER_BATCH], shares[TL_SOLVER_BATCH];
    tl_array share;
    TL_TRY(tl_solve_adjoint(run, &run->misfit, NULL, &run->back, error));
    TL_TRY(tl_sum_voxels(run,
                         is_bounded ? (tl_vector_task){TL_FORMULA_FEASIBLE, .a = run->back,
                                                       .b = run->x, .result = run->back}
                                    : (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->back},
                         squares, error));
    for (int i = 0; i < run->problems; i++) {
        shares[i] = quotient(squares[i], run->kept[i]);
        run->kept[i] = squares[i];
    }
    TL_TRY(tl_solve_spread(run, shares, &share, NULL, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_STEP, 1, -INFINITY, run->volume, share, run->back,
                    .result = run->volume));
    return is_bounded ? TL_APPLY(run, error, TL_FORMULA_FEASIBLE, .a = run->volume, .b = run->x,
                                 .result = run->volume)
                      : TL_OK;
}

/* The step length is an exact line search, which stays right even when rounding has spoiled
 * conjugacy. */
static tl_status iterate(tl_solve *run, tl_error *error) {
    double steps[TL_SOLVER_BATCH], squares[TL_SOLVER_BATCH];
    tl_array at_voxels, at_rays;
    TL_TRY(turn_direction(run, error));
    TL_TRY(tl_solve_forward(run, &run->volume, NULL, &run->rays, error));
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_DOT, .a = run->rays, .b = run->misfit},
                       steps, error));
    if (run->weights.data)
        TL_TRY(TL_APPLY(run, error, TL_FORMULA_WHITENED, .a = run->rays, .b = run->weights,
                        .result = run->rays));
    TL_TRY(tl_sum_rays(run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->rays}, squares,
                       error));
    for (int i = 0; i < run->problems; i++)
        steps[i] = quotient(steps[i], squares[i]);
    TL_TRY(tl_solve_spread(run, steps, &at_voxels, &at_rays, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_STEP, 1, tl_solve_floor(run), run->volume, at_voxels,
                    run->x, .result = run->x));
    if (run->settings.nonnegative || run->weights.data)
        return tl_solve_subtract(run, error);
    return tl_sum_rays(run,
                       (tl_vector_task){TL_FORMULA_STEP, -1, -INFINITY, run->rays, at_rays,
                                        run->misfit, .result = run->misfit},
                       NULL, error);
}

const tl_scheme tl_cgls_scheme = {30,   1e-2,  1 << TL_BUFFER_VOLUME | 1 << TL_BUFFER_RAYS,
                                  NULL, begin, iterate};
