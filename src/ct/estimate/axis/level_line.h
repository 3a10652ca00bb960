/* One line of a pair, resampled on an upright grid about the axis. */
#ifndef TL_CT_ESTIMATE_AXIS_LEVEL_LINE_H
#define TL_CT_ESTIMATE_AXIS_LEVEL_LINE_H

#include "ct/estimate/axis/problem.h"

/* Writes `half` samples to each side of the axis, and the one on it. Side 1 runs backward. Samples
 * off the detector are NaN. */
void tl_resample_level_line(const tl_axis_problem *problem, tl_axis axis, int half, int angle,
                            int row, int side, float *out);

#endif
