/* The width of an object that covers the detector's edge, from how even its slices are. */
#ifndef TL_JOB_CUPPING_H
#define TL_JOB_CUPPING_H

#include "job/ct/estimate/trial_slices.h"

typedef struct even_width {
    double width;       /* in fields of view */
    double level_error; /* the standard error that it leaves, as a share of the slices' mean */
} even_width;

/* The error is infinite if the slices are most even at an end of the widths that are tried. */
tl_status find_even_width(const trial_slices *work, even_width *found, tl_error *error);

#endif
