/* Finding the axis: which searches and fits suit the scan, and which of their results stands. */
#include "ct/estimate/axis/search.h"
#include "core/array.h"
#include "ct/estimate/axis/centroid.h"
#include "ct/estimate/axis/first_guess.h"
#include "ct/estimate/axis/mean_view.h"
#include "ct/estimate/axis/sense.h"
#include "ct/estimate/axis/sharp_edges.h"
#include "ct/estimate/axis/wide_seam.h"
#include <inttypes.h>

enum { FEWEST_COLUMNS = 8, FEWEST_LEAN_ROWS = 5 };
/* The ends of a half turn are extrapolated poorly over a wider gap. */
static const double WIDE_SEAM_RAD = 3 * M_PI / 180;
static const double NOISY_COLUMNS = 0.15; /* with a larger error, centroids may do better */
static const double FLAT_CONE_RAD = 1 * M_PI / 180; /* rows within it count as slices */

/* The search gives no error, so a noisy seam takes that of a fit, and their disagreement. */
static tl_status find_seam_error(tl_axis_finder *work, tl_axis_fit *searched, tl_error *error) {
    tl_axis_outcome fitted;
    TL_TRY(tl_axis_fit_in_sense(work, 1, searched->axis, &fitted, error));
    searched->error.column =
        fmin(hypot(fitted.fit.error.column, (fitted.fit.axis.column - searched->axis.column) / 2),
             (double)work->geometry.columns);
    return TL_OK;
}

static tl_status find(tl_axis_finder *work, tl_ct_axis *center, tl_error *error) {
    const bool is_seam = work->opposites.is_seam, searches = work->problem.frees_column;
    const int senses = is_seam ? 1 : work->senses;
    tl_axis_outcome both[2] = {
        {.fit.axis = {work->geometry.center_column, work->geometry.lean_rad}}};
    both[1] = both[0];
    for (int i = 0; searches && i < senses; i++)
        TL_TRY(
            tl_axis_guess(work, i ? -1 : 1, &both[i].fit.axis, &both[i].fit.least_mismatch, error));
    /* With only one pair in each row, the search's mean over all scales is steadier than a fit. */
    if (senses == 2)
        TL_TRY(tl_axis_choose_sense(work, both, center, error));
    else if (!is_seam || !searches || work->problem.is_cone)
        TL_TRY(tl_axis_fit_in_sense(work, 1, both[0].fit.axis, &both[0], error));
    else if (tl_seam_is_wide(&work->opposites))
        TL_TRY(tl_axis_across_seam(&work->opposites, &both[0].fit, error));
    else if (tl_axis_matches_poorly(work->geometry.beam, 2 * both[0].fit.least_mismatch))
        TL_TRY(find_seam_error(work, &both[0].fit, error));
    else
        TL_TRY(tl_axis_past_sharp_edges(&work->opposites.pairs, &both[0].fit, error));
    tl_axis_outcome found = both[center->reversed];
    if (work->problem.is_cone && (searches || work->problem.frees_lean))
        TL_TRY(tl_axis_try_mean_view(work, center->reversed ? -1 : 1, &found, error));
    const tl_axis_fit *fit = &found.fit;
    if (work->problem.frees_column &&
        !(fit->least_mismatch < TL_AXIS_WORST_MISMATCH && isfinite(fit->error.column) &&
          fit->axis.column >= 0 && fit->axis.column <= (double)work->geometry.columns - 1))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "opposite rays match about no column: the rows are empty or all noise, or "
                       "the angles are wrong");
    center->center_column = fit->axis.column;
    center->column_error = fit->error.column;
    center->mismatch = fit->least_mismatch;
    center->doubtful = tl_axis_matches_poorly(work->geometry.beam, center->mismatch) ||
                       center->column_error > TL_AXIS_DOUBTFUL_COLUMNS;
    center->knows_lean = found.knows_lean;
    center->lean_rad = fit->axis.lean_rad;
    center->lean_error_rad = fit->error.lean_rad;
    return TL_OK;
}

/* The overlap of an offset detector may hold so little that the object's far wall wins the search,
 * as a rough mirror image of itself. `matched` is what that search came to. */
static tl_status find_elsewhere(tl_axis_finder *work, tl_status matched, tl_ct_axis *axis,
                                tl_error *error) {
    const bool is_poor = matched == TL_OK
                             ? tl_axis_matches_poorly(work->geometry.beam, axis->mismatch)
                             : matched == TL_ERROR_DATA;
    if (!is_poor || !work->opposites.pairs.may_be_offset || !work->problem.frees_column)
        return matched;
    tl_ct_axis other = tl_ct_axis_default();
    tl_error why;
    work->opposites.pairs.refuted_column = work->searched_column;
    const tl_status status = find(work, &other, &why);
    if (status != TL_OK && status != TL_ERROR_DATA)
        return TL_FAIL(error, status, "%s", why.message);
    if (status != TL_OK || other.doubtful ||
        (matched == TL_OK && 2 * other.mismatch > axis->mismatch))
        return matched;
    *axis = other;
    return TL_OK;
}

static tl_status pose_problem(tl_axis_finder *work, const tl_axis_bins *bins,
                              const tl_ct_axis_options *options, tl_error *error) {
    const tl_ct_geometry *geometry = &work->geometry;
    const int64_t rows = bins->count;
    work->problem = (tl_axis_problem){&work->opposites.pairs, .row_step = 1, .distance = 1,
                                      .frees_column = !options->keeps_column};
    if (geometry->beam != TL_BEAM_CONE)
        return TL_OK;
    const int64_t left = bins->first_row < 0 ? 0 : geometry->rows - bins->first_row;
    if (rows > left || tl_times(rows, bins->height) > left)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " bins of %" PRId64 " rows from row %" PRId64
                       " do not lie within the detector's %" PRId64,
                       rows, bins->height, bins->first_row, geometry->rows);
    const double aspect = geometry->row_pitch_mm / geometry->pitch_mm;
    const double binned = bins->height ? (double)bins->height : (double)left / (double)rows;
    work->problem.top =
        aspect * ((double)bins->first_row + (binned - 1) / 2 - geometry->center_row);
    work->problem.row_step = aspect * binned;
    work->problem.is_cone = true;
    work->problem.yaw_rad = geometry->yaw_rad;
    work->problem.distance = geometry->source_detector_mm / geometry->pitch_mm;
    work->problem.frees_lean = !options->keeps_lean && rows >= FEWEST_LEAN_ROWS;
    return TL_OK;
}

/* Only the rows of a cone that are next to its mid-plane are slices. */
static tl_array flat_rows(const tl_axis_problem *problem, const tl_array *integrals) {
    if (!problem->is_cone)
        return *integrals;
    const double reach = fmax(FLAT_CONE_RAD * problem->distance, problem->row_step);
    const double rows = (double)integrals->shape[1];
    const double first = fmin(fmax(ceil((-reach - problem->top) / problem->row_step), 0), rows);
    const double end = fmin(floor((reach - problem->top) / problem->row_step) + 1, rows);
    return tl_array_range(integrals, 1, (int64_t)first, (int64_t)fmax(end - first, 0));
}

/* Takes the axis from the centroids where few rays or none have an opposite, if that is firmer.
 * `matched` is what the search for opposite rays came to. */
static tl_status try_centroids(const tl_axis_finder *work, const tl_array *integrals,
                               tl_status matched, tl_ct_axis *axis, tl_error *error) {
    const tl_opposites *opposites = &work->opposites;
    const bool is_weak = axis->doubtful || axis->column_error > NOISY_COLUMNS ||
                         opposites->orbit.widest_gap_rad > M_PI + WIDE_SEAM_RAD;
    if (!work->problem.frees_column || opposites->pairs.is_full_turn ||
        (matched == TL_OK ? !is_weak : matched != TL_ERROR_UNSUPPORTED && matched != TL_ERROR_DATA))
        return matched;
    const tl_array rows = flat_rows(&work->problem, integrals);
    tl_ct_axis other;
    TL_TRY(tl_axis_from_centroids(&work->geometry, &rows, work->senses, &other, error));
    other.doubtful = other.column_error > TL_AXIS_DOUBTFUL_COLUMNS;
    if (matched != TL_OK                            ? other.column_error > TL_AXIS_LOOSEST_COLUMNS
        : axis->column_error > 0 && !axis->doubtful ? other.column_error > axis->column_error
                                                    : other.doubtful)
        return matched;
    *axis = other;
    return TL_OK;
}

tl_status tl_axis_expect_geometry(const tl_ct_geometry *geometry, tl_error *error) {
    if (geometry->vectors)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "vectors place the axis themselves");
    if (geometry->columns < FEWEST_COLUMNS)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "%" PRId64 " columns are too few to find the axis", geometry->columns);
    return TL_OK;
}

tl_status tl_axis_search(const tl_ct_geometry *geometry, const tl_array *integrals,
                         const tl_axis_bins *bins, const tl_ct_axis_options *options,
                         const tl_progress *progress, tl_ct_axis *axis, tl_error *error) {
    tl_axis_finder work = {*geometry, .progress = *progress};
    tl_status status;
    work.senses = geometry->beam == TL_BEAM_PARALLEL || options->keeps_sense ? 1 : 2;
    *axis = tl_ct_axis_default();
    TL_TRY(pose_problem(&work, bins, options, error));
    status = tl_opposites_make(&work.opposites, &work.geometry, integrals, error);
    if (status == TL_OK) {
        work.problem.contrast = tl_opposites_contrast(&work.opposites);
        status = find_elsewhere(&work, find(&work, axis, error), axis, error);
    }
    TL_STEP(try_centroids(&work, integrals, status, axis, error));
    status = tl_progress_tell(progress, 1, error);
done:
    tl_opposites_free(&work.opposites);
    return status;
}
