/* Bayes' rule over a few candidate ranges. The odds of each are its prior, which comes from the
 * flags, times the likelihood of the views if it is the true one. */
#include "job/ct/estimate/range_choice.h"

/* Priors, against 1 for the range that was stated. A list is less often wrong. */
static const double OTHER_END = 0.003, OTHER_TURN = 0.004, OTHER_RANGE = 0.004, LISTED = 0.1;
/* In place of OTHER_RANGE: a half turn is usual for a parallel beam, and too short for a fan. */
static const double NO_HALF_TURN = 0.0015, NO_HALF_FAN = 0.025;
/* Priors of a range that is no turn, against 1 for each turn, if none was stated. */
static const double PARALLEL_RANGE = 0.03, FAN_RANGE = 0.015;
static const double ROUND_STEPS = 40, OTHER_STEPS = 0.6; /* odds of a closed turn */
static const double SURE = 6;      /* the odds at which a turn is taken that was not stated */
static const double SURE_END = 10; /* the ratio of likelihoods that shows where the last view is */
static const double LOOSEST_DEG = 30; /* a measure with a larger error suggests no range */
/* So faint a motion shows the pixels' grid as much as the object, which halves its weight. The
 * moments need more motion to speak against a stated turn whose seam joins. */
static const double FAINT_MOTION = 0.001, FAINT_MOMENTS = 0.02;

/* Each turn is open and then closed. The last four are other ranges: those that opposite rays and
 * the seams suggest, and all the rest. */
enum { HALF, FULL = 2, STATED = 4, MATCHED, NEAR_HALF, NEAR_FULL, ELSEWHERE, CANDIDATES };

typedef struct candidate {
    double span_deg, prior, likelihood;
} candidate;

static turn turn_of(int index) {
    return (turn){index < FULL ? 180 : 360, .is_closed = index % 2};
}

static bool is_stated_turn(const stated_range *range, turn trial) {
    return !range->is_assumed && trial.degrees == range->made.degrees;
}

static bool is_round(int64_t count) {
    return count % 10 == 0 || (count >= 32 && (count & (count - 1)) == 0);
}

/* People choose a round number of steps, so 721 views are likely to end at the turn's end, and 720
 * a step before it. */
static double prior_of_end(const stated_range *range, bool is_closed) {
    const int64_t views = (int64_t)range->views;
    const double odds = range->made.is_closed || is_round(views - 1) ? ROUND_STEPS
                        : is_round(views)                            ? 1 / ROUND_STEPS
                                                                     : OTHER_STEPS;
    return (is_closed ? odds : 1) / (1 + odds);
}

/* The end of a list moves only if its last view repeats the first. */
static double prior_of_turn(const stated_range *range, turn trial) {
    const double end = prior_of_end(range, trial.is_closed);
    if (is_stated_turn(range, trial)) {
        const bool may_move = !range->is_listed || (trial.degrees == 360 && trial.is_closed);
        return trial.is_closed == range->made.is_closed ? 1 : may_move * OTHER_END * end;
    }
    if (trial.degrees == 180 && !range->is_parallel)
        return 0;
    return end * (range->is_assumed ? 1 : range->is_listed ? LISTED * OTHER_TURN : OTHER_TURN);
}

static double prior_of_others(const stated_range *range) {
    if (range->is_assumed)
        return range->is_parallel ? PARALLEL_RANGE : FAN_RANGE;
    if (range->made.degrees == 180)
        return range->is_parallel ? NO_HALF_TURN : NO_HALF_FAN;
    return OTHER_RANGE;
}

/* A range that a measure suggests stands for all within its error, unless it is a known one. */
static candidate suggest(const candidate *all, span_measure measure) {
    bool is_new = measure.error_deg < LOOSEST_DEG;
    for (int i = 0; i <= STATED; i++)
        is_new &= all[i].prior == 0 || fabs(measure.span_deg - all[i].span_deg) >= SAME_SPAN_DEG;
    return (candidate){measure.span_deg,
                       .prior =
                           is_new ? all[ELSEWHERE].prior * share_of_spans(measure.error_deg) : 0};
}

static void list_candidates(const stated_range *range, const range_evidence *found,
                            candidate *all) {
    for (int i = HALF; i < STATED; i++)
        all[i] = (candidate){turn_of(i).degrees * range->views / (range->views - i % 2),
                             .prior = prior_of_turn(range, turn_of(i))};
    all[STATED] = (candidate){range->views * range->step_deg, .prior = range->made.degrees == 0};
    all[ELSEWHERE] = (candidate){.prior = prior_of_others(range)};
    all[MATCHED] = suggest(all, span_by_opposites(range, &found->opposites));
    all[NEAR_HALF] = suggest(all, span_by_seam(range, &found->seams.half, 180));
    all[NEAR_FULL] = suggest(all, span_by_seam(range, &found->seams.full, 360));
    for (candidate *one = all; one < all + CANDIDATES; one++)
        one->likelihood = one->prior > 0 ? views_likelihood(range, found, one->span_deg) : 0;
}

static double weight_of(const turn_finding *seams, double faint_motion) {
    return seams->motion > 0 ? seams->motion / (seams->motion + faint_motion) : 1;
}

static const seam *stated_seam(const stated_range *range, const turn_finding *seams) {
    return range->is_assumed || range->made.degrees == 0 ? NULL
           : range->made.degrees == 180                  ? &seams->half
                                                         : &seams->full;
}

static void weigh_moments(const stated_range *range, const range_evidence *found, candidate *all) {
    const int count = MATCHED + (all[MATCHED].prior > 0);
    const seam *own = stated_seam(range, &found->seams);
    const bool is_upheld = own && own->verdict == SEAM_JOINS;
    const double weight = is_upheld ? weight_of(&found->seams, FAINT_MOMENTS) : 1;
    double steps_deg[CANDIDATES];
    moment_finding fits[CANDIDATES];
    for (int i = 0; i < count; i++)
        steps_deg[i] = all[i].span_deg / range->views / range->view;
    if (judge_moments(found->sinogram, found->geometry, steps_deg, count, fits))
        for (int i = 0; i < CANDIDATES; i++)
            all[i].likelihood *= pow(moments_likelihood(i < count ? &fits[i] : NULL), weight);
}

/* The stated range stands unless all others together outweigh it. */
static turn decide(const stated_range *range, const range_evidence *found, const candidate *all,
                   double faint_motion) {
    const double weight = weight_of(&found->seams, faint_motion);
    double odds[CANDIDATES], stated = 0, others = 0;
    int own = STATED, best = STATED;
    for (int i = 0; i < CANDIDATES; i++) {
        const bool is_stated = i < STATED ? is_stated_turn(range, turn_of(i)) : i == STATED;
        int *leader = is_stated ? &own : &best;
        odds[i] = all[i].prior * pow(all[i].likelihood, weight);
        *(is_stated ? &stated : &others) += odds[i];
        if (i < STATED && (*leader == STATED || odds[i] > odds[*leader]))
            *leader = i;
    }
    if (stated >= others) {
        const bool is_moved = own != STATED && turn_of(own).is_closed != range->made.is_closed;
        return is_moved ? turn_of(own) : (turn){0};
    }
    const double both_ends = odds[best] + odds[best ^ 1];
    /* The halves of a nearly round object mirror each other over many ranges. */
    const bool is_shown = best < FULL || found->seams.full.verdict == SEAM_JOINS ||
                          (isfinite(found->opposites.error_deg) && all[MATCHED].prior == 0);
    if (!is_shown || !(both_ends > SURE * (others - both_ends)))
        return (turn){.degrees = range->is_listed ? 0 : NAN};
    turn chosen = turn_of(best);
    chosen.is_end_guessed = all[best].likelihood < SURE_END * all[best ^ 1].likelihood;
    return chosen;
}

/* Views that are all alike give the same volume over any range. */
turn choose_turn(const stated_range *range, const range_evidence *found) {
    const halves_kind halves = found->seams.halves;
    if (halves <= HALVES_STILL && !(range->is_assumed && found->opposites.is_firm)) {
        const bool is_open = range->is_assumed && !range->is_parallel && halves == HALVES_UNTESTED;
        return (turn){.degrees = is_open ? NAN : 0};
    }
    candidate all[CANDIDATES];
    list_candidates(range, found, all);
    const turn first = decide(range, found, all, FAINT_MOTION);
    const bool is_kept = first.degrees == 0 || first.degrees == range->made.degrees;
    const bool is_confirmed = found->opposites.is_firm && all[MATCHED].prior == 0;
    if (is_kept && (range->made.degrees == 0 || is_confirmed))
        return first;
    const bool is_grid = moments_show_grid(found->sinogram, found->geometry);
    const seam *own = stated_seam(range, &found->seams);
    if (is_grid && !range->is_assumed)
        return own && own->verdict != SEAM_BREAKS ? decide(range, found, all, FAINT_MOMENTS)
                                                  : first;
    weigh_moments(range, found, all);
    const turn second = decide(range, found, all, FAINT_MOTION);
    if (is_grid && first.degrees > 0 && first.degrees != second.degrees)
        return (turn){.degrees = NAN};
    /* Rows far from a cone's central one have no opposite rays, and their moments make no waves. */
    const bool is_spared = found->geometry->beam == TL_BEAM_CONE && !range->is_assumed &&
                           range->made.degrees == 360 && !found->opposites.is_firm &&
                           found->seams.full.verdict == SEAM_JOINS;
    return is_spared && isnan(second.degrees) ? (turn){0} : second;
}
