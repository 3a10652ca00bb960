/* A first look at a few rows of a scan, for all that is chosen from the data once a job: the
 * open-beam level, the axis, the padding, and warnings about flags that do not fit. */
#ifndef TL_PIPELINE_SURVEY_H
#define TL_PIPELINE_SURVEY_H

#include "pipeline/ct/setup.h"

/* Sets the axis in `made`, and the flat's level in `input` if that needs one. Where the axis cannot
 * be found it fails if `needs_axis`, and otherwise takes the detector's middle with a warning. */
tl_status survey_scan(scan *input, setup *made, job *work, bool needs_axis, tl_error *error);

/* The counts in the open beam, from contiguous float32 counts [view][row][column]. */
tl_status find_open_beam(const tl_array *counts, float *level, tl_error *error);

/* Warn about what the coverage, or contiguous line integrals [view][row][column], give away. */
void warn_of_coverage(const setup *made, job *work);
void warn_of_transmission(const tl_array *integrals, job *work);
void warn_of_repeated_view(const tl_array *integrals, const setup *made, job *work);

#endif
