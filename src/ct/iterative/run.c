/* The public calls on a solver's plan: validating their arguments, and moving each batch to the
 * device and back. */
#include "core/array.h"
#include "core/context.h"
#include "core/options.h"
#include "ct/correction/line_integral.h"
#include "ct/iterative/prior.h"
#include <float.h>
#include <inttypes.h>

enum { MOST_SHARPNESS = 20 };

typedef struct job {
    tl_solve run;
    tl_ct_samples samples; /* cut down to the views and rows that matter */
    tl_array weights;      /* the same, if there are any */
    tl_array volume;       /* has no data if only the settings are to be resolved */
} job;

static bool is_unset_or_positive(double value) {
    return isnan(value) || (value >= FLT_MIN && value <= FLT_MAX);
}

static tl_status adopt_settings(const tl_solver *plan, tl_solver_settings *mine,
                                const tl_solver_settings *callers, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    TL_TRY(TL_ADOPT(tl_solver_settings, mine, callers, error));
    if (mine->iterations < 0 || mine->tolerance < 0 || mine->tv_weight < 0 ||
        mine->tv_weight > FLT_MAX)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the iterations, the tolerance and the TV weight cannot be negative, and "
                       "float32 must hold the weight");
    if (!(fabs(mine->sharpness) <= MOST_SHARPNESS))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the sharpness must be from -%d to %d",
                       MOST_SHARPNESS, MOST_SHARPNESS);
    if (!is_unset_or_positive(mine->huber_threshold) || !is_unset_or_positive(mine->air_weight))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "Huber's threshold and the air's weight must be above 0, and float32 must "
                       "hold them");
    if (mine->weights.data && !plan->options.takes_weights)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "weights need a plan with takes_weights");
    if (!mine->denoiser != !plan->options.takes_denoiser)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a denoiser and a plan with takes_denoiser need each other");
    if (mine->nonnegative == 0 && plan->options.method == TL_SOLVER_MLEM)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "MLEM cannot make negative values");
    if (mine->iterations == 0)
        mine->iterations = plan->scheme->iterations;
    if (isnan(mine->tolerance))
        mine->tolerance = plan->scheme->tolerance;
    if (mine->nonnegative < 0)
        mine->nonnegative = plan->options.method != TL_SOLVER_CGLS;
    return TL_OK;
}

/* Entries of an array whose axis may have one entry for all. */
static tl_array part_of(tl_array array, int axis, int64_t first, int64_t count) {
    return array.data && array.shape[axis] > 1 ? tl_array_range(&array, axis, first, count) : array;
}

static tl_status adopt_weights(job *work, tl_error *error) {
    const tl_array *weights = &work->run.settings.weights;
    int64_t shape[3];
    if (!weights->data)
        return TL_OK;
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = weights->shape[axis] == 1 ? 1 : work->samples.projections.shape[axis];
    TL_TRY(tl_array_expect(weights, "weights", 3, shape, error));
    work->weights = *weights;
    return tl_array_expect_type(weights, "weights", TL_F32, error);
}

static tl_status adopt_samples(job *work, const tl_ct_samples *samples, int64_t first_row,
                               tl_error *error) {
    const tl_region *region = &work->run.plan->region;
    tl_array *projections = &work->samples.projections;
    const bool are_cut = samples && samples->projections.shape[0] == region->scan.views;
    const int64_t first_view = are_cut ? 0 : region->first_view;
    TL_TRY(tl_samples_adopt(&work->samples, samples,
                            are_cut ? region->scan.views : region->all_views, region->scan.columns,
                            error));
    TL_TRY(adopt_weights(work, error));
    if (work->run.plan->is_whole && !work->run.plan->is_cone &&
        projections->shape[1] > region->scan.rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the samples have %" PRId64 " rows, but the plan joins up to %" PRId64,
                       projections->shape[1], region->scan.rows);
    if (!work->run.plan->is_cone)
        return TL_OK;
    const int64_t end = region->first_row + region->scan.rows;
    if (first_row < 0 || first_row > region->first_row || end - first_row > projections->shape[1])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the samples have %" PRId64 " rows from row %" PRId64 ", but rows %" PRId64
                       " to %" PRId64 " are needed",
                       projections->shape[1], first_row, region->first_row, end - 1);
    *projections = tl_array_range(projections, 0, first_view, region->scan.views);
    work->samples =
        tl_samples_rows(&work->samples, region->first_row - first_row, region->scan.rows);
    work->weights = part_of(part_of(work->weights, 0, first_view, region->scan.views), 1,
                            region->first_row - first_row, region->scan.rows);
    return TL_OK;
}

/* tl_runner_stage(), for a buffer that queued work may still be using. */
static tl_status bring(tl_solve *run, tl_array *array, void *buffer, bool is_read,
                       tl_error *error) {
    tl_runner *runner = &run->plan->runner;
    const bool uploads = is_read && tl_device_needs_staging(runner->device, array);
    if (uploads)
        TL_TRY(runner->device->backend->stream_finish(run->scope.stream, error));
    TL_TRY(tl_runner_stage(runner, array, buffer, is_read, error));
    return uploads ? tl_runner_await_uploads(runner, &run->scope, error) : TL_OK;
}

static tl_status weigh(tl_solve *run, tl_error *error) {
    tl_solver *plan = run->plan;
    tl_solve_cut(run, 1);
    run->weights = (tl_array){0};
    if (!plan->is_weighed && plan->scheme->weigh)
        TL_TRY(plan->scheme->weigh(run, error));
    plan->is_weighed = true;
    return TL_OK;
}

static bool weighs_by_counts(const job *work) {
    const tl_solver *plan = work->run.plan;
    return plan->options.weighting == TL_WEIGHTING_COUNTS ||
           (plan->options.weighting == TL_WEIGHTING_AUTO &&
            plan->options.method == TL_SOLVER_MBIR && work->samples.flat.data);
}

/* Computes the batch's line integrals and weights. The misfit's buffer holds the samples meanwhile.
 */
static tl_status load(job *work, int64_t first, int64_t rows, tl_error *error) {
    tl_solve *run = &work->run;
    tl_solver *plan = run->plan;
    const tl_backend *backend = plan->runner.device->backend;
    unsigned long long repaired = 0;
    tl_solve_cut(run, rows);
    tl_filter_task task = {tl_samples_rows(&work->samples, first, rows), run->data,
                           .repaired = &plan->numbers->repaired};
    TL_TRY(bring(run, &task.samples.projections, run->misfit.data, true, error));
    TL_TRY(bring(run, &task.samples.flat, plan->runner.mirrors[0], true, error));
    TL_TRY(bring(run, &task.samples.dark, plan->runner.mirrors[1], true, error));
    TL_TRY(backend->fill(&plan->numbers->repaired, 0, sizeof repaired, run->scope.stream, error));
    TL_TRY(plan->integrals.kernel->run(&plan->integrals, &task, run->scope.stream, error));
    TL_TRY(backend->copy(&repaired, &plan->numbers->repaired, sizeof repaired, run->scope.stream,
                         error));
    TL_TRY(backend->stream_finish(run->scope.stream, error));
    tl_array weights = part_of(work->weights, 1, first, rows);
    TL_TRY(bring(run, &weights, run->misfit.data, true, error));
    TL_TRY(tl_weights_take(run, &weights, weighs_by_counts(work), error));
    TL_TRY(tl_exterior_subtract(run, error));
    TL_TRY(tl_weights_scale(run, error));
    if (work->volume.data)
        plan->report.repaired_samples += (int64_t)repaired;
    return TL_OK;
}

static tl_status solve_batches(job *work, tl_error *error) {
    tl_solve *run = &work->run;
    tl_solver *plan = run->plan;
    tl_runner *runner = &plan->runner;
    const int64_t rows = work->samples.projections.shape[1];
    for (int64_t first = 0; first < rows; first += plan->needs.batch_rows) {
        const int64_t count = tl_min(plan->needs.batch_rows, rows - first);
        const tl_array callers =
            plan->is_cone ? work->volume : tl_array_range(&work->volume, 0, first, count);
        tl_array output = callers;
        TL_TRY(load(work, first, count, error));
        TL_TRY(
            bring(run, &output, runner->mirrors[2], plan->options.start == TL_START_VOLUME, error));
        TL_TRY(tl_solve_start(run, &output, error));
        TL_TRY(tl_solve_iterate(run, &output, (double)count / (double)rows, error));
        TL_TRY(runner->device->backend->stream_finish(run->scope.stream, error));
        if (tl_device_needs_staging(runner->device, &callers))
            TL_TRY(tl_staging_download(&runner->staging, &output, &callers, error));
    }
    return TL_OK;
}

/* The median of the values that are above 0, or `otherwise`. */
static double median_of(double *values, int all, double otherwise) {
    int count = 0;
    for (int i = 0; i < all; i++)
        if (values[i] >= FLT_MIN && values[i] <= FLT_MAX)
            values[count++] = values[i];
    qsort(values, (size_t)count, sizeof *values, tl_order_doubles);
    return count ? values[(count - 1) / 2] : otherwise;
}

static tl_status choose_settings(job *work, tl_error *error) {
    tl_solve *run = &work->run;
    tl_solver_settings *chosen = &run->settings;
    TL_TRY(load(work, 0, tl_min(run->plan->needs.batch_rows, work->samples.projections.shape[1]),
                error));
    TL_TRY(tl_prior_choose(run, error));
    for (int i = 0; i < run->problems; i++)
        run->strengths[i] *= run->mean_weights[i];
    if (weighs_by_counts(work))
        chosen->air_weight = median_of(run->air_weights, run->problems, 1);
    if (run->plan->prior == &tl_denoiser_prior)
        return TL_OK;
    if (isnan(chosen->tv_weight))
        chosen->tv_weight = median_of(run->strengths, run->problems, 0);
    if (run->plan->options.method == TL_SOLVER_MBIR)
        chosen->huber_threshold = median_of(run->thresholds, run->problems, NAN);
    return TL_OK;
}

static tl_status execute(job *work, const tl_call *call, tl_error *error) {
    tl_solve *run = &work->run;
    tl_runner *runner = &run->plan->runner;
    const tl_array *const arrays[] = {&work->volume, &work->samples.projections,
                                      &work->samples.flat, &work->samples.dark, &work->weights};
    tl_status status;
    TL_TRY(tl_runner_enter(runner, arrays, TL_COUNT(arrays), call, &run->scope, error));
    run->scope.waits = true;
    TL_STEP(weigh(run, error));
    status = work->volume.data ? solve_batches(work, error) : choose_settings(work, error);
done:
    return tl_runner_leave(runner, &run->scope, status, error);
}

tl_status tl_solver_resolve(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                            tl_solver_settings *wanted, const tl_call *call, tl_error *error) {
    job work = {.run.plan = plan};
    TL_TRY(adopt_settings(plan, &work.run.settings, wanted, error));
    if (samples && plan->prior) {
        TL_TRY(adopt_samples(&work, samples, first_row, error));
        TL_TRY(execute(&work, call, error));
    }
    return TL_HAND_BACK(tl_solver_settings, wanted, &work.run.settings, error);
}

tl_status tl_solver_run(tl_solver *plan, const tl_ct_samples *samples, int64_t first_row,
                        const tl_array *volume, const tl_solver_settings *wanted,
                        const tl_call *call, tl_error *error) {
    job work = {.run.plan = plan};
    TL_TRY(adopt_settings(plan, &work.run.settings, wanted, error));
    TL_TRY(adopt_samples(&work, samples, first_row, error));
    const int64_t *grid = plan->region.shape;
    const int64_t shape[] = {plan->is_cone ? grid[0] : work.samples.projections.shape[1], grid[1],
                             grid[2]};
    TL_TRY(tl_array_expect(volume, "volume", 3, shape, error));
    TL_TRY(tl_array_expect_output(volume, "volume", error));
    work.volume = *volume;
    const tl_solver_report last = plan->report;
    plan->report = (tl_solver_report){last.struct_size, last.start, last.subsets,
                                      .repaired_samples = last.repaired_samples};
    return execute(&work, call, error);
}
