/* Choosing a range that holds every voxel. It depends only on the trial slices and on the volume's
 * extremes, so it is the same for any slabs, ranks and interruptions. */
#include "job/ct/volume_range.h"
#include "core/sizes.h"
#include "job/ct/volume_values.h"

/* The room that is left for the slices not tried, in spans of those that were. What they miss is
 * more often denser than fainter. Together these cost less than one bit. */
static const double MARGIN_BELOW = 0.3, MARGIN_ABOVE = 0.6;
/* A span below this share of the values would be lost in the rounding of float32. */
static const double LEAST_SPAN = 0.05;

static int64_t slice_count(const settings *set) {
    return set->slices.end - set->slices.first;
}

static int64_t trial_count(const settings *set, bool is_whole) {
    return is_whole ? slice_count(set) : tl_min(MOST_TRIALS, slice_count(set));
}

int64_t volume_trials(const settings *set, bool is_whole) {
    return volume_type(set) == TL_F32 || set->range.numbers.count ? 0 : trial_count(set, is_whole);
}

int64_t volume_trial_slice(const settings *set, int64_t trial, int64_t trials) {
    return (2 * trial + 1) * slice_count(set) / (2 * trials);
}

/* The ends are round numbers, so that the recorded range gives the same volume again. Hounsfield
 * units that fit in i16 are stored as they are. */
static numbers_or_text range_for(const settings *set, const counters *seen, bool has_margins) {
    const value_span values = counted_span(seen);
    if (volume_type(set) == TL_I16 && IS_SET(set, hounsfield) && values.low >= INT16_MIN &&
        values.high <= INT16_MAX)
        return two_numbers(INT16_MIN, INT16_MAX);
    const double largest = fmax(fabs(values.low), fabs(values.high));
    if (largest < 1e-30)
        return two_numbers(-largest, 1);
    const double span = fmax(values.high - values.low, LEAST_SPAN * largest);
    const double low = values.low - (has_margins ? MARGIN_BELOW * span : 0);
    const double high = values.low + span + (has_margins ? MARGIN_ABOVE * span : 0);
    const double unit = pow(10, floor(log10(span)) - 2);
    return two_numbers(floor(low / unit - 0.01) * unit, ceil(high / unit + 0.01) * unit);
}

static bool widen(settings *set, const counters *totals) {
    const double *ends = set->range.numbers.values;
    const value_span values = counted_span(totals);
    if (set->origin.range != ORIGIN_FOUND || !totals->of[COUNT_HIGHEST] ||
        (values.low >= ends[0] && values.high <= ends[1]))
        return false;
    SETTLE(set, range, ORIGIN_FOUND, range_for(set, totals, false));
    return true;
}

static tl_status measure(const settings *set, const volume_slices *slices, int64_t trials,
                         counters *seen, tl_error *error) {
    for (int64_t i = 0; i < trials; i++) {
        float *slice;
        TL_TRY(slices->get(slices->user, volume_trial_slice(set, i, trials), &slice, error));
        volume_measure(set, slice, slices->grid, seen);
    }
    return TL_OK;
}

tl_status volume_choose_range(job *work, const volume_slices *slices, int64_t trials,
                              tl_error *error) {
    settings *set = &work->settings;
    const bool are_few = trials < slice_count(set);
    counters seen = {0};
    TL_TRY(measure(set, slices, trials, &seen, error));
    SETTLE(set, range, ORIGIN_FOUND, range_for(set, &seen, are_few));
    if (are_few && slices->are_computed) {
        TL_TRY(measure(set, slices, slice_count(set), &seen, error));
        widen(set, &seen);
    }
    return TL_OK;
}

bool volume_range_is_provisional(const settings *set, bool is_whole) {
    return set->origin.range == ORIGIN_FOUND && trial_count(set, is_whole) < slice_count(set);
}

bool volume_widen_range(job *work, const counters *totals) {
    const value_span values = counted_span(totals);
    if (!widen(&work->settings, totals))
        return false;
    job_note(work,
             "the values run from %.4g to %.4g, beyond what the trial slices showed, so the slices "
             "were made twice; --range avoids that",
             values.low, values.high);
    return true;
}
