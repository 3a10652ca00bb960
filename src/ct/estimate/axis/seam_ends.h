/* The one pair of a scan whose views barely overlap: that of its two ends. */
#ifndef TL_CT_ESTIMATE_AXIS_SEAM_ENDS_H
#define TL_CT_ESTIMATE_AXIS_SEAM_ENDS_H

#include "ct/estimate/axis/clean_samples.h"

/* Sets `work->ends`, and fills in the pair, whose lines must be zero. */
void tl_join_seam_ends(tl_opposites *work);

/* Makes a seam's pair of the views that lie `inset` stops inside its ends, as they are. Returns the
 * angle by which they fall short of being opposite. */
double tl_opposites_take_ends(tl_opposites *work, int64_t inset);

#endif
