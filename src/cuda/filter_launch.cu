/* The passes round the filter's FFTs. One pass takes raw samples to a padded ring: correction,
 * logarithm, repair and weights. A block works on one ring. Memory bandwidth limits all three. */
#include "cuda/filter_launch.h"
#include "cuda/integrals.cuh"

namespace {

constexpr int THREADS = 256;

/* A row that is to be shifted first goes where its padding will be. */
__device__ void load_view(const tl_rings &rings, int view, int row, float *part) {
    const tl_filter_problem *problem = &rings.problem;
    float *unshifted = part + 2 * problem->columns;
    const auto weigh = [&](int column, float integral) {
        part[2 * column] = integral * tl_sample_weight(problem, &rings.task, view, row, column);
    };
    if (!problem->shift)
        return each_integral(rings.task, view, row, weigh);
    each_integral(rings.task, view, row,
                  [&](int column, float integral) { unshifted[2 * column] = integral; });
    __syncthreads();
    for (int column = threadIdx.x; column < problem->columns; column += THREADS)
        weigh(column, tl_shifted(problem, unshifted, column));
}

__global__ void __launch_bounds__(THREADS, 4) load(const __grid_constant__ tl_rings rings) {
    const tl_filter_problem &problem = rings.problem;
    const int rows = (int)rings.task.filtered.shape[1], index = rings.first + blockIdx.x;
    const int view = index / rows * 2, row = index % rows;
    float2 *ring = rings.memory + (int64_t)blockIdx.x * problem.length;
    load_view(rings, view, row, &ring->x);
    if (view + 1 < rings.task.filtered.shape[0])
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
    for (int column = threadIdx.x; column < rings.problem.width; column += THREADS) {
        const float2 both = ring[tl_in_ring(&rings.problem, column)];
        out[column * filtered.strides[2]] = both.x;
        if (view + 1 < filtered.shape[0])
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
