/* Weighted helical back-projection, for any way of storing and adding the samples.
 *
 * A thread owns a column of voxels, which all halves of a direction see between the same two
 * columns. It adds their weighted samples and their weights in registers, and divides once for the
 * direction. A warp skips each group of slices that a half's cone misses, and leaves out the
 * weights' arithmetic for a group that lies wholly where they are 1.
 *
 * `Sums` has start() for a view, add<IS_FLAT>() for a group of slices, and finish() for a
 * direction. */
#pragma once

#include "cuda/cone/cone.cuh"
#include "cuda/helix/launch.h"

#include "ct/analytic/helix/sight.h"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE, GROUP = TL_HELIX_GROUP;

/* A column of voxels in one view. Rows count from the middle one. */
struct Run {
    int slot;
    Split column;
    float top, drop; /* the first slice's row, and on to the next's */
};

/* The filtered sample under a cell, with rows from the top of the margin and columns from the one
 * before the first. Odd halves are mirrored. */
__device__ __forceinline__ float sample_of(const tl_helix_sweep &sweep, int slot, int row,
                                           int column) {
    const int columns = sweep.rays.columns;
    const bool is_odd = (sweep.pass.first_half + slot / sweep.pass.directions) % 2;
    const int64_t line =
        (int64_t)slot * sweep.rows + min(max(row - sweep.margin, 0), sweep.rows - 1);
    return column >= 1 && column <= columns
               ? __ldg((const float *)sweep.plane.filtered.data + line * columns +
                       (is_odd ? columns - column : column - 1))
               : 0;
}

constexpr float EDGE = 1 / TL_HELIX_TAPER;

/* The weights of a group of slices rise from 0 to 1 over the outer rows. */
struct Taper {
    float top, drop; /* in widths of the taper */

    __device__ __forceinline__ float bottom() const { return fmaf(GROUP - 1, drop, top); }
    __device__ __forceinline__ bool is_flat() const {
        return __all_sync(~0U, top >= 1 - EDGE && bottom() <= EDGE - 1);
    }
    __device__ __forceinline__ float rise(int slice) const {
        return __saturatef(EDGE - fabsf(fmaf(slice, drop, top)));
    }
};

__device__ __forceinline__ Run run_of(const tl_helix_sweep &sweep, const tl_sight &sight,
                                      int direction, int half, float first_slice) {
    const Split lag = split(half & 1 ? -sight.lag : sight.lag);
    const float *depths = sweep.depths + (half * sweep.half_turn + sweep.pass.first_direction +
                                          direction + lag.whole);
    const float before = __ldg(depths), after = __ldg(depths + 1);
    const float drop = half & 1 ? sight.drops[1] : sight.drops[0];
    return {(half - sweep.pass.first_half) * sweep.pass.directions + direction, split(sight.column),
            fmaf(fmaf(lag.fraction, before - after, first_slice - before), drop, sweep.rays.level_row),
            drop};
}

template <class Sums>
__device__ __forceinline__ void add_half(const tl_helix_sweep &sweep,
                                         const tl_sight (&sights)[Sums::PIXELS], float slope,
                                         int direction, int half, float first_slice, Sums &sums) {
    Run runs[Sums::PIXELS] = {run_of(sweep, sights[0], direction, half, first_slice)};
    const Taper all = {runs[0].top * slope, runs[0].drop * slope};
    if (__all_sync(~0U, all.top >= EDGE || fmaf(Sums::DEPTH - 1, all.drop, all.top) <= -EDGE))
        return;
#pragma unroll
    for (int pixel = 1; pixel < Sums::PIXELS; pixel++)
        runs[pixel] = run_of(sweep, sights[pixel], direction, half, first_slice);
    const typename Sums::View view(sweep, runs);
#pragma unroll
    for (int first = 0; first < Sums::DEPTH; first += GROUP) {
        const Taper own = {first ? fmaf(first, all.drop, all.top) : all.top, all.drop};
        if (Sums::DEPTH == GROUP || __any_sync(~0U, own.top < EDGE && own.bottom() > -EDGE))
            sums.add(sweep, view, own, first);
    }
}

template <class Sums, int BLOCKS>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    sweep_columns(const __grid_constant__ tl_helix_sweep sweep) {
    constexpr int DEPTH = Sums::DEPTH, PIXELS = Sums::PIXELS;
    __shared__ tl_view_span halves[TL_HELIX_DIRECTIONS];
    const int2 corner = {pixel_of_thread().x, PIXELS * pixel_of_thread().y};
    const int first_slice = (sweep.first_slice / DEPTH + blockIdx.z) * DEPTH;
    if (threadIdx.x < TL_HELIX_DIRECTIONS) {
        const int end = min(first_slice + DEPTH, sweep.first_slice + sweep.plane.slices);
        halves[threadIdx.x] =
            tl_halves_of(tl_span_of(sweep.spans, max(first_slice, sweep.first_slice), end - 1),
                         sweep.half_turn, sweep.pass.first_direction + threadIdx.x);
    }
    __syncthreads();
    __shared__ float4 totals[PIXELS][DEPTH / 4][THREADS];
#pragma unroll
    for (int i = 0; i < PIXELS * DEPTH / 4; i++)
        totals[i % PIXELS][i / PIXELS][threadIdx.x] = {};
#pragma unroll 1
    for (int i = 0; i < sweep.used; i++) {
        tl_sight sights[PIXELS];
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++)
            sights[pixel] = tl_sight_of(&sweep.rays, sweep.directions[i], x_of(sweep.plane, corner.x),
                                        y_of(sweep.plane, corner.y + pixel));
        const float slope = tl_reciprocal(TL_HELIX_TAPER * sights[0].aperture);
        const tl_view_span own = halves[i];
        Sums sums = {};
#pragma unroll 1
        for (int half = own.first; half < own.end; half++)
            add_half(sweep, sights, slope, i, half, first_slice, sums);
#pragma unroll
        for (int slice = 0; slice < DEPTH; slice += 4)
#pragma unroll
            for (int pixel = 0; pixel < PIXELS; pixel++) {
                float4 &total = totals[pixel][slice / 4][threadIdx.x];
                const float4 old = total;
                const float2 upper = sums.add_means({old.x, old.y}, sights[pixel], pixel, slice);
                const float2 lower = sums.add_means({old.z, old.w}, sights[pixel], pixel, slice + 2);
                total = {upper.x, upper.y, lower.x, lower.y};
            }
    }
#pragma unroll
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        float column[DEPTH];
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            column[i] = __fmul_rn((&totals[pixel][i / 4][threadIdx.x].x)[i % 4], Sums::scale_back(sweep));
        store_column<DEPTH>(sweep.plane, {corner.x, corner.y + pixel},
                            first_slice - sweep.first_slice, column);
    }
}

/* A thread packs a few rows of one column. */
constexpr int PACKED_ROWS = 8;

template <class Sums>
__global__ void __launch_bounds__(128) pack_rows(const __grid_constant__ tl_helix_sweep sweep) {
    const int column = blockIdx.y * 128 + threadIdx.x, first = blockIdx.z * PACKED_ROWS;
    if (column >= sweep.pitch)
        return;
    float2 pairs[PACKED_ROWS + 1];
#pragma unroll
    for (int i = 0; i <= PACKED_ROWS; i++)
        pairs[i] = {sample_of(sweep, blockIdx.x, first + i, column),
                    sample_of(sweep, blockIdx.x, first + i, column + 1)};
#pragma unroll
    for (int i = 0; i < PACKED_ROWS; i++)
        if (first + i < sweep.height)
            Sums::store(sweep, blockIdx.x, first + i, column, pairs[i], pairs[i + 1]);
}

template <class Sums, int BLOCKS>
cudaError_t launch_columns(const tl_helix_sweep &sweep, cudaStream_t stream) {
    const tl_pass &plane = sweep.plane;
    pack_rows<Sums><<<dim3(tl_helix_slots(sweep.pass), ceil_div(sweep.pitch, 128),
                           ceil_div(sweep.height, PACKED_ROWS)),
                      128, 0, stream>>>(sweep);
    sweep_columns<Sums, BLOCKS>
        <<<dim3(ceil_div(plane.size, TL_BLOCK_SIDE), ceil_div(plane.lines, Sums::PIXELS * TL_BLOCK_SIDE),
                ceil_div(sweep.first_slice % Sums::DEPTH + plane.slices, Sums::DEPTH)),
           THREADS, 0, stream>>>(sweep);
    return cudaGetLastError();
}

} // namespace
