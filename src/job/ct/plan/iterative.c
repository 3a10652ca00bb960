/* The iterative methods, as an engine: batches of rows, or in cone beam all at once. */
#include "core/sizes.h"
#include "job/ct/estimate/outline.h"
#include "job/ct/plan/engine.h"
#include "job/ct/plan/method.h"
#include <inttypes.h>

enum { WEIGHED_ROWS = 5 };

/* What the library is asked for. */
typedef struct problem {
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_planner_options planner;
    tl_solver_options options;
    tl_solver_needs needs;
} problem;

static tl_status pose(const engine *self, const engine_limits *limits, problem *posed,
                      tl_error *error) {
    const settings *set = &self->work->settings;
    *posed = (problem){self->made->geometry, setup_plan_grid(self->made),
                       job_planner_options(self->work), .needs = tl_solver_needs_default()};
    posed->options =
        (tl_solver_options){sizeof posed->options,
                            .method = solver_of(set->method),
                            .start = set->start == UNSET       ? TL_START_AUTO
                                     : set->start == START_FBP ? TL_START_FBP
                                                               : TL_START_ZERO,
                            .filter = (tl_filter)set->filter,
                            .subsets = tl_max(set->subsets, 0),
                            .object_width = set->support == SUPPORT_VOLUME ? 1 : set->object_width,
                            .grid_holds_object = set->support == SUPPORT_VOLUME,
                            .device_arrays_only = true,
                            .planner = &posed->planner,
                            .host_bytes = tl_max(limits->host_bytes, 1),
                            .device_bytes = tl_max(limits->device_bytes, 1),
                            .max_batch_rows = limits->slices};
    tl_ct_grid *grid = &posed->grid;
    const int64_t slices = set->slices.end - set->slices.first;
    if (self->is_whole)
        tl_grid_take_slices(grid, set->slices.first, slices);
    else /* the kernel of CGLS must not depend on --slices */
        posed->geometry.rows = set->method == METHOD_CGLS ? grid->slices : slices;
    grid->slices = slices;
    return tl_solver_get_needs(self->work->context, &posed->geometry, grid, &posed->options,
                               &posed->needs, error);
}

static tl_status rows_for(const engine *self, int64_t first, int64_t count, io_range *rows,
                          tl_error *error) {
    problem posed;
    *rows = self->is_whole ? self->solved_rows : (io_range){first, count, 1};
    if (!self->is_whole || self->solver)
        return TL_OK;
    TL_TRY(pose(self, &(engine_limits){count, TL_TOO_LARGE, TL_TOO_LARGE}, &posed, error));
    *rows = (io_range){posed.needs.first_row, posed.needs.rows, 1};
    return TL_OK;
}

static tl_status create(engine *self, const engine_limits *limits, tl_error *error) {
    const settings *set = &self->work->settings;
    problem posed;
    const tl_solver_needs *needs = &posed.needs;
    TL_TRY(pose(self, limits, &posed, error));
    const int64_t lacking = needs->host_bytes - limits->host_bytes;
    if (lacking > 0)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "%s works on %" PRId64 " x %" PRId64 " x %" PRId64
                       " voxels at once, which needs --memory %.0fM",
                       method_name(set->method), self->is_whole ? needs->slices : 1, needs->lines,
                       needs->size,
                       ceil((double)job_memory_for(job_memory(self->work) + lacking) / TL_MIB));
    self->batch = self->is_whole ? limits->slices : needs->batch_rows;
    self->host_bytes = needs->host_bytes;
    self->solved_rows = (io_range){needs->first_row, needs->rows, 1};
    return tl_solver_create(self->work->context, &posed.geometry, &posed.grid, &posed.options,
                            &self->solver, error);
}

/* The median over rows spread through the scan. If all are empty, each slice gets its own. */
static tl_status choose_tv_weight(engine *self, const row_source *source, tl_error *error) {
    const index_range *slices = &self->work->settings.slices;
    const int64_t all = self->made->grid.slices;
    const int64_t tries = self->is_whole ? 1 : tl_min(WEIGHED_ROWS, all);
    const tl_call call = {sizeof call, .progress = job_keep_waiting, .user = (void *)self->work};
    double weights[WEIGHED_ROWS];
    int count = 0;
    for (int64_t i = 0; i < tries; i++) {
        io_range rows = {(2 * i + 1) * all / (2 * tries), 1, 1};
        tl_solver_settings own = self->wanted;
        tl_ct_samples samples;
        if (self->is_whole)
            TL_TRY(rows_for(self, slices->first, slices->end - slices->first, &rows, error));
        TL_TRY(source->load(source->user, rows, &samples, error));
        TL_TRY(tl_solver_resolve(self->solver, &samples, rows.first, &own, &call, error));
        if (own.tv_weight > 0)
            weights[count++] = own.tv_weight;
    }
    qsort(weights, (size_t)count, sizeof *weights, tl_order_doubles);
    self->wanted.tv_weight = count ? weights[(count - 1) / 2] : NAN;
    return TL_OK;
}

/* The constraint is dropped where the right volume has negative voxels: for signed line integrals,
 * and where values are only relative to what covers the detector's edge. */
static tl_status settle_constraint(job *work, tl_error *error) {
    settings *set = &work->settings;
    const bool is_relative = set->object_width >= LEVEL_WIDTH;
    if (IS_SET(set, nonnegative) || set->method == METHOD_CGLS ||
        !(set->signed_integrals || is_relative))
        return TL_OK;
    if (set->method == METHOD_MLEM)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%s, and mlem cannot make negative values; choose another --method, or give "
                       "%s",
                       is_relative ? "the scan does not show the object's level"
                                   : "the line integrals are negative in places",
                       is_relative ? "a smaller --object-width"
                                   : "--nonnegative yes to have them taken as 0");
    SETTLE(set, nonnegative, ORIGIN_FOUND, 0);
    job_note(work, "%s, so voxels may be negative; --nonnegative yes forbids that",
             is_relative ? "values are relative" : "the line integrals are negative in places");
    return TL_OK;
}

static tl_status settle(engine *self, job *work, const row_source *source, tl_error *error) {
    settings *set = &work->settings;
    tl_solver_settings *wanted = &self->wanted;
    tl_solver_report report = tl_solver_report_default();
    TL_TRY(settle_constraint(work, error));
    *wanted = (tl_solver_settings){sizeof *wanted, (int)tl_max(set->iterations, 0),
                                   set->nonnegative, set->tolerance, set->tv_weight, .air_weight=NAN, .huber_threshold=NAN};
    if (source && set->method == METHOD_TV && !IS_SET(set, tv_weight)) {
        TL_TRY(choose_tv_weight(self, source, error));
        SETTLE(set, tv_weight, ORIGIN_FOUND, wanted->tv_weight);
    }
    TL_TRY(tl_solver_resolve(self->solver, NULL, 0, wanted, NULL, error));
    TL_TRY(tl_solver_get_report(self->solver, &report, error));
    DEFAULT_TO(set, iterations, wanted->iterations);
    DEFAULT_TO(set, nonnegative, wanted->nonnegative);
    DEFAULT_TO(set, tolerance, wanted->tolerance);
    if (set->method == METHOD_SART)
        REFINE(set, subsets, report.subsets);
    if (set->start != START_FBP)
        REFINE(set, filter, report.start == TL_START_FBP ? TL_FILTER_HANN : UNSET);
    DEFAULT_TO(set, start, report.start == TL_START_FBP ? START_FBP : START_ZERO);
    tl_basis basis;
    const tl_kernel_info *kernel = tl_solver_kernel(self->solver, &basis);
    job_record_kernel(work, kernel, basis);
    return TL_OK;
}

static tl_status run(engine *self, const tl_ct_samples *samples, int64_t first_view,
                     int64_t first_row, const tl_array *volume, int64_t first, const tl_call *call,
                     counters *counts, tl_error *error) {
    (void)first_view;
    (void)first;
    tl_solver_report before = tl_solver_report_default(), after = before;
    TL_TRY(tl_solver_get_report(self->solver, &before, error));
    TL_TRY(tl_solver_run(self->solver, samples, first_row, volume, &self->wanted, call, error));
    TL_TRY(tl_solver_get_report(self->solver, &after, error));
    counts->of[COUNT_REPAIRED] += after.repaired_samples - before.repaired_samples;
    counts->of[COUNT_CONVERGED] = after.converged;
    counts->of[COUNT_EXHAUSTED] = after.exhausted;
    counts->of[COUNT_OVERFLOWED] = after.overflowed;
    engine_totals *totals = &self->totals;
    totals->iterations = (int)tl_max(totals->iterations, after.iterations);
    totals->residual_norm = hypot(totals->residual_norm, after.residual_norm);
    totals->data_norm = hypot(totals->data_norm, after.data_norm);
    return TL_OK;
}

static void show(const engine *self) {
    tl_solver_report report = tl_solver_report_default();
    if (tl_solver_get_report(self->solver, &report, NULL) == TL_OK && report.batch_iterations)
        snprintf(self->work->monitor->activity, sizeof self->work->monitor->activity,
                 ", iteration %d, residual %.3g", report.batch_iterations, report.batch_residual);
}

const engine_kind iterative_engine = {rows_for, create, settle, run, show};
