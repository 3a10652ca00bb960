/* The rows in which a parallel view of a helix sees a column of voxels, and their weights. Shared
 * by C and CUDA: the including file defines a scalar tl_real, as for sight.h. */
#ifndef TL_CT_ANALYTIC_ADJOINT_TRACK_H
#define TL_CT_ANALYTIC_ADJOINT_TRACK_H

#include "ct/analytic/adjoint/operations.h"
#include "ct/analytic/helix/sight.h"

/* Rows count from the middle one, and slices from the task's first. */
typedef struct tl_track {
    float top, drop;   /* the first slice's row, and on to the next's */
    float edge, slope; /* the weight's rise in the middle row, and its fall for each row */
} tl_track;

TL_KERNEL_INLINE tl_sight tl_sight_of_pixel(const tl_helix_problem *problem, tl_direction direction,
                                            int line, int column) {
    return tl_sight_of(&problem->rays, direction, problem->rays.left + (float)column,
                       problem->rays.top - (float)line);
}

/* The view must be one of the problem's. */
TL_KERNEL_INLINE tl_track tl_track_of(const tl_helix_problem *problem, const tl_sight *sight,
                                      int half, int direction, int first_slice) {
    const float lag = half & 1 ? -sight->lag : sight->lag;
    const float drop = half & 1 ? sight->drops[1] : sight->drops[0];
    const int whole = (int)lag - (lag < 0);
    const float *depths =
        problem->depths + (problem->lead + half * problem->half_turn + direction + whole);
    const float below =
        (float)first_slice - depths[0] - (lag - (float)whole) * (depths[1] - depths[0]);
    const tl_track track = {problem->rays.level_row + below * drop, drop, problem->rays.edge,
                            problem->rays.edge * tl_reciprocal(sight->aperture)};
    return track;
}

TL_KERNEL_INLINE float tl_track_row(tl_track track, int slice) {
    return track.top + (float)slice * track.drop;
}

TL_KERNEL_INLINE float tl_track_weight(tl_track track, float row) {
    const float rise = tl_at_most(tl_at_least(track.edge - fabsf(row) * track.slope, 0), 1);
    return rise * rise * (3 - 2 * rise);
}

/* The first slice that is seen below a row, or `count` if none of so many is. */
TL_KERNEL_INLINE int tl_track_slice_after(tl_track track, float row, int count) {
    const float slice = (row - track.top) * tl_reciprocal(track.drop) + 1;
    return (int)tl_at_most(tl_at_least(slice, 0), (float)count);
}

#endif
