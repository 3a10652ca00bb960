/* The steps that transpose filtered back-projection. In splatting, a thread takes a column and a
 * group of rows, and neighbors take the next groups, whose slices lie next in memory. In folding, a
 * warp takes a row. In undoing a rebinning, a thread takes one row of one ray. */
#include "ct/analytic/adjoint/fold.h"
#include "ct/analytic/adjoint/unbin.h"
#include "cuda/adjoint/launch.h"
#include "cuda/adjoint/splat.cuh"

namespace {

constexpr int SPLAT_THREADS = 256, WARP = 32;

__device__ int64_t thread_index() {
    return int64_t(blockIdx.x) * SPLAT_THREADS + threadIdx.x;
}

unsigned blocks_for(int64_t threads) {
    return unsigned((threads + SPLAT_THREADS - 1) / SPLAT_THREADS);
}

__global__ void __launch_bounds__(SPLAT_THREADS) copy(const __grid_constant__ tl_splatting work) {
    const int64_t line = thread_index() / work.size;
    if (line < int64_t(work.depth / TL_SPLAT_LANES) * work.lines)
        tl_splat_copy(&work, int(line / work.lines), int(line % work.lines),
                      int(thread_index() % work.size));
}

template <tl_ray_model MODEL, bool IS_CONE>
__global__ void __launch_bounds__(SPLAT_THREADS, 2)
    splat(const __grid_constant__ tl_splatting work) {
    const int64_t *shape = work.task.rows.shape, ray = thread_index() / work.row_groups;
    if (ray < shape[0] * shape[2])
        tl_splat(MODEL, IS_CONE, &work, int(ray / shape[2]), int(thread_index() % work.row_groups),
                 int(ray % shape[2]));
}

__global__ void __launch_bounds__(SPLAT_THREADS, 2)
    fold(const __grid_constant__ tl_filter_problem problem,
         const __grid_constant__ tl_fold_task task) {
    const int rows = int(task.rows.shape[1]), line = int(thread_index() / WARP);
    const int view = line / rows, row = line % rows, lane = threadIdx.x % WARP;
    if (view >= task.rows.shape[0])
        return;
    tl_ends ends = tl_fold_ends(&problem, &task, view, row, lane, WARP);
    for (int distance = WARP / 2; distance; distance /= 2) {
        ends.first += __shfl_xor_sync(~0U, ends.first, distance);
        ends.last += __shfl_xor_sync(~0U, ends.last, distance);
        ends.spoils += __shfl_xor_sync(~0U, ends.spoils, distance);
    }
    tl_fold(&problem, &task, ends, view, row, lane, WARP);
}

__global__ void __launch_bounds__(SPLAT_THREADS)
    unbin(const __grid_constant__ tl_rebin_problem problem,
          const __grid_constant__ tl_unbin_task task) {
    const int ray = int(thread_index() % problem.ray_count),
              row = int(thread_index() / problem.ray_count);
    if (row < task.rebin.to.shape[1])
        tl_unbin(&problem, &task, {ray, ray + 1, row, row + 1});
}

} // namespace

int64_t tl_splat_room(const tl_splat_problem *problem) {
    return tl_splat_copy_bytes(problem);
}

cudaError_t tl_launch_splat(const tl_splat_problem *problem, const tl_splat_task *task, void *room,
                            cudaStream_t stream) {
    const tl_splatting work = tl_splatting_of(problem, task, room);
    const int64_t pixels = int64_t(work.size) * work.lines;
    if (!task->has_same_volume)
        copy<<<blocks_for(pixels * work.depth / TL_SPLAT_LANES), SPLAT_THREADS, 0, stream>>>(work);
    const unsigned blocks = blocks_for(task->rows.shape[0] * task->rows.shape[2] * work.row_groups);
#define SPLAT(model, is_cone) splat<model, is_cone><<<blocks, SPLAT_THREADS, 0, stream>>>(work)
    TL_SPLAT_DISPATCH(problem, SPLAT);
    return cudaGetLastError();
}

cudaError_t tl_launch_fold(const tl_filter_problem *problem, const tl_fold_task *task,
                           cudaStream_t stream) {
    const unsigned blocks = blocks_for(task->rows.shape[0] * task->rows.shape[1] * WARP);
    fold<<<blocks, SPLAT_THREADS, 0, stream>>>(*problem, *task);
    return cudaGetLastError();
}

cudaError_t tl_launch_unbin(const tl_rebin_problem *problem, const tl_unbin_task *task,
                            cudaStream_t stream) {
    const unsigned blocks = blocks_for(task->rebin.to.shape[1] * problem->ray_count);
    unbin<<<blocks, SPLAT_THREADS, 0, stream>>>(*problem, *task);
    return cudaGetLastError();
}
