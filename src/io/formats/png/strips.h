/* The zlib stream of a picture's lines, made in strips on many threads. Its bytes do not depend on
 * the number of threads. */
#ifndef TL_IO_PNG_STRIPS_H
#define TL_IO_PNG_STRIPS_H

#include "io/sink/output.h"

enum { PNG_MOST_STRIPS = 32 };

typedef struct png_strip {
    unsigned char *packed;
    int64_t bytes, packed_bytes;
    uint32_t checksum;
} png_strip;

/* The owner sets the first two members, and frees `memory`. The rest starts as 0. */
typedef struct png_strips {
    const io_output *output;
    double window[2]; /* the values shown as black and white */
    unsigned char *memory;
    int64_t next_row, count;
    uint32_t checksum;
    png_strip made[PNG_MOST_STRIPS];
} png_strips;

tl_status png_strips_open(png_strips *strips, tl_error *error);

/* Makes the next `count` pieces of the stream, and advances `next_row`. */
tl_status png_strips_make(png_strips *strips, tl_error *error);

#endif
