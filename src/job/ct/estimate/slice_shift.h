/* How far two reconstructions of one slice lie apart. */
#ifndef TL_JOB_SLICE_SHIFT_H
#define TL_JOB_SLICE_SHIFT_H

#include <stdint.h>

/* In voxels. */
typedef struct slice_shift {
    double columns, lines;
} slice_shift;

/* Where in `moved` the things of `fixed` are. It is 0 unless the slices clearly show the same
 * things, and clearly fit better so. */
slice_shift find_slice_shift(const float *fixed, const float *moved, int64_t size, int64_t lines);

#endif
