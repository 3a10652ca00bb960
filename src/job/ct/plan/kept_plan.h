/* The plans and the buffers that one request leaves to the next. */
#ifndef TL_JOB_KEPT_PLAN_H
#define TL_JOB_KEPT_PLAN_H

#include "job/ct/plan/slabs.h"

/* Starts as all zero. */
typedef struct kept_plan {
    slabs plan;
    json_t *shape, *rays; /* what the memory, and what the library's plans, were made for */
} kept_plan;

/* Gives up plans that would crowd the first look at a scan, and tells the scan what remains. */
void kept_plan_make_room(kept_plan *kept, scan *input, const job *work);

/* Leaves `plan` ready for the scan, having made again only what differs from the scan before.
 * `wanted` has the first members of slabs. */
tl_status kept_plan_make(kept_plan *kept, const slabs *wanted, const scan *input, tl_error *error);

/* A new array that is equal for geometries whose lists are. */
json_t *geometry_lists(const tl_ct_geometry *geometry);

void kept_plan_free(kept_plan *kept);

#endif
