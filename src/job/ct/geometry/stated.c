/* Which setting each stated number of a scan fills in. */
#include "job/ct/geometry/stated.h"
#include <tomolith/ct.h>

static const double USUAL_SLANT_DEG = 30;

#define STATE_NUMBER(set, field, value) (isnan(value) ? (void)0 : STATE(set, field, value))

static void state_cone(settings *set, const io_scan *stated) {
    const io_detector *detector = &stated->detector;
    if (!isnan(detector->lean_deg))
        STATE(set, lean, one_number(detector->lean_deg));
    STATE_NUMBER(set, center_row, detector->center_row);
    STATE_NUMBER(set, detector_tilt, detector->tilt_deg);
    STATE_NUMBER(set, detector_yaw, detector->yaw_deg);
    if (!IS_GIVEN(set, heights))
        STATE_NUMBER(set, helix, stated->trajectory.helix_mm);
    STATE_NUMBER(set, laminography, stated->trajectory.laminography_deg);
}

/* A value that is "auto" starts as what the source states, or as the default. */
#define UNSET_AUTO(set, field) \
    (IS_AUTO(set, field) ? SETTLE(set, field, ORIGIN_NONE, NAN) : (void)0)

void state_scan(settings *set, const io_scan *stated) {
    const io_detector *detector = &stated->detector;
    const io_trajectory *trajectory = &stated->trajectory;
    const int asked_beam = set->geometry;
    const bool seeks_slant = IS_AUTO(set, laminography);
    UNSET_AUTO(set, center_row), UNSET_AUTO(set, laminography);
    UNSET_AUTO(set, detector_tilt), UNSET_AUTO(set, detector_yaw);
    STATE_NUMBER(set, energy, stated->energy_kev);
    STATE_NUMBER(set, distance, stated->distance_mm);
    if (set->vectors)
        return;
    if (trajectory->beam != IO_UNSTATED)
        STATE(set, geometry, trajectory->beam);
    if (!isnan(detector->pitch_mm) && !IS_SET(set, pixel_angle))
        STATE(set, pixel,
              (number_list){isnan(detector->row_pitch_mm) ? 1 : 2,
                            {detector->pitch_mm, detector->row_pitch_mm}});
    if (!isnan(detector->center_column))
        STATE(set, center, one_number(detector->center_column));
    if (!isnan(trajectory->start_deg) && !IS_SET(set, angle_step))
        STATE(set, angles, two_numbers(trajectory->start_deg, trajectory->stop_deg));
    if (asked_beam == TL_BEAM_PARALLEL)
        return;
    if (detector->shape != IO_UNSTATED)
        STATE(set, detector, detector->shape);
    STATE_NUMBER(set, source_axis, trajectory->source_axis_mm);
    STATE_NUMBER(set, source_detector, trajectory->source_detector_mm);
    if (asked_beam != TL_BEAM_FAN)
        state_cone(set, stated);
    /* The method and the grid must be those of laminography before its angle is known. */
    if (seeks_slant && set->geometry == TL_BEAM_CONE)
        DEFAULT_TO(set, laminography, USUAL_SLANT_DEG);
}
