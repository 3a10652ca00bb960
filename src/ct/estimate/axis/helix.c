/* The axis of a helix and the senses of its turn and its table: those at which the rays that were
 * measured twice agree best. */
#include "core/options.h"
#include "ct/estimate/axis/chord_sums.h"
#include "ct/estimate/axis/search.h"
#include "ct/geometry/geometry.h"

enum { ALL_PARTS = -1, FEWEST_CHORDS = 8, FEWEST_FOR_SENSE = 64 };
static const double WORST_MISMATCH = 0.75;
/* An axis near the detector's edge leaves few chords, and those may all be in air. A trial counts
 * if it has these shares of the most chords, and of the largest variance, that any trial has. */
static const double CHORD_SHARE = 0.05, VARIANCE_SHARE = 0.01;
/* The central rays of a symmetric object agree about any column. So a trial also counts only if its
 * misses are under DIP_SHARE of those at DIP_WIDTH of the detector to either side,
 * beyond chance, and if those are at least LEAST_RIM of the variance. */
static const double DIP_SHARE = 0.9, LEAST_RIM = 1e-3, DIP_WIDTH = 1.0 / 32;
/* A reading wins if it leaves under this share of the other's squared misses. Those count as at
 * least ROUNDING of the variance, as interpolation alone leaves so much. */
static const double WINNING_SHARE = 0.7, ROUNDING = 2e-5;

/* Means over the chords of a trial. The variance is within each part, for both ends together. */
typedef struct trial {
    double chords, miss, variance;
} trial;

static trial trial_at(const tl_chord_sums *sums, int reading, int step, int left_out) {
    trial all = {0};
    for (int part = 0; part < TL_CHORD_PARTS; part++) {
        const double chords = tl_sums_of(sums, reading, part, TL_SUM_CHORDS)[step];
        const double values = tl_sums_of(sums, reading, part, TL_SUM_VALUES)[step];
        if (part == left_out || chords == 0)
            continue;
        all.chords += chords;
        all.miss += tl_sums_of(sums, reading, part, TL_SUM_MISSES)[step];
        all.variance +=
            tl_sums_of(sums, reading, part, TL_SUM_SQUARES)[step] - values * values / (2 * chords);
    }
    return (trial){all.chords, all.miss / fmax(all.chords, 1), all.variance / fmax(all.chords, 1)};
}

typedef struct match {
    trial best;
    double mismatch; /* infinite if no trial counts */
    int step;
    double column;
    double span; /* of the columns that match as well as chance can tell */
} match;

/* The lowest point of the parabola through the misses round a step. */
static double refine(const tl_chord_sums *sums, int reading, int step, int left_out) {
    double misses[3];
    for (int moves = 0; step > 0 && step < sums->steps - 1; moves++) {
        for (int i = 0; i < 3; i++)
            misses[i] = trial_at(sums, reading, step - 1 + i, left_out).miss;
        const double bend = misses[0] - 2 * misses[1] + misses[2];
        const double shift = bend > 0 ? (misses[0] - misses[2]) / (2 * bend) : 0;
        if (fabs(shift) <= 0.5 || moves == 2)
            return step + fmin(fmax(shift, -1), 1);
        step += shift > 0 ? 1 : -1;
    }
    return step;
}

/* The trials of one reading, without one part. */
typedef struct curve {
    const tl_chord_sums *sums;
    int reading, left_out;
    trial most;
} curve;

static bool dips(const curve *trials, int step, trial own) {
    const tl_chord_sums *sums = trials->sums;
    const int apart = (int)fmax(DIP_WIDTH * sums->steps, 3);
    const double share = DIP_SHARE / (1 + 5 / sqrt(own.chords));
    for (int side = step - apart; side <= step + apart && !sums->is_narrow; side += 2 * apart)
        if (side < 0 || side >= sums->steps ||
            own.miss + LEAST_RIM * own.variance >=
                share * trial_at(sums, trials->reading, side, trials->left_out).miss)
            return false;
    return true;
}

static double mismatch_at(const curve *trials, int step) {
    const trial own = trial_at(trials->sums, trials->reading, step, trials->left_out);
    return own.chords >= fmax(CHORD_SHARE * trials->most.chords, FEWEST_CHORDS) &&
                   own.variance > fmax(VARIANCE_SHARE * trials->most.variance, 0) &&
                   dips(trials, step, own)
               ? own.miss / own.variance
               : INFINITY;
}

static match best_match(const tl_chord_sums *sums, int reading, int left_out) {
    trial most = {0};
    for (int step = 0; step < sums->steps; step++) {
        const trial own = trial_at(sums, reading, step, left_out);
        most = (trial){fmax(most.chords, own.chords), 0, fmax(most.variance, own.variance)};
    }
    const curve trials = {sums, reading, left_out, most};
    match found = {.mismatch = INFINITY};
    for (int step = 0; step < sums->steps; step++) {
        const double mismatch = mismatch_at(&trials, step);
        if (mismatch < found.mismatch)
            found = (match){trial_at(sums, reading, step, left_out), mismatch, .step = step};
    }
    const double as_good = found.mismatch * (1 + 8 / fmax(found.best.chords, 1)) + 1e-7;
    for (int step = 0; step < sums->steps; step++)
        if (mismatch_at(&trials, step) <= as_good)
            found.span = fmax(found.span, 0.5 * sums->bin * (abs(step - found.step) - 1));
    found.column = tl_column_at_step(sums, refine(sums, reading, found.step, left_out));
    return found;
}

/* By leaving out one part at a time. An object that only one part sees leaves no such check. */
static double column_error(const tl_chord_sums *sums, int reading, const match *whole) {
    double squares = 0;
    for (int part = 0; part < TL_CHORD_PARTS; part++) {
        const match rest = best_match(sums, reading, part);
        if (rest.mismatch < WORST_MISMATCH &&
            rest.best.variance > VARIANCE_SHARE * whole->best.variance)
            squares += (rest.column - whole->column) * (rest.column - whole->column);
    }
    return fmax(sqrt(squares * (TL_CHORD_PARTS - 1) / TL_CHORD_PARTS), whole->span / 2);
}

/* The other reading may have no trial that counts, or none as good as that at the same column. */
static bool beats(const tl_chord_sums *sums, const match *matches, int reading, int other) {
    const match *own = &matches[reading];
    const trial beside = trial_at(sums, other, own->step, ALL_PARTS);
    const double rival = fmin(matches[other].mismatch, beside.miss / beside.variance);
    return own->mismatch < WORST_MISMATCH &&
           fmin(own->best.chords, beside.chords) >= FEWEST_FOR_SENSE &&
           own->mismatch + ROUNDING < WINNING_SHARE * (rival + ROUNDING) &&
           own->best.miss < WINNING_SHARE * beside.miss;
}

/* The scan is taken as it is described unless the other way is clearly better. */
static int choose_reading(const tl_chord_sums *sums, const match *matches, int *knows_sense) {
    int turns[] = {0, TL_TURN_REVERSED};
    for (int i = 0; i < 2; i++)
        if (beats(sums, matches, turns[i] | TL_TABLE_REVERSED, turns[i]))
            turns[i] |= TL_TABLE_REVERSED;
    const bool is_reversed = beats(sums, matches, turns[1], turns[0]);
    *knows_sense = is_reversed || beats(sums, matches, turns[0], turns[1]);
    return turns[is_reversed];
}

static tl_status judge(const tl_ct_geometry *geometry, const tl_chord_sums *sums, bool keeps_column,
                       tl_ct_axis *axis, tl_error *error) {
    match matches[TL_READINGS];
    for (int reading = 0; reading < TL_READINGS; reading++)
        matches[reading] = best_match(sums, reading, ALL_PARTS);
    *axis = tl_ct_axis_default();
    const int reading = choose_reading(sums, matches, &axis->knows_sense);
    const match *found = &matches[reading];
    if (!keeps_column && !(found->mismatch < WORST_MISMATCH))
        return TL_FAIL(error, TL_ERROR_DATA,
                       trial_at(sums, reading, sums->steps / 2, ALL_PARTS).chords >= FEWEST_CHORDS
                           ? "rays that were measured twice agree about no column"
                           : "too few rays were measured twice, as in a scan of "
                             "under half a turn, with a pitch above 2, or with a central row far "
                             "from the middle");
    axis->reversed = (reading & TL_TURN_REVERSED) != 0;
    axis->table_reversed = (reading & TL_TABLE_REVERSED) != 0;
    axis->center_column = keeps_column ? geometry->center_column : found->column;
    axis->column_error = keeps_column ? 0 : column_error(sums, reading, found);
    axis->mismatch = fmin(found->mismatch, 1);
    axis->doubtful = tl_axis_matches_poorly(TL_BEAM_CONE, axis->mismatch) ||
                     axis->column_error > TL_AXIS_DOUBTFUL_COLUMNS;
    axis->lean_rad = geometry->lean_rad;
    return TL_OK;
}

/* A kept column is tried with only its neighbors. That is enough to confirm the senses, but a wrong
 * column must not overturn them. */
tl_status tl_ct_match_helix(const tl_ct_geometry *geometry, tl_ct_row_reader read, void *user,
                            const tl_ct_axis_options *options, tl_ct_axis *axis,
                            const tl_call *call, tl_error *error) {
    tl_ct_geometry scan;
    tl_ct_axis_options wanted;
    tl_ct_axis found = tl_ct_axis_default();
    tl_progress progress;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_TRY(TL_ADOPT(tl_ct_axis_options, &wanted, options, error));
    TL_TRY(tl_progress_adopt(&progress, call, error));
    TL_TRY(tl_axis_expect_geometry(&scan, error));
    if (scan.beam != TL_BEAM_CONE || !read)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "this search needs a cone beam and a reader");
    for (int is_narrow = wanted.keeps_column != 0; is_narrow >= 0; is_narrow--) {
        tl_chord_sums sums;
        tl_status status = tl_sum_chords(&scan, read, user, is_narrow, &progress, &sums, error);
        if (status == TL_OK)
            status = judge(&scan, &sums, wanted.keeps_column, &found, error);
        free(sums.values);
        TL_TRY(status);
        if (!found.reversed && !found.table_reversed)
            break;
    }
    return TL_HAND_BACK(tl_ct_axis, axis, &found, error);
}
