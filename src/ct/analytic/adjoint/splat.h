/* What the fast splatting kernels share: a copy of the volume with the slices innermost,
 * [line][column][depth], and the choice of ray model. projection.h's needs come first. */
#ifndef TL_CT_ANALYTIC_ADJOINT_SPLAT_H
#define TL_CT_ANALYTIC_ADJOINT_SPLAT_H

#include "ct/analytic/adjoint/operations.h"
#include "ct/geometry/projection.h"

enum { TL_SPLAT_LANES = 8 };

typedef struct __attribute__((aligned(16))) tl_lanes {
    float of[TL_SPLAT_LANES];
} tl_lanes;

/* A task, with what it needs of the problem. The pointers are on the kernel's device. */
typedef struct tl_splatting {
    tl_splat_task task;
    tl_rays rays;
    int size, lines, depth, row_groups;
    float center_row, top, drop;
    const tl_direction *directions;
    const tl_edge *edges;
    float *copy;
} tl_splatting;

static inline int tl_splat_groups(int64_t rows) {
    return (int)((rows + TL_SPLAT_LANES - 1) / TL_SPLAT_LANES);
}

static inline int64_t tl_splat_copy_bytes(const tl_splat_problem *problem) {
    const tl_backproject_problem *plane = &problem->plane;
    return (int64_t)sizeof(tl_lanes) * tl_splat_groups(plane->slices) * plane->lines * plane->size;
}

static inline tl_splatting tl_splatting_of(const tl_splat_problem *problem,
                                           const tl_splat_task *task, void *workspace) {
    const tl_splatting made = {*task,
                               problem->plane.rays,
                               problem->plane.size,
                               problem->plane.lines,
                               tl_splat_groups(task->volume.shape[0]) * TL_SPLAT_LANES,
                               tl_splat_groups(task->rows.shape[1]),
                               problem->center_row,
                               problem->top,
                               problem->drop,
                               problem->plane.directions,
                               problem->edges,
                               (float *)workspace};
    return made;
}

/* One group of slices of one pixel. */
TL_KERNEL_INLINE void tl_splat_copy(const tl_splatting *work, int group, int line, int column) {
    const tl_array *volume = &work->task.volume;
    const float *from =
        (const float *)volume->data + line * volume->strides[1] + column * volume->strides[2];
    tl_lanes values;
    for (int lane = 0, slice = group * TL_SPLAT_LANES; lane < TL_SPLAT_LANES; lane++, slice++)
        values.of[lane] = slice < volume->shape[0] ? from[slice * volume->strides[0]] : 0;
    ((tl_lanes *)(work->copy + ((int64_t)line * work->size + column) * work->depth))[group] =
        values;
}

TL_KERNEL_INLINE void tl_splat_copy_line(const tl_splatting *work, int line) {
    for (int group = 0; group < work->depth / TL_SPLAT_LANES; group++)
        for (int column = 0; column < work->size; column++)
            tl_splat_copy(work, group, line, column);
}

/* Does `action(model, is_cone)` with the problem's as constants. The general model serves the rare
 * fans; a cone's cost lies in its rows, so it serves every cone. */
#define TL_SPLAT_DISPATCH(problem, action)                   \
    do {                                                     \
        if ((problem)->is_cone)                              \
            action(TL_RAYS_GENERAL, true);                   \
        else if ((problem)->plane.model == TL_RAYS_PARALLEL) \
            action(TL_RAYS_PARALLEL, false);                 \
        else if ((problem)->plane.model == TL_RAYS_FLAT)     \
            action(TL_RAYS_FLAT, false);                     \
        else if ((problem)->plane.model == TL_RAYS_CURVED)   \
            action(TL_RAYS_CURVED, false);                   \
        else                                                 \
            action(TL_RAYS_GENERAL, false);                  \
    } while (0)

#endif
