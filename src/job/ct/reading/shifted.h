/* A stack in which each view is moved back by a shift of its own. The object moves and the detector
 * does not, so a view is divided by the mean flat, moved, and multiplied by that flat again. */
#ifndef TL_JOB_SHIFTED_H
#define TL_JOB_SHIFTED_H

#include "job/ct/reading/scan.h"

/* In the scan's pixels, after binning and before --flip-columns. */
typedef struct view_shift {
    double columns, rows;
} view_shift;

/* A shift is rounded to 1/1024 of a pixel. Adding a row's number to it is then exact, so the result
 * does not depend on the slab. */
static inline double snapped(double pixels) {
    return round(1024 * pixels) / 1024;
}

/* A float32 stack on the scan's data. Past the detector's edges, the nearest samples stand in. */
tl_status shifted_stack(const scan *input, io_stack **stack, tl_error *error);

/* Its own list, which starts with a zero for each view of the source. */
view_shift *shifted_list(io_stack *stack);

/* Rows of a view that is not moved, less the dark and over the flat, as read_floats() gives them.
 */
tl_status shifted_read_ratios(const io_stack *stack, int64_t view, io_range rows, float *values,
                              tl_error *error);

#endif
