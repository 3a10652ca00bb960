/* Metal may have much of the mass, and air most of the voxels. So the body is looked for from the
 * lighter part of the mass, and then by its voxels. */
#include "job/ct/artifacts/metal_levels.h"
#include <math.h>

enum { ROUNDS = 4, PEAK_VOXELS = 4 };
static const double LIGHTER_MASS = 0.35;
/* Metal is denser than so many times the body, which is 3,000 HU in water, and than this share of
 * the peak, below which the streaks beside it reach. */
static const double METAL_OVER_BODY = 4, PEAK_SHARE = 0.3;

static double value_of(int bin) {
    const uint32_t bits = (uint32_t)bin << 16 | 1U << 15;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Among the values from `least`, each counted as its `power`. */
static double quantile(const int64_t *histogram, double least, double power, double share) {
    double total = 0, sum = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int bin = 0; bin < VALUE_BINS; bin++) {
            if (!histogram[bin] || value_of(bin) < least)
                continue;
            *(pass ? &sum : &total) += (double)histogram[bin] * pow(value_of(bin), power);
            if (pass && sum >= share * total)
                return value_of(bin);
        }
    return 0;
}

metal_levels find_metal_levels(const int64_t *histogram) {
    metal_levels found = {.body = quantile(histogram, 0, 1, LIGHTER_MASS)};
    for (int round = 0; round < ROUNDS; round++)
        found.body = quantile(histogram, found.body / 2, 0, 0.5);
    int64_t above = 0;
    for (int bin = VALUE_BINS - 1; bin >= 0 && above < PEAK_VOXELS; bin--) {
        above += histogram[bin];
        found.peak = histogram[bin] ? value_of(bin) : found.peak;
    }
    /* A threshold just under the peak would cut through a light metal, so it is halfway at most. */
    const double least = METAL_OVER_BODY * found.body, halfway = (found.body + found.peak) / 2;
    found.threshold =
        found.peak > least ? fmax(fmin(least, halfway), PEAK_SHARE * found.peak) : 1.01 * least;
    return found;
}
