/* The arithmetic of changing a scan's detector and trajectory. */
#include "job/ct/geometry/transforms.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"

static const double RADIAN_DEG = 180 / M_PI;

/* The four vectors of a view. */
enum { SOURCE, MIDDLE, ACROSS, DOWN, POSE };

static tl_vector *pose_of(const io_scan *described, int64_t view) {
    return (tl_vector *)described->trajectory.vectors + POSE * view;
}

void scan_flip(io_scan *described, int64_t columns) {
    io_detector *detector = &described->detector;
    detector->center_column = (double)columns - 1 - detector->center_column;
    detector->lean_deg *= -1;
    detector->yaw_deg *= -1;
}

static tl_status copy_list(const double *from, int64_t count, double **to, tl_error *error) {
    if (!from)
        return TL_OK;
    TL_TRY(TL_NEW(*to, count, "the trajectory", error));
    memcpy(*to, from, sizeof **to * (size_t)count);
    return TL_OK;
}

tl_status scan_copy(const io_scan *described, io_scan *copy, tl_error *error) {
    const io_trajectory *from = &described->trajectory;
    io_trajectory *to = &copy->trajectory;
    *copy = *described;
    to->angles_rad = to->vectors = to->heights_mm = to->spot_shifts_mm = NULL;
    TL_TRY(copy_list(from->angles_rad, from->angle_count, &to->angles_rad, error));
    TL_TRY(copy_list(from->heights_mm, from->height_count, &to->heights_mm, error));
    TL_TRY(copy_list(from->spot_shifts_mm, TL_CT_SPOT_VALUES * from->spot_count,
                     &to->spot_shifts_mm, error));
    return copy_list(from->vectors, TL_CT_VECTOR_VALUES * from->vector_views, &to->vectors, error);
}

static double binned(double position, int64_t bin) {
    return bin > 1 ? (position + 0.5) / (double)bin - 0.5 : position;
}

void scan_bin(io_scan *described, int64_t columns, int64_t rows) {
    io_detector *detector = &described->detector;
    const int64_t bins[] = {columns, rows},
                  dropped[] = {detector->columns % columns, detector->rows % rows};
    for (int64_t view = 0; view < described->trajectory.vector_views; view++)
        for (int axis = 0; axis < 2; axis++) {
            tl_vector *pose = pose_of(described, view), *step = &pose[ACROSS + axis];
            pose[MIDDLE] = tl_along(pose[MIDDLE], -0.5 * (double)dropped[axis], *step);
            *step = tl_scaled(*step, (double)bins[axis]);
        }
    detector->columns /= columns;
    detector->rows /= rows;
    detector->pitch_mm *= (double)columns;
    detector->row_pitch_mm *= (double)rows;
    detector->center_column = binned(detector->center_column, columns);
    detector->center_row = binned(detector->center_row, rows);
}

void scan_crop_rows(io_scan *described, io_range rows) {
    io_detector *detector = &described->detector;
    const double rows_down = (double)(2 * rows.first + rows.count - detector->rows) / 2;
    for (int64_t view = 0; view < described->trajectory.vector_views; view++) {
        tl_vector *pose = pose_of(described, view);
        pose[MIDDLE] = tl_along(pose[MIDDLE], rows_down, pose[DOWN]);
    }
    detector->rows = rows.count;
    detector->center_row -= (double)rows.first;
}

/* Of a list with so many values a view. Returns how many views it then has. */
static int64_t pick_entries(double *entries, int64_t values, io_range views, const int64_t *list) {
    for (int64_t view = 0; entries && view < views.count; view++) {
        const int64_t index = list ? list[view] : views.first + view * views.step;
        memmove(entries + values * view, entries + values * index, sizeof(double) * (size_t)values);
    }
    return entries ? views.count : 0;
}

void scan_pick_views(io_scan *described, io_range views, const int64_t *list) {
    io_trajectory *own = &described->trajectory;
    own->angle_count = pick_entries(own->angles_rad, 1, views, list);
    own->vector_views = pick_entries(own->vectors, TL_CT_VECTOR_VALUES, views, list);
    own->height_count = pick_entries(own->heights_mm, 1, views, list);
    own->spot_count = pick_entries(own->spot_shifts_mm, TL_CT_SPOT_VALUES, views, list);
}

void scan_drop_turns(io_scan *described) {
    double *angles = described->trajectory.angles_rad;
    const double whole = angles ? 2 * M_PI * floor(angles[0] / (2 * M_PI) + 1e-3) : 0;
    for (int64_t view = 0; angles && view < described->trajectory.angle_count; view++)
        angles[view] = ldexp(round(ldexp(angles[view] - whole, 32)), -32);
}

void scan_scale_steps(io_scan *described, double factor) {
    double *angles_rad = described->trajectory.angles_rad;
    for (int64_t view = 1; view < described->trajectory.angle_count; view++)
        angles_rad[view] = (1 - factor) * angles_rad[0] + factor * angles_rad[view];
}

/* Turns about `axis`, which has length 1. */
static tl_vector turned(tl_vector point, tl_vector axis, double angle_rad) {
    const tl_vector kept = tl_along(tl_scaled(point, cos(angle_rad)),
                                    tl_dot(axis, point) * (1 - cos(angle_rad)), axis);
    return tl_along(kept, sin(angle_rad), tl_cross(axis, point));
}

static double or_zero(double stated) {
    return isnan(stated) ? 0 : stated;
}

/* A helix passes z = 0 halfway between its first and its last view. */
tl_status scan_wind_helix(io_scan *described, tl_error *error) {
    io_trajectory *trajectory = &described->trajectory;
    const double rise_mm = or_zero(trajectory->helix_mm), *angles = trajectory->angles_rad;
    const int64_t views = trajectory->angle_count;
    if (rise_mm == 0 || trajectory->heights_mm)
        return TL_OK;
    const double middle_rad = (angles[0] + angles[views - 1]) / 2;
    TL_TRY(TL_NEW(trajectory->heights_mm, views, "the heights", error));
    trajectory->height_count = views;
    for (int64_t view = 0; view < views; view++)
        trajectory->heights_mm[view] = rise_mm * (angles[view] - middle_rad) / (2 * M_PI);
    return TL_OK;
}

void scan_reverse_table(io_scan *described) {
    double *heights_mm = described->trajectory.heights_mm;
    const int64_t views = described->trajectory.height_count;
    const double ends_mm = views ? heights_mm[0] + heights_mm[views - 1] : 0;
    for (int64_t view = 0; view < views; view++)
        heights_mm[view] = ends_mm - heights_mm[view];
}

tl_status scan_bend_orbit(io_scan *described, tl_error *error) {
    io_trajectory *trajectory = &described->trajectory;
    const double slant_rad = or_zero(trajectory->laminography_deg) / RADIAN_DEG;
    if (slant_rad == 0)
        return TL_OK;
    if (described->detector.shape == TL_DETECTOR_CURVED || fabs(slant_rad) >= M_PI / 2)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--laminography needs a flat detector, and under 90 degrees");
    tl_ct_geometry circle = scan_geometry(described);
    const double *heights_mm = circle.heights_mm;
    circle.heights_mm = NULL;
    TL_TRY(TL_NEW(trajectory->vectors, TL_CT_VECTOR_VALUES * circle.views, "the vectors", error));
    trajectory->vector_views = circle.views;
    TL_TRY(tl_ct_get_vectors(&circle, trajectory->vectors, error));
    for (int64_t view = 0; view < circle.views; view++) {
        const double angle = circle.angles_rad[view];
        tl_vector *pose = pose_of(described, view);
        for (int i = 0; i < POSE; i++) {
            pose[i] = turned(pose[i], (tl_vector){cos(angle), sin(angle), 0}, slant_rad);
            pose[i].z += i <= MIDDLE && heights_mm ? heights_mm[view] : 0;
        }
    }
    return TL_OK;
}

tl_status scan_find_angles(io_scan *described, tl_error *error) {
    io_trajectory *trajectory = &described->trajectory;
    if (trajectory->angles_rad)
        return TL_OK;
    TL_TRY(TL_NEW(trajectory->angles_rad, trajectory->vector_views, "the angles", error));
    trajectory->angle_count = trajectory->vector_views;
    for (int64_t view = 0; view < trajectory->vector_views; view++) {
        const tl_vector source = pose_of(described, view)[SOURCE];
        const double before = view ? trajectory->angles_rad[view - 1] : 0;
        trajectory->angles_rad[view] =
            before + remainder(atan2(source.x, -source.y) - before, 2 * M_PI);
    }
    return TL_OK;
}

tl_ct_geometry scan_geometry(const io_scan *described) {
    const io_detector *detector = &described->detector;
    const io_trajectory *trajectory = &described->trajectory;
    tl_ct_geometry geometry = tl_ct_geometry_default();
    geometry.beam = (tl_beam)trajectory->beam;
    geometry.detector = (tl_detector)detector->shape;
    geometry.views = trajectory->angle_count;
    geometry.rows = detector->rows;
    geometry.columns = detector->columns;
    geometry.angles_rad = trajectory->angles_rad;
    geometry.vectors = trajectory->vectors;
    geometry.heights_mm = geometry.vectors ? NULL : trajectory->heights_mm;
    geometry.spot_shifts_mm = geometry.vectors ? NULL : trajectory->spot_shifts_mm;
    geometry.pitch_mm = detector->pitch_mm;
    geometry.row_pitch_mm = detector->row_pitch_mm;
    geometry.center_column = detector->center_column;
    geometry.center_row = detector->center_row;
    geometry.source_axis_mm = or_zero(trajectory->source_axis_mm);
    geometry.source_detector_mm = or_zero(trajectory->source_detector_mm);
    /* The frames of other beams are turned upright as they are read. */
    geometry.lean_rad =
        geometry.beam == TL_BEAM_CONE ? or_zero(detector->lean_deg) / RADIAN_DEG : 0;
    geometry.tilt_rad = or_zero(detector->tilt_deg) / RADIAN_DEG;
    geometry.yaw_rad = or_zero(detector->yaw_deg) / RADIAN_DEG;
    return geometry;
}
