/* Reducing a cone-beam geometry to per-view tables. */
#include "ct/analytic/fdk/geometry.h"
#include "core/sizes.h"
#include "ct/analytic/hierarchical/plan.h"
#include "ct/analytic/weights.h"
#include "ct/geometry/geometry.h"

/* Views count as a quarter turn apart if no voxel's place differs by more columns or rows. */
static const double SYMMETRY_COLUMNS = 1e-3;

static tl_status make_warps(tl_cone_scan *scan, tl_error *error) {
    const tl_ct_geometry *real = &scan->resample.real;
    TL_TRY(TL_NEW(scan->resample.warps, real->views, "the detector's places", error));
    for (int64_t view = 0; view < real->views; view++) {
        const tl_frame from = tl_upright_frame(&scan->upright, real, view);
        const tl_frame to = tl_frame_of(real, view);
        const tl_vector axes[] = {from.column_step, from.row_step, from.ahead};
        for (int axis = 0; axis < 3; axis++) {
            const tl_vector seen = tl_in_frame(&to, axes[axis]);
            float(*warp)[3] = scan->resample.warps[view].of;
            warp[0][axis] = (float)seen.x;
            warp[1][axis] = (float)seen.y;
            warp[2][axis] = (float)seen.z;
        }
    }
    return TL_OK;
}

static bool has_quarter_turns(const tl_cone_problem *cone, int sense) {
    const tl_ct_geometry *geometry = &cone->plane.geometry;
    const tl_ct_grid *grid = &cone->plane.grid;
    const int quarter = cone->plane.views / 4;
    const double column_mm =
        fmin(geometry->pitch_mm, geometry->row_pitch_mm) / tl_ct_magnification(geometry);
    const double longest_mm = fmax((double)tl_max(grid->size, grid->lines) * grid->voxel_mm,
                                   (double)grid->slices * grid->slice_spacing_mm);
    const double lever = fmin(1, longest_mm / geometry->source_axis_mm);
    if (cone->plane.views % 4 || grid->center_x_mm != 0 || grid->center_y_mm != 0)
        return false;
    for (int view = 0; view < quarter; view++) {
        tl_vector wanted = cone->sources[view];
        for (int part = 1; part < 4; part++) {
            wanted = (tl_vector){-sense * wanted.y, sense * wanted.x, wanted.z};
            const tl_vector miss = tl_along(cone->sources[view + part * quarter], -1, wanted);
            if (hypot(miss.x, miss.y) * lever + fabs(miss.z) > SYMMETRY_COLUMNS * column_mm)
                return false;
        }
    }
    return true;
}

static void fill_views(tl_cone_problem *cone) {
    const tl_ct_geometry *geometry = &cone->plane.geometry;
    const tl_ct_grid *grid = &cone->plane.grid;
    const double top_mm = tl_grid_z_mm(grid, 0);
    const double nearest =
        fmax(1 - tl_grid_reach_mm(grid) / geometry->source_axis_mm, TL_NEAR_SOURCE);
    for (int view = 0; view < cone->plane.views; view++) {
        const tl_vector source = cone->sources[view];
        const double radius = hypot(source.x, source.y), unit = grid->voxel_mm / radius;
        const double rows = geometry->source_detector_mm / geometry->row_pitch_mm;
        const double top = (source.z - top_mm) / radius * rows,
                     drop = grid->slice_spacing_mm / radius * rows;
        cone->views[view] =
            (tl_cone_view){{(float)(-unit * source.y / radius), (float)(unit * source.x / radius)},
                           (float)top,
                           (float)drop};
        const double furthest = fmax(fabs(top), fabs(top + (double)(grid->slices - 1) * drop));
        cone->rows_per_slice = fmax(cone->rows_per_slice, drop / nearest);
        cone->rows_per_pixel = fmax(cone->rows_per_pixel, furthest * unit / (nearest * nearest));
    }
}

static tl_status make_cone(tl_cone_scan *scan, const tl_ct_grid *grid, tl_error *error) {
    tl_cone_problem *cone = &scan->cone;
    tl_ct_geometry wide;
    TL_TRY(tl_widen(&scan->upright.geometry, &wide, error));
    TL_TRY(TL_NEW(cone->sources, wide.views, "the views' places", error));
    TL_TRY(TL_NEW(cone->views, wide.views, "the views' places", error));
    /* The nearest source sets the bounds on how far rays spread. */
    for (int64_t view = 0; view < wide.views; view++) {
        const tl_vector source = cone->sources[view] =
            tl_frame_of(&scan->resample.real, view).source;
        wide.source_axis_mm = fmin(wide.source_axis_mm, hypot(source.x, source.y));
    }
    TL_TRY(tl_backproject_problem_make(&cone->plane, &wide, grid, 1, error));
    tl_backproject_problem_free(&cone->plane);
    cone->center_row = (int)floor(wide.center_row);
    cone->row_fraction = (float)(wide.center_row - cone->center_row);
    cone->quarter_turn = has_quarter_turns(cone, 1) ? 1 : -(int)has_quarter_turns(cone, -1);
    fill_views(cone);
    return TL_OK;
}

/* Replaces the real detector by the one that suits the grid, with a copy of any vectors. */
static tl_status coarsen(tl_cone_scan *scan, const tl_ct_grid *grid, tl_error *error) {
    tl_ct_geometry *real = &scan->resample.real, *measured = &scan->measured;
    *measured = *real;
    scan->rows = tl_row_decimation(measured, grid);
    *real = tl_coarse_geometry(measured, grid);
    measured->angles_rad = measured->vectors = NULL;
    if (!real->vectors)
        return TL_OK;
    TL_TRY(tl_geometry_keep(real, &scan->vectors, error));
    for (int64_t view = 0; view < real->views; view++) {
        double *column_step = scan->vectors + view * TL_CT_VECTOR_VALUES + 6,
               *row_step = column_step + 3;
        for (int axis = 0; axis < 3; axis++) {
            column_step[axis] *= real->pitch_mm / measured->pitch_mm;
            row_step[axis] *= real->row_pitch_mm / measured->row_pitch_mm;
        }
    }
    return TL_OK;
}

tl_status tl_cone_scan_make(tl_cone_scan *scan, const tl_ct_geometry *geometry,
                            const tl_ct_grid *grid, tl_error *error) {
    tl_ct_geometry *real = &scan->resample.real;
    tl_ct_grid volume;
    *scan = (tl_cone_scan){0};
    TL_TRY(tl_geometry_adopt(real, geometry, error));
    if (real->beam != TL_BEAM_CONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a parallel or fan beam needs tl_fbp_create()");
    TL_TRY(tl_grid_adopt(&volume, grid, real, error));
    tl_lower_circle(real, &volume);
    TL_TRY(coarsen(scan, &volume, error));
    TL_TRY(tl_upright_make(&scan->upright, real, error));
    if (!scan->upright.is_circular)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "FDK needs a source that circles the z axis at one height with a fixed "
                       "focal spot, and a detector that faces it; use an iterative method");
    scan->resample.upright = scan->upright.geometry;
    real->angles_rad = scan->upright.angles_rad;
    if (scan->upright.resamples)
        TL_TRY(make_warps(scan, error));
    return make_cone(scan, &volume, error);
}

tl_status tl_cone_scan_use(tl_cone_scan *scan, tl_fbp_method method, tl_error *error) {
    if (method == TL_FBP_DIRECT)
        return TL_OK;
    if (method != TL_FBP_HIERARCHICAL)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the Fourier method needs a parallel beam");
    TL_TRY(tl_hierarchical_expect(&scan->cone, error));
    scan->cone.quarter_turn = 0;
    scan->row_margin = tl_merge_sizes_of(&scan->cone).row_margin;
    return TL_OK;
}

void tl_cone_scan_free(tl_cone_scan *scan) {
    void *const owned[] = {scan->upright.angles_rad, scan->resample.warps, scan->cone.views,
                           scan->cone.sources, scan->vectors};
    for (int i = 0; i < TL_COUNT(owned); i++)
        free(owned[i]);
}
