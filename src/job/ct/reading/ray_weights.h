/* The file of --weights, which has a weight for each sample of the scan or for each pixel. */
#ifndef TL_JOB_RAY_WEIGHTS_H
#define TL_JOB_RAY_WEIGHTS_H

#include "job/ct/reading/scan.h"

/* Opens the file if there is one, for a scan that has its estimates. */
tl_status ray_weights_open(scan *input, const job *work, tl_error *error);

/* The weights of one used view, as [row][column] of the samples that a solver gets. Each of those
 * rows is made from a range of the scan's, and the ranges rise. A sample that is made from several
 * gets their mean weight, or 0 if any of them is masked. */
tl_status ray_weights_read(const scan *input, int64_t view, const io_range *rows, int64_t count,
                           float *weights, tl_error *error);

#endif
