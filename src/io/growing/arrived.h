/* Telling which views of an unfinished scan are there, and describing the scan for those. */
#ifndef TL_IO_GROWING_ARRIVED_H
#define TL_IO_GROWING_ARRIVED_H

#include "io/file.h"

typedef struct io_arrival {
    int64_t views;      /* from the first on, that are written in full */
    int64_t references; /* flats and darks */
    int64_t unfinished_files;
} io_arrival;

/* Of a file that was opened with the hint `is_growing`. */
tl_status io_count_arrived(const io_file *file, io_arrival *arrival, tl_error *error);

/* Sets the last two members of the file's growth, if it has only so many `views` of those
 * `planned`, which is 0 if unknown. With `has_angles`, the file's own are not used. */
tl_status io_keep_arrived(io_file *file, int64_t views, int64_t planned, bool has_angles,
                          tl_error *error);

#endif
