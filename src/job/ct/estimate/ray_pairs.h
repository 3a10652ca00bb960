/* Reading one ray from the views of a cone beam about an upright axis, so that two measurements of
 * it can be compared under several readings of the geometry. */
#ifndef TL_JOB_RAY_PAIRS_H
#define TL_JOB_RAY_PAIRS_H

#include "io/scan.h"

/* A reading of the geometry is a set of these. The first three negate a part of the spot's shift.
 */
enum { OPPOSITE_ACROSS = 1, OPPOSITE_ALONG = 2, OPPOSITE_UP = 4, OPPOSITE_ROWS = 8 };

/* Adjacent views of a scan, whose focal spot returns to its place every `cycle` views. */
typedef struct view_window {
    const io_scan *scan; /* with the detector's rows and columns */
    int64_t first, count, cycle;
    const float *values; /* [view][row][column] */
} view_window;

/* The upright plane of the rays that run as the central ray does at `angle_rad`, at `offset_mm`
 * from the axis. Half a turn later it has the opposite offset. */
typedef struct ray_plane {
    double angle_rad, offset_mm;
} ray_plane;

/* The line integrals of the rays in that plane which pass the axis at `count` heights, from the
 * views of one place of the spot. They are scaled to a level ray, and NaN where none was measured.
 */
void read_rays(const view_window *window, int64_t spot, int reading, ray_plane plane,
               const double *heights_mm, int count, float *integrals);

#endif
