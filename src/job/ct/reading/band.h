/* A band of a scan's detector rows in memory, with their flats and dark. The samples keep the
 * source's order; layout, view steps and flips are only strides. */
#ifndef TL_JOB_BAND_H
#define TL_JOB_BAND_H

#include "job/ct/reading/scan.h"
#include "job/executor/io_threads.h"

typedef struct row_band {
    const scan *input;
    io_range views;        /* among those of the source */
    const tl_context *gpu; /* that holds it; NULL for the host */
    char *memory;          /* band_bytes() of it, which is the owner's to free */
    int64_t capacity;      /* in rows */
    bool keeps_series;     /* a flat for each time, in place of one mean */
    io_range rows;         /* those that it holds */
} row_band;

/* A band of all the views that are used, with no memory yet. */
row_band band_of(const scan *input, const tl_context *gpu, int64_t capacity);

/* Where the band's views start among those that are used. */
static inline int64_t band_first_view(const row_band *band) {
    return (band->views.first - band->input->views.first) / band->views.step;
}

int64_t band_bytes(const row_band *band);

/* The host memory that one I/O thread holds while it reads, besides its buffer. */
int64_t band_reading_bytes(const scan *input);

/* The rows with so many more above and below them, as far as the detector has any. */
io_range rows_with_margins(const scan *input, io_range rows, int64_t margin);

/* Reads the rows of the band's views. What `before` holds is copied from there; it may be NULL. */
tl_status band_fill(row_band *band, io_range rows, const row_band *before,
                    const io_threads *threads, tl_error *error);

/* Reads only some of the rows that `band->rows` names already. */
tl_status band_fill_rows(const row_band *band, io_range rows, const io_threads *threads,
                         tl_error *error);

/* Of rows that the band holds. */
tl_ct_samples band_samples(const row_band *band, io_range rows);

#endif
