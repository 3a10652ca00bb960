/* A plane through the sources of two views is seen by both as a line. The integral along it of
 * p / sin(a) da, where a is a ray's angle to the baseline between the sources, is that of the
 * object over the plane, weighted by one over the distance from the baseline. So both views must
 * give the same (Lesaint and others, 2017). The steps from plane to plane are compared, as scatter
 * and an uneven beam change those little. */
#include "job/ct/calibrate/epipolar.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "job/ct/geometry/transforms.h"

enum { REACH = 3, FEWEST_PLANES = 2 * REACH + 4 };
static const double LEAST_SINE = 0.2; /* of a ray's angle to the baseline */
static const double LEAST_TURN = 0.2; /* the baseline over the circle's diameter */
static const double STEEPEST = 1;     /* line on the detector, in mm for each mm */
static const float GUESSED_SHARE =
    0.02F; /* of the largest sum, from beyond the first or last row */

typedef struct placed_views {
    const epipolar *state;
    io_scan small;
    double vectors[MOST_PAIRED_VIEWS * TL_CT_VECTOR_VALUES];
    double *residuals, energies[MOST_PAIRS];
} placed_views;

static void add_drift(placed_views *placed, const pose *trial) {
    const small_views *small = placed->state->small;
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

static tl_status place_views(placed_views *placed, const pose *trial, tl_error *error) {
    io_scan *small = &placed->small;
    io_detector *detector = &small->detector;
    *small = *placed->state->described;
    detector->center_column = trial->values[COLUMN];
    detector->center_row = trial->values[ROW];
    detector->lean_deg = trial->values[LEAN];
    detector->yaw_deg = trial->values[YAW];
    detector->tilt_deg = trial->values[TILT];
    small->trajectory.laminography_deg = trial->values[SLANT];
    scan_bin(small, placed->state->small->bins.columns, placed->state->small->bins.rows);
    tl_ct_geometry flat = scan_geometry(small);
    flat.detector = TL_DETECTOR_FLAT;
    tl_status status = scan_bend_orbit(small, error);
    flat.vectors = small->trajectory.vectors;
    if (status == TL_OK)
        status = tl_ct_get_vectors(&flat, placed->vectors, error);
    free(small->trajectory.vectors);
    if (status == TL_OK)
        add_drift(placed, trial);
    return status;
}

/* A view in a pair's own axes, of which x runs along the baseline. The ray to a pixel is its
 * column's (x, y, z) plus its row times `down`. */
typedef struct fan {
    float x[MOST_SMALL_SIDE], y[MOST_SMALL_SIDE], z[MOST_SMALL_SIDE];
    tl_vector down;
    const float *values;
} fan;

static tl_vector in_axes(const tl_vector axes[3], tl_vector vector) {
    return (tl_vector){tl_dot(vector, axes[0]), tl_dot(vector, axes[1]), tl_dot(vector, axes[2])};
}

static void spread_fan(const placed_views *placed, int view, const tl_vector axes[3], fan *rays) {
    const io_detector *detector = &placed->small.detector;
    const tl_vector *own = (const tl_vector *)placed->vectors + 4 * (int64_t)view;
    *rays = (fan){0};
    const tl_vector right = in_axes(axes, own[2]), down = rays->down = in_axes(axes, own[3]);
    const tl_vector middle = in_axes(axes, tl_along(own[1], -1, own[0]));
    const tl_vector central = tl_along(
        tl_along(middle, detector->center_column - 0.5 * (double)(detector->columns - 1), right),
        detector->center_row - 0.5 * (double)(detector->rows - 1), down);
    const double radius = placed->small.trajectory.source_detector_mm / detector->pitch_mm;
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
    rays->values = placed->state->small->values + view * small_pixels(placed->state->small);
}

static void spread_fans(const placed_views *placed, const view_pair *pair, fan fans[2]) {
    const tl_vector *vectors = (const tl_vector *)placed->vectors;
    const tl_vector baseline =
        tl_along(vectors[4 * (int64_t)pair->views[1]], -1, vectors[4 * (int64_t)pair->views[0]]);
    const tl_vector along = tl_scaled(baseline, 1 / tl_length(baseline)), up = {0, 0, 1};
    const tl_vector axes[] = {along, tl_cross(up, along), up};
    for (int i = 0; i < 2; i++)
        spread_fan(placed, pair->views[i], axes, &fans[i]);
}

/* The y and z of the direction in which a plane leaves the baseline. */
static tl_vector plane_at(const fan *first, int64_t columns, int64_t row) {
    const tl_vector ray = {0, first->y[columns / 2] + (double)row * first->down.y,
                           first->z[columns / 2] + (double)row * first->down.z};
    return tl_scaled(ray, 1 / tl_length(ray));
}

/* From column to column, da is a constant over |normal . down| |ray|^2. Past the detector, its
 * first or last row stands in, and `guessed` gets what that adds unless it is NULL. */
static float integrate(const fan *rays, const small_views *small, tl_vector plane, float *guessed) {
    const int columns = (int)small->columns;
    const double facing = plane.y * rays->down.z - plane.z * rays->down.y;
    const float y = (float)plane.y, z = (float)plane.z, scale = (float)(1 / facing);
    const float down_x = (float)rays->down.x, down_out = (float)tl_dot(plane, rays->down);
    const float last = (float)(small->rows - 1) - 1e-3F;
    float rows[MOST_SMALL_SIDE], weights[MOST_SMALL_SIDE], sum = 0, beyond = 0;
#pragma omp simd
    for (int i = 0; i < columns; i++) {
        const float row = rows[i] = (z * rays->y[i] - y * rays->z[i]) * scale;
        const float along = rays->x[i] + row * down_x;
        const float out = y * rays->y[i] + z * rays->z[i] + row * down_out;
        weights[i] = scale / (out * sqrtf(along * along + out * out));
    }
    for (int i = 0; i < columns; i++) {
        const float low = rows[i] > 0 ? rows[i] : 0, row = low < last ? low : last;
        const float *at = rays->values + (int)row * columns + i;
        const float part =
            fabsf(weights[i]) * (at[0] + (row - (float)(int)row) * (at[columns] - at[0]));
        sum += part;
        if (guessed && fabsf(row - rows[i]) > 1)
            beyond += fabsf(part);
    }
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

static bool can_pair(const placed_views *placed, const fan fans[2], int64_t row) {
    const tl_vector plane = plane_at(fans, placed->state->small->columns, row);
    return can_compare(&fans[0], &placed->small.detector, plane) &&
           can_compare(&fans[1], &placed->small.detector, plane);
}

/* The longest run of planes of which both views see nearly all that matters. */
static void choose_planes(void *user, int64_t index, int thread) {
    (void)thread;
    const placed_views *placed = user;
    const small_views *small = placed->state->small;
    view_pair *pair = (view_pair *)&placed->state->pairs[index];
    float guessed[MOST_SMALL_SIDE][2], largest = 0;
    fan fans[2];
    spread_fans(placed, pair, fans);
    for (int64_t row = 0; row < small->rows; row++) {
        const tl_vector plane = plane_at(fans, small->columns, row);
        const bool is_fit = can_pair(placed, fans, row);
        guessed[row][0] = guessed[row][1] = INFINITY;
        for (int i = 0; is_fit && i < 2; i++)
            largest = fmaxf(largest, integrate(&fans[i], small, plane, &guessed[row][i]));
    }
    pair->planes = io_span(0, 0);
    for (int64_t row = 0, first = 0; row < small->rows; row++)
        if (!(guessed[row][0] + guessed[row][1] <= GUESSED_SHARE * largest))
            first = row + 1;
        else if (row + 1 - first > pair->planes.count)
            pair->planes = io_span(first, row + 1 - first);
}

tl_status epipolar_choose(epipolar *state, const pose *near, tl_error *error) {
    placed_views placed = {.state = state};
    const double *angles = state->described->trajectory.angles_rad;
    const int views = (int)state->small->views;
    int usable[MOST_PAIRED_VIEWS * MOST_PAIRED_VIEWS / 2], count = 0;
    TL_TRY(place_views(&placed, near, error));
    for (int apart = 1; apart < views; apart++)
        for (int first = 0; first + apart < views; first++) {
            fan fans[2];
            if (fabs(sin((angles[first + apart] - angles[first]) / 2)) < LEAST_TURN)
                continue;
            spread_fans(&placed, &(view_pair){.views = {first, first + apart}}, fans);
            if (can_pair(&placed, fans, state->small->rows / 2))
                usable[count++] = first * views + first + apart;
        }
    const int chosen = (int)tl_min(count, state->most_pairs);
    for (int i = 0; i < chosen; i++) {
        const int both = usable[(2 * i + 1) * count / (2 * chosen)];
        state->pairs[i].views[i % 2] = both / views;
        state->pairs[i].views[1 - i % 2] = both % views;
    }
    tl_parallel_for(tl_default_threads(), chosen, choose_planes, &placed);
    state->count = 0;
    for (int i = 0; i < chosen; i++)
        if (state->pairs[i].planes.count >= FEWEST_PLANES)
            state->pairs[state->count++] = state->pairs[i];
    return TL_OK;
}

static void compare_pair(void *user, int64_t index, int thread) {
    static const double filters[2][2 * REACH + 1] = {{-1, -4, -5, 0, 5, 4, 1},
                                                     {1, 6, 15, 20, 15, 6, 1}};
    (void)thread;
    placed_views *placed = user;
    const small_views *small = placed->state->small;
    const view_pair *pair = &placed->state->pairs[index];
    const double *filter = filters[placed->state->is_broad];
    double *residuals = placed->residuals + index * small->rows, energy = 0;
    float sums[2][MOST_SMALL_SIDE];
    fan fans[2];
    spread_fans(placed, pair, fans);
    for (int i = 0; i < 2; i++)
        for (int64_t k = 0; k < pair->planes.count; k++)
            sums[i][k] = integrate(&fans[i], small,
                                   plane_at(fans, small->columns, pair->planes.first + k), NULL);
    memset(residuals, 0, sizeof *residuals * (size_t)small->rows);
    for (int64_t k = 0; k + REACH + REACH < pair->planes.count; k++) {
        double one = 0, other = 0;
        for (int tap = 0; tap <= 2 * REACH; tap++) {
            one += filter[tap] * sums[0][k + tap];
            other += filter[tap] * sums[1][k + tap];
        }
        residuals[k] = one - other;
        energy += one * one + other * other;
    }
    placed->energies[index] = energy;
}

tl_status epipolar_residuals(const epipolar *state, const pose *trial, double *residuals,
                             tl_error *error) {
    placed_views placed = {.state = state, .residuals = residuals};
    const int64_t count = state->count * state->small->rows;
    double energy = 0;
    TL_TRY(place_views(&placed, trial, error));
    tl_parallel_for(tl_default_threads(), state->count, compare_pair, &placed);
    for (int i = 0; i < state->count; i++)
        energy += placed.energies[i];
    const bool shows_something = energy > 0 && isfinite(energy);
    for (int64_t i = 0; i < count; i++)
        residuals[i] = shows_something ? residuals[i] / sqrt(energy) : 1 / sqrt((double)count);
    return TL_OK;
}
