/* Arithmetic on whole arrays. A warp takes 128 elements of a line at a time. A sum is made of a
 * fixed number of parts in a fixed order, so it gives the same bits on every run. */
#include "cuda/ops/launch.h"
#include "ops/formula.h"

namespace {

constexpr int THREADS = 256, EACH = 4, STRETCH = 32 * EACH;

__device__ double block_sum(double value) {
    __shared__ double of_warps[32];
    for (int other = 16; other; other /= 2)
        value += __shfl_xor_sync(~0U, value, other);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    for (unsigned warp = 1; threadIdx.x == 0 && warp < blockDim.x / 32; warp++)
        value += of_warps[warp];
    return value;
}

template <bool SUMS>
__global__ void __launch_bounds__(THREADS)
    evaluate(const __grid_constant__ tl_vector_task task, int64_t in_line, double *parts) {
    const int64_t *shape = task.a.shape, stretches = shape[0] * shape[1] * in_line;
    double sum = 0;
    for (int64_t stretch = (blockIdx.x * (int64_t)THREADS + threadIdx.x) / 32; stretch < stretches;
         stretch += gridDim.x * (THREADS / 32)) {
        const int64_t line = stretch / in_line;
        const int64_t column = (stretch - line * in_line) * STRETCH + threadIdx.x % 32;
        const int64_t slice = line / shape[1];
        const auto element = [&](const tl_array &array, int i) {
            return (float *)array.data + slice * array.strides[0] +
                   (line - slice * shape[1]) * array.strides[1] +
                   (column + 32 * i) * array.strides[2];
        };
        float a[EACH] = {}, b[EACH] = {}, c[EACH] = {};
#pragma unroll
        for (int i = 0; i < EACH; i++)
            if (column + 32 * i < shape[2]) {
                a[i] = *element(task.a, i);
                b[i] = task.b.data ? *element(task.b, i) : 0;
                c[i] = task.c.data ? *element(task.c, i) : 0;
            }
#pragma unroll
        for (int i = 0; i < EACH; i++)
            if (column + 32 * i < shape[2]) {
                const double value =
                    tl_evaluate(task.formula, task.alpha, task.beta, a[i], b[i], c[i]);
                if (SUMS)
                    sum += value;
                else
                    *element(task.result, i) = (float)value;
            }
    }
    if (SUMS && (sum = block_sum(sum), threadIdx.x == 0))
        parts[blockIdx.x] = sum;
}

__global__ void __launch_bounds__(TL_SUM_BLOCKS) add_parts(const double *parts, double *total) {
    const double sum = block_sum(parts[threadIdx.x]);
    if (threadIdx.x == 0)
        *total = sum;
}

} // namespace

cudaError_t tl_launch_vectors(const tl_vector_task *task, double *parts, cudaStream_t stream) {
    const int64_t *shape = task->a.shape, in_line = (shape[2] + STRETCH - 1) / STRETCH;
    if (task->total) {
        evaluate<true><<<TL_SUM_BLOCKS, THREADS, 0, stream>>>(*task, in_line, parts);
        add_parts<<<1, TL_SUM_BLOCKS, 0, stream>>>(parts, task->total);
    } else {
        const int64_t blocks = (shape[0] * shape[1] * in_line - 1) / (THREADS / 32) + 1;
        evaluate<false><<<unsigned(min(blocks, int64_t(1) << 24)), THREADS, 0, stream>>>(
            *task, in_line, nullptr);
    }
    return cudaGetLastError();
}
