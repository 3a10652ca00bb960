/* Finding the upright detector for a geometry. */
#include "ct/geometry/upright.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"

/* An orbit counts as a circle about z if the source keeps to these shares of its mean radius, and
 * of the height that the detector sees at the axis. */
static const double RADIUS_SHARE = 0.1, HEIGHT_SHARE = 0.1;
/* A detector that faces the axis so little would need an upright one that is many times larger. */
static const double MOST_GROWTH = 4;

tl_frame tl_upright_frame(const tl_upright *upright, const tl_ct_geometry *real, int64_t view) {
    tl_frame frame = tl_frame_of(&upright->geometry, view);
    frame.source = tl_frame_of(real, view).source;
    return frame;
}

/* Sets the angles and the distances, and judges the orbit. */
static void follow_source(tl_upright *upright, const tl_ct_geometry *real) {
    tl_ct_geometry *scan = &upright->geometry;
    tl_bounds radii = TL_NO_BOUNDS, heights = radii;
    scan->source_axis_mm = 0;
    for (int64_t view = 0; view < real->views; view++) {
        const tl_vector source = tl_frame_of(real, view).source;
        upright->angles_rad[view] = atan2(source.x, -source.y);
        scan->source_axis_mm += hypot(source.x, source.y) / (double)real->views;
        tl_include(&radii, hypot(source.x, source.y));
        tl_include(&heights, source.z);
    }
    const double magnification = tl_ct_magnification(real);
    scan->source_detector_mm = scan->source_axis_mm * magnification;
    upright->is_circular = radii.high - radii.low < 2 * RADIUS_SHARE * scan->source_axis_mm &&
                           heights.high - heights.low <= 2 * HEIGHT_SHARE * (double)real->rows *
                                                             real->row_pitch_mm / magnification;
}

/* Sizes the upright detector to take in the middle of each edge of the real one, in every view. */
static void cover_detector(tl_upright *upright, const tl_ct_geometry *real) {
    tl_ct_geometry *scan = &upright->geometry;
    tl_bounds columns = TL_NO_BOUNDS, rows = columns;
    for (int64_t view = 0; view < real->views; view++) {
        const tl_frame frame = tl_frame_of(real, view), own = tl_upright_frame(upright, real, view);
        for (int edge = 0; edge < 4; edge++) {
            const double row = edge < 2 ? real->center_row : 2 * real->center_row * (edge % 2);
            const double column = edge < 2 ? 2 * real->center_column * edge : real->center_column;
            const tl_vector seen = tl_in_frame(&own, tl_ray_to(real, &frame, row, column));
            upright->is_circular &= seen.z > 0;
            tl_include(&columns, seen.x / seen.z);
            tl_include(&rows, seen.y / seen.z);
        }
    }
    /* A detector that is upright but for rounding keeps its size. */
    const double width = ceil(columns.high - columns.low - 1e-3) + 1;
    const double height = ceil(rows.high - rows.low - 1e-3) + 1;
    upright->is_circular &=
        columns.low <= 0.5 && columns.high >= -0.5 && fmax(width, height) <= TL_CT_MAX_COLUMNS &&
        width * height <= MOST_GROWTH * (double)((real->rows + 8) * (real->columns + 8));
    if (!upright->is_circular)
        return;
    scan->columns = (int64_t)width;
    scan->rows = (int64_t)height;
    scan->center_column = -columns.low;
    scan->center_row = -rows.low;
}

tl_status tl_upright_make(tl_upright *upright, const tl_ct_geometry *real, tl_error *error) {
    tl_ct_geometry *scan = &upright->geometry;
    *upright =
        (tl_upright){*real, real->vectors || real->lean_rad || real->tilt_rad || real->yaw_rad,
                     .is_circular = !real->spot_shifts_mm && !tl_heights_vary(real)};
    TL_TRY(TL_NEW(upright->angles_rad, real->views, "the angles", error));
    scan->angles_rad = upright->angles_rad;
    scan->vectors = NULL;
    scan->lean_rad = scan->tilt_rad = scan->yaw_rad = 0;
    if (!real->vectors) {
        memcpy(upright->angles_rad, real->angles_rad, sizeof(double) * (size_t)real->views);
        return TL_OK;
    }
    follow_source(upright, real);
    if (upright->is_circular)
        cover_detector(upright, real);
    return TL_OK;
}
