/* Measuring a mirror's peak. */
#ifndef TL_OCT_PEAK_H
#define TL_OCT_PEAK_H

#include <tomolith/oct_calibration.h>

/* `fringe` is raw, without its background, and divided by `scale`. The chain's phase is applied
 * with peak->sign, and the rest of `peak` is filled in. */
tl_status tl_peak_measure(const tl_oct_chain *chain, const double *fringe, double scale,
                          tl_oct_peak *peak, tl_error *error);

#endif
