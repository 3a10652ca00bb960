/* The descent step and the multipliers' update, with a thread for each voxel. Neighbors come from
 * the caches, so each array crosses the device's memory once, and that is the limit. */
#include "cuda/ops/launch.h"

namespace {

constexpr int WIDTH = 64, HEIGHT = 4, MOST_BLOCKS = 65535;

template <bool IS_3D, bool IS_DUAL>
__global__ void __launch_bounds__(WIDTH *HEIGHT)
    step(const __grid_constant__ tl_descent_task task, int64_t first_slice) {
    const int64_t *shape = task.shape, slice = first_slice + blockIdx.z;
    const int64_t line = blockIdx.y * HEIGHT + threadIdx.y,
                  column = blockIdx.x * WIDTH + threadIdx.x;
    if (line >= shape[1] || column >= shape[2])
        return;
    const int64_t at = (slice * shape[1] + line) * shape[2] + column;
    const tl_prior_terms terms = task.terms[IS_3D ? 0 : slice];
    if constexpr (IS_DUAL)
        tl_update_multipliers(&task, IS_3D, terms, at,
                              tl_neighbors_after(shape, slice, line, column));
    else
        tl_descend(&task, IS_3D, terms, at, tl_neighbors_before(shape, slice, line, column));
}

template <bool IS_3D> auto kernel_for(bool is_dual) {
    return is_dual ? step<IS_3D, true> : step<IS_3D, false>;
}

} // namespace

cudaError_t tl_launch_descent(const tl_descent_task *task, bool is_dual, cudaStream_t stream) {
    const int64_t *shape = task->shape;
    const auto kernel = task->across > 0 ? kernel_for<true>(is_dual) : kernel_for<false>(is_dual);
    for (int64_t first = 0; first < shape[0]; first += MOST_BLOCKS) {
        const dim3 grid(unsigned((shape[2] + WIDTH - 1) / WIDTH),
                        unsigned((shape[1] + HEIGHT - 1) / HEIGHT),
                        unsigned(min(shape[0] - first, int64_t(MOST_BLOCKS))));
        kernel<<<grid, dim3(WIDTH, HEIGHT), 0, stream>>>(*task, first);
    }
    return cudaGetLastError();
}
