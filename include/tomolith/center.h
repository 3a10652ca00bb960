/* Finding the rotation axis, its lean and the sense of rotation by matching opposite rays. */
#ifndef TOMOLITH_CENTER_H
#define TOMOLITH_CENTER_H

#include <tomolith/ct.h>

typedef struct tl_ct_center {
    size_t struct_size;
    double column;   /* in cone beam, at the geometry's center_row */
    double mismatch; /* of opposite rays about that column: 0 identical, 1 unrelated */
    int reversed;    /* a fan or cone scan whose rays match only with every angle negated */
    /* 0 if both senses match alike, as for a symmetric object; `reversed` is then 0. */
    int knows_sense;
    int knows_lean; /* 0 if it was not sought or the data cannot tell; it is then the geometry's */
    double lean_rad;
    /* Standard errors, from how parts of the data disagree; 0 for what was not estimated. */
    double column_error, lean_error_rad;
} tl_ct_center;

static inline tl_ct_center tl_ct_center_default(void) {
    TL_ZEROED(tl_ct_center, center);
    return center;
}

typedef struct tl_ct_axis_options {
    size_t struct_size;
    /* In cone beam, row k of the integrals is the mean of the `binned_rows` detector rows from
     * first_row + k * binned_rows. 0 shares out all rows from first_row. */
    int64_t first_row, binned_rows;
    /* Take these from the geometry. A kept column is never refused, however it matches. */
    int keeps_column, keeps_lean;
} tl_ct_axis_options;

static inline tl_ct_axis_options tl_ct_axis_options_default(void) {
    TL_ZEROED(tl_ct_axis_options, options);
    return options;
}

/* `integrals` holds finite float32 line integrals [view][row][column] on the host: a few rows of a
 * parallel or fan scan, or a cone scan binned to a few dozen rows. A few hundred views are enough,
 * and the geometry lists those. An offset common to all values does not matter. `options` may be
 * NULL. Fails with TL_ERROR_UNSUPPORTED for vectors or a scan well short of a half turn, and with
 * TL_ERROR_DATA when the rays match nowhere. */
TL_API tl_status tl_ct_find_axis(const tl_ct_geometry *geometry, const tl_array *integrals,
                                 const tl_ct_axis_options *options, tl_ct_center *center,
                                 tl_error *error);

/* The same with no options. */
TL_API tl_status tl_ct_find_center(const tl_ct_geometry *geometry, const tl_array *integrals,
                                   tl_ct_center *center, tl_error *error);

#endif
