/* The rule for when a job should use the Fourier method. */
#include "ct/geometry/geometry.h"
#include <tomolith/fbp.h>

/* Below this width, direct back-projection on a GPU is the faster one. */
enum { FEWEST_COLUMNS = 1024 };

/* The share of the field's width that the volume covers along one axis. */
static double covered_share(double center_mm, double side_mm, double field_mm) {
    const double low = fmax(center_mm - side_mm / 2, -field_mm / 2);
    const double high = fmin(center_mm + side_mm / 2, field_mm / 2);
    return fmax(high - low, 0) / field_mm;
}

tl_status tl_fbp_suggest_method(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                tl_fbp_method *method, tl_error *error) {
    tl_ct_geometry scan;
    tl_ct_grid volume;
    tl_ct_coverage coverage = tl_ct_coverage_default();
    if (!method)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the place for the method is NULL");
    *method = TL_FBP_DIRECT;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_TRY(tl_grid_resolve(&volume, grid, &scan, error));
    if (scan.beam != TL_BEAM_PARALLEL || scan.columns < FEWEST_COLUMNS)
        return TL_OK;
    TL_TRY(tl_ct_get_coverage(&scan, &coverage, error));
    const double field_mm = (double)coverage.field_columns * scan.pitch_mm;
    const double share =
        covered_share(volume.center_x_mm, (double)volume.size * volume.voxel_mm, field_mm) *
        covered_share(volume.center_y_mm, (double)volume.lines * volume.voxel_mm, field_mm);
    *method = share > 0.5 ? TL_FBP_FOURIER : TL_FBP_DIRECT;
    return TL_OK;
}
