/* How far the views of a cone beam on a circle contradict each other in a trial geometry. */
#ifndef TL_JOB_EPIPOLAR_H
#define TL_JOB_EPIPOLAR_H

#include "job/ct/calibrate/small_views.h"

/* The numbers that place the detector and the axis, in the scan's pixels and in degrees. After them
 * comes a slow drift of the views: the first Legendre terms in time, down the columns and across.
 */
typedef enum pose_part {
    COLUMN,
    ROW,
    LEAN,
    YAW,
    TILT,
    SLANT,
    DRIFT_DOWN,
    BEND_DOWN,
    WAVE_DOWN,
    DRIFT_ACROSS,
    POSE_PARTS
} pose_part;

typedef struct pose {
    double values[POSE_PARTS];
} pose;

enum { MOST_PAIRED_VIEWS = 64, MOST_PAIRS = 160, MOST_SMALL_SIDE = 256 };

typedef struct view_pair {
    int views[2];
    io_range planes; /* the rows of the first view through whose middle they run */
} view_pair;

/* The caller sets the first four members. */
typedef struct epipolar {
    const io_scan *described; /* with the angles of the small views alone, and no other list */
    const small_views *small;
    int most_pairs;
    bool is_broad; /* compares the sums themselves, in place of their steps from plane to plane */
    int count;
    view_pair pairs[MOST_PAIRS];
} epipolar;

/* Chooses the pairs and planes that can be compared in poses near this one. There may be none. */
tl_status epipolar_choose(epipolar *state, const pose *near, tl_error *error);

/* Fills in [pair][row of the small views]. The sum of their squares is the mismatch: 0 for views
 * that agree, and 1 for unrelated ones. */
tl_status epipolar_residuals(const epipolar *state, const pose *trial, double *residuals,
                             tl_error *error);

#endif
