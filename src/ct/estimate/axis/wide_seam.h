/* The axis of a parallel scan that ends some degrees short of a half turn. */
#ifndef TL_CT_AXIS_WIDE_SEAM_H
#define TL_CT_AXIS_WIDE_SEAM_H

#include "ct/estimate/axis/fit.h"
#include "ct/estimate/axis/opposites.h"

/* Whether details may cross the seam's gap by too many columns to extrapolate the views. */
bool tl_seam_is_wide(const tl_opposites *work);

/* Overwrites the pair of `work`. */
tl_status tl_axis_across_seam(tl_opposites *work, tl_axis_fit *fit, tl_error *error);

#endif
