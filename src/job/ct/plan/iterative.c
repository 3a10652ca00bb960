/* The iterative methods, as an engine: batches of rows, or slabs whose slices are one problem. */
#include "core/sizes.h"
#include "job/ct/estimate/outline.h"
#include "job/ct/plan/engine.h"
#include "job/ct/plan/method.h"
#include "job/ct/plan/solver_slabs.h"

enum { WEIGHED_ROWS = 5, WEIGHED_SLABS = 3 };
/* Rays that have met matter have less weight than the air's by at least this factor. */
static const double LEAST_AIR_WEIGHT = 1.1;

static tl_status rows_for(const engine *self, int64_t first, int64_t count, io_range *rows,
                          tl_error *error) {
    (void)error;
    *rows = self->joins_slices ? solver_slab_at(self, first)->rows : io_span(first, count);
    return TL_OK;
}

/* Drops the views that a slab does not need, from rays that begin at `first_view`. */
static tl_array views_for(const engine *self, int64_t slice, tl_array rays, int64_t first_view) {
    if (self->made->geometry.beam != TL_BEAM_CONE || !rays.data)
        return rays;
    const io_range views = solver_slab_at(self, slice)->views;
    return tl_array_range(&rays, 0, views.first - first_view, views.count);
}

/* Rows that see only the air come first, and then the others by their prior's weight. */
static int order_choices(const void *first, const void *second) {
    const tl_solver_settings *a = first, *b = second;
    const int by_matter = (a->air_weight > LEAST_AIR_WEIGHT) - (b->air_weight > LEAST_AIR_WEIGHT);
    return by_matter ? by_matter : tl_order_doubles(&a->tv_weight, &b->tv_weight);
}

/* Takes the median choice of some rows spread through the scan, or in cone beam of some slabs. If
 * all are empty, each problem makes its own. */
static tl_status choose_prior(engine *self, const row_source *source, tl_error *error) {
    const bool is_cone = self->made->geometry.beam == TL_BEAM_CONE;
    const int64_t all = is_cone ? self->slab_count : self->made->grid.slices;
    const int64_t tries = tl_min(is_cone ? WEIGHED_SLABS : WEIGHED_ROWS, all);
    const tl_call call = {sizeof call, .progress = job_keep_waiting, .user = (void *)self->work};
    tl_solver_settings choices[WEIGHED_ROWS];
    int count = 0, with_matter = 0;
    for (int64_t i = 0; i < tries; i++) {
        const int64_t at = (2 * i + 1) * all / (2 * tries);
        const int64_t slice = self->work->settings.slices.first + is_cone * at * self->slab_height;
        const io_range rows = is_cone ? self->slabs[at].rows : io_span(at, 1);
        tl_solver_settings *own = &choices[count];
        tl_ct_samples samples;
        int64_t first_view;
        *own = self->wanted;
        TL_TRY(solver_turn_to(self, slice, error));
        TL_TRY(source->load(source->user, slice, rows, &samples, &first_view, error));
        samples.projections = views_for(self, slice, samples.projections, first_view);
        own->weights = views_for(self, slice, self->weights, first_view);
        TL_TRY(tl_solver_resolve(self->solver, &samples, rows.first, own, &call, error));
        const bool is_empty = own->tv_weight == 0 && self->wanted.tv_weight != 0;
        with_matter += !is_empty && own->air_weight > LEAST_AIR_WEIGHT;
        count += !is_empty;
    }
    qsort(choices, (size_t)count, sizeof *choices, order_choices);
    if (count)
        self->wanted = choices[count - 1 - (with_matter ? with_matter : count) / 2];
    return TL_OK;
}

/* With no source, the results are those of the run that is resumed. */
static tl_status settle_denoiser(engine *self, const job *work, const row_source *source,
                                 tl_error *error) {
    const settings *set = &work->settings;
    const given_denoiser *given = &work->request->denoiser;
    if (!source && !given->function != !json_object_get(work->results, "denoiser"))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the interrupted run had %s denoiser; resume it as it was, or start again "
                       "with --force in place of --resume",
                       given->function ? "no" : "a");
    if (!given->function)
        return TL_OK;
    if (IS_GIVEN(set, tv_weight) || IS_GIVEN(set, huber_threshold))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a denoiser has no use for %s; --sharpness weakens its pull",
                       IS_GIVEN(set, tv_weight) ? "--tv-weight" : "--huber-threshold");
    self->wanted.denoiser = given->function;
    self->wanted.denoiser_user = given->user;
    job_report(work, "{sb}", "denoiser", true);
    return TL_OK;
}

static tl_status settle_prior(engine *self, job *work, const row_source *source, tl_error *error) {
    settings *set = &work->settings;
    TL_TRY(settle_denoiser(self, work, source, error));
    const bool is_own = !self->wanted.denoiser;
    const bool lacks_weight = is_own && !IS_SET(set, tv_weight);
    const bool lacks_air = set->weighting == WEIGHTING_COUNTS && !IS_SET(set, air_weight);
    const bool lacks_threshold =
        is_own && set->method == METHOD_MBIR && !IS_SET(set, huber_threshold);
    if (set->weighting != WEIGHTING_COUNTS && IS_GIVEN(set, air_weight))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--air-weight needs --weighting counts");
    if (!IS_GIVEN(set, tv_weight))
        DEFAULT_TO(set, sharpness, 0);
    if (source && (lacks_weight || lacks_air || lacks_threshold))
        TL_TRY(choose_prior(self, source, error));
    if (source && lacks_weight)
        SETTLE(set, tv_weight, ORIGIN_FOUND, self->wanted.tv_weight);
    if (source && lacks_air)
        SETTLE(set, air_weight, ORIGIN_FOUND, self->wanted.air_weight);
    if (source && lacks_threshold)
        SETTLE(set, huber_threshold, ORIGIN_FOUND, self->wanted.huber_threshold);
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
    *wanted =
        (tl_solver_settings){sizeof *wanted,       (int)tl_max(set->iterations, 0),
                             set->nonnegative,     set->tolerance,
                             set->tv_weight,       IS_SET(set, sharpness) ? set->sharpness : 0,
                             set->huber_threshold, .air_weight = set->air_weight};
    DEFAULT_TO(set, weighting, weighs_by_counts(set) ? WEIGHTING_COUNTS : WEIGHTING_EQUAL);
    if (!self->solver) /* a slab's plan could not be made in an earlier run */
        TL_TRY(solver_turn_to(self, set->slices.first, error));
    if (has_prior(set->method))
        TL_TRY(settle_prior(self, work, source, error));
    if (self->joins_slices) /* so that all ranks, and a resumed run, have the same slabs */
        SETTLE(set, slab, ORIGIN_FOUND, self->slab_height);
    TL_TRY(tl_solver_resolve(self->solver, NULL, 0, wanted, NULL, error));
    TL_TRY(tl_solver_get_report(self->solver, &report, error));
    DEFAULT_TO(set, iterations, wanted->iterations);
    DEFAULT_TO(set, nonnegative, wanted->nonnegative);
    DEFAULT_TO(set, tolerance, wanted->tolerance);
    if (set->method == METHOD_SART || has_prior(set->method))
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
    const settings *set = &self->work->settings;
    tl_ct_samples own = *samples;
    tl_solver_settings wanted = self->wanted;
    tl_solver_report before = tl_solver_report_default(), after = before;
    own.projections = views_for(self, first, own.projections, first_view);
    wanted.weights = views_for(self, first, self->weights, first_view);
    if (IS_SET(set, slab_iterations)) {
        wanted.iterations = (int)set->slab_iterations;
        wanted.tolerance = 0;
    }
    TL_TRY(solver_turn_to(self, first, error));
    TL_TRY(tl_solver_get_report(self->solver, &before, error));
    TL_TRY(tl_solver_run(self->solver, &own, first_row, volume, &wanted, call, error));
    TL_TRY(tl_solver_get_report(self->solver, &after, error));
    counts->of[COUNT_REPAIRED] += after.repaired_samples - before.repaired_samples;
    const bool stops_early = wanted.iterations < self->wanted.iterations;
    counts->of[COUNT_CONVERGED] = after.converged + stops_early * after.exhausted;
    counts->of[COUNT_EXHAUSTED] = !stops_early * after.exhausted;
    counts->of[COUNT_OVERFLOWED] = after.overflowed;
    engine_totals *totals = &self->totals;
    totals->iterations = (int)tl_max(totals->iterations, after.iterations);
    totals->residual_norm = hypot(totals->residual_norm, after.residual_norm);
    totals->data_norm = hypot(totals->data_norm, after.data_norm);
    return TL_OK;
}

static void show(const engine *self) {
    tl_solver_report report = tl_solver_report_default();
    job_monitor *monitor = self->work->monitor;
    if (tl_solver_get_report(self->solver, &report, NULL) != TL_OK)
        return;
    monitor->iteration = report.batch_iterations;
    monitor->residual = report.batch_residual;
    if (monitor->iteration)
        snprintf(monitor->activity, sizeof monitor->activity, ", iteration %d, residual %.3g",
                 monitor->iteration, monitor->residual);
}

const engine_kind iterative_engine = {rows_for, solver_create, settle, run, show};
