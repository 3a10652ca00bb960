/* The passes round the filter's FFTs. One pass takes raw samples to a padded ring: correction,
 * logarithm, repair and weights. A block works on one ring. Memory bandwidth limits all three. */
#include "ct/line_integral.h"
#include "cuda/filter_launch.h"

namespace {

constexpr int THREADS = 256;

/* A run of bad samples is repaired by the thread at its start. */
__device__ void load_view(const tl_rings &rings, int view, int row, float *part) {
    const tl_ct_samples *samples = &rings.task.samples;
    const int columns = rings.problem.columns;
    const float *weights = rings.problem.weights + (int64_t)view * columns;
    for (int column = threadIdx.x; column < columns; column += THREADS) {
        const float integral = tl_line_integral(samples, view, row, column);
        if (tl_is_good(integral)) {
            part[2 * column] = integral * weights[column];
        } else if (column == 0 || tl_is_good(tl_line_integral(samples, view, row, column - 1))) {
            const tl_gap gap = tl_find_gap(samples, view, row, column);
            for (int bad = gap.first; bad < gap.end; bad++)
                part[2 * bad] = tl_gap_value(&gap, bad) * weights[bad];
            atomicAdd(rings.task.repaired, (unsigned long long)(gap.end - gap.first));
        }
    }
}

__global__ void __launch_bounds__(THREADS, 4) load(const __grid_constant__ tl_rings rings) {
    const tl_filter_problem &problem = rings.problem;
    const int rows = (int)rings.task.filtered.shape[1], index = rings.first + blockIdx.x;
    const int view = index / rows * 2, row = index % rows;
    float2 *ring = rings.memory + (int64_t)blockIdx.x * problem.length;
    load_view(rings, view, row, &ring->x);
    if (view + 1 < problem.views)
        load_view(rings, view + 1, row, &ring->y);
    else
        for (int column = threadIdx.x; column < problem.columns; column += THREADS)
            ring[column].y = 0;
    __syncthreads();
    const float2 first = ring[0], last = ring[problem.columns - 1];
    const float2 far = make_float2(problem.far_share * (first.x + last.x) / 2,
                                   problem.far_share * (first.y + last.y) / 2);
    __syncthreads();
    for (int i = (problem.far_share ? 0 : problem.columns) + threadIdx.x; i < problem.length;
         i += THREADS) {
        const int after = i - problem.columns, before = problem.length - 1 - i,
                  distance = min(after, before);
        const float2 value = after < 0 ? ring[i] : after < before ? last : first;
        const float taper = after < 0 ? 1 : distance < problem.pad ? problem.taper[distance] : 0;
        ring[i] = distance < problem.pad
                      ? make_float2(value.x * taper - far.x, value.y * taper - far.y)
                      : make_float2(0, 0);
    }
}

__global__ void __launch_bounds__(THREADS)
    multiply(float4 *spectra, const float2 *response, int half) {
    spectra += (int64_t)blockIdx.x * half;
    for (int i = threadIdx.x; i < half; i += THREADS) {
        const float4 bins = spectra[i];
        const float2 gain = response[i];
        spectra[i] =
            make_float4(bins.x * gain.x, bins.y * gain.x, bins.z * gain.y, bins.w * gain.y);
    }
}

__global__ void __launch_bounds__(THREADS) store(const __grid_constant__ tl_rings rings) {
    const tl_array &filtered = rings.task.filtered;
    const int rows = (int)filtered.shape[1], index = rings.first + blockIdx.x;
    const int view = index / rows * 2, row = index % rows;
    const float2 *ring = rings.memory + (int64_t)blockIdx.x * rings.problem.length;
    float *out = (float *)filtered.data + view * filtered.strides[0] + row * filtered.strides[1];
    for (int column = threadIdx.x; column < rings.problem.columns; column += THREADS) {
        const float2 both = ring[column];
        out[column * filtered.strides[2]] = both.x;
        if (view + 1 < rings.problem.views)
            out[column * filtered.strides[2] + filtered.strides[0]] = both.y;
    }
}

} // namespace

cudaError_t tl_launch_rings_load(const tl_rings *rings, cudaStream_t stream) {
    load<<<rings->count, THREADS, 0, stream>>>(*rings);
    return cudaGetLastError();
}

cudaError_t tl_launch_rings_multiply(const tl_rings *rings, cudaStream_t stream) {
    multiply<<<rings->count, THREADS, 0, stream>>>((float4 *)rings->memory,
                                                   (const float2 *)rings->problem.response,
                                                   rings->problem.length / 2);
    return cudaGetLastError();
}

cudaError_t tl_launch_rings_store(const tl_rings *rings, cudaStream_t stream) {
    store<<<rings->count, THREADS, 0, stream>>>(*rings);
    return cudaGetLastError();
}
