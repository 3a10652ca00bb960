/* Validating a volume's grid, and filling in its defaults from the scan's geometry. */
#include "core/options.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"
#include "ct/geometry/limits.h"

/* In parallel and fan beam, both lengths become 0 if the slices come to the rows themselves. */
static tl_status adopt_slices(tl_ct_grid *mine, const tl_ct_geometry *geometry, tl_error *error) {
    const bool is_cone = geometry->beam == TL_BEAM_CONE;
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    if (mine->slice_spacing_mm == 0)
        mine->slice_spacing_mm = is_cone ? mine->voxel_mm : row_mm;
    if (mine->slice_thickness_mm == 0)
        mine->slice_thickness_mm = mine->slice_spacing_mm;
    TL_TRY(tl_expect_length(mine->slice_spacing_mm, "the slice spacing", error));
    TL_TRY(tl_expect_length(mine->slice_thickness_mm, "the slice thickness", error));
    if (mine->slices == 0 || !is_cone)
        mine->slices = geometry->rows;
    if (is_cone)
        return tl_expect_count(mine->slices, TL_CT_MAX_SIZE, "the number of slices", error);
    const double rows = mine->slice_spacing_mm / row_mm;
    if (fabs(rows - 1) < 1e-9 && mine->slice_thickness_mm / row_mm < 1 + 1e-9) {
        mine->slice_spacing_mm = mine->slice_thickness_mm = 0;
        return TL_OK;
    }
    /* A further slice would have its middle at the detector's edge or beyond. */
    mine->slices = (int64_t)fmin(fmax(ceil((double)geometry->rows / rows - 0.51), 1), 1e18);
    return tl_expect_count(mine->slices, tl_max(geometry->rows, TL_CT_MAX_SIZE),
                           "the number of slices at this slice spacing", error);
}

tl_status tl_grid_resolve(tl_ct_grid *mine, const tl_ct_grid *callers,
                          const tl_ct_geometry *geometry, tl_error *error) {
    const double column_mm = geometry->pitch_mm / tl_ct_magnification(geometry);
    TL_TRY(TL_ADOPT(tl_ct_grid, mine, callers, error));
    if (mine->size == 0)
        mine->size = geometry->columns;
    if (mine->voxel_mm == 0)
        mine->voxel_mm = column_mm;
    if (mine->lines == 0)
        mine->lines = mine->size;
    TL_TRY(tl_expect_count(mine->size, TL_CT_MAX_SIZE, "the size of a slice", error));
    TL_TRY(tl_expect_count(mine->lines, TL_CT_MAX_SIZE, "the number of lines", error));
    TL_TRY(tl_expect_length(mine->voxel_mm, "the voxel size", error));
    if (!(tl_grid_reach_mm(mine) <= TL_MAX_REACH_COLUMNS * column_mm))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the volume reaches %g mm from the axis, and a detector column is %g mm "
                       "there; check the voxel size and the volume's center",
                       tl_grid_reach_mm(mine), column_mm);
    TL_TRY(adopt_slices(mine, geometry, error));
    if (geometry->beam != TL_BEAM_CONE)
        return mine->center_z_mm == 0
                   ? TL_OK
                   : TL_FAIL(error, TL_ERROR_ARGUMENT, "only a cone beam's volume can move in z");
    if (!(fabs(mine->center_z_mm) + (double)mine->slices * mine->slice_spacing_mm / 2 <=
          TL_MAX_REACH_COLUMNS * geometry->row_pitch_mm / tl_ct_magnification(geometry)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the volume reaches too far along the axis; check the voxel size, the slice "
                       "spacing and the volume's center");
    return TL_OK;
}

tl_status tl_grid_adopt(tl_ct_grid *mine, const tl_ct_grid *callers, const tl_ct_geometry *geometry,
                        tl_error *error) {
    TL_TRY(tl_grid_resolve(mine, callers, geometry, error));
    if (geometry->beam != TL_BEAM_CONE && mine->slice_spacing_mm > 0)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "in parallel and fan beam this plan has a slice for each row, and takes no "
            "other slice spacing or thickness; average the rows with a slicer first, or use a job");
    return TL_OK;
}

tl_status tl_ct_complete(tl_ct_geometry *geometry, tl_ct_grid *grid, tl_error *error) {
    tl_ct_geometry scan;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    if (grid) {
        tl_ct_grid volume;
        TL_TRY(tl_grid_resolve(&volume, grid, &scan, error));
        TL_TRY(TL_HAND_BACK(tl_ct_grid, grid, &volume, error));
    }
    return TL_HAND_BACK(tl_ct_geometry, geometry, &scan, error);
}

tl_status tl_ct_resolve(tl_ct_geometry *geometry, tl_ct_grid *grid, tl_error *error) {
    tl_ct_grid given, found;
    TL_TRY(TL_ADOPT(tl_ct_grid, &given, grid, error));
    found = given;
    TL_TRY(tl_ct_complete(geometry, grid ? &found : NULL, error));
    found.lines = given.lines;
    found.slice_spacing_mm = given.slice_spacing_mm;
    found.slice_thickness_mm = given.slice_thickness_mm;
    return grid ? TL_HAND_BACK(tl_ct_grid, grid, &found, error) : TL_OK;
}
