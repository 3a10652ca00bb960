/* The phantoms of `simulate ct`. */
#ifndef TL_JOB_PHANTOMS_H
#define TL_JOB_PHANTOMS_H

#include "job/job.h"

/* The disc is of water. */
#define PHANTOM_WATER_PER_MM 0.02

enum { MOST_PHANTOM_PARTS = 10 };

/* The parts of a PHANTOM_*, for a field of view of this radius and half height. Returns how many.
 */
int phantom_parts(int phantom, double radius_mm, double half_height_mm, tl_ellipsoid *parts);

#endif
