/* Cone-beam back-projection of one tile of voxels, compiled for each instruction set. */
#ifndef TL_CPU_CONE_TILE_H
#define TL_CPU_CONE_TILE_H

#include "ct/analytic/hierarchical/anchors.h"

enum { TL_CONE_TILE_COLUMNS = 16, TL_CONE_TILE_LINES = 4, TL_CONE_TILE_SLICES = 64 };

/* Zeros before and after each run of packed samples: two of the widest vectors. */
enum { TL_CONE_MARGIN = 32 };

/* Packed samples are [slot][a column of zeros, the columns, two of zeros][even rows, odd rows][the
 * margin, the pairs of rows], and then one more margin. Rows count from the center row. */
typedef struct tl_cone_tile {
    const tl_cone_problem *problem;
    const tl_cone_task *task;
    const float *packed;
    int column, line, slice; /* its first voxel in the task's volume */
    /* For merged views, whose samples count from an anchor: [slot], or NULL. */
    const tl_anchor *anchors;
    const bool *are_empty;
} tl_cone_tile;

/* The floats from one run of packed samples to the next. */
static inline int tl_cone_run_floats(int64_t rows) {
    return (int)(TL_CONE_MARGIN + rows / 2 + 1);
}

static inline int tl_cone_top_row(const tl_cone_problem *problem, const tl_cone_task *task) {
    return task->first_row - problem->center_row;
}

int64_t tl_cone_packed_floats(const tl_cone_problem *problem);
void tl_cone_pack(const tl_cone_problem *problem, const tl_cone_task *task, float *packed,
                  int threads);

typedef void tl_cone_tile_function(const tl_cone_tile *tile);
tl_cone_tile_function tl_cone_tile_baseline, tl_cone_tile_avx2, tl_cone_tile_avx512;

#endif
