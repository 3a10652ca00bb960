/* Sorting a helix's views by their focal spots, and the rays from each spot. */
#include "ct/analytic/helix/spots.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"

/* Shifts within this share of a pixel at the axis are one spot. A shift along the rays moves them
 * far less than one across. */
static const double SAME_SPOT = 0.05, ALONG_SHARE = 0.1;
/* Missing views are bridged over this many steps, or this angle if it is more. */
static const double BRIDGED_STEPS = 4.5, BRIDGED_RAD = 10 * M_PI / 180;

static bool are_level(const tl_spot *a, const tl_spot *b, double tolerance_mm) {
    return fabs(a->z_mm - b->z_mm) <= tolerance_mm &&
           ALONG_SHARE * fabs(a->along_mm - b->along_mm) <= tolerance_mm;
}

/* Adds the view's spot if it is new. Gives TL_HELIX_SPOTS if there is no room. */
static int spot_of(tl_spots *spots, const tl_ct_geometry *geometry, int64_t view) {
    const double tolerance_mm = SAME_SPOT * fmin(geometry->pitch_mm, geometry->row_pitch_mm) /
                                tl_ct_magnification(geometry);
    tl_spot own = {.level = spots->levels};
    if (geometry->spot_shifts_mm) {
        const double *shift = geometry->spot_shifts_mm + TL_CT_SPOT_VALUES * view;
        own = (tl_spot){shift[0], shift[1], shift[2], spots->levels};
    }
    for (int i = 0; i < spots->count; i++)
        if (are_level(&own, &spots->of[i], tolerance_mm)) {
            if (fabs(own.across_mm - spots->of[i].across_mm) <= tolerance_mm)
                return i;
            own.level = spots->of[i].level;
        }
    if (spots->count == TL_HELIX_SPOTS)
        return TL_HELIX_SPOTS;
    spots->levels += own.level == spots->levels;
    spots->of[spots->count] = own;
    return spots->count++;
}

static tl_status sort_views(tl_spots *spots, tl_rebin_problem *rebin,
                            const tl_ct_geometry *geometry, const double *turned_rad,
                            tl_error *error) {
    int counts[TL_HELIX_SPOTS + 1] = {0};
    for (int64_t view = 0; view < geometry->views; view++)
        counts[spot_of(spots, geometry, view)]++;
    if (counts[TL_HELIX_SPOTS])
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the focal spot has more than %d places",
                       TL_HELIX_SPOTS);
    for (int spot = 0; spot < TL_HELIX_SPOTS; spot++)
        rebin->starts[spot + 1] = rebin->starts[spot] + counts[spot];
    TL_TRY(TL_NEW(rebin->angles_rad, geometry->views, "the rebinning", error));
    TL_TRY(TL_NEW(rebin->views, geometry->views, "the rebinning", error));
    for (int64_t view = geometry->views - 1; view >= 0; view--) {
        const int spot = spot_of(spots, geometry, view), at = rebin->starts[spot] + --counts[spot];
        rebin->angles_rad[at] = turned_rad[view];
        rebin->views[at] = (int)view;
    }
    return TL_OK;
}

double tl_spots_step_rad(const tl_spots *spots, const tl_rebin_problem *rebin) {
    double turned = 0;
    for (int spot = 0; spot < spots->count; spot++)
        turned +=
            rebin->angles_rad[rebin->starts[spot + 1] - 1] - rebin->angles_rad[rebin->starts[spot]];
    return turned / (double)tl_max(rebin->starts[spots->count] - spots->count, 1);
}

static tl_status expect_even_turning(const tl_spots *spots, const tl_rebin_problem *rebin,
                                     tl_error *error) {
    const double bridged = fmax(BRIDGED_STEPS * tl_spots_step_rad(spots, rebin), BRIDGED_RAD);
    for (int spot = 0; spot < spots->count; spot++)
        for (int at = rebin->starts[spot] + 1; at < rebin->starts[spot + 1]; at++) {
            const double gap = rebin->angles_rad[at] - rebin->angles_rad[at - 1];
            if (!(gap > 0))
                return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                               "the rotation stops or turns back at view %d", rebin->views[at]);
            if (gap > bridged)
                return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                               "the views leave out %.3g degrees before view %d", gap * 180 / M_PI,
                               rebin->views[at]);
        }
    return TL_OK;
}

tl_status tl_spots_find(tl_spots *spots, tl_rebin_problem *rebin, const tl_ct_geometry *geometry,
                        double *turned_rad, tl_error *error) {
    const double *angles = geometry->angles_rad;
    double turns = 0;
    turned_rad[0] = angles[0];
    for (int64_t view = 1; view < geometry->views; view++) {
        const double step = angles[view] - angles[view - 1];
        turns += fabs(step) > M_PI ? round(step / (2 * M_PI)) : 0;
        turned_rad[view] = angles[view] - 2 * M_PI * turns;
    }
    *spots = (tl_spots){.sense = turned_rad[geometry->views - 1] < turned_rad[0] ? -1 : 1};
    for (int64_t view = 0; view < geometry->views; view++)
        turned_rad[view] *= spots->sense;
    TL_TRY(sort_views(spots, rebin, geometry, turned_rad, error));
    for (int spot = 0; spot < spots->count; spot++) {
        spots->mean.along_mm += spots->of[spot].along_mm / spots->count;
        spots->mean.z_mm += spots->of[spot].z_mm / spots->count;
    }
    return expect_even_turning(spots, rebin, error);
}

tl_fan_ray tl_spot_ray(const tl_ct_geometry *geometry, const tl_spot *spot, int64_t column) {
    const double fan = tl_fan_angle(geometry, (double)column);
    const double reach =
        geometry->source_detector_mm / (geometry->detector == TL_DETECTOR_CURVED ? 1 : cos(fan));
    const double angle =
        atan2(reach * sin(fan) - spot->across_mm, reach * cos(fan) - spot->along_mm);
    return (tl_fan_ray){angle, spot->across_mm * cos(angle) +
                                   (geometry->source_axis_mm - spot->along_mm) * sin(angle)};
}

double tl_spot_row_mm(const tl_ct_geometry *geometry, const tl_spots *spots, const tl_spot *spot,
                      double row) {
    const double share = (geometry->source_axis_mm - spot->along_mm) /
                         (geometry->source_detector_mm - spot->along_mm);
    return spots->mean.z_mm - spot->z_mm +
           ((row - geometry->center_row) * geometry->row_pitch_mm + spot->z_mm) * share;
}
