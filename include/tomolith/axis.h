/* Finding the rotation axis, its lean and the sense of rotation by matching opposite rays.
 *
 * Both calls work on the host, and their `options` and `call` may be NULL. They fail with
 * TL_ERROR_UNSUPPORTED for vectors or a scan well short of a half turn, and with TL_ERROR_DATA when
 * the rays match nowhere. An offset common to all line integrals does not matter. */
#ifndef TOMOLITH_AXIS_H
#define TOMOLITH_AXIS_H

#include <tomolith/context.h>
#include <tomolith/ct.h>

typedef struct tl_ct_axis {
    size_t struct_size;
    double center_column; /* in cone beam, at the geometry's center_row */
    double mismatch;      /* of opposite rays about that column: 0 identical, 1 unrelated */
    int doubtful;         /* they match poorly, or fix the column only loosely */
    int reversed;         /* a fan or cone scan whose rays match only with every angle negated */
    /* 0 if both senses match alike, as for a symmetric object; `reversed` is then 0. */
    int knows_sense;
    int knows_lean; /* 0 if it was not sought or the data cannot tell; it is then the geometry's */
    double lean_rad;
    /* Standard errors, from how parts of the data disagree; 0 for what was not estimated. */
    double column_error, lean_error_rad;
} tl_ct_axis;

static inline tl_ct_axis tl_ct_axis_default(void) {
    TL_ZEROED(tl_ct_axis, found);
    return found;
}

typedef struct tl_ct_axis_options {
    size_t struct_size;
    /* Take these from the geometry. A kept column is never refused, however it matches. */
    int keeps_column, keeps_lean;
} tl_ct_axis_options;

static inline tl_ct_axis_options tl_ct_axis_options_default(void) {
    TL_ZEROED(tl_ct_axis_options, options);
    return options;
}

/* For a scan in memory: all views, and in cone beam all rows. It looks at the same small part as
 * `tomolith ct`, and rounds alike: the column to 0.01, and a lean that is within its error or too
 * small to see to 0. */
TL_API tl_status tl_ct_find_axis(const tl_ct_geometry *geometry, const tl_ct_samples *samples,
                                 const tl_ct_axis_options *options, tl_ct_axis *axis,
                                 const tl_call *call, tl_error *error);

/* Its second half, for a part that the caller has read, with no rounding. `integrals` is finite
 * float32 [view][row][column]: a few rows of a parallel or fan scan, or a cone scan binned to a few
 * dozen rows. A few hundred views are enough, and the geometry lists those.
 *
 * In cone beam, row k is the mean of the `binned_rows` detector rows from
 * first_row + k * binned_rows; 0 shares out all rows from first_row. Other beams ignore both. */
TL_API tl_status tl_ct_match_axis(const tl_ct_geometry *geometry, const tl_array *integrals,
                                  int64_t first_row, int64_t binned_rows,
                                  const tl_ct_axis_options *options, tl_ct_axis *axis,
                                  const tl_call *call, tl_error *error);

#endif
