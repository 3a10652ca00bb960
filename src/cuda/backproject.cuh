/* What all back-projection kernels share: rays, packing, the half-precision scale, and launching.
 */
#pragma once

#include "cuda/backproject_launch.h"
#include <cuda_fp16.h>
#include <type_traits>

typedef float tl_real;

static __device__ __forceinline__ float tl_reciprocal(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}
static __device__ __forceinline__ float tl_rsqrt(float value) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}
#define tl_atan2 atan2f
#define tl_at_least fmaxf
#define tl_at_most fminf

#include "ct/projection.h"

struct Directions {
    tl_direction of[TL_PASS_VIEWS];
};

/* The bin at or before a hit, from the center column, and the weights of it and the next. */
struct Taps {
    int bin;
    float left, right;
};

/* Adding 1.5 x 2^23 leaves the integer in the low bits, with no conversion instruction. */
static __device__ __forceinline__ Taps taps_of(tl_hit hit) {
    constexpr float SHIFT = 12582912.0F;
    const float shifted = __fadd_rd(hit.column, SHIFT);
    const float right = (hit.column - (shifted - SHIFT)) * hit.weight;
    return {__float_as_int(shifted) - __float_as_int(SHIFT), hit.weight - right, right};
}

/* Pixels past the edge of the slice repeat the last one, whose rays are known to be sound. */
static __device__ __forceinline__ float x_of(const tl_pass &pass, int column) {
    return pass.rays.left + (float)min(column, pass.size - 1);
}
static __device__ __forceinline__ float y_of(const tl_pass &pass, int line) {
    return pass.rays.top - (float)min(line, pass.size - 1);
}

/* For kernels with a thread a pixel: a warp covers 8 x 4, and a quarter of it 4 x 2. */
static __device__ __forceinline__ int2 pixel_of_thread() {
    const int thread = threadIdx.x;
    return make_int2(blockIdx.x * TL_BLOCK_SIDE + (thread & 3) + (thread >> 2 & 12),
                     blockIdx.y * TL_BLOCK_SIDE + (thread >> 2 & 3) + (thread >> 4 & 12));
}

/* The power of two that takes a slice's peak to between 2^13 and 2^14, or back. */
template <bool BACK>
static __device__ __forceinline__ float half_scale(const tl_pass &pass, int slice) {
    const int exponent = max((int)(__ldg(pass.packed.peaks + slice) >> 23), 27) - 127 - 13;
    return __int_as_float((127 + (BACK ? exponent : -exponent)) << 23);
}

/* Writes a thread's sums; `voxel_of(i)` gives the column, line and slice of sum i. All reads come
 * before the first write, so that they are under way together. */
template <bool IS_HALF, int COUNT, class VoxelOf>
static __device__ __forceinline__ void store_sums(const tl_pass &pass, float (&sums)[COUNT],
                                                  VoxelOf voxel_of) {
    const auto place = [&](int i) {
        const int3 at = voxel_of(i);
        const int64_t *strides = pass.volume.strides;
        return (float *)pass.volume.data + at.y * strides[1] + at.x * strides[2] +
               at.z * strides[0];
    };
    const auto is_inside = [&](int i) {
        const int3 at = voxel_of(i);
        return (at.x < pass.size) & (at.y < pass.size) & (at.z < pass.slices);
    };
#pragma unroll
    for (int i = 0; IS_HALF && i < COUNT; i++)
        sums[i] = __fmul_rn(sums[i], half_scale<true>(pass, min(voxel_of(i).z, pass.slices - 1)));
    if (pass.adds) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) /* any readable address spares a branch */
            sums[i] += *(is_inside(i) ? place(i) : (float *)pass.filtered.data);
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        if (is_inside(i))
            *place(i) = sums[i];
}

static __device__ __forceinline__ unsigned as_halves(float low, float high) {
    const __half2 both = __floats2half2_rn(low, high);
    return *(const unsigned *)&both;
}

static __device__ __forceinline__ uint4 as_halves(const float (&values)[8]) {
    return make_uint4(as_halves(values[0], values[1]), as_halves(values[2], values[3]),
                      as_halves(values[4], values[5]), as_halves(values[6], values[7]));
}

/* The part of a left and a right tap, as halves, that falls on two bins. `shift` is 32 less 16 for
 * each bin that the left tap lies past the first of them; PTX gives 0 for any outside 0 to 63. */
static __device__ __forceinline__ unsigned weights_at(unsigned weights, int shift) {
    unsigned long long wide = (unsigned long long)weights << 32;
    asm("shr.u64 %0, %0, %1;" : "+l"(wide) : "r"(shift));
    return (unsigned)wide;
}

/* A layout says how many slices it keeps together (GROUP), whether they are halves (IS_HALF), and
 * where they go (store). Threads run along the bins, so reads are coalesced. */
template <class Layout>
__global__ void __launch_bounds__(256)
    pack(const __grid_constant__ tl_pass pass, int first_column, int bins, int groups) {
    const int bin = blockIdx.x * blockDim.x + threadIdx.x, column = first_column + bin;
    const int group = blockIdx.y * blockDim.y + threadIdx.y, view = blockIdx.z;
    if (bin >= bins || group >= groups)
        return;
    const int64_t *strides = pass.filtered.strides;
    const float *samples =
        (const float *)pass.filtered.data + view * strides[0] + column * strides[2];
    const bool is_inside = column >= 0 && column < pass.columns && view < pass.views;
    float values[Layout::GROUP];
#pragma unroll
    for (int i = 0; i < Layout::GROUP; i++) {
        const int slice = group * Layout::GROUP + i;
        values[i] = 0;
        if (is_inside && slice < pass.slices)
            values[i] = __ldg(samples + slice * strides[1]) *
                        (Layout::IS_HALF ? half_scale<false>(pass, slice) : 1.0F);
    }
    Layout::store(pass, group, view, bin, values);
}

static inline int ceil_div(int a, int b) {
    return (a + b - 1) / b;
}

/* Bins and views outside the pass's samples, and the slices that fill up the last chunk, become 0.
 */
template <class Layout>
cudaError_t launch_pack(const tl_pass &pass, int first_column, int bins, int views,
                        cudaStream_t stream) {
    if (Layout::IS_HALF)
        if (const cudaError_t failure = tl_launch_peaks(&pass, stream))
            return failure;
    const int groups = ceil_div(pass.slices, pass.packed.chunk) * pass.packed.chunk / Layout::GROUP;
    const int high = groups >= 16 ? 16 : groups >= 8 ? 8 : groups >= 2 ? 2 : 1;
    const int wide = high >= 8 ? 16 : 256 / high; /* a warp then writes whole sectors */
    pack<Layout><<<dim3(ceil_div(bins, wide), ceil_div(groups, high), views), dim3(wide, high), 0,
                   stream>>>(pass, first_column, bins, groups);
    return cudaGetLastError();
}

using SweepKernel = void (*)(tl_pass, Directions);

/* Calls `pick` with the ray model as a compile-time constant. */
template <bool HAS_GENERAL, class Pick> SweepKernel for_model(tl_ray_model model, Pick pick) {
    if constexpr (HAS_GENERAL)
        if (model == TL_RAYS_GENERAL)
            return pick(std::integral_constant<tl_ray_model, TL_RAYS_GENERAL>());
    return model == TL_RAYS_PARALLEL
               ? pick(std::integral_constant<tl_ray_model, TL_RAYS_PARALLEL>())
           : model == TL_RAYS_FLAT ? pick(std::integral_constant<tl_ray_model, TL_RAYS_FLAT>())
                                   : pick(std::integral_constant<tl_ray_model, TL_RAYS_CURVED>());
}

/* A block for each square of pixels and chunk of slices. */
static inline cudaError_t launch_sweep(SweepKernel kernel, int threads, const tl_pass &pass,
                                       const tl_direction *directions, const tl_device *device,
                                       cudaStream_t stream) {
    /* Always the device's limit, so that plans on other threads cannot lower it under this one. */
    if (pass.packed.shared_bytes)
        if (const cudaError_t failure = cudaFuncSetAttribute(
                kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device->shared_bytes))
            return failure;
    Directions table = {};
    memcpy(table.of, directions, pass.views * sizeof *directions);
    const int side = ceil_div(pass.size, TL_BLOCK_SIDE);
    kernel<<<dim3(side, side, ceil_div(pass.slices, pass.packed.chunk)), threads,
             pass.packed.shared_bytes, stream>>>(pass, table);
    return cudaGetLastError();
}
