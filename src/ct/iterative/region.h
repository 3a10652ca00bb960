/* What a solver must work on for the wanted voxels to come out right: the rays that cross them,
 * and a grid that holds all that those rays cross. */
#ifndef TL_CT_ITERATIVE_REGION_H
#define TL_CT_ITERATIVE_REGION_H

#include "ct/analytic/decimation.h"
#include "ct/geometry/grid.h"
#include "ct/geometry/reach.h"
#include "ct/geometry/upright.h"
#include <tomolith/solver.h>

typedef struct tl_region {
    tl_ct_geometry scan; /* cut down to the views and rows that matter */
    tl_ct_grid
        grid; /* extended; its voxels coincide with the wanted ones, or divide them along z */
    int64_t first_view, first_row, all_views;
    int64_t corner[3],
        shape[3]; /* of the wanted voxels: where they begin in the grid, and how many */
    /* A cone beam's thick slices are means of thin ones: `parts` a spacing, and `margin` more at
     * each end. Where the slices are solved for as they are, the width of a mean is 0. */
    tl_decimation means;
    int64_t parts, margin;
    double view_mm;  /* the radius of the field of view */
    double field_mm; /* that within which the grid holds the object */
    /* The radius of an object that is taken for a cylinder wider than the field of view, or 0. */
    double object_mm;
    tl_rim rim;
    double views_of_a_voxel; /* about how many see it; fewer than all on a helix */
    /* Cone beam: the heights that every view sees, on the axis and at the field's rim. */
    tl_bounds seen_on_axis, seen_at_rim;
    double *placements; /* the scan's angles or vectors */
} tl_region;

/* The slices of a cone beam's grid that the caller's are made from. */
static inline int64_t tl_region_wanted_slices(const tl_region *region) {
    return region->means.width > 0 ? region->means.fine : region->shape[0];
}

/* Validates the geometry and the grid. The caller frees `placements`, also after a failure. */
tl_status tl_region_make(tl_region *region, const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                         const tl_solver_options *options, tl_error *error);

#endif
