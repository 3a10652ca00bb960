/* Telling what floats are, where nothing says so. */
#ifndef TL_JOB_VALUES_H
#define TL_JOB_VALUES_H

#include <tomolith/array.h>

typedef enum floats_kind {
    FLOATS_ATTENUATION,
    FLOATS_TRANSMISSION,
    FLOATS_COUNTS,
    FLOATS_UNCLEAR, /* darker in the middle, as a hollow object's attenuation is too */
    FLOATS_NEGATIVE /* as ln(I/I0) is, and the difference of two scans if matter was only lost */
} floats_kind;

enum { KIND_VIEWS = 12, KIND_ROWS = 5 };

/* Takes a contiguous float32 array [view][row][column] of at most so many views from all round, and
 * overwrites it. */
tl_status find_floats_kind(tl_array sample, floats_kind *kind, tl_error *error);

#endif
