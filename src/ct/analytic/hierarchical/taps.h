/* The interpolation that shifts views and merges them. Shared by C and CUDA. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_TAPS_H
#define TL_CT_ANALYTIC_HIERARCHICAL_TAPS_H

#include "core/element.h"
#include <math.h>

/* Within 0.003 of Lanczos's window, from the square of the share of its reach. */
#define TL_SINC_WINDOW(square) ((1 - (square)) * (1 - (square) * (0.645F - 0.145F * (square))))

/* Nothing filters along the axis, so a shift down makes up for its own softening. It takes this
 * share of the second difference from its inner taps: none on a row, and most halfway to the next.
 */
#define TL_ROW_SHARPENING(fraction) (0.11F * (fraction) * (1 - (fraction)))

/* Weights of a windowed sinc for a place that lies `fraction` past tap number taps / 2 - 1. They
 * add up to 1, so the sine that all of them share drops out but for its sign. */
TL_KERNEL_INLINE void tl_sinc_taps(float fraction, int taps, float *weights) {
    const float nearest = 1e-7F, reach = 0.5F * (float)taps;
    fraction = fraction < nearest ? nearest : fraction > 1 - nearest ? 1 - nearest : fraction;
    float sum = 0;
    for (int tap = 0; tap < taps; tap++) {
        const float distance = fraction - ((float)tap + 1 - reach);
        const float square = distance * distance * (1 / (reach * reach));
        weights[tap] = (float)(1 - tap % 2 * 2) * TL_SINC_WINDOW(square) / distance;
        sum += weights[tap];
    }
    for (int tap = 0; tap < taps; tap++)
        weights[tap] *= 1 / sum;
}

#endif
