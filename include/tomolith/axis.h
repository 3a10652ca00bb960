/* Finding the rotation axis, its lean and the sense of rotation by matching opposite rays.
 *
 * Where few rays have an opposite, the axis of an object that is wholly in view is found from the
 * motion of its centroid, and `mismatch` is 0.
 *
 * Both calls work on the host, and their `options` and `call` may be NULL. They fail with
 * TL_ERROR_UNSUPPORTED for vectors, or for a scan well short of a half turn whose centroid does not
 * fix the axis, and with TL_ERROR_DATA when no position of the axis makes the rays match. An offset
 * common to all line integrals does not matter. */
#ifndef TOMOLITH_AXIS_H
#define TOMOLITH_AXIS_H

#include <tomolith/context.h>
#include <tomolith/ct.h>

typedef struct tl_ct_axis {
    size_t struct_size;
    double center_column; /* in cone beam, at the geometry's center_row */
    double mismatch;      /* between opposite rays: 0 if identical, 1 if unrelated */
    int doubtful;         /* the rays match poorly, or fix the column only loosely */
    int reversed;         /* a fan or cone scan whose rays match only with every angle negated */
    /* This is 0 if both senses of rotation match equally well, as for a symmetric object.
     * `reversed` is then 0. */
    int knows_sense;
    int knows_lean;  /* 0 if the lean was not sought or the data do not fix it */
    double lean_rad; /* the geometry's, unless `knows_lean` is set */
    /* Standard errors, estimated from the disagreement between parts of the data. An error is 0 if
     * its value was not estimated. */
    double column_error, lean_error_rad;
    int table_reversed; /* a helix whose rays match only with its heights running the other way */
} tl_ct_axis;

static inline tl_ct_axis tl_ct_axis_default(void) {
    TL_ZEROED(tl_ct_axis, found);
    return found;
}

typedef struct tl_ct_axis_options {
    size_t struct_size;
    /* Set these to take the column or the lean from the geometry instead of searching for it. A
     * kept column is accepted however poorly the rays match. */
    int keeps_column, keeps_lean;
    int keeps_sense; /* tries only the geometry's sense of rotation, on a circle */
} tl_ct_axis_options;

static inline tl_ct_axis_options tl_ct_axis_options_default(void) {
    TL_ZEROED(tl_ct_axis_options, options);
    return options;
}

/* Finds the axis of a scan in memory. `samples` must hold all views, and in cone beam all rows. The
 * call examines the same small part of the scan as `tomolith ct`, and rounds in the same way: the
 * column to 0.01, and the lean to 0 if it is within its error or too small to see. */
TL_API tl_status tl_ct_find_axis(const tl_ct_geometry *geometry, const tl_ct_samples *samples,
                                 const tl_ct_axis_options *options, tl_ct_axis *axis,
                                 const tl_call *call, tl_error *error);

/* Does the matching step of tl_ct_find_axis() on a part of a scan that the caller has read, and
 * does not round the result. `integrals` is finite float32 [view][row][column]: a few rows of a
 * parallel or fan scan, or a cone scan binned to a few dozen rows. A few hundred views are enough,
 * and the geometry must list only those.
 *
 * In cone beam, row k is the mean of the `binned_rows` detector rows from first_row + k *
 * binned_rows. With `binned_rows` 0, all rows from `first_row` are divided evenly among the rows of
 * `integrals`. Other beams ignore both arguments. */
TL_API tl_status tl_ct_match_axis(const tl_ct_geometry *geometry, const tl_array *integrals,
                                  int64_t first_row, int64_t binned_rows,
                                  const tl_ct_axis_options *options, tl_ct_axis *axis,
                                  const tl_call *call, tl_error *error);

/* Fills in the line integrals of one row of a view. */
typedef tl_status (*tl_ct_row_reader)(void *user, int64_t view, int64_t row, float *integrals,
                                      tl_error *error);

/* Does the matching step of tl_ct_find_axis() for a helix or a flying focal spot, from the rays
 * that run through the focal spots of two views and so are measured twice. It asks `read` for some
 * rows of about 400 views, however long the scan, and for the rows of a view in rising order. The
 * angles must run one way. The lean is always kept. */
TL_API tl_status tl_ct_match_helix(const tl_ct_geometry *geometry, tl_ct_row_reader read,
                                   void *user, const tl_ct_axis_options *options, tl_ct_axis *axis,
                                   const tl_call *call, tl_error *error);

#endif
