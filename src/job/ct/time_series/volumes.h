/* Making all the volumes of a series, whose slices follow one another as the output's frames. */
#ifndef TL_JOB_TIME_SERIES_VOLUMES_H
#define TL_JOB_TIME_SERIES_VOLUMES_H

#include "job/ct/time_series/shared.h"
#include "job/ct/time_series/volume_job.h"

/* It starts as all zero. */
typedef struct series_volumes {
    ct_state *first; /* the whole job's own state, which describes time point 0 */
    const shared_settings *shared;
    volume_job part;
} series_volumes;

/* After the estimates of `first`: settles the kernel and the range for all volumes. Unless it
 * `chooses`, the settings have them. */
tl_status volumes_plan(series_volumes *self, job *work, bool chooses, tl_error *error);

/* Makes this rank's share of the sink's frames. */
tl_status volumes_make(series_volumes *self, const job *work, sink *output, counters *counts,
                       tl_error *error);

#endif
