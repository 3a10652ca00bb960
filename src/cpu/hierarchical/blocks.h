/* What the CPU's hierarchical kernels share: the loop over runs and blocks, and a block's shifts.
 */
#ifndef TL_CPU_HIERARCHICAL_BLOCKS_H
#define TL_CPU_HIERARCHICAL_BLOCKS_H

#include "cpu/backproject/tile.h"
#include "cpu/cone/tile.h"
#include "cpu/hierarchical/merge.h"
#include "ct/analytic/hierarchical/anchors.h"

/* A kernel's `detail`. It has the tile of its beam. */
typedef struct tl_merged_variant {
    int lanes;
    tl_merge_function *merge;
    tl_cone_tile_function *cone_tile;
    tl_tile_kernel *fan_tile;
} tl_merged_variant;

const char *tl_merged_declines(const tl_instance *instance);
double tl_merged_seconds(const tl_instance *instance, const tl_backproject_problem *plane,
                         int slices, int views);

/* In a file that has the functions `estimate`, `footprint` and `run`. */
#define TL_MERGED_KERNEL(beam, BEAM, isa, lanes, tile)                                     \
    const tl_kernel tl_cpu_merged_##beam##_##isa = {                                       \
        .info = {TL_OPERATION_MERGED_##BEAM, "cpu-merged-" #beam "-" #isa, TL_PATH_GLOBAL, \
                 TL_PRECISION_EXACT},                                                      \
        .detail = &(const tl_merged_variant){lanes, tl_merge_##beam##_##isa, tile},        \
        .declines = tl_merged_declines,                                                    \
        .estimate = estimate,                                                              \
        .footprint = footprint,                                                            \
        .run = run}

/* One block, for one run of views. */
typedef struct tl_block_work {
    const tl_cone_problem *problem;
    const void *context;
    tl_merge_run run;
    tl_cone_task task; /* its volume has only the block's slices */
    int column, line;  /* of the block's first voxel */
    tl_patch patch;    /* for all merged views; in a cone beam it starts at an even row */
    tl_anchor anchors[TL_CPU_MERGED_VIEWS];
    bool are_empty[TL_CPU_MERGED_VIEWS];
    const tl_shift *shifts;
    int views;  /* of those */
    float *own; /* the thread's memory */
} tl_block_work;

typedef struct tl_block_loop {
    const tl_instance *instance;
    const tl_cone_problem *problem;
    int64_t own_floats;
    void (*backproject)(const tl_block_work *work);
    const void *context;
} tl_block_loop;

/* The loop takes so much from the start of the workspace. */
int64_t tl_block_loop_bytes(const tl_block_loop *loop);

/* A fan beam's task has no more slices than are done together. */
tl_status tl_block_loop_run(const tl_block_loop *loop, const tl_cone_task *task, tl_error *error);

#endif
