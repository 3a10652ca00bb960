/* `ct`: reconstructing a scan slab by slab, within the memory allowed. */
#ifndef TL_JOB_RECONSTRUCT_H
#define TL_JOB_RECONSTRUCT_H

#include "job/ct/plan/kept_plan.h"
#include "job/ct/planes/cache.h"
#include "job/ct/slab_steps.h"
#include "job/pipeline.h"

typedef struct ct_state {
    scan input;
    setup made;
    slabs wanted;      /* the method and the corrections, before there are plans for them */
    json_t *estimates; /* as choices_record() gives them */
    metal_model metal;
    kept_plan kept;
    plane_cache planes;
    slab_steps steps;
    counters counts; /* of the slices that were made last */
} ct_state;

/* The state of both begins with a ct_state. The second makes one volume of one circle. */
extern const job_steps ct_steps, ct_circle_steps;

/* After the step that describes: settles what is chosen from the samples, and makes no plans. */
tl_status ct_estimate(ct_state *state, job *work, bool chooses, tl_error *error);

/* The step `review`, for any state that begins with a ct_state. */
tl_status ct_review(void *user, job *work, const counters *totals, bool *is_revised,
                    tl_error *error);

#endif
