/* Looking at a helix within a memory that does not grow with its length. */
#ifndef TL_JOB_HELIX_LOOK_H
#define TL_JOB_HELIX_LOOK_H

#include "job/ct/estimate/axis_finding.h"
#include "job/ct/estimate/use.h"

/* Matches the rays that were measured twice. Only `sample->geometry` must be of all views. It fails
 * only if the scan cannot be read. */
tl_status match_helix(const scan *input, const axis_sample *sample, axis_finding *found,
                      tl_error *error);

/* Mends or refuses a table that was found to run the other way. */
tl_status take_table(const axis_finding *found, job *work, estimate_use use, tl_error *error);

/* Finds the blank views from one row of all views. `is_void` gets those whose row holds no good
 * sample. */
tl_status screen_views(const scan *input, int64_t row, const job *work, bool *is_void,
                       bool *is_blank, tl_error *error);

/* On a helix, the end of an object also darkens or clears a row at once, but it reaches the rows
 * one after another. This takes such views out of `is_blank`. */
tl_status spare_passing_objects(const scan *input, const bool *is_void, bool *is_blank,
                                tl_error *error);

#endif
