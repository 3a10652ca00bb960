/* Flats that were taken at several times. */
#ifndef TL_JOB_SERIES_H
#define TL_JOB_SERIES_H

#include "job/ct/reading/scan.h"

/* Settles --flat-mode, and the scan's series if the flats are to be interpolated. */
tl_status scan_find_series(scan *input, job *work, tl_error *error);

/* Keeps the positions of those views that were not skipped, out of the ones that were `used`. */
void scan_pick_series(scan *input, io_range used);

/* The series of a file that records when its flats and views were taken. The caller frees the two
 * lists, also after a failure. */
tl_status series_by_time(const scan *input, flat_series *series, tl_error *error);

#endif
