/* The weights that samples get before they are filtered. */
#ifndef TL_CT_ANALYTIC_WEIGHTS_H
#define TL_CT_ANALYTIC_WEIGHTS_H

#include "ct/operations.h"

/* Gives a problem of the geometry's shape its weights: the view's arc, times the ray's share among
 * the rays that measure the same line, times the cosine of its fan angle. */
tl_status tl_sample_weights(const tl_ct_geometry *geometry, tl_filter_problem *problem,
                            tl_error *error);

/* The detector on which filtered rows lie. An offset one is continued past its near edge to the
 * mirror image of the far one, since the filter spreads a row there. If its overlap is narrow, it
 * also moves by up to a quarter column, to have the axis on a column or midway between two. */
tl_status tl_widen(const tl_ct_geometry *geometry, tl_ct_geometry *wide, tl_error *error);

#endif
