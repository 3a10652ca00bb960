/* The axis of a half turn, apart from edges that are sharper than the pixels. */
#ifndef TL_CT_ESTIMATE_AXIS_SHARP_EDGES_H
#define TL_CT_ESTIMATE_AXIS_SHARP_EDGES_H

#include "ct/estimate/axis/fit.h"

/* Moves the axis of a seam's match, if the rest of the object shows it better, and otherwise
 * gives it an error. This blanks the
 * edges in the pairs. */
tl_status tl_axis_past_sharp_edges(const tl_line_pairs *pairs, tl_axis_fit *fit, tl_error *error);

#endif
