/* Tensor maps that copy windows of the shared cone kernel's cells, with one instruction for eight
 * columns. A map's box has a fixed height, which is also its pitch in shared memory, so there is
 * one for each height that keeps neighboring columns in different banks: 6, 10, 22, 26 and so on.
 */
#pragma once

#include "cuda/cone_launch.h"
#include "cuda/hopper.cuh"
#include <cuda.h>
#include <cudaTypedefs.h>

/* The maps travel in the kernel's arguments, which have room for them from CUDA 12.1 on. */
constexpr int BOX_COLUMNS = TL_CONE_BOX_COLUMNS, BOX_HEIGHTS = CUDART_VERSION >= 12010 ? 16 : 1;
#if __CUDA_ARCH__ >= 900
constexpr bool HAS_BOXES = BOX_HEIGHTS > 1;
#else
[[maybe_unused]] constexpr bool HAS_BOXES = false;
#endif

struct Boxes {
    CUtensorMap of[BOX_HEIGHTS];
};

static __host__ __device__ __forceinline__ int box_height(int box) {
    return box / 2 * 16 + 6 + box % 2 * 4;
}

/* The lowest that holds so many cells. */
static __host__ __device__ __forceinline__ int box_for(unsigned cells) {
    return (cells + 5) / 16 * 2 + ((cells + 5) % 16 >= 12);
}

static inline cudaError_t describe_boxes(const tl_cone_pass &pass, Boxes &boxes) {
    PFN_cuTensorMapEncodeTiled_v12000 encode;
#if CUDART_VERSION >= 12050
    const cudaError_t failure = cudaGetDriverEntryPointByVersion(
        "cuTensorMapEncodeTiled", (void **)&encode, 12000, cudaEnableDefault);
#else
    const cudaError_t failure =
        cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", (void **)&encode, cudaEnableDefault);
#endif
    if (failure)
        return failure;
    const cuuint64_t extents[] = {(cuuint64_t)TL_CONE_CELL_ROWS(pass.rows),
                                  (cuuint64_t)pass.plane.columns + 1, (cuuint64_t)pass.plane.views};
    const cuuint64_t strides[] = {8 * extents[0], 8 * extents[0] * extents[1]};
    for (int box = 0; box <= min(box_for(pass.height), BOX_HEIGHTS - 1); box++) {
        const cuuint32_t sizes[] = {(cuuint32_t)box_height(box), BOX_COLUMNS, 1},
                         steps[] = {1, 1, 1};
        if (encode(&boxes.of[box], CU_TENSOR_MAP_DATA_TYPE_UINT64, 3, pass.plane.packed.memory,
                   extents, strides, sizes, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                   CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
            return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}
