/* Planes of a CT job on demand: three of the volume, a projection and a sinogram. */
#ifndef TL_JOB_PLANES_H
#define TL_JOB_PLANES_H

#include "job/ct/planes/inspect.h"

/* What tl_job_get_plane() describes, for a pipeline that is inspected. It may resolve it. */
tl_status planes_make(pipeline *line, const tl_plane *plane, const tl_array *pixels,
                      tl_error *error);

#endif
