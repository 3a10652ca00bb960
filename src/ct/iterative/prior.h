/* The priors of regularized.c. */
#ifndef TL_CT_ITERATIVE_PRIOR_H
#define TL_CT_ITERATIVE_PRIOR_H

#include "ct/iterative/batch.h"

struct tl_prior {
    unsigned buffers; /* a bit for each tl_buffer that it needs */
    /* Runs once x has its start, and `voxel_weights` the data term's curvature. */
    tl_status (*begin)(tl_solve *run, tl_error *error);
    /* Adds this share of the prior's pull on `volume` to `back`. It is NULL for a prior that the
     * descent kernel has built in. */
    tl_status (*pull)(tl_solve *run, float share, tl_error *error);
    /* Runs after each iteration, which took so many steps. May be NULL. */
    tl_status (*follow)(tl_solve *run, int64_t steps, tl_error *error);
};

extern const tl_prior tl_tv_prior, tl_huber_prior, tl_denoiser_prior;

/* The descent kernel's task for the run's arrays, but for its scale and momentum. */
tl_descent_task tl_prior_task(const tl_solve *run);

/* Gives each problem its weight and threshold: those of the settings, or else from its data. It
 * overwrites the misfit. */
tl_status tl_prior_choose(tl_solve *run, double *weights, double *thresholds, tl_error *error);

#endif
