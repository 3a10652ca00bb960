/* The one way from a request to its result, for `ct`, `oct`, `denoise` and `project`, whichever
 * interface asks: resolve the job, and then execute it. All ranks make these calls together. */
#ifndef TL_JOB_PIPELINE_H
#define TL_JOB_PIPELINE_H

#include "job/pipeline_start.h"

/* pipeline_start(), and then all that comes before the first frame. */
tl_status pipeline_resolve(pipeline *line, const request *asked, bool is_one_of_several,
                           tl_error *error);

/* Makes the frames from `first` into `frames`, which may be NULL, and all frames into the files. A
 * job that wrote files, or failed, is no longer resolved afterwards. The output's metadata may
 * change in the first call. */
tl_status pipeline_execute(pipeline *line, const tl_array *frames, int64_t first, tl_error *error);

#endif
