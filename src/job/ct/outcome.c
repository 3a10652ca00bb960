/* Adding up what the ranks did, and saying what the counts show. */
#include "job/ct/outcome.h"
#include "core/error.h"
#include "core/sizes.h"
#include "job/ct/plan/method.h"
#include "job/ct/volume_values.h"
#include <inttypes.h>

/* With more repaired samples than this, the volume is made of little else. */
static const double HOPELESS_SHARE = 0.9;
/* Gaps between modules and shaded borders take less than this share of a detector. */
static const double USUAL_BAD_SHARE = 0.2;

void add_residuals(engine_totals *all, const engine_totals *more) {
    all->iterations = (int)tl_max(all->iterations, more->iterations);
    all->residual_norm = hypot(all->residual_norm, more->residual_norm);
    all->data_norm = hypot(all->data_norm, more->data_norm);
}

void add_totals(engine_totals *all, const engine_totals *more) {
    all->filter_seconds += more->filter_seconds;
    all->backproject_seconds += more->backproject_seconds;
    add_residuals(all, more);
}

void gather_totals(engine *method) {
    const rank_group *ranks = &method->work->ranks;
    const engine_totals own = method->totals;
    engine_totals *all = &method->totals;
    for (int rank = 0; rank < ranks->size; rank++) {
        engine_totals other = own;
        ranks_broadcast(ranks, rank, &other, sizeof other);
        if (rank != ranks->rank)
            add_residuals(all, &other);
    }
}

tl_status expect_no_overflow(const counters *counts, tl_error *error) {
    if (counts->of[COUNT_OVERFLOWED])
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the iteration overflowed float32; check the scan's values, --type and "
                       "--values, or leave out the bad rows with --slices");
    return TL_OK;
}

/* A few slices may lie wholly in a gap between modules, which is no fault of the scan. */
static int64_t suspect_repairs(const counters *counts, const pixel_mask *mask) {
    const bool is_usual =
        (double)mask_count(mask) < USUAL_BAD_SHARE * (double)(mask->row_count * mask->columns);
    return counts->of[COUNT_REPAIRED] - (is_usual ? counts->of[COUNT_MASKED] : 0);
}

tl_status expect_sound_outcome(const counters *counts, const pixel_mask *mask, tl_error *error) {
    const double repaired = (double)suspect_repairs(counts, mask),
                 samples = (double)counts->of[COUNT_SAMPLES];
    if (repaired > HOPELESS_SHARE * samples)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.0f%% of the samples were dead or not above the dark; check --flats, "
                       "--darks and --values",
                       100 * fmin(repaired / samples, 1));
    return expect_no_overflow(counts, error);
}

static void report_iterations(const engine_totals *totals, const int64_t *counts, const job *work) {
    job_report(work, "{si sf ss}", "iterations-done", totals->iterations, "residual",
               totals->data_norm > 0 ? totals->residual_norm / totals->data_norm : 0, "stopped-by",
               counts[COUNT_EXHAUSTED] ? "iterations" : "tolerance");
}

void warn_of_repairs(const job *work, int64_t repaired, int64_t samples) {
    if (repaired > samples / 20)
        job_warn(work,
                 "%.0f%% of the samples were dead or not above the dark; check the flats and darks",
                 100 * (double)repaired / (double)samples);
}

/* A range that was found clamps only what is not finite, unless the record of an interrupted run
 * lacks the extremes. */
static void report_range(const job *work, const counters *counts, int64_t voxels) {
    const double *ends = work->settings.range.numbers.values;
    const int64_t clamped = counts->of[COUNT_CLAMPED];
    const value_span values = counted_span(counts);
    if (work->settings.origin.range != ORIGIN_FOUND) {
        if (clamped > voxels / 1000)
            job_warn(work,
                     "over 0.1%% of the voxels lie outside --range %g:%g and were clamped; they "
                     "run from %.4g to %.4g",
                     ends[0], ends[1], values.low, values.high);
    } else if (clamped) {
        job_warn(work, "%" PRId64 " voxels do not lie within --range %g:%g and were clamped",
                 clamped, ends[0], ends[1]);
    } else if (ends[0] != INT16_MIN || ends[1] != INT16_MAX) {
        job_note(work, "took --range %g:%g, which holds every voxel", ends[0], ends[1]);
    }
}

void report_outcome(const engine *method, const counters *counts, const pixel_mask *mask) {
    const job *work = method->work;
    const settings *set = &work->settings;
    const int64_t *all = counts->of, area = tl_grid_area(&method->made->grid);
    const bool is_shown[COUNTERS] = {[COUNT_REPAIRED] = true,
                                     [COUNT_ZINGERS] = set->zingers,
                                     [COUNT_DEAD_STRIPES] = set->rings,
                                     [COUNT_LARGE_STRIPES] = set->rings,
                                     [COUNT_CLAMPED] = volume_type(set) != TL_F32};
    for (int i = 0; i < COUNTERS; i++)
        if (is_shown[i])
            job_report(work, "{sI}", counter_name(i), (json_int_t)all[i]);
    if (is_analytic(set->method)) {
        job_add_seconds(work, "filter", method->totals.filter_seconds);
        job_add_seconds(work, "backproject", method->totals.backproject_seconds);
    } else {
        report_iterations(&method->totals, all, work);
    }
    warn_of_repairs(work, suspect_repairs(counts, mask), all[COUNT_SAMPLES]);
    if (volume_type(set) != TL_F32)
        report_range(work, counts,
                     (set->slices.end - set->slices.first) * area * tl_max(work->volumes, 1));
}
