/* Corrected line integrals in bins of detector pixels, made from the resident scan as their rows
 * are needed, and kept on the job's device. */
#ifndef TL_JOB_BINNED_H
#define TL_JOB_BINNED_H

#include "job/ct/planes/resident.h"

/* The bins start at the first column and at `first_row`. What fills no bin is left out. */
typedef struct detector_bins {
    int64_t rows, columns, first_row;
} detector_bins;

/* Starts as all zero. */
typedef struct binned_scan {
    const job *work;
    detector_bins bins;
    tl_array integrals; /* [view][row][column], of the rows' cover */
    int64_t bytes;
    held_rows rows;
    double lifts[2]; /* the least and the most with which those were turned upright */
} binned_scan;

/* How the resident samples become line integrals. */
typedef struct correction_recipe {
    const tl_ct_geometry *geometry;
    tl_correction_options options;
    int64_t margin_rows;
    int64_t scratch_bytes; /* about the most to use on the way */
} correction_recipe;

/* Of all rows. */
int64_t binned_bytes(const scan *input, detector_bins bins);

/* Takes room for as many rows as fit in so many bytes, and for at least one. Close it whether or
 * not this succeeds. */
tl_status binned_open(binned_scan *binned, const scan *input, const job *work, detector_bins bins,
                      int64_t bytes, tl_error *error);
void binned_close(binned_scan *binned);

/* The line integrals of some binned rows, for which there must be room. */
tl_status binned_samples(binned_scan *binned, resident_scan *resident,
                         const correction_recipe *recipe, io_range rows, tl_ct_samples *samples,
                         tl_error *error);

#endif
