/* The mass and the moments of a whole object's parallel projections, through a scan. */
#ifndef TL_JOB_MOMENT_TRACK_H
#define TL_JOB_MOMENT_TRACK_H

#include "job/ct/estimate/coarse_sinogram.h"

enum { MOMENT_ORDERS = 4 };

/* The samples that hold the object, without the air and over their peak. Places are in columns. */
typedef struct shadow {
    coarse_sinogram sinogram;
    int first, end;
    double places[MOST_COARSE_SAMPLES], widths[MOST_COARSE_SAMPLES], fan_rad[MOST_COARSE_SAMPLES];
} shadow;

/* Returns false unless it is wide enough, with air on both sides. The axis of `geometry` is not
 * used. */
bool find_shadow(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry, shadow *found);

/* The parallel projections whose rays were all measured. Each has the sums of the powers of the
 * place, weighted by the line integrals and by their squares. */
typedef struct moment_track {
    int count;
    double angles_rad[MOST_COARSE_TIMES];
    double sums[MOST_COARSE_TIMES][2][MOMENT_ORDERS];
} moment_track;

/* `step_rad` lies between the sinogram's times, and its sign is the sense of rotation. */
void track_moments(const shadow *object, double step_rad, moment_track *track);

#endif
