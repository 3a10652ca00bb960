/* A plane through the sources of two views is seen by both as a line. The integral along it of
 * p / sin(a) da, where a is a ray's angle to the baseline between the sources, is that of the
 * object over the plane, weighted by one over the distance from the baseline. So both views must
 * give the same (Lesaint and others, 2017). */
#include "job/ct/calibrate/plane_sums.h"
#include "job/ct/geometry/transforms.h"

static const double LEAST_SINE = 0.2; /* of a ray's angle to the baseline */
static const double STEEPEST = 1;     /* line on the detector, in mm for each mm */

static void add_drift(placed_views *placed, const pose *trial) {
    const small_views *small = placed->small;
    const double *terms = trial->values;
    for (int64_t view = 0; view < small->views; view++) {
        tl_vector *own = (tl_vector *)placed->vectors + 4 * view;
        const double t = (double)(2 * view + 1) / (double)small->views - 1;
        const double down = terms[DRIFT_DOWN] * t + terms[BEND_DOWN] * (3 * t * t - 1) / 2 +
                            terms[WAVE_DOWN] * (5 * t * t - 3) * t / 2;
        own[1] = tl_along(own[1], down / (double)small->bins.rows, own[3]);
        own[1] = tl_along(own[1], terms[DRIFT_ACROSS] * t / (double)small->bins.columns, own[2]);
    }
}

tl_status place_views(const io_scan *described, const small_views *small, const pose *trial,
                      placed_views *placed, tl_error *error) {
    io_scan *binned = &placed->binned;
    io_detector *detector = &binned->detector;
    *binned = *described;
    placed->small = small;
    placed->hardening = (float)trial->values[HARDENING];
    detector->center_column = trial->values[COLUMN];
    detector->center_row = trial->values[ROW];
    detector->lean_deg = trial->values[LEAN];
    detector->yaw_deg = trial->values[YAW];
    detector->tilt_deg = trial->values[TILT];
    binned->trajectory.laminography_deg = trial->values[SLANT];
    scan_bin(binned, small->bins.columns, small->bins.rows);
    /* A fit may try an axis beyond the edge, which is a bad pose and not an error. */
    detector->center_column = fmin(fmax(detector->center_column, 0), (double)small->columns - 1);
    tl_ct_geometry flat = scan_geometry(binned);
    flat.detector = TL_DETECTOR_FLAT;
    tl_status status = scan_bend_orbit(binned, error);
    flat.vectors = binned->trajectory.vectors;
    if (status == TL_OK)
        status = tl_ct_get_vectors(&flat, placed->vectors, error);
    free(binned->trajectory.vectors);
    if (status == TL_OK)
        add_drift(placed, trial);
    return status;
}

static tl_vector in_axes(const tl_vector axes[3], tl_vector vector) {
    return (tl_vector){tl_dot(vector, axes[0]), tl_dot(vector, axes[1]), tl_dot(vector, axes[2])};
}

static void spread_fan(const placed_views *placed, int view, const tl_vector axes[3], fan *rays) {
    const io_detector *detector = &placed->binned.detector;
    const tl_vector *own = (const tl_vector *)placed->vectors + 4 * (int64_t)view;
    *rays = (fan){0};
    const tl_vector right = in_axes(axes, own[2]), down = rays->down = in_axes(axes, own[3]);
    const tl_vector middle = in_axes(axes, tl_along(own[1], -1, own[0]));
    const tl_vector central = tl_along(
        tl_along(middle, detector->center_column - 0.5 * (double)(detector->columns - 1), right),
        detector->center_row - 0.5 * (double)(detector->rows - 1), down);
    const double radius = placed->binned.trajectory.source_detector_mm / detector->pitch_mm;
    const bool is_curved = detector->shape == TL_DETECTOR_CURVED;
    for (int64_t column = 0; column < detector->columns; column++) {
        const double u = (double)column - detector->center_column;
        const tl_vector level = is_curved ? tl_along(tl_scaled(central, cos(u / radius)),
                                                     radius * sin(u / radius), right)
                                          : tl_along(central, u, right);
        const tl_vector ray = tl_along(level, -detector->center_row, down);
        rays->x[column] = (float)ray.x, rays->y[column] = (float)ray.y;
        rays->z[column] = (float)ray.z;
    }
    rays->values = placed->small->values + view * small_pixels(placed->small);
}

void spread_fans(const placed_views *placed, const int views[2], fan fans[2]) {
    const tl_vector *vectors = (const tl_vector *)placed->vectors;
    const tl_vector baseline =
        tl_along(vectors[4 * (int64_t)views[1]], -1, vectors[4 * (int64_t)views[0]]);
    const tl_vector along = tl_scaled(baseline, 1 / tl_length(baseline)), up = {0, 0, 1};
    const tl_vector axes[] = {along, tl_cross(up, along), up};
    for (int i = 0; i < 2; i++)
        spread_fan(placed, views[i], axes, &fans[i]);
}

/* The y and z of the direction in which a plane leaves the baseline. */
static tl_vector plane_at(const fan *first, int64_t columns, int64_t row) {
    const tl_vector ray = {0, first->y[columns / 2] + (double)row * first->down.y,
                           first->z[columns / 2] + (double)row * first->down.z};
    return tl_scaled(ray, 1 / tl_length(ray));
}

/* From column to column, da is a constant over |normal . down| |ray|^2.
 *
 * A pose must not gain by smoothing the noise. So the rows are read with a quadratic B-spline,
 * which blurs alike at every place, and are mirrored at the ends. */
float plane_sum(const placed_views *placed, const fan fans[2], int which, int64_t plane_row,
                float *guessed) {
    const small_views *small = placed->small;
    const fan *rays = &fans[which];
    const tl_vector plane = plane_at(fans, small->columns, plane_row);
    const int columns = (int)small->columns, last = (int)small->rows - 1;
    const double facing = plane.y * rays->down.z - plane.z * rays->down.y;
    const float y = (float)plane.y, z = (float)plane.z, scale = (float)(1 / facing);
    const float down_x = (float)rays->down.x, down_out = (float)tl_dot(plane, rays->down);
    const float half = (float)last / 2;
    float rows[MOST_SMALL_SIDE], weights[MOST_SMALL_SIDE], shares[MOST_SMALL_SIDE];
    float taps[3][MOST_SMALL_SIDE], sum = 0, beyond = 0;
    int nearest[MOST_SMALL_SIDE];
#pragma omp simd
    for (int i = 0; i < columns; i++) {
        const float row = rows[i] = (z * rays->y[i] - y * rays->z[i]) * scale;
        const float along = rays->x[i] + row * down_x;
        const float out = y * rays->y[i] + z * rays->z[i] + row * down_out;
        const float mirrored = 2 * half - fabsf(2 * half - fabsf(row));
        shares[i] = mirrored > 0 ? mirrored : 0;
        weights[i] = fabsf(scale / (out * sqrtf(along * along + out * out)));
    }
    /* The compiler makes vectors of this loop and the last only if they are apart. */
#pragma omp simd
    for (int i = 0; i < columns; i++) {
        nearest[i] = (int)(shares[i] + 0.5F);
        shares[i] -= (float)nearest[i];
    }
    for (int i = 0; i < columns; i++) {
        const float *at = rays->values + nearest[i] * columns + i;
        taps[0][i] = at[nearest[i] > 0 ? -columns : columns];
        taps[1][i] = at[0];
        taps[2][i] = at[nearest[i] < last ? columns : -columns];
    }
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < columns; i++) {
        const float up = 0.5F - shares[i], down = 0.5F + shares[i], middle = taps[1][i];
        const float value =
            middle + 0.5F * (up * up * (taps[0][i] - middle) + down * down * (taps[2][i] - middle));
        sum += weights[i] *= value * (1 + placed->hardening * value);
    }
    for (int i = 0; guessed && i < columns; i++)
        beyond += fabsf(rows[i] - half) > half + 1 ? fabsf(weights[i]) : 0;
    if (guessed)
        *guessed = beyond;
    return sum;
}

static bool can_compare(const fan *rays, const io_detector *detector, tl_vector plane) {
    const double facing = plane.y * rays->down.z - plane.z * rays->down.y;
    double rows[2];
    for (int end = 0; end < 2; end++) {
        const int64_t i = end * (detector->columns - 1);
        rows[end] = (plane.z * rays->y[i] - plane.y * rays->z[i]) / facing;
        const tl_vector ray =
            tl_along((tl_vector){rays->x[i], rays->y[i], rays->z[i]}, rows[end], rays->down);
        if (!(tl_dot(ray, plane) > LEAST_SINE * tl_length(ray)))
            return false;
    }
    return fabs(rows[1] - rows[0]) * detector->row_pitch_mm <
           STEEPEST * (double)detector->columns * detector->pitch_mm;
}

bool can_pair(const placed_views *placed, const fan fans[2], int64_t row) {
    const tl_vector plane = plane_at(fans, placed->small->columns, row);
    return can_compare(&fans[0], &placed->binned.detector, plane) &&
           can_compare(&fans[1], &placed->binned.detector, plane);
}
