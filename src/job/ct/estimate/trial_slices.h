/* Small slices of an interior scan, made for one width of the object after another. */
#ifndef TL_JOB_TRIAL_SLICES_H
#define TL_JOB_TRIAL_SLICES_H

#include "ct/geometry/reach.h"
#include <tomolith/fbp.h>

enum { TRIAL_SIZE = 40 };

/* The slices span the inner part of the field. */
typedef struct trial_slices {
    tl_context *context;
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_ct_samples samples;
    tl_array slices; /* float32 [row][TRIAL_SIZE][TRIAL_SIZE] */
    double *values;  /* room for as many */
    double *angles_rad;
    bool has_metal; /* whose streaks say nothing of the width */
} trial_slices;

/* `integrals` is contiguous float32 [view][row][column] of a circular scan, and `air` is taken out
 * of them. Close the slices even if this fails. */
tl_status trial_slices_open(trial_slices *work, const tl_array *integrals,
                            const tl_ct_geometry *geometry, tl_rim rim, double air,
                            tl_error *error);

/* For an object that is `width` fields wide. */
tl_status trial_slices_make(const trial_slices *work, double width, tl_error *error);

void trial_slices_close(trial_slices *work);

/* The place of a voxel of the slices, in half voxels from the axis. Returns whether it lies within
 * their circle. */
static inline bool place_trial_voxel(int64_t index, int *x, int *y) {
    *x = (int)(2 * (index % TRIAL_SIZE) + 1 - TRIAL_SIZE);
    *y = (int)(2 * (index / TRIAL_SIZE % TRIAL_SIZE) + 1 - TRIAL_SIZE);
    return *x * *x + *y * *y < TRIAL_SIZE * TRIAL_SIZE;
}

#endif
