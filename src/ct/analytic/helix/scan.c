/* Choosing a helix's parallel views, and their columns and rows. */
#include "ct/analytic/helix/scan.h"
#include "core/sizes.h"
#include "ct/analytic/helix/table.h"
#include "ct/geometry/geometry.h"

/* A column is this share of a voxel, which is as sharp and as noisy as the means of finer voxels,
 * but no less than half the rays' spacing. That keeps what a quarter-column offset adds. */
static const double COLUMN_SHARE = 0.8;
/* The slice profile's width at half maximum, in rows that are each as wide as their pitch, from one
 * level of spots and from several. A thickness within THIN_SHARE of that needs no mean. */
static const double THINNEST_ROWS[] = {1.27, 1.05}, THIN_SHARE = 1.15, ROWS_A_THICKNESS = 2.5;
static const double LEAST_AXIS_SHARE = 0.4;

/* A mean of rows is cut off by the detector's edges. So a slice that is thicker than this share of
 * the beam, and than so many rows, is the mean of thinner slices instead. */
static const double THICK_SHARE = 0.25, THICK_ROWS = 2, PARTS_A_BEAM = 16;

bool tl_is_helix(const tl_ct_geometry *geometry) {
    tl_ct_coverage coverage = tl_ct_coverage_default();
    return geometry->beam == TL_BEAM_CONE && (geometry->heights_mm || geometry->spot_shifts_mm) &&
           tl_ct_get_coverage(geometry, &coverage, NULL) == TL_OK && !coverage.circular;
}

static tl_status expect_upright(const tl_ct_geometry *geometry, tl_error *error) {
    const double share = (geometry->center_column + 0.5) / (double)geometry->columns;
    if (geometry->beam != TL_BEAM_CONE || geometry->vectors || geometry->yaw_rad != 0 ||
        geometry->tilt_rad != 0 || geometry->lean_rad != 0)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the detector is not upright");
    if (fmin(share, 1 - share) < LEAST_AXIS_SHARE || geometry->columns < 2)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the axis is far from the detector's middle");
    return TL_OK;
}

static tl_status divide_slices(tl_helix_scan *scan, tl_error *error) {
    const tl_ct_geometry *geometry = &scan->geometry;
    const tl_ct_grid *wanted = &scan->wanted;
    const double *heights_mm = geometry->heights_mm;
    const double row_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
    const double beam_mm = (double)geometry->rows * row_mm;
    const double travel_mm = heights_mm ? fabs(heights_mm[geometry->views - 1] - *heights_mm) : 0;
    scan->grid = *wanted;
    scan->means = tl_cubic_decimation(wanted->slices, wanted->slices);
    if (wanted->slice_thickness_mm <= fmax(THICK_SHARE * beam_mm, THICK_ROWS * row_mm) ||
        travel_mm < row_mm)
        return TL_OK;
    const double parts = ceil(wanted->slice_spacing_mm / fmax(row_mm, beam_mm / PARTS_A_BEAM));
    const double thin_mm = wanted->slice_spacing_mm / parts;
    const double overlap_mm = fmax(wanted->slice_thickness_mm - wanted->slice_spacing_mm, 0);
    const double count = (double)wanted->slices * parts + 2 * ceil(overlap_mm / 2 / thin_mm);
    if (!(count <= 2 * TL_CT_MAX_SIZE))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the slices are too thick");
    scan->grid.slices = (int64_t)count;
    scan->grid.slice_spacing_mm = scan->grid.slice_thickness_mm = thin_mm;
    scan->means = tl_slice_means(scan->grid.slices, thin_mm, wanted);
    return TL_OK;
}

/* The parallel views are those for which every ray was measured. */
static tl_status choose_views(tl_helix_scan *scan, tl_error *error) {
    const tl_spots *spots = &scan->spots;
    tl_rebin_problem *rebin = &scan->rebin;
    double first = -INFINITY, last = INFINITY, field_mm = 0;
    for (int spot = 0; spot < spots->count; spot++) {
        for (int end = 0; end < 2; end++) {
            const tl_fan_ray ray =
                tl_spot_ray(&scan->geometry, &spots->of[spot], end * (scan->geometry.columns - 1));
            scan->lags_rad[0] = fmin(scan->lags_rad[0], spots->sense * ray.angle_rad);
            scan->lags_rad[1] = fmax(scan->lags_rad[1], spots->sense * ray.angle_rad);
            field_mm = fmax(field_mm, fabs(ray.offset_mm));
        }
        first = fmax(first, rebin->angles_rad[rebin->starts[spot]]);
        last = fmin(last, rebin->angles_rad[rebin->starts[spot + 1] - 1]);
    }
    const double turned = last - first - scan->lags_rad[1] + scan->lags_rad[0];
    const double half_turn = fmax(round(M_PI / tl_spots_step_rad(spots, rebin)), 1);
    if (!(turned >= M_PI - M_PI / half_turn) || !(turned > 0))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the views cover less than half a turn plus the fan");
    scan->radius_mm = scan->geometry.source_axis_mm - spots->mean.along_mm;
    if (!(field_mm < scan->radius_mm))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the focal spot moves too far");
    rebin->half_turn = scan->helix.half_turn = (int)half_turn;
    rebin->step_rad = M_PI / half_turn;
    rebin->first_rad = first - scan->lags_rad[0];
    scan->helix.views = (int)(turned / rebin->step_rad) + 1;
    scan->helix.rays.field_sine = (float)(field_mm / scan->radius_mm);
    scan->helix.rays.views_per_rad = (float)(spots->sense / rebin->step_rad);
    return TL_OK;
}

static void choose_columns(tl_helix_scan *scan) {
    const tl_ct_geometry *geometry = &scan->geometry;
    tl_helix_rays *rays = &scan->helix.rays;
    const double field_mm = rays->field_sine * scan->radius_mm;
    scan->ray_mm =
        geometry->pitch_mm / tl_ct_magnification(geometry) * scan->spots.levels / scan->spots.count;
    const double step_mm =
        fmax(scan->ray_mm / 2, fmin(COLUMN_SHARE * scan->grid.voxel_mm, field_mm / 8));
    scan->columns =
        (tl_resampled){(int)ceil(2 * field_mm / step_mm) + 1, 0, step_mm, .band = step_mm};
    rays->columns = scan->columns.count;
    rays->columns_per_sine = (float)(scan->radius_mm / step_mm);
    rays->is_flat = geometry->detector == TL_DETECTOR_FLAT;
}

static void choose_rows(tl_helix_scan *scan) {
    const tl_spots *spots = &scan->spots;
    const double rows = (double)scan->geometry.rows;
    double top_mm = 0, height_mm = 0;
    for (int spot = 0; spot < spots->count; spot++) {
        const double top = tl_spot_row_mm(&scan->geometry, spots, &spots->of[spot], -0.5);
        top_mm += top / spots->count;
        height_mm += (tl_spot_row_mm(&scan->geometry, spots, &spots->of[spot], rows - 0.5) - top) /
                     spots->count;
    }
    const double thinnest = THINNEST_ROWS[spots->levels > 1] * height_mm / rows;
    const double thickness = fmin(scan->grid.slice_thickness_mm, height_mm);
    const double box =
        thickness > THIN_SHARE * thinnest ? pow(pow(thickness, 4) - pow(thinnest, 4), 0.25) : 0;
    const int count = (int)fmin(rows * spots->levels, ceil(ROWS_A_THICKNESS * height_mm / box));
    scan->rows = (tl_resampled){count, top_mm + height_mm / 2, height_mm / count, .box = box};
    scan->helix.rows = count;
    scan->helix.rays.aperture = (float)count / 2;
    scan->helix.rays.level_row = (float)(-scan->rows.middle / scan->rows.step);
    scan->helix.rays.rows_per_slice = (float)(scan->grid.slice_spacing_mm / scan->rows.step);
}

static tl_status place_grid(tl_helix_scan *scan, tl_error *error) {
    tl_helix_problem *helix = &scan->helix;
    const tl_ct_grid *grid = &scan->grid;
    helix->size = (int)grid->size;
    helix->lines = (int)grid->lines;
    helix->grid_slices = (int)grid->slices;
    helix->rays.left = (float)(grid->center_x_mm / grid->voxel_mm - (double)(grid->size - 1) / 2);
    helix->rays.top = (float)(grid->center_y_mm / grid->voxel_mm + (double)(grid->lines - 1) / 2);
    TL_TRY(TL_NEW(helix->directions, helix->half_turn, "the views' directions", error));
    for (int i = 0; i < helix->half_turn; i++) {
        const double angle = scan->spots.sense * (scan->rebin.first_rad + i * scan->rebin.step_rad);
        const double unit = grid->voxel_mm / scan->radius_mm;
        helix->directions[i] =
            (tl_direction){(float)(unit * cos(angle)), (float)(unit * sin(angle))};
    }
    return TL_OK;
}

tl_status tl_helix_scan_make(tl_helix_scan *scan, const tl_ct_geometry *geometry,
                             const tl_ct_grid *grid, tl_error *error) {
    tl_ct_geometry *own = &scan->geometry;
    tl_status status;
    double *turned_rad;
    *scan = (tl_helix_scan){0};
    TL_TRY(tl_geometry_adopt(own, geometry, error));
    TL_TRY(tl_grid_adopt(&scan->wanted, grid, own, error));
    TL_TRY(expect_upright(own, error));
    TL_TRY(divide_slices(scan, error));
    TL_TRY(TL_NEW(turned_rad, own->views, "the angles", error));
    TL_STEP(tl_spots_find(&scan->spots, &scan->rebin, own, turned_rad, error));
    TL_STEP(choose_views(scan, error));
    choose_columns(scan);
    choose_rows(scan);
    TL_STEP(place_grid(scan, error));
    const tl_helix_table table = {
        own->views,      turned_rad,   own->heights_mm, scan->spots.mean.z_mm,
        scan->radius_mm, &scan->rebin, &scan->grid};
    status = tl_helix_follow_table(&scan->helix, &table, error);
done:
    own->angles_rad = own->heights_mm = own->spot_shifts_mm = NULL;
    free(turned_rad);
    return status;
}

void tl_helix_scan_free(tl_helix_scan *scan) {
    free(scan->rebin.angles_rad);
    free(scan->rebin.views);
    free(scan->rebin.rays);
    free(scan->helix.directions);
    free(scan->helix.depths);
    free(scan->helix.spans);
}
