/* Exact weights for any cone beam, with no division for each voxel.
 *
 * A ray misses a voxel by n / d along each axis of the plane, where d is its direction along the
 * leading axis. Both n and d are linear in the row, and tent(n / d) = max(0, |d| - |n|) / |d|. So
 * the divisions go into the packed samples along with the stride, and rays that another axis leads
 * are packed as 0. */
#pragma once

#include "cuda/projector/pair.cuh"

/* Keeps |d| below 1, so that the maximum with 0 is the adder's saturation. */
constexpr float SHRINK = 1.0F / 1024;

/* What a ray's sample is packed with. */
static __device__ __forceinline__ float factor_of(const tl_pair_pass &pass, const tl_line &line) {
    const float *d = line.direction, lead = fmaxf(fmaxf(fabsf(d[0]), fabsf(d[1])), fabsf(d[2]));
    return tl_leading_axis(&line) == pass.axis ? tl_stride_mm(&pass.scene, &line) / (lead * lead)
                                               : 0;
}

/* n along the side, n upward and d, times a factor. */
template <int AXIS>
static __device__ __forceinline__ float3 miss_of(const tl_line &line, const float (&point)[3],
                                                 float factor) {
    const int side = tl_side_axis(AXIS), up = tl_up_axis(AXIS);
    const float *d = line.direction;
    return {
        factor *
            fmaf(-point[side], d[AXIS], fmaf(point[AXIS], d[side], tl_crossing(&line, AXIS, side))),
        factor * fmaf(-point[up], d[AXIS], fmaf(point[AXIS], d[up], tl_crossing(&line, AXIS, up))),
        factor * d[AXIS]};
}

static __device__ __forceinline__ float3 along(float3 start, float factor, float3 step) {
    return {fmaf(factor, step.x, start.x), fmaf(factor, step.y, start.y),
            fmaf(factor, step.z, start.z)};
}
