/* A view of any beam in the volume's own coordinates (see rays.h), in double precision. */
#ifndef TL_CT_PROJECTOR_PLACEMENT_H
#define TL_CT_PROJECTOR_PLACEMENT_H

#include "ct/geometry/frames.h"

/* The slice spacing over a voxel's width. */
static inline double tl_voxel_aspect(const tl_ct_grid *grid) {
    return grid->slice_spacing_mm > 0 ? grid->slice_spacing_mm / grid->voxel_mm : 1;
}

static inline tl_vector tl_direction_in_voxels(const tl_ct_grid *grid, tl_vector mm) {
    return tl_scaled((tl_vector){mm.x, -mm.y, -mm.z / tl_voxel_aspect(grid)}, 1 / grid->voxel_mm);
}

/* A parallel beam's "source" is where its central ray meets the axis. In parallel and fan beam, the
 * view lies in slice 0 of those coordinates. */
static inline tl_frame tl_frame_in_voxels(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                          int64_t view) {
    tl_ct_geometry scan = *geometry;
    if (scan.beam == TL_BEAM_PARALLEL) {
        scan.source_axis_mm = 0;
        scan.source_detector_mm = grid->voxel_mm;
    }
    const tl_frame mm = tl_frame_of(&scan, view);
    const tl_vector center = {grid->center_x_mm, grid->center_y_mm, grid->center_z_mm};
    const tl_vector origin = {grid->size % 2 ? 0 : 0.5, grid->lines % 2 ? 0 : 0.5,
                              scan.beam != TL_BEAM_CONE || grid->slices % 2 ? 0 : 0.5};
    return (tl_frame){
        tl_along(tl_direction_in_voxels(grid, tl_along(mm.source, -1, center)), -1, origin),
        tl_direction_in_voxels(grid, mm.ahead), tl_direction_in_voxels(grid, mm.column_step),
        tl_direction_in_voxels(grid, mm.row_step), tl_direction_in_voxels(grid, mm.shift)};
}

#endif
