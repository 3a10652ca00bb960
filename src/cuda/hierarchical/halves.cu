/* Scaling a run's views to halves, in the layout that launch.h describes. Memory limits it. */
#include "cuda/hierarchical/halves.cuh"

namespace {

constexpr int THREADS = 256;

/* A warp for each row of the run's views. */
__global__ void __launch_bounds__(THREADS) find_peak(const __grid_constant__ tl_merge_pass pass) {
    const tl_array &filtered = pass.cone.plane.filtered;
    const int row = (blockIdx.y * THREADS + threadIdx.x) / 32;
    if (row >= filtered.shape[1])
        return;
    const float *from =
        (const float *)filtered.data + blockIdx.x * filtered.strides[0] + row * filtered.strides[1];
    unsigned peak = 0, *known = pass.cone.plane.packed.peaks + TL_CONE_VIEWS;
#pragma unroll 8
    for (int column = threadIdx.x % 32; column < (int)filtered.shape[2]; column += 32)
        peak = max(peak, __float_as_uint(fabsf(__ldg(from + column * filtered.strides[2]))));
    if (peak > __ldcg(known))
        atomicMax(known, peak);
}

/* A warp for each row. The view after the last supplies the last margin. */
__global__ void __launch_bounds__(THREADS)
    make_halves(const __grid_constant__ tl_merge_pass pass, float gain) {
    const tl_array &filtered = pass.cone.plane.filtered;
    unsigned *peaks = pass.cone.plane.packed.peaks;
    if (blockIdx.x + blockIdx.y == 0 && threadIdx.x < TL_CONE_VIEWS)
        peaks[threadIdx.x] = __float_as_uint(gain * __uint_as_float(peaks[TL_CONE_VIEWS]));
    const int view = blockIdx.x, place = (blockIdx.y * THREADS + threadIdx.x) / 32,
              row = place - TL_MARGIN_ROWS;
    if (place >= pass.view_rows)
        return;
    const bool has_row = view < filtered.shape[0] && row >= 0 && row < filtered.shape[1];
    const unsigned columns = has_row ? filtered.shape[2] : 0;
    const float *from =
        (const float *)filtered.data + view * filtered.strides[0] + row * filtered.strides[1];
    const float scale = power_of_two(-sample_exponent(pass));
    for (int load = threadIdx.x % 32; load < pass.row_loads; load += 32) {
        float values[8];
#pragma unroll
        for (int i = 0, column = 8 * (load - TL_MARGIN_LOADS); i < 8; i++, column++)
            values[i] =
                (unsigned)column < columns ? scale * __ldg(from + column * filtered.strides[2]) : 0;
        ((uint4 *)pass.halves)[(view * pass.view_rows + place) * pass.row_loads + load] =
            as_halves(values);
    }
}

} // namespace

cudaError_t tl_launch_merge_halves(const tl_merge_pass *pass, float gain, cudaStream_t stream) {
    const tl_pass &plane = pass->cone.plane;
    const int views = (int)plane.filtered.shape[0], rows = (int)plane.filtered.shape[1];
    if (const cudaError_t failure =
            cudaMemsetAsync(plane.packed.peaks + TL_CONE_VIEWS, 0, sizeof(unsigned), stream))
        return failure;
    find_peak<<<dim3(views, ceil_div(rows, THREADS / 32)), THREADS, 0, stream>>>(*pass);
    make_halves<<<dim3(views + 1, ceil_div(pass->view_rows, THREADS / 32)), THREADS, 0, stream>>>(
        *pass, gain);
    return cudaGetLastError();
}
