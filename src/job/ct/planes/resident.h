/* The rows of a scan that have been read, in their stored type and on the job's device. */
#ifndef TL_JOB_RESIDENT_H
#define TL_JOB_RESIDENT_H

#include "job/ct/planes/held_rows.h"
#include "job/ct/reading/band.h"

/* Starts as all zero. */
typedef struct resident_scan {
    const job *work;
    row_band band;
    int64_t bytes; /* of its memory */
    held_rows rows;
    io_threads readers;
} resident_scan;

/* Takes room for as many rows as fit in so many bytes, and for at least one. Close it whether or
 * not this succeeds. */
tl_status resident_open(resident_scan *resident, const scan *input, const job *work, int64_t bytes,
                        tl_error *error);
void resident_close(resident_scan *resident);

/* Readies rows that are about to be read in parts: compressed frames are decoded once for all. */
tl_status resident_expect(const resident_scan *resident, io_range rows, tl_error *error);

/* The samples of some rows, for which there must be room. They are read if need be. */
tl_status resident_samples(resident_scan *resident, io_range rows, tl_ct_samples *samples,
                           tl_error *error);

#endif
