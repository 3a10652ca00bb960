/* Frames that are brought to the same strength of the beam: flats that were exposed for another
 * time than the views, or views of a beam that changes. */
#ifndef TL_JOB_SCALED_H
#define TL_JOB_SCALED_H

#include "job/ct/reading/field_mean.h"

/* The counts above the dark are multiplied by `gain`, and `offset` is then added. */
typedef struct frame_scale {
    float gain, offset;
} frame_scale;

/* The frames as float32. `*scales` is the stack's own list, with one entry for each of `count`
 * frames, which starts as `usual` and which the caller may change. */
tl_status scaled_stack(frame_stack frames, int64_t count, field_source dark, frame_scale usual,
                       io_stack **stack, frame_scale **scales, tl_error *error);

#endif
