/* Small copies of a scan's views, as line integrals. A small pixel is the mean under a tent that is
 * two bins wide, so that fine detail does not alias into a shift. */
#ifndef TL_JOB_SMALL_VIEWS_H
#define TL_JOB_SMALL_VIEWS_H

#include "job/ct/reading/scan.h"

typedef struct pixel_bins {
    int64_t columns, rows;
} pixel_bins;

typedef struct small_views {
    float *values; /* [view][row][column]; the owner frees them, also after a failure */
    int64_t views, rows, columns;
    pixel_bins bins; /* in the scan's pixels */
} small_views;

static inline int64_t small_pixels(const small_views *small) {
    return small->rows * small->columns;
}

/* Reads some of the used views. Besides the copy, it takes `spare_bytes`, or one row of them all.
 */
tl_status read_small_views(const scan *input, io_range views, pixel_bins bins, int64_t spare_bytes,
                           const job *work, small_views *small, tl_error *error);

/* A still smaller copy, with so many of the first one's pixels to a bin. */
tl_status shrink_views(const small_views *from, pixel_bins bins, small_views *small,
                       tl_error *error);

#endif
