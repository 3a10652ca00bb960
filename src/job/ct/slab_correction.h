/* Turning the band that a slab has read into the samples for its engine. */
#ifndef TL_JOB_SLAB_CORRECTION_H
#define TL_JOB_SLAB_CORRECTION_H

#include "job/ct/plan/slabs.h"

/* Gives the samples of these rows and the band's views, and counts them. The corrections report no
 * progress to `whole`, but can be cancelled through it. */
tl_status slab_correct(slabs *plan, chunk *part, io_range rows, const tl_call *whole,
                       tl_ct_samples *samples, tl_error *error);

#endif
