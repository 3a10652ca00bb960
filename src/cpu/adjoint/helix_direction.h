/* Splatting a volume into one direction of a helix, compiled for each instruction set. */
#ifndef TL_CPU_ADJOINT_HELIX_DIRECTION_H
#define TL_CPU_ADJOINT_HELIX_DIRECTION_H

#include "cpu/scalar.h"

#include "ct/analytic/adjoint/splat.h"
#include "ct/analytic/adjoint/track.h"

/* The sum of the values and the part of it for the next row: for the left column, then the right.
 */
typedef float tl_cell __attribute__((vector_size(16)));

/* The slices of one pixel that a half sees. */
typedef struct tl_seen_slices {
    tl_track track;
    int first, end;
} tl_seen_slices;

/* A thread's own memory. */
typedef struct tl_splat_scratch {
    tl_cell *frame;
    float *shares;        /* [depth]: the sums of the weights, and then the voxels over them */
    float *weights;       /* [half][depth] */
    float *parts;         /* [depth][2]: the first half of a cell */
    int *rows;            /* [depth] */
    tl_seen_slices *seen; /* [half] */
} tl_splat_scratch;

static inline int64_t tl_half_cells(const tl_helix_problem *problem) {
    return (problem->rays.columns + (int64_t)1) * problem->rows;
}

typedef struct tl_helix_splatting {
    const tl_helix_problem *problem;
    const tl_helix_task *task;
    tl_splatting volume; /* only what tl_splat_copy() needs */
} tl_helix_splatting;

/* `index` counts the pass's directions. */
typedef void tl_direction_splatter(const tl_helix_splatting *work, const tl_splat_scratch *own,
                                   int index);
tl_direction_splatter tl_splat_direction_baseline, tl_splat_direction_avx2,
    tl_splat_direction_avx512;

#endif
