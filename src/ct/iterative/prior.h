/* The priors of regularized.c. */
#ifndef TL_CT_ITERATIVE_PRIOR_H
#define TL_CT_ITERATIVE_PRIOR_H

#include "ct/iterative/batch.h"

struct tl_prior {
    unsigned buffers; /* a bit for each tl_buffer that it needs */
    tl_status (*begin)(tl_solve *run,
                       tl_error *error); /* runs once x has its start, and the choices are made */
    /* Takes a step of x under the prior and the data's pull, which is in `back`. It may overwrite
     * that. */
    tl_status (*move)(tl_solve *run, tl_error *error);
    tl_status (*follow)(tl_solve *run,
                        tl_error *error); /* runs after each iteration; may be NULL */
};

/* The first is Huber's function of the gradient, which with a threshold of 0 is total variation. */
extern const tl_prior tl_gradient_prior, tl_denoiser_prior;

/* Sets the run's `noises`, its `strengths`, which are for rays whose mean weight is 1, and its
 * `thresholds`, which are 0 for TV. The last two come from the settings, or else from each
 * problem's data. It overwrites the misfit. */
tl_status tl_prior_choose(tl_solve *run, tl_error *error);

#endif
