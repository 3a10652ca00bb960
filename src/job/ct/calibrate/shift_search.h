/* Finding how far each view is displaced, by matching it to a reprojection of all. */
#ifndef TL_JOB_SHIFT_SEARCH_H
#define TL_JOB_SHIFT_SEARCH_H

#include "job/ct/reading/shifted.h"

typedef struct shift_question {
    const scan *input;
    const io_scan *used;
    const job *work; /* whose device is open */
    int64_t spare_bytes;
    bool is_offset;    /* the detector sees only one side of the field */
    bool is_limited;   /* the views span too small an angle */
    bool is_axis_open; /* a shift that all views share is left for the axis to take up */
} shift_question;

typedef struct shift_finding {
    /* The caller's, with one for each used view. Columns count as the geometry's do. They hold
     * nothing that merely moves the object. */
    view_shift *shifts;
    view_shift error; /* of one view's shift, in the root mean square */
} shift_finding;

tl_status search_shifts(const shift_question *asked, shift_finding *found, tl_error *error);

#endif
