/* Storing a volume as integers: one range of values for the whole job. */
#ifndef TL_PIPELINE_VOLUME_RANGE_H
#define TL_PIPELINE_VOLUME_RANGE_H

#include "pipeline/job.h"

/* What --output-type asks for. */
tl_type volume_type(const settings *set);

tl_status volume_check_range(const settings *set, bool is_picture, tl_error *error);

/* Reconstructs one slice in 1/mm, counted from the first of --slices. */
typedef tl_status volume_trial(void *user, int64_t index, const float **slice, tl_error *error);

/* Sets --range, if it is lacking, from a few slices of so many `voxels`. */
tl_status volume_choose_range(job *work, int64_t voxels, volume_trial *trial, void *user,
                              tl_error *error);

/* Puts the slope and intercept that undo volume_quantize() in the metadata and the summary. */
void volume_record_range(job *work, json_t *metadata);

/* Turns 1/mm into Hounsfield units, if that is asked. */
void volume_convert_units(const settings *set, float *values, int64_t count);

/* Replaces the values with packed integers. Gives the number that lay outside the range. */
int64_t volume_quantize(const settings *set, float *values, int64_t count);

#endif
