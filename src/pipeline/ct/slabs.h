/* Filtered back-projection of any beam, in slabs of slices that keep to --memory. */
#ifndef TL_PIPELINE_SLABS_H
#define TL_PIPELINE_SLABS_H

#include "pipeline/ct/setup.h"

/* Starts as all zero. */
typedef struct slabs {
    tl_fbp *fbp; /* one of these two */
    tl_fdk *fdk;
    tl_fbp_report report; /* a slab has its batch_rows slices */
    float *slices;        /* room for one slab */
    int64_t end_row;      /* no slab needs this row or a later one */
} slabs;

/* Plans for the slices of --slices, and sizes the scan's window. Free the plan whether or not this
 * succeeds. */
tl_status slabs_plan(slabs *plan, const tl_context *context, scan *input, const setup *made,
                     job *work, tl_error *error);

/* Reads the rows that `count` slices from `first` are made from. */
tl_status slabs_read(const slabs *plan, scan *input, const setup *made, int64_t first,
                     int64_t count, tl_ct_samples *samples, int64_t *first_row, tl_error *error);

tl_status slabs_update_report(slabs *plan, tl_error *error);
void slabs_free(const slabs *plan);

#endif
