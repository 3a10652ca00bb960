/* Cutting slices into regions without edges, and those into small patches. */
#ifndef TL_JOB_PATCHES_H
#define TL_JOB_PATCHES_H

#include <stdbool.h>
#include <stdint.h>
#include <tomolith/status.h>

enum { POWERS = 3, PATCH_SIDE = 4 };

/* Square slices that were reconstructed from p, p^2 and p^3, where p is the line integral. FBP is
 * linear, so the slice of a polynomial is the same sum of these. */
typedef struct power_slices {
    const float *values; /* [slice][power][line][column] */
    int64_t count, size;
    double radius; /* of the field of view, in voxels */
} power_slices;

typedef struct patch {
    double excess[POWERS]; /* its mean, less that of its region */
    double voxels;
    bool is_air;
} patch;

typedef struct patch_list {
    patch *patches; /* room for most_patches() */
    int64_t count;
    double levels[POWERS];   /* the mean of the patches that are not air */
    double mass, dense_mass; /* of the slices, and of what is far denser than those patches */
} patch_list;

static inline double sum_of(const double *terms, const double *powers) {
    return terms[0] * powers[0] + terms[1] * powers[1] + terms[2] * powers[2];
}

static inline int64_t most_patches(const power_slices *slices) {
    const int64_t across = slices->size / PATCH_SIDE + 1;
    return slices->count * across * across;
}

/* Looks for the edges in the slices of the polynomial with these terms. */
tl_status find_patches(const power_slices *slices, const double terms[POWERS], patch_list *list,
                       tl_error *error);

#endif
