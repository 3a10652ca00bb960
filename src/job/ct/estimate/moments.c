/* The conditions of Helgason and Ludwig. The mass of a parallel projection at angle a is constant,
 * and its centroid is a constant and a wave in a. The second central moment is a constant and a
 * wave in 2 a, and the third is made of waves in a and 3 a. So their frequency gives the step.
 * Matter that is nearer a fan's source casts a wider shadow, and sorting into parallel rays undoes
 * that only in the right sense. */
#include "job/ct/estimate/moments.h"
#include "core/parallel.h"
#include "ct/estimate/series.h"

enum { FEWEST_TIMES = 24, STRETCHES = 8, TERMS = 5, RANGES = 48, HARDENINGS = 8 };
static const double LEAST_RANGE_DEG = 90, MOST_RANGE_DEG = 480;
/* Beam hardening is undone by adding up to this share to the highest line integral. */
static const double MOST_HARDENING = 0.56;
/* The pixels' grid leaves about this much of each moment unexplained. */
static const double LEAST_MISFIT = 3e-4;
/* By how many times the unrest its cause may change the mass, and each moment, in the square. */
static const double UNREST_PULLS[][2] = {
    [UNREST_BY_GRID] = {4, 4}, [UNREST_BY_SCATTER] = {100, 0.1}};
/* Unlike the central moments, the centroid follows a drift of the object. This much may go
 * unfitted, in columns and as a share of the object's spread. */
static const double DRIFT_COLUMNS = 0.05, DRIFT_SHARE = 0.002;

typedef double series[MOST_COARSE_TIMES];

/* For each order, a constant and its waves, made orthogonal. */
typedef struct waves {
    int counts[MOMENT_ORDERS];
    series terms[MOMENT_ORDERS][TERMS];
} waves;

static void remove_waves(const waves *model, int order, double *changed, int count) {
    for (int term = 0; term < model->counts[order]; term++)
        tl_series_remove(changed, model->terms[order][term], count);
}

static void list_waves(const moment_track *track, waves *model) {
    for (int order = 0; order < MOMENT_ORDERS; order++) {
        int *count = &model->counts[order];
        for (*count = 0; *count < 1 + (order + 1) / 2 * 2; ++*count) {
            double *term = model->terms[order][*count];
            const int harmonic = *count ? order - (*count - 1) / 2 * 2 : 0;
            for (int i = 0; i < track->count; i++)
                term[i] = cos(harmonic * track->angles_rad[i] + *count % 2 * M_PI_2);
            remove_waves(model, order, term, track->count);
        }
    }
}

/* Gives the mass, the centroid and the central moments, relative to the usual mass and to the
 * object's spread. Returns that spread, in columns. */
static double take_moments(const moment_track *track, double hardening,
                           series moments[MOMENT_ORDERS]) {
    double mass = 0, variance = 0;
    for (int i = 0; i < track->count; i++) {
        double sums[MOMENT_ORDERS];
        for (int order = 0; order < MOMENT_ORDERS; order++)
            sums[order] = track->sums[i][0][order] + hardening * track->sums[i][1][order];
        const double mean = sums[1] / sums[0], second = sums[2] / sums[0] - mean * mean;
        mass += moments[0][i] = sums[0];
        moments[1][i] = mean;
        variance += moments[2][i] = second;
        moments[3][i] = sums[3] / sums[0] - mean * (3 * second + mean * mean);
    }
    const double spread = sqrt(variance / track->count);
    for (int order = 0; order < MOMENT_ORDERS; order++) {
        const double unit = order ? pow(spread, order) : mass / track->count;
        for (int i = 0; i < track->count; i++)
            moments[order][i] /= unit;
    }
    return spread;
}

/* A wrong geometry leaves a slow remainder, which shows in the means of a few stretches. */
static double slow_part(const double *left, int count) {
    double slow = 0;
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        const int first = stretch * count / STRETCHES, end = (stretch + 1) * count / STRETCHES;
        double mean = 0;
        for (int i = first; i < end; i++)
            mean += left[i] / (end - first);
        slow += mean * mean / STRETCHES;
    }
    return slow;
}

/* What noise alone would give to slow_part(). */
static double noise_part(const double *left, int count) {
    double steps = 0;
    for (int i = 1; i < count; i++)
        steps += (left[i] - left[i - 1]) * (left[i] - left[i - 1]);
    return steps / (2 * (count - 1)) * STRETCHES / count;
}

/* What stands still on the detector, such as a stripe, adds to each central moment a constant and a
 * multiple of the moment below it. The noise's part counts twice, so that a remainder which is
 * small by chance gains little. */
static double misfit_of(const moment_track *track, const waves *model, double hardening,
                        const moment_judge *judge) {
    series moments[MOMENT_ORDERS], below;
    const double drift =
        hypot(DRIFT_COLUMNS / take_moments(track, hardening, moments), DRIFT_SHARE);
    double sum = 0;
    for (int order = MOMENT_ORDERS - 1; order >= 0; order--) {
        remove_waves(model, order, moments[order], track->count);
        if (order > 1) {
            memcpy(below, moments[order - 1], sizeof below);
            remove_waves(model, order, below, track->count);
            tl_series_remove(moments[order], below, track->count);
        }
        const double least = order == 1 ? drift : LEAST_MISFIT;
        const double unrest = UNREST_PULLS[judge->cause][order > 0] * judge->unrest;
        sum += log(slow_part(moments[order], track->count) +
                   noise_part(moments[order], track->count) + least * least + unrest);
    }
    return sum;
}

static bool follow(const shadow *object, double step_deg, moment_track *track) {
    track_moments(object, step_deg * (M_PI / 180) * (double)object->sinogram.group, track);
    return track->count >= FEWEST_TIMES;
}

static double hardening_of(int index) {
    return MOST_HARDENING * index / (HARDENINGS - 1);
}

static double unrest_of(const shadow *object, double step_deg) {
    moment_track track;
    double least = INFINITY;
    if (!follow(object, step_deg, &track))
        return least;
    for (int i = 0; i < HARDENINGS; i++) {
        series moments[MOMENT_ORDERS];
        take_moments(&track, hardening_of(i), moments);
        for (int time = 0; time < track.count; time++)
            moments[0][time] -= 1;
        least =
            fmin(least, slow_part(moments[0], track.count) - noise_part(moments[0], track.count));
    }
    return fmax(least, 0);
}

bool prepare_moments(const coarse_sinogram *sinogram, const tl_ct_geometry *geometry,
                     double step_deg, moment_judge *judge) {
    if (!find_shadow(sinogram, geometry, &judge->object))
        return false;
    judge->cause = UNREST_BY_GRID;
    judge->unrest = fmin(unrest_of(&judge->object, step_deg), unrest_of(&judge->object, -step_deg));
    return isfinite(judge->unrest);
}

double moments_misfit(const moment_judge *judge, double step_deg) {
    moment_track track;
    waves model;
    double least = INFINITY;
    if (!follow(&judge->object, step_deg, &track))
        return least;
    list_waves(&track, &model);
    for (int i = 0; i < HARDENINGS; i++)
        least = fmin(least, misfit_of(&track, &model, hardening_of(i), judge));
    return least;
}

double moments_misfit_either_way(const moment_judge *judge, double step_deg) {
    const bool is_parallel = judge->object.fan_rad[judge->object.first] == 0;
    return fmin(moments_misfit(judge, step_deg),
                is_parallel ? INFINITY : moments_misfit(judge, -step_deg));
}

typedef struct range_trials {
    const moment_judge *judge;
    double misfits[RANGES];
} range_trials;

static void try_range(void *context, int64_t index, int thread) {
    (void)thread;
    range_trials *trials = context;
    const coarse_sinogram *sinogram = &trials->judge->object.sinogram;
    const double rise = pow(MOST_RANGE_DEG / LEAST_RANGE_DEG, (double)index / (RANGES - 1));
    trials->misfits[index] = moments_misfit_either_way(
        trials->judge, LEAST_RANGE_DEG * rise / (double)(sinogram->times * sinogram->group));
}

double least_moments_misfit(const moment_judge *judge) {
    range_trials trials = {.judge = judge};
    double least = INFINITY;
    tl_parallel_for(tl_default_threads(), RANGES, try_range, &trials);
    for (int i = 0; i < RANGES; i++)
        least = fmin(least, trials.misfits[i]);
    return least;
}
