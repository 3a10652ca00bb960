/* Interpolating gathers. A thread takes several points a block apart, and has all their reads under
 * way at once. Nearby points leave the device's memory as the limit; scattered ones, the sectors
 * that L2 or the memory can deliver. */
#include "cuda/ops/readers.cuh"
#include "ops/taps.h"

namespace {

/* A block spans several lines of a sweep, so that L1 serves the neighbors between them. */
constexpr int THREADS = 512, SHARING_THREADS = 1024;

template <int NDIM> constexpr int POINTS = NDIM == 1 ? 8 : 4;

/* The sum over the corners on the axes from AXIS on. */
template <int AXIS, class Index, class Fetch>
__device__ __forceinline__ float blend(const tl_taps *taps, const Index *strides, Index at,
                                       Fetch fetch) {
    if constexpr (AXIS == 3) {
        return fetch(at);
    } else {
        const tl_taps own = taps[AXIS];
        return own.weight_before *
                   blend<AXIS + 1>(taps, strides, at + own.before * strides[AXIS], fetch) +
               own.weight_after *
                   blend<AXIS + 1>(taps, strides, at + own.after * strides[AXIS], fetch);
    }
}

template <int NDIM, class Index, class Fetch>
__device__ __forceinline__ float interpolate(const tl_gather_problem &problem,
                                             const float (&position)[NDIM],
                                             const Index (&strides)[3], Fetch fetch) {
    tl_taps taps[3];
#pragma unroll
    for (int axis = 3 - NDIM; axis < 3; axis++)
        taps[axis] =
            tl_taps_at(position[axis + NDIM - 3], (int)problem.source.of[axis], problem.border);
    return blend<3 - NDIM>(taps, strides, Index(0), fetch);
}

/* One batch of a block. Threads past the end read the position 0. */
template <int NDIM, int BLOCK, class Sample>
__device__ __forceinline__ void serve(const tl_gather_task &task, int64_t batch, Sample sample) {
    const int64_t first = batch * (BLOCK * POINTS<NDIM>)+threadIdx.x;
    const int left = (int)min(task.values.shape[0] - first, int64_t(BLOCK * POINTS<NDIM>));
    const int64_t *strides = task.positions.strides;
    const float *from = (const float *)task.positions.data + first * strides[0];
    float *to = (float *)task.values.data + first * task.values.strides[0];
    float positions[POINTS<NDIM>][NDIM], values[POINTS<NDIM>];
#pragma unroll
    for (int i = 0; i < POINTS<NDIM>; i++, from += BLOCK * strides[0])
#pragma unroll
        for (int axis = 0; axis < NDIM; axis++)
            positions[i][axis] = i * BLOCK < left ? __ldg(from + axis * strides[1]) : 0;
#pragma unroll
    for (int i = 0; i < POINTS<NDIM>; i++)
        values[i] = sample(positions[i]);
#pragma unroll
    for (int i = 0; i < POINTS<NDIM>; i++, to += BLOCK * task.values.strides[0])
        if (i * BLOCK < left)
            *to = values[i];
}

template <tl_path PATH, int NDIM, class Index>
__global__ void __launch_bounds__(THREADS) in_place(const __grid_constant__ tl_gather_pass pass) {
    const int64_t *given = pass.task.source.strides;
    const Index strides[] = {(Index)given[0], (Index)given[1], (Index)given[2]};
    serve<NDIM, THREADS>(pass.task, blockIdx.x, [&](const float(&position)[NDIM]) {
        return interpolate(pass.problem, position, strides,
                           [&](Index at) { return read<PATH, 1>(pass.source, at)[0]; });
    });
}

__device__ float source_at(const tl_gather_pass &pass, int slice, int line, int column) {
    const int64_t *strides = pass.task.source.strides;
    return pass.source.data[slice * strides[0] + line * strides[1] + column * strides[2]];
}

/* Each block holds the whole source, and serves batches until there are none left. */
template <int NDIM>
__global__ void __launch_bounds__(SHARING_THREADS)
    from_shared(const __grid_constant__ tl_gather_pass pass, int64_t batches) {
    extern __shared__ float table[];
    const int lines = (int)pass.problem.source.of[1], columns = (int)pass.problem.source.of[2];
    const int strides[] = {lines * columns, columns, 1};
    for (int i = threadIdx.x; i < pass.problem.source.of[0] * strides[0]; i += SHARING_THREADS)
        table[i] = source_at(pass, i / strides[0], i / columns % lines, i % columns);
    __syncthreads();
    for (int64_t batch = blockIdx.x; batch < batches; batch += gridDim.x)
        serve<NDIM, SHARING_THREADS>(pass.task, batch, [&](const float(&position)[NDIM]) {
            return interpolate(pass.problem, position, strides, [&](int at) { return table[at]; });
        });
}

/* The texture unit filters within slices only: across three axes its 8-bit weights err by 7e-3. */
template <int NDIM>
__global__ void __launch_bounds__(THREADS) filtered(const __grid_constant__ tl_gather_pass pass) {
    serve<NDIM, THREADS>(pass.task, blockIdx.x, [&](const float(&position)[NDIM]) {
        float at[] = {0.5F, 0.5F, 0.5F};
#pragma unroll
        for (int axis = 3 - NDIM; axis < 3; axis++)
            at[axis] += tl_within_border(position[axis + NDIM - 3],
                                         (int)pass.problem.source.of[axis], pass.problem.border);
        const auto in_layer = [&](int layer) {
            return tex2DLayered<float>(pass.filtered, at[2], at[1], layer);
        };
        if (NDIM < 3)
            return in_layer(0);
        const tl_taps taps =
            tl_taps_at(position[0], (int)pass.problem.source.of[0], pass.problem.border);
        return taps.weight_before * in_layer(taps.before) +
               taps.weight_after * in_layer(taps.after);
    });
}

__global__ void __launch_bounds__(TILE_THREADS)
    copy_to_array(const __grid_constant__ tl_gather_pass pass, const Tiling tiling) {
    const longlong3 place = tiling.place();
    const int slice = (int)place.z, line = (int)place.y, column = (int)place.x;
    if (line >= pass.problem.source.of[1] || column >= pass.problem.source.of[2])
        return;
    surf2DLayeredwrite(source_at(pass, slice, line, column), pass.surface, 4 * column, line, slice);
}

template <int NDIM>
cudaError_t launch(const tl_gather_pass &pass, tl_path path, const tl_device *device,
                   cudaStream_t stream) {
    const int batch = (path == TL_PATH_SHARED ? SHARING_THREADS : THREADS) * POINTS<NDIM>;
    const int64_t batches = (pass.task.values.shape[0] + batch - 1) / batch;
    if (path == TL_PATH_SHARED) {
        if (const cudaError_t failure =
                cudaFuncSetAttribute(from_shared<NDIM>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     device->shared_bytes))
            return failure;
        from_shared<NDIM>
            <<<unsigned(min(batches, int64_t(2 * device->processors))), SHARING_THREADS,
               4 * tl_extents_count(&pass.problem.source), stream>>>(pass, batches);
        return cudaGetLastError();
    }
    const bool is_global = path == TL_PATH_GLOBAL;
    const auto kernel = pass.filtered         ? filtered<NDIM>
                        : pass.source.texture ? in_place<TL_PATH_TEXTURE, NDIM, int>
                        : pass.is_compact     ? (is_global ? in_place<TL_PATH_GLOBAL, NDIM, int>
                                                           : in_place<TL_PATH_READONLY, NDIM, int>)
                        : is_global           ? in_place<TL_PATH_GLOBAL, NDIM, int64_t>
                                              : in_place<TL_PATH_READONLY, NDIM, int64_t>;
    kernel<<<unsigned(batches), THREADS, 0, stream>>>(pass);
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_gather(const tl_gather_pass *pass, tl_path path, const tl_device *device,
                             cudaStream_t stream) {
    return for_ndim(pass->problem.source.ndim,
                    [&](auto ndim) { return launch<ndim()>(*pass, path, device, stream); });
}

cudaError_t tl_launch_gather_copy(const tl_gather_pass *pass, cudaStream_t stream) {
    const int64_t *of = pass->problem.source.of;
    const Tiling tiling(of[1], of[2]);
    copy_to_array<<<unsigned(tiling.across * tiling.down * of[0]), tiling.block, 0, stream>>>(
        *pass, tiling);
    return cudaGetLastError();
}
