/* Arithmetic on whole arrays. A warp takes 128 elements of a line at a time. A sum is made of a
 * fixed number of parts in a fixed order, so it gives the same bits on every run. */
#include "cuda/ops/launch.h"
#include "ops/formula.h"

namespace {

constexpr int THREADS = 256, WARPS = THREADS / 32, EACH = 4, STRETCH = 32 * EACH;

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

/* The stretches that make one total are a group, and a row of blocks shares them. */
struct share {
    int64_t in_line, in_group, first_group;
};

template <bool SUMS>
__global__ void __launch_bounds__(THREADS)
    evaluate(const __grid_constant__ tl_vector_task task, share work, double *parts) {
    const int64_t *shape = task.a.shape, first = (work.first_group + blockIdx.y) * work.in_group;
    double sum = 0;
    for (int64_t stretch = first + blockIdx.x * (int64_t)WARPS + threadIdx.x / 32;
         stretch < first + work.in_group; stretch += gridDim.x * WARPS) {
        const int64_t line = stretch / work.in_line;
        const int64_t column = (stretch - line * work.in_line) * STRETCH + threadIdx.x % 32;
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
                if (SUMS)
                    sum += tl_term(task.formula, task.alpha, task.beta, a[i], b[i], c[i]);
                if (!SUMS || task.result.data)
                    *element(task.result, i) =
                        tl_value(task.formula, task.alpha, task.beta, a[i], b[i], c[i]);
            }
    }
    if (SUMS && (sum = block_sum(sum), threadIdx.x == 0))
        parts[blockIdx.y * gridDim.x + blockIdx.x] = sum;
}

__global__ void __launch_bounds__(TL_SUM_BLOCKS)
    add_parts(const double *parts, unsigned count, double *totals) {
    const double sum = block_sum(threadIdx.x < count ? parts[blockIdx.x * count + threadIdx.x] : 0);
    if (threadIdx.x == 0)
        totals[blockIdx.x] = sum;
}

} // namespace

cudaError_t tl_launch_vectors(const tl_vector_task *task, double *parts, cudaStream_t stream) {
    const int64_t *shape = task->a.shape, in_line = (shape[2] + STRETCH - 1) / STRETCH;
    const int64_t groups = task->sums_frames ? shape[0] : 1;
    share work = {in_line, shape[0] / groups * shape[1] * in_line, 0};
    const int64_t blocks = (work.in_group - 1) / WARPS + 1;
    if (!task->total) {
        evaluate<false>
            <<<unsigned(min(blocks, int64_t(1) << 24)), THREADS, 0, stream>>>(*task, work, nullptr);
        return cudaGetLastError();
    }
    for (; work.first_group < groups; work.first_group += TL_SUM_GROUPS) {
        const dim3 grid(unsigned(min((blocks + 3) / 4, int64_t(TL_SUM_BLOCKS))),
                        unsigned(min(groups - work.first_group, int64_t(TL_SUM_GROUPS))));
        evaluate<true><<<grid, THREADS, 0, stream>>>(*task, work, parts);
        add_parts<<<grid.y, TL_SUM_BLOCKS, 0, stream>>>(parts, grid.x,
                                                        task->total + work.first_group);
    }
    return cudaGetLastError();
}
