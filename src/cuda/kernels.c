/* The registry of the GPU's kernels. */
#include "cuda/kernels.h"

const tl_kernel *const tl_cuda_kernels[] = {
    &tl_cuda_filter_cufft,  &tl_cuda_global,         &tl_cuda_readonly,
    &tl_cuda_texture_point, &tl_cuda_texture_linear, &tl_cuda_texture_half4,
    &tl_cuda_shared,        &tl_cuda_tensor,         &tl_cuda_warpgroup,
    &tl_cuda_oct_fused,     &tl_cuda_oct_global,     &tl_cuda_oct_shared,
    &tl_cuda_oct_texture,   &tl_cuda_oct_pattern,    NULL,
};
