/* A slanted circle is an upright one in the plane of its source, seen by a tilted detector. The
 * search takes it in that form. */
#include "job/ct/estimate/slanted_axis.h"
#include "io/notes.h"
#include "job/ct/geometry/helix.h"
#include "job/ct/geometry/transforms.h"

bool is_slightly_slanted(const setup *made, const settings *set) {
    return made->geometry.vectors && set->origin.laminography == ORIGIN_STATED &&
           fabs(set->laminography) <= IO_SLIGHT_SLANT_DEG && !has_table(set) && !set->spot_shifts;
}

tl_status estimate_slanted_axis(const scan *input, const tl_array *integrals,
                                const tl_axis_rows *showing, const setup *made, job *work,
                                estimate_use use, int64_t held_bytes, tl_error *error) {
    settings *set = &work->settings;
    const double slant_rad = set->laminography / DEGREES;
    io_scan level = made->used;
    io_detector *detector = &level.detector;
    const double down_mm = level.trajectory.source_detector_mm * tan(slant_rad);
    /* The columns by which a lean moves the axis between the two central rows, for each radian. */
    const double reach = down_mm / detector->pitch_mm;
    level.trajectory.vectors = NULL;
    level.trajectory.source_axis_mm *= cos(slant_rad);
    level.trajectory.source_detector_mm /= cos(slant_rad);
    detector->center_row += down_mm / detector->row_pitch_mm;
    detector->center_column +=
        isnan(detector->lean_deg) ? 0 : reach * tan(detector->lean_deg / DEGREES);
    detector->tilt_deg = (isnan(detector->tilt_deg) ? 0 : detector->tilt_deg) + set->laminography;
    setup upright = *made;
    upright.geometry = scan_geometry(&level);
    TL_TRY(tl_ct_resolve(&upright.geometry, NULL, error));
    TL_TRY(tl_ct_get_coverage(&upright.geometry, &upright.coverage, error));
    const bool seeks_column = !set->center.numbers.count;
    TL_TRY(estimate_axis(input, integrals, showing, &upright, work, use, held_bytes, error));
    const bool is_found = strcmp(io_text_of(work->results, "center-origin"), "found") == 0;
    if (seeks_column && is_found && set->lean.numbers.count)
        set->center.numbers.values[0] -= round(100 * (double)made->bin_columns * reach *
                                               tan(set->lean.numbers.values[0] / DEGREES)) /
                                         100;
    return TL_OK;
}
