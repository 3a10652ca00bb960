/* The rays of every geometry in one form, and their paths through the volume. Shared by C and CUDA.
 *
 * Points are in voxels along the axes column (0), line (1) and slice (2), from the voxel whose
 * indices are half the extents. A ray is a direction d and a moment m, such that p x d = m for each
 * point p on it. Unlike a source and a direction, that keeps float32 accurate however far away the
 * source is, and it describes parallel beams too. */
#ifndef TL_CT_PROJECTOR_RAYS_H
#define TL_CT_PROJECTOR_RAYS_H

#include "core/element.h"
#include <math.h>
#include <stdbool.h>

typedef struct tl_line {
    float direction[3], moment[3];
} tl_line;

/* (column - center_column, 1) if the detector is flat; an arc bends both. */
typedef struct tl_column {
    float across, ahead;
} tl_column;

/* A ray is fixed + ahead * column.ahead + across * column.across + down * (row - center_row).
 * `fixed` leads from a flying focal spot to the center of a curved detector, and is otherwise 0. */
typedef struct __attribute__((aligned(16))) tl_view {
    /* sight[i] . (p, 1) are the three factors of a multiple of the ray through
     * p, in the order across, down, ahead. They leave out `fixed`. */
    float sight[3][4];
    tl_line ahead, across, down, fixed;
    float source[3];
    unsigned axes; /* a bit for each axis that may lead one of its rays */
    /* That spot from that center: across and ahead in radii of the arc, down in rows, and last the
     * length of the first two. */
    float spot_across, spot_ahead, spot_down, spot_length;
} tl_view;

/* What all views share. */
typedef struct tl_scene {
    int extents[3]; /* of the volume */
    int rows, columns;
    float center_row, center_column;
    float bend_rad; /* between the columns of a curved detector; otherwise 0 */
    /* No ray is longer than sqrt(3) of this between two planes. It is a voxel's width, unless rays
     * cross thick slices steeply. */
    float unit_mm;
    float level_square, up_square; /* of a voxel's width and height, in that unit */
    bool has_source;               /* rays begin there */
    bool is_cone;                  /* otherwise all slices have the same rays, which lie in them */
} tl_scene;

/* The axes of the planes that a ray led by `axis` crosses. */
TL_KERNEL_INLINE int tl_side_axis(int axis) {
    return axis == 0 ? 1 : 0;
}
TL_KERNEL_INLINE int tl_up_axis(int axis) {
    return axis == 2 ? 1 : 2;
}

/* Each step is fused, so that all devices get the same bits and agree on the leading axis. */
TL_KERNEL_INLINE tl_line tl_line_of(const tl_view *view, tl_column column, float down) {
    tl_line line;
    for (int i = 0; i < 3; i++) {
        line.direction[i] =
            fmaf(down, view->down.direction[i],
                 fmaf(column.across, view->across.direction[i],
                      fmaf(column.ahead, view->ahead.direction[i], view->fixed.direction[i])));
        line.moment[i] = view->fixed.moment[i] + down * view->down.moment[i] +
                         column.across * view->across.moment[i] +
                         column.ahead * view->ahead.moment[i];
    }
    return line;
}

/* The axis along which a ray moves fastest. */
TL_KERNEL_INLINE int tl_leading_axis(const tl_line *line) {
    const float *d = line->direction;
    const int level = fabsf(d[0]) > fabsf(d[1]) ? 0 : 1;
    return fabsf(d[2]) > fabsf(d[0]) && fabsf(d[2]) > fabsf(d[1]) ? 2 : level;
}

/* A ray crosses plane n of `axis` at (this + n * direction[other]) / direction[axis] of `other`. */
TL_KERNEL_INLINE float tl_crossing(const tl_line *line, int axis, int other) {
    const float moment = line->moment[3 - axis - other];
    return other == (axis + 1) % 3 ? -moment : moment;
}

/* A ray's length between two planes of its leading axis, in mm. */
TL_KERNEL_INLINE float tl_stride_mm(const tl_scene *scene, const tl_line *line) {
    const float x = fabsf(line->direction[0]), y = fabsf(line->direction[1]);
    const float z = fabsf(line->direction[2]), level = x > y ? x : y;
    return scene->unit_mm *
           sqrtf(scene->level_square * (x * x + y * y) + scene->up_square * z * z) /
           (level > z ? level : z);
}

/* In the planes from `first` to before `end`, a ray is at side + plane * side_slope, and likewise
 * for up. That is nowhere more than a voxel and a rounding error outside the volume. */
typedef struct tl_walk {
    float side, side_slope, up, up_slope;
    int first, end;
} tl_walk;

/* Narrows the planes to those in which start + plane * slope is within a voxel of the volume. */
TL_KERNEL_INLINE void tl_clip(float start, float slope, int extent, float *first, float *last) {
    const int below = -1 - extent / 2, above = extent + below + 1;
    const float inverse = 1 / (fabsf(slope) > 1e-12F ? slope : 1e-12F);
    const float enters = ((float)(inverse > 0 ? below : above) - start) * inverse;
    const float leaves = ((float)(inverse > 0 ? above : below) - start) * inverse;
    *first = enters > *first ? enters : *first;
    *last = leaves < *last ? leaves : *last;
}

/* `axis` leads the line. Without `clips_up`, the volume counts as endless that way. */
TL_KERNEL_INLINE tl_walk tl_walk_of(const tl_scene *scene, const tl_view *view, const tl_line *line,
                                    int axis, bool clips_up) {
    const int side = tl_side_axis(axis), up = tl_up_axis(axis);
    const int lowest = -(scene->extents[axis] / 2);
    const float lead = line->direction[axis];
    tl_walk walk = {tl_crossing(line, axis, side) / lead,
                    line->direction[side] / lead,
                    tl_crossing(line, axis, up) / lead,
                    line->direction[up] / lead,
                    0,
                    0};
    float first = (float)lowest, last = (float)(lowest + scene->extents[axis] - 1);
    if (scene->has_source && lead > 0 && view->source[axis] >= first)
        first = floorf(view->source[axis]) + 1;
    if (scene->has_source && lead < 0 && view->source[axis] <= last)
        last = ceilf(view->source[axis]) - 1;
    tl_clip(walk.side, walk.side_slope, scene->extents[side], &first, &last);
    if (clips_up)
        tl_clip(walk.up, walk.up_slope, scene->extents[up], &first, &last);
    if (first <= last) {
        walk.first = (int)ceilf(first);
        walk.end = (int)floorf(last) + 1;
    }
    return walk;
}

#endif
