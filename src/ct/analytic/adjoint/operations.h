/* The operations that transpose filtered back-projection. The filter's convolution is symmetric, so
 * between these two the filter operation itself serves. */
#ifndef TL_CT_ANALYTIC_ADJOINT_OPERATIONS_H
#define TL_CT_ANALYTIC_ADJOINT_OPERATIONS_H

#include "ct/analytic/helix/operations.h"
#include "ct/operations.h"

/* The transpose of TL_OPERATION_BACKPROJECT, and of TL_OPERATION_CONE on a circle: each voxel goes
 * to the samples that it would be interpolated from, with the same weights. */
#define TL_OPERATION_SPLAT "splat"

/* A point is seen beyond the edge's column if across * cosine > along * sine. */
typedef tl_direction tl_edge;

typedef struct tl_splat_problem {
    tl_backproject_problem plane; /* its slices are the most in a task */
    bool is_cone;
    /* In cone beam, a voxel is seen in row center_row + (top + slice * drop) * tl_hit.nearness. */
    float center_row, top, drop;
    tl_edge *edges; /* on the host: the rays to the columns from -1 to `columns` */
} tl_splat_problem;

typedef struct tl_splat_task {
    tl_array volume;
    tl_array rows; /* [view][row][column] */
    int first_view;
    bool has_same_volume; /* as the task before, so a kernel's own copy still holds */
} tl_splat_task;

/* Takes a validated geometry, whose angles it borrows. Free it whether or not this succeeds. */
tl_status tl_splat_problem_make(tl_splat_problem *problem, const tl_ct_geometry *geometry,
                                const tl_ct_grid *grid, tl_error *error);
void tl_splat_problem_free(tl_splat_problem *problem);

/* The transpose of what TL_OPERATION_FILTER does before it convolves: the shift, the weights and
 * the padding. Its problem is that operation's. */
#define TL_OPERATION_FOLD "fold"

typedef struct tl_fold_task {
    tl_array padded; /* [view][row][pad + columns + pad] */
    /* What was convolved. The filter repairs what is not finite, and this brings it back. */
    tl_array unfiltered;
    tl_array rows;
    int first_view;
} tl_fold_task;

/* The transpose of TL_OPERATION_HELIX, with that operation's problem and task. It overwrites all of
 * `filtered`, and ignores `adds` and `progress`. */
#define TL_OPERATION_HELIX_SPLAT "helix-splat"

/* The transpose of TL_OPERATION_REBIN, with that operation's problem. */
#define TL_OPERATION_UNBIN "unbin"

typedef struct tl_unbin_task {
    tl_rebin_task rebin; /* `to` is read, and `from`, which has all views, is written */
    bool adds;
} tl_unbin_task;

#endif
