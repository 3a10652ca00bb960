/* What all back-projection kernels share: rays, packing, the half-precision scale, and launching.
 */
#pragma once

#include "cuda/backproject/launch.h"
#include "cuda/common/arithmetic.cuh"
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

#include "ct/geometry/projection.h"

struct Directions {
    tl_direction of[TL_PASS_VIEWS];
};

/* The bin at or before a hit, from the center column, and the weights of it and the next. */
struct Taps {
    int bin;
    float left, right;
};

static __device__ __forceinline__ Taps taps_of(tl_hit hit) {
    const Split column = split(hit.column);
    const float right = column.fraction * hit.weight;
    return {column.whole, hit.weight - right, right};
}

/* Pixels past the edge of the slice repeat the last one, whose rays are known to be sound. */
static __device__ __forceinline__ float x_of(const tl_pass &pass, int column) {
    return pass.rays.left + (float)min(column, pass.size - 1);
}
static __device__ __forceinline__ float y_of(const tl_pass &pass, int line) {
    return pass.rays.top - (float)min(line, pass.lines - 1);
}

/* The first column and line of a block's square. Blocks start in bands of 16 squares' height, so
 * those that run together lie together, and find more of their samples in L2. */
template <int SIDE = TL_BLOCK_SIDE> __device__ __forceinline__ int2 corner_of_block() {
    const unsigned band = blockIdx.y / 16 * 16, high = min(16U, gridDim.y - band),
                   at = (blockIdx.y - band) * gridDim.x + blockIdx.x;
    return make_int2(at / high * SIDE, (band + at % high) * SIDE);
}

/* For kernels with a thread a pixel: a warp covers 8 x 4, and a quarter of it 4 x 2. */
static __device__ __forceinline__ int2 pixel_of_thread() {
    const int thread = threadIdx.x;
    const int2 corner = corner_of_block();
    return make_int2(corner.x + (thread & 3) + (thread >> 2 & 12),
                     corner.y + (thread >> 2 & 3) + (thread >> 4 & 12));
}

/* A slice's scale in half precision is a power of two. Finding its peak would take a pass over all
 * samples, so it is guessed from some views, and taken to 2^7. A slice with a sample that then
 * passes 2^15 has its true peak recorded after the guesses, and is packed again with that at 2^13.
 */
enum Scaling { BY_GUESS, BY_PEAK, BACK };

template <Scaling SCALING>
static __device__ __forceinline__ float half_scale(const tl_pass &pass, int slice) {
    const unsigned *guess = pass.packed.peaks + slice;
    int exponent = exponent_of(__ldg(guess)) - 7;
    if (SCALING != BY_GUESS)
        exponent = max(exponent, (int)(__ldg(guess + pass.slices) >> 23) - 127 - 13);
    return power_of_two(SCALING == BACK ? exponent : -exponent);
}

/* Writes a thread's sums; `voxel_of(i)` gives the column, line and slice of sum i. All reads come
 * before the first write, so that they are under way together. */
template <bool IS_HALF, int COUNT, class VoxelOf>
static __device__ __forceinline__ void store_sums(const tl_pass &pass, float (&sums)[COUNT],
                                                  VoxelOf voxel_of) {
    /* From one voxel to the next is a constant number of strides, of which there are few. */
    const auto for_each_voxel = [&](auto visit) {
        const int64_t *strides = pass.volume.strides;
        float *voxel = (float *)pass.volume.data;
        int3 before = {};
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            const int3 at = voxel_of(i);
            voxel += (at.z - before.z) * strides[0] + (at.y - before.y) * strides[1] +
                     (at.x - before.x) * strides[2];
            asm volatile("" : "+l"(voxel)); /* or all the addresses are kept in registers */
            visit(voxel, sums[i], (at.x < pass.size) & (at.y < pass.lines) & (at.z < pass.slices));
            before = at;
        }
    };
#pragma unroll
    for (int i = 0; IS_HALF && i < COUNT; i++)
        sums[i] = __fmul_rn(sums[i], half_scale<BACK>(pass, min(voxel_of(i).z, pass.slices - 1)));
    if (pass.adds)
        for_each_voxel(
            [](float *voxel, float &sum, bool is_inside) { sum += is_inside ? __ldcs(voxel) : 0; });
    for_each_voxel([](float *voxel, float sum, bool is_inside) {
        if (is_inside)
            __stwb(voxel, sum);
    });
}

/* A layout says how many slices it keeps together (GROUP), whether they are halves (IS_HALF), and
 * where they go (store). Threads run along the bins, so reads are coalesced. */
template <class Layout, Scaling SCALING>
__global__ void __launch_bounds__(256)
    pack(const __grid_constant__ tl_pass pass, int first_column, int bins, int groups, int views) {
    const int bin = blockIdx.x * blockDim.x + threadIdx.x, column = first_column + bin;
    const int group = blockIdx.y * blockDim.y + threadIdx.y, first_slice = group * Layout::GROUP;
    unsigned *records = pass.packed.peaks + pass.slices + first_slice;
    bool is_wanted = SCALING == BY_GUESS;
    float scales[Layout::GROUP];
#pragma unroll
    for (int i = 0; i < Layout::GROUP; i++) {
        const bool is_scaled = Layout::IS_HALF && first_slice + i < pass.slices;
        scales[i] = is_scaled ? half_scale<SCALING>(pass, first_slice + i) : 1;
        is_wanted |= SCALING == BY_PEAK && is_scaled && records[i];
    }
    if (bin >= bins || group >= groups || !is_wanted)
        return;
    const int64_t *strides = pass.filtered.strides;
#pragma unroll 1
    for (int view = blockIdx.z; view < views; view += gridDim.z) {
        const float *samples =
            (const float *)pass.filtered.data + view * strides[0] + column * strides[2];
        const bool is_inside = column >= 0 && column < pass.columns && view < pass.views;
        float values[Layout::GROUP];
#pragma unroll
        for (int i = 0; i < Layout::GROUP; i++)
            values[i] = is_inside && first_slice + i < pass.slices
                            ? __ldg(samples + (first_slice + i) * strides[1])
                            : 0;
#pragma unroll
        for (int i = 0; Layout::IS_HALF && i < Layout::GROUP; i++) {
            const unsigned size = __float_as_uint(fabsf(values[i]));
            values[i] *= scales[i];
            if (SCALING == BY_GUESS && fabsf(values[i]) > 0x1p15F && size > __ldcg(records + i))
                atomicMax(records + i, size);
        }
        Layout::store(pass, group, view, bin, values);
    }
}

/* Bins and views outside the pass's samples, and the slices that fill up the last chunk, become 0.
 */
template <class Layout>
cudaError_t launch_pack(const tl_pass &pass, int first_column, int bins, int views,
                        cudaStream_t stream) {
    constexpr int GUESSING_STEP = 16, VIEWS_A_THREAD = 2, REPACKERS = 16;
    tl_pass some = pass;
    some.views = ceil_div(pass.views, GUESSING_STEP);
    some.filtered.strides[0] *= GUESSING_STEP;
    if (Layout::IS_HALF) {
        if (const cudaError_t failure = cudaMemsetAsync(pass.packed.peaks + pass.slices, 0,
                                                        pass.slices * sizeof(unsigned), stream))
            return failure;
        if (const cudaError_t failure = tl_launch_peaks(&some, stream))
            return failure;
    }
    const int groups = ceil_div(pass.slices, pass.packed.chunk) * pass.packed.chunk / Layout::GROUP;
    const int high = groups >= 16 ? 16 : groups >= 8 ? 8 : groups >= 2 ? 2 : 1;
    const int wide = high >= 8 ? 16 : 256 / high; /* a warp then writes whole sectors */
    dim3 grid(ceil_div(bins, wide), ceil_div(groups, high),
              ceil_div(views, groups >= 8 ? VIEWS_A_THREAD : 1));
    pack<Layout, BY_GUESS>
        <<<grid, dim3(wide, high), 0, stream>>>(pass, first_column, bins, groups, views);
    if constexpr (Layout::IS_HALF) {
        grid.z = min(grid.z, REPACKERS);
        pack<Layout, BY_PEAK>
            <<<grid, dim3(wide, high), 0, stream>>>(pass, first_column, bins, groups, views);
    }
    return cudaGetLastError();
}

using SweepKernel = void (*)(tl_pass, Directions);

/* Calls `pick` with the ray model as a compile-time constant. */
template <bool HAS_GENERAL, class Pick> auto for_model(tl_ray_model model, Pick pick) {
    if constexpr (HAS_GENERAL)
        if (model == TL_RAYS_GENERAL)
            return pick(std::integral_constant<tl_ray_model, TL_RAYS_GENERAL>());
    return model == TL_RAYS_PARALLEL
               ? pick(std::integral_constant<tl_ray_model, TL_RAYS_PARALLEL>())
           : model == TL_RAYS_FLAT ? pick(std::integral_constant<tl_ray_model, TL_RAYS_FLAT>())
                                   : pick(std::integral_constant<tl_ray_model, TL_RAYS_CURVED>());
}

/* A block for each square of pixels and chunk of slices. */
template <int SIDE = TL_BLOCK_SIDE, class... More>
cudaError_t launch_sweep(void (*kernel)(tl_pass, Directions, More...), int threads,
                         const tl_pass &pass, const tl_direction *directions,
                         const tl_device *device, cudaStream_t stream, const More &...more) {
    /* Always the device's limit, so that plans on other threads cannot lower it under this one. */
    if (pass.packed.shared_bytes)
        if (const cudaError_t failure = cudaFuncSetAttribute(
                kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device->shared_bytes))
            return failure;
    Directions table = {};
    memcpy(table.of, directions, pass.views * sizeof *directions);
    kernel<<<dim3(ceil_div(pass.size, SIDE), ceil_div(pass.lines, SIDE),
                  ceil_div(pass.slices, pass.packed.chunk)),
             threads, pass.packed.shared_bytes, stream>>>(pass, table, more...);
    return cudaGetLastError();
}
