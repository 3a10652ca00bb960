/* The mean of a scan's flats or darks. */
#ifndef TL_JOB_FIELD_MEAN_H
#define TL_JOB_FIELD_MEAN_H

#include "job/ct/reading/frames.h"

typedef struct field_source {
    frame_stack frames; /* without a stack, the level holds for all pixels */
    float level;
    const bool *is_odd; /* for each frame, whether it is left out; may be NULL */
} field_source;

/* Averaging takes FIELD_PIXEL_BYTES for each pixel, so it is best done on about so many at once. */
enum { FIELD_PIXELS = 1 << 15, FIELD_PIXEL_BYTES = 24 };

/* Of those of some frames that are not odd, of which there must be one. `*mean` is new memory for
 * free(), also after a failure, that starts with [row][column]. */
tl_status field_mean_of_rows(field_source field, io_range frames, io_range rows, float **mean,
                             tl_error *error);

/* Fills `mean`, which is [row][column] of the detector. */
tl_status field_mean(field_source field, int64_t rows, int64_t columns, float *mean,
                     tl_error *error);

#endif
