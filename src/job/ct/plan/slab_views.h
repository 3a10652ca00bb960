/* The views that a slab is made from: all of them, unless it is a slab of a helix's FBP. Views
 * count among those that the job uses.
 *
 * Such a helix is corrected in fixed blocks of views, so that the stripes found in a view do not
 * depend on the slabs. All blocks are of one size, so neighbors may share a view, which then counts
 * as the later one's. */
#ifndef TL_JOB_SLAB_VIEWS_H
#define TL_JOB_SLAB_VIEWS_H

#include "job/ct/plan/slabs.h"

/* For so many slices from `first` of the grid. With corrections, the views are whole blocks. */
tl_status slabs_find_views(const slabs *plan, int64_t first, int64_t count, io_range *views,
                           tl_error *error);

/* The block that a view belongs to. */
io_range slabs_block_of(const slabs *plan, int64_t view);

/* What the corrections of a block take, and the plan that makes them. */
tl_status slabs_correction_needs(const slabs *plan, tl_correction_needs *needs, tl_error *error);
tl_status slabs_plan_correction(slabs *plan, io_range block, tl_error *error);

#endif
