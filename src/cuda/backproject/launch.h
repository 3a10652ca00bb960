/* What the GPU's back-projection kernels are handed, and their launchers.
 *
 * A task is done in passes of as many views as fit in a kernel's arguments. Arguments live in
 * constant memory, so the directions come from there with no state shared between plans. Each pass
 * first packs its samples into the layout that its kernel reads, with slices innermost. */
#ifndef TL_CUDA_BACKPROJECT_LAUNCH_H
#define TL_CUDA_BACKPROJECT_LAUNCH_H

#include "ct/operations.h"
#include "cuda/kernels.h"

/* Arguments may take 32 KiB from CUDA 12.1 on, and 4 KiB before. */
enum { TL_PASS_VIEWS = CUDART_VERSION >= 12010 ? 2048 : 416 };

/* The sparse form of wgmma.mma_async, which the warpgroup kernel needs, came with CUDA 12.2. */
#define TL_HAS_SPARSE_WGMMA (CUDART_VERSION >= 12020)

/* A block reconstructs a square of this many pixels a side, or of the second in the tensor kernel.
 */
enum { TL_BLOCK_SIDE = 16, TL_TENSOR_SIDE = 32 };

/* A window reaches this far past its corners' rays, for their rounding. Its room has twice that. */
#define TL_MARGIN 0.05F

/* Views whose windows a staging kernel keeps at hand, at 16 bytes each. */
enum { TL_WINDOW_RING = 256 };

/* Where a pass keeps its packed samples. */
typedef struct tl_packed {
    void *memory;
    cudaSurfaceObject_t surface; /* a layered 2D array, [group of slices][view][column], ... */
    cudaTextureObject_t texture; /* ... and the same for reading */
    unsigned *peaks;             /* magnitudes that set the halves' scales: see half_scale() */
    int chunk;                   /* slices that a block works on */
    int stage_views;             /* staging kernels: views in shared memory at a time, ... */
    int window_rows;             /* ... the rows of each, ... */
    int shared_bytes;            /* ... and the shared memory that takes */
} tl_packed;

typedef struct tl_pass {
    tl_ray_model model;
    tl_rays rays;
    int views, slices, columns, size, lines;
    tl_array filtered, volume;
    int adds;
    tl_packed packed;
} tl_pass;

/* A staged row takes so many units of 16 bytes. The tensor kernel reads rows past those it needs.
 */
enum { TL_TENSOR_ROW_UNITS = 4, TL_TENSOR_SPARE_ROWS = 8 };
/* Registers allow a multiprocessor so many of its blocks. */
#define TL_TENSOR_BLOCKS(model, chunk) ((chunk) <= ((model) == TL_RAYS_PARALLEL ? 16 : 8) ? 2 : 1)
#define TL_SHARED_ROW_UNITS(chunk) ((chunk) / 4 + 1)
/* Staged views lie an odd number of units apart, which spreads them over the banks. */
#define TL_VIEW_UNITS(rows, row_units) ((rows) * (row_units) | 1)

/* What the warpgroup kernel keeps of four views, besides their windows. */
enum { TL_WARPGROUP_SLOT_BYTES = 272 };

/* Packs the pass's samples and back-projects them. `directions` is on the host. */
typedef cudaError_t tl_pass_launcher(const tl_pass *pass, const tl_direction *directions,
                                     const tl_device *device, cudaStream_t stream);

#ifdef __cplusplus
extern "C" {
#endif

tl_pass_launcher tl_launch_global, tl_launch_readonly, tl_launch_shared, tl_launch_tensor,
    tl_launch_warpgroup;
tl_pass_launcher tl_launch_texture_point, tl_launch_texture_linear, tl_launch_texture_half4;

/* Fills pass->packed.peaks. */
cudaError_t tl_launch_peaks(const tl_pass *pass, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
