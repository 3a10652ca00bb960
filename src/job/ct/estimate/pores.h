/* The widest that an object can be if nothing within the field is to be thinner than air. */
#ifndef TL_JOB_PORES_H
#define TL_JOB_PORES_H

#include "ct/geometry/reach.h"

/* Lowers `width`, in fields of view, if it would make large parts of the slices negative.
 * `integrals` is as for find_outline(), of a complete circular scan whose air has the level `air`.
 */
tl_status narrow_to_pores(const tl_array *integrals, const tl_ct_geometry *geometry, tl_rim rim,
                          double air, double *width, tl_error *error);

#endif
