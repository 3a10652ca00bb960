/* Helical back-projection of one tile of voxels, compiled for each instruction set. */
#ifndef TL_CPU_HELIX_TILE_H
#define TL_CPU_HELIX_TILE_H

#include "ct/analytic/helix/operations.h"

enum { TL_HELIX_TILE_COLUMNS = 16, TL_HELIX_TILE_LINES = 4, TL_HELIX_TILE_SLICES = 64 };

/* Zeros before and after all the packed samples: two of the widest vectors. */
enum { TL_HELIX_PADDING = 32 };

/* Packed samples are [slot][a column of zeros, the columns, two of zeros][even rows, odd rows][the
 * pairs of rows]. Rows count from the top of the margin, and odd halves are mirrored. */
typedef struct tl_helix_tile {
    const tl_helix_problem *problem;
    const tl_helix_task *task;
    const float *packed;
    int column, line;
    int slice; /* in the whole grid, and a multiple of the tile's height */
} tl_helix_tile;

/* The floats from one run of packed samples to the next. */
static inline int tl_helix_run_floats(const tl_helix_problem *problem) {
    return (problem->rows + 1) / 2 + tl_helix_margin(problem);
}

typedef void tl_helix_tile_function(const tl_helix_tile *tile);
tl_helix_tile_function tl_helix_tile_baseline, tl_helix_tile_avx2, tl_helix_tile_avx512;

#endif
