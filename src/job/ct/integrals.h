/* The corrected line integrals of a scan, for a caller that wants them and no volume. */
#ifndef TL_JOB_INTEGRALS_H
#define TL_JOB_INTEGRALS_H

#include "job/ct/reconstruct.h"

/* After ct_estimate(): fills a host array [view][row][column] with the rows from `first_row`. */
tl_status ct_get_integrals(const ct_state *state, const job *work, const tl_array *integrals,
                           int64_t first_row, tl_error *error);

/* The same, unchecked, for a run of the views. Stripes are removed only if it has them all. */
tl_status ct_correct_views(const ct_state *state, const job *work, io_range views,
                           const tl_array *integrals, int64_t first_row, int64_t *repaired,
                           tl_error *error);

#endif
