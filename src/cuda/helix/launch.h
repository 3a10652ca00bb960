/* What the GPU's helical kernels are handed, and their launchers. */
#ifndef TL_CUDA_HELIX_LAUNCH_H
#define TL_CUDA_HELIX_LAUNCH_H

#include "ct/analytic/helix/operations.h"
#include "cuda/backproject/launch.h"

/* A thread has so many slices, and tests a group of them at a time against a view's cone. */
enum { TL_HELIX_GROUP = 8, TL_HELIX_DEPTH = 16 };

typedef struct tl_helix_sweep {
    /* Its views are the rows of all slots. `packed.memory` is the first slot's first cell, and
     * there is one peak. */
    tl_pass plane;
    tl_helix_rays rays;
    tl_helix_pass pass;
    int used; /* of the pass's directions */
    int half_turn, lead, first_slice;
    tl_view_span whole_layers; /* of TL_HELIX_DEPTH slices each, in which no voxel fades */
    int rows, margin;
    int pitch, height; /* of a slot, in cells */
    int row_bytes;
    float middle_row;
    int overshoot;             /* the most rows that a thread's slices span */
    const float *depths;       /* on the device, from view 0 */
    const tl_view_span *spans; /* on the device */
    tl_direction directions[TL_HELIX_DIRECTIONS];
} tl_helix_sweep;

/* Rows of zeros before and after the slots' cells. */
static inline int tl_helix_zero_rows(const tl_helix_sweep *sweep) {
    return sweep->overshoot + 3;
}

/* Packs the pass's samples and back-projects them. */
typedef cudaError_t tl_helix_launcher(const tl_helix_sweep *sweep, cudaStream_t stream);

#ifdef __cplusplus
extern "C" {
#endif

tl_helix_launcher tl_launch_helix_floats, tl_launch_helix_halves, tl_launch_helix_pairs,
    tl_launch_helix_texture;

/* The problem's tables are on the device. */
cudaError_t tl_launch_rebin(const tl_rebin_problem *problem, const tl_rebin_task *task,
                            cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
