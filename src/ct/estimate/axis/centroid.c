/* In parallel projections of a whole object, the mass is constant and the centroid moves on a
 * sinusoid about the axis. A fan is first sorted into parallel rays. What the model leaves
 * unexplained, such as beam hardening, counts toward the error. */
#include "ct/estimate/axis/centroid.h"
#include "core/sizes.h"
#include "ct/estimate/series.h"
#include "ct/geometry/frames.h"
#include "ct/geometry/geometry.h"
#include "ct/geometry/orbit.h"

enum { MOST_ANGLES = 360, FEWEST_ANGLES = 8, FAN_ROUNDS = 3, BLOCKS = 128, AIR_BLOCKS = 4 };
enum { SECTORS = 32, NOISE_PEAK = 4 /* in standard deviations */ };
/* Shares of the object's peak or mean: what counts as part of it, how far the air may rise over the
 * outermost blocks, and how much the two sides may differ. */
static const double SHOWING = 0.05, RISING_AIR = 0.03, UNEVEN_AIR = 0.25;
/* A varying mass moves the centroid by about this share of the variation times the radius, and
 * by the second share if what varies is a part that leaves the detector, beyond that radius. */
static const double MASS_PULL = 0.1, EDGE_PULL = 1.5;
static const double BETTER_SENSE = 0.25, NO_MISFIT = 1e-4; /* of squared misfits, in columns */

/* A row's columns that hold the object, and the air under them. */
typedef struct support {
    int64_t first, end;
    double level, rise; /* the air is level + rise x column */
    bool touches_edge;
} support;

typedef struct tracker {
    tl_ct_geometry geometry;
    const tl_array *integrals;
    tl_orbit orbit;
    int64_t row;
    support object;
} tracker;

typedef struct track {
    int count;
    double angles_rad[MOST_ANGLES], masses[MOST_ANGLES], centroids[MOST_ANGLES];
} track;

typedef struct sinusoid {
    double column, variance;
    double misfit; /* the square of what is unexplained, in columns */
} sinusoid;

static double value_at(const tracker *work, int64_t view, int64_t column) {
    const int64_t *strides = work->integrals->strides;
    return ((const float *)work->integrals
                ->data)[view * strides[0] + work->row * strides[1] + column * strides[2]];
}

static double view_mean(const tracker *work, int64_t view, int64_t first, int64_t end) {
    double sum = 0;
    for (int64_t column = first; column < end; column++)
        sum += value_at(work, view, column);
    return sum / (double)(end - first);
}

static double mean_of(const tracker *work, int64_t first, int64_t end) {
    double sum = 0;
    for (int64_t view = 0; view < work->geometry.views; view++)
        sum += view_mean(work, view, first, end);
    return sum / (double)work->geometry.views;
}

static void level_air(tracker *work) {
    const int64_t columns = work->geometry.columns;
    support *object = &work->object;
    const double left = mean_of(work, 0, object->first),
                 right = mean_of(work, object->end, columns);
    object->rise = 2 * (right - left) / (double)(object->end + columns - object->first);
    object->level = left - object->rise * (double)(object->first - 1) / 2;
}

/* How far the mean view strays from its outermost block within the next few. */
static double edge_rise(const tracker *work, int64_t first, int64_t step) {
    const double outermost = mean_of(work, first, first + llabs(step));
    double most = 0;
    for (int64_t block = 1; block < AIR_BLOCKS; block++) {
        const int64_t start = first + block * step;
        most = fmax(most, fabs(mean_of(work, start, start + llabs(step)) - outermost));
    }
    return most;
}

/* The standard deviation of a block's mean in one view. */
static double block_noise(const tracker *work, int64_t first, int64_t end) {
    double sum = 0;
    for (int64_t view = 1; view < work->geometry.views; view++)
        sum += fabs(view_mean(work, view, first, end) - view_mean(work, view - 1, first, end));
    return sum / (double)(work->geometry.views - 1) / M_2_SQRTPI;
}

/* The most that a block departs from the air, in means of `group` views. */
static double block_peak(const tracker *work, int64_t first, int64_t end, int64_t group) {
    const double air = work->object.level + work->object.rise * (double)(first + end) / 2;
    double peak = 0, sum = 0;
    for (int64_t view = 0; view < work->geometry.views; view++) {
        sum += view_mean(work, view, first, end) - air;
        if ((view + 1) % group == 0)
            peak = fmax(peak, fabs(sum) / (double)group), sum = 0;
    }
    return peak;
}

/* Returns false unless there is level air on both sides. */
static bool find_support(tracker *work) {
    const int64_t columns = work->geometry.columns,
                  run = tl_max(1 + (columns >= BLOCKS), columns / BLOCKS);
    support *object = &work->object;
    *object = (support){run, .end = columns - run};
    level_air(work);
    double peaks[2 * BLOCKS] = {0}, contrast = 0;
    const int64_t group = tl_max(work->geometry.views / SECTORS, 1);
    for (int64_t block = 0; block < columns / run; block++) {
        peaks[block] = block_peak(work, block * run, (block + 1) * run, group);
        contrast = fmax(contrast, peaks[block]);
    }
    const double middle = mean_of(work, object->first, object->end) - object->level -
                          object->rise * (double)columns / 2;
    if (!(fmin(edge_rise(work, 0, run), edge_rise(work, columns - run, -run)) <
              RISING_AIR * fabs(middle) &&
          fabs(object->rise) * (double)columns < UNEVEN_AIR * contrast))
        return false;
    /* Noise that passed for the object would leave only the outermost block to level the air by. */
    const double noise = fmin(block_noise(work, 0, run), block_noise(work, columns - run, columns));
    const double showing =
        fmin(fmax(SHOWING * contrast, NOISE_PEAK * noise / sqrt((double)group)), contrast);
    int64_t first = 0, end = columns / run;
    while (peaks[first] < showing)
        first++;
    while (peaks[end - 1] < showing)
        end--;
    const int64_t margin = run + columns / 32;
    *object = (support){tl_max(first * run - margin, run),
                        .end = tl_min(end * run + margin, columns - run),
                        .touches_edge = first == 0 || end == columns / run};
    level_air(work);
    return true;
}

/* Distances from the axis are in columns as they are at the axis. Returns false if a ray of this
 * projection was not measured. */
static bool weigh(const tracker *work, double angle_rad, double sense, double *mass,
                  double *moment) {
    const tl_ct_geometry *geometry = &work->geometry;
    const bool is_parallel = geometry->beam == TL_BEAM_PARALLEL;
    const double distance = geometry->source_detector_mm / geometry->pitch_mm;
    tl_between at = tl_orbit_locate(&work->orbit, angle_rad);
    *mass = *moment = 0;
    for (int64_t column = work->object.first; column < work->object.end; column++) {
        double place = (double)column - geometry->center_column, width = 1;
        if (!is_parallel) {
            const double fan = tl_fan_angle(geometry, (double)column), cosine = cos(fan);
            at = tl_orbit_locate(&work->orbit, angle_rad + sense * fan);
            place = distance * sin(fan);
            width = geometry->detector == TL_DETECTOR_CURVED ? cosine : cosine * cosine * cosine;
        }
        if (at.is_open)
            return false;
        const double value = (1 - at.share_after) * value_at(work, at.before, column) +
                             at.share_after * value_at(work, at.after, column) -
                             work->object.level - work->object.rise * (double)column;
        *mass += width * value;
        *moment += width * value * place;
    }
    return true;
}

static void follow(const tracker *work, double sense, track *path) {
    const tl_orbit *orbit = &work->orbit;
    const int64_t count = tl_min(orbit->count, MOST_ANGLES);
    const double span_rad = orbit->stops[orbit->count - 1].angle_rad;
    const double ends_rad[] = {sense * tl_fan_angle(&work->geometry, (double)work->object.first),
                               sense * tl_fan_angle(&work->geometry, (double)work->object.end)};
    double total = 0;
    path->count = 0;
    for (int64_t i = 0; i < count; i++) {
        const double angle_rad = orbit->stops[i * (orbit->count - 1) / (count - 1)].angle_rad;
        const int next = path->count;
        if (angle_rad + fmin(ends_rad[0], ends_rad[1]) < 0 ||
            angle_rad + fmax(ends_rad[0], ends_rad[1]) > span_rad ||
            !weigh(work, angle_rad, sense, &path->masses[next], &path->centroids[next]))
            continue;
        path->angles_rad[path->count++] = angle_rad;
        total += path->masses[next];
    }
    for (int i = 0; i < path->count; i++) {
        path->centroids[i] /= path->masses[i];
        path->masses[i] = path->masses[i] * path->count / total - 1;
    }
}

/* The variance that neighbors share, which white noise does not add to. */
static double smooth_variance(const double *values, int count) {
    return fmax(tl_series_dot(values, values + 1, count - 1) / count, 0);
}

/* What is left of a constant without its sine and cosine gives the constant term's weights. */
static sinusoid fit(const tracker *work, track *path) {
    const int count = path->count;
    double waves[2][MOST_ANGLES], constant[MOST_ANGLES], *left = path->centroids;
    for (int i = 0; i < count; i++) {
        waves[0][i] = cos(path->angles_rad[i]), waves[1][i] = sin(path->angles_rad[i]);
        constant[i] = 1;
    }
    tl_series_remove(waves[1], waves[0], count);
    for (int wave = 0; wave < 2; wave++) {
        tl_series_remove(constant, waves[wave], count);
        tl_series_remove(left, waves[wave], count);
    }
    const double weight = tl_series_dot(constant, constant, count);
    const double offset = tl_series_dot(left, constant, count) / weight;
    tl_series_remove(left, constant, count);
    const double pull = (work->object.touches_edge ? EDGE_PULL : MASS_PULL) *
                        (double)(work->object.end - work->object.first) / 2;
    const double smooth =
        smooth_variance(left, count) + pull * pull * smooth_variance(path->masses, count);
    const double noise = tl_series_dot(left, left, count) / (count - 3);
    return (sinusoid){work->geometry.center_column + offset, (noise + count * smooth) / weight,
                      noise +
                          pull * pull * tl_series_dot(path->masses, path->masses, count) / count};
}

/* Which rays of a fan are parallel depends a little on the axis, so the fit is repeated. */
static sinusoid fit_row(tracker work, double sense) {
    const int64_t last = work.geometry.columns - 1;
    sinusoid found = {.column = 0.5 * (double)last};
    for (int round = work.geometry.beam == TL_BEAM_PARALLEL ? 1 : FAN_ROUNDS; round--;) {
        track path;
        work.geometry.center_column = found.column;
        follow(&work, sense, &path);
        if (path.count >= FEWEST_ANGLES)
            found = fit(&work, &path);
        if (path.count < FEWEST_ANGLES || !(found.column >= 0 && found.column <= (double)last))
            return (sinusoid){0, INFINITY, INFINITY};
    }
    return found;
}

tl_status tl_axis_from_centroids(const tl_ct_geometry *geometry, const tl_array *integrals,
                                 int senses, tl_ct_axis *axis, tl_error *error) {
    tracker work = {*geometry, .integrals = integrals};
    double weights[2] = {0}, columns[2] = {0}, fitness[2] = {0};
    const tl_status status = tl_orbit_make(&work.orbit, geometry, 2 * M_PI, error);
    const int64_t rows =
        status == TL_OK && geometry->views >= FEWEST_ANGLES ? integrals->shape[1] : 0;
    for (; work.row < rows; work.row++)
        for (int i = find_support(&work) ? 0 : senses; i < senses; i++) {
            const sinusoid found = fit_row(work, i ? -1 : 1);
            if (!isfinite(found.variance))
                continue;
            weights[i] += 1 / (found.variance + 1e-8);
            columns[i] += found.column / (found.variance + 1e-8);
            fitness[i] += 1 / (found.misfit + NO_MISFIT);
        }
    free(work.orbit.stops);
    *axis = tl_ct_axis_default();
    axis->knows_sense =
        senses == 2 && fmin(fitness[0], fitness[1]) < BETTER_SENSE * fmax(fitness[0], fitness[1]);
    axis->reversed = axis->knows_sense && fitness[1] > fitness[0];
    const double weight = weights[axis->reversed];
    axis->center_column = weight > 0 ? columns[axis->reversed] / weight : 0;
    axis->column_error = weight > 0 ? 1 / sqrt(weight) : INFINITY;
    axis->lean_rad = geometry->lean_rad;
    return status;
}
