/* Pairs of parallel projections half a turn apart, which mirror each other about the axis. */
#ifndef TL_CT_ESTIMATE_AXIS_OPPOSITES_H
#define TL_CT_ESTIMATE_AXIS_OPPOSITES_H

#include "ct/estimate/axis/clean_samples.h"

/* Takes a validated geometry and integrals. Free `work` whether or not this succeeds. */
tl_status tl_opposites_make(tl_opposites *work, const tl_ct_geometry *geometry,
                            const tl_array *integrals, tl_error *error);

/* Fills in the pairs, for an axis near `column` and the angles times `sense`, which is 1 or -1. */
void tl_opposites_pair(tl_opposites *work, double column, double sense);

/* Makes a single pair, of the mean view with itself. The caller frees its lines. */
tl_status tl_opposites_mean(const tl_opposites *work, tl_line_pairs *mean, tl_error *error);

/* Adds a multiple of the mean view to every line of the pairs. */
void tl_opposites_add_mean(tl_opposites *work, const tl_line_pairs *mean, float factor);

/* Returns the range of values in a view, averaged over the views. */
double tl_opposites_contrast(const tl_opposites *work);

void tl_opposites_free(tl_opposites *work);

#endif
