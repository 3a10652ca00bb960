/* --sweep: one labeled sheet, with the middle image of a job for each value of a flag. */
#ifndef TL_JOB_SWEEP_H
#define TL_JOB_SWEEP_H

#include "job/pipeline.h"

/* Takes a pipeline of `ct` or `oct` whose job has started. Afterwards that job has the remarks of
 * all the values, and the results "sweep" and "window". */
tl_status sweep_run(pipeline *line, const request *asked, tl_error *error);

#endif
