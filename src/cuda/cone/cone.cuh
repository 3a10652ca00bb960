/* What the cone-beam kernels share: the samples of a slot, and the half-precision scale. */
#pragma once

#include "cuda/backproject/backproject.cuh"
#include "cuda/cone/launch.h"

using ConeKernel = void (*)(tl_cone_pass, tl_cone_views);

/* 0 beyond the pass's samples. */
static __device__ __forceinline__ float sample_of(const tl_cone_pass &pass, int slot, int row,
                                                  int column) {
    const tl_pass &plane = pass.plane;
    const int64_t *strides = plane.filtered.strides;
    if ((unsigned)row >= (unsigned)pass.rows || (unsigned)column >= (unsigned)plane.columns ||
        slot >= plane.views)
        return 0;
    const bool has_parts = pass.parts == 4;
    return __ldg((const float *)plane.filtered.data + (has_parts ? slot / 4 : slot) * strides[0] +
                 (has_parts ? slot % 4 : 0) * pass.part_stride + row * strides[1] +
                 column * strides[2]);
}

/* Four slots share a scale: the power of two that takes their peak to between 2^TOP and twice that,
 * or back. */
template <int TOP, bool BACK>
static __device__ __forceinline__ float group_scale(const tl_cone_pass &pass, int group) {
    const int views = pass.plane.views;
    unsigned peak = 0;
    for (int slot = 4 * group; slot < min(4 * group + 4, views); slot++)
        peak = max(peak, __ldg(pass.plane.packed.peaks +
                               (pass.parts == 4 ? slot % 4 * (views / 4) + group : slot)));
    const int exponent = min(exponent_of(peak), 118) - TOP;
    return power_of_two(BACK ? exponent : -exponent);
}

/* For merged views: where the images of this thread block's voxels begin. */
static __device__ __forceinline__ int first_image_of(const tl_cone_pass &pass, int first_slice) {
    const int2 corner = corner_of_block();
    const int layer = first_slice / TL_MERGE_SIDE - pass.first_slice / TL_MERGE_SIDE;
    const int line = layer * ceil_div(pass.plane.lines, TL_MERGE_SIDE) + corner.y / TL_MERGE_SIDE;
    return (line * ceil_div(pass.plane.size, TL_MERGE_SIDE) + corner.x / TL_MERGE_SIDE) *
           pass.plane.views;
}

/* Writes the sums of a pixel's slices from `first`, which may be above the volume. All reads come
 * before the first write, so that they are under way together. */
template <int COUNT>
static __device__ __forceinline__ void store_column(const tl_pass &pass, int2 pixel, int first,
                                                    float *sums) {
    const int64_t *strides = pass.volume.strides;
    const unsigned slices = pixel.x < pass.size && pixel.y < pass.lines ? pass.slices : 0;
    float *voxel = (float *)pass.volume.data + first * strides[0] + pixel.y * strides[1] +
                   pixel.x * strides[2];
    const float *old = voxel;
    asm("" : "+l"(old)); /* or every address is kept in registers for its write */
    const unsigned added = pass.adds ? slices : 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++, old += strides[0])
        sums[i] += unsigned(first + i) < added ? __ldcs(old) : 0;
#pragma unroll
    for (int i = 0; i < COUNT; i++, voxel += strides[0])
        if (unsigned(first + i) < slices)
            *voxel = sums[i];
}

/* Each view's peak, part after part: to tl_launch_peaks(), views are slices and rows are views. */
static inline cudaError_t launch_view_peaks(const tl_cone_pass &pass, cudaStream_t stream) {
    tl_pass turned = pass.plane;
    turned.slices = pass.plane.views / pass.parts;
    turned.views = pass.rows;
    turned.filtered.strides[0] = pass.plane.filtered.strides[1];
    turned.filtered.strides[1] = pass.plane.filtered.strides[0];
    for (int part = 0; part < pass.parts; part++) {
        if (const cudaError_t failure = tl_launch_peaks(&turned, stream))
            return failure;
        turned.filtered.data = (float *)turned.filtered.data + pass.part_stride;
        turned.packed.peaks += turned.slices;
    }
    return cudaSuccess;
}

/* Calls `pick` with the ray model as a compile-time constant. */
template <bool HAS_GENERAL, class Pick> ConeKernel for_cone(tl_ray_model model, Pick pick) {
    if constexpr (HAS_GENERAL)
        if (model == TL_RAYS_GENERAL)
            return pick(std::integral_constant<tl_ray_model, TL_RAYS_GENERAL>());
    return model == TL_RAYS_FLAT ? pick(std::integral_constant<tl_ray_model, TL_RAYS_FLAT>())
                                 : pick(std::integral_constant<tl_ray_model, TL_RAYS_CURVED>());
}
