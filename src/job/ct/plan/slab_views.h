/* The views that a slab is made from: all of them, unless it is one of several along a helix. Views
 * count among those that the job uses.
 *
 * Such a helix is corrected in fixed blocks of views, so that the stripes found in a view do not
 * depend on the slabs. All blocks are of one size, so neighbors may share a view, which then counts
 * as the later one's. */
#ifndef TL_JOB_SLAB_VIEWS_H
#define TL_JOB_SLAB_VIEWS_H

#include "job/ct/plan/engine.h"

/* For so many slices from `first` of the grid. With `in_blocks`, the views are whole blocks. */
tl_status slab_find_views(const engine *method, bool in_blocks, int64_t first, int64_t count,
                          io_range *views, tl_error *error);

/* The block that a view belongs to. */
io_range slab_block_of(const engine *method, int64_t view);

#endif
