/* Finding the rotation axis by matching opposite rays. */
#ifndef TOMOLITH_CENTER_H
#define TOMOLITH_CENTER_H

#include <tomolith/ct.h>

typedef struct tl_ct_center {
    size_t struct_size;
    double column;
    double mismatch; /* of opposite rays about that column: 0 identical, 1 unrelated */
    int reversed;    /* a fan scan whose rays match only with every angle negated */
} tl_ct_center;

static inline tl_ct_center tl_ct_center_default(void) {
    TL_ZEROED(tl_ct_center, center);
    return center;
}

/* `integrals` holds a few rows of the scan: finite float32 line integrals [view][row][column] on
 * the host. An offset common to all of them does not matter, and geometry->center_column is not
 * used. Fails with TL_ERROR_UNSUPPORTED for a parallel scan well short of a half turn or a fan scan
 * short of a full one, and with TL_ERROR_DATA when the rays match nowhere. */
TL_API tl_status tl_ct_find_center(const tl_ct_geometry *geometry, const tl_array *integrals,
                                   tl_ct_center *center, tl_error *error);

#endif
