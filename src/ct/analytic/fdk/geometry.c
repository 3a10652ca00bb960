/* Reducing a cone-beam geometry to per-view tables, and finding the rows that slices need. */
#include "ct/analytic/fdk/geometry.h"
#include "core/sizes.h"
#include "ct/analytic/weights.h"
#include "ct/geometry/geometry.h"
#include <tomolith/fdk.h>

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

void tl_cone_scan_free(tl_cone_scan *scan) {
    void *const owned[] = {scan->upright.angles_rad, scan->resample.warps, scan->cone.views,
                           scan->cone.sources, scan->vectors};
    for (int i = 0; i < TL_COUNT(owned); i++)
        free(owned[i]);
}

/* Where the slices are seen on an endless upright detector. */
static tl_bounds seen_rows(const tl_cone_problem *cone, int64_t first_slice, int64_t slices) {
    const tl_rays *rays = &cone->plane.rays;
    tl_bounds rows = TL_NO_BOUNDS;
    for (const tl_cone_view *view = cone->views; view < cone->views + cone->plane.views; view++) {
        const tl_direction turn = view->direction;
        tl_bounds distances = TL_NO_BOUNDS;
        for (int corner = 0; corner < 4; corner++) {
            const double x = (double)rays->left + (corner & 1) * (cone->plane.size - 1);
            const double y = (double)rays->top - (corner >> 1) * (cone->plane.lines - 1);
            const double along = fmax(1 + y * turn.cosine - x * turn.sine, TL_NEAR_SOURCE);
            tl_include(&distances, along);
            if (rays->is_curved)
                tl_include(&distances, hypot(along, x * turn.cosine + y * turn.sine));
        }
        for (int end = 0; end < 4; end++)
            tl_include(&rows, cone->plane.geometry.center_row +
                                  (view->top +
                                   (double)(first_slice + (end & 1) * (slices - 1)) * view->drop) /
                                      (end < 2 ? distances.low : distances.high));
    }
    return rows;
}

/* Where rows of the upright detector are on an endless real one. */
static tl_bounds real_rows(const tl_cone_scan *scan, tl_rows rows) {
    /* The extremes of a flat detector are at its ends; a curved one has more. */
    enum { STEPS = 16 };
    const tl_ct_geometry *real = &scan->resample.real, *upright = &scan->upright.geometry;
    const bool is_curved = real->detector == TL_DETECTOR_CURVED;
    tl_bounds found = TL_NO_BOUNDS;
    for (int64_t view = 0; view < (real->vectors ? real->views : 1); view++) {
        const tl_frame from = tl_upright_frame(&scan->upright, real, view);
        const tl_frame to = tl_frame_of(real, view);
        for (int step = 0; step <= STEPS; step += is_curved ? 1 : STEPS)
            for (int end = 0; end < 2; end++)
                tl_include(
                    &found,
                    tl_pixel_of(real, &to,
                                tl_ray_to(upright, &from, rows.first + end * (rows.count - 1),
                                          (double)(upright->columns - 1) * step / STEPS))
                        .y);
    }
    return found;
}

/* The rows that interpolation with `reach` taps on each side takes, on a detector of `rows`. */
static tl_rows taps_within(tl_bounds seen, int reach, int64_t rows) {
    const double slack = 0.05, last = (double)rows - 1;
    const double first = fmin(fmax(floor(seen.low - slack) + 1 - reach, 0), last);
    return (tl_rows){(int)first,
                     (int)(fmax(fmin(floor(seen.high + slack) + reach, last), first) - first) + 1};
}

tl_slab_rows tl_rows_of_slab(const tl_cone_scan *scan, int64_t first_slice, int64_t slices) {
    const tl_rows upright =
        taps_within(seen_rows(&scan->cone, first_slice, slices), 1, scan->upright.geometry.rows);
    const int64_t rows = scan->resample.real.rows;
    const tl_rows real =
        scan->upright.resamples ? taps_within(real_rows(scan, upright), 2, rows) : upright;
    return (tl_slab_rows){upright, real, tl_fine_rows(&scan->rows, real)};
}

static void cover(tl_rows *most, tl_bounds seen, int reach, int64_t rows) {
    most->count = (int)fmax(most->count, fmin(seen.high - seen.low + 2 * reach + 3, (double)rows));
}

/* Spans are convex in the place of the slab, so the largest is at one end. */
tl_slab_rows tl_most_rows(const tl_cone_scan *scan, int64_t slices) {
    const int rows = (int)scan->upright.geometry.rows;
    tl_slab_rows most = {0};
    for (int end = 0; end < 2; end++)
        cover(&most.upright,
              seen_rows(&scan->cone, end * (scan->cone.plane.grid.slices - slices), slices), 1,
              rows);
    if (!scan->upright.resamples)
        most.real = most.upright;
    for (int end = 0; end < 2 && scan->upright.resamples; end++)
        cover(&most.real,
              real_rows(scan, (tl_rows){end * (rows - most.upright.count), most.upright.count}), 2,
              scan->resample.real.rows);
    most.measured.count = tl_most_fine_rows(&scan->rows, most.real.count);
    return most;
}

tl_status tl_fdk_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                          int64_t first_slice, int64_t slices, int64_t *first_row, int64_t *rows,
                          tl_error *error) {
    tl_cone_scan scan;
    tl_status status;
    TL_STEP(tl_cone_scan_make(&scan, geometry, grid, error));
    if (!first_row || !rows || first_slice < 0 || slices < 1 ||
        slices > scan.cone.plane.grid.slices - first_slice)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT,
                        "the slices must lie within the grid's, and the rows need a place to go"));
    const tl_rows needed = tl_rows_of_slab(&scan, first_slice, slices).measured;
    *first_row = needed.first;
    *rows = needed.count;
done:
    tl_cone_scan_free(&scan);
    return status;
}
