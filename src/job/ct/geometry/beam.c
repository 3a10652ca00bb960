/* From the geometry flags to the description of a scan, in the source's own pixels. */
#include "job/ct/geometry/beam.h"
#include "core/error.h"
#include "job/ct/geometry/helix.h"
#include "job/ct/geometry/trajectory.h"
#include "job/ct/geometry/unwind.h"
#include "job/ct/geometry/vectors.h"
#include "job/options/flag_use.h"

/* A flag that is set and places a cone beam's detector or orbit, or NULL. */
static const char *cone_flag(const settings *set) {
    return first_used((flag_use[]){{"--center-row", IS_SET(set, center_row)},
                                   {"--detector-tilt", IS_SET(set, detector_tilt)},
                                   {"--detector-yaw", IS_SET(set, detector_yaw)},
                                   {"--helix", IS_SET(set, helix)},
                                   {"--heights", IS_SET(set, heights)},
                                   {"--spot-shifts", IS_SET(set, spot_shifts)},
                                   {"--laminography", IS_SET(set, laminography)},
                                   {NULL, false}});
}

/* Only a scan that is read can be turned upright. */
static tl_status choose_beam(settings *set, bool is_read, tl_error *error) {
    const bool has_fan_flags =
        IS_SET(set, source_axis) || IS_SET(set, source_detector) || IS_SET(set, pixel_angle);
    if (!IS_SET(set, geometry) && has_fan_flags)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "source distances and --pixel-angle need --geometry fan or cone");
    const char *flag = IS_SET(set, slice_count)              ? "--slice-count"
                       : set->lean.numbers.count && !is_read ? "--lean"
                                                             : cone_flag(set);
    if (flag && set->geometry != TL_BEAM_CONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s needs --geometry cone", flag);
    DEFAULT_TO(set, geometry, TL_BEAM_PARALLEL);
    DEFAULT_TO(set, detector, TL_DETECTOR_FLAT);
    if (set->geometry == TL_BEAM_PARALLEL)
        return has_fan_flags || set->detector == TL_DETECTOR_CURVED
                   ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "a parallel beam has no source distances and no curved detector; use "
                             "--geometry fan or cone")
                   : TL_OK;
    if (IS_SET(set, pixel_angle) && set->detector != TL_DETECTOR_CURVED)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--pixel-angle needs --detector curved");
    /* With the angle of a pixel known, the detector's distance cancels out. */
    if (IS_SET(set, pixel_angle))
        DEFAULT_TO(set, source_detector, set->source_axis);
    if (isnan(set->source_axis) || isnan(set->source_detector))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--geometry %s needs --source-axis and --source-detector, in mm",
                       beam_name((tl_beam)set->geometry));
    return TL_OK;
}

void warn_of_missing_pitch(const job *work) {
    job_warn(work, "with no --pixel, the source distances are taken to be in pixels; if they are "
                   "in mm, the fan's angle is wrong");
}

static void choose_pitch(job *work) {
    settings *set = &work->settings;
    if (IS_SET(set, pixel_angle))
        SETTLE(set, pixel, ORIGIN_GIVEN,
               (number_list){1, {set->pixel_angle / DEGREES * set->source_detector}});
    if (IS_SET(set, pixel))
        return;
    DEFAULT_TO(set, pixel, (number_list){1, {1}});
    /* The first look at a scan on a circle tests the fan's angle. */
    const bool is_tested = work->request->command & (CT | CENTER | INFO) && !has_table(set) &&
                           !IS_SET(set, laminography);
    if (set->geometry != TL_BEAM_PARALLEL && !is_tested)
        warn_of_missing_pitch(work);
    job_note(work, "no pixel size is known, so a pixel is 1 and lengths and values are in "
                   "pixels; --pixel MM gives 1/mm");
}

static tl_status describe_circle(io_scan *whole, int64_t views, const io_scan *stated, job *work,
                                 tl_error *error) {
    settings *set = &work->settings;
    io_detector *detector = &whole->detector;
    io_trajectory *trajectory = &whole->trajectory;
    TL_TRY(choose_beam(set, work->request->command & (CT | CENTER | INFO), error));
    TL_TRY(list_angles(trajectory, views, stated, work, error));
    if (set->geometry == TL_BEAM_CONE)
        TL_TRY(list_helix(trajectory, stated, work, error));
    choose_pitch(work);
    if (set->geometry == TL_BEAM_CONE)
        DEFAULT_TO(set, center_row, 0.5 * (double)(detector->rows - 1));
    detector->pitch_mm = set->pixel.values[0];
    detector->row_pitch_mm = set->pixel.values[set->pixel.count - 1];
    detector->center_row = set->center_row;
    detector->tilt_deg = set->detector_tilt;
    detector->yaw_deg = set->detector_yaw;
    trajectory->source_axis_mm = set->source_axis;
    trajectory->source_detector_mm = set->source_detector;
    trajectory->helix_mm = set->helix;
    trajectory->laminography_deg = set->laminography;
    return TL_OK;
}

static tl_status describe_poses(io_scan *whole, int64_t views, const io_scan *stated, job *work,
                                tl_error *error) {
    settings *set = &work->settings;
    STATE(set, vectors, request_input(work->request));
    const char *flag = first_used((flag_use[]){
        {"--geometry parallel or fan", IS_SET(set, geometry) && set->geometry != TL_BEAM_CONE},
        {"--detector curved", set->detector == TL_DETECTOR_CURVED},
        {"--source-axis", IS_SET(set, source_axis)},
        {"--source-detector", IS_SET(set, source_detector)},
        {"--pixel-angle", IS_SET(set, pixel_angle)},
        {"--center", set->center.numbers.count > 0},
        {"--lean", set->lean.numbers.count > 0},
        {"--angles", IS_SET(set, angles)},
        {"--angle-step", IS_SET(set, angle_step)},
        {cone_flag(set), true}});
    if (flag)
        return PLACED_BY_VECTORS(set->vectors, flag, error);
    STATE(set, geometry, TL_BEAM_CONE);
    STATE(set, detector, TL_DETECTOR_FLAT);
    TL_TRY(list_vectors(whole, views, stated, work, error));
    TL_TRY(scan_unwind_vectors(whole, error));
    if (!whole->trajectory.vectors) {
        STATE(set, center, one_number(whole->detector.center_column));
        STATE(set, center_row, whole->detector.center_row);
    }
    return TL_OK;
}

tl_status describe_beam(io_scan *whole, int64_t views, const io_scan *stated, job *work,
                        tl_error *error) {
    const settings *set = &work->settings;
    /* The source's own vectors hold unless flags describe another geometry. */
    const bool has_poses =
        set->vectors || (stated->trajectory.vectors && !IS_SET(set, source_axis) &&
                         (!IS_SET(set, geometry) || set->geometry == TL_BEAM_CONE));
    TL_TRY((has_poses ? describe_poses : describe_circle)(whole, views, stated, work, error));
    whole->trajectory.beam = set->geometry;
    whole->detector.shape = set->detector;
    return TL_OK;
}
