/* The ranges that a scan may have, and how probable each is from the flags alone. */
#ifndef TL_JOB_RANGE_CANDIDATES_H
#define TL_JOB_RANGE_CANDIDATES_H

#include "job/ct/estimate/range_likelihood.h"

/* Each turn is open and then closed. STATED is a stated range that is no turn. The last four are
 * other ranges: those that opposite rays and the seams suggest, and all the rest. */
enum { HALF, FULL = 2, STATED = 4, MATCHED, NEAR_HALF, NEAR_FULL, ELSEWHERE, CANDIDATES };

/* The prior is 0 for a range that cannot be, or that an earlier candidate stands for. */
typedef struct range_candidate {
    double span_deg, prior;
    bool is_stated; /* apart from the place of the last view */
} range_candidate;

/* For a candidate before STATED. */
static inline turn turn_of(int index) {
    return (turn){index < FULL ? 180 : 360, .is_closed = index % 2};
}

void list_range_candidates(const stated_range *range, const range_evidence *found,
                           range_candidate all[CANDIDATES]);

#endif
