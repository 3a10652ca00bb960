/* Phantoms made of ellipsoids, whose projections have a closed form. */
#ifndef TOMOLITH_PHANTOM_H
#define TOMOLITH_PHANTOM_H

#include <tomolith/ct.h>

/* Attenuations add where ellipsoids overlap. z is up. In parallel and fan beam it is 0 midway
 * between the first and last row, and rows lie row_pitch_mm / magnification apart. */
typedef struct tl_ellipsoid {
    double attenuation_per_mm;
    double center_mm[3];
    double radii_mm[3]; /* INFINITY for z makes a cylinder */
    double turn_rad;    /* about z, from x toward y */
} tl_ellipsoid;

/* The line integrals of the views from `first_view`, into a float32 host array
 * [view][rows][columns]. Each is taken along the ray through the center of its pixel. */
TL_API tl_status tl_phantom_project(const tl_ellipsoid *parts, int part_count,
                                    const tl_ct_geometry *geometry, int64_t first_view,
                                    const tl_array *projections, tl_error *error);

/* The attenuation at the voxel centers of the slices from `first_slice`, into a float32 host array
 * [slice][line][column]. `grid` may be NULL. */
TL_API tl_status tl_phantom_draw(const tl_ellipsoid *parts, int part_count,
                                 const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                 int64_t first_slice, const tl_array *volume, tl_error *error);

#endif
