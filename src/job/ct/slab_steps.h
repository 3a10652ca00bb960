/* The three steps that take a slab from the scan, through the plans, to the sink. */
#ifndef TL_JOB_SLAB_STEPS_H
#define TL_JOB_SLAB_STEPS_H

#include "job/ct/artifacts/metal_model.h"
#include "job/ct/plan/slabs.h"

/* All but the first three starts as 0. */
typedef struct slab_steps {
    slabs *plan;
    const scan *input;
    const metal_model *metal;
    double correct_seconds;
    bool is_computed; /* the only slab is, as it had to be for the trial slices */
    counters counts;  /* of that slab */
    frame_run tried;  /* the slices that the last trial gave */
} slab_steps;

task slab_task(slab_steps *steps);

/* Before the task runs: corrected samples for a row_source, whose user is the steps. */
tl_status slab_load_rows(void *user, int64_t slice, io_range wanted, tl_ct_samples *samples,
                         int64_t *first_view, tl_error *error);

/* Likewise: gives all the slabs of a solver that has no prior the same number of iterations. */
tl_status slab_choose_iterations(slab_steps *steps, job *work, tl_error *error);

/* Likewise: sets --range, if it is needed, from trial slices. */
tl_status slab_choose_range(slab_steps *steps, job *work, tl_error *error);

#endif
