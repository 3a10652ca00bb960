/* Least squares with total variation, by FISTA (Beck and Teboulle 2009).
 *
 * An iteration takes a gradient step from x, extrapolates from the previous such step (kept in
 * `volume`), and denoises the result. A gradient step is affine, so this equals FISTA's usual step
 * from the extrapolated point, while the misfit is that of x itself. Denoising takes a few of the
 * primal-dual steps of denoise.c, starting from their state in the last iteration. `kept` holds a
 * problem's weight. */
#include "core/array.h"
#include "ct/iterative/batch.h"
#include <float.h>

enum { POWER_STEPS = 10, DENOISE_STEPS = 16 }; /* even, to end in the first buffer */
/* With half as many denoising steps, their error keeps x oscillating by a few parts in a
 * thousand. */
static const float PRIMAL_STEP = 0.15F, MOST_MOMENTUM = 0.97F;
/* The default weight is the noise gain times these shares of the integrals' roughness and RMS. */
static const double OF_ROUGHNESS = 2, OF_SIZE = 2e-3;

/* The buffer holds padded volumes: the image to denoise, a spare state, and each problem's state.
 */
void tl_tv_lay_out(tl_solver *plan, int64_t problems, int64_t shape[3]) {
    const tl_ct_grid *grid = &plan->region.grid;
    const tl_extents image = {plan->is_cone ? 3 : 2,
                              {plan->is_cone ? grid->slices : 1, grid->lines, grid->size}};
    plan->tv_problem = tl_tv_problem_for(image);
    shape[0] = (1 + (1 + problems) * (1 + image.ndim)) * image.of[0];
    shape[1] = grid->lines;
    shape[2] = plan->tv_problem.pitch;
}

static tl_array padded_volume(const tl_solver *plan, int64_t index) {
    const int64_t *of = plan->tv_problem.image.of;
    const tl_array one =
        tl_array_range(&plan->buffers[TL_BUFFER_TV_STATES], 0, index * of[0], of[0]);
    return tl_array_range(&one, 2, 0, of[2]);
}

/* Estimates the largest eigenvalue of A'A by the power method, which starts from A'1 and approaches
 * it from below. FISTA tolerates a step that is a third too long. */
static tl_status weigh(tl_solve *run, tl_error *error) {
    tl_solver *plan = run->plan;
    const tl_vector_task squares_of_back = {TL_FORMULA_SQUARED_BLEND, 1, .a = run->back};
    double sum, squares;
    TL_TRY(tl_solve_fill(run, &run->misfit, 1, error));
    TL_TRY(tl_solve_adjoint(run, &run->misfit, NULL, &run->back, error));
    TL_TRY(tl_sum_voxels(run, (tl_vector_task){.alpha = 1, .a = run->back}, &sum, error));
    TL_TRY(tl_sum_voxels(run, squares_of_back, &squares, error));
    if (!(squares > 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "no ray crosses the volume; check its center");
    plan->noise_gain = sqrt(plan->region.grid.voxel_mm * squares / sum);
    for (int step = 0; step < POWER_STEPS; step++) {
        TL_TRY(TL_APPLY(run, error, .alpha = (float)(1 / sqrt(squares)), .a = run->back,
                        .result = run->back));
        TL_TRY(tl_solve_forward(run, &run->back, NULL, &run->misfit, error));
        TL_TRY(tl_solve_adjoint(run, &run->misfit, NULL, &run->back, error));
        TL_TRY(tl_sum_voxels(run, squares_of_back, &squares, error));
        const double last = plan->lipschitz;
        plan->lipschitz = 1.05 * sqrt(squares);
        if (plan->lipschitz < 1.002 * last)
            break;
    }
    return TL_OK;
}

/* Roughness is the mean size of the second differences along the rows, scaled to be the deviation
 * of white noise. */
tl_status tl_tv_default_weights(tl_solve *run, double *weights, tl_error *error) {
    const int64_t inner = run->data.shape[2] - 2;
    const double rays = (double)tl_array_count(&run->data) / run->problems;
    double sums[TL_SOLVER_BATCH] = {0};
    if (inner > 0)
        TL_TRY(tl_sum_rays(run,
                           (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, -2,
                                            tl_array_range(&run->data, 2, 0, inner),
                                            tl_array_range(&run->data, 2, 1, inner),
                                            .c = tl_array_range(&run->data, 2, 2, inner)},
                           sums, error));
    for (int i = 0; i < run->problems; i++)
        weights[i] = run->plan->noise_gain * (OF_ROUGHNESS * sums[i] / rays / sqrt(12 / M_PI) +
                                              OF_SIZE * sqrt(run->data_squares[i] / rays));
    return TL_OK;
}

static tl_status begin(tl_solve *run, tl_error *error) {
    for (int i = 0; i < run->problems; i++)
        run->kept[i] = run->settings.tv_weight;
    if (isnan(run->settings.tv_weight))
        TL_TRY(tl_tv_default_weights(run, run->kept, error));
    TL_TRY(tl_solve_fill(run, &run->plan->buffers[TL_BUFFER_TV_STATES], 0, error));
    TL_TRY(tl_solve_fill(run, &run->volume, 0, error));
    return tl_solve_subtract(run, error);
}

/* From the gradient step in `back` to the problem's next x, also in `back`. */
static tl_status denoise(tl_solve *run, int problem, float momentum, tl_error *error) {
    const tl_solver *plan = run->plan;
    const int ndim = plan->tv_problem.image.ndim;
    const float weight = (float)(run->kept[problem] / plan->lipschitz);
    const tl_array back = tl_solve_part(run, &run->back, problem);
    const tl_array last = tl_solve_part(run, &run->volume, problem);
    const tl_array noisy = padded_volume(plan, 0);
    const tl_array states[] = {padded_volume(plan, 1 + (int64_t)(1 + problem) * (1 + ndim)),
                               padded_volume(plan, 1)};
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_BLEND, 1 + momentum, -momentum, back, last,
                    .result = noisy));
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = back, .result = last));
    for (int step = 0; step < DENOISE_STEPS && weight >= FLT_MIN; step++) {
        const tl_tv_task task = {noisy.data,
                                 states[step % 2].data,
                                 states[1 - step % 2].data,
                                 1 / weight,
                                 PRIMAL_STEP / (1 + PRIMAL_STEP),
                                 1,
                                 1 / (4 * (float)ndim * PRIMAL_STEP)};
        TL_TRY(plan->tv.kernel->run(&plan->tv, &task, run->scope.stream, error));
    }
    return TL_APPLY(run, error, run->settings.nonnegative ? TL_FORMULA_LARGER : TL_FORMULA_BLEND, 1,
                    weight, noisy, states[0], .result = back);
}

static tl_status iterate(tl_solve *run, tl_error *error) {
    const float momentum =
        fminf((float)run->iteration / (float)(run->iteration + 4), MOST_MOMENTUM);
    const bool watches = run->settings.tolerance > 0;
    double squares[TL_SOLVER_BATCH];
    TL_TRY(tl_solve_adjoint(run, &run->misfit, NULL, &run->back, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_BLEND, (float)(1 / run->plan->lipschitz), 1, run->back,
                    run->x, .result = run->back));
    for (int i = 0; i < run->problems; i++)
        if (!run->is_done[i])
            TL_TRY(denoise(run, i, momentum, error));
    if (watches)
        TL_TRY(tl_sum_voxels(
            run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, -1, run->back, .b = run->x},
            run->changes, error));
    TL_TRY(tl_sum_voxels(
        run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, 1, .a = run->back, .result = run->x},
        watches ? squares : NULL, error));
    for (int i = 0; i < run->problems && watches; i++)
        run->changes[i] = squares[i] > 0 ? sqrt(run->changes[i] / squares[i]) : 0;
    return tl_solve_subtract(run, error);
}

const tl_scheme tl_tv_scheme = {200,   5e-4,  1 << TL_BUFFER_VOLUME | 1 << TL_BUFFER_TV_STATES,
                                weigh, begin, iterate};
