/* How likely the matching views are if the scan has a given range. */
#ifndef TL_JOB_RANGE_LIKELIHOOD_H
#define TL_JOB_RANGE_LIKELIHOOD_H

#include "job/ct/estimate/moments.h"
#include "job/ct/estimate/opposite_lag.h"

/* All views of the source make a turn of so many degrees, or neither kind if that is 0. The last
 * view of a closed turn is at its end, and that of an open one a step before. */
typedef struct turn {
    double degrees;
    bool is_closed;
    bool is_end_guessed; /* the views do not show which it is */
} turn;

typedef struct stated_range {
    double views, step_deg; /* of the source */
    turn made;
    double view;     /* one of its steps, in the steps between used views */
    double open_gap; /* from the last used view to the first in an open turn, in those steps */
    bool is_assumed, is_listed, is_parallel;
} stated_range;

typedef struct range_evidence {
    turn_finding seams;
    step_finding opposites;
    const moment_judge *moments; /* NULL unless the object is wholly in view */
} range_evidence;

/* A span is the step times the number of the source's views. The error is not finite if nothing
 * was measured. */
typedef struct span_measure {
    double span_deg, error_deg;
} span_measure;

static const double SAME_SPAN_DEG = 2; /* spans so close give about the same volume */

span_measure span_by_opposites(const stated_range *range, const step_finding *match);

/* The span that would leave this gap at the seam of a turn. */
span_measure span_by_seam(const stated_range *range, const seam *joint, double turn_deg);

/* The share of all spans that a measure with this error cannot tell apart. */
double share_of_spans(double error_deg);

/* The power, up to 1, to which every likelihood is raised. */
double evidence_weight(const range_evidence *found);

/* These are relative: only their ratios between spans have a meaning. */
double views_likelihood(const stated_range *range, const range_evidence *found, double span_deg);

/* The moments' factor lies between this and 1. */
static const double FALSE_MOMENTS = 4e-5;

/* For a span whose misfit exceeds the least of any span by so much. */
double moments_likelihood(double excess_misfit);

#endif
