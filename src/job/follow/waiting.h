/* Taking what has come of a source into a pipeline, and waiting for the rest. */
#ifndef TL_JOB_FOLLOW_WAITING_H
#define TL_JOB_FOLLOW_WAITING_H

#include "job/pipeline_state.h"

/* Begins to follow the source of `asked` unless that is done, opens the device, and starts the job
 * for `line->followed`. */
tl_status follow_begin(pipeline *line, const request *asked, tl_error *error);

/* After that: takes in what has come, without waiting. If that may be news, it releases all that
 * the job made from the source, and sets `*has_changed`. */
tl_status follow_poll(pipeline *line, bool *has_changed, tl_error *error);

/* Polls until the scan has ended. */
tl_status follow_to_end(pipeline *line, tl_error *error);

#endif
