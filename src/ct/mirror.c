/* Matching lines with their mirror images, from coarse to fine.
 *
 * What is matched is the smoothed slope of a line, so an offset (a flat that is too bright) has no
 * effect and an uneven beam little. Only mirrorings that take samples onto samples are tried, with
 * a parabola through the best three: interpolating would average the noise, and favor some
 * fractions over others. Each scale counts by its fineness and its ratio of signal to noise. */
#include "ct/mirror.h"
#include "core/sizes.h"

enum { COARSEST_SAMPLES = 160, LOCAL_REACH = 6 };
static const double SMOOTHING_SAMPLES = 1.5;

typedef struct level {
    float *slopes; /* [pair][2][sample] */
    int pairs, samples;
    int stride;    /* columns a sample */
    double energy; /* of one sample of all lines, on average */
} level;

static void take_slopes(const tl_line_pairs *pairs, level *scale, float *taps) {
    const double deviation = SMOOTHING_SAMPLES * scale->stride;
    const int reach = (int)ceil(3 * deviation), last = pairs->columns - 1;
    for (int lag = 1; lag <= reach; lag++)
        taps[lag] = (float)(lag * exp(-0.5 * lag * lag / (deviation * deviation)));
    scale->samples = last / scale->stride + 1;
    scale->energy = 0;
    for (int64_t line = 0; line < 2 * pairs->pairs; line++) {
        const float *values = pairs->lines + line * pairs->columns;
        for (int sample = 0, at = 0; sample < scale->samples; sample++, at += scale->stride) {
            float slope = 0;
            for (int lag = 1; lag <= reach; lag++)
                slope += taps[lag] * (values[tl_min(at + lag, last)] - values[tl_max(at - lag, 0)]);
            scale->slopes[line * scale->samples + sample] = slope;
            scale->energy += (double)slope * slope / scale->samples;
        }
    }
}

/* For the mirroring of sample i onto sum - i, which turns slopes round. A little of the mean energy
 * above and below the line makes an overlap with nothing in it count as unrelated. */
static double mismatch(const level *scale, int sum) {
    const int first = (int)tl_max(0, sum - scale->samples + 1),
              last = (int)tl_min(sum, scale->samples - 1);
    double miss = 0.01 * scale->energy * scale->samples, energy = miss;
    for (int64_t pair = 0; pair < scale->pairs; pair++) {
        const float *one = scale->slopes + 2 * pair * scale->samples, *other = one + scale->samples;
#pragma omp simd reduction(+ : miss, energy)
        for (int i = first; i <= last; i++) {
            const double a = one[i], b = other[sum - i];
            miss += (a + b) * (a + b);
            energy += a * a + b * b;
        }
    }
    return energy > 0 ? miss / energy : 1;
}

static tl_mirror search(const level *scale, int low, int high) {
    int best = low;
    double least = INFINITY;
    for (int sum = low; sum <= high; sum++) {
        const double next = mismatch(scale, sum);
        if (next < least)
            least = next, best = sum;
    }
    const double before = mismatch(scale, best - 1), after = mismatch(scale, best + 1);
    const double curvature = before + after - 2 * least;
    const double shift = curvature > 0 ? fmax(-1, fmin(1, 0.5 * (before - after) / curvature)) : 0;
    return (tl_mirror){.column = 0.5 * (best + shift) * scale->stride, .mismatch = least};
}

static void descend(const tl_line_pairs *pairs, double margin, level *scale, float *taps,
                    tl_mirror *found) {
    int levels = 0;
    double total = 0, weights = 0;
    *found = (tl_mirror){.mismatch = INFINITY};
    for (; scale->stride; scale->stride /= 2) {
        take_slopes(pairs, scale, taps);
        const double sums = 2.0 * (pairs->columns - 1) / scale->stride;
        int low = (int)ceil(margin * sums), high = (int)((1 - margin) * sums);
        if (levels) {
            const int near = (int)lround(2 * found->column / scale->stride);
            low = (int)tl_max(low, near - LOCAL_REACH);
            high = (int)tl_min(high, near + LOCAL_REACH);
        }
        const tl_mirror next = search(scale, low, high);
        const double weight = fmax(1 / next.mismatch - 1, 1e-9) / scale->stride;
        weights += weight;
        found->column += weight / weights * (next.column - found->column);
        found->mismatch = fmin(found->mismatch, next.mismatch);
        total += next.mismatch;
        levels++;
    }
    found->mean_mismatch = total / levels;
}

tl_status tl_mirror_find(const tl_line_pairs *pairs, double margin, tl_mirror *found,
                         tl_error *error) {
    level scale = {.pairs = pairs->pairs, .stride = 1};
    while (pairs->columns / scale.stride > COARSEST_SAMPLES)
        scale.stride *= 2;
    tl_status status;
    float *taps = NULL;
    TL_STEP(TL_NEW(scale.slopes, 2 * (int64_t)pairs->pairs * pairs->columns, "finding the axis",
                   error));
    TL_STEP(TL_NEW(taps, (int64_t)(3 * SMOOTHING_SAMPLES * scale.stride) + 2, "finding the axis",
                   error));
    descend(pairs, margin, &scale, taps, found);
done:
    free(taps);
    free(scale.slopes);
    return status;
}
