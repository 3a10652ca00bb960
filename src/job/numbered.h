/* Writing each volume of a series to a file of its own, where the format has no axis of time or the
 * name asks for that. Each file has its own checkpoint. All ranks make these calls together. */
#ifndef TL_JOB_NUMBERED_H
#define TL_JOB_NUMBERED_H

#include "job/pipeline_state.h"

/* Of a job that is described. */
bool output_is_numbered(const job *work);

/* In place of opening a checkpoint: checks all the names. */
tl_status numbered_open(pipeline *line, tl_error *error);

/* Makes the volumes of a resolved job whose settings are final. */
tl_status numbered_make(pipeline *line, counters *totals, tl_error *error);

#endif
