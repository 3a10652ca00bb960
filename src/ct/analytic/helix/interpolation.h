/* Banded matrices that take unevenly spaced samples to even ones. */
#ifndef TL_CT_ANALYTIC_HELIX_INTERPOLATION_H
#define TL_CT_ANALYTIC_HELIX_INTERPOLATION_H

#include "ct/analytic/decimation.h"

typedef struct tl_node {
    double place;
    int index; /* of the sample in its array */
} tl_node;

/* The samples of so many focal spots together, which interleave, in the order of their places. */
typedef struct tl_nodes {
    tl_node *of;
    int count, spots;
} tl_nodes;

/* Results are `step` apart, about `middle`. Each has no detail finer than `band`, and is a mean
 * over a width of `box`. */
typedef struct tl_resampled {
    int count;
    double middle, step, band, box;
} tl_resampled;

void tl_sort_nodes(tl_nodes nodes);

/* The results of each set of nodes follow one another. The indices of all sets together count from
 * 0. Free the problem whether or not this succeeds. */
tl_status tl_interpolation_make(tl_decimate_problem *problem, int axis, const tl_nodes *sets,
                                int set_count, tl_resampled wanted, tl_error *error);

#endif
