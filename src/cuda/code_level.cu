/* Which of the module's compiled codes the driver runs on this GPU. */
#include "cuda/kernels.h"

static __global__ void witness() {}

cudaError_t tl_cuda_code_level(int *capability) {
    cudaFuncAttributes attributes = {};
    const cudaError_t result = cudaFuncGetAttributes(&attributes, witness);
    *capability = attributes.ptxVersion;
    return result;
}
