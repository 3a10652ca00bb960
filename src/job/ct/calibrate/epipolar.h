/* How far the views of a cone beam on a circle contradict each other in a trial geometry. */
#ifndef TL_JOB_EPIPOLAR_H
#define TL_JOB_EPIPOLAR_H

#include "job/ct/calibrate/plane_sums.h"

enum { MOST_PAIRS = 160 };

typedef struct view_pair {
    int views[2];
    io_range planes; /* as can_pair() names them */
} view_pair;

/* The caller sets the first four members. */
typedef struct epipolar {
    const io_scan *described; /* as place_views() takes it */
    const small_views *small;
    int most_pairs;
    bool is_broad; /* compares the sums themselves, in place of their steps from plane to plane */
    int count;
    view_pair pairs[MOST_PAIRS];
} epipolar;

/* Chooses the pairs and planes that can be compared in poses near this one. There may be none. */
tl_status epipolar_choose(epipolar *state, const pose *near, tl_error *error);

/* Keeps those of them that can be compared near another pose as well. */
tl_status epipolar_narrow(epipolar *state, const pose *near, tl_error *error);

/* Fills in [pair][row of the small views]. The sum of their squares is the mismatch: 0 for views
 * that agree, and 1 for unrelated ones. */
tl_status epipolar_residuals(const epipolar *state, const pose *trial, double *residuals,
                             tl_error *error);

#endif
