/* The general operations that back ends have kernels for. A problem is fixed when a plan is made; a
 * task is one run. A task's arrays are float32 on the kernel's device, with any strides. */
#ifndef TL_OPS_OPERATIONS_H
#define TL_OPS_OPERATIONS_H

#include "core/kernel.h"
#include <tomolith/differences.h>
#include <tomolith/gather.h>
#include <tomolith/sparse.h>

/* The shape of an array of `ndim` axes, padded to three with leading extents of 1. The arrays of
 * tasks are padded in the same way. */
typedef struct tl_extents {
    int ndim;
    int64_t of[3];
} tl_extents;

static inline tl_extents tl_extents_of(int ndim, const int64_t *shape) {
    tl_extents made = {ndim, {1, 1, 1}};
    for (int axis = 0; axis < ndim; axis++)
        made.of[3 - ndim + axis] = shape[axis];
    return made;
}

static inline int64_t tl_extents_count(const tl_extents *extents) {
    return extents->of[0] * extents->of[1] * extents->of[2];
}

/* What tl_gather_run() describes. */
#define TL_OPERATION_GATHER "gather"

typedef struct tl_gather_problem {
    tl_extents source;
    int64_t points; /* the most in a task */
    tl_border border;
    bool source_is_constant;
} tl_gather_problem;

typedef struct tl_gather_task {
    tl_array source, positions, values;
    bool is_same_source; /* as in the last task, if there was one */
} tl_gather_task;

/* What tl_stencil describes. The problem is a tl_extents. */
#define TL_OPERATION_GRADIENT "gradient"
#define TL_OPERATION_DIVERGENCE "divergence"

typedef struct tl_stencil_task {
    tl_array image, field;    /* `field` is the field's first component */
    int64_t component_stride; /* from one component of the field to the next */
} tl_stencil_task;

/* One primal-dual step (Chambolle and Pock 2011) towards the minimum in denoise.h. A state is
 * 1 + ndim volumes: the change d = (u - noisy) / weight, and the dual field q.
 *     d' = d + relaxation * (div q - d)
 *     q' = q + dual_step * grad(noisy / weight + d' + momentum * (d' - d)),  cut to length 1
 * Volumes have lines `pitch` apart, a multiple of 4, and start 16-byte aligned. The padding is 0,
 * as is each component of q at the last element of its axis; a step keeps them so. */
#define TL_OPERATION_TV "tv"

typedef struct tl_tv_problem {
    tl_extents image;
    int64_t pitch;
} tl_tv_problem;

static inline tl_tv_problem tl_tv_problem_for(tl_extents image) {
    const int64_t multiple = image.of[2] < 256 ? 4 : 32;
    const tl_tv_problem made = {image, (image.of[2] + multiple - 1) / multiple * multiple};
    return made;
}

static inline int64_t tl_tv_volume(const tl_tv_problem *problem) {
    return problem->image.of[0] * problem->image.of[1] * problem->pitch;
}

typedef struct tl_tv_task {
    const float *noisy, *from;
    float *to;
    float inverse_weight, relaxation, momentum, dual_step;
} tl_tv_task;

/* What tl_sparse_run() describes. cuSPARSE serves the same problems and tasks, as a peer. */
#define TL_OPERATION_SPARSE "sparse"
#define TL_OPERATION_SPARSE_PEER "cusparse"

typedef struct tl_sparse_problem {
    tl_sparse_matrix matrix; /* valid; its arrays last only until the kernel is created */
    int64_t empty_rows;
} tl_sparse_problem;

static inline int64_t tl_sparse_index(const tl_sparse_matrix *matrix, const void *indices,
                                      int64_t at) {
    return matrix->index_type == TL_I32 ? ((const int32_t *)indices)[at]
                                        : ((const int64_t *)indices)[at];
}

static inline int64_t tl_row_start(const tl_sparse_matrix *matrix, int64_t row) {
    return tl_sparse_index(matrix, matrix->row_starts, row);
}

/* The bytes that a product must move, with 32-bit indices. */
static inline double tl_sparse_bytes(const tl_sparse_matrix *matrix) {
    return 8 * (double)(matrix->entries + matrix->rows) + 4 * (double)matrix->columns;
}

typedef struct tl_sparse_task {
    tl_array vector, product;
} tl_sparse_task;

/* Arithmetic on whole arrays of one shape. A formula gives each element a value and a term, as
 * formula.h defines. These operations take no problem struct. */
#define TL_OPERATION_COMBINE "combine" /* result = the values */
#define TL_OPERATION_SUM "sum" /* as "combine" if there is a result; *total = the terms' sum */

#define TL_EACH_FORMULA(X)            \
    X(TL_FORMULA_BLEND)               \
    X(TL_FORMULA_SQUARED_BLEND)       \
    X(TL_FORMULA_ABSOLUTE_BLEND)      \
    X(TL_FORMULA_LARGER)              \
    X(TL_FORMULA_CHOICE)              \
    X(TL_FORMULA_STEP)                \
    X(TL_FORMULA_GROWTH)              \
    X(TL_FORMULA_DOT)                 \
    X(TL_FORMULA_RECIPROCAL)          \
    X(TL_FORMULA_FEASIBLE)            \
    X(TL_FORMULA_DIFFERENCE)          \
    X(TL_FORMULA_RATIO)               \
    X(TL_FORMULA_WEIGHTED_DIFFERENCE) \
    X(TL_FORMULA_WHITENED)            \
    X(TL_FORMULA_TRUSTED)             \
    X(TL_FORMULA_TRANSMITTED)

#define TL_LIST_FORMULA(name) name,
typedef enum tl_formula { TL_EACH_FORMULA(TL_LIST_FORMULA) TL_FORMULAS } tl_formula;

typedef struct tl_vector_task {
    tl_formula formula;
    float alpha, beta;
    tl_array a, b, c; /* those with no data count as 0 */
    tl_array result;  /* may be the same array as a, b or c */
    double *total;    /* on the device */
    /* If this is set, each entry of the first axis gets a total of its own, whose bits do not
     * depend on the other entries. */
    bool sums_frames;
} tl_vector_task;

#endif
