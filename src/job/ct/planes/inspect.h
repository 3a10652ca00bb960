/* What comes before the planes of a CT job: its estimates, and no plans. */
#ifndef TL_JOB_PLANES_INSPECT_H
#define TL_JOB_PLANES_INSPECT_H

#include "job/pipeline.h"
#include <tomolith/job.h>

/* Takes from a request the flags that name files to write, or that round the values. Unless it says
 * otherwise, no kernels are timed. */
void planes_clear_outputs(request *asked);

/* Starts a released pipeline of ct_steps for such a request, and goes as far as its estimates. */
tl_status planes_inspect(pipeline *line, const request *asked, tl_error *error);

/* The next two take a pipeline that is inspected. */
tl_job_extents planes_extents(const pipeline *line);

/* A new object with the texts of the flags that keep what was found while the axis moves. */
json_t *planes_estimates_to_hold(const pipeline *line);

/* In a released pipeline: lets a flag count in place of what was found for it. */
void planes_forget_estimate(pipeline *line, const char *name);

#endif
