/* Forward projection of any cone beam, with a thread for each ray.
 *
 * A slab is packed as [plane][up][side]: in float32 with a margin, or as halves in a layered
 * texture, whose unit then does the interpolation and sets the limit, at 4 samples a clock on each
 * multiprocessor. Blocks that run together have the same rows of neighboring views, and so find the
 * slab in L2. */
#include "cuda/projector/pair.cuh"

namespace {

constexpr int TILE = 32, ROWS = 16;

template <int AXIS> struct Slab {
    static constexpr int SIDE = AXIS == 0 ? 1 : 0, UP = AXIS == 2 ? 1 : 2;

    static __host__ __device__ int heights(const tl_pair_pass &pass) {
        return pass.scene.extents[UP] + 2 * TL_PAIR_MARGIN;
    }
};

/* Through a tile of planes and sides, so that reads and writes both run along memory. The indices
 * of a texture have no margin, but zeros follow a plane that is smaller than it. */
template <int AXIS, bool IS_TEXTURE>
__global__ void __launch_bounds__(8 * TILE) pack(const __grid_constant__ tl_pair_pass pass) {
    using Axes = Slab<AXIS>;
    constexpr int MARGIN = IS_TEXTURE ? 0 : TL_PAIR_MARGIN;
    __shared__ float tile[TILE][TILE + 1];
    const int *extents = pass.scene.extents, up = blockIdx.x;
    for (int i = threadIdx.y; i < TILE; i += 8) {
        const int plane = AXIS == 0 ? threadIdx.x : i, side = AXIS == 0 ? i : threadIdx.x;
        int at[3];
        at[AXIS] = blockIdx.z * TILE + plane;
        at[Axes::SIDE] = blockIdx.y * TILE + side - MARGIN;
        at[Axes::UP] = up - MARGIN;
        const bool is_inside = at[AXIS] < pass.planes &&
                               (unsigned)at[Axes::SIDE] < (unsigned)extents[Axes::SIDE] &&
                               (unsigned)at[Axes::UP] < (unsigned)extents[Axes::UP];
        at[AXIS] += pass.first_plane;
        tile[plane][side] = is_inside ? __ldg(element(pass.volume, at[2], at[1], at[0])) : 0;
    }
    __syncthreads();
    const int side = blockIdx.y * TILE + threadIdx.x;
    for (int i = threadIdx.y; i < TILE; i += 8) {
        const int plane = blockIdx.z * TILE + i;
        if (plane >= pass.planes || side >= pass.places ||
            (IS_TEXTURE && side >= tl_longer_side(&pass.scene)))
            return;
        const float value = tile[i][threadIdx.x];
        if (IS_TEXTURE)
            surf2DLayeredwrite(
                __half_as_ushort(__float2half_rn(value * scale_for<false>(pass.peaks))),
                pass.surface, 2 * side, up, plane);
        else
            ((float *)
                 pass.packed)[((int64_t)plane * Axes::heights(pass) + up) * pass.places + side] =
                value;
    }
}

template <int AXIS>
__device__ __forceinline__ float by_texture(const tl_pair_pass &pass, const tl_walk &walk,
                                            Span planes) {
    const int *extents = pass.scene.extents, layer = extents[AXIS] / 2 - pass.first_plane;
    const float side = walk.side + ((float)(extents[Slab<AXIS>::SIDE] / 2) + 0.5F);
    const float up = walk.up + ((float)(extents[Slab<AXIS>::UP] / 2) + 0.5F);
    float sum = 0, at = (float)planes.first;
    for (int first = planes.first; first <= planes.last; first += 8, at += 8) {
        float samples[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            /* Off its walk a ray reads the border. */
            const bool is_on = first + i >= walk.first && first + i < walk.end;
            samples[i] = tex2DLayered<float>(pass.texture,
                                             is_on ? fmaf(at + i, walk.side_slope, side) : -2.0F,
                                             fmaf(at + i, walk.up_slope, up), first + i + layer);
        }
#pragma unroll
        for (const float sample : samples)
            sum += sample;
    }
    return sum * scale_for<true>(pass.peaks);
}

template <int AXIS>
__device__ __forceinline__ float by_loads(const tl_pair_pass &pass, const tl_walk &walk,
                                          Span planes) {
    const int *extents = pass.scene.extents, pitch = pass.places;
    const int corner = -(extents[Slab<AXIS>::UP] / 2 + TL_PAIR_MARGIN) * pitch -
                       (extents[Slab<AXIS>::SIDE] / 2 + TL_PAIR_MARGIN);
    const int64_t plane_floats = (int64_t)Slab<AXIS>::heights(pass) * pitch;
    const float *plane_start = (const float *)pass.packed - corner +
                               (planes.first + extents[AXIS] / 2 - pass.first_plane) * plane_floats;
    float sum = 0, at = (float)planes.first;
#pragma unroll 4
    for (int plane = planes.first; plane <= planes.last;
         plane++, at++, plane_start += plane_floats) {
        const Split side = split(fmaf(at, walk.side_slope, walk.side));
        const Split up = split(fmaf(at, walk.up_slope, walk.up));
        /* Off its walk a ray reads the margin. */
        const bool is_on = plane >= walk.first && plane < walk.end;
        const float *near = plane_start + (is_on ? up.whole * pitch + side.whole : corner);
        const float a = __ldg(near), b = __ldg(near + 1);
        const float c = __ldg(near + pitch), d = __ldg(near + pitch + 1);
        const float low = fmaf(side.fraction, b - a, a), high = fmaf(side.fraction, d - c, c);
        sum += fmaf(up.fraction, high - low, low);
    }
    return sum;
}

/* For loads a warp is part of a row. For the texture it is 8 x 4, and each quad of lanes 2 x 2. */
template <int AXIS, bool IS_TEXTURE>
__global__ void __launch_bounds__(TILE *ROWS, 2)
    project(const __grid_constant__ tl_pair_pass pass) {
    const int across = ceil_div(pass.scene.columns, TILE), view = blockIdx.x / across;
    const int lane = threadIdx.x, warp = threadIdx.y;
    const int column = blockIdx.x % across * TILE +
                       (IS_TEXTURE ? warp % 4 * 8 + (lane & 1) + (lane >> 1 & 6) : lane);
    const int row = blockIdx.y * blockDim.y +
                    (IS_TEXTURE ? warp / 4 * 4 + (lane >> 1 & 1) + (lane >> 3 & 2) : warp);
    if (!(view_at(pass, view).axes >> AXIS & 1))
        return;
    const Ray ray = ray_of<AXIS, true>(pass, view, row, column);
    const Span planes = planes_of_warp(ray.walk.first, ray.walk.end);
    const float sum = IS_TEXTURE ? by_texture<AXIS>(pass, ray.walk, planes)
                                 : by_loads<AXIS>(pass, ray.walk, planes);
    if (ray.is_led && (!pass.adds || ray.walk.first < ray.walk.end))
        put(element(pass.projections, view, row, column), ray.stride_mm * sum, pass.adds);
}

__global__ void __launch_bounds__(256) keep_largest(unsigned *peaks, int count) {
    unsigned peak = 0;
    for (int i = 1 + threadIdx.x; i < count; i += blockDim.x)
        peak = max(peak, peaks[i]);
    atomicMax(peaks, peak);
}

template <int AXIS, bool IS_TEXTURE>
cudaError_t launch(const tl_pair_pass &pass, cudaStream_t stream) {
    const int heights = Slab<AXIS>::heights(pass);
    pack<AXIS, IS_TEXTURE><<<dim3(IS_TEXTURE ? min(heights, pass.texture_height) : heights,
                                  ceil_div(pass.places, TILE), ceil_div(pass.planes, TILE)),
                             dim3(TILE, 8), 0, stream>>>(pass);

    project<AXIS, IS_TEXTURE><<<dim3(ceil_div(pass.scene.columns, TILE) * (unsigned)pass.view_count,
                                     ceil_div(pass.scene.rows, ROWS)),
                                dim3(TILE, ROWS), 0, stream>>>(pass);
    return cudaGetLastError();
}

template <bool IS_TEXTURE> cudaError_t launch(const tl_pair_pass &pass, cudaStream_t stream) {
    return pass.axis == 0   ? launch<0, IS_TEXTURE>(pass, stream)
           : pass.axis == 1 ? launch<1, IS_TEXTURE>(pass, stream)
                            : launch<2, IS_TEXTURE>(pass, stream);
}

} // namespace

cudaError_t tl_launch_cone_forward(const tl_pair_pass *pass, cudaStream_t stream) {
    return launch<false>(*pass, stream);
}

cudaError_t tl_launch_texture_forward(const tl_pair_pass *pass, cudaStream_t stream) {
    return launch<true>(*pass, stream);
}

cudaError_t tl_launch_one_peak(const tl_pair_pass *pass, cudaStream_t stream) {
    keep_largest<<<1, 256, 0, stream>>>(pass->peaks, pass->scene.extents[2]);
    return cudaGetLastError();
}
