/* Total variation, Huber's prior and a caller's denoiser, and how strong each is by default. */
#include "ct/iterative/prior.h"
#include "core/array.h"
#include "ct/geometry/geometry.h"
#include "ct/iterative/step_length.h"

/* The default weight is the root of the voxel curvature times these shares of the integrals'
 * roughness and RMS. The latter holds down the ringing at edges, which Huber's prior resists less.
 */
static const double TV_OF_ROUGHNESS = 2, TV_OF_SIZE = 2e-3;
static const double HUBER_OF_ROUGHNESS = 1.25, HUBER_OF_SIZE = 1e-2;
/* The priors' curvatures, in those that the data term has for one voxel. */
static const double HUBER_CURVATURE = 40, DENOISER_CURVATURE = 4;
/* TV settles more slowly than the data term and costs less, so it divides each step. */
enum { SUBSTEPS = 4 };
static const double STEEPEST = 1e30; /* a slope that cannot overflow float32 */

/* Roughness is the mean size of the second differences along the rows, each times the root of its
 * weight, and scaled to be the deviation of white noise. */
static tl_status find_roughness(tl_solve *run, double *roughness, tl_error *error) {
    const int64_t inner = run->data.shape[2] - 2;
    memset(roughness, 0, sizeof *roughness * (size_t)run->problems);
    if (inner <= 0)
        return TL_OK;
    const tl_array second = tl_array_range(&run->misfit, 2, 0, inner);
    TL_TRY(tl_sum_rays(run,
                       (tl_vector_task){TL_FORMULA_ABSOLUTE_BLEND, 1, -2,
                                        tl_array_range(&run->data, 2, 0, inner),
                                        tl_array_range(&run->data, 2, 1, inner),
                                        tl_array_range(&run->data, 2, 2, inner), .result = second},
                       roughness, error));
    if (run->weights.data)
        TL_TRY(tl_sum_rays(run,
                           (tl_vector_task){TL_FORMULA_WHITENED, .a = second,
                                            .b = tl_array_range(&run->weights, 2, 1, inner)},
                           roughness, error));
    for (int i = 0; i < run->problems; i++)
        roughness[i] /= fmax(run->ray_counts[i], 1) * sqrt(12 / M_PI);
    return TL_OK;
}

tl_status tl_prior_choose(tl_solve *run, tl_error *error) {
    const tl_solver_settings *given = &run->settings;
    const bool is_tv = run->plan->options.method == TL_SOLVER_TV;
    const double of_roughness = is_tv ? TV_OF_ROUGHNESS : HUBER_OF_ROUGHNESS;
    const double of_size = is_tv ? TV_OF_SIZE : HUBER_OF_SIZE;
    const double curvature = run->plan->voxel_curvature;
    double roughness[TL_SOLVER_BATCH];
    TL_TRY(find_roughness(run, roughness, error));
    for (int i = 0; i < run->problems; i++) {
        const double size = sqrt(run->data_squares[i] / fmax(run->ray_counts[i], 1));
        const double usual = sqrt(curvature) * (of_roughness * roughness[i] + of_size * size);
        run->noises[i] = roughness[i] / sqrt(curvature);
        run->strengths[i] = isnan(given->tv_weight) ? usual * exp2(-given->sharpness)
                                                    : given->tv_weight / run->mean_weights[i];
        run->thresholds[i] = is_tv                           ? 0
                             : isnan(given->huber_threshold) ? usual / (HUBER_CURVATURE * curvature)
                                                             : given->huber_threshold;
    }
    return TL_OK;
}

/* `volume` holds the point ahead of x at which the multipliers take its gradient. */
static tl_status begin_gradient(tl_solve *run, tl_error *error) {
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = run->x, .result = run->volume));
    return tl_solve_fill(run, &run->plan->buffers[TL_BUFFER_MULTIPLIERS], 0, error);
}

static float factor_across_slices(const tl_solver *plan) {
    const tl_ct_geometry *scan = &plan->region.scan;
    const tl_ct_grid *grid = &plan->region.grid;
    const double spacing_mm =
        plan->is_cone ? grid->slice_spacing_mm : scan->row_pitch_mm / tl_ct_magnification(scan);
    return plan->is_whole ? (float)fmin(grid->voxel_mm / spacing_mm, 1) : 0;
}

/* The product of the two steps must stay under 1 over the squared norm of the gradient. */
static tl_status send_terms(tl_solve *run, double across, tl_error *error) {
    tl_prior_terms terms[TL_SOLVER_BATCH];
    for (int i = 0; i < run->problems; i++) {
        const double step = tl_step_of(run, i) / SUBSTEPS, weight = run->strengths[i];
        const double dual_step = fmin(0.9 / ((8 + 4 * across * across) * step * weight), STEEPEST);
        const double keep = weight > 0 ? 1 / (1 + dual_step * run->thresholds[i]) : 0;
        terms[i] =
            (tl_prior_terms){(float)keep, (float)(keep * dual_step), (float)step, (float)weight};
    }
    return run->plan->runner.device->backend->copy(run->plan->numbers->terms, terms,
                                                   run->problems * (int64_t)sizeof *terms,
                                                   run->scope.stream, error);
}

static tl_status move_by_gradient(tl_solve *run, tl_error *error) {
    const tl_solver *plan = run->plan;
    const int64_t *shape = run->x.shape;
    float *multipliers = plan->buffers[TL_BUFFER_MULTIPLIERS].data;
    const tl_descent_task primal = {{shape[0], shape[1], shape[2]},
                                    .across = factor_across_slices(plan),
                                    .floor = tl_solve_floor(run),
                                    .terms = plan->numbers->terms,
                                    .image = run->x.data,
                                    .pull = run->back.data,
                                    .multipliers = multipliers,
                                    .ahead = run->volume.data,
                                    .next = run->x.data};
    tl_descent_task dual = primal;
    dual.next = multipliers;
    TL_TRY(send_terms(run, primal.across, error));
    for (int i = 0; i < SUBSTEPS; i++) {
        TL_TRY(plan->multipliers.kernel->run(&plan->multipliers, &dual, run->scope.stream, error));
        TL_TRY(plan->descent.kernel->run(&plan->descent, &primal, run->scope.stream, error));
    }
    return TL_OK;
}

/* Regularization by denoising (Romano, Elad and Milanfar 2017): x is drawn toward its denoised
 * self, which `volume` holds for an iteration. */
static tl_status denoise(tl_solve *run, tl_error *error) {
    const tl_solver_settings *given = &run->settings;
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = run->x, .result = run->volume));
    TL_TRY(run->plan->runner.device->backend->stream_finish(run->scope.stream, error));
    if (given->denoiser(given->denoiser_user, &run->volume, run->scope.stream))
        return TL_FAIL(error, TL_ERROR_CANCELLED, "the denoiser failed");
    return TL_OK;
}

/* The step is implicit in that pull, so that it is stable at any strength. */
static tl_status move_to_denoised(tl_solve *run, tl_error *error) {
    const double strength =
        DENOISER_CURVATURE * run->plan->voxel_curvature * exp2(-run->settings.sharpness);
    double steps[TL_SOLVER_BATCH];
    tl_array spread;
    for (int i = 0; i < run->problems; i++)
        steps[i] = 1 / (1 / tl_step_of(run, i) + strength);
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_BLEND, (float)strength, (float)-strength, run->volume,
                    run->x, run->back, .result = run->back));
    TL_TRY(tl_solve_spread(run, steps, &spread, NULL, error));
    return TL_APPLY(run, error, TL_FORMULA_STEP, 1, tl_solve_floor(run), run->back, spread, run->x,
                    .result = run->x);
}

const tl_prior tl_gradient_prior = {1 << TL_BUFFER_MULTIPLIERS, begin_gradient, move_by_gradient,
                                    NULL};
const tl_prior tl_denoiser_prior = {0, denoise, move_to_denoised, denoise};
