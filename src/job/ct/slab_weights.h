/* Bringing a slab's part of --weights to its solver. */
#ifndef TL_JOB_SLAB_WEIGHTS_H
#define TL_JOB_SLAB_WEIGHTS_H

#include "job/ct/plan/slabs.h"

/* Sets the engine's `weights`, if the scan has any, for a band's views and some of the engine's
 * rows. */
tl_status slab_load_weights(slabs *plan, const row_band *band, io_range rows, tl_error *error);

#endif
