/* Quantities that follow from a resolved grid. */
#ifndef TL_CT_GEOMETRY_GRID_H
#define TL_CT_GEOMETRY_GRID_H

#include <tomolith/ct.h>

/* The voxels of a slice. */
static inline int64_t tl_grid_area(const tl_ct_grid *grid) {
    return grid->size * grid->lines;
}

/* So many contiguous slices. */
static inline tl_array tl_grid_slices(const tl_ct_grid *grid, void *data, int64_t slices) {
    return tl_array_3d(data, TL_F32, slices, grid->lines, grid->size);
}

/* These three place the middle of a voxel, in mm. The height is for cone beam. */
static inline double tl_grid_x_mm(const tl_ct_grid *grid, int64_t column) {
    return grid->center_x_mm + ((double)column - 0.5 * (double)(grid->size - 1)) * grid->voxel_mm;
}

static inline double tl_grid_y_mm(const tl_ct_grid *grid, int64_t line) {
    return grid->center_y_mm + (0.5 * (double)(grid->lines - 1) - (double)line) * grid->voxel_mm;
}

static inline double tl_grid_z_mm(const tl_ct_grid *grid, double slice) {
    return grid->center_z_mm + (0.5 * (double)(grid->slices - 1) - slice) * grid->slice_spacing_mm;
}

/* From the axis to the farthest voxel of a slice. */
static inline double tl_grid_reach_mm(const tl_ct_grid *grid) {
    return hypot(fabs(grid->center_x_mm) + 0.5 * (double)(grid->size - 1) * grid->voxel_mm,
                 fabs(grid->center_y_mm) + 0.5 * (double)(grid->lines - 1) * grid->voxel_mm);
}

/* Also where each row is a slice, and the grid's own spacing is therefore 0. */
static inline double tl_slice_spacing_mm(const tl_ct_geometry *geometry, const tl_ct_grid *grid) {
    return grid->slice_spacing_mm > 0 ? grid->slice_spacing_mm
                                      : geometry->row_pitch_mm / tl_ct_magnification(geometry);
}

/* Narrows a grid that has a slice spacing to some of its slices, or widens it beyond them. */
static inline void tl_grid_take_slices(tl_ct_grid *grid, int64_t first, int64_t count) {
    grid->center_z_mm += (double)(grid->slices - 2 * first - count) / 2 * grid->slice_spacing_mm;
    grid->slices = count;
}

#endif
