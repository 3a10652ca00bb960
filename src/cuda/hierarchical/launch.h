/* What the GPU's hierarchical kernels are handed, and their launchers. A run of views is merged for
 * a group of blocks at a time, and each block gets an image for each of its merged views. */
#ifndef TL_CUDA_HIERARCHICAL_LAUNCH_H
#define TL_CUDA_HIERARCHICAL_LAUNCH_H

#include "cuda/cone/launch.h"

/* How one view gets into one block's merged views. A warp reads it with a word for each lane, and
 * the zeros let each lane pair its word with the one before. */
typedef struct __attribute__((aligned(16))) tl_shift_record {
    float across[TL_SHIFT_TAPS], zeros[2], down[TL_SHIFT_TAPS], zero;
    float shares[TL_MERGE_TAPS];
    int column, row; /* the first taps of the image's first sample, among the task's samples */
    int slot;        /* of the first of its merged views in the run */
    int padding[4];
} tl_shift_record;

/* The cells that a warp of the tensor kernel makes. */
enum { TL_MERGE_TILE_COLUMNS = 15, TL_MERGE_TILE_ROWS = 28 };

/* Halves are [view][row][load of 8 columns]. Each row starts with loads of zeros, and each view
 * with rows of zeros, as many as a tile spans. The same margin follows the last view. */
enum { TL_MARGIN_LOADS = 4, TL_MARGIN_ROWS = 41 };
#define TL_ROW_LOADS(columns) (((columns) + 7) / 8 + TL_MARGIN_LOADS)
#define TL_VIEW_ROWS(rows) ((rows) + TL_MARGIN_ROWS)

typedef struct tl_merge_pass {
    /* Back-projects the group. Its views are the merged ones, and its detector is an image. Its
     * `filtered` has the run's views, and its `packed.memory` the images. */
    tl_cone_pass cone;
    tl_blocks blocks;
    int is_fan, count; /* of blocks in the group */
    int first_line;    /* of the group, in the whole grid */
    int first_row;     /* of the samples, from the center row */
    int width, height; /* of an image */
    int fills_depth;   /* an image serves all slices of its block, and not just the task's */
    /* The run's part of the tables, on the device. */
    const tl_cone_view *views, *merged;
    const tl_merge_shares *shares;
    tl_shift_record *records; /* [block][view] */
    tl_patch *patches;        /* [block][merged view, and then all of them], in the image */
    void *halves;             /* the run's views, for the tensor kernel */
    int row_loads, view_rows;
} tl_merge_pass;

#ifdef __cplusplus
extern "C" {
#endif

/* Fills in the records, the patches and the cone pass's origins. */
cudaError_t tl_launch_merge_shifts(const tl_merge_pass *pass, cudaStream_t stream);

/* Images are float32 [row][column]. The second call back-projects them. */
cudaError_t tl_launch_merge_floats(const tl_merge_pass *pass, cudaStream_t stream);
cudaError_t tl_launch_backproject_floats(const tl_merge_pass *pass, cudaStream_t stream);

/* Makes the halves, and sets the peaks of all merged views to `gain` times that of the samples. */
cudaError_t tl_launch_merge_halves(const tl_merge_pass *pass, float gain, cudaStream_t stream);
/* Images are the cells of cells.cuh, [column][row]. */
cudaError_t tl_launch_merge_cells(const tl_merge_pass *pass, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
