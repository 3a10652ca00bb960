/* Following the phase of a mirror's fringe across the raw spectrum. */
#ifndef TL_OCT_FRINGE_H
#define TL_OCT_FRINGE_H

#include "oct/calibration/polynomial.h"
#include <stdbool.h>
#include <tomolith/status.h>

enum { TL_KNOTS = 64, TL_FEWEST_FRINGE_SAMPLES = 128 };

typedef struct tl_fringe {
    /* The unwrapped phase in radians, rising on the whole, at even steps of tl_abscissa(). */
    tl_point knots[TL_KNOTS];
    bool is_found; /* one fringe stands out from everything else */
} tl_fringe;

/* `values` has no envelope, and a size near 1. */
tl_status tl_fringe_follow(const double *values, int64_t samples, tl_fringe *fringe,
                           tl_error *error);

#endif
