/* Taking a job as far as the description of its source. */
#ifndef TL_JOB_PIPELINE_START_H
#define TL_JOB_PIPELINE_START_H

#include "job/pipeline_state.h"

/* Starts a job for a request, which must last until the pipeline is released. */
tl_status pipeline_start(pipeline *line, const request *asked, bool is_one_of_several,
                         tl_error *error);

/* For a request with --follow: takes in what has come, without waiting. From then on, a job without
 * files takes the views so far. With `*has_changed`, the job must be started again. */
tl_status pipeline_poll(pipeline *line, const request *asked, bool *has_changed, tl_error *error);

/* pipeline_start() for a job that, if it `waits`, needs the whole scan even though it was polled.
 */
tl_status pipeline_start_waiting(pipeline *line, const request *asked, bool is_one_of_several,
                                 bool waits, tl_error *error);

#endif
