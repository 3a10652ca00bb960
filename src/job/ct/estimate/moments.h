/* How well the views of a whole object fit a range, which needs no opposite rays. */
#ifndef TL_JOB_MOMENTS_H
#define TL_JOB_MOMENTS_H

#include "job/ct/estimate/coarse_sinogram.h"

/* How much worse a step between the views fits than the best one. */
typedef struct moment_finding {
    double chi_square;
    double ratio; /* of the products of the moments' misfits */
} moment_finding;

/* Returns false if the object leaves the detector. */
bool judge_moments(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                   const double *steps_deg, int count, moment_finding *found);

/* Whether the object is so round and so near the axis that its moments show only the pixels. */
bool moments_show_grid(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry);

/* Whether a fan or cone, whose views are this far apart, turns against the sense of its angles. */
bool moments_reverse(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                     double step_deg);

#endif
