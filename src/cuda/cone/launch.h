/* What the GPU's cone-beam kernels are handed, and their launchers. A task is one pass: it packs
 * its samples, and its views travel in the kernel's arguments. */
#ifndef TL_CUDA_CONE_LAUNCH_H
#define TL_CUDA_CONE_LAUNCH_H

#include "ct/analytic/hierarchical/anchors.h"
#include "cuda/backproject/launch.h"

enum { TL_CONE_VIEWS = TL_MOST_MERGED_VIEWS };

/* A block of the shared kernel, or of the bulk kernel, is TL_BLOCK_SIDE squared by so many slices.
 */
enum { TL_CONE_DEPTH = 32, TL_BULK_DEPTH = 64 };
/* Its shared memory holds a head, and four views' windows. Bulk copies bring 8 columns of one. */
enum { TL_CONE_HEAD_BYTES = 32 * TL_CONE_VIEWS + 256, TL_CONE_WINDOWS = 4, TL_BULK_COLUMNS = 8 };

typedef struct tl_cone_pass {
    /* Its views are slots, and `filtered` is the first part's. In `packed`, a peak is a slot's, and
     * a window is window_rows columns wide. */
    tl_pass plane;
    int64_t part_stride;
    int parts, quarter_turn;
    int rows, first_slice;
    int top_row; /* the first of the samples, from the center row */
    float row_fraction;
    int height; /* of the texture; or of a window, in cells */
    int window_bytes;
    /* For merged views, else NULL. Each block of the hierarchy then has cells of its own that are
     * packed already, and these are added to its hits: [block][slot]. */
    tl_anchor *origins;
} tl_cone_pass;

typedef struct tl_cone_views {
    tl_cone_view of[TL_CONE_VIEWS];
} tl_cone_views;

/* Rows of packed cells: one before the first, and an even number. */
#define TL_CONE_CELL_ROWS(rows) (((rows) + 2) / 2 * 2)

typedef cudaError_t tl_cone_launcher(const tl_cone_pass *pass, const tl_cone_views *views,
                                     const tl_device *device, cudaStream_t stream);

#ifdef __cplusplus
extern "C" {
#endif

/* All but `plane.packed`. */
tl_cone_pass tl_cone_pass_of(const tl_cone_problem *problem, const tl_cone_task *task);

/* Sizes the windows of the bulk or the shared kernel, and says whether they fit. */
bool tl_cone_fit_windows(const tl_cone_problem *problem, const tl_device *device, bool is_bulk,
                         tl_cone_pass *pass);
const char *tl_cone_cells_decline(const tl_cone_problem *problem, const tl_device *device,
                                  bool is_bulk);

/* The blocks of the hierarchy that a pass's volume meets. */
int tl_cone_merged_blocks(const tl_cone_pass *pass);

tl_cone_launcher tl_launch_cone_global, tl_launch_cone_readonly, tl_launch_cone_texture,
    tl_launch_cone_half4, tl_launch_cone_shared, tl_launch_cone_bulk, tl_launch_cone_thin;

#ifdef __cplusplus
}
#endif

#endif
