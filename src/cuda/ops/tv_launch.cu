/* The total-variation step in one pass, which reads and writes each array once.
 *
 * A thread owns four neighboring elements of a line, and walks them through a run of slices. The
 * dual step needs the primal one at the next element of each axis: that comes from the next slice
 * of the walk, from the next lane, and from the next line, which is worked out again from L1 or
 * handed over in shared memory. The device's memory is the limit. */
#include "cuda/ops/readers.cuh"

namespace {

/* The two terms are differenced apart, or a large level would swallow the smaller one. */
struct Primal {
    float noisy, ahead;
};

template <int COUNT, int NDIM> struct Cell {
    Floats<COUNT> noisy, change, ahead, dual[NDIM];
    __device__ Primal operator[](int i) const { return {noisy[i], ahead[i]}; }
};

template <tl_path PATH, int NDIM> struct Walker {
    const tl_tv_pass &pass;
    int64_t volume, plane;

    template <int COUNT, int LANE = 0>
    __device__ Floats<COUNT> load(const tl_view &view, int64_t at) const {
        if constexpr (COUNT == 1)
            return {{read_one<PATH, 4, LANE>(view, at)}};
        else
            return read<PATH, 4>(view, at);
    }

    /* The primal step. `left` is the dual field's last component at the element before; `behind`,
     * unless NULL, its first in the slice before. */
    template <int COUNT>
    __device__ Cell<COUNT, NDIM> relax(int64_t at, float left, bool has_line, bool has_slice,
                                       const Floats<COUNT> *behind = nullptr) const {
        const tl_tv_task &task = pass.task;
        Cell<COUNT, NDIM> cell = {load<COUNT>(pass.noisy, at)};
        const Floats<COUNT> old = load<COUNT>(pass.from, at);
        Floats<COUNT> up = {}, back = {};
#pragma unroll
        for (int k = 0; k < NDIM; k++)
            cell.dual[k] = load<COUNT>(pass.from, at + (1 + k) * volume);
        if (NDIM > 1 && has_line)
            up = load<COUNT>(pass.from, at + (NDIM - 1) * volume - pass.problem.pitch);
        if (NDIM > 2 && has_slice)
            back = behind ? *behind : load<COUNT>(pass.from, at + volume - plane);
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            float sum = -(i ? cell.dual[NDIM - 1][i - 1] : left) - up[i] - back[i];
#pragma unroll
            for (int k = 0; k < NDIM; k++)
                sum += cell.dual[k][i];
            const float step = task.relaxation * (sum - old[i]);
            cell.change[i] = old[i] + step;
            cell.ahead[i] = fmaf(task.momentum, step, cell.change[i]);
        }
        return cell;
    }

    __device__ void ascend(float &dual, Primal from, Primal to) const {
        dual += pass.task.dual_step *
                fmaf(to.noisy - from.noisy, pass.task.inverse_weight, to.ahead - from.ahead);
    }

    __device__ float left_of(int64_t at, bool has_column) const {
        return has_column ? load<1, 3>(pass.from, at + NDIM * volume - 1)[0] : 0;
    }

    __device__ void finish(int64_t at, Floats<4> (&dual)[NDIM]) const {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            float square = 0;
#pragma unroll
            for (int k = 0; k < NDIM; k++)
                square = fmaf(dual[k][i], dual[k][i], square);
            const float scale = square > 1 ? rsqrtf(square) : 1;
#pragma unroll
            for (int k = 0; k < NDIM; k++)
                dual[k][i] *= scale;
        }
#pragma unroll
        for (int k = 0; k < NDIM; k++)
            write(pass.task.to + at + (1 + k) * volume, dual[k]);
    }
};

template <tl_path PATH, int NDIM>
__global__ void __launch_bounds__(TILE_THREADS, 2)
    step(const __grid_constant__ tl_tv_pass pass, const Tiling tiling, int run) {
    __shared__ float4 tiles[2][PATH == TL_PATH_SHARED ? TILE_THREADS : 1];
    const int64_t *of = pass.problem.image.of, pitch = pass.problem.pitch, plane = of[1] * pitch;
    const Walker<PATH, NDIM> walker = {pass, of[0] * plane, plane};
    const longlong3 place = tiling.place();
    /* Threads beyond the image repeat its last line or element, and write nothing. */
    const bool is_inside = 4 * place.x < pitch && place.y < of[1];
    const int64_t column = min(4 * place.x, (long long)pitch - 4);
    const int64_t line = min(place.y, (long long)of[1] - 1), first = place.z * run;
    const int with_next = (int)max(-1LL, min(4LL, (long long)(of[2] - 1 - column)));
    const bool ends_warp = threadIdx.x % 32 == 31 || threadIdx.x == blockDim.x - 1;
    const bool has_below = NDIM > 1 && line + 1 < of[1];
    const bool shares = PATH == TL_PATH_SHARED && threadIdx.y + 1 < blockDim.y;
    const int slices = NDIM < 3 ? 1 : (int)min((int64_t)run, of[0] - first);

    Cell<4, NDIM> last; /* of the slice before, with all but the first component stepped */
    int64_t at = first * plane + line * pitch + column;
    for (int slice = 0; slice < slices; slice++, at += plane) {
        const bool has_slice = first + slice > 0;
        if (NDIM == 3 && slice == 0 && has_slice)
            last.dual[0] = walker.template load<4>(pass.from, at + walker.volume - plane);
        Cell<4, NDIM> cell =
            walker.relax(at, walker.left_of(at, column > 0), line > 0, has_slice, &last.dual[0]);
        Cell<4, NDIM> below = cell;
        if (has_below && !shares)
            below = walker.template relax<4>(at + pitch, walker.left_of(at + pitch, column > 0),
                                             true, has_slice);
        else if (has_below)
            below.noisy = walker.template load<4>(pass.noisy, at + pitch);
        Primal beyond = {};
        if (ends_warp && with_next == 4)
            beyond =
                walker.template relax<1>(at + 4, cell.dual[NDIM - 1][3], line > 0, has_slice)[0];
        const Primal next_lane = {__shfl_down_sync(~0U, cell.noisy[0], 1),
                                  __shfl_down_sync(~0U, cell.ahead[0], 1)};
        if constexpr (PATH == TL_PATH_SHARED && NDIM > 1) {
            float4 *own = &tiles[slice % 2][threadIdx.y * blockDim.x + threadIdx.x];
            write((float *)own, cell.ahead);
            __syncthreads();
            if (has_below && shares)
                below.ahead = floats_of(own[blockDim.x]);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (i < with_next)
                walker.ascend(cell.dual[NDIM - 1][i], cell[i],
                              i < 3       ? cell[i + 1]
                              : ends_warp ? beyond
                                          : next_lane);
            if constexpr (NDIM > 1)
                walker.ascend(cell.dual[NDIM - 2][i], cell[i], below[i]);
            if (NDIM == 3 && slice > 0)
                walker.ascend(last.dual[0][i], last[i], cell[i]);
        }
        if (is_inside)
            write(pass.task.to + at, cell.change);
        if (NDIM == 3 && slice > 0 && is_inside)
            walker.finish(at - plane, last.dual);
        last = cell;
    }
    if (NDIM == 3 && first + slices < of[0]) {
        const Cell<4, NDIM> next =
            walker.relax(at, walker.left_of(at, column > 0), line > 0, true, &last.dual[0]);
#pragma unroll
        for (int i = 0; i < 4; i++)
            walker.ascend(last.dual[0][i], last[i], next[i]);
    }
    if (is_inside)
        walker.finish(at - plane, last.dual);
}

} // namespace

cudaError_t tl_launch_tv(const tl_tv_pass *pass, tl_path path, const tl_device *device,
                         cudaStream_t stream) {
    using Kernel = void (*)(tl_tv_pass, Tiling, int);
    const int64_t *of = pass->problem.image.of;
    const Tiling tiling(of[1], pass->problem.pitch / 4);
    const auto blocks = [&](int run) {
        return (of[0] + run - 1) / run * tiling.across * tiling.down;
    };
    /* A run reads one slice more than it writes, but the GPU needs many of them. */
    int run = 32;
    while (run > 2 && blocks(run) < 16 * device->processors)
        run /= 2;
    const Kernel kernel =
        for_path(path, pass->noisy.texture && pass->from.texture, [&](auto known_path) {
            return for_ndim(pass->problem.image.ndim, [&](auto ndim) -> Kernel {
                return step<decltype(known_path)::value, ndim()>;
            });
        });
    kernel<<<unsigned(blocks(run)), tiling.block, 0, stream>>>(*pass, tiling, run);
    return cudaGetLastError();
}
