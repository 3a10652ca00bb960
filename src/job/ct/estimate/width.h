/* The one width of the object that FBP's padding and the solvers' field share. */
#ifndef TL_JOB_WIDTH_H
#define TL_JOB_WIDTH_H

#include "job/ct/estimate/outline.h"
#include "job/ct/geometry/setup.h"

static const double DOUBTFUL_WIDTH = 0.2; /* the relative error of a width that the rows hide */

/* Sets --object-width. `sample` is as for find_outline(), which gave `found`. */
tl_status settle_width(const tl_array *sample, const outline *found, const setup *made,
                       bool is_plate, job *work, tl_error *error);

#endif
