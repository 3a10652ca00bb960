/* The places of a flying focal spot, and the views that were taken from each. */
#ifndef TL_CT_ANALYTIC_HELIX_SPOTS_H
#define TL_CT_ANALYTIC_HELIX_SPOTS_H

#include "ct/analytic/helix/operations.h"

typedef struct tl_spot {
    double across_mm, along_mm, z_mm;
    int level; /* spots that differ only across share one, and so share their rows */
} tl_spot;

typedef struct tl_spots {
    int count, levels;
    tl_spot of[TL_HELIX_SPOTS], mean;
    int sense; /* 1 if the angles rise, and otherwise -1 */
} tl_spots;

/* Takes a validated geometry. Fills in the problem's `starts`, `angles_rad` and `views`, and puts
 * each view's unwrapped angle, times the sense, in `turned_rad`. */
tl_status tl_spots_find(tl_spots *spots, tl_rebin_problem *rebin, const tl_ct_geometry *geometry,
                        double *turned_rad, tl_error *error);

/* The mean angle between the views of one spot. */
double tl_spots_step_rad(const tl_spots *spots, const tl_rebin_problem *rebin);

/* A ray in the plane: how far it turns from the central ray, and how far it passes the axis. */
typedef struct tl_fan_ray {
    double angle_rad, offset_mm;
} tl_fan_ray;

tl_fan_ray tl_spot_ray(const tl_ct_geometry *geometry, const tl_spot *spot, int64_t column);

/* How far below the mean spot a row's central ray passes the axis. */
double tl_spot_row_mm(const tl_ct_geometry *geometry, const tl_spots *spots, const tl_spot *spot,
                      double row);

#endif
