/* Signs in a scan that its reconstruction cannot be complete. */
#ifndef TL_JOB_WARNINGS_H
#define TL_JOB_WARNINGS_H

#include "job/ct/estimate/use.h"
#include "job/ct/geometry/setup.h"

/* It also names the kind of scan in the summary. */
void warn_of_coverage(const setup *made, const job *work);

/* Short of a full turn, an object that passes the near edge of an offset detector is seen from too
 * few sides for the default method. `sample` holds a few rows of line integrals. */
tl_status judge_near_edge(const tl_array *sample, const setup *made, const job *work,
                          estimate_use use, tl_error *error);

/* Only the sample's line integrals tell flats that are saturated everywhere from simulated ones. */
tl_status judge_flats(const scan *input, const tl_array *sample, const job *work, estimate_use use,
                      tl_error *error);

/* Refuses a scan whose bad pixels could be the shadow of a rod. The axis must be known. */
tl_status judge_dark_middle(const scan *input, const job *work, estimate_use use, tl_error *error);

#endif
