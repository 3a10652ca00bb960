/* The rays of a block of 4 x 4 pixels in a group of views: each one's bin, and its two weights.
 *
 * Near the source every ray is traced. Elsewhere only the middle of the block is, and the pixels
 * follow from a series in their offset d from it, which has one form for both detectors:
 *     column = column0 + G (1 - P),    weight = weight0 (1 - 2 P),
 * where G = d . slope, and P = d . growth is the relative growth of the distance to the source. */
#ifndef TL_CPU_BACKPROJECT_TILE_RAYS_H
#define TL_CPU_BACKPROJECT_TILE_RAYS_H

#include "cpu/backproject/tile.h"
#include "cpu/vector.h"

#include "ct/geometry/projection.h"

enum { GROUP = 16 };

typedef struct block {
    _Alignas(64) int bin[GROUP][TL_BLOCK_PIXELS];
    float left[GROUP][TL_BLOCK_PIXELS], right[GROUP][TL_BLOCK_PIXELS];
    int first_pixel, first_view, views;
} block;

/* A block in each lane. */
typedef struct series {
    _Alignas(64) struct { tl_real column, weight, slope_x, slope_y, growth_x, growth_y; } of[GROUP];
} series;

/* Of a block's first pixel, in the slice. */
static inline int line_of(const tl_tile *tile, int index) {
    return tile->first_line + index / (TL_TILE / 4) * 4;
}
static inline int column_of(const tl_tile *tile, int index) {
    return tile->first_column + index % (TL_TILE / 4) * 4;
}

TL_KERNEL_INLINE void keep_hit(const tl_rays *geometry, int columns, tl_hit hit, block *rays,
                               int view, int pixel) {
    const float origin = (float)(geometry->center_column + TL_TILE_MARGIN);
    const tl_real column = tl_near_detector(geometry, columns, hit.column);
    const tl_ints bin = __builtin_convertvector(column + origin, tl_ints);
    const tl_real right = (column - (__builtin_convertvector(bin, tl_real) - origin)) * hit.weight;
    *(tl_ints *)&rays->bin[view][pixel] = bin;
    *(tl_real *)&rays->left[view][pixel] = hit.weight - right;
    *(tl_real *)&rays->right[view][pixel] = right;
}

TL_KERNEL_INLINE void trace_as(tl_ray_model model, const tl_tile *tile, int index, block *rays) {
    const tl_rays geometry = tile->problem->rays;
    const int columns = tile->problem->columns, views = rays->views;
    const float last = (float)(tile->problem->size - 1),
                last_line = (float)(tile->problem->lines - 1);
    const tl_direction *directions = tile->directions + rays->first_view;
    for (int pixel = 0; pixel < TL_BLOCK_PIXELS; pixel += TL_LANES) {
        /* Pixels past the edge of the slice repeat the last one, whose rays are known to be sound.
         */
        const tl_ints pixels = tl_count_from(pixel);
        const tl_real x =
            geometry.left +
            tl_at_most(__builtin_convertvector(column_of(tile, index) + (pixels & 3), tl_real),
                       last);
        const tl_real y =
            geometry.top -
            tl_at_most(__builtin_convertvector(line_of(tile, index) + (pixels >> 2), tl_real),
                       last_line);
        for (int view = 0; view < views; view++) {
            tl_hit hit = tl_project(model, &geometry, directions[view], x, y);
            hit.column -= tl_tile_anchor(tile, rays->first_view + view);
            keep_hit(&geometry, columns, hit, rays, view, pixel);
        }
    }
}

static inline void trace_each(const tl_tile *tile, int index, block *rays) {
    switch (tile->problem->model) {
    case TL_RAYS_PARALLEL: trace_as(TL_RAYS_PARALLEL, tile, index, rays); break;
    case TL_RAYS_FLAT: trace_as(TL_RAYS_FLAT, tile, index, rays); break;
    case TL_RAYS_CURVED: trace_as(TL_RAYS_CURVED, tile, index, rays); break;
    case TL_RAYS_GENERAL: trace_as(TL_RAYS_GENERAL, tile, index, rays); break;
    }
}

/* At L voxels from the source, the terms left out are about scale / L^3 columns and 4 / L^2 of the
 * weight. Both must stay far below the 1e-4 of exact precision. */
static inline bool series_serve(const tl_tile *tile) {
    const tl_backproject_problem *problem = tile->problem;
    if (problem->model != TL_RAYS_FLAT && problem->model != TL_RAYS_CURVED)
        return false;
    const double x = problem->rays.left + tile->first_column + 0.5 * TL_TILE;
    const double y = problem->rays.top - tile->first_line - 0.5 * TL_TILE;
    const double nearest =
        problem->geometry.source_axis_mm / problem->grid.voxel_mm - hypot(x, y) - TL_TILE;
    return nearest > 350 && problem->rays.scale < 2e-5 * nearest * nearest * nearest;
}

/* For the blocks from `index`, one a lane. */
static inline void expand(const tl_tile *tile, int index, const block *rays, series *made) {
    const tl_rays geometry = tile->problem->rays;
    const tl_ints blocks = tl_count_from(index);
    const tl_real x =
        geometry.left +
        (1.5F + __builtin_convertvector(tile->first_column + blocks % (TL_TILE / 4) * 4, tl_real));
    const tl_real y =
        geometry.top -
        (1.5F + __builtin_convertvector(tile->first_line + blocks / (TL_TILE / 4) * 4, tl_real));
    for (int view = 0; view < rays->views; view++) {
        const tl_direction direction = tile->directions[rays->first_view + view];
        const tl_hit hit = geometry.is_curved
                               ? tl_project(TL_RAYS_CURVED, &geometry, direction, x, y)
                               : tl_project(TL_RAYS_FLAT, &geometry, direction, x, y);
        const float cosine = direction.cosine, sine = direction.sine;
        const tl_real across = (x * cosine + y * sine) * hit.weight;
        const tl_real along = (y * cosine + (1.0F - x * sine)) * hit.weight;
        const tl_real sideways = across * (float)geometry.is_curved;
        made->of[view].column = hit.column - tl_tile_anchor(tile, rays->first_view + view);
        made->of[view].weight = hit.weight;
        made->of[view].slope_x = (along * cosine + across * sine) * geometry.scale;
        made->of[view].slope_y = (along * sine - across * cosine) * geometry.scale;
        made->of[view].growth_x = sideways * cosine - along * sine;
        made->of[view].growth_y = sideways * sine + along * cosine;
    }
}

static inline void trace_by_series(const tl_tile *tile, const series *known, int lane,
                                   block *rays) {
    const tl_rays geometry = tile->problem->rays;
    const int columns = tile->problem->columns, views = rays->views;
    for (int view = 0; view < views; view++) {
        const float column = known->of[view].column[lane], weight = known->of[view].weight[lane];
        const float slope_x = known->of[view].slope_x[lane],
                    slope_y = known->of[view].slope_y[lane];
        const float growth_x = known->of[view].growth_x[lane],
                    growth_y = known->of[view].growth_y[lane];
        for (int pixel = 0; pixel < TL_BLOCK_PIXELS; pixel += TL_LANES) {
            const tl_real dx = __builtin_convertvector(tl_count_from(0) & 3, tl_real) - 1.5F;
            const tl_real dy = 1.5F - __builtin_convertvector(tl_count_from(pixel) >> 2, tl_real);
            const tl_real rest = 1.0F - dx * growth_x - dy * growth_y;
            const tl_hit hit = {column + (dx * slope_x + dy * slope_y) * rest,
                                .weight = (rest + rest) * weight - weight};
            keep_hit(&geometry, columns, hit, rays, view, pixel);
        }
    }
}

#endif
