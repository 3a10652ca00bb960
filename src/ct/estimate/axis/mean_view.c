/* The mean view shows the axis far from the mid-plane, and also the detector's uneven gains. */
#include "ct/estimate/axis/mean_view.h"

static const double WIDE_OVERLAP_SHARE = 0.2;
/* Uneven gains show as a mismatch of the mean view, of at least this size and this share of that of
 * single views. They err alike in all views, which makes a fit's errors so much larger. */
static const double LEAST_PATTERN = 0.002, PATTERN_SHARE = 0.2, PATTERN_ERRORS = 3;
static const double HARMLESS_COLUMNS = 0.1; /* a lean's error at the detector's ends */

/* What moves from view to view is free of the detector's gains, but a round object has none of it.
 * Then the fit to the whole views stands, with its true errors. */
static tl_status fit_past_gains(tl_axis_finder *work, const tl_line_pairs *mean,
                                tl_axis_outcome *found, tl_error *error) {
    const tl_line_pairs *pairs = &work->opposites.pairs;
    const tl_axis guess = {found->fit.axis.column, work->geometry.lean_rad};
    tl_axis_outcome moving;
    tl_opposites_add_mean(&work->opposites, mean, -1);
    TL_TRY(tl_axis_fit_freely(work, pairs, found->fit.axis, &moving, error));
    if (moving.leaning.least_mismatch < TL_AXIS_WORST_MISMATCH &&
        moving.leaning.doubt < PATTERN_ERRORS * found->leaning.doubt) {
        TL_TRY(tl_axis_settle_lean(work, pairs, guess, &moving, error));
        moving.fit.least_mismatch = fmin(moving.fit.least_mismatch, found->fit.least_mismatch);
        *found = moving;
        return TL_OK;
    }
    tl_opposites_add_mean(&work->opposites, mean, 1);
    found->leaning.error.lean_rad *= PATTERN_ERRORS;
    return found->knows_lean ? tl_axis_settle_lean(work, pairs, guess, found, error) : TL_OK;
}

/* Gains hardly ever cancel a true lean, so a fit that finds none may be looser. */
static bool stands_despite_gains(const tl_axis_finder *work, const tl_axis_fit *fit) {
    const double reach = 0.5 * (double)work->geometry.columns;
    const bool is_upright =
        fabs(fit->axis.lean_rad - work->geometry.lean_rad) * reach < HARMLESS_COLUMNS;
    return PATTERN_ERRORS * fit->error.lean_rad * reach <
           (is_upright ? TL_AXIS_KNOWN_LEAN_COLUMNS / 2 : HARMLESS_COLUMNS);
}

/* The mean view of a full turn is its own mirror image even far from the mid-plane, where opposite
 * rays are not. It also holds every fault of the detector, so it is used only with a wide overlap,
 * and only if it fits clearly better. `sense` is that of the finding. */
static tl_status heed_mean_view(tl_axis_finder *work, const tl_line_pairs *mean, double sense,
                                tl_axis_outcome *found, tl_error *error) {
    const bool is_wide = tl_axis_reach(&work->problem, found->fit.axis) >=
                         WIDE_OVERLAP_SHARE * (double)work->geometry.columns;
    tl_axis_outcome other;
    TL_TRY(tl_axis_fit_freely(work, mean, found->fit.axis, &other, error));
    if (work->problem.frees_lean &&
        other.leaning.mismatch[0] >
            fmax(LEAST_PATTERN, PATTERN_SHARE * found->leaning.mismatch[0])) {
        if (stands_despite_gains(work, &found->leaning))
            return TL_OK;
        tl_opposites_pair(&work->opposites, found->fit.axis.column, sense);
        return fit_past_gains(work, mean, found, error);
    }
    if (!is_wide)
        return TL_OK;
    TL_TRY(tl_axis_settle_lean(work, mean, found->fit.axis, &other, error));
    if (other.knows_lean != found->knows_lean ? other.knows_lean
                                              : 2 * other.fit.doubt < found->fit.doubt)
        *found = other;
    return TL_OK;
}

tl_status tl_axis_try_mean_view(tl_axis_finder *work, double sense, tl_axis_outcome *found,
                                tl_error *error) {
    tl_line_pairs mean;
    if (!work->opposites.orbit.is_closed || !(found->fit.least_mismatch < TL_AXIS_WORST_MISMATCH))
        return TL_OK;
    TL_TRY(tl_opposites_mean(&work->opposites, &mean, error));
    const tl_status status = heed_mean_view(work, &mean, sense, found, error);
    free(mean.lines);
    return status;
}
