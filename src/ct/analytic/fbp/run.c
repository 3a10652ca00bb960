/* Running a filtered back-projection plan, batch by batch.
 *
 * With host arrays on a GPU, the calling thread uploads a batch, queues its kernels, and then
 * downloads the batch before it, so copies in both directions overlap with the kernels. */
#include "core/array.h"
#include "core/context.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/fbp/plan.h"
#include "ct/correction/line_integral.h"
#include <inttypes.h>

/* One call: either half of the reconstruction, or both. */
typedef struct job {
    bool filters, backprojects, adds;
    tl_ct_samples samples; /* `projections` are filtered already unless `filters` */
    int first_view;
    tl_array output;
    tl_call_scope scope;
} job;

static tl_array output_rows(const job *work, int64_t first, int64_t count) {
    return tl_array_range(&work->output, work->backprojects ? 0 : 1, first, count);
}

static tl_status start_batch(tl_fbp *plan, const job *work, const tl_fbp_slot *slot, int64_t first,
                             int64_t count, tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    tl_ct_samples samples = tl_samples_rows(&work->samples, first, count);
    tl_array output = output_rows(work, first, count);
    TL_TRY(tl_runner_stage(&plan->runner, &samples.projections, slot->input, true, error));
    TL_TRY(tl_runner_stage(&plan->runner, &samples.flat, slot->flat, true, error));
    TL_TRY(tl_runner_stage(&plan->runner, &samples.dark, slot->dark, true, error));
    TL_TRY(tl_runner_stage(&plan->runner, &output, slot->output, work->adds, error));
    TL_TRY(tl_runner_await_uploads(&plan->runner, &work->scope, error));

    tl_array filtered = samples.projections;
    if (work->scope.waits)
        TL_TRY(backend->event_record(slot->started, work->scope.stream, error));
    if (work->filters) {
        filtered = work->backprojects ? tl_array_3d(plan->filtered, TL_F32, filtered.shape[0],
                                                    count, plan->filter_problem.width)
                                      : output;
        const tl_filter_task task = {samples, filtered, .repaired = plan->repaired};
        TL_TRY(plan->filter.kernel->run(&plan->filter, &task, work->scope.stream, error));
    }
    if (work->backprojects && tl_decimates(&plan->decimator)) {
        const tl_decimate_task task = {filtered,
                                       .to = tl_array_3d(plan->decimated, TL_F32, filtered.shape[0],
                                                         count, plan->backproject_problem.columns)};
        TL_TRY(tl_decimator_run(&plan->decimator, task, NULL, work->scope.stream, error));
        filtered = task.to;
    }
    if (work->scope.waits)
        TL_TRY(backend->event_record(slot->filtered, work->scope.stream, error));
    if (work->backprojects) {
        const double rows = (double)work->samples.projections.shape[1];
        const tl_backproject_task task = {
            filtered, work->first_view, output, work->adds,
            .progress = tl_progress_part(&work->scope.progress, (double)first / rows,
                                         (double)(first + count) / rows)};
        TL_TRY(plan->runner.instance.kernel->run(&plan->runner.instance, &task, work->scope.stream,
                                                 error));
    }
    return work->scope.waits ? backend->event_record(slot->finished, work->scope.stream, error)
                             : TL_OK;
}

/* Frees the slot for the next batch. */
static tl_status finish_batch(tl_fbp *plan, const job *work, const tl_fbp_slot *slot, int64_t first,
                              int64_t count, tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    if (work->scope.waits) {
        TL_TRY(backend->event_finish(slot->finished, error));
        plan->report.filter_seconds += backend->event_seconds(slot->started, slot->filtered);
        plan->report.backproject_seconds += backend->event_seconds(slot->filtered, slot->finished);
    }
    if (tl_device_needs_staging(plan->runner.device, &work->output)) {
        const tl_array host = output_rows(work, first, count);
        const tl_array mirror =
            tl_staging_mirror(&plan->runner.staging, &host, slot->output, false);
        TL_TRY(tl_staging_download(&plan->runner.staging, &mirror, &host, error));
    }
    const double done = (double)(first + count) / (double)work->samples.projections.shape[1];
    return tl_progress_tell(&work->scope.progress, done, error);
}

static tl_status run_batches(tl_fbp *plan, const job *work, tl_error *error) {
    const int64_t rows = work->samples.projections.shape[1], batch = plan->report.batch_rows;
    const int64_t batches = tl_ceil_div(rows, batch);
    const int64_t lag = tl_call_uses_staging(&plan->runner, &work->scope);
    for (int64_t next = 0; next < batches + lag; next++) {
        const int64_t last = next - lag;
        if (next < batches)
            TL_TRY(start_batch(plan, work, &plan->slots[next % 2], next * batch,
                               tl_min(batch, rows - next * batch), error));
        if (last >= 0)
            TL_TRY(finish_batch(plan, work, &plan->slots[last % 2], last * batch,
                                tl_min(batch, rows - last * batch), error));
    }
    return TL_OK;
}

static tl_status execute(tl_fbp *plan, job *work, const tl_array *output, const tl_call *call,
                         tl_error *error) {
    const int64_t *input = work->samples.projections.shape;
    const int64_t volume[] = {input[1], plan->backproject_problem.lines,
                              plan->backproject_problem.size},
                  filtered[] = {input[0], input[1], plan->filter_problem.width};
    const char *name = work->backprojects ? "volume" : "filtered";
    TL_TRY(tl_array_expect(output, name, 3, work->backprojects ? volume : filtered, error));
    TL_TRY(tl_array_expect_output(output, name, error));
    work->output = *output;
    const tl_array *const arrays[] = {&work->samples.projections, &work->samples.flat,
                                      &work->samples.dark, output};
    TL_TRY(tl_runner_enter(&plan->runner, arrays, TL_COUNT(arrays), call, &work->scope, error));
    const bool is_whole = work->backprojects && input[0] == plan->backproject_problem.views &&
                          input[1] >= plan->backproject_problem.geometry.rows;
    if (is_whole && tl_runner_is_due_for_timing(&plan->runner)) {
        const int64_t before = tl_instance_bytes(&plan->runner.instance);
        tl_fbp_tune(plan, TL_OPERATION_BACKPROJECT, 0, NULL);
        tl_report_add_bytes(&plan->runner, tl_instance_bytes(&plan->runner.instance) - before,
                            &plan->report);
    }
    return tl_runner_leave(&plan->runner, &work->scope, run_batches(plan, work, error), error);
}

static tl_status run_from_samples(tl_fbp *plan, const tl_ct_samples *samples, bool backprojects,
                                  const tl_array *output, const tl_call *call, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    job work = {.filters = true, .backprojects = backprojects};
    TL_TRY(tl_samples_adopt(&work.samples, samples, plan->filter_problem.views,
                            plan->filter_problem.columns, error));
    return execute(plan, &work, output, call, error);
}

tl_status tl_fbp_run(tl_fbp *plan, const tl_ct_samples *samples, const tl_array *volume,
                     const tl_call *call, tl_error *error) {
    return run_from_samples(plan, samples, true, volume, call, error);
}

tl_status tl_fbp_filter(tl_fbp *plan, const tl_ct_samples *samples, const tl_array *filtered,
                        const tl_call *call, tl_error *error) {
    return run_from_samples(plan, samples, false, filtered, call, error);
}

tl_status tl_fbp_backproject(tl_fbp *plan, const tl_array *filtered, int64_t first_view,
                             const tl_array *volume, tl_write_mode mode, const tl_call *call,
                             tl_error *error) {
    if (!plan || mode > TL_WRITE_ADD)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL or the write mode is invalid");
    const tl_backproject_problem *problem = &plan->backproject_problem;
    TL_TRY(tl_array_expect(filtered, "filtered", 3, (int64_t[]){-1, -1, plan->filter_problem.width},
                           error));
    TL_TRY(tl_array_expect_type(filtered, "filtered", TL_F32, error));
    if (first_view < 0 || first_view > problem->views - filtered->shape[0])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " views from view %" PRId64 " do not lie within the plan's %d",
                       filtered->shape[0], first_view, problem->views);
    job work = {.backprojects = true,
                .adds = mode == TL_WRITE_ADD,
                .samples.projections = *filtered,
                .first_view = (int)first_view};
    return execute(plan, &work, volume, call, error);
}

const tl_kernel_info *tl_fbp_kernel(const tl_fbp *plan, tl_basis *basis) {
    return tl_runner_kernel((const tl_runner *)plan, basis);
}

tl_status tl_fbp_get_report(tl_fbp *plan, tl_fbp_report *report, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    TL_TRY(tl_runner_read_counter(&plan->runner, plan->repaired, &plan->report.repaired_samples,
                                  error));
    return TL_HAND_BACK(tl_fbp_report, report, &plan->report, error);
}
