/* The rule for when a job should use the Fourier or the hierarchical method. */
#include "ct/analytic/fdk/geometry.h"
#include "ct/analytic/hierarchical/plan.h"
#include "ct/analytic/weights.h"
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

/* An orbit that is no circle gets the direct method, whose plan says what else it needs. */
static tl_fbp_method method_for_cone(const tl_ct_geometry *geometry, const tl_ct_grid *grid) {
    tl_cone_scan scan;
    const bool merges =
        tl_cone_scan_make(&scan, geometry, grid, NULL) == TL_OK && tl_hierarchical_pays(&scan.cone);
    tl_cone_scan_free(&scan);
    return merges ? TL_FBP_HIERARCHICAL : TL_FBP_DIRECT;
}

/* For more slices, the direct kernels share each ray's weights among them, and catch up. */
static tl_fbp_method method_for_fan(const tl_ct_geometry *scan, const tl_ct_grid *grid) {
    enum { MOST_SLICES = 4 };
    tl_ct_geometry wide;
    tl_backproject_problem problem;
    if (grid->slices > MOST_SLICES || tl_widen(scan, &wide, NULL) != TL_OK)
        return TL_FBP_DIRECT;
    wide = tl_coarse_geometry(&wide, grid);
    const bool is_made = tl_backproject_problem_make(&problem, &wide, grid, 1, NULL) == TL_OK;
    const tl_cone_problem cone = tl_fan_as_cone(&problem);
    const bool merges = is_made && tl_hierarchical_pays(&cone);
    tl_backproject_problem_free(&problem);
    return merges ? TL_FBP_HIERARCHICAL : TL_FBP_DIRECT;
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
    if (scan.columns < FEWEST_COLUMNS)
        return TL_OK;
    if (scan.beam != TL_BEAM_PARALLEL) {
        *method = scan.beam == TL_BEAM_CONE ? method_for_cone(geometry, grid)
                                            : method_for_fan(&scan, &volume);
        return TL_OK;
    }
    TL_TRY(tl_ct_get_coverage(&scan, &coverage, error));
    const double field_mm = (double)coverage.field_columns * scan.pitch_mm;
    const double share =
        covered_share(volume.center_x_mm, (double)volume.size * volume.voxel_mm, field_mm) *
        covered_share(volume.center_y_mm, (double)volume.lines * volume.voxel_mm, field_mm);
    *method = share > 0.5 ? TL_FBP_FOURIER : TL_FBP_DIRECT;
    return TL_OK;
}
