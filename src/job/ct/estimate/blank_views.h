/* Telling which views had no beam: behind a shutter or a load frame's pillar, or never recorded. */
#ifndef TL_JOB_BLANK_VIEWS_H
#define TL_JOB_BLANK_VIEWS_H

#include <stdbool.h>
#include <tomolith/ct.h>

/* Takes contiguous float32 line integrals [view][row][column], in the order of time. `is_blank` has
 * a flag for each view, which is set already for views with no good sample. */
tl_status find_blank_views(const tl_array *integrals, bool *is_blank, tl_error *error);

/* Whether the first row of a view holds no good sample. */
bool is_void_row(const tl_ct_samples *samples, int64_t view);

#endif
