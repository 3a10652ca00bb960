/* The one way from a request to its result, for `ct`, `oct`, `denoise` and `project`, whichever
 * interface asks: resolve the job, and then execute it. All ranks make these calls together. */
#ifndef TL_JOB_PIPELINE_H
#define TL_JOB_PIPELINE_H

#include "job/pipeline_state.h"

/* Starts a job for a request, which must last until the pipeline is released. */
tl_status pipeline_start(pipeline *line, const request *asked, bool is_one_of_several,
                         tl_error *error);

/* For a request with --follow: takes in what has come, without waiting. From then on, a job without
 * files takes the views so far. With `*has_changed`, the job must be started again. */
tl_status pipeline_poll(pipeline *line, const request *asked, bool *has_changed, tl_error *error);

/* pipeline_start(), and then all that comes before the first frame. */
tl_status pipeline_resolve(pipeline *line, const request *asked, bool is_one_of_several,
                           tl_error *error);

/* Makes the frames from `first` into `frames`, which may be NULL, and all frames into the files. A
 * job that wrote files, or failed, is no longer resolved afterwards. The output's metadata may
 * change in the first call. */
tl_status pipeline_execute(pipeline *line, const tl_array *frames, int64_t first, tl_error *error);

#endif
