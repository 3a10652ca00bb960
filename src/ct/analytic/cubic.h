/* The weights of cubic convolution (Keys 1981), for resampling a detector. */
#ifndef TL_CT_ANALYTIC_CUBIC_H
#define TL_CT_ANALYTIC_CUBIC_H

#include <math.h>

/* The distance counts in widths of the kernel. */
static inline double tl_cubic(double distance) {
    const double x = fabs(distance);
    return x < 1 ? 1 + x * x * (1.5 * x - 2.5) : x < 2 ? 0.5 * (1 - x) * (2 - x) * (2 - x) : 0;
}

/* One result's weights are tilted and scaled so that a straight line keeps its value: an error that
 * changed from column to column would make rings. Add all of them first. */
typedef struct tl_tilt {
    double sum, moment, tilt_sum, tilt_moment;
} tl_tilt;

static inline void tl_tilt_add(tl_tilt *sums, double weight, double distance) {
    sums->sum += weight;
    sums->moment += weight * distance;
    sums->tilt_sum += fabs(weight) * distance;
    sums->tilt_moment += fabs(weight) * distance * distance;
}

static inline double tl_tilted(const tl_tilt *sums, double weight, double distance) {
    const double tilt = sums->tilt_moment > 0 ? -sums->moment / sums->tilt_moment : 0;
    return (weight + tilt * fabs(weight) * distance) / (sums->sum + tilt * sums->tilt_sum);
}

#endif
