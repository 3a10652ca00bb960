/* The axis of an object that is wholly in view, which needs no opposite rays. */
#ifndef TL_CT_ESTIMATE_AXIS_CENTROID_H
#define TL_CT_ESTIMATE_AXIS_CENTROID_H

#include <tomolith/axis.h>

/* Takes a validated geometry, and integrals whose rows are slices. It tries 1 or 2 `senses` of
 * rotation. The column's error is infinite if no row shows air on both sides of an object. */
tl_status tl_axis_from_centroids(const tl_ct_geometry *geometry, const tl_array *integrals,
                                 int senses, tl_ct_axis *axis, tl_error *error);

#endif
