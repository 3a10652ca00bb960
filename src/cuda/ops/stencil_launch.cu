/* The gradient and the divergence. A thread owns four neighboring elements of a line, or one where
 * lines are not aligned. It reads their neighbors again, or takes them from shared memory where its
 * block has them. Neighbors in another slice come from L2. The device's memory limits all of these.
 */
#include "cuda/ops/readers.cuh"

namespace {

template <tl_path PATH, int COUNT> struct Thread {
    using Values = Floats<COUNT>;
    const tl_stencil_pass &pass;
    int64_t at[3];
    int count; /* elements that are inside */

    __device__ Thread(const tl_stencil_pass &pass, const Tiling &tiling) : pass(pass) {
        const longlong3 place = tiling.place();
        at[0] = place.z, at[1] = place.y, at[2] = place.x * COUNT;
        const int64_t left = at[1] < pass.extents.of[1] ? pass.extents.of[2] - at[2] : 0;
        count = left >= COUNT ? COUNT : left > 0 ? (int)left : 0;
    }
    __device__ int64_t offset_in(const tl_array &array) const {
        return at[0] * array.strides[0] + at[1] * array.strides[1] +
               at[2] * (COUNT == 1 ? array.strides[2] : 1);
    }
    __device__ Values load(int64_t offset) const {
        if (count == COUNT || (PATH == TL_PATH_TEXTURE && count))
            return read<PATH, COUNT>(pass.input, offset);
        Values some = {};
#pragma unroll
        for (int i = 0; i < COUNT - 1; i++)
            if (i < count)
                some[i] = __ldg(pass.input.data + offset + i);
        return some;
    }
    __device__ void store(float *to, const Values &values) const {
        if (count == COUNT)
            return write(to, values);
#pragma unroll
        for (int i = 0; i < COUNT - 1; i++)
            if (i < count)
                to[i] = values[i];
    }
    __device__ bool has_next(int axis, int i) const {
        return at[axis] + (axis == 2 ? i : 0) + 1 < pass.extents.of[axis];
    }

    /* The elements that are STEP further along the axis than `own`; 0 beyond the array. `tile` is
     * this thread's entry among those of the block. */
    template <int STEP>
    __device__ Values shifted(const Values &own, const Values *tile, int axis, int64_t offset,
                              int64_t stride) const {
        constexpr int FAR = STEP > 0 ? COUNT - 1 : 0, NEAR = COUNT - 1 - FAR;
        const bool exists = count && (STEP > 0 ? has_next(axis, FAR) : at[axis] > 0);
        const bool is_shared = PATH == TL_PATH_SHARED && axis > 0 &&
                               (axis == 2 ? unsigned((int)threadIdx.x + STEP) < blockDim.x
                                          : unsigned((int)threadIdx.y + STEP) < blockDim.y);
        if (axis < 2)
            return !exists     ? Values{}
                   : is_shared ? tile[STEP * (int)blockDim.x]
                               : load(offset + STEP * stride);
        Values moved;
#pragma unroll
        for (int i = 0; i < COUNT - 1; i++)
            moved[STEP > 0 ? i : i + 1] = own[STEP > 0 ? i + 1 : i];
        moved[FAR] = !exists ? 0
                     : is_shared
                         ? tile[STEP][NEAR]
                         : read_one<PATH, COUNT, NEAR>(pass.input, offset + (FAR + STEP) * stride);
        return moved;
    }
};

template <tl_path PATH, int COUNT, int TILES>
__device__ const Floats<COUNT> *share(const Floats<COUNT> *values) {
    if constexpr (PATH == TL_PATH_SHARED) {
        __shared__ __align__(16) Floats<COUNT> tiles[TILES][TILE_THREADS];
        const int own = threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll
        for (int i = 0; i < TILES; i++)
            tiles[i][own] = values[i];
        __syncthreads();
        return &tiles[0][own];
    } else {
        return nullptr;
    }
}

template <tl_path PATH, int COUNT, int NDIM>
__global__ void __launch_bounds__(TILE_THREADS)
    gradient(const __grid_constant__ tl_stencil_pass pass, const Tiling tiling) {
    const Thread<PATH, COUNT> thread(pass, tiling);
    const tl_stencil_task &task = pass.task;
    const int64_t offset = thread.offset_in(task.image);
    const Floats<COUNT> own = thread.load(offset);
    const Floats<COUNT> *tile = share<PATH, COUNT, 1>(&own);
    Floats<COUNT> next[NDIM];
#pragma unroll
    for (int k = 0, axis = 3 - NDIM; k < NDIM; k++, axis++)
        next[k] = thread.template shifted<1>(own, tile, axis, offset, task.image.strides[axis]);
    float *to = (float *)task.field.data + thread.offset_in(task.field);
#pragma unroll
    for (int k = 0, axis = 3 - NDIM; k < NDIM; k++, axis++) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            next[k][i] = thread.has_next(axis, i) ? next[k][i] - own[i] : 0;
        thread.store(to + k * task.component_stride, next[k]);
    }
}

template <tl_path PATH, int COUNT, int NDIM>
__global__ void __launch_bounds__(TILE_THREADS)
    divergence(const __grid_constant__ tl_stencil_pass pass, const Tiling tiling) {
    constexpr int UNSHARED = NDIM == 3;
    const Thread<PATH, COUNT> thread(pass, tiling);
    const tl_stencil_task &task = pass.task;
    const int64_t offset = thread.offset_in(task.field);
    Floats<COUNT> own[NDIM], sum = {};
#pragma unroll
    for (int k = 0; k < NDIM; k++)
        own[k] = thread.load(offset + k * task.component_stride);
    const Floats<COUNT> *tiles = share<PATH, COUNT, NDIM - UNSHARED>(own + UNSHARED);
#pragma unroll
    for (int k = 0, axis = 3 - NDIM; k < NDIM; k++, axis++) {
        const Floats<COUNT> before = thread.template shifted<-1>(
            own[k], tiles + (k - UNSHARED) * TILE_THREADS, axis, offset + k * task.component_stride,
            task.field.strides[axis]);
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            sum[i] += (thread.has_next(axis, i) ? own[k][i] : 0) - before[i];
    }
    thread.store((float *)task.image.data + thread.offset_in(task.image), sum);
}

using Kernel = void (*)(tl_stencil_pass, Tiling);

template <int COUNT> Kernel kernel_for(const tl_stencil_pass &pass, tl_path path) {
    return for_path(path, pass.input.texture, [&](auto known_path) {
        return for_ndim(pass.extents.ndim, [&](auto ndim) -> Kernel {
            constexpr tl_path PATH = decltype(known_path)::value;
            return pass.is_divergence ? divergence<PATH, COUNT, ndim()>
                                      : gradient<PATH, COUNT, ndim()>;
        });
    });
}

} // namespace

cudaError_t tl_launch_stencil(const tl_stencil_pass *pass, tl_path path, cudaStream_t stream) {
    const int64_t *of = pass->extents.of;
    const Tiling tiling(of[1], pass->has_quads ? (of[2] + 3) / 4 : of[2]);
    const Kernel kernel = pass->has_quads ? kernel_for<4>(*pass, path) : kernel_for<1>(*pass, path);
    kernel<<<unsigned(tiling.across * tiling.down * of[0]), tiling.block, 0, stream>>>(*pass,
                                                                                       tiling);
    return cudaGetLastError();
}
