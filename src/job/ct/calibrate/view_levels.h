/* The small copies of all views on which --align works. */
#ifndef TL_JOB_VIEW_LEVELS_H
#define TL_JOB_VIEW_LEVELS_H

#include "job/ct/calibrate/small_views.h"

enum { MOST_LEVELS = 5 };

/* Starts as all zero. The owner frees the values of each level, also after a failure. */
typedef struct view_levels {
    small_views at[MOST_LEVELS]; /* from fine to coarse */
    int count;
    bool has_air; /* beside the object, whose level is taken out */
} view_levels;

/* Fails if `spare_bytes` do not suffice for the whole search. */
tl_status read_view_levels(const scan *input, bool is_offset, int64_t spare_bytes, const job *work,
                           view_levels *levels, tl_error *error);

#endif
