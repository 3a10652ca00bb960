/* Matching opposite rays in means of rows or of views, where single ones are too noisy. */
#ifndef TL_JOB_POOLED_AXIS_H
#define TL_JOB_POOLED_AXIS_H

#include "job/ct/estimate/axis_finding.h"

/* Replaces a weak finding of the parallel or fan `sample` with any that is better. That includes
 * one that does not show the sense of rotation. */
tl_status pool_for_axis(const axis_source *source, const axis_sample *sample, axis_finding *found,
                        tl_error *error);

/* Does only the second step, which suits a cone too. */
tl_status pool_views(const axis_sample *sample, axis_finding *found, tl_error *error);

#endif
