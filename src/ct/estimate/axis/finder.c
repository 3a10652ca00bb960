/* Fitting the axis, and keeping its lean only if the data determine it. */
#include "ct/estimate/axis/finder.h"

/* A lean that is clearly better than none may have this error at the detector's ends. */
static const double CLEAR_LEAN_COLUMNS = 2;
static const double CLEAR_ERRORS = 4, CHANCE_ERRORS = 2;
static const double LARGEST_LEAN_RAD = 10 * M_PI / 180;

tl_status tl_axis_begin_step(tl_axis_finder *work, tl_error *error) {
    const tl_progress before = work->progress;
    work->progress = tl_progress_part(&before, 0.25, 1);
    return tl_progress_tell(&before, 0, error);
}

/* A short scan has biases that its standard error may not show, so its lean must be well beyond
 * that error. */
static bool knows_lean(const tl_axis_finder *work, const tl_axis_fit *fit) {
    const tl_ct_geometry *geometry = &work->geometry;
    const double height = (double)geometry->rows * geometry->row_pitch_mm / geometry->pitch_mm;
    const double reach = 0.5 * fmax(height, (double)geometry->columns);
    const double change_rad = fabs(fit->axis.lean_rad - geometry->lean_rad);
    const bool is_visible = change_rad * reach > TL_AXIS_KNOWN_LEAN_COLUMNS / 2;
    const bool is_clear = is_visible && change_rad > CLEAR_ERRORS * fit->error.lean_rad;
    const bool is_chance = is_visible && change_rad < CHANCE_ERRORS * fit->error.lean_rad;
    const bool is_unbiased = work->opposites.pairs.is_full_turn && !fit->is_round;
    return change_rad < LARGEST_LEAN_RAD && (is_clear || (is_unbiased && !is_chance)) &&
           fit->error.lean_rad * reach <
               (is_clear ? CLEAR_LEAN_COLUMNS : TL_AXIS_KNOWN_LEAN_COLUMNS);
}

tl_status tl_axis_fit_freely(tl_axis_finder *work, const tl_line_pairs *pairs, tl_axis guess,
                             tl_axis_outcome *found, tl_error *error) {
    tl_axis_problem problem = work->problem;
    problem.pairs = pairs;
    TL_TRY(tl_axis_begin_step(work, error));
    return tl_axis_refine(&problem, guess, &found->leaning, error);
}

tl_status tl_axis_settle_lean(tl_axis_finder *work, const tl_line_pairs *pairs, tl_axis guess,
                              tl_axis_outcome *found, tl_error *error) {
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

tl_status tl_axis_fit_in_sense(tl_axis_finder *work, double sense, tl_axis guess,
                               tl_axis_outcome *found, tl_error *error) {
    tl_opposites_pair(&work->opposites, guess.column, sense);
    TL_TRY(tl_axis_fit_freely(work, &work->opposites.pairs, guess, found, error));
    return tl_axis_settle_lean(work, &work->opposites.pairs, guess, found, error);
}
