/* The GPU's kernels, and how the CUDA module reports failures. */
#ifndef TL_CUDA_KERNELS_H
#define TL_CUDA_KERNELS_H

#include "core/error.h"
#include "core/kernel.h"
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const tl_kernel *const tl_cuda_kernels[];

extern const tl_kernel tl_cuda_filter_fused, tl_cuda_filter_cufft;
extern const tl_kernel tl_cuda_global, tl_cuda_readonly, tl_cuda_shared, tl_cuda_tensor,
    tl_cuda_warpgroup;
extern const tl_kernel tl_cuda_texture_point, tl_cuda_texture_linear, tl_cuda_texture_half4;
extern const tl_kernel tl_cuda_gridding;
extern const tl_kernel tl_cuda_integrals, tl_cuda_resample, tl_cuda_decimate;
extern const tl_kernel tl_cuda_cone_global, tl_cuda_cone_readonly, tl_cuda_cone_thin,
    tl_cuda_cone_texture, tl_cuda_cone_half4, tl_cuda_cone_shared, tl_cuda_cone_bulk;
extern const tl_kernel tl_cuda_merged_fan, tl_cuda_merged_global, tl_cuda_merged_shared,
    tl_cuda_merged_bulk;
extern const tl_kernel tl_cuda_rebin, tl_cuda_helix_floats, tl_cuda_helix_texture,
    tl_cuda_helix_halves, tl_cuda_helix_pairs;
extern const tl_kernel tl_cuda_splat, tl_cuda_fold, tl_cuda_helix_splat, tl_cuda_unbin;

extern const tl_kernel tl_cuda_oct_pairs, tl_cuda_oct_fused, tl_cuda_oct_global, tl_cuda_oct_shared,
    tl_cuda_oct_texture;
extern const tl_kernel tl_cuda_oct_pattern;
extern const tl_kernel tl_cuda_volume;

extern const tl_kernel tl_cuda_rings;

extern const tl_kernel tl_cuda_pair_slices, tl_cuda_pair_tensor, tl_cuda_pair_cone,
    tl_cuda_pair_texture;

extern const tl_kernel tl_cuda_gather_global, tl_cuda_gather_readonly, tl_cuda_gather_shared,
    tl_cuda_gather_texture, tl_cuda_gather_filtered;
extern const tl_kernel tl_cuda_gradient_global, tl_cuda_gradient_readonly, tl_cuda_gradient_texture,
    tl_cuda_gradient_shared;
extern const tl_kernel tl_cuda_divergence_global, tl_cuda_divergence_readonly,
    tl_cuda_divergence_texture, tl_cuda_divergence_shared;
extern const tl_kernel tl_cuda_tv_global, tl_cuda_tv_readonly, tl_cuda_tv_texture,
    tl_cuda_tv_shared;
extern const tl_kernel tl_cuda_sparse_global, tl_cuda_sparse_readonly, tl_cuda_sparse_texture,
    tl_cuda_sparse_mixed, tl_cuda_sparse_mixed_texture;
extern const tl_kernel tl_cuda_cusparse_1, tl_cuda_cusparse_2;
extern const tl_kernel tl_cuda_normalize, tl_cuda_paganin, tl_cuda_logarithm;
extern const tl_kernel tl_cuda_combine, tl_cuda_sum, tl_cuda_descent, tl_cuda_multipliers;

/* The status for a CUDA result. `doing` completes "while ...". */
tl_status tl_cuda_status(cudaError_t result, const char *doing, tl_error *error);

/* The compute capability that the kernels on the current GPU were compiled for. */
cudaError_t tl_cuda_code_level(int *capability);

#ifdef __cplusplus
}
#endif

#endif
