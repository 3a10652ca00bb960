/* The two halves of a primal-dual step on Huber's function of an image's gradient (Chambolle and
 * Pock 2011), under a given pull from the data. Shared by C and CUDA.
 *
 * With the forward differences of differences.h, "multipliers" computes
 *     multipliers = keep * multipliers + slope * (gradient of `ahead`),  cut to length 1
 * and "descent" computes
 *     next  = max(image + step * (pull + weight * div multipliers), floor)
 *     ahead = 2 * next - image
 * With a `keep` of 1, the prior is total variation. */
#ifndef TL_OPS_DESCENT_H
#define TL_OPS_DESCENT_H

#include "ops/formula.h"

/* These operations take no problem struct. */
#define TL_OPERATION_DESCENT "descent"
#define TL_OPERATION_MULTIPLIERS "multipliers"

typedef struct tl_prior_terms {
    float keep, slope, step, weight;
} tl_prior_terms;

/* Volumes are dense. A field is one volume for each axis that the prior acts along, starting with
 * the columns' axis, and each is 0 at the last element of its axis. */
typedef struct tl_descent_task {
    int64_t shape[3];
    /* The factor on differences between slices, up to 1. With 0 the slices are separate images. */
    float across;
    float floor;
    const tl_prior_terms *terms; /* on the device; one for each separate image */
    const float *image, *pull;
    const float *multipliers; /* a field */
    float *ahead;
    float *next; /* may be `image`; or the new field, which may be `multipliers` */
} tl_descent_task;

/* How far away a voxel's neighbors are along the columns, lines and slices; 0 if there is none. */
typedef struct tl_neighbors {
    int64_t x, y, z;
} tl_neighbors;

TL_KERNEL_INLINE int64_t tl_descent_voxels(const tl_descent_task *task) {
    return task->shape[0] * task->shape[1] * task->shape[2];
}

TL_KERNEL_INLINE tl_neighbors tl_neighbors_before(const int64_t *shape, int64_t slice, int64_t line,
                                                  int64_t column) {
    const tl_neighbors made = {column > 0, line > 0 ? shape[2] : 0,
                               slice > 0 ? shape[1] * shape[2] : 0};
    return made;
}

TL_KERNEL_INLINE tl_neighbors tl_neighbors_after(const int64_t *shape, int64_t slice, int64_t line,
                                                 int64_t column) {
    return tl_neighbors_before(shape, shape[0] - 1 - slice, shape[1] - 1 - line,
                               shape[2] - 1 - column);
}

TL_KERNEL_INLINE void tl_update_multipliers(const tl_descent_task *task, bool is_3d,
                                            tl_prior_terms terms, int64_t at, tl_neighbors after) {
    const int64_t voxels = tl_descent_voxels(task);
    const float *ahead = task->ahead + at, *old = task->multipliers + at;
    const float x = terms.keep * old[0] + terms.slope * (ahead[after.x] - *ahead);
    const float y = terms.keep * old[voxels] + terms.slope * (ahead[after.y] - *ahead);
    const float z = is_3d ? terms.keep * old[2 * voxels] +
                                terms.slope * task->across * (ahead[after.z] - *ahead)
                          : 0;
    const float square = tl_at_least(x * x + y * y + z * z, 1);
#ifdef __CUDA_ARCH__
    const float shrink = rsqrtf(square);
#else
    const float shrink = 1 / sqrtf(square);
#endif
    task->next[at] = x * shrink;
    task->next[at + voxels] = y * shrink;
    if (is_3d)
        task->next[at + 2 * voxels] = z * shrink;
}

TL_KERNEL_INLINE float tl_backward_difference(const float *values, int64_t before) {
    return *values - (float)(before > 0) * values[-before];
}

TL_KERNEL_INLINE void tl_descend(const tl_descent_task *task, bool is_3d, tl_prior_terms terms,
                                 int64_t at, tl_neighbors before) {
    const int64_t voxels = tl_descent_voxels(task);
    const float *field = task->multipliers + at, last = task->image[at];
    const float divergence =
        tl_backward_difference(field, before.x) + tl_backward_difference(field + voxels, before.y) +
        (is_3d ? task->across * tl_backward_difference(field + 2 * voxels, before.z) : 0);
    const float next =
        tl_at_least(last + terms.step * (task->pull[at] + terms.weight * divergence), task->floor);
    task->next[at] = next;
    task->ahead[at] = 2 * next - last;
}

#endif
