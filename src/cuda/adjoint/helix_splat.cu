/* The transpose of helical back-projection, in two steps for a few directions at a time.
 *
 * The first divides each voxel by the sum of its weights in a direction, and stores the shares as
 * [direction][line][column][slice]. In the second a thread owns a group of rows in one column of
 * one view. It walks the strip of pixels between that column's neighbors, and adds their slices to
 * its rows, which are in shared memory because they are indexed. */
#include "cuda/adjoint/launch.h"
#include "cuda/backproject/backproject.cuh"
#include <algorithm>

#include "ct/analytic/adjoint/splat.h"
#include "ct/analytic/adjoint/track.h"

namespace {

constexpr int THREADS = 128, SLICES = TL_SPLAT_LANES, ROWS = 8;
constexpr int64_t MOST_SHARES = 1 << 27;

struct Work {
    tl_helix_problem problem;
    tl_helix_task task;
    int first, count; /* of the pass's directions */
    int slices, depth, row_groups;
    float *shares;
};

__device__ int64_t thread_index() {
    return int64_t(blockIdx.x) * THREADS + threadIdx.x;
}

__device__ float *shares_of(const Work &work, int direction, int line, int column) {
    const int64_t lines = int64_t(direction) * work.problem.lines + line;
    return work.shares + (lines * work.problem.size + column) * work.depth;
}

__global__ void __launch_bounds__(THREADS) divide(const __grid_constant__ Work work) {
    const tl_helix_problem &problem = work.problem;
    const tl_array &volume = work.task.volume;
    const int line = int(thread_index() / problem.size),
              column = int(thread_index() % problem.size);
    const int first = blockIdx.y * SLICES, count = min(SLICES, work.slices - first);
    if (line >= problem.lines)
        return;
    const float *from =
        (const float *)volume.data + line * volume.strides[1] + column * volume.strides[2];
    float voxels[SLICES];
#pragma unroll
    for (int i = 0; i < SLICES; i++)
        voxels[i] = i < count ? from[(first + i) * volume.strides[0]] : 0;
    const int slice = work.task.first_slice + first;
    const tl_view_span views = tl_span_of(problem.spans, slice, slice + count - 1);
    for (int own = 0; own < work.count; own++) {
        const int direction = work.task.pass.first_direction + work.first + own;
        if (direction >= problem.half_turn)
            break;
        const tl_sight sight =
            tl_sight_of_pixel(&problem, problem.directions[direction], line, column);
        const tl_view_span halves = tl_halves_of(views, problem.half_turn, direction);
        tl_lanes sums = {{0}};
        for (int half = halves.first; half < halves.end; half++) {
            const tl_track track =
                tl_track_of(&problem, &sight, half, direction, work.task.first_slice);
#pragma unroll
            for (int i = 0; i < SLICES; i++)
                sums.of[i] += tl_track_weight(track, tl_track_row(track, first + i));
        }
#pragma unroll
        for (int i = 0; i < SLICES; i++)
            sums.of[i] = voxels[i] * tl_reciprocal(fmaxf(sums.of[i], TL_HELIX_LEAST_WEIGHT));
        *(tl_lanes *)(shares_of(work, own, line, column) + first) = sums;
    }
}

/* What a thread owns. The column is as even halves see it. */
struct Samples {
    int own, direction, half, column, first_row;
};

/* Sum 1 is for the first row. The one before it and the two after the last take what is others'. */
using Sums = float[ROWS + 3][THREADS];

__device__ __forceinline__ void add_pixel(const Work &work, Samples to, tl_direction turn, int line,
                                          int column, Sums &sums) {
    const tl_helix_problem &problem = work.problem;
    const tl_sight sight = tl_sight_of_pixel(&problem, turn, line, column);
    const float across = 1 - fabsf(sight.column - float(to.column + 1));
    if (!(across > 0))
        return;
    const tl_track track =
        tl_track_of(&problem, &sight, to.half, to.direction, work.task.first_slice);
    const float origin = float(to.first_row - 1) - 0.5F * float(problem.rows - 1);
    const bool is_first = to.first_row == 0, is_last = to.first_row + ROWS >= problem.rows;
    const float lowest = is_first ? 1 : 0, highest = min(problem.rows - to.first_row, ROWS + 1);
    const int end =
        tl_track_slice_after(track, is_last ? sight.aperture : origin + (ROWS + 1), work.slices);
    const float *shares = shares_of(work, to.own, line, column);
    for (int slice = tl_track_slice_after(track, is_first ? -sight.aperture : origin, work.slices);
         slice < end; slice++) {
        const float row = tl_track_row(track, slice);
        const float value = across * tl_track_weight(track, row) * __ldg(shares + slice);
        const Split at = split(fminf(fmaxf(row - origin, lowest), highest));
        sums[at.whole][threadIdx.x] += value - at.fraction * value;
        sums[at.whole + 1][threadIdx.x] += at.fraction * value;
    }
}

__device__ __forceinline__ void add_strip(const Work &work, Samples to, Sums &sums) {
    const tl_helix_problem &problem = work.problem;
    const tl_helix_rays &rays = problem.rays;
    const tl_direction turn = problem.directions[to.direction];
    const float per_column = turn.cosine * rays.columns_per_sine,
                per_line = -turn.sine * rays.columns_per_sine;
    const float corner = rays.left * per_column - rays.top * per_line +
                         0.5F * float(rays.columns - 1) - float(to.column);
    const bool walks_lines = fabsf(per_column) > fabsf(per_line);
    const float inverse = -1 / (walks_lines ? per_column : per_line), reach = fabsf(inverse);
    const int majors = walks_lines ? problem.lines : problem.size,
              minors = walks_lines ? problem.size : problem.lines;
    for (int major = 0; major < majors; major++) {
        const float middle = (corner + major * (walks_lines ? per_line : per_column)) * inverse;
        const int last = min(__float2int_rd(middle + reach), minors - 1);
        for (int minor = max(__float2int_ru(middle - reach), 0); minor <= last; minor++)
            add_pixel(work, to, turn, walks_lines ? major : minor, walks_lines ? minor : major,
                      sums);
    }
}

__global__ void __launch_bounds__(THREADS, 8) gather(const __grid_constant__ Work work) {
    __shared__ Sums sums;
    const tl_helix_problem &problem = work.problem;
    const tl_helix_pass pass = work.task.pass;
    const int columns = problem.rays.columns, own = blockIdx.y;
    const int64_t ray = thread_index() / work.row_groups, half = ray / columns;
    if (half >= pass.halves)
        return;
    const Samples to = {own, pass.first_direction + work.first + own, pass.first_half + int(half),
                        int(ray % columns), int(thread_index() % work.row_groups) * ROWS};
    for (int i = 0; i < ROWS + 3; i++)
        sums[i][threadIdx.x] = 0;
    if (to.direction < problem.half_turn &&
        to.half * problem.half_turn + to.direction < problem.views)
        add_strip(work, to, sums);
    const int64_t slot = half * pass.directions + work.first + own;
    float *place = (float *)work.task.filtered.data +
                   (slot * problem.rows + to.first_row) * columns +
                   (to.half & 1 ? columns - 1 - to.column : to.column);
    for (int i = 0; i < min(ROWS, problem.rows - to.first_row); i++)
        place[i * columns] = sums[i + 1][threadIdx.x];
}

int64_t shares_a_direction(const tl_helix_problem *problem) {
    return int64_t(tl_splat_groups(problem->slices)) * SLICES * problem->lines * problem->size;
}

int directions_at_once(const tl_helix_problem *problem) {
    return int(std::clamp<int64_t>(MOST_SHARES / shares_a_direction(problem), 1,
                                   tl_helix_directions(problem)));
}

} // namespace

int64_t tl_helix_splat_room(const tl_helix_problem *problem) {
    return 4 * shares_a_direction(problem) * directions_at_once(problem);
}

cudaError_t tl_launch_helix_splat(const tl_helix_problem *problem, const tl_helix_task *task,
                                  void *room, cudaStream_t stream) {
    const int slices = int(task->volume.shape[0]), groups = tl_splat_groups(slices);
    Work work = {*problem,     *task, 0, 0, slices, groups * SLICES, ceil_div(problem->rows, ROWS),
                 (float *)room};
    const int64_t pixels = int64_t(problem->lines) * problem->size;
    const int64_t owners = int64_t(task->pass.halves) * problem->rays.columns * work.row_groups;
    for (; work.first < task->pass.directions; work.first += work.count) {
        work.count = std::min(directions_at_once(problem), task->pass.directions - work.first);
        divide<<<dim3(unsigned((pixels - 1) / THREADS + 1), groups), THREADS, 0, stream>>>(work);
        gather<<<dim3(unsigned((owners - 1) / THREADS + 1), work.count), THREADS, 0, stream>>>(
            work);
    }
    return cudaGetLastError();
}
