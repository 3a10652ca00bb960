/* The estimator of a body's attenuation and of the metal in it, from a histogram of its voxels. */
#ifndef TL_JOB_METAL_LEVELS_H
#define TL_JOB_METAL_LEVELS_H

#include <stdint.h>
#include <string.h>

/* A bin is the upper half of a positive float's bits, so it is under 1% wide at any scale. */
enum { VALUE_BINS = 1 << 15 };

static inline void count_value(int64_t *histogram, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value > 0 && value < 1e30F)
        histogram[bits >> 16]++;
}

/* All are 0 if nothing is above 0. */
typedef struct metal_levels {
    double body; /* the usual value of what is not air: soft tissue, or a matrix */
    double peak;
    double threshold; /* above which a voxel is metal */
} metal_levels;

metal_levels find_metal_levels(const int64_t *histogram);

#endif
