/* What a copy of the CUDA module calls in place of the functions that acquire something. */
#include "ledger.h"
#include <cuda_runtime_api.h>
#include <cufft.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): these handles are integers */
static cudaError_t enter(cudaError_t result, ledger_resource kind, uintptr_t handle) {
    ledger_enter(kind, result == cudaSuccess ? (void *)handle : NULL);
    return result;
}

static void strike(ledger_resource kind, uintptr_t handle) {
    ledger_strike(kind, (void *)handle);
}
/* NOLINTEND(performance-no-int-to-ptr) */

cudaError_t ledger_cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                                     struct cudaExtent extent, unsigned flags) {
    if (!ledger_grants())
        return cudaErrorMemoryAllocation;
    const cudaError_t result = cudaMalloc3DArray(array, format, extent, flags);
    return enter(result, TEXTURE_ARRAY, (uintptr_t)*array);
}

cudaError_t ledger_cudaFreeArray(cudaArray_t array) {
    strike(TEXTURE_ARRAY, (uintptr_t)array);
    return cudaFreeArray(array);
}

cudaError_t ledger_cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                           const struct cudaResourceDesc *resource) {
    if (!ledger_grants())
        return cudaErrorMemoryAllocation;
    const cudaError_t result = cudaCreateSurfaceObject(surface, resource);
    return enter(result, SURFACE, *surface);
}

cudaError_t ledger_cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
    strike(SURFACE, surface);
    return cudaDestroySurfaceObject(surface);
}

/* One that is laid over linear memory is no request, since runs make those for callers' arrays. */
cudaError_t ledger_cudaCreateTextureObject(cudaTextureObject_t *texture,
                                           const struct cudaResourceDesc *resource,
                                           const struct cudaTextureDesc *sampling,
                                           const struct cudaResourceViewDesc *view) {
    if (resource->resType == cudaResourceTypeArray && !ledger_grants())
        return cudaErrorMemoryAllocation;
    const cudaError_t result = cudaCreateTextureObject(texture, resource, sampling, view);
    return enter(result, TEXTURE, *texture);
}

cudaError_t ledger_cudaDestroyTextureObject(cudaTextureObject_t texture) {
    strike(TEXTURE, texture);
    return cudaDestroyTextureObject(texture);
}

cufftResult ledger_cufftPlanMany(cufftHandle *plan, int rank, int *extents, int *in, int in_stride,
                                 int in_distance, int *out, int out_stride, int out_distance,
                                 cufftType type, int count) {
    if (!ledger_grants())
        return CUFFT_ALLOC_FAILED;
    const cufftResult result = cufftPlanMany(plan, rank, extents, in, in_stride, in_distance, out,
                                             out_stride, out_distance, type, count);
    if (result == CUFFT_SUCCESS)
        enter(cudaSuccess, FFT_PLAN, (uintptr_t)*plan + 1);
    return result;
}

cufftResult ledger_cufftDestroy(cufftHandle plan) {
    strike(FFT_PLAN, (uintptr_t)plan + 1);
    return cufftDestroy(plan);
}
