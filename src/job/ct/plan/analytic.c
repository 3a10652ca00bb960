/* Filtered back-projection of any beam, as an engine. */
#include "core/sizes.h"
#include "job/ct/plan/engine.h"
#include "job/ct/plan/method.h"

static tl_status rows_for(const engine *self, int64_t first, int64_t count, io_range *rows,
                          tl_error *error) {
    rows->step = 1;
    return tl_analytic_get_method_rows(&self->made->geometry, &self->made->grid,
                                       fbp_method_of(self->work->settings.method), first, count,
                                       &rows->first, &rows->count, error);
}

static tl_status create(engine *self, const engine_limits *limits, tl_error *error) {
    const settings *set = &self->work->settings;
    const tl_planner_options planner = job_planner_options(self->work);
    const tl_fbp_options options = {sizeof options,
                                    (tl_filter)set->filter,
                                    set->object_width,
                                    .device_arrays_only = true,
                                    .planner = &planner,
                                    .host_bytes = tl_max(limits->host_bytes, 1),
                                    .device_bytes = tl_max(limits->device_bytes, 1),
                                    .max_batch_rows = limits->slices,
                                    .method = fbp_method_of(set->method)};
    tl_ct_geometry geometry = self->made->geometry;
    const tl_ct_grid grid = setup_plan_grid(self->made);
    tl_fbp_report report = tl_fbp_report_default();
    /* Where each row is a slice, the plan takes their number for the length of the job. */
    if (geometry.beam != TL_BEAM_CONE)
        geometry.rows = set->slices.end - set->slices.first;
    TL_TRY(tl_analytic_create(self->work->context, &geometry, &grid, &options, &self->analytic,
                              error));
    TL_TRY(tl_analytic_get_report(self->analytic, &report, error));
    self->batch = report.batch_rows;
    self->host_bytes = report.host_bytes;
    return TL_OK;
}

static tl_status settle(engine *self, job *work, const row_source *source, tl_error *error) {
    (void)source, (void)error;
    tl_basis basis;
    const tl_kernel_info *kernel = tl_analytic_kernel(self->analytic, &basis);
    job_record_kernel(work, kernel, basis);
    return TL_OK;
}

static tl_status run(engine *self, const tl_ct_samples *samples, int64_t first_view,
                     int64_t first_row, const tl_array *volume, int64_t first, const tl_call *call,
                     counters *counts, tl_error *error) {
    tl_fbp_report before = tl_fbp_report_default(), after = before;
    TL_TRY(tl_analytic_get_report(self->analytic, &before, error));
    TL_TRY(tl_analytic_run_views(self->analytic, samples, first_view, first_row, volume, first,
                                 call, error));
    TL_TRY(tl_analytic_get_report(self->analytic, &after, error));
    counts->of[COUNT_REPAIRED] += after.repaired_samples - before.repaired_samples;
    self->totals.filter_seconds += after.filter_seconds - before.filter_seconds;
    self->totals.backproject_seconds += after.backproject_seconds - before.backproject_seconds;
    return TL_OK;
}

const engine_kind analytic_engine = {rows_for, create, settle, .run = run};
