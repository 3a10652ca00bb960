/* Checking the geometry flags against each other, and filling in their defaults. */
#include "pipeline/ct/setup.h"
#include "core/sizes.h"

static tl_status choose_beam(settings *set, tl_error *error) {
    const bool has_fan_flags =
        !isnan(set->source_axis) || !isnan(set->source_detector) || !isnan(set->pixel_angle);
    if (set->geometry == UNSET && has_fan_flags)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "source distances and --pixel-angle need --geometry fan");
    if (set->geometry == UNSET)
        set->geometry = TL_BEAM_PARALLEL;
    if (set->detector == UNSET)
        set->detector = TL_DETECTOR_FLAT;
    if (set->geometry == TL_BEAM_PARALLEL)
        return has_fan_flags || set->detector == TL_DETECTOR_CURVED
                   ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "a parallel beam has no source distances and no curved detector; use "
                             "--geometry fan")
                   : TL_OK;
    if (!isnan(set->pixel_angle) && set->detector != TL_DETECTOR_CURVED)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--pixel-angle needs --detector curved");
    /* With the angle of a pixel known, the detector's distance cancels out. */
    if (!isnan(set->pixel_angle) && isnan(set->source_detector))
        set->source_detector = set->source_axis;
    if (isnan(set->source_axis) || isnan(set->source_detector))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--geometry fan needs --source-axis and --source-detector, in mm");
    return TL_OK;
}

static void choose_pitch(setup *made, job *work) {
    settings *set = &work->settings;
    if (!isnan(set->pixel_angle))
        set->pixel = (number_list){1, {set->pixel_angle / DEGREES * set->source_detector}};
    made->has_pitch = set->pixel.count > 0;
    if (!made->has_pitch) {
        set->pixel = (number_list){1, {1}};
        if (set->geometry == TL_BEAM_FAN)
            job_warn(work, "with no --pixel, the source distances are taken to be in pixels; if "
                           "they are in mm, the fan's angle is wrong");
        job_note(work, "no pixel size is known, so a pixel is 1 and lengths and values are in "
                       "pixels; --pixel MM gives 1/mm");
    }
    made->geometry.pitch_mm = set->pixel.values[0];
    made->geometry.row_pitch_mm = set->pixel.values[set->pixel.count - 1];
}

static tl_status choose_grid(setup *made, settings *set, tl_error *error) {
    made->grid = tl_ct_grid_default();
    made->grid.size = set->size == UNSET ? 0 : set->size;
    made->grid.voxel_mm = isnan(set->voxel) ? 0 : set->voxel;
    made->grid.center_x_mm = set->volume_center.values[0];
    made->grid.center_y_mm = set->volume_center.values[1];
    if (set->volume_center.values[2] != 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the Z of --volume-center must be 0, as every row is a slice; choose rows "
                       "with --slices");
    TL_TRY(tl_ct_resolve(&made->geometry, &made->grid, error));
    set->size = made->grid.size;
    set->voxel = made->grid.voxel_mm;
    set->volume_center.count = 3;
    return TL_OK;
}

tl_status setup_make(setup *made, const scan *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    *made = (setup){.geometry = tl_ct_geometry_default(), .coverage = tl_ct_coverage_default()};
    TL_TRY(choose_beam(set, error));
    TL_TRY(setup_angles(input, work, &made->angles_rad, error));
    tl_ct_geometry *geometry = &made->geometry;
    geometry->beam = (tl_beam)set->geometry;
    geometry->detector = (tl_detector)set->detector;
    geometry->views = input->views.count;
    geometry->rows = input->rows;
    geometry->columns = input->columns;
    geometry->angles_rad = made->angles_rad;
    if (geometry->beam == TL_BEAM_FAN) {
        geometry->source_axis_mm = set->source_axis;
        geometry->source_detector_mm = set->source_detector;
    }
    if (set->center.numbers.count)
        geometry->center_column = set->center.numbers.values[0];
    set->method = set->method == UNSET ? METHOD_FBP : set->method;
    set->filter = set->filter == UNSET ? TL_FILTER_RAMP : set->filter;
    choose_pitch(made, work);
    TL_TRY(choose_grid(made, set, error));
    return tl_ct_get_coverage(geometry, &made->coverage, error);
}

void setup_spacing(const setup *made, double spacing_mm[3]) {
    spacing_mm[0] =
        made->has_pitch ? made->geometry.row_pitch_mm / tl_ct_magnification(&made->geometry) : 0;
    spacing_mm[1] = spacing_mm[2] = made->has_pitch ? made->grid.voxel_mm : 0;
}
