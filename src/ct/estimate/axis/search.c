/* Finding the axis: a search over the whole width and a fit, in each sense of rotation. */
#include "ct/estimate/axis/search.h"
#include "core/array.h"
#include "ct/estimate/axis/centroid.h"
#include "ct/estimate/axis/fit.h"
#include "ct/estimate/axis/opposites.h"
#include "ct/estimate/axis/sharp_edges.h"
#include "ct/estimate/axis/wide_seam.h"
#include <inttypes.h>

enum { FEWEST_COLUMNS = 8, FEWEST_LEAN_ROWS = 5, SEARCHED_ROWS = 5, FAN_ROUNDS = 3 };
static const double WORST_MISMATCH = 0.75, SHOWING_SHARE = 0.2, WIDE_OVERLAP_SHARE = 0.2;
/* A lean is known if its error at the detector's ends is within KNOWN_LEAN_COLUMNS, or within
 * CLEAR_LEAN_COLUMNS if it is clearly better than no lean. */
static const double KNOWN_LEAN_COLUMNS = 0.5, CLEAR_LEAN_COLUMNS = 2;
static const double CLEAR_ERRORS = 4, CHANCE_ERRORS = 2;
/* Uneven gains show as a mismatch of the mean view, of at least this size and this share of that of
 * single views. They err alike in all views, which makes a fit's errors so much larger. */
static const double LEAST_PATTERN = 0.002, PATTERN_SHARE = 0.2, PATTERN_ERRORS = 3;
static const double HARMLESS_COLUMNS = 0.1; /* a lean's error at the detector's ends */
static const double LARGEST_LEAN_RAD = 10 * M_PI / 180;
/* One sense of rotation wins if the ratio of the mismatches is below these. A short scan needs a
 * wider margin, since its two senses pair different rays. */
static const double BETTER_FULL_TURN = 0.9, BETTER_SHORT_SCAN = 0.75, NO_MISMATCH = 3e-4;
static const double PLAINLY_BETTER = 0.4; /* below this ratio, the other sense is not fitted */
/* The two senses interpolate between other views, which alone can change a mismatch by so much. */
static const double FAINT_GAIN = 0.004;
/* The ends of a half turn are extrapolated poorly over a wider gap. */
static const double WIDE_SEAM_RAD = 3 * M_PI / 180;
static const double NOISY_COLUMNS = 0.15; /* with a larger error, centroids may do better */
static const double FLAT_CONE_RAD = 1 * M_PI / 180; /* rows within it count as slices */

typedef struct finder {
    tl_ct_geometry geometry;
    tl_opposites opposites;
    tl_axis_problem problem;
    double searched_column; /* what the last search gave, before any fit */
    tl_progress progress;   /* the part that remains */
} finder;

typedef struct outcome {
    tl_axis_fit fit, leaning; /* the second has its own lean, even if that is not known */
    bool knows_lean;
} outcome;

/* The number of searches and fits is not known beforehand, so each takes a share of the rest. */
static tl_status begin_step(finder *work, tl_error *error) {
    const tl_progress before = work->progress;
    work->progress = tl_progress_part(&before, 0.25, 1);
    return tl_progress_tell(&before, 0, error);
}

/* Measures how much a row varies, over steps long enough that noise counts little. */
static double contrast_of(const tl_line_pairs *pairs, int row) {
    const int step = (int)tl_max(1, pairs->columns / 32);
    double sum = 0;
    for (int line = 0; line < 2 * pairs->angles; line++) {
        const float *values = tl_line_of(pairs, line / 2, row, line % 2);
        for (int i = step; i < pairs->columns; i += step) {
            const double rise = values[i] - values[i - step];
            sum += isnan(rise) ? 0 : rise * rise;
        }
    }
    return sum;
}

/* Centers `count` rows on the row nearest the mid-plane that shows an object, and returns the
 * first. */
static int choose_rows(const tl_axis_problem *problem, int count) {
    const tl_line_pairs *pairs = problem->pairs;
    double most = 0, nearest = INFINITY;
    int best = 0;
    for (int row = 0; row < pairs->rows; row++)
        most = fmax(most, contrast_of(pairs, row));
    for (int row = 0; row < pairs->rows; row++) {
        const double height = fabs(problem->top + row * problem->row_step);
        if (height < nearest && contrast_of(pairs, row) >= SHOWING_SHARE * most)
            nearest = height, best = row;
    }
    return (int)tl_min(tl_max(best - count / 2, 0), pairs->rows - count);
}

/* Which rays of a fan are opposite depends a little on the axis, so the search repeats until the
 * axis stops moving. */
static tl_status search(finder *work, double sense, tl_axis *axis, double *mismatch,
                        tl_error *error) {
    const tl_line_pairs *pairs = &work->opposites.pairs;
    const bool is_cone = work->problem.is_cone;
    const int rows = is_cone ? (int)tl_min(SEARCHED_ROWS, pairs->rows) : pairs->rows;
    tl_mirror found = {.column = 0.5 * (pairs->columns - 1)};
    int first = 0;
    TL_TRY(begin_step(work, error));
    for (int round = 0; round < FAN_ROUNDS; round++) {
        const double assumed = found.column;
        tl_opposites_pair(&work->opposites, assumed, sense);
        first = is_cone ? choose_rows(&work->problem, rows) : 0;
        TL_TRY(tl_mirror_find(pairs, first, rows, &found, error));
        if (work->geometry.beam == TL_BEAM_PARALLEL ||
            fabs(found.column - assumed) < 0.01 * pairs->columns)
            break;
    }
    const double height = work->problem.top + (first + 0.5 * (rows - 1)) * work->problem.row_step;
    work->searched_column = found.column;
    axis->column = found.column - height * tan(axis->lean_rad);
    *mismatch = found.mismatch;
    return TL_OK;
}

/* A short scan has biases that its standard error may not show, so its lean must be well beyond
 * that error. */
static bool knows_lean(const finder *work, const tl_axis_fit *fit) {
    const tl_ct_geometry *geometry = &work->geometry;
    const double height = (double)geometry->rows * geometry->row_pitch_mm / geometry->pitch_mm;
    const double reach = 0.5 * fmax(height, (double)geometry->columns);
    const double change_rad = fabs(fit->axis.lean_rad - geometry->lean_rad);
    const bool is_visible = change_rad * reach > KNOWN_LEAN_COLUMNS / 2;
    const bool is_clear = is_visible && change_rad > CLEAR_ERRORS * fit->error.lean_rad;
    const bool is_chance = is_visible && change_rad < CHANCE_ERRORS * fit->error.lean_rad;
    const bool is_unbiased = work->opposites.pairs.is_full_turn && !fit->is_round;
    return change_rad < LARGEST_LEAN_RAD && (is_clear || (is_unbiased && !is_chance)) &&
           fit->error.lean_rad * reach < (is_clear ? CLEAR_LEAN_COLUMNS : KNOWN_LEAN_COLUMNS);
}

static tl_status fit_freely(finder *work, const tl_line_pairs *pairs, tl_axis guess, outcome *found,
                            tl_error *error) {
    tl_axis_problem problem = work->problem;
    problem.pairs = pairs;
    TL_TRY(begin_step(work, error));
    return tl_axis_refine(&problem, guess, &found->leaning, error);
}

/* If the data do not determine the lean, it stays as it was given. */
static tl_status settle_lean(finder *work, const tl_line_pairs *pairs, tl_axis guess,
                             outcome *found, tl_error *error) {
    tl_axis_problem problem = work->problem;
    found->fit = found->leaning;
    found->knows_lean = problem.frees_lean && knows_lean(work, &found->fit);
    if (!problem.frees_lean || found->knows_lean)
        return TL_OK;
    problem.pairs = pairs;
    problem.frees_lean = false;
    guess.lean_rad = work->geometry.lean_rad;
    return tl_axis_refine(&problem, guess, &found->fit, error);
}

static tl_status fit_in_sense(finder *work, double sense, tl_axis guess, outcome *found,
                              tl_error *error) {
    tl_opposites_pair(&work->opposites, guess.column, sense);
    TL_TRY(fit_freely(work, &work->opposites.pairs, guess, found, error));
    return settle_lean(work, &work->opposites.pairs, guess, found, error);
}

/* What moves from view to view is free of the detector's gains, but a round object has none of it.
 * Then the fit to the whole views stands, with its true errors. */
static tl_status fit_past_gains(finder *work, const tl_line_pairs *mean, outcome *found,
                                tl_error *error) {
    const tl_line_pairs *pairs = &work->opposites.pairs;
    const tl_axis guess = {found->fit.axis.column, work->geometry.lean_rad};
    outcome moving;
    tl_opposites_add_mean(&work->opposites, mean, -1);
    TL_TRY(fit_freely(work, pairs, found->fit.axis, &moving, error));
    if (moving.leaning.least_mismatch < WORST_MISMATCH &&
        moving.leaning.doubt < PATTERN_ERRORS * found->leaning.doubt) {
        TL_TRY(settle_lean(work, pairs, guess, &moving, error));
        moving.fit.least_mismatch = fmin(moving.fit.least_mismatch, found->fit.least_mismatch);
        *found = moving;
        return TL_OK;
    }
    tl_opposites_add_mean(&work->opposites, mean, 1);
    found->leaning.error.lean_rad *= PATTERN_ERRORS;
    return found->knows_lean ? settle_lean(work, pairs, guess, found, error) : TL_OK;
}

/* Gains hardly ever cancel a true lean, so a fit that finds none may be looser. */
static bool stands_despite_gains(const finder *work, const tl_axis_fit *fit) {
    const double reach = 0.5 * (double)work->geometry.columns;
    const bool is_upright =
        fabs(fit->axis.lean_rad - work->geometry.lean_rad) * reach < HARMLESS_COLUMNS;
    return PATTERN_ERRORS * fit->error.lean_rad * reach <
           (is_upright ? KNOWN_LEAN_COLUMNS / 2 : HARMLESS_COLUMNS);
}

/* The mean view of a full turn is its own mirror image even far from the mid-plane, where opposite
 * rays are not. It also holds every fault of the detector, so it is used only with a wide overlap,
 * and only if it fits clearly better. `sense` is that of the finding. */
static tl_status heed_mean_view(finder *work, const tl_line_pairs *mean, double sense,
                                outcome *found, tl_error *error) {
    const bool is_wide = tl_axis_reach(&work->problem, found->fit.axis) >=
                         WIDE_OVERLAP_SHARE * (double)work->geometry.columns;
    outcome other;
    TL_TRY(fit_freely(work, mean, found->fit.axis, &other, error));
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
    TL_TRY(settle_lean(work, mean, found->fit.axis, &other, error));
    if (other.knows_lean != found->knows_lean ? other.knows_lean
                                              : 2 * other.fit.doubt < found->fit.doubt)
        *found = other;
    return TL_OK;
}

static tl_status try_mean_view(finder *work, double sense, outcome *found, tl_error *error) {
    tl_line_pairs mean;
    if (!work->opposites.orbit.is_closed || !(found->fit.least_mismatch < WORST_MISMATCH))
        return TL_OK;
    TL_TRY(tl_opposites_mean(&work->opposites, &mean, error));
    const tl_status status = heed_mean_view(work, &mean, sense, found, error);
    free(mean.lines);
    return status;
}

/* Returns the logarithm of how much better `other` matches, beyond chance, at the most decisive
 * scale. Scales that disagree cancel. */
static double advantage(const tl_axis_fit *one, const tl_axis_fit *other) {
    double most = 0, least = 0;
    for (int scale = 0; scale < TL_AXIS_SCALES; scale++) {
        const double samples = fmin(one->samples[scale], other->samples[scale]);
        if (samples == 0)
            continue;
        const double chance = 10 / sqrt(samples);
        const double ratio =
            log((one->mismatch[scale] + NO_MISMATCH) / (other->mismatch[scale] + NO_MISMATCH));
        if (fabs(one->mismatch[scale] - other->mismatch[scale]) < FAINT_GAIN &&
            fabs(ratio) < -log(PLAINLY_BETTER))
            continue;
        most = fmax(most, ratio - chance);
        least = fmin(least, ratio + chance);
    }
    return most + least;
}

/* Chooses the sense of rotation, from a search in each. The sense that matches worse is also tried
 * at the other's axis, so that a failed search does not decide the result. */
static tl_status choose_sense(finder *work, outcome both[2], tl_ct_axis *center, tl_error *error) {
    const bool is_full_turn = work->opposites.pairs.is_full_turn;
    const int best = both[1].fit.least_mismatch < both[0].fit.least_mismatch;
    outcome *better = &both[best], *worse = &both[!best], again;
    center->knows_sense = is_full_turn && better->fit.least_mismatch + 10 * NO_MISMATCH <
                                              PLAINLY_BETTER * worse->fit.least_mismatch;
    center->reversed = center->knows_sense && best;
    TL_TRY(fit_in_sense(work, best ? -1 : 1, better->fit.axis, better, error));
    if (center->knows_sense)
        return TL_OK;
    const bool is_apart = fabs(worse->fit.axis.column - better->fit.axis.column) > 1;
    TL_TRY(fit_in_sense(work, best ? 1 : -1, worse->fit.axis, worse, error));
    if (is_apart) {
        TL_TRY(fit_in_sense(work, best ? 1 : -1, better->fit.axis, &again, error));
        if (again.fit.least_mismatch < worse->fit.least_mismatch || is_full_turn)
            *worse = again;
    }
    const double gain = advantage(&both[0].fit, &both[1].fit);
    center->knows_sense = fabs(gain) > -log(is_full_turn ? BETTER_FULL_TURN : BETTER_SHORT_SCAN);
    center->reversed = center->knows_sense && gain > 0;
    return TL_OK;
}

/* The search gives no error, so a noisy seam takes that of a fit, and their disagreement. */
static tl_status find_seam_error(finder *work, tl_axis_fit *searched, tl_error *error) {
    outcome fitted;
    TL_TRY(fit_in_sense(work, 1, searched->axis, &fitted, error));
    searched->error.column =
        fmin(hypot(fitted.fit.error.column, (fitted.fit.axis.column - searched->axis.column) / 2),
             (double)work->geometry.columns);
    return TL_OK;
}

static tl_status find(finder *work, tl_ct_axis *center, tl_error *error) {
    const bool is_seam = work->opposites.is_seam, searches = work->problem.frees_column;
    const int senses = work->geometry.beam == TL_BEAM_PARALLEL || is_seam ? 1 : 2;
    outcome both[2] = {{.fit.axis = {work->geometry.center_column, work->geometry.lean_rad}}};
    both[1] = both[0];
    for (int i = 0; searches && i < senses; i++)
        TL_TRY(search(work, i ? -1 : 1, &both[i].fit.axis, &both[i].fit.least_mismatch, error));
    /* With only one pair in each row, the search's mean over all scales is steadier than a fit. */
    if (senses == 2)
        TL_TRY(choose_sense(work, both, center, error));
    else if (!is_seam || !searches || work->problem.is_cone)
        TL_TRY(fit_in_sense(work, 1, both[0].fit.axis, &both[0], error));
    else if (tl_seam_is_wide(&work->opposites))
        TL_TRY(tl_axis_across_seam(&work->opposites, &both[0].fit, error));
    else if (tl_axis_matches_poorly(work->geometry.beam, 2 * both[0].fit.least_mismatch))
        TL_TRY(find_seam_error(work, &both[0].fit, error));
    else
        TL_TRY(tl_axis_past_sharp_edges(&work->opposites.pairs, &both[0].fit, error));
    outcome found = both[center->reversed];
    if (work->problem.is_cone && (searches || work->problem.frees_lean))
        TL_TRY(try_mean_view(work, center->reversed ? -1 : 1, &found, error));
    const tl_axis_fit *fit = &found.fit;
    if (work->problem.frees_column &&
        !(fit->least_mismatch < WORST_MISMATCH && isfinite(fit->error.column) &&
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
static tl_status find_elsewhere(finder *work, tl_status matched, tl_ct_axis *axis,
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

static tl_status pose_problem(finder *work, const tl_axis_bins *bins,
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
static tl_status try_centroids(const finder *work, const tl_array *integrals, tl_status matched,
                               tl_ct_axis *axis, tl_error *error) {
    const tl_opposites *opposites = &work->opposites;
    const bool is_weak = axis->doubtful || axis->column_error > NOISY_COLUMNS ||
                         opposites->orbit.widest_gap_rad > M_PI + WIDE_SEAM_RAD;
    if (!work->problem.frees_column || opposites->pairs.is_full_turn ||
        (matched == TL_OK ? !is_weak : matched != TL_ERROR_UNSUPPORTED && matched != TL_ERROR_DATA))
        return matched;
    const tl_array rows = flat_rows(&work->problem, integrals);
    tl_ct_axis other;
    TL_TRY(tl_axis_from_centroids(&work->geometry, &rows, &other, error));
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
    finder work = {*geometry, .progress = *progress};
    tl_status status;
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
