/* The column from which a fit of the axis starts. */
#ifndef TL_CT_ESTIMATE_AXIS_FIRST_GUESS_H
#define TL_CT_ESTIMATE_AXIS_FIRST_GUESS_H

#include "ct/estimate/axis/finder.h"

/* Keeps the lean of `axis`. `sense` is 1 or -1. */
tl_status tl_axis_guess(tl_axis_finder *work, double sense, tl_axis *axis, double *mismatch,
                        tl_error *error);

#endif
