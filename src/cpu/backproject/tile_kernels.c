/* Back-projecting one tile with vector instructions. Compiled for each instruction set, TL_ISA.
 *
 * For a block of 4 x 4 pixels and a group of views, one pass finds each ray's bin and its two
 * weights, and a second adds the samples up. The few bins that a block sees stay in L1.
 *  - With slices in the lanes, the first pass is shared by up to 8 vectors of slices and the second
 *    is contiguous loads and multiply-adds. The loads limit it.
 *  - With pixels in the lanes, for a few slices, neighboring pixels see neighboring bins, so one
 * load and a permutation stand in for a gather. Both passes take about as long. */
#include "cpu/backproject/tile_rays.h"

TL_KERNEL_INLINE void add_vectors(const tl_tile *tile, const block *rays, const int vectors) {
    const int64_t view_vectors = (int64_t)tile->bins * vectors;
    const tl_real *first = (const tl_real *)tile->packed + rays->first_view * view_vectors;
    tl_real *sums = (tl_real *)tile->sums + rays->first_pixel * vectors;
    const int views = rays->views;
    for (int pixel = 0; pixel < TL_BLOCK_PIXELS; pixel++, sums += vectors) {
        tl_real sum[TL_TILE_MAX_VECTORS];
        for (int i = 0; i < vectors; i++)
            sum[i] = sums[i];
        const tl_real *samples = first;
        for (int view = 0; view < views; view++, samples += view_vectors) {
            const tl_real *at = samples + (int64_t)rays->bin[view][pixel] * vectors;
            const float left = rays->left[view][pixel], right = rays->right[view][pixel];
            for (int i = 0; i < vectors; i++)
                sum[i] += left * at[i];
            for (int i = 0; i < vectors; i++)
                sum[i] += right * at[vectors + i];
        }
        for (int i = 0; i < vectors; i++)
            sums[i] = sum[i];
    }
}

static void add_slices(const tl_tile *tile, const block *rays) {
    switch (tile->width / TL_LANES) {
    case 1: add_vectors(tile, rays, 1); break;
    case 2: add_vectors(tile, rays, 2); break;
    case 3: add_vectors(tile, rays, 3); break;
    case 4: add_vectors(tile, rays, 4); break;
    case 5: add_vectors(tile, rays, 5); break;
    case 6: add_vectors(tile, rays, 6); break;
    case 7: add_vectors(tile, rays, 7); break;
    default: add_vectors(tile, rays, TL_TILE_MAX_VECTORS); break;
    }
}

TL_KERNEL_INLINE void fetch(const float *samples, const int *bins, tl_real *left, tl_real *right) {
#if TL_LANES > 4
    const int first = bins[TL_LANES == 16 ? 5 : 1] - (TL_LANES / 2 - 1); /* round an inner pixel */
    const tl_ints indices = *(const tl_ints *)bins - first;
    if (__builtin_expect(tl_can_pick(indices), 1)) {
        *left = tl_pick(*(const tl_real *)(samples + first), indices);
        *right = tl_pick(*(const tl_real *)(samples + first + 1), indices);
        return;
    }
#endif
    *left = tl_lanes_at(samples, bins);
    *right = tl_lanes_at(samples + 1, bins);
}

static void add_pixels(const tl_tile *tile, const block *rays) {
    const int64_t view_floats = (int64_t)tile->bins * tile->width;
    const int views = rays->views;
    for (int slice = 0; slice < tile->width; slice++)
        for (int pixel = 0; pixel < TL_BLOCK_PIXELS; pixel += TL_LANES) {
            const float *samples =
                tile->packed + rays->first_view * view_floats + slice * tile->bins;
            tl_real from_left = {0}, from_right = {0}, left, right;
            for (int view = 0; view < views; view++, samples += view_floats) {
                fetch(samples, &rays->bin[view][pixel], &left, &right);
                from_left += *(const tl_real *)&rays->left[view][pixel] * left;
                from_right += *(const tl_real *)&rays->right[view][pixel] * right;
            }
            *(tl_real *)&tile->sums[slice * TL_TILE_PIXELS + rays->first_pixel + pixel] +=
                from_left + from_right;
        }
}

static void sweep(const tl_tile *tile, void (*add)(const tl_tile *, const block *)) {
    const bool has_series = series_serve(tile);
    block rays;
    series expansions;
    memset(tile->sums, 0, sizeof(float) * TL_TILE_PIXELS * tile->width);
    for (rays.first_view = 0; rays.first_view < tile->views; rays.first_view += GROUP) {
        rays.views = tile->views - rays.first_view < GROUP ? tile->views - rays.first_view : GROUP;
        for (int index = 0; index < TL_TILE_PIXELS / TL_BLOCK_PIXELS; index++) {
            if (has_series && index % TL_LANES == 0)
                expand(tile, index, &rays, &expansions);
            if (line_of(tile, index) >= tile->problem->lines ||
                column_of(tile, index) >= tile->problem->size)
                continue;
            rays.first_pixel = index * TL_BLOCK_PIXELS;
            if (has_series)
                trace_by_series(tile, &expansions, index % TL_LANES, &rays);
            else
                trace_each(tile, index, &rays);
            add(tile, &rays);
        }
    }
}

void TL_FOR_ISA(tl_tile_slices)(const tl_tile *tile) {
    sweep(tile, add_slices);
}

void TL_FOR_ISA(tl_tile_pixels)(const tl_tile *tile) {
    sweep(tile, add_pixels);
}
