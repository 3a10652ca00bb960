/* A cheap look at files that may be changing, which opens no reader and takes no lock. */
#ifndef TL_IO_GROWING_STAMP_H
#define TL_IO_GROWING_STAMP_H

#include <stdint.h>

/* Only an HDF5 file tells whether a program has it open. */
typedef enum io_writer_state {
    IO_WRITER_UNKNOWN,
    IO_WRITER_CLOSED,
    IO_WRITER_SWMR, /* others may read meanwhile */
    IO_WRITER_EXCLUSIVE
} io_writer_state;

typedef struct io_stamp {
    uint64_t hash;        /* of the files' names, sizes and times */
    int64_t files;        /* that are not empty */
    double seconds_apart; /* from one file's time to the next, on average */
    io_writer_state writer;
} io_stamp;

/* Of a file, or of the files in a folder or beside a scanner's file. It is all
 * zero where there are none. */
io_stamp io_stamp_of(const char *path);

#endif
