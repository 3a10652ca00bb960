/* Opposite rays, the seams, the halves and the moments each give a factor. Every factor has heavy
 * tails and a floor, since a symmetric object can fool any one of them. The weights were fitted to
 * thousands of simulated and measured scans of known range. */
#include "job/ct/estimate/range_likelihood.h"

static const double SPREAD_DEG = 200; /* of a measure that is mere chance */
static const double STUDENT_PEAK = 0.38;

/* The share of false matches of opposite rays, among weak, firm and sharp ones. In a fan, only
 * an object that moves little gives false firm ones. */
static const double FALSE_MATCHES[] = {0.08, 0.1, 0.005};
static const double LIVELY_MOTION = 0.3;
static const double TIGHT_SLACK = 1.0 / 160; /* with less, even a short match counts as sharp */
/* A match has these errors too: in degrees, and as a share of its slack. */
static const double STAGE_DEG = 0.2, PULL = 0.2;
static const double UNMATCHED = 0.4;  /* for a long scan whose rays show no range */
static const double UNPAIRED = 0.007; /* for a fan's full turn, if its halves are unrelated too */

/* For a seam that breaks, is unclear or joins: [is mirrored][the span is its turn][verdict]. */
static const double VERDICTS[2][2][3] = {{{0.8, 0.25, 0.05}, {0.003, 0.15, 1}},
                                         {{0.7, 1, 0.15}, {0.015, 0.02, 1}}};
static const double NEAR_DEG = 30; /* a span so near a turn often has its seam */
static const double FALSE_GAPS = 0.025, STAGE_STEPS = 0.15;
static const double GAP_ERROR = 0.8; /* as a share of a gap beyond one step */
/* A symmetry can give a full turn a mirrored seam too, and a half turn a plain one. */
static const double MIRRORED_TOO = 0.15, PLAIN_TOO = 0.1, PLAIN_IF_REPEATED = 0.5;

/* For a full turn, a half turn, and any other span. */
static const double HALVES[HALVES_KINDS][3] = {
    [HALVES_UNRELATED] = {0.1, 0.4, 1},        [HALVES_MIRRORED] = {1, 0.025, 0.5},
    [HALVES_REPEATED] = {0.015, 0.025, 0.003}, [HALVES_STEADY] = {0.0008, 0.01, 0.002},
    [HALVES_SWINGING] = {0.04, 0.0008, 0.004}, [HALVES_SYMMETRIC] = {0.015, 0.008, 0.005},
};

/* A round object near the axis moves so little that its views show the pixels' grid as much as the
 * object. With this motion, they have half of their weight. */
static const double FAINT_MOTION = 0.005;
static const double MISFIT_WEIGHT = 5; /* of the moments, in the logarithm of their factor */

span_measure span_by_opposites(const stated_range *range, const step_finding *match) {
    const double span = match->step_deg * range->view * range->views;
    const double share = hypot(match->error_deg / match->step_deg, PULL * match->slack);
    return (span_measure){span, hypot(share * span, STAGE_DEG)};
}

span_measure span_by_seam(const stated_range *range, const seam *joint, double turn_deg) {
    const double missing = (joint->gap - range->open_gap) / (range->view * range->views);
    const double error_steps = hypot(joint->gap_error / range->view, STAGE_STEPS);
    return (span_measure){turn_deg / fmax(1 + missing, 0.5), error_steps * turn_deg / range->views};
}

double share_of_spans(double error_deg) {
    return error_deg / (STUDENT_PEAK * SPREAD_DEG);
}

/* Errors follow Student's distribution with six degrees of freedom. */
static double measure_likelihood(span_measure measure, double span_deg, double false_share) {
    const double errors = (span_deg - measure.span_deg) / measure.error_deg;
    const double peak = 1 + 1 / share_of_spans(measure.error_deg);
    return false_share + (1 - false_share) * peak * pow(1 + errors * errors / 6, -3.5);
}

static double opposites_likelihood(const stated_range *range, const range_evidence *found,
                                   double span_deg) {
    const step_finding *match = &found->opposites;
    if (!isfinite(match->error_deg))
        return span_deg > 270 ? UNMATCHED : 1;
    const bool is_lively = !range->is_parallel && found->seams.motion > LIVELY_MOTION;
    const int grade = match->is_firm ? 1 + (match->is_sharp || is_lively) : 0;
    return measure_likelihood(span_by_opposites(range, match), span_deg,
                              FALSE_MATCHES[match->slack < TIGHT_SLACK ? 2 : grade]);
}

static double nearness(double span_deg, double turn_deg) {
    return 1 / (1 + pow((span_deg - turn_deg) / NEAR_DEG, 4));
}

static double seam_likelihood(const stated_range *range, const seam *joint, double turn_deg,
                              double span_deg) {
    const double(*verdicts)[3] = VERDICTS[turn_deg == 180];
    const double at_turn = verdicts[1][joint->verdict], away = verdicts[0][joint->verdict];
    const double beyond = fmax(fabs(span_deg - turn_deg) - 1.1 * turn_deg / range->views, 0);
    const double close = beyond > SAME_SPAN_DEG ? fmax(at_turn, away) : at_turn;
    const double near = nearness(span_deg, turn_deg);
    span_measure gap = span_by_seam(range, joint, turn_deg);
    gap.error_deg = hypot(gap.error_deg, GAP_ERROR * beyond);
    return near * close * measure_likelihood(gap, span_deg, FALSE_GAPS) + (1 - near) * away;
}

static double turn_likelihood(const stated_range *range, const range_evidence *evidence,
                              double span_deg) {
    const turn_finding *found = &evidence->seams;
    const double as_full = nearness(span_deg, 360), as_half = nearness(span_deg, 180);
    const double *halves = HALVES[found->halves];
    const double plain_too = found->halves >= HALVES_REPEATED ? PLAIN_IF_REPEATED : PLAIN_TOO;
    const double plain =
        seam_likelihood(range, &found->full, 360, span_deg) +
        as_half * plain_too * seam_likelihood(range, &found->full, 360, 2 * span_deg);
    const double mirrored =
        seam_likelihood(range, &found->half, 180, span_deg) +
        as_full * MIRRORED_TOO * seam_likelihood(range, &found->half, 180, span_deg / 2);
    const bool is_unpaired = !range->is_parallel && found->halves == HALVES_UNRELATED &&
                             !isfinite(evidence->opposites.error_deg);
    const double full = is_unpaired ? UNPAIRED * halves[0] : halves[0];
    return plain * (range->is_parallel ? mirrored : 1) *
           (as_full * full + as_half * halves[1] + (1 - as_full - as_half) * halves[2]);
}

double evidence_weight(const range_evidence *found) {
    const double motion = found->seams.motion;
    return motion > 0 ? motion / (motion + FAINT_MOTION) : 1;
}

double views_likelihood(const stated_range *range, const range_evidence *found, double span_deg) {
    const bool moves = found->seams.halves > HALVES_STILL;
    return opposites_likelihood(range, found, span_deg) *
           (moves ? turn_likelihood(range, found, span_deg) : 1);
}

double moments_likelihood(double excess_misfit) {
    return FALSE_MOMENTS + exp(-MISFIT_WEIGHT * excess_misfit);
}
