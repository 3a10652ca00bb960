/* Making what is read of a scan follow what was found in it. Each call puts a stack on top of the
 * scan's chains, where one is needed. */
#ifndef TL_JOB_MENDING_H
#define TL_JOB_MENDING_H

#include "job/ct/reading/shifted.h"
#include "job/ct/reading/upright.h"

/* Fills in the bad pixels. A binned scan has that stack from the start, below its bins. */
tl_status scan_mend_pixels(scan *input, tl_error *error);

/* How many samples of some rows were filled in as they were read, counted in bins. */
int64_t scan_mended_samples(const scan *input, io_range rows);

/* Leaves out the views that --skip-views lists. */
tl_status scan_skip_views(scan *input, const job *work, tl_error *error);

/* Settles --skip-views, from a flag for each view that is read now. */
tl_status scan_list_skipped(scan *input, const bool *is_skipped, job *work, tl_error *error);

/* Takes a line integral out of each view that is used, through a new stack that the chain owns. */
tl_status scan_level_views(scan *input, const settings *set, const float *changes, io_stack **stack,
                           tl_error *error);

/* Gives a shift for each view of the source. Call the second function after changing them. */
tl_status scan_shift_views(scan *input, view_shift **shifts, tl_error *error);
void scan_allow_for_shifts(scan *input);

/* Turns the frames. The lean is that of the flipped and binned detector. */
tl_status scan_stand_upright(scan *input, axis_lean lean, tl_error *error);

/* The chain's top without the choice of views, for all views of the source. */
io_stack *scan_all_views(const scan *input);

/* Replaces the views that are used by a list of their indices, in which any may recur. */
tl_status scan_repeat_views(scan *input, const int64_t *shown, int64_t count, tl_error *error);

/* At the first and the last edge of the rows as they are read, the columns that are bad in many
 * rows. They only repeat the nearest good one, and so look as level as air. */
typedef struct filled_edges {
    int64_t columns[2];
} filled_edges;

filled_edges scan_filled_edges(const scan *input);

#endif
