/* One tile of a back-projection: the part that is compiled once for each instruction set. */
#ifndef TL_CPU_BACKPROJECT_TILE_H
#define TL_CPU_BACKPROJECT_TILE_H

#include "ct/analytic/hierarchical/anchors.h"

/* A tile's pixels are numbered by 4 x 4 blocks, line by line within a block and from block to
 * block. */
enum { TL_TILE = 32, TL_TILE_PIXELS = TL_TILE * TL_TILE, TL_BLOCK_PIXELS = 16 };
enum { TL_TILE_MAX_VECTORS = 8, TL_TILE_MARGIN = 16 };

static inline int tl_tile_pixel(int line, int column) {
    return (line / 4 * (TL_TILE / 4) + column / 4) * TL_BLOCK_PIXELS + line % 4 * 4 + column % 4;
}

typedef struct tl_tile {
    const tl_backproject_problem *problem;
    const tl_direction *directions;
    int views, width; /* slices worked on together */
    int first_line, first_column;
    /* A view has `bins`: TL_TILE_MARGIN zeros, the detector's columns and as many zeros again.
     * With slices in the lanes, `packed` is [view][bin][width] and `sums` is [pixel][width].
     * With pixels in the lanes, they are [view][width][bin] and [width][pixel]. */
    const float *packed;
    int bins;
    float *sums;
    const tl_anchor *anchors; /* for merged views, whose bins count from one: [view], or NULL */
} tl_tile;

/* The columns to take from a view's hits. */
static inline float tl_tile_anchor(const tl_tile *tile, int view) {
    return tile->anchors ? tile->anchors[view].column : 0;
}

/* Lays one view of the tile's slices out in `packed`, as the tile describes. */
void tl_tile_pack_view(const tl_tile *tile, bool slices_in_lanes, const tl_array *filtered,
                       int view, float *packed);

/* Writes the sums to the tile's slices. */
void tl_tile_store(const tl_tile *tile, bool slices_in_lanes, const tl_array *volume, bool adds);

typedef void tl_tile_kernel(const tl_tile *tile);

/* `width` is a multiple of the lanes, up to TL_TILE_MAX_VECTORS times. */
tl_tile_kernel tl_tile_slices_baseline, tl_tile_slices_avx2, tl_tile_slices_avx512;
tl_tile_kernel tl_tile_pixels_baseline, tl_tile_pixels_avx2, tl_tile_pixels_avx512;

#endif
