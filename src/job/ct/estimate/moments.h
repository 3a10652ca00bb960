/* How well the views of a whole object fit a range and a sense of rotation, which needs no opposite
 * rays. A misfit is a sum of logarithms, so only differences between misfits have a meaning. Chance
 * rarely makes a wrong geometry's lower by more than 1. */
#ifndef TL_JOB_MOMENTS_H
#define TL_JOB_MOMENTS_H

#include "job/ct/estimate/moment_track.h"

/* Where a wall drifts slowly over the pixels, every moment changes about as much as the mass.
 * Scatter changes the mass far more than the shape of the shadow. */
typedef enum unrest_cause { UNREST_BY_GRID, UNREST_BY_SCATTER } unrest_cause;

typedef struct moment_judge {
    shadow object;
    double unrest;      /* the mean square of the slow changes in the mass that nothing explains */
    unrest_cause cause; /* which the caller may change */
} moment_judge;

/* Returns false unless the object is wholly in view. `step_deg` need be only roughly right. */
bool prepare_moments(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                     double step_deg, moment_judge *judge);

/* For views that are `step_deg` apart, with its sign. It is infinite if too few projections are
 * complete. */
double moments_misfit(const moment_judge *judge, double step_deg);

/* The same in the better sense of rotation. */
double moments_misfit_either_way(const moment_judge *judge, double step_deg);

/* The least of those, among ranges from a quarter of a turn to more than a whole one. */
double least_moments_misfit(const moment_judge *judge);

#endif
