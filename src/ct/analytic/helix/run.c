/* Running a helical plan: a batch's line integrals, and then its passes. */
#include "core/array.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/filtering.h"
#include "ct/analytic/helix/plan.h"
#include "ct/correction/line_integral.h"
#include "ct/geometry/grid.h"
#include <inttypes.h>

typedef struct job {
    tl_ct_samples samples; /* with the flat and the dark where the device can reach them */
    int first_view, first_slice;
    tl_array volume;
    tl_call_scope scope;
} job;

/* Views on the host cross the bus in pieces, each once the one before has been read. */
static tl_status integrate(tl_helix *plan, const job *work, const tl_rebin_task *rebin,
                           tl_error *error) {
    tl_runner *runner = &plan->runner;
    const tl_backend *backend = runner->device->backend;
    const bool uploads = tl_device_needs_staging(runner->device, &work->samples.projections);
    const int64_t views = rebin->from.shape[0], most = uploads ? plan->input_views : views;
    for (int64_t first = 0; first < views; first += most) {
        tl_filter_task task = {work->samples,
                               tl_array_range(&rebin->from, 0, first, tl_min(most, views - first)),
                               .repaired = plan->buffers[TL_HELIX_REPAIRED]};
        task.samples.projections =
            tl_array_range(&work->samples.projections, 0,
                           rebin->first_view - work->first_view + first, task.filtered.shape[0]);
        if (uploads)
            TL_TRY(backend->stream_await(runner->staging.stream, plan->clock.filtered, error));
        TL_TRY(tl_runner_stage(runner, &task.samples.projections, plan->buffers[TL_HELIX_INPUT],
                               true, error));
        TL_TRY(tl_runner_await_uploads(runner, &work->scope, error));
        TL_TRY(plan->integrals.kernel->run(&plan->integrals, &task, work->scope.stream, error));
        if (uploads)
            TL_TRY(backend->event_record(plan->clock.filtered, work->scope.stream, error));
    }
    return TL_OK;
}

/* Room for the step after the one that made `views`. */
static tl_array next_views(const tl_helix *plan, const tl_array *views, int64_t rows,
                           int64_t columns) {
    const bool was_even = views->data == plan->buffers[TL_HELIX_EVEN_STEP];
    return tl_array_3d(plan->buffers[was_even ? TL_HELIX_ODD_STEP : TL_HELIX_EVEN_STEP], TL_F32,
                       views->shape[0], rows, columns);
}

static tl_status filter_pass(tl_helix *plan, tl_rebin_task rebin, tl_array *filtered,
                             tl_stream *stream, tl_error *error) {
    const tl_helix_scan *scan = &plan->scan;
    const int64_t rows = scan->geometry.rows, columns = scan->columns.count;
    rebin.to = tl_array_3d(plan->buffers[TL_HELIX_EVEN_STEP], TL_F32, tl_helix_slots(rebin.pass),
                           rows, scan->rebin.ray_count);
    TL_TRY(plan->rebin.kernel->run(&plan->rebin, &rebin, stream, error));
    tl_decimate_task even = {rebin.to,
                             .to = next_views(plan, &rebin.to, rows, plan->steps.columns.count)};
    TL_TRY(plan->columns.kernel->run(&plan->columns, &even, stream, error));
    if (plan->rows.kernel) {
        even.from =
            tl_array_3d(even.to.data, TL_F32, even.to.shape[0], rows * scan->spots.levels, columns);
        even.to = next_views(plan, &even.from, scan->rows.count, columns);
        TL_TRY(plan->rows.kernel->run(&plan->rows, &even, stream, error));
    }
    *filtered = next_views(plan, &even.to, scan->rows.count, columns);
    const tl_filter_task filter = {{.projections = even.to, .hardening = {0, 1}},
                                   *filtered,
                                   .repaired = plan->buffers[TL_HELIX_REPAIRED]};
    return plan->filter.kernel->run(&plan->filter, &filter, stream, error);
}

static tl_view_span views_for(const tl_helix_scan *scan, int64_t first_slice, int64_t slices) {
    const tl_rows thin = tl_fine_rows(&scan->means, (tl_rows){(int)first_slice, (int)slices});
    return tl_helix_views_of(scan, thin.first, thin.count);
}

static tl_status run_batch(tl_helix *plan, const job *work, int first, int count, tl_error *error) {
    tl_runner *runner = &plan->runner;
    const tl_helix_scan *scan = &plan->scan;
    const double slices = (double)work->volume.shape[0], half_turn = scan->helix.half_turn;
    const tl_progress progress =
        tl_progress_part(&work->scope.progress, first / slices, (first + count) / slices);
    const tl_array volume = tl_array_range(&work->volume, 0, first, count);
    const tl_rows thin = tl_fine_rows(&scan->means, (tl_rows){work->first_slice + first, count});
    const tl_view_span views = tl_helix_views_of(scan, thin.first, thin.count);
    tl_array staged = volume;
    tl_rebin_task rebin = {tl_array_3d(plan->buffers[TL_HELIX_INTEGRALS], TL_F32,
                                       views.end - views.first, scan->geometry.rows,
                                       scan->geometry.columns),
                           .first_view = views.first};
    TL_TRY(tl_runner_stage(runner, &staged, plan->buffers[TL_HELIX_VOLUME], false, error));
    tl_helix_task task = {.first_slice = thin.first, .volume = staged};
    if (plan->means.kernel)
        task.volume = tl_grid_slices(&scan->grid, plan->buffers[TL_HELIX_THIN_SLICES], thin.count);
    for (int direction = 0; direction < half_turn; direction += task.pass.directions) {
        rebin.pass = task.pass = tl_helix_pass_of(scan, direction, thin.first, thin.count);
        task.adds = direction > 0;
        task.progress = tl_progress_part(&progress, direction / half_turn,
                                         fmin((direction + task.pass.directions) / half_turn, 1));
        TL_TRY(tl_pass_start(&plan->clock, runner, &work->scope, &plan->report, error));
        if (!task.adds)
            TL_TRY(integrate(plan, work, &rebin, error));
        TL_TRY(filter_pass(plan, rebin, &task.filtered, work->scope.stream, error));
        TL_TRY(tl_pass_backproject(&plan->clock, runner, &work->scope, &task, error));
        TL_TRY(tl_progress_tell(&task.progress, 1, error));
    }
    TL_TRY(tl_pass_await(&plan->clock, runner, &plan->report, error));
    if (plan->means.kernel) {
        const tl_decimate_task means = {tl_by_line(task.volume), tl_by_line(staged), thin.first,
                                        work->first_slice + first};
        TL_TRY(plan->means.kernel->run(&plan->means, &means, work->scope.stream, error));
        if (work->scope.waits)
            TL_TRY(runner->device->backend->stream_finish(work->scope.stream, error));
    }
    return tl_device_needs_staging(runner->device, &volume)
               ? tl_staging_download(&runner->staging, &staged, &volume, error)
               : TL_OK;
}

static tl_status run_batches(tl_helix *plan, job *work, tl_error *error) {
    tl_runner *runner = &plan->runner;
    const int slices = (int)work->volume.shape[0], most = plan->batch;
    TL_TRY(tl_runner_stage(runner, &work->samples.flat, plan->buffers[TL_HELIX_FLAT], true, error));
    TL_TRY(tl_runner_stage(runner, &work->samples.dark, plan->buffers[TL_HELIX_DARK], true, error));
    if (slices == plan->scan.wanted.slices && tl_runner_is_due_for_timing(runner)) {
        const int64_t before = tl_instance_bytes(&runner->instance);
        tl_helix_tune(plan, 0, NULL);
        tl_report_add_bytes(runner, tl_instance_bytes(&runner->instance) - before, &plan->report);
    }
    for (int first = 0; first < slices; first += most)
        TL_TRY(run_batch(plan, work, first, (int)tl_min(most, slices - first), error));
    return TL_OK;
}

static tl_status expect_views(const tl_helix_scan *scan, const tl_ct_samples *samples,
                              int64_t first_view, int64_t first_slice, int64_t slices,
                              tl_error *error) {
    const int64_t *shape = samples->projections.shape;
    const tl_view_span needed = views_for(scan, first_slice, slices);
    if (shape[1] != scan->geometry.rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a helix needs all %" PRId64 " rows, but there are %" PRId64,
                       scan->geometry.rows, shape[1]);
    if (first_view < 0 || first_view > needed.first || first_view + shape[0] < needed.end ||
        first_view + shape[0] > scan->geometry.views)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "these slices need the views %d:%d of %" PRId64 ", but there are %" PRId64
                       " from view %" PRId64,
                       needed.first, needed.end, scan->geometry.views, shape[0], first_view);
    return TL_OK;
}

tl_status tl_helix_run(tl_helix *plan, const tl_ct_samples *samples, int64_t first_view,
                       const tl_array *volume, int64_t first_slice, const tl_call *call,
                       tl_error *error) {
    const tl_helix_scan *scan = &plan->scan;
    job work = {.first_view = (int)first_view, .first_slice = (int)first_slice};
    TL_TRY(tl_samples_adopt(&work.samples, samples, -1, scan->geometry.columns, error));
    TL_TRY(tl_expect_slab(&scan->wanted, volume, first_slice, error));
    TL_TRY(expect_views(scan, &work.samples, first_view, first_slice, volume->shape[0], error));
    work.volume = *volume;
    const tl_array *const arrays[] = {&work.samples.projections, &work.samples.flat,
                                      &work.samples.dark, volume};
    TL_TRY(tl_runner_enter(&plan->runner, arrays, TL_COUNT(arrays), call, &work.scope, error));
    return tl_runner_leave(&plan->runner, &work.scope, run_batches(plan, &work, error), error);
}

tl_status tl_helix_get_views(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                             int64_t first_slice, int64_t slices, int64_t *first_view,
                             int64_t *views, tl_error *error) {
    tl_helix_scan scan;
    tl_status status;
    TL_STEP(tl_helix_scan_make(&scan, geometry, grid, error));
    TL_STEP(tl_expect_slices(&scan.wanted, first_slice, slices, error));
    const tl_view_span needed = views_for(&scan, first_slice, slices);
    *first_view = needed.first;
    *views = needed.end - needed.first;
done:
    tl_helix_scan_free(&scan);
    return status;
}

tl_status tl_helix_get_report(tl_helix *plan, tl_fbp_report *report, tl_error *error) {
    TL_TRY(tl_runner_read_counter(&plan->runner, plan->buffers[TL_HELIX_REPAIRED],
                                  &plan->report.repaired_samples, error));
    return TL_HAND_BACK(tl_fbp_report, report, &plan->report, error);
}
