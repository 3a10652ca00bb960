/* Following a ray from the focal spot to the detector, and interpolating there. */
#include "job/ct/estimate/ray_pairs.h"
#include <tomolith/ct.h>

/* A plane as one place of the spot sees it. Distances are level, and count from the spot. */
typedef struct sight {
    double view_rad; /* of the view that has the plane among its rays */
    double column, to_axis_mm, to_detector_mm, spot_z_mm;
} sight;

static sight sight_of(const io_scan *scan, int64_t view, int reading, ray_plane plane) {
    const io_trajectory *orbit = &scan->trajectory;
    const double reach = orbit->source_detector_mm;
    double shift[TL_CT_SPOT_VALUES] = {0};
    for (int i = 0; i < TL_CT_SPOT_VALUES && orbit->spot_shifts_mm; i++)
        shift[i] = (reading >> i & 1 ? -1 : 1) *
                   orbit->spot_shifts_mm[TL_CT_SPOT_VALUES * (view % orbit->spot_count) + i];
    const double depth = orbit->source_axis_mm - shift[1], radius = hypot(shift[0], depth);
    const double fan = asin(plane.offset_mm / radius) - atan2(shift[0], depth);
    const double ahead = shift[0] * sin(fan) + shift[1] * cos(fan);
    const bool is_curved = scan->detector.shape == TL_DETECTOR_CURVED;
    const double length =
        is_curved
            ? sqrt(reach * reach - shift[0] * shift[0] - shift[1] * shift[1] + ahead * ahead) -
                  ahead
            : (reach - shift[1]) / cos(fan);
    const double across = shift[0] + length * sin(fan);
    const double along_row = is_curved ? reach * asin(across / reach) : across;
    return (sight){plane.angle_rad + fan,
                   scan->detector.center_column + along_row / scan->detector.pitch_mm,
                   sqrt(radius * radius - plane.offset_mm * plane.offset_mm), length, shift[2]};
}

static double interpolated(const view_window *window, int64_t view, double row, double column) {
    const int64_t rows = window->scan->detector.rows, columns = window->scan->detector.columns;
    if (!(row >= 0 && row < (double)(rows - 1) && column >= 0 && column < (double)(columns - 1)))
        return NAN;
    const int64_t top = (int64_t)row, left = (int64_t)column;
    const float *upper = window->values + ((view - window->first) * rows + top) * columns + left;
    const double down = row - (double)top, right = column - (double)left;
    return (1 - down) * (upper[0] + right * (upper[1] - upper[0])) +
           down * (upper[columns] + right * (upper[columns + 1] - upper[columns]));
}

static double integral_at(const view_window *window, int64_t view, const sight *seen, int reading,
                          double height_mm) {
    const io_scan *scan = window->scan;
    const double table = scan->trajectory.heights_mm ? scan->trajectory.heights_mm[view] : 0;
    const double slope = (height_mm - table - seen->spot_z_mm) / seen->to_axis_mm;
    const double rows_up =
        (seen->spot_z_mm + slope * seen->to_detector_mm) / scan->detector.row_pitch_mm;
    const double row = scan->detector.center_row + (reading & OPPOSITE_ROWS ? rows_up : -rows_up);
    return interpolated(window, view, row, seen->column) / sqrt(1 + slope * slope);
}

void read_rays(const view_window *window, int64_t spot, int reading, ray_plane plane,
               const double *heights_mm, int count, float *integrals) {
    const double *angles = window->scan->trajectory.angles_rad;
    const int64_t cycle = window->cycle, end = window->first + window->count;
    int64_t view = window->first + (spot + cycle - window->first % cycle) % cycle;
    const sight seen = sight_of(window->scan, view, reading, plane);
    double share = NAN;
    for (; view + cycle < end; view += cycle) {
        share = (seen.view_rad - angles[view]) / (angles[view + cycle] - angles[view]);
        if (share >= 0 && share <= 1)
            break;
    }
    for (int i = 0; i < count; i++)
        integrals[i] =
            view + cycle < end
                ? (float)((1 - share) * integral_at(window, view, &seen, reading, heights_mm[i]) +
                          share * integral_at(window, view + cycle, &seen, reading, heights_mm[i]))
                : NAN;
}
