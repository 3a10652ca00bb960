/* Running an FDK plan. With host arrays on a GPU, the views of the next pass cross the bus while
 * this one is back-projected. */
#include "core/array.h"
#include "core/context.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/fdk/plan.h"
#include "ct/analytic/filtering.h"
#include "ct/correction/line_integral.h"
#include <inttypes.h>

typedef struct job {
    bool filters;
    tl_ct_samples samples;
    int first_row, first_slice;
    tl_array volume;
    tl_call_scope scope;
} job;

/* The samples have the batch's rows, and with `volume` are where the device can reach them, except
 * for the projections. */
typedef struct batch {
    tl_ct_samples samples;
    tl_slab_rows rows;
    tl_cone_task task;
    tl_progress progress;
} batch;

/* Replaces one part's float32 views by those of the coarse detector. */
static tl_status decimate_part(tl_fdk *plan, const batch *slab, int part, tl_array *views,
                               tl_stream *stream, tl_error *error) {
    tl_decimate_task task = {*views,
                             tl_array_3d(NULL, TL_F32, views->shape[0], slab->rows.real.count,
                                         plan->scan.resample.real.columns),
                             slab->rows.measured.first, slab->rows.real.first};
    task.to.data = (float *)plan->buffers[TL_FDK_DECIMATED] + part * tl_array_count(&task.to);
    *views = task.to;
    return tl_decimator_run(&plan->decimator, task, plan->buffers[TL_FDK_FEWER_ROWS], stream,
                            error);
}

/* Takes one part's views from samples to filtered rows. */
static tl_status filter_part(tl_fdk *plan, const batch *slab, tl_filter_task task,
                             tl_stream *stream, tl_error *error) {
    tl_array *views = &task.samples.projections;
    if (plan->integrals.kernel) {
        const tl_filter_task integrals = {
            task.samples, tl_array_dense(plan->buffers[TL_FDK_INTEGRALS], 3, views->shape),
            .repaired = task.repaired};
        TL_TRY(plan->integrals.kernel->run(&plan->integrals, &integrals, stream, error));
        task.samples = (tl_ct_samples){.projections = integrals.filtered, .hardening = {0, 1}};
    }
    if (tl_decimates(&plan->decimator))
        TL_TRY(decimate_part(plan, slab, 0, views, stream, error));
    if (plan->scan.upright.resamples) {
        const tl_resample_task resample = {
            *views,
            tl_array_3d(plan->buffers[TL_FDK_UPRIGHT], TL_F32, views->shape[0],
                        slab->rows.upright.count, plan->filter_problem.columns),
            task.first_view, slab->rows.real.first, slab->rows.upright.first};
        TL_TRY(plan->resample.kernel->run(&plan->resample, &resample, stream, error));
        *views = resample.to;
    }
    return plan->filter.kernel->run(&plan->filter, &task, stream, error);
}

/* The views of each part, on the device. */
static tl_status bring_pass(tl_fdk *plan, const job *work, const batch *slab, int count,
                            tl_array parts[4], tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    const tl_cone_problem *cone = &plan->scan.cone;
    tl_stream *bus = plan->runner.staging.stream;
    const bool uploads = tl_call_uses_staging(&plan->runner, &work->scope);
    if (uploads) /* until the pass before has read its own */
        TL_TRY(backend->stream_await(
            bus, work->filters ? plan->clock.filtered : plan->clock.finished, error));
    for (int part = 0; part < tl_cone_parts(cone); part++) {
        parts[part] = tl_array_range(&slab->samples.projections, 0,
                                     tl_view_in_slot(cone, &slab->task, part), count);
        TL_TRY(tl_runner_stage(&plan->runner, &parts[part],
                               (float *)plan->buffers[TL_FDK_INPUT] +
                                   uploads * part * tl_array_count(&parts[part]),
                               true, error));
    }
    return tl_runner_await_uploads(&plan->runner, &work->scope, error);
}

static tl_status run_pass(tl_fdk *plan, const job *work, batch *slab, int count, tl_error *error) {
    const tl_cone_problem *cone = &plan->scan.cone;
    tl_cone_task *task = &slab->task;
    tl_stream *stream = work->scope.stream;
    tl_array parts[4];
    TL_TRY(bring_pass(plan, work, slab, count, parts, error));
    TL_TRY(tl_pass_start(&plan->clock, &plan->runner, &work->scope, &plan->report, error));
    for (int part = 0;
         !work->filters && tl_decimates(&plan->decimator) && part < tl_cone_parts(cone); part++)
        TL_TRY(decimate_part(plan, slab, part, &parts[part], stream, error));
    task->filtered = parts[0];
    task->part_stride = cone->quarter_turn ? (float *)parts[1].data - (float *)parts[0].data : 0;
    if (work->filters) {
        task->filtered = tl_array_3d(plan->buffers[TL_FDK_FILTERED], TL_F32, count,
                                     slab->rows.upright.count, cone->plane.columns);
        task->part_stride = tl_array_count(&task->filtered);
    }
    for (int part = 0; work->filters && part < tl_cone_parts(cone); part++) {
        tl_filter_task filter = {slab->samples, task->filtered, plan->buffers[TL_FDK_REPAIRED],
                                 tl_view_in_slot(cone, task, part), task->first_row};
        filter.samples.projections = parts[part];
        filter.filtered.data = (float *)tl_samples_in_slot(cone, task, part);
        TL_TRY(filter_part(plan, slab, filter, stream, error));
    }
    return tl_pass_backproject(&plan->clock, &plan->runner, &work->scope, task, error);
}

static tl_status run_passes(tl_fdk *plan, const job *work, batch *slab, tl_error *error) {
    const tl_cone_problem *cone = &plan->scan.cone;
    const int views = cone->plane.views / tl_cone_parts(cone),
              most = cone->task_views / tl_cone_parts(cone);
    for (int first = 0; first < views; first += most) {
        const int count = (int)tl_min(most, views - first);
        slab->task.first_view = first;
        slab->task.adds = first > 0;
        slab->task.progress = tl_progress_part(&slab->progress, (double)first / views,
                                               (double)(first + count) / views);
        TL_TRY(run_pass(plan, work, slab, count, error));
        TL_TRY(tl_progress_tell(&slab->task.progress, 1, error));
    }
    return tl_pass_await(&plan->clock, &plan->runner, &plan->report, error);
}

static tl_status run_batch(tl_fdk *plan, const job *work, int first, int count, tl_error *error) {
    const double slices = (double)work->volume.shape[0];
    const tl_array volume = tl_array_range(&work->volume, 0, first, count);
    const bool downloads = tl_device_needs_staging(plan->runner.device, &volume);
    batch slab = {.rows = tl_rows_of_slab(&plan->scan, work->first_slice + first, count),
                  .progress = tl_progress_part(&work->scope.progress, first / slices,
                                               (first + count) / slices)};
    const tl_rows rows = slab.rows.measured;
    if (slab.rows.real.count > plan->most_rows.real.count)
        return TL_FAIL(
            error, TL_ERROR_UNSUPPORTED,
            "the detector is too oblique to be done in slabs; allow the plan more memory");
    slab.samples = tl_samples_rows(&work->samples, rows.first - work->first_row, rows.count);
    TL_TRY(tl_runner_stage(&plan->runner, &slab.samples.flat, plan->buffers[TL_FDK_FLAT], true,
                           error));
    TL_TRY(tl_runner_stage(&plan->runner, &slab.samples.dark, plan->buffers[TL_FDK_DARK], true,
                           error));
    slab.task.first_row = slab.rows.upright.first;
    slab.task.first_slice = work->first_slice + first;
    slab.task.volume = downloads ? tl_staging_mirror(&plan->runner.staging, &volume,
                                                     plan->buffers[TL_FDK_VOLUME], false)
                                 : volume;
    TL_TRY(run_passes(plan, work, &slab, error));
    return downloads ? tl_staging_download(&plan->runner.staging, &slab.task.volume, &volume, error)
                     : TL_OK;
}

static tl_status expect_slab(const tl_fdk *plan, const job *work, int64_t first_row,
                             const tl_array *volume, int64_t first_slice, tl_error *error) {
    const int64_t rows = work->samples.projections.shape[1];
    TL_TRY(tl_expect_slab(&plan->scan.cone.plane.grid, volume, first_slice, error));
    const tl_rows needed = tl_rows_of_slab(&plan->scan, first_slice, volume->shape[0]).measured;
    if (first_row < 0 || first_row > needed.first || first_row + rows < needed.first + needed.count)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "these slices need the rows %d:%d, but there are %" PRId64
                       " from row %" PRId64,
                       needed.first, needed.first + needed.count, rows, first_row);
    return TL_OK;
}

static tl_status execute(tl_fdk *plan, job *work, int64_t first_row, const tl_array *volume,
                         int64_t first_slice, const tl_call *call, tl_error *error) {
    const tl_array *const arrays[] = {&work->samples.projections, &work->samples.flat,
                                      &work->samples.dark, volume};
    TL_TRY(expect_slab(plan, work, first_row, volume, first_slice, error));
    work->first_row = (int)first_row;
    work->first_slice = (int)first_slice;
    work->volume = *volume;
    const int slices = (int)volume->shape[0], most = plan->scan.cone.plane.slices;
    tl_status status = TL_OK;
    TL_TRY(tl_runner_enter(&plan->runner, arrays, TL_COUNT(arrays), call, &work->scope, error));
    if (slices == plan->scan.cone.plane.grid.slices && tl_runner_is_due_for_timing(&plan->runner)) {
        const int64_t before = tl_instance_bytes(&plan->runner.instance);
        tl_fdk_tune(plan, 0, NULL);
        tl_report_add_bytes(&plan->runner, tl_instance_bytes(&plan->runner.instance) - before,
                            &plan->report);
    }
    for (int first = 0; first < slices && status == TL_OK; first += most)
        status = run_batch(plan, work, first, (int)tl_min(most, slices - first), error);
    return tl_runner_leave(&plan->runner, &work->scope, status, error);
}

tl_status tl_fdk_run(tl_fdk *plan, const tl_ct_samples *samples, int64_t first_row,
                     const tl_array *volume, int64_t first_slice, const tl_call *call,
                     tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const tl_ct_geometry *measured = &plan->scan.measured;
    job work = {.filters = true};
    TL_TRY(tl_samples_adopt(&work.samples, samples, measured->views, measured->columns, error));
    return execute(plan, &work, first_row, volume, first_slice, call, error);
}

tl_status tl_fdk_backproject(tl_fdk *plan, const tl_array *filtered, int64_t first_row,
                             const tl_array *volume, int64_t first_slice, const tl_call *call,
                             tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const tl_ct_geometry *measured = &plan->scan.measured;
    if (plan->scan.upright.resamples || plan->filter_problem.width != plan->filter_problem.columns)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "back-projection alone takes no turned, offset or vector-placed detector");
    TL_TRY(tl_array_expect(filtered, "filtered", 3,
                           (int64_t[]){measured->views, -1, measured->columns}, error));
    TL_TRY(tl_array_expect_type(filtered, "filtered", TL_F32, error));
    job work = {.samples.projections = *filtered};
    return execute(plan, &work, first_row, volume, first_slice, call, error);
}

const tl_kernel_info *tl_fdk_kernel(const tl_fdk *plan, tl_basis *basis) {
    return tl_runner_kernel((const tl_runner *)plan, basis);
}

tl_status tl_fdk_get_report(tl_fdk *plan, tl_fbp_report *report, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    TL_TRY(tl_runner_read_counter(&plan->runner, plan->buffers[TL_FDK_REPAIRED],
                                  &plan->report.repaired_samples, error));
    return TL_HAND_BACK(tl_fbp_report, report, &plan->report, error);
}
