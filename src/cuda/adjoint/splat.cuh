/* Splatting, written as a gather.
 *
 * The voxels that reach a column lie in the wedge between the rays to its two neighbors. A thread
 * walks that wedge across the slice, for TL_SPLAT_LANES detector rows at once. The copy of the
 * volume has the slices innermost, so those loads are adjacent at every angle. */
#ifndef TL_CUDA_SPLAT_CUH
#define TL_CUDA_SPLAT_CUH

#include "cuda/backproject/backproject.cuh"

#include "ct/analytic/adjoint/splat.h"

/* One side of an edge: the pixels where per_column * column + per_line * line + level >= 0. */
typedef struct tl_side {
    float per_column, per_line, level;
} tl_side;

TL_KERNEL_INLINE tl_side tl_side_of(tl_ray_model model, const tl_rays *rays, tl_direction view,
                                    tl_edge edge, float sign) {
    const float spread = model == TL_RAYS_PARALLEL ? 0 : edge.sine;
    const float per_x = sign * (view.cosine * edge.cosine + view.sine * spread);
    const float per_y = sign * (view.sine * edge.cosine - view.cosine * spread);
    const tl_side side = {per_x, -per_y, per_x * rays->left + per_y * rays->top - sign * edge.sine};
    return side;
}

/* At step `major` of the walk, the side ends at minor = start + major * slope. */
typedef struct tl_limit {
    float start, slope;
    bool is_lower;
} tl_limit;

TL_KERNEL_INLINE tl_limit tl_limit_of(tl_side side, bool walks_lines) {
    const float minor = walks_lines ? side.per_column : side.per_line;
    const float inverse = -1 / (minor != 0 ? minor : 1e-20F);
    const tl_limit limit = {side.level * inverse,
                            (walks_lines ? side.per_line : side.per_column) * inverse, minor >= 0};
    return limit;
}

TL_KERNEL_INLINE void tl_narrow(tl_limit limit, int major, float *low, float *high) {
    const float end = limit.start + (float)major * limit.slope;
    *low = limit.is_lower && end > *low ? end : *low;
    *high = !limit.is_lower && end < *high ? end : *high;
}

/* What the slices of one pixel give to one row of a cone beam. */
TL_KERNEL_INLINE float tl_splat_slices(const tl_splatting *work, const float *slices, int row,
                                       float nearness) {
    const int count = (int)work->task.volume.shape[0];
    const float start = work->center_row - (float)row + work->top * nearness;
    const float step = work->drop * nearness, before = (-1 - start) * tl_reciprocal(step);
    float sum = 0;
    for (int slice = (int)tl_at_most(tl_at_least(before + 1, 0), (float)count); slice < count;
         slice++) {
        const float distance = start + (float)slice * step;
        if (distance >= 1)
            break;
        sum += (1 - fabsf(distance)) * slices[slice];
    }
    return sum;
}

/* `model` and `is_cone` must be constants. */
TL_KERNEL_INLINE void tl_splat(tl_ray_model model, bool is_cone, const tl_splatting *work, int view,
                               int group, int column) {
    const tl_rays *rays = &work->rays;
    const tl_direction turn = work->directions[work->task.first_view + view];
    const tl_side before = tl_side_of(model, rays, turn, work->edges[column], 1);
    const tl_side after = tl_side_of(model, rays, turn, work->edges[column + 2], -1);
    const bool walks_lines =
        fabsf(before.per_column - after.per_column) > fabsf(before.per_line - after.per_line);
    const tl_limit first = tl_limit_of(before, walks_lines), last = tl_limit_of(after, walks_lines);
    const float here = (float)(column - rays->center_column);
    tl_lanes sums = {{0}};
    const int majors = walks_lines ? work->lines : work->size,
              minors = walks_lines ? work->size : work->lines;
    for (int major = 0; major < majors; major++) {
        float low = -0.5F, high = (float)minors - 0.5F;
        tl_narrow(first, major, &low, &high);
        tl_narrow(last, major, &low, &high);
        for (int minor = low < high ? (int)(low + 1) : minors + 1; (float)minor < high; minor++) {
            const int line = walks_lines ? major : minor, across = walks_lines ? minor : major;
            const tl_hit hit =
                tl_project(model, rays, turn, rays->left + (float)across, rays->top - (float)line);
            const float weight = hit.weight * tl_at_least(1 - fabsf(hit.column - here), 0);
            const float *slices = work->copy + ((int64_t)line * work->size + across) * work->depth;
            tl_lanes values = ((const tl_lanes *)slices)[is_cone ? 0 : group];
            for (int lane = 0; is_cone && lane < TL_SPLAT_LANES; lane++)
                values.of[lane] =
                    tl_splat_slices(work, slices, group * TL_SPLAT_LANES + lane, hit.nearness);
            for (int lane = 0; lane < TL_SPLAT_LANES; lane++)
                sums.of[lane] += weight * values.of[lane];
        }
    }
    const tl_array *rows = &work->task.rows;
    float *to = (float *)rows->data + view * rows->strides[0] + column * rows->strides[2];
    for (int lane = 0, row = group * TL_SPLAT_LANES; lane < TL_SPLAT_LANES; lane++, row++)
        if (row < rows->shape[1])
            to[row * rows->strides[1]] = sums.of[lane];
}

#endif
