/* A step of gradient descent with momentum, on a data term plus Huber's function of the image's
 * gradient. Shared by C and CUDA.
 *
 * With the forward differences of differences.h, the prior pulls on the voxels through the field
 *     q = multipliers + (gradient of `point`) / threshold,  cut to length 1
 * and the step is
 *     next  = max(point + (scale * descent + weight * div q) / (curvature + bound), floor)
 *     ahead = next + momentum * (next - last)
 * where `bound` is the prior's largest curvature. Without multipliers the prior is Huber's. With
 * multipliers that follow q, the threshold drops out of the fixed point, and the prior is total
 * variation (the method of multipliers). */
#ifndef TL_OPS_DESCENT_H
#define TL_OPS_DESCENT_H

#include "ops/formula.h"

/* These operations take no problem struct. */
#define TL_OPERATION_DESCENT "descent"
/* next = multipliers + scale * (q - multipliers) */
#define TL_OPERATION_MULTIPLIERS "multipliers"

typedef struct tl_prior_terms {
    float weight, inverse_threshold;
} tl_prior_terms;

/* Volumes are dense. A field is one volume for each axis that the prior acts along, starting with
 * the columns' axis, and each is 0 at the last element of its axis. */
typedef struct tl_descent_task {
    int64_t shape[3];
    /* The factor on differences between slices, up to 1. With 0 the slices are separate images. */
    float across;
    float scale, momentum, floor;
    const tl_prior_terms *terms; /* on the device; one for each separate image */
    const float *point, *descent, *curvature, *last;
    const float *multipliers; /* a field, or NULL */
    float *next;              /* may be `last`, or as a field `multipliers` */
    float *ahead;             /* may be `descent` */
} tl_descent_task;

/* How far away a voxel's neighbors are along the columns, lines and slices; 0 if there is none. */
typedef struct tl_neighbors {
    int64_t x, y, z;
} tl_neighbors;

typedef struct tl_flux {
    float x, y, z;
} tl_flux;

/* What a kernel knows when it is compiled. */
typedef struct tl_descent_form {
    bool is_3d, has_multipliers;
} tl_descent_form;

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

TL_KERNEL_INLINE tl_flux tl_flux_at(const tl_descent_task *task, tl_descent_form form,
                                    float inverse_threshold, int64_t at, tl_neighbors after) {
    const int64_t voxels = tl_descent_voxels(task);
    const float *point = task->point + at;
    tl_flux q = {(point[after.x] - *point) * inverse_threshold,
                 (point[after.y] - *point) * inverse_threshold,
                 form.is_3d ? (point[after.z] - *point) * (inverse_threshold * task->across) : 0};
    if (form.has_multipliers) {
        q.x += task->multipliers[at];
        q.y += task->multipliers[at + voxels];
        q.z += form.is_3d ? task->multipliers[at + 2 * voxels] : 0;
    }
    const float square = tl_at_least(q.x * q.x + q.y * q.y + q.z * q.z, 1);
#ifdef __CUDA_ARCH__
    const float shrink = rsqrtf(square);
#else
    const float shrink = 1 / sqrtf(square);
#endif
    const tl_flux cut = {q.x * shrink, q.y * shrink, q.z * shrink};
    return cut;
}

TL_KERNEL_INLINE void tl_descend(const tl_descent_task *task, tl_descent_form form,
                                 tl_prior_terms terms, int64_t at, tl_neighbors before,
                                 tl_neighbors after) {
    const float inverse = terms.inverse_threshold, across = task->across;
    const tl_neighbors left = {before.x, after.y, after.z}, up = {after.x, before.y, after.z},
                       above = {after.x, after.y, before.z};
    const tl_flux own = tl_flux_at(task, form, inverse, at, after);
    float pull = own.x + own.y -
                 (float)(before.x > 0) * tl_flux_at(task, form, inverse, at - before.x, left).x -
                 (float)(before.y > 0) * tl_flux_at(task, form, inverse, at - before.y, up).y;
    if (form.is_3d)
        pull += across * (own.z - (float)(before.z > 0) *
                                      tl_flux_at(task, form, inverse, at - before.z, above).z);
    const float curvature =
        task->curvature[at] + (8 + 4 * across * across) * terms.weight * inverse;
    const float step =
        (task->scale * task->descent[at] + terms.weight * pull) / tl_at_least(curvature, 1e-36F);
    const float next = tl_at_least(task->point[at] + step, task->floor), last = task->last[at];
    task->next[at] = next;
    task->ahead[at] = next + task->momentum * (next - last);
}

TL_KERNEL_INLINE void tl_follow_flux(const tl_descent_task *task, tl_descent_form form,
                                     tl_prior_terms terms, int64_t at, tl_neighbors after) {
    const int64_t voxels = tl_descent_voxels(task);
    const tl_flux q = tl_flux_at(task, form, terms.inverse_threshold, at, after);
    const float *from = task->multipliers + at, keep = 1 - task->scale;
    const tl_flux old = {from[0], from[voxels], form.is_3d ? from[2 * voxels] : 0};
    task->next[at] = keep * old.x + task->scale * q.x;
    task->next[at + voxels] = keep * old.y + task->scale * q.y;
    if (form.is_3d)
        task->next[at + 2 * voxels] = keep * old.z + task->scale * q.z;
}

#endif
