/* Telling floats that only fall from the air, as ln(I/I0) does. */
#ifndef TL_JOB_NEGATIVE_FLOATS_H
#define TL_JOB_NEGATIVE_FLOATS_H

#include <stdbool.h>
#include <tomolith/array.h>

/* Takes a few views as a contiguous float32 array [view][row][column], and looks at them in bands
 * of `band` columns, whose means have `noise`. */
bool is_wholly_negative(const tl_array *sample, int64_t band, double noise);

#endif
