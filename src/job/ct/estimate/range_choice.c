/* Bayes' rule over a few candidate ranges. The odds of each are its prior, which comes from the
 * flags, times the likelihood of the views if it is the true one. The stated range stands unless
 * all others together outweigh it. Then a turn that is sure takes its place, or the angles are
 * refused.
 */
#include "job/ct/estimate/range_choice.h"
#include "job/ct/estimate/range_candidates.h"

static const double SURE = 6;      /* the odds at which a turn is taken that was not stated */
static const double SURE_END = 10; /* the ratio of likelihoods that shows where the last view is */
static const double FAR_DEG = 30;  /* no error of a match of opposite rays is so large */
/* Noise often makes the moments' misfits differ by this much between the two ends of a turn. */
static const double CHANCE_AT_END = 0.3;

typedef struct posterior {
    range_candidate all[CANDIDATES];
    double likelihoods[CANDIDATES], weight;
} posterior;

static double odds_of(const posterior *belief, int index) {
    return belief->all[index].prior * pow(belief->likelihoods[index], belief->weight);
}

/* Of the stated candidates, or of the others. */
static double total_odds(const posterior *belief, bool is_stated) {
    double sum = 0;
    for (int i = 0; i < CANDIDATES; i++)
        sum += belief->all[i].is_stated == is_stated ? odds_of(belief, i) : 0;
    return sum;
}

/* Among the stated candidates, or among the others. Gives STATED if none of them is a turn. */
static int likeliest_turn(const posterior *belief, bool is_stated) {
    int best = STATED;
    for (int i = HALF; i < STATED; i++)
        if (belief->all[i].is_stated == is_stated &&
            (best == STATED || odds_of(belief, i) > odds_of(belief, best)))
            best = i;
    return best;
}

static void weigh_moments(const stated_range *range, const moment_judge *judge, posterior *belief) {
    double misfits[CANDIDATES], least = least_moments_misfit(judge);
    for (int i = 0; i < ELSEWHERE; i++) {
        const double step_deg = belief->all[i].span_deg / range->views / range->view;
        misfits[i] =
            belief->all[i].prior > 0 ? moments_misfit_either_way(judge, step_deg) : INFINITY;
        least = fmin(least, misfits[i]);
    }
    for (int i = HALF; i < STATED; i++)
        misfits[i] = fmax(fmin(misfits[i], misfits[i ^ 1]), misfits[i] - CHANCE_AT_END);
    for (int i = 0; i < ELSEWHERE; i++)
        belief->likelihoods[i] *= isfinite(misfits[i]) ? moments_likelihood(misfits[i] - least) : 1;
}

/* A symmetric object can make a turn the likeliest without showing it: the halves of a nearly round
 * one mirror each other over many ranges, and the seam of a lattice joins every 90 degrees. */
static bool is_shown(const posterior *belief, const range_evidence *found, int index) {
    const range_candidate *matched = &belief->all[MATCHED];
    if (found->opposites.is_sharp &&
        fabs(matched->span_deg - belief->all[index].span_deg) > FAR_DEG)
        return false;
    return index < FULL || found->seams.full.verdict == SEAM_JOINS ||
           (isfinite(found->opposites.error_deg) && matched->prior == 0);
}

static turn decide(const stated_range *range, const range_evidence *found,
                   const posterior *belief) {
    const double others = total_odds(belief, false);
    if (total_odds(belief, true) >= others) {
        const int own = likeliest_turn(belief, true);
        const bool is_moved = own != STATED && turn_of(own).is_closed != range->made.is_closed;
        return is_moved ? turn_of(own) : (turn){0};
    }
    const int best = likeliest_turn(belief, false);
    const double both_ends = odds_of(belief, best) + odds_of(belief, best ^ 1);
    if (!is_shown(belief, found, best) || !(both_ends > SURE * (others - both_ends)))
        return (turn){.degrees = range->is_listed ? 0 : NAN};
    turn chosen = turn_of(best);
    chosen.is_end_guessed = belief->likelihoods[best] < SURE_END * belief->likelihoods[best ^ 1];
    return chosen;
}

turn choose_turn(const stated_range *range, const range_evidence *found) {
    const halves_kind halves = found->seams.halves;
    /* Views that are all alike give the same volume over any range. */
    if (halves <= HALVES_STILL && !(range->is_assumed && found->opposites.is_firm)) {
        const bool is_open = range->is_assumed && !range->is_parallel && halves == HALVES_UNTESTED;
        return (turn){.degrees = is_open ? NAN : 0};
    }
    posterior belief = {.weight = evidence_weight(found)};
    list_range_candidates(range, found, belief.all);
    for (int i = 0; i < CANDIDATES; i++)
        belief.likelihoods[i] =
            belief.all[i].prior > 0 ? views_likelihood(range, found, belief.all[i].span_deg) : 0;
    /* The moments are fitted only if they could overturn what was stated. They may do so alone only
     * for a turn, since any other range is not stated out of habit. */
    const double least_factor = range->made.degrees > 0 ? FALSE_MOMENTS : 1;
    if (found->moments && least_factor * total_odds(&belief, true) < total_odds(&belief, false))
        weigh_moments(range, found->moments, &belief);
    return decide(range, found, &belief);
}
