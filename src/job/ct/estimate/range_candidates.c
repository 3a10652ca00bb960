/* The priors say how people scan, and how often they misstate it. */
#include "job/ct/estimate/range_candidates.h"

/* Priors, against 1 for the range that was stated. A list is less often wrong. */
static const double OTHER_END = 0.003, OTHER_TURN = 0.004, OTHER_RANGE = 0.004, LISTED = 0.1;
/* In place of OTHER_RANGE: a half turn is usual for a parallel beam, and too short for a fan. */
static const double NO_HALF_TURN = 0.0015, NO_HALF_FAN = 0.035;
/* Priors of a range that is no turn, against 1 for each turn, if none was stated. */
static const double PARALLEL_RANGE = 0.03, FAN_RANGE = 0.015;
static const double ROUND_STEPS = 40, OTHER_STEPS = 0.6; /* odds of a closed turn */
static const double LOOSEST_DEG = 30; /* a measure with a larger error suggests no range */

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
static range_candidate suggest(const range_candidate *all, span_measure measure) {
    bool is_new = measure.error_deg < LOOSEST_DEG;
    for (int i = 0; i <= STATED; i++)
        is_new &= all[i].prior == 0 || fabs(measure.span_deg - all[i].span_deg) >= SAME_SPAN_DEG;
    return (range_candidate){
        measure.span_deg,
        .prior = is_new ? all[ELSEWHERE].prior * share_of_spans(measure.error_deg) : 0};
}

void list_range_candidates(const stated_range *range, const range_evidence *found,
                           range_candidate all[CANDIDATES]) {
    for (int i = HALF; i < STATED; i++)
        all[i] = (range_candidate){turn_of(i).degrees * range->views / (range->views - i % 2),
                                   prior_of_turn(range, turn_of(i)),
                                   .is_stated = is_stated_turn(range, turn_of(i))};
    all[STATED] = (range_candidate){range->views * range->step_deg, range->made.degrees == 0,
                                    .is_stated = true};
    all[ELSEWHERE] = (range_candidate){.prior = prior_of_others(range)};
    all[MATCHED] = suggest(all, span_by_opposites(range, &found->opposites));
    all[NEAR_HALF] = suggest(all, span_by_seam(range, &found->seams.half, 180));
    all[NEAR_FULL] = suggest(all, span_by_seam(range, &found->seams.full, 360));
}
