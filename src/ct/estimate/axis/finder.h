/* The state of a search for the axis, and the fits that all its stages make. */
#ifndef TL_CT_ESTIMATE_AXIS_FINDER_H
#define TL_CT_ESTIMATE_AXIS_FINDER_H

#include "core/progress.h"
#include "ct/estimate/axis/fit.h"
#include "ct/estimate/axis/opposites.h"
#include "ct/estimate/axis/rules.h"

static const double TL_AXIS_WORST_MISMATCH = 0.75; /* beyond which rays do not match at all */
static const double TL_AXIS_KNOWN_LEAN_COLUMNS =
    0.5; /* a known lean's error at the detector's ends */

typedef struct tl_axis_finder {
    tl_ct_geometry geometry;
    tl_opposites opposites;
    tl_axis_problem problem;
    int senses;             /* of rotation that are tried, the geometry's first */
    double searched_column; /* what the last search gave, before any fit */
    tl_progress progress;   /* the part that remains */
} tl_axis_finder;

typedef struct tl_axis_outcome {
    tl_axis_fit fit, leaning; /* the second has its own lean, even if that is not known */
    bool knows_lean;
} tl_axis_outcome;

/* The number of searches and fits is not known beforehand, so each takes a share of the rest. */
tl_status tl_axis_begin_step(tl_axis_finder *work, tl_error *error);

/* Sets `found->leaning`. */
tl_status tl_axis_fit_freely(tl_axis_finder *work, const tl_line_pairs *pairs, tl_axis guess,
                             tl_axis_outcome *found, tl_error *error);

/* Sets the rest of `found`. If the data do not determine the lean, it stays as it was given. */
tl_status tl_axis_settle_lean(tl_axis_finder *work, const tl_line_pairs *pairs, tl_axis guess,
                              tl_axis_outcome *found, tl_error *error);

/* Pairs the rays for a sense of rotation, 1 or -1, and does both of the above. */
tl_status tl_axis_fit_in_sense(tl_axis_finder *work, double sense, tl_axis guess,
                               tl_axis_outcome *found, tl_error *error);

#endif
