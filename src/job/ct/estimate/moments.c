/* The centroid of a parallel projection at angle a is a constant and a wave in a. The second
 * central moment is a constant and a wave in 2 a, and the third is made of waves in a and 3 a. So
 * their frequency gives the step. A fan is sorted into parallel rays anew for each step that is
 * tried. */
#include "job/ct/estimate/moments.h"
#include "core/parallel.h"
#include "ct/estimate/series.h"
#include "ct/geometry/frames.h"

enum { FEWEST_TIMES = 24, FEWEST_SAMPLES = 16, ORDERS = 3, TERMS = 6 };
enum { RANGES = 64, HALVINGS = 3 };
static const double LEAST_RANGE_DEG = 90, MOST_RANGE_DEG = 480;
static const double SHOWING = 0.05; /* the share of the object's peak that counts as part of it */
/* Beam hardening and flicker change the mass. They are taken to change a moment by as much, in
 * ways that the fit does not show. */
static const double MASS_PULL = 0.5, LEAST_MISFIT = 3e-5;
/* Unlike the central moments, the centroid follows a drift of the object. This much may go
 * unfitted, in columns and as a share of the object's spread. */
static const double DRIFT_COLUMNS = 0.15, DRIFT_SHARE = 0.003;
/* The pixels' grid changes a moment by up to so many times what it does to the mass. That does not
 * average out if the centroid stays within so many allowances. */
static const double GRID_PULL = 3, GRID_DRIFTS = 5;

/* The other sense of rotation wins if it leaves the mass so many times steadier, and still the
 * second factor with what it gains in the moments. Beam hardening alone has given 4.5. */
static const double STEADIER_MASS = 1.5, BETTER_SENSE = 5.5, LEAST_MASS_MISFIT = 1e-7;

/* The samples that hold the object, the air under them, and their rays' places and angles. */
typedef struct tracker {
    const coarse_sinogram *sinogram;
    int first, end;
    double air[MOST_COARSE_SAMPLES], places[MOST_COARSE_SAMPLES], widths[MOST_COARSE_SAMPLES];
    double fan_rad[MOST_COARSE_SAMPLES];
} tracker;

/* The mass and the moments are relative to their usual size, and the times count from 0 to 1. */
typedef struct track {
    int count;
    double drift; /* the centroid's allowance */
    double times[MOST_COARSE_TIMES], masses[MOST_COARSE_TIMES], moments[ORDERS][MOST_COARSE_TIMES];
} track;

typedef struct misfit {
    /* Of each moment: the mean square of what is left, and the variance that this gives its mean.
     */
    double squares[ORDERS], variances[ORDERS];
} misfit;

static double mean_at(const coarse_sinogram *sinogram, int sample) {
    double sum = 0, count = 0;
    for (int time = 0; time < sinogram->times; time++)
        if (isfinite(sinogram->values[sample][time]))
            sum += sinogram->values[sample][time], count++;
    return sum / count;
}

/* Returns false unless there is air on both sides. */
static bool find_object(tracker *work) {
    const coarse_sinogram *sinogram = work->sinogram;
    const int last = sinogram->samples - 1;
    const double left = mean_at(sinogram, 0), right = mean_at(sinogram, last);
    double peaks[MOST_COARSE_SAMPLES] = {0}, most = 0;
    for (int sample = 0; sample <= last; sample++) {
        const double air = work->air[sample] = left + (right - left) * sample / last;
        for (int time = 0; time < sinogram->times; time++)
            peaks[sample] = fmax(peaks[sample], fabs(sinogram->values[sample][time] - air));
        most = fmax(most, peaks[sample]);
    }
    int first = 0, end = last + 1;
    while (peaks[first] < SHOWING * most)
        first++;
    while (peaks[end - 1] < SHOWING * most)
        end--;
    work->first = first - 1, work->end = end + 1;
    return work->first > 0 && work->end <= last;
}

/* The middle of the object's shadow stands in for the axis. */
static void aim_rays(tracker *work, tl_ct_geometry geometry) {
    const double stride = (double)work->sinogram->stride;
    const double distance = geometry.source_detector_mm / geometry.pitch_mm;
    geometry.center_column = stride * (work->first + work->end - 1) / 2;
    for (int sample = work->first; sample < work->end; sample++) {
        const double fan = work->fan_rad[sample] = tl_fan_angle(&geometry, sample * stride);
        work->places[sample] = geometry.beam == TL_BEAM_PARALLEL
                                   ? sample * stride - geometry.center_column
                                   : distance * sin(fan);
        work->widths[sample] = pow(cos(fan), geometry.detector == TL_DETECTOR_CURVED ? 1 : 3);
    }
}

/* Sums the powers of the place. Returns false if a ray of this projection was not measured. */
static bool weigh(const tracker *work, int time, double range_rad, double sums[4]) {
    const int times = work->sinogram->times;
    for (int sample = work->first; sample < work->end; sample++) {
        const double at = time + times * work->fan_rad[sample] / range_rad;
        if (at < 0 || at > times - 1)
            return false;
        const float *values = &work->sinogram->values[sample][(int)at];
        const double after = at - (int)at;
        double term = values[0] + (after > 0 ? after * (values[1] - values[0]) : 0);
        term = (term - work->air[sample]) * work->widths[sample];
        for (int order = 0; order < 4; order++, term *= work->places[sample])
            sums[order] += term;
    }
    return sums[0] > 0 && sums[2] * sums[0] > sums[1] * sums[1];
}

/* What a changing beam adds to a projection's mass, as the air beside the object shows it. */
static double mass_of_air(const tracker *work, int time) {
    const coarse_sinogram *sinogram = work->sinogram;
    double sum = 0;
    for (int sample = 0; sample < sinogram->samples; sample++)
        if (sample < work->first || sample >= work->end)
            sum += sinogram->values[sample][time] - work->air[sample];
    return sum * (work->end - work->first) / (sinogram->samples - work->end + work->first);
}

static void follow(const tracker *work, double range_rad, track *path) {
    double mass = 0, spread = 0;
    path->count = 0;
    for (int time = 0; time < work->sinogram->times; time++) {
        double sums[4] = {0};
        if (!weigh(work, time, range_rad, sums))
            continue;
        const double mean = sums[1] / sums[0], second = sums[2] / sums[0] - mean * mean;
        const int next = path->count++;
        path->times[next] = (double)time / work->sinogram->times;
        path->moments[0][next] = mean;
        mass += path->masses[next] = sums[0];
        spread += path->moments[1][next] = second;
        path->moments[2][next] = sums[3] / sums[0] - mean * (3 * second + mean * mean);
    }
    spread /= path->count;
    for (int i = 0; i < path->count; i++) {
        path->masses[i] = path->masses[i] * path->count / mass - 1;
        path->moments[0][i] /= sqrt(spread);
        path->moments[1][i] /= spread;
        path->moments[2][i] /= spread * sqrt(spread);
    }
    path->drift = hypot(DRIFT_COLUMNS / sqrt(spread), DRIFT_SHARE);
}

/* Neighbors that are alike count as fewer samples. */
static double variance_of_mean(const double *values, int count) {
    const double squares = tl_series_dot(values, values, count);
    const double alike = fmax(tl_series_dot(values, values + 1, count - 1) / squares, 0);
    return squares / count * fmin((1 + alike) / (1 - alike) / count, 1);
}

/* What stands still on the detector, such as a stripe, adds to each moment a constant and a
 * multiple of the moment below it. Returns the number of terms. */
static int list_terms(const track *path, int order, double range_rad,
                      double terms[TERMS][MOST_COARSE_TIMES]) {
    for (int i = 0; i < path->count; i++) {
        const double angle = path->times[i] * range_rad;
        terms[0][i] = 1;
        terms[1][i] = cos((1 + order) * angle), terms[2][i] = sin((1 + order) * angle);
        if (order > 0)
            terms[3][i] = path->moments[order - 1][i];
        if (order > 1)
            terms[4][i] = cos(angle), terms[5][i] = sin(angle);
    }
    return order ? 2 + 2 * order : 3;
}

static misfit fit(const tracker *work, double range_rad) {
    misfit found = {{INFINITY, INFINITY, INFINITY}, {1, 1, 1}};
    track path;
    follow(work, range_rad, &path);
    const int count = path.count;
    for (int order = ORDERS - 1; order >= 0 && count >= FEWEST_TIMES; order--) {
        double terms[TERMS][MOST_COARSE_TIMES], *left = path.moments[order];
        const int term_count = list_terms(&path, order, range_rad, terms);
        for (int term = 0; term < term_count; term++) {
            for (int earlier = 0; earlier < term; earlier++)
                tl_series_remove(terms[term], terms[earlier], count);
            tl_series_remove(left, terms[term], count);
        }
        const double least = order ? LEAST_MISFIT : path.drift;
        found.squares[order] = tl_series_dot(left, left, count) / count;
        found.variances[order] = variance_of_mean(left, count) +
                                 MASS_PULL * MASS_PULL * variance_of_mean(path.masses, count) +
                                 least * least;
    }
    return found;
}

static double chi_square(const misfit *found, const misfit *best) {
    double sum = 0;
    for (int order = 0; order < ORDERS; order++)
        sum += (found->squares[order] - best->squares[order]) / best->variances[order];
    return sum;
}

static double product_of(const misfit *found) {
    return (found->squares[0] + found->variances[0]) * found->squares[1] * found->squares[2];
}

static bool is_better(const misfit *one, const misfit *other) {
    return product_of(one) < product_of(other);
}

/* Those of the second half are in the other sense of rotation. */
static double range_of(int index) {
    const double rise = pow(MOST_RANGE_DEG / LEAST_RANGE_DEG, index % RANGES / (RANGES - 1.0));
    return (index < RANGES ? 1 : -1) * LEAST_RANGE_DEG * rise * (M_PI / 180);
}

typedef struct range_trials {
    const tracker *work;
    misfit *misfits;
} range_trials;

static void try_range(void *context, int64_t index, int thread) {
    (void)thread;
    const range_trials *trials = context;
    trials->misfits[index] = fit(trials->work, range_of((int)index));
}

static misfit fit_best(const tracker *work, int senses) {
    misfit trials[2 * RANGES];
    tl_parallel_for(tl_default_threads(), (int64_t)senses * RANGES, try_range,
                    &(range_trials){work, trials});
    int chosen = 0;
    for (int i = 1; i < senses * RANGES; i++)
        chosen = is_better(&trials[i], &trials[chosen]) ? i : chosen;
    misfit best = trials[chosen];
    double range = range_of(chosen);
    const double spacing = range * (range_of(1) / range_of(0) - 1);
    for (int i = 0; i < 2 * HALVINGS; i++) {
        const double next = range + ldexp(i % 2 ? spacing : -spacing, -1 - i / 2);
        const misfit found = fit(work, next);
        if (is_better(&found, &best))
            best = found, range = next;
    }
    return best;
}

static bool start_tracking(tracker *work, const tl_ct_geometry *geometry) {
    if (work->sinogram->times < FEWEST_TIMES || work->sinogram->samples < FEWEST_SAMPLES ||
        !find_object(work))
        return false;
    aim_rays(work, *geometry);
    return true;
}

static double range_of_step(const tracker *work, double step_deg) {
    return step_deg * (M_PI / 180) * (double)(work->sinogram->times * work->sinogram->group);
}

static misfit fit_step(const tracker *work, double step_deg) {
    const double range_rad = range_of_step(work, step_deg);
    const misfit one = fit(work, range_rad), other = fit(work, -range_rad);
    return is_better(&other, &one) ? other : one;
}

static double deviation_of(const double *values, int count) {
    double mean = 0;
    for (int i = 0; i < count; i++)
        mean += values[i] / count;
    return sqrt(fmax(tl_series_dot(values, values, count) / count - mean * mean, 0));
}

/* As a thin wall drifts over a pixel, the mass and all moments change slowly and by like amounts.
 */
bool moments_show_grid(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry) {
    tracker work = {.sinogram = sinogram};
    track path;
    if (!start_tracking(&work, geometry))
        return false;
    follow(&work, 2 * M_PI, &path);
    if (path.count < FEWEST_TIMES)
        return false;
    const double grid = GRID_PULL * deviation_of(path.masses, path.count);
    for (int order = 1; order < ORDERS; order++)
        if (deviation_of(path.moments[order], path.count) > grid)
            return false;
    return deviation_of(path.moments[0], path.count) < fmin(2 * grid, GRID_DRIFTS * path.drift);
}

bool judge_moments(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                   const double *steps_deg, int count, moment_finding *found) {
    tracker work = {.sinogram = sinogram};
    if (!start_tracking(&work, geometry))
        return false;
    const misfit best = fit_best(&work, geometry->beam == TL_BEAM_PARALLEL ? 1 : 2);
    for (int i = 0; i < count; i++) {
        const misfit own = fit_step(&work, steps_deg[i]);
        found[i] = (moment_finding){chi_square(&own, &best), product_of(&own) / product_of(&best)};
    }
    return true;
}

/* The variance of the object's own mass, over its square. */
static double mass_misfit(const tracker *work, double range_rad) {
    double sum = 0, squares = 0, count = 0;
    for (int time = 0; time < work->sinogram->times; time++) {
        double sums[4] = {0};
        if (!weigh(work, time, range_rad, sums))
            continue;
        const double mass = sums[0] - mass_of_air(work, time);
        sum += mass, squares += mass * mass, count++;
    }
    return count < FEWEST_TIMES ? NAN : count * squares / (sum * sum) - 1 + LEAST_MASS_MISFIT;
}

/* Matter that is nearer the source casts a wider shadow. Sorting into parallel rays undoes that in
 * the right sense, and doubles it in the wrong one. */
bool moments_reverse(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                     double step_deg) {
    tracker work = {.sinogram = sinogram};
    if (!start_tracking(&work, geometry))
        return false;
    const double range_rad =
        copysign(range_of_step(&work, step_deg), geometry->angles_rad[1] - geometry->angles_rad[0]);
    const misfit given = fit(&work, range_rad), other = fit(&work, -range_rad);
    const double gain = mass_misfit(&work, range_rad) / mass_misfit(&work, -range_rad);
    return gain > STEADIER_MASS && gain * product_of(&given) / product_of(&other) > BETTER_SENSE;
}
