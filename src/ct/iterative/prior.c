/* Total variation, Huber's prior and a caller's denoiser, and how strong each is by default. */
#include "ct/iterative/prior.h"
#include "core/array.h"
#include "ct/geometry/geometry.h"
#include <float.h>

/* The default weight is the noise gain times these shares of the integrals' roughness and RMS. The
 * latter holds down the ringing at edges, which Huber's prior resists less. */
static const double TV_OF_ROUGHNESS = 2, TV_OF_SIZE = 2e-3;
static const double HUBER_OF_ROUGHNESS = 1.25, HUBER_OF_SIZE = 1e-2;
/* The priors' curvatures, in those that the data term has for one voxel. TV's is also for each
 * voxel across the grid, which makes it a share of the curvature for an even volume. */
static const double HUBER_CURVATURE = 40, DENOISER_CURVATURE = 4, TV_CURVATURE = 1.25;
static const double MOST_TV_CURVATURE = 120; /* more makes the steps too short on a large grid */
/* Multipliers that follow faster than the momentum fades would make x oscillate. */
static const double FOLLOWING_A_STEP = 0.02;

/* What the data term's curvature is for one voxel of the object. */
static double voxel_curvature(const tl_solve *run, int problem) {
    return run->plan->noise_gain * run->plan->noise_gain * run->mean_weights[problem];
}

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

tl_status tl_prior_choose(tl_solve *run, double *weights, double *thresholds, tl_error *error) {
    const tl_solver_settings *given = &run->settings;
    const bool is_tv = run->plan->prior == &tl_tv_prior;
    const double of_roughness = is_tv ? TV_OF_ROUGHNESS : HUBER_OF_ROUGHNESS;
    const double of_size = is_tv ? TV_OF_SIZE : HUBER_OF_SIZE;
    double roughness[TL_SOLVER_BATCH];
    TL_TRY(find_roughness(run, roughness, error));
    for (int i = 0; i < run->problems; i++) {
        const double mean = run->mean_weights[i];
        const double size = sqrt(mean * run->data_squares[i] / fmax(run->ray_counts[i], 1));
        const double usual =
            run->plan->noise_gain * sqrt(mean) * (of_roughness * roughness[i] + of_size * size);
        weights[i] = isnan(given->tv_weight) ? usual * exp2(-given->sharpness) : given->tv_weight;
        thresholds[i] = isnan(given->huber_threshold)
                            ? usual / (HUBER_CURVATURE * voxel_curvature(run, i))
                            : given->huber_threshold;
    }
    return TL_OK;
}

tl_descent_task tl_prior_task(const tl_solve *run) {
    const tl_solver *plan = run->plan;
    const tl_ct_grid *grid = &plan->region.grid;
    const int64_t *shape = run->x.shape;
    const tl_ct_geometry *scan = &plan->region.scan;
    const double spacing_mm =
        plan->is_cone ? grid->slice_spacing_mm : scan->row_pitch_mm / tl_ct_magnification(scan);
    return (tl_descent_task){{shape[0], shape[1], shape[2]},
                             plan->is_whole ? (float)fmin(grid->voxel_mm / spacing_mm, 1) : 0,
                             .floor = tl_solve_floor(run),
                             .terms = plan->numbers->terms,
                             .point = run->volume.data,
                             .descent = run->back.data,
                             .curvature = run->voxel_weights.data,
                             .last = run->x.data,
                             .multipliers = plan->buffers[TL_BUFFER_MULTIPLIERS].data,
                             .next = run->x.data,
                             .ahead = run->back.data};
}

static tl_status send_terms(tl_solve *run, const double *weights, const double *thresholds,
                            tl_error *error) {
    tl_prior_terms terms[TL_SOLVER_BATCH] = {0};
    for (int i = 0; i < run->problems && weights; i++)
        if (weights[i] > 0 && thresholds[i] >= FLT_MIN)
            terms[i] = (tl_prior_terms){(float)weights[i], (float)(1 / thresholds[i])};
    return run->plan->runner.device->backend->copy(run->plan->numbers->terms, terms,
                                                   run->problems * (int64_t)sizeof *terms,
                                                   run->scope.stream, error);
}

static tl_status begin_huber(tl_solve *run, tl_error *error) {
    double weights[TL_SOLVER_BATCH] = {0}, thresholds[TL_SOLVER_BATCH] = {0};
    TL_TRY(tl_prior_choose(run, weights, thresholds, error));
    return send_terms(run, weights, thresholds, error);
}

/* The threshold changes only the way to the minimum. Smaller steps between voxels stay blurred
 * until the multipliers have followed, so it must be small. */
static tl_status begin_tv(tl_solve *run, tl_error *error) {
    const tl_ct_grid *grid = &run->plan->region.grid;
    const double curvature =
        fmin(TV_CURVATURE * (double)tl_max(grid->size, grid->lines), MOST_TV_CURVATURE);
    double weights[TL_SOLVER_BATCH] = {0}, thresholds[TL_SOLVER_BATCH] = {0};
    TL_TRY(tl_prior_choose(run, weights, thresholds, error));
    for (int i = 0; i < run->problems; i++)
        thresholds[i] = weights[i] / (curvature * voxel_curvature(run, i));
    TL_TRY(tl_solve_fill(run, &run->plan->buffers[TL_BUFFER_MULTIPLIERS], 0, error));
    return send_terms(run, weights, thresholds, error);
}

static tl_status follow_tv(tl_solve *run, int64_t steps, tl_error *error) {
    const tl_instance *kernel = &run->plan->multipliers;
    tl_descent_task task = tl_prior_task(run);
    task.scale = (float)fmin(FOLLOWING_A_STEP * (double)steps, 1);
    task.point = run->x.data;
    task.next = run->plan->buffers[TL_BUFFER_MULTIPLIERS].data;
    return kernel->kernel->run(kernel, &task, run->scope.stream, error);
}

/* Regularization by denoising (Romano, Elad and Milanfar 2017): x is drawn toward its denoised
 * self, which `denoised` holds for an iteration. `kept` holds how strongly. */
static tl_status denoise(tl_solve *run, int64_t steps, tl_error *error) {
    (void)steps;
    const tl_solver_settings *given = &run->settings;
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = run->x, .result = run->denoised));
    TL_TRY(run->plan->runner.device->backend->stream_finish(run->scope.stream, error));
    if (given->denoiser(given->denoiser_user, &run->denoised, run->scope.stream))
        return TL_FAIL(error, TL_ERROR_CANCELLED, "the denoiser failed");
    return TL_OK;
}

static tl_status begin_denoiser(tl_solve *run, tl_error *error) {
    tl_array strengths;
    for (int i = 0; i < run->problems; i++)
        run->kept[i] =
            DENOISER_CURVATURE * voxel_curvature(run, i) * exp2(-run->settings.sharpness);
    TL_TRY(send_terms(run, NULL, NULL, error));
    TL_TRY(tl_solve_spread(run, run->kept, &strengths, NULL, error));
    TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = strengths, .c = run->voxel_weights,
                    .result = run->voxel_weights));
    return denoise(run, 0, error);
}

static tl_status pull_to_denoised(tl_solve *run, float share, tl_error *error) {
    tl_array strengths;
    TL_TRY(tl_solve_spread(run, run->kept, &strengths, NULL, error));
    TL_TRY(TL_APPLY(run, error, TL_FORMULA_STEP, share, -INFINITY, run->denoised, strengths,
                    run->back, .result = run->back));
    return TL_APPLY(run, error, TL_FORMULA_STEP, -share, -INFINITY, run->volume, strengths,
                    run->back, .result = run->back);
}

const tl_prior tl_tv_prior = {1 << TL_BUFFER_MULTIPLIERS, begin_tv, NULL, follow_tv};
const tl_prior tl_huber_prior = {0, begin_huber, NULL, NULL};
const tl_prior tl_denoiser_prior = {1 << TL_BUFFER_DENOISED, begin_denoiser, pull_to_denoised,
                                    denoise};
