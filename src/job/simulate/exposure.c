/* The response and the photon noise of a simulated detector. */
#include "job/simulate/exposure.h"
#include "core/noise.h"
#include "core/parallel.h"
#include <math.h>

static const double GAIN_SPREAD = 0.05, VIGNETTING = 0.1, DARK_SPREAD = 0.1;
static const double LARGE_MEAN = 50;
enum { NORMAL_DRAWS = 2, FEWEST_SHARED_PIXELS = 1 << 13 };

tl_type exposure_type(const exposure *detector) {
    return detector->has_noise && 1.15 * (detector->photons + detector->dark) < UINT16_MAX ? TL_U16
                                                                                           : TL_F32;
}

/* The nearest whole number that is not negative. This is much quicker than round(). */
static double whole(double value) {
    return value < 0 ? 0 : value < 0x1p52 ? (double)(int64_t)(value + 0.5) : value;
}

/* By multiplying uniform numbers for a small mean, and as a rounded normal for a large one. */
static double poisson(double mean, uint64_t *random) {
    if (mean > LARGE_MEAN)
        return whole(mean + sqrt(mean) * tl_normal(random));
    int count = -1;
    for (double product = exp(mean); product >= 1; count++)
        product *= tl_uniform(random);
    return count;
}

typedef struct exposed_frame {
    const exposure *detector;
    const float *integrals;
    double beam;
    void *counts;
} exposed_frame;

static void expose_row(const exposed_frame *frame, int64_t row, uint64_t *random) {
    const exposure *detector = frame->detector;
    const bool is_whole = exposure_type(detector) == TL_U16;
    for (int64_t column = 0; column < detector->columns; column++) {
        const int64_t i = row * detector->columns + column;
        const double across = 2 * ((double)column + 0.5) / (double)detector->columns - 1;
        const double gain =
            (1 + GAIN_SPREAD * tl_noise(2 * (uint64_t)i)) * (1 - VIGNETTING * across * across);
        const double passed = !frame->integrals          ? frame->beam
                              : frame->integrals[i] == 0 ? 1
                                                         : exp(-(double)frame->integrals[i]);
        const double mean = detector->photons * gain * passed;
        double value = detector->has_noise ? poisson(mean, random) : mean;
        if (detector->dark > 0)
            value += detector->dark * (1 + DARK_SPREAD * tl_noise(2 * (uint64_t)i + 1));
        if (is_whole)
            ((uint16_t *)frame->counts)[i] =
                value < UINT16_MAX ? (uint16_t)whole(value) : UINT16_MAX;
        else
            ((float *)frame->counts)[i] = (float)value;
    }
}

static uint64_t random_at(const exposure *detector, int64_t row) {
    return detector->random + (uint64_t)(NORMAL_DRAWS * row * detector->columns);
}

static void expose_bright_row(void *context, int64_t row, int thread) {
    (void)thread;
    const exposed_frame *frame = context;
    expose_row(frame, row, &(uint64_t){random_at(frame->detector, row)});
}

static bool is_bright(const exposed_frame *frame) {
    const exposure *detector = frame->detector;
    const double open = detector->photons * (1 - GAIN_SPREAD - VIGNETTING);
    if (!frame->integrals)
        return open * frame->beam > LARGE_MEAN;
    const float most = (float)log(open / LARGE_MEAN);
    int64_t dim = 0;
    for (int64_t i = 0; i < detector->rows * detector->columns; i++)
        dim += !(frame->integrals[i] < most);
    return !dim;
}

/* Where every mean is large, each pixel draws equally many random numbers, so a row can tell where
 * its own begin. */
void expose(exposure *detector, const float *integrals, double beam, void *counts) {
    exposed_frame frame = {detector, integrals, beam, counts};
    if (detector->rows * detector->columns < FEWEST_SHARED_PIXELS ||
        (detector->has_noise && !is_bright(&frame))) {
        for (int64_t row = 0; row < detector->rows; row++)
            expose_row(&frame, row, &detector->random);
        return;
    }
    tl_parallel_for(tl_default_threads(), detector->rows, expose_bright_row, &frame);
    detector->random = random_at(detector, detector->rows);
}
