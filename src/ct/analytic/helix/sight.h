/* Where the parallel views of one direction see a column of voxels. Shared by C and CUDA: the
 * including file defines tl_real, a float or a vector of them, as for ct/geometry/projection.h.
 *
 * Lengths are in source radii. The ray through a voxel passes the axis at a distance of `sine`,
 * and its source is `cosine` before that point. So the source is ahead of the parallel view's own
 * angle by asin(sine), which 3 sine / (2 + cosine) gives to 1e-4 at 25 degrees and 2e-3 at 45.
 *
 * The next view along the same ray is half a turn later, plus or minus twice that angle. If the
 * table moves so far in that time that the two cones would not meet, the aperture is widened until
 * they do, and the outermost rows stand in for the missing ones. */
#ifndef TL_CT_ANALYTIC_HELIX_SIGHT_H
#define TL_CT_ANALYTIC_HELIX_SIGHT_H

#include "ct/analytic/helix/operations.h"

/* The second of a pair is for odd halves, which see the mirror image of the columns. */
typedef struct tl_sight {
    tl_real column;   /* from the one before the first, so from 0 to columns + 1 */
    tl_real lag;      /* from an even half's view to its source, in views */
    tl_real drops[2]; /* rows from one slice to the next */
    tl_real aperture;
} tl_sight;

TL_KERNEL_INLINE tl_sight tl_sight_of(const tl_helix_rays *rays, tl_direction direction, tl_real x,
                                      tl_real y) {
    const tl_real across = x * direction.cosine + y * direction.sine;
    const tl_real along = y * direction.cosine - x * direction.sine;
    const tl_real sine = tl_at_most(tl_at_least(across, -rays->field_sine), rays->field_sine);
    const tl_real secant = tl_rsqrt(1.0F - sine * sine), cosine = (1.0F - sine * sine) * secant;
    const tl_real angle = 3.0F * sine * tl_reciprocal(2.0F + cosine);
    const tl_real stretch = 1.0F + (float)rays->is_flat * (secant - 1.0F);
    const tl_real needed = (1.0F + (float)M_2_PI * (tl_at_least(angle, 0) - tl_at_most(angle, 0))) *
                           rays->travel * secant * stretch;
    const float middle = 0.5F * (float)(rays->columns + 1);
    const tl_real rows = rays->rows_per_slice * stretch;
    const tl_sight sight = {
        tl_at_most(tl_at_least(across * rays->columns_per_sine + middle, 0), 2 * middle),
        angle * rays->views_per_rad,
        {rows * tl_reciprocal(tl_at_least(cosine + along, TL_HELIX_NEAREST)),
         rows * tl_reciprocal(tl_at_least(cosine - along, TL_HELIX_NEAREST))},
        tl_at_most(tl_at_least(needed, rays->aperture), rays->widest)};
    return sight;
}

#endif
