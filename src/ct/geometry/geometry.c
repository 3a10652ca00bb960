/* Validating a scan's geometry, and filling in its defaults. */
#include "ct/geometry/geometry.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/geometry/limits.h"
#include <inttypes.h>

static const double MAX_HALF_FAN_RAD = 85 * M_PI / 180;
static const double MAX_SPOT_SHARE = 0.05;

double tl_ct_magnification(const tl_ct_geometry *geometry) {
    return geometry->beam == TL_BEAM_PARALLEL
               ? 1
               : geometry->source_detector_mm / geometry->source_axis_mm;
}

double tl_half_fan(const tl_ct_geometry *geometry) {
    return fmax(-tl_fan_angle(geometry, 0), tl_fan_angle(geometry, (double)geometry->columns - 1));
}

static tl_status expect_beam(const tl_ct_geometry *geometry, tl_error *error) {
    if (geometry->beam > TL_BEAM_CONE || geometry->detector > TL_DETECTOR_CURVED)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the kind of beam or detector is out of range");
    if (geometry->beam == TL_BEAM_PARALLEL)
        return geometry->detector == TL_DETECTOR_FLAT
                   ? TL_OK
                   : TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "a curved detector needs a fan or cone beam");
    TL_TRY(tl_expect_length(geometry->source_axis_mm, "the source-axis distance", error));
    TL_TRY(tl_expect_length(geometry->source_detector_mm, "the source-detector distance", error));
    if (tl_half_fan(geometry) > MAX_HALF_FAN_RAD)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " columns of %g mm at %g mm from the source make a fan of %.0f "
                       "degrees, and the limit is 170; check the pixel size and the distances",
                       geometry->columns, geometry->pitch_mm, geometry->source_detector_mm,
                       2 * tl_half_fan(geometry) * 180 / M_PI);
    return TL_OK;
}

static tl_status expect_cone(const tl_ct_geometry *geometry, tl_error *error) {
    const double turns[] = {geometry->yaw_rad, geometry->tilt_rad, geometry->lean_rad};
    for (int i = 0; i < TL_COUNT(turns); i++) {
        if (turns[i] != 0 && geometry->beam != TL_BEAM_CONE)
            return TL_FAIL(error, TL_ERROR_ARGUMENT, "a yaw, tilt or lean needs a cone beam");
        if (!(fabs(turns[i]) <= M_PI / 4 + 1e-9))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "the detector is turned by %g degrees, and the limit is 45",
                           turns[i] * 180 / M_PI);
    }
    if (geometry->beam != TL_BEAM_CONE)
        return TL_OK;
    if (geometry->detector == TL_DETECTOR_CURVED &&
        (geometry->vectors || geometry->yaw_rad != 0 || geometry->tilt_rad != 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a curved detector may lean, but takes no yaw, tilt or vectors");
    if (!(fabs(geometry->center_row) <= 16.0 * TL_CT_MAX_COLUMNS))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the central row %g is far from any detector",
                       geometry->center_row);
    return tl_expect_count(geometry->rows, TL_CT_MAX_COLUMNS, "the number of rows", error);
}

static tl_status expect_finite(const double *list, int64_t views, int values, const char *what,
                               tl_error *error) {
    for (int64_t i = 0; list && i < views * values; i++)
        if (!isfinite(list[i]))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "the %s of view %" PRId64 " of %" PRId64 " is %g, not a finite number",
                           what, i / values, views, list[i]);
    return TL_OK;
}

static tl_status expect_views(const tl_ct_geometry *geometry, tl_error *error) {
    if ((geometry->heights_mm || geometry->spot_shifts_mm) &&
        (geometry->beam != TL_BEAM_CONE || geometry->vectors))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "heights and a flying focal spot need a cone beam without vectors");
    if (geometry->vectors)
        return TL_OK;
    if (!geometry->angles_rad)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the geometry has no angles");
    TL_TRY(expect_finite(geometry->angles_rad, geometry->views, 1, "angle", error));
    TL_TRY(expect_finite(geometry->heights_mm, geometry->views, 1, "height", error));
    return expect_finite(geometry->spot_shifts_mm, geometry->views, TL_CT_SPOT_VALUES,
                         "focal spot's shift", error);
}

/* Shifts that are all 0 are dropped. */
static tl_status adopt_spot_shifts(tl_ct_geometry *geometry, tl_error *error) {
    const double *shifts = geometry->spot_shifts_mm;
    const double most_mm =
        MAX_SPOT_SHARE * fmin(geometry->source_axis_mm, geometry->source_detector_mm);
    bool flies = false;
    for (int64_t i = 0; shifts && i < geometry->views * TL_CT_SPOT_VALUES; i++) {
        if (fabs(shifts[i]) > most_mm)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "the focal spot of view %" PRId64 " is shifted by %g mm, and the limit "
                           "is %g mm, a twentieth of the source's distance",
                           i / TL_CT_SPOT_VALUES, shifts[i], most_mm);
        flies |= shifts[i] != 0;
    }
    geometry->spot_shifts_mm = flies ? shifts : NULL;
    return TL_OK;
}

tl_status tl_geometry_adopt(tl_ct_geometry *mine, const tl_ct_geometry *callers, tl_error *error) {
    TL_TRY(TL_ADOPT(tl_ct_geometry, mine, callers, error));
    TL_TRY(tl_expect_count(mine->views, TL_CT_MAX_VIEWS, "the number of views", error));
    TL_TRY(tl_expect_count(mine->rows, INT32_MAX, "the number of rows", error));
    TL_TRY(tl_expect_count(mine->columns, TL_CT_MAX_COLUMNS, "the number of columns", error));
    if (mine->vectors && mine->beam != TL_BEAM_CONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "vectors need a cone beam");
    if (mine->vectors)
        TL_TRY(tl_measure_vectors(mine, error));
    TL_TRY(expect_views(mine, error));
    if (mine->row_pitch_mm == 0)
        mine->row_pitch_mm = mine->pitch_mm;
    TL_TRY(tl_expect_length(mine->pitch_mm, "the pixel size", error));
    TL_TRY(tl_expect_length(mine->row_pitch_mm, "the pixel height", error));
    const double last = (double)mine->columns - 1;
    if (isnan(mine->center_column))
        mine->center_column = last / 2;
    if (mine->center_column < -0.5 || mine->center_column > last + 0.5)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the axis at column %g is off the detector, whose columns are 0 to %.0f",
                       mine->center_column, last);
    if (isnan(mine->center_row))
        mine->center_row = (double)(mine->rows - 1) / 2;
    TL_TRY(expect_beam(mine, error));
    TL_TRY(adopt_spot_shifts(mine, error));
    return expect_cone(mine, error);
}

tl_status tl_geometry_keep(tl_ct_geometry *geometry, double **copy, tl_error *error) {
    const double **lists[] = {geometry->vectors ? &geometry->vectors : &geometry->angles_rad,
                              &geometry->heights_mm, &geometry->spot_shifts_mm};
    const int values[] = {geometry->vectors ? TL_CT_VECTOR_VALUES : 1, geometry->heights_mm ? 1 : 0,
                          geometry->spot_shifts_mm ? TL_CT_SPOT_VALUES : 0};
    TL_TRY(TL_NEW(*copy, geometry->views * (values[0] + values[1] + values[2]), "the geometry",
                  error));
    double *next = *copy;
    for (int i = 0; i < TL_COUNT(lists); next += geometry->views * values[i++])
        if (values[i])
            *lists[i] =
                memcpy(next, *lists[i], sizeof(double) * (size_t)(geometry->views * values[i]));
    return TL_OK;
}

bool tl_heights_vary(const tl_ct_geometry *geometry) {
    for (int64_t view = 1; geometry->heights_mm && view < geometry->views; view++)
        if (geometry->heights_mm[view] != geometry->heights_mm[0])
            return true;
    return false;
}

bool tl_is_helical(const tl_ct_geometry *geometry) {
    const double *heights = geometry->heights_mm;
    if (!heights || geometry->yaw_rad != 0 || geometry->tilt_rad != 0 || geometry->lean_rad != 0)
        return false;
    const double travel = heights[geometry->views - 1] - heights[0];
    for (int64_t view = 1; view < geometry->views; view++)
        if ((heights[view] - heights[view - 1]) * travel < 0)
            return false;
    return travel != 0;
}

void tl_lower_circle(tl_ct_geometry *geometry, tl_ct_grid *grid) {
    if (!geometry->heights_mm || tl_heights_vary(geometry))
        return;
    grid->center_z_mm -= geometry->heights_mm[0];
    geometry->heights_mm = NULL;
}

tl_status tl_ct_get_vectors(const tl_ct_geometry *geometry, double *vectors, tl_error *error) {
    tl_ct_geometry scan;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    if (!vectors || scan.beam != TL_BEAM_CONE || scan.detector != TL_DETECTOR_FLAT)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "vectors need a cone beam with a flat detector, and a place to go");
    for (int64_t view = 0; view < scan.views; view++) {
        const tl_frame frame = tl_frame_of(&scan, view);
        const tl_vector middle =
            tl_ray_to(&scan, &frame, (double)(scan.rows - 1) / 2, (double)(scan.columns - 1) / 2);
        const tl_vector all[] = {frame.source, tl_along(frame.source, 1, middle), frame.column_step,
                                 frame.row_step};
        memcpy(vectors + TL_CT_VECTOR_VALUES * view, all, sizeof all);
    }
    return TL_OK;
}
