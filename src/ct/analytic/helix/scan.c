/* Choosing a helix's parallel views, their columns and rows, and which of them see each slice. */
#include "ct/analytic/helix/scan.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"

/* A column is this share of a voxel, which is as sharp and as noisy as the means of finer voxels,
 * but no less than half the rays' spacing. That keeps what a quarter-column offset adds. */
static const double COLUMN_SHARE = 0.8;
/* The slice profile's width at half maximum, in rows that are each as wide as their pitch, from one
 * level of spots and from several. A thickness within THIN_SHARE of that needs no mean. */
static const double THINNEST_ROWS[] = {1.27, 1.05}, THIN_SHARE = 1.15, ROWS_A_THICKNESS = 2.5;
/* Two cones overlap by this much, so that their weights exceed TL_HELIX_LEAST_WEIGHT. */
static const double OVERLAP = 1.04;
/* The weights' taper widens between these pitches. There the outer rows would count so much that
 * their cone angle shades water by over 2 HU. Below, it stays narrow, which gives less noise. */
static const double TAPERS[] = {0.3, 0.7}, TAPERED_PITCHES[] = {0.6, 1};
static const double MOST_PITCH = 1.605, MOST_WIDENING = 1.5, LEAST_AXIS_SHARE = 0.4;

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

/* Beyond the first and the last view, the source's height stays. */
static tl_status find_depths(tl_helix_scan *scan, const double *turned_rad,
                             const double *heights_mm, tl_error *error) {
    tl_helix_problem *helix = &scan->helix;
    const tl_ct_grid *grid = &scan->grid;
    helix->lead = (int)ceil(asinf(helix->rays.field_sine) / scan->rebin.step_rad) + 2;
    const int count = (int)tl_helix_depths(helix);
    TL_TRY(TL_NEW(helix->depths, count, "the table's positions", error));
    for (int64_t i = 0, view = 0; i < count; i++) {
        const double angle =
            scan->rebin.first_rad + (double)(i - helix->lead) * scan->rebin.step_rad;
        while (view + 2 < scan->geometry.views && turned_rad[view + 1] <= angle)
            view++;
        const double share = fmin(
            fmax((angle - turned_rad[view]) / (turned_rad[view + 1] - turned_rad[view]), 0), 1);
        const double height_mm =
            heights_mm ? heights_mm[view] + share * (heights_mm[view + 1] - heights_mm[view]) : 0;
        helix->depths[i] = (float)((double)(grid->slices - 1) / 2 +
                                   (grid->center_z_mm - height_mm - scan->spots.mean.z_mm) /
                                       grid->slice_spacing_mm);
    }
    return TL_OK;
}

static tl_status choose_aperture(tl_helix_scan *scan, tl_error *error) {
    tl_helix_problem *helix = &scan->helix;
    tl_helix_rays *rays = &helix->rays;
    float travel = 0;
    for (int i = helix->half_turn; i < (int)tl_helix_depths(helix); i++)
        travel = fmaxf(travel, fabsf(helix->depths[i] - helix->depths[i - helix->half_turn]));
    const double pitch = travel * rays->rows_per_slice / rays->aperture;
    if (!(pitch <= MOST_PITCH))
        return TL_FAIL(
            error, TL_ERROR_UNSUPPORTED,
            "the table moves by %.3g of the beam's height in a turn, and the limit is 1.6", pitch);
    const double fan = asinf(rays->field_sine), stretch = rays->is_flat ? 1 / cos(fan) : 1;
    const double reach = tl_grid_reach_mm(&scan->grid) / scan->radius_mm;
    const double widening =
        (pitch - TAPERED_PITCHES[0]) / (TAPERED_PITCHES[1] - TAPERED_PITCHES[0]);
    rays->taper = (float)(TAPERS[0] + fmin(fmax(widening, 0), 1) * (TAPERS[1] - TAPERS[0]));
    rays->edge = 1 / rays->taper;
    rays->travel = (float)(OVERLAP * pitch * rays->aperture / 2);
    rays->widest =
        (float)fmin(fmax(rays->travel * (1 + M_2_PI * fan) / cos(fan) * stretch, rays->aperture),
                    MOST_WIDENING * rays->aperture);
    helix->steepest = 1.001 * rays->rows_per_slice * stretch / fmax(1 - reach, TL_HELIX_NEAREST);
    return TL_OK;
}

/* A slice is seen while the source is within `reach` slices of it. The first and the last such
 * source only move on as the slices do, however the table wavers. */
static tl_status find_spans(tl_helix_scan *scan, tl_error *error) {
    tl_helix_problem *helix = &scan->helix;
    const tl_helix_rays *rays = &helix->rays;
    const int slices = helix->grid_slices, count = (int)tl_helix_depths(helix);
    const float *depths = helix->depths;
    const double reach = (rays->widest + fabsf(rays->level_row)) / rays->rows_per_slice *
                         (1 + tl_grid_reach_mm(&scan->grid) / scan->radius_mm);
    const int way = depths[count - 1] < depths[0] ? -1 : 1;
    TL_TRY(TL_NEW(helix->spans, slices, "the slices' views", error));
    for (int i = 0, first = 0, end = count; i < slices; i++) {
        const int early = way > 0 ? i : slices - 1 - i, late = slices - 1 - early;
        while (first < count && way * ((double)early - depths[first]) > reach)
            first++;
        while (end > 0 && way * ((double)depths[end - 1] - late) > reach)
            end--;
        helix->spans[early].first =
            (int)tl_min(tl_max(first - 2 * helix->lead, 0), helix->views - 1);
        helix->spans[late].end = (int)tl_min(tl_max(end, 1), helix->views);
    }
    return TL_OK;
}

/* A direction's first and last view lie within half a turn of the scan's ends. A slice is whole if
 * it is between their sources, or less than nearly all of the narrowest cone beyond them. */
static void find_whole_slices(tl_helix_problem *helix) {
    const int count = (int)tl_helix_depths(helix), stretch = helix->half_turn + 2 * helix->lead;
    const bool rises = helix->depths[count - 1] < helix->depths[0];
    const double reach =
        (helix->rays.aperture / OVERLAP - fabsf(helix->rays.level_row)) / helix->steepest;
    double top = -INFINITY, bottom = INFINITY;
    for (int i = 0; i < stretch; i++) {
        top = fmax(top, helix->depths[rises ? count - 1 - i : i]);
        bottom = fmin(bottom, helix->depths[rises ? i : count - 1 - i]);
    }
    helix->first_whole = (int)fmin(fmax(ceil(top - reach), 0), helix->grid_slices);
    helix->end_whole = (int)fmin(fmax(floor(bottom + reach) + 1, 0), helix->grid_slices);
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
    TL_STEP(find_depths(scan, turned_rad, own->heights_mm, error));
    TL_STEP(choose_aperture(scan, error));
    find_whole_slices(&scan->helix);
    status = find_spans(scan, error);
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

/* The filter takes two views at a time, and its rounding depends on both. So one more parallel view
 * is measured at each end, and a slice has the same bits in any slab. */
tl_view_span tl_helix_views_of(const tl_helix_scan *scan, int first_slice, int slices) {
    const tl_view_span seen = tl_span_of(scan->helix.spans, first_slice, first_slice + slices - 1);
    tl_view_span measured = {INT32_MAX, 0};
    for (int spot = 0; spot < scan->spots.count; spot++) {
        const tl_rebin_ray early = {scan->lags_rad[0], .spot = spot},
                           late = {scan->lags_rad[1], .spot = spot};
        measured.first =
            (int)tl_min(measured.first, tl_views_round(&scan->rebin, seen.first - 1, early).before);
        measured.end = (int)tl_max(
            measured.end,
            tl_views_round(&scan->rebin, (int)tl_max(seen.end, seen.first), late).after + 1);
    }
    return measured;
}

tl_helix_pass tl_helix_pass_of(const tl_helix_scan *scan, int first_direction, int first_slice,
                               int slices) {
    const tl_helix_problem *helix = &scan->helix;
    const tl_view_span seen = tl_span_of(helix->spans, first_slice, first_slice + slices - 1);
    const int count = (int)tl_min(tl_helix_directions(helix), helix->half_turn - first_direction);
    const int first = tl_halves_of(seen, helix->half_turn, first_direction + count - 1).first;
    const int end = tl_halves_of(seen, helix->half_turn, first_direction).end;
    return (tl_helix_pass){first_direction, (int)tl_round_up(count, 2), first,
                           (int)tl_max(end - first, 1)};
}

int tl_helix_set_batch(tl_helix_scan *scan, int slices) {
    tl_helix_problem *helix = &scan->helix;
    const int directions = tl_helix_directions(helix);
    helix->slices = slices;
    helix->halves = 1;
    for (int first = 0; first + slices <= helix->grid_slices; first++) {
        const tl_view_span seen = tl_span_of(helix->spans, first, first + slices - 1);
        helix->halves = (int)tl_max(
            helix->halves, tl_ceil_div(seen.end - seen.first + directions, helix->half_turn));
    }
    return helix->halves * directions;
}
