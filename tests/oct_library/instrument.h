/* A simulated OCT instrument, in closed form. */
#ifndef TL_TESTS_INSTRUMENT_H
#define TL_TESTS_INSTRUMENT_H

#include "../api/support.h"
#include <complex.h>
#include <math.h>
#include <tomolith/oct_calibration.h>

enum { MOST_SAMPLES = 4096 };

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define NEAR(got, wanted, tolerance)                                                          \
    do {                                                                                      \
        const double value = (got), target = (wanted);                                        \
        if (!(fabs(value - target) <= (tolerance)))                                           \
            fail_msg("%s is %g, not %g within %g", #got, value, target, (double)(tolerance)); \
    } while (0)

/* One or two Gaussian humps, where the pixels run from -1 to 1. */
typedef struct source {
    double center, width, second_hump;
} source;

typedef struct instrument {
    int samples;
    double spread; /* the wavelength is proportional to 1 + spread x, for x from -1 to 1 */
    source light;
    double d2_rad, d3_rad;
    double noise; /* its standard deviation, where the source peaks at 1 */
} instrument;

static inline double complex speckle(uint64_t *state) {
    const double real = tl_normal(state);
    return (real + I * tl_normal(state)) / sqrt(2);
}

static inline double light_at(const instrument *device, double pixel) {
    const double x = 2 * pixel / (device->samples - 1) - 1;
    const source light = device->light;
    return exp(-0.5 * pow((x - light.center) / light.width, 2)) +
           light.second_hump * exp(-0.5 * pow((x + light.center) / light.width, 2));
}

/* Where a pixel lies on the grid that is even in 1 / wavelength. */
static inline double even_sample(const instrument *device, double pixel) {
    const double x = 2 * pixel / (device->samples - 1) - 1;
    return pixel * (1 + device->spread) / (1 + device->spread * x);
}

/* The phase of a reflector at a depth bin, which is negative beyond zero delay. */
static inline double fringe_phase(const instrument *device, double pixel, double bin) {
    const double t = 2 * even_sample(device, pixel) / device->samples - 1;
    return M_PI * bin * t + (device->d2_rad + device->d3_rad * t) * t * t;
}

#endif
