/* Weighted helical back-projection, for any way of storing and adding the samples.
 *
 * A thread owns 16 slices of one pixel or two. All halves of a direction see a pixel between the
 * same two columns, so the thread adds their weighted samples and their weights in registers, and
 * divides once for the direction. A block leaves out the halves that miss it, and a warp each group
 * of slices that a half's cone misses.
 *
 * Two pixels, one below the other, share the weights of the point between them. Those need only add
 * up to 1, and differ from a pixel's own by about its width over the source's distance.
 *
 * `Sums` has a View of one half, add() for a group of slices in it, and add_means() for a pair of
 * slices at the end of a direction. */
#pragma once

#include "cuda/cone/cone.cuh"
#include "cuda/helix/launch.h"

#include "ct/analytic/helix/sight.h"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE;
constexpr int DEPTH = TL_HELIX_DEPTH, GROUP = TL_HELIX_GROUP;

/* A column of voxels in one view. Rows count from the middle one. */
struct Run {
    int slot;
    Split column;
    float top, drop; /* the first slice's row, and on to the next's */
};

/* The rows of a group of slices, in widths of the taper over which the weights rise. */
struct Taper {
    float top, drop, edge;

    __device__ __forceinline__ float bottom() const { return fmaf(GROUP - 1, drop, top); }
    __device__ __forceinline__ bool is_seen() const {
        return __any_sync(~0U, top < edge && bottom() > -edge);
    }
    __device__ __forceinline__ bool is_flat() const {
        return __all_sync(~0U, top >= 1 - edge && bottom() <= edge - 1);
    }
    __device__ __forceinline__ float rise(int slice) const {
        return __saturatef(edge - fabsf(fmaf(slice, drop, top)));
    }
};

__device__ __forceinline__ const float *depths_of(const tl_helix_sweep &sweep, int direction,
                                                  int half, int lag) {
    return sweep.depths + (half * sweep.half_turn + sweep.pass.first_direction + direction + lag);
}

/* Whether a half may see any voxel within `radius` source radii of the pixel that has this sight.
 * Neither the lag nor the rows' spacing can change faster than they do at the field's rim. */
__device__ bool may_see(const tl_helix_sweep &sweep, const tl_sight &sight, float radius,
                        int direction, int half, float first_slice) {
    const tl_helix_rays &rays = sweep.rays;
    const float change = 1.01F * radius * rsqrtf(1 - rays.field_sine * rays.field_sine);
    const float lag = half & 1 ? -sight.lag : sight.lag,
                spread = change * fabsf(rays.views_per_rad);
    const float slices_a_row = __fdividef(1, half & 1 ? sight.drops[1] : sight.drops[0]) +
                               __fdividef((1 + rays.is_flat) * change, rays.rows_per_slice);
    const float reach = (rays.widest + fabsf(rays.level_row)) * slices_a_row;
    float highest = INFINITY, lowest = -INFINITY;
    for (int at = max(__float2int_rd(lag - spread), -sweep.lead);
         at <= min(__float2int_ru(lag + spread), sweep.lead); at++) {
        const float depth = __ldg(depths_of(sweep, direction, half, at));
        highest = fminf(highest, depth), lowest = fmaxf(lowest, depth);
    }
    return highest - reach < first_slice + DEPTH - 1 && lowest + reach > first_slice;
}

/* The halves of each direction that may see the block. */
template <int PIXELS>
__device__ void find_halves(const tl_helix_sweep &sweep, int first_slice, tl_view_span *halves) {
    const int direction = threadIdx.x % TL_HELIX_DIRECTIONS;
    const int end = min(first_slice + DEPTH, sweep.first_slice + sweep.plane.slices);
    const tl_view_span all =
        tl_halves_of(tl_span_of(sweep.spans, max(first_slice, sweep.first_slice), end - 1),
                     sweep.half_turn, sweep.pass.first_direction + direction);
    const float2 reach = {0.5F * (TL_BLOCK_SIDE - 1), 0.5F * (PIXELS * TL_BLOCK_SIDE - 1)};
    const tl_direction own = sweep.directions[direction];
    const tl_sight sight =
        tl_sight_of(&sweep.rays, own, sweep.rays.left + corner_of_block().x + reach.x,
                    sweep.rays.top - PIXELS * corner_of_block().y - reach.y);
    const float radius = sqrtf((reach.x * reach.x + reach.y * reach.y) *
                               (own.cosine * own.cosine + own.sine * own.sine));
    if (threadIdx.x < TL_HELIX_DIRECTIONS)
        halves[direction] = {all.end, all.first};
    __syncthreads();
    for (int half = all.first + threadIdx.x / TL_HELIX_DIRECTIONS;
         half < all.end && direction < sweep.used; half += THREADS / TL_HELIX_DIRECTIONS)
        if (may_see(sweep, sight, radius, direction, half, first_slice))
            atomicMin(&halves[direction].first, half), atomicMax(&halves[direction].end, half + 1);
    __syncthreads();
}

/* The pixel below lies halfway to that of the next lane in the warp's column. */
template <int PIXELS>
__device__ __forceinline__ void find_sights(const tl_helix_sweep &sweep, int direction, float x,
                                            float y, tl_sight (&sights)[PIXELS]) {
    sights[0] = tl_sight_of(&sweep.rays, sweep.directions[direction], x, y);
    if constexpr (PIXELS == 2) {
        const float share = threadIdx.x & 4 ? -0.5F : 0.5F;
        const auto below = [&](float own) {
            return fmaf(share, __shfl_xor_sync(~0U, own, 4) - own, own);
        };
        sights[1] = {tl_sight_of(&sweep.rays, sweep.directions[direction], x, y - 1).column,
                     below(sights[0].lag),
                     {below(sights[0].drops[0]), below(sights[0].drops[1])}};
    }
}

/* `slope` takes the sum of two rows to widths of the taper. */
template <class Sums>
__device__ __forceinline__ void add_half(const tl_helix_sweep &sweep,
                                         const tl_sight (&sights)[Sums::PIXELS], float slope,
                                         int direction, int half, float first_slice, Sums &sums) {
    const float way = half & 1 ? -1 : 1;
    const Split lag = split(way * sights[0].lag);
    const float *depths = depths_of(sweep, direction, half, lag.whole);
    const float depth = __ldg(depths), rise = depth - __ldg(depths + 1);
    const float below = fmaf(lag.fraction, rise, first_slice - depth);
    Run runs[Sums::PIXELS];
#pragma unroll
    for (int i = 0; i < Sums::PIXELS; i++) {
        const float drop = half & 1 ? sights[i].drops[1] : sights[i].drops[0];
        const float own = i ? fmaf(sights[i].lag - sights[0].lag, way * rise, below) : below;
        runs[i] = {(half - sweep.pass.first_half) * sweep.pass.directions + direction,
                   split(sights[i].column), fmaf(own, drop, sweep.rays.level_row), drop};
    }
    const typename Sums::View view(sweep, runs);
    const Run &last = runs[Sums::PIXELS - 1];
    Taper taper = {(runs[0].top + last.top) * slope, (runs[0].drop + last.drop) * slope,
                   sweep.rays.edge};
#pragma unroll
    for (int first = 0; first < DEPTH; first += GROUP) {
        if (taper.is_seen())
            sums.add(sweep, view, taper, first);
        taper.top = fmaf(GROUP, taper.drop, taper.top);
    }
}

/* The totals are in shared memory, which leaves registers for all of a group's loads at once. */
template <class Sums, int BLOCKS>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    sweep_columns(const __grid_constant__ tl_helix_sweep sweep, int first_layer) {
    constexpr int PIXELS = Sums::PIXELS;
    __shared__ tl_view_span halves[TL_HELIX_DIRECTIONS];
    __shared__ float4 totals[PIXELS][DEPTH / 4][THREADS];
    const int2 pixel = {pixel_of_thread().x, PIXELS * pixel_of_thread().y};
    const int first_slice = (first_layer + blockIdx.z) * DEPTH;
    find_halves<PIXELS>(sweep, first_slice, halves);
#pragma unroll
    for (int i = 0; i < PIXELS * DEPTH / 4; i++)
        totals[i % PIXELS][i / PIXELS][threadIdx.x] = {};
    const float x = x_of(sweep.plane, pixel.x), y = sweep.rays.top - pixel.y;
#pragma unroll 1
    for (int direction = 0; direction < sweep.used; direction++) {
        tl_sight sights[PIXELS];
        find_sights(sweep, direction, x, y, sights);
        const float slope = tl_reciprocal(2 * sweep.rays.taper * sights[0].aperture);
        const tl_view_span own = halves[direction];
        Sums sums = {};
#pragma unroll 1
        for (int half = own.first; half < own.end; half++)
            add_half(sweep, sights, slope, direction, half, first_slice, sums);
#pragma unroll
        for (int slice = 0; slice < DEPTH; slice += 4)
#pragma unroll
            for (int i = 0; i < PIXELS; i++) {
                const float4 old = totals[i][slice / 4][threadIdx.x];
                const float2 upper = sums.add_means({old.x, old.y}, sights[i], i, slice);
                const float2 lower = sums.add_means({old.z, old.w}, sights[i], i, slice + 2);
                totals[i][slice / 4][threadIdx.x] = {upper.x, upper.y, lower.x, lower.y};
            }
    }
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        float column[DEPTH];
#pragma unroll
        for (int slice = 0; slice < DEPTH; slice++)
            column[slice] = __fmul_rn((&totals[i][slice / 4][threadIdx.x].x)[slice % 4],
                                      Sums::scale_back(sweep));
        store_column<DEPTH>(sweep.plane, {pixel.x, pixel.y + i}, first_slice - sweep.first_slice,
                            column);
    }
}

/* Takes those of the sweep's slices that lie in some layers of DEPTH slices. */
template <class Sums, int BLOCKS>
void launch_layers(const tl_helix_sweep &sweep, cudaStream_t stream, int first = 0,
                   int end = INT32_MAX) {
    const tl_pass &plane = sweep.plane;
    first = max(first, sweep.first_slice / DEPTH);
    end = min(end, ceil_div(sweep.first_slice + plane.slices, DEPTH));
    if (first < end)
        sweep_columns<Sums, BLOCKS>
            <<<dim3(ceil_div(plane.size, TL_BLOCK_SIDE),
                    ceil_div(plane.lines, Sums::PIXELS * TL_BLOCK_SIDE), end - first),
               THREADS, 0, stream>>>(sweep, first);
}

} // namespace
