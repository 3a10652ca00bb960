/* Placing the source and the detector of each cone-beam view. */
#include "ct/geometry/frames.h"
#include "core/error.h"
#include <inttypes.h>

/* Turns `from` toward `to`, and `to` with it. */
static void turn(tl_vector *from, tl_vector *to, double angle_rad) {
    const tl_vector old = *from;
    *from = tl_along(tl_scaled(old, cos(angle_rad)), sin(angle_rad), *to);
    *to = tl_along(tl_scaled(*to, cos(angle_rad)), -sin(angle_rad), old);
}

tl_frame tl_frame_of(const tl_ct_geometry *geometry, int64_t view) {
    if (geometry->vectors) {
        const double *v = geometry->vectors + TL_CT_VECTOR_VALUES * view;
        return (tl_frame){{v[0], v[1], v[2]},
                          {v[3] - v[0], v[4] - v[1], v[5] - v[2]},
                          {v[6], v[7], v[8]},
                          {v[9], v[10], v[11]},
                          {0, 0, 0}};
    }
    const double cosine = cos(geometry->angles_rad[view]), sine = sin(geometry->angles_rad[view]);
    const tl_vector central = {-sine, cosine, 0};
    tl_vector right = {cosine, sine, 0}, down = {0, 0, -1}, away = central;
    turn(&right, &away, geometry->yaw_rad);
    turn(&down, &away, geometry->tilt_rad);
    turn(&right, &down, geometry->lean_rad);
    tl_frame frame = {tl_scaled(central, -geometry->source_axis_mm),
                      tl_scaled(central, geometry->source_detector_mm),
                      tl_scaled(right, geometry->pitch_mm),
                      tl_scaled(down, geometry->row_pitch_mm),
                      {0, 0, 0}};
    if (geometry->heights_mm)
        frame.source.z = geometry->heights_mm[view];
    if (geometry->spot_shifts_mm) {
        const double *shift = geometry->spot_shifts_mm + TL_CT_SPOT_VALUES * view;
        frame.shift =
            tl_along((tl_vector){shift[0] * cosine, shift[0] * sine, shift[2]}, shift[1], central);
        frame.source = tl_along(frame.source, 1, frame.shift);
        frame.ahead = tl_along(frame.ahead, -1, frame.shift);
    }
    return frame;
}

tl_vector tl_ray_to(const tl_ct_geometry *geometry, const tl_frame *frame, double row,
                    double column) {
    double across = column - geometry->center_column, ahead = 1;
    if (geometry->detector == TL_DETECTOR_CURVED) {
        const double angle = tl_fan_angle(geometry, column);
        across = sin(angle) * geometry->source_detector_mm / geometry->pitch_mm;
        ahead = cos(angle);
    }
    const tl_vector forward = tl_along(tl_scaled(frame->ahead, ahead), ahead - 1, frame->shift);
    return tl_along(tl_along(forward, across, frame->column_step), row - geometry->center_row,
                    frame->row_step);
}

tl_vector tl_in_frame(const tl_frame *frame, tl_vector direction) {
    const tl_vector normal = tl_cross(frame->column_step, frame->row_step);
    const tl_vector parts = {tl_dot(direction, tl_cross(frame->row_step, frame->ahead)),
                             tl_dot(direction, tl_cross(frame->ahead, frame->column_step)),
                             tl_dot(direction, normal)};
    return tl_scaled(parts, 1 / tl_dot(frame->ahead, normal));
}

/* Where a ray from a shifted spot meets the arc, seen from the arc's own center. In that frame,
 * with x divided by `scale`, the arc is the unit circle. */
static tl_vector from_arc_center(const tl_frame *frame, tl_vector direction, double scale) {
    tl_frame centered = *frame;
    centered.ahead = tl_along(frame->ahead, 1, frame->shift);
    const tl_vector spot = tl_in_frame(&centered, frame->shift);
    const tl_vector ray = tl_in_frame(&centered, direction);
    const tl_vector start = {spot.x / scale, 0, spot.z}, step = {ray.x / scale, 0, ray.z};
    const double speed = tl_dot(step, step), lead = tl_dot(start, step);
    const double steps = (sqrt(lead * lead + speed * (1 - tl_dot(start, start))) - lead) / speed;
    return tl_along(ray, 1 / steps, spot);
}

tl_vector tl_pixel_of(const tl_ct_geometry *geometry, const tl_frame *frame, tl_vector direction) {
    const double scale = geometry->source_detector_mm / geometry->pitch_mm;
    const bool is_curved = geometry->detector == TL_DETECTOR_CURVED;
    const tl_vector own = is_curved && geometry->spot_shifts_mm
                              ? from_arc_center(frame, direction, scale)
                              : tl_in_frame(frame, direction);
    const double depth = is_curved ? hypot(own.x / scale, own.z) : fmax(own.z, 1e-6);
    return (tl_vector){geometry->center_column +
                           (is_curved ? scale * atan2(own.x / scale, own.z) : own.x / depth),
                       geometry->center_row + own.y / depth, own.z};
}

tl_status tl_measure_vectors(tl_ct_geometry *geometry, tl_error *error) {
    double sums[4] = {0};
    for (int64_t view = 0; view < geometry->views; view++) {
        const tl_frame frame = tl_frame_of(geometry, view);
        const tl_vector normal = tl_cross(frame.column_step, frame.row_step);
        const double area = tl_length(normal), depth = tl_dot(frame.ahead, normal) / area;
        const double width = tl_length(frame.column_step), height = tl_length(frame.row_step);
        const char *fault =
            !isfinite(tl_length(frame.ahead) + width + height) ? "are not all finite"
            : !(area > 1e-3 * width * height) ? "have pixel steps that span no plane"
            : !(fabs(depth) > 1e-3 * tl_length(frame.ahead))
                ? "put the source in the detector's plane"
                : NULL;
        if (fault)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "the vectors of view %" PRId64 " %s; their order is source, detector "
                           "center, column step, row step",
                           view, fault);
        sums[0] += width;
        sums[1] += height;
        sums[2] += fabs(tl_dot(frame.source, normal)) / area;
        sums[3] += fabs(depth);
    }
    geometry->pitch_mm = sums[0] / (double)geometry->views;
    geometry->row_pitch_mm = sums[1] / (double)geometry->views;
    geometry->source_axis_mm = sums[2] / (double)geometry->views;
    geometry->source_detector_mm = sums[3] / (double)geometry->views;
    geometry->center_column = geometry->center_row = NAN;
    geometry->yaw_rad = geometry->tilt_rad = geometry->lean_rad = 0;
    return TL_OK;
}
