/* Rebinning. A thread finds one ray's two views, and walks down their rows. A block has neighboring
 * rays of neighboring directions, which read the same sectors, so L1 serves most loads. */
#include "cuda/common/arithmetic.cuh"
#include "cuda/helix/launch.h"

namespace {

constexpr int RAYS = 32, SLOTS = 16;

__global__ void __launch_bounds__(RAYS *SLOTS)
    rebin(const __grid_constant__ tl_rebin_problem problem,
          const __grid_constant__ tl_rebin_task task) {
    const int index = blockIdx.y * RAYS + threadIdx.x, slot = blockIdx.x * SLOTS + threadIdx.y;
    if (index >= problem.ray_count || slot >= task.to.shape[0])
        return;
    const tl_rebin_ray ray = problem.rays[index];
    const tl_view_pair pair =
        tl_views_round(&problem, tl_view_of_slot(task.pass, problem.half_turn, slot), ray);
    const float *from = (const float *)task.from.data;
    const float *before = from + tl_rebin_offset(&task, pair.before, ray.column),
                *after = from + tl_rebin_offset(&task, pair.after, ray.column);
    float *to = (float *)task.to.data + slot * task.to.strides[0] + index * task.to.strides[2];
#pragma unroll 8
    for (int row = 0; row < (int)task.to.shape[1]; row++) {
        const float value = __ldg(before + row * task.from.strides[1]);
        to[row * task.to.strides[1]] =
            fmaf(pair.share_after, __ldg(after + row * task.from.strides[1]) - value, value);
    }
}

} // namespace

cudaError_t tl_launch_rebin(const tl_rebin_problem *problem, const tl_rebin_task *task,
                            cudaStream_t stream) {
    rebin<<<dim3(ceil_div((int)task->to.shape[0], SLOTS), ceil_div(problem->ray_count, RAYS)),
            dim3(RAYS, SLOTS), 0, stream>>>(*problem, *task);
    return cudaGetLastError();
}
