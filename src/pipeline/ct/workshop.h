/* The device and the plans, which one scan leaves to the next. */
#ifndef TL_PIPELINE_WORKSHOP_H
#define TL_PIPELINE_WORKSHOP_H

#include "pipeline/ct/slabs.h"

/* Starts as all zero. */
typedef struct workshop {
    tl_context *context;
    slabs plan;
    json_t *shape, *rays; /* what the memory, and what the library's plans, were made for */
    tl_context *next;     /* opened for the scan at hand, until it is known which one serves */
} workshop;

/* Opens the device. Plans that would crowd the first look at the scan are given up. */
tl_status workshop_open(workshop *shop, scan *input, job *work, tl_error *error);

/* Leaves `plan` ready for the scan, having made again only what differs from the scan before.
 * `wanted` has the first members of slabs. */
tl_status workshop_plan(workshop *shop, const slabs *wanted, const scan *input, tl_error *error);

void workshop_close(workshop *shop);

#endif
