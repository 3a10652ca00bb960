/* What two views of a cone beam say of the planes through both their sources, in a trial pose. */
#ifndef TL_JOB_PLANE_SUMS_H
#define TL_JOB_PLANE_SUMS_H

#include "ct/geometry/frames.h"
#include "job/ct/calibrate/small_views.h"

/* The numbers that place the detector and the axis, in the scan's pixels and in degrees. After them
 * comes a slow drift of the views: the first Legendre terms in time, down the columns and across.
 * Last is the factor of p^2 that is added to each line integral p, to undo beam hardening.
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
    HARDENING,
    POSE_PARTS
} pose_part;

typedef struct pose {
    double values[POSE_PARTS];
} pose;

enum { MOST_PAIRED_VIEWS = 64, MOST_SMALL_SIDE = 256 };

typedef struct placed_views {
    const small_views *small;
    io_scan binned; /* without vectors of its own */
    float hardening;
    double vectors[MOST_PAIRED_VIEWS * TL_CT_VECTOR_VALUES];
} placed_views;

/* `described` has the angles of the small views alone, and no other list. */
tl_status place_views(const io_scan *described, const small_views *small, const pose *trial,
                      placed_views *placed, tl_error *error);

/* A view in a pair's own axes, of which x runs along the baseline. The ray to a pixel is its
 * column's (x, y, z) plus its row times `down`. */
typedef struct fan {
    float x[MOST_SMALL_SIDE], y[MOST_SMALL_SIDE], z[MOST_SMALL_SIDE];
    tl_vector down;
    const float *values;
} fan;

void spread_fans(const placed_views *placed, const int views[2], fan fans[2]);

/* A plane is named by the row of the first view through whose middle it runs. This tells whether it
 * is far enough from the baseline, and level enough, in both views. */
bool can_pair(const placed_views *placed, const fan fans[2], int64_t row);

/* `guessed` gets what comes from past the view's first or last row, unless it is NULL. */
float plane_sum(const placed_views *placed, const fan fans[2], int which, int64_t plane_row,
                float *guessed);

#endif
