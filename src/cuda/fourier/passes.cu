/* The passes of gridding that stand round cuFFT. Memory bandwidth limits them all. */
#include "cuda/common/arithmetic.cuh"
#include "cuda/common/fft.cuh"
#include "cuda/fourier/launch.h"

namespace {

constexpr int THREADS = 256, RUN = 4; /* a thread's elements, whose loads are under way together */

__device__ __forceinline__ float2 *ring_of(const tl_gridding_pass &pass, int pair, int slice) {
    return pass.rings + ((int64_t)pair * pass.lanes + slice) * pass.period;
}

__global__ void __launch_bounds__(THREADS)
    pad(const __grid_constant__ tl_gridding_pass pass, int first) {
    const int64_t *strides = pass.filtered.strides;
    const int view = first + 2 * blockIdx.z, start = blockIdx.x * RUN * THREADS + threadIdx.x;
    const float *row = (const float *)pass.filtered.data + view * strides[0] +
                       blockIdx.y * strides[1] + start * strides[2];
    const int columns = (int)pass.filtered.shape[2];
    const bool has_second = view + 1 < pass.filtered.shape[0];
    float2 values[RUN] = {};
#pragma unroll
    for (int i = 0; i < RUN; i++, row += THREADS * strides[2])
        if (start + i * THREADS < columns)
            values[i] = make_float2(__ldcs(row), has_second ? __ldcs(row + strides[0]) : 0);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (start + i * THREADS < pass.period)
            ring_of(pass, blockIdx.z, blockIdx.y)[start + i * THREADS] = values[i];
}

/* Parts the two views of a ring, and gives each harmonic its gain and phase. A block is 4
 * harmonics x slices x more harmonics, so that a warp reads and writes whole sectors. */
__global__ void __launch_bounds__(THREADS)
    part(const __grid_constant__ tl_gridding_pass pass, int first) {
    const int harmonic = (blockIdx.x * blockDim.z + threadIdx.z) * 4 + threadIdx.x;
    if (harmonic >= pass.harmonics)
        return;
    const float2 *ring = ring_of(pass, blockIdx.y, threadIdx.y);
    const float2 own = __ldg(ring + harmonic),
                 mirrored = __ldg(ring + (harmonic ? pass.period - harmonic : 0));
    const float2 doubled[] = {{own.x + mirrored.x, own.y - mirrored.y},
                              {own.y + mirrored.y, mirrored.x - own.x}};
    const float gain = 0.5F * __ldg(pass.gains + harmonic);
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const int view = first + 2 * blockIdx.y + i;
        if (view >= pass.filtered.shape[0])
            return;
        const int turn = (int)(harmonic * __ldg(pass.turns + pass.first_view + view));
        float sine, cosine;
        __sincosf((float)turn * (float)(M_PI * 0x1p-31), &sine, &cosine);
        __stcs(pass.spectra + ((int64_t)view * pass.harmonics + harmonic) * pass.lanes +
                   threadIdx.y,
               times(doubled[i], make_float2(gain * cosine, gain * sine)));
    }
}

/* Where a transform of the plane leaves a line or a column of the slice. */
__device__ __forceinline__ int place_of(const tl_gridding_pass &pass, int from_middle) {
    return from_middle + (from_middle < 0 ? pass.side : 0);
}

__device__ __forceinline__ float boost_of(const tl_gridding_pass &pass, int from_middle) {
    return __ldg(pass.boosts + (pass.square / 2 + from_middle));
}

__device__ __forceinline__ float2 *lines_of(const tl_gridding_pass &pass, int slice, int pair) {
    return pass.lines + ((int64_t)slice * ceil_div(pass.height, 2) + pair) * pass.side;
}

/* Transposes a tile of 32 strips x 64 lines, and keeps only the slice's lines. Each strip also
 * gives its mirror image, which is the conjugate. */
__global__ void __launch_bounds__(THREADS)
    pair_lines(const __grid_constant__ tl_gridding_pass pass, int first) {
    __shared__ float2 tile[2][32][33];
    const int left = 32 * blockIdx.y, top = 64 * blockIdx.x, half = pass.side / 2;
    const int own = threadIdx.x % 64, line = min(top + own, pass.height - 1) - pass.height / 2;
    const float2 *plane = pass.planes + (int64_t)(first + blockIdx.z) * pass.strips * pass.side +
                          place_of(pass, line);
    const float boost = boost_of(pass, line);
#pragma unroll
    for (int i = threadIdx.x / 64, step = 0; step < 8; i += 4, step++) {
        const float2 value = __ldcs(plane + (int64_t)min(left + i, half) * pass.side);
        tile[own % 2][own / 2][i] = make_float2(boost * value.x, boost * value.y);
    }
    __syncthreads();
    const int x = left + threadIdx.x % 32;
    for (int i = threadIdx.x / 32; i < 32 && top + 2 * i < pass.height && x <= half; i += 8) {
        const float2 even = tile[0][i][threadIdx.x % 32], odd = tile[1][i][threadIdx.x % 32];
        float2 *to = lines_of(pass, blockIdx.z, top / 2 + i);
        to[x] = make_float2(even.x - odd.y, even.y + odd.x);
        if (x > 0 && x < half)
            to[pass.side - x] = make_float2(even.x + odd.y, odd.x - even.y);
    }
}

__global__ void __launch_bounds__(THREADS)
    crop(const __grid_constant__ tl_gridding_pass pass, int first) {
    const int64_t *strides = pass.volume.strides;
    const int line = 2 * blockIdx.x, start = blockIdx.y * RUN * THREADS + threadIdx.x;
    const float2 *from = lines_of(pass, blockIdx.z, blockIdx.x);
    float *to = (float *)pass.volume.data + (first + blockIdx.z) * strides[0] + line * strides[1];
    const auto put = [&](float *voxel, float value) {
        __stcs(voxel, pass.adds ? *voxel + value : value);
    };
    float2 values[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const int column = min(start + i * THREADS, pass.size - 1) - pass.size / 2;
        const float2 both = __ldg(from + place_of(pass, column));
        const float boost = boost_of(pass, column);
        values[i] = make_float2(boost * both.x, boost * both.y);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (const int column = start + i * THREADS; column < pass.size) {
            put(to + column * strides[2], values[i].x);
            if (line + 1 < pass.height)
                put(to + column * strides[2] + strides[1], values[i].y);
        }
}

} // namespace

cudaError_t tl_launch_gridding_pad(const tl_gridding_pass *pass, int first, int views,
                                   cudaStream_t stream) {
    const dim3 grid(ceil_div(pass->period, RUN * THREADS), (unsigned)pass->filtered.shape[1],
                    ceil_div(views, 2));
    pad<<<grid, THREADS, 0, stream>>>(*pass, first);
    return cudaGetLastError();
}

cudaError_t tl_launch_gridding_part(const tl_gridding_pass *pass, int first, int views,
                                    cudaStream_t stream) {
    const int slices = (int)pass->filtered.shape[1];
    const dim3 block(4, slices, THREADS / 4 / slices);
    part<<<dim3(ceil_div(pass->harmonics, 4 * block.z), ceil_div(views, 2)), block, 0, stream>>>(
        *pass, first);
    return cudaGetLastError();
}

cudaError_t tl_launch_gridding_pair(const tl_gridding_pass *pass, int first, int slices,
                                    cudaStream_t stream) {
    pair_lines<<<dim3(ceil_div(pass->height, 64), ceil_div(pass->side / 2 + 1, 32), slices),
                 THREADS, 0, stream>>>(*pass, first);
    return cudaGetLastError();
}

cudaError_t tl_launch_gridding_crop(const tl_gridding_pass *pass, int first, int slices,
                                    cudaStream_t stream) {
    crop<<<dim3(ceil_div(pass->height, 2), ceil_div(pass->size, RUN * THREADS), slices), THREADS, 0,
           stream>>>(*pass, first);
    return cudaGetLastError();
}
