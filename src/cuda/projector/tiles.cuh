/* The tiles in shared memory into which the two fast adjoints of a cone beam scatter their rays.
 *
 * The sums are integers, so their order changes no bit, and shared memory adds them atomically at
 * full speed. A block owns a tile, [up][side][16 planes], and takes the views in rounds. Each round
 * gets the finest scale at which the samples in the tile's shadow cannot overflow, about 18 bits
 * for the largest, and is then added to the volume in float32.
 *
 * No two lanes meet in a bank if each half of a warp is in 16 different planes, and one half adds
 * to an even voxel along the side while the other adds to an odd one.
 *
 * Each round has a new object of the class `Rays`. It sets the block's WARPS and the
 * ROWS_TOGETHER of which a tile's height is a multiple, and has these functions:
 *     peak_in(pass, view, shadow)   static: the lane's share of the search for the peak
 *     add_view<AXIS>(pass, tile, cells, view, shadow, scale, turn)
 *     finish(pass, tile, cells)     adds whatever it has held back
 * The warps take turns within a view, and `turn` carries on from one view to the next. */
#pragma once

#include "cuda/common/shared_memory.cuh"
#include "cuda/projector/pair.cuh"

namespace {

constexpr int ROUND = 128;
constexpr int PLANES = 16, WIDEST = 56;
/* A tile has a margin of one voxel along side and up, which takes what falls beyond it. */
constexpr int ROW_WORDS = (WIDEST + 2) * PLANES;

struct Head {
    Shadow shadows[ROUND];
    unsigned peaks[ROUND];
    unsigned char lanes[32][32]; /* for a warp's own use */
    int spare[2 * PLANES];       /* the margin of the first row reaches back into this */
};

static_assert(sizeof(Head) % 128 == 0);

/* The last row only ever gets zeros. */
constexpr int bytes_for(int high) {
    return (int)sizeof(Head) + 4 * ((high + 3) * ROW_WORDS + 2 * PLANES);
}

struct Tile {
    int first[3]; /* its first voxel */
    int wide, high;
};

__device__ __forceinline__ float approximate_inverse(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

template <int BYTES> __device__ __forceinline__ void add_at(unsigned address, int value) {
    asm volatile("red.shared.add.s32 [%0 + %2], %1;" ::"r"(address), "r"(value), "n"(BYTES)
                 : "memory");
}

/* Empty for a view that has no rays led by AXIS. */
template <int AXIS>
__device__ __forceinline__ Shadow shadow_of_tile(const tl_pair_pass &pass, Tile tile, int index) {
    if (index >= pass.view_count || !(view_at(pass, index).axes >> AXIS & 1))
        return {{0, -1}, {0, -1}};
    float middle[3], half[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        asm volatile("" : "+r"(tile.first[i])); /* or all that follows is kept in registers */
        const int most = i == AXIS ? PLANES : i == tl_side_axis(AXIS) ? tile.wide : tile.high;
        half[i] = 0.5F * (float)(min(most, pass.scene.extents[i] - tile.first[i]) - 1);
        middle[i] = (float)(tile.first[i] - pass.scene.extents[i] / 2) + half[i];
        half[i] += i == AXIS ? 0 : 1;
    }
    return shadow_of(pass.scene, view_at(pass, index), {middle[0], middle[1], middle[2]},
                     {half[0], half[1], half[2]}, 0);
}

/* Fills the head for the round from view `first`. Peaks are magnitudes as bits. */
template <class Rays, int AXIS>
__device__ __forceinline__ void measure_round(const tl_pair_pass &pass, const Tile &tile, int first,
                                              int warp, Head &head) {
    if (const int i = warp + Rays::WARPS * threadIdx.x; i < ROUND)
        head.shadows[i] = shadow_of_tile<AXIS>(pass, tile, first + i);
    __syncwarp();
#pragma unroll 1
    for (int i = warp; i < ROUND; i += Rays::WARPS) {
        const Shadow shadow = head.shadows[i];
        unsigned peak =
            shadow.rows.first <= shadow.rows.last ? Rays::peak_in(pass, first + i, shadow) : 0;
#pragma unroll
        for (int other = 16; other; other /= 2)
            peak = max(peak, __shfl_xor_sync(~0U, peak, other));
        if (threadIdx.x == 0)
            head.peaks[i] = peak;
    }
}

/* Neither a sample nor 1/512 of a voxel's sum can pass this, before the rays' strides of up to
 * sqrt(3). It is not finite if a sample is not. */
__device__ __forceinline__ float bound_of(const tl_pair_pass &pass, const Head &head) {
    float sum = 0, largest = 0;
    for (int i = threadIdx.x; i < ROUND; i += 32) {
        sum = fmaf(__uint_as_float(head.peaks[i]), pass.rays_per_voxel / 512, sum);
        largest = fmaxf(largest, __uint_as_float(head.peaks[i]));
    }
#pragma unroll
    for (int other = 16; other; other /= 2) {
        sum += __shfl_xor_sync(~0U, sum, other);
        largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, other));
    }
    return largest > sum ? largest : sum;
}

/* Of the unit of the sums, in which the bound is below 2^21. */
__device__ __forceinline__ int exponent_for(float bound) {
    return exponent_of(__float_as_uint(fabsf(bound))) - 20;
}

/* Moves the sums to the volume, and leaves zeros. Neighboring lanes write neighbors along x. */
template <int AXIS>
__device__ __forceinline__ void empty_tile(const tl_pair_pass &pass, Tile tile, int *cells,
                                           float unit, bool adds) {
    const int side_axis = tl_side_axis(AXIS), up_axis = tl_up_axis(AXIS), lane = threadIdx.x;
    const int *extents = pass.scene.extents;
    for (int &first : tile.first)
        asm volatile("" : "+r"(first)); /* or the addresses are kept in registers */
    const int plane = AXIS == 0 ? lane % PLANES : lane / 8 + threadIdx.y % 4 * 4;
    const int side = AXIS == 0 ? lane / PLANES + 2 * threadIdx.y : lane % 8 + threadIdx.y / 4 * 8;
    int at[3];
    at[AXIS] = tile.first[AXIS] + plane, at[side_axis] = tile.first[side_axis] + side;
    if (side >= tile.wide || at[AXIS] >= extents[AXIS] || at[side_axis] >= extents[side_axis])
        return;
    const int high = min(tile.high, extents[up_axis] - tile.first[up_axis]);
    const int64_t step = pass.volume.strides[2 - up_axis];
    at[up_axis] = tile.first[up_axis];
    float *voxel = element(pass.volume, at[2], at[1], at[0]);
    int *own = cells + ROW_WORDS + (side + 1) * PLANES + plane;
#pragma unroll 1
    for (int left = high; left > 0; left -= 8) {
        const float *old = voxel;
        asm("" : "+l"(old)); /* or every address is kept in registers for its write */
        float values[8];
#pragma unroll
        for (int i = 0; i < 8; i++, old += step)
            values[i] = adds && i < left ? *old : 0;
#pragma unroll
        for (int i = 0; i < 8; i++, voxel += step, own += ROW_WORDS)
            if (i < left)
                *voxel = fmaf(unit, (float)*own, values[i]), *own = 0;
    }
}

template <class Rays, int AXIS>
__global__ void __launch_bounds__(32 * Rays::WARPS, 1)
    scatter(const __grid_constant__ tl_pair_pass pass, int2 size) {
    static_assert(32 * Rays::WARPS >= WIDEST * PLANES, "a thread empties a column of the tile");
    extern __shared__ __align__(128) uint4 shared[];
    Head &head = *(Head *)shared;
    int *cells = (int *)(&head + 1);
    Tile tile = {{}, size.x, size.y};
    tile.first[AXIS] = blockIdx.x * PLANES;
    tile.first[tl_side_axis(AXIS)] = blockIdx.y * size.x;
    tile.first[tl_up_axis(AXIS)] = blockIdx.z * size.y;
    const int warp = __shfl_sync(~0U, threadIdx.y, 0);
    for (int i = 32 * warp + threadIdx.x; i < (size.y + 2) * ROW_WORDS; i += 32 * Rays::WARPS)
        cells[i] = 0;
    for (int first = 0; first < pass.view_count; first += ROUND) {
        measure_round<Rays, AXIS>(pass, tile, first, warp, head);
        __syncthreads();
        const float scale = power_of_two(-exponent_for(bound_of(pass, head)));
        Rays rays = {};
        for (int some = 0, turn = warp; some < ROUND; some += 32)
            for (unsigned seen = __ballot_sync(~0U, head.peaks[some + threadIdx.x]); seen;
                 seen &= seen - 1) {
                const int i = some + __ffs(seen) - 1;
                rays.template add_view<AXIS>(pass, tile, shared_address(cells), first + i,
                                             head.shadows[i], scale, turn);
            }
        rays.finish(pass, tile, shared_address(cells));
        const float bound = bound_of(pass, head);
        __syncthreads();
        if (const bool adds = pass.adds || first > 0; bound != 0 || !adds) {
            const float unit = pass.scene.unit_mm * power_of_two(exponent_for(bound)) + 0 * bound;
            empty_tile<AXIS>(pass, tile, cells, unit, adds);
        }
    }
}

/* The width and height with the least work, in whole rounds of blocks. A tile also pays for the
 * rays that leave it on the way. */
int2 size_for(const tl_pair_pass &pass, int rows_together) {
    const int *extents = pass.scene.extents, up = pass.axis == 2 ? 1 : 2;
    int2 best = {};
    int64_t least = INT64_MAX;
    for (int wide = 8; wide <= WIDEST; wide += 4)
        for (int high = rows_together; bytes_for(high) <= pass.shared_bytes;
             high += rows_together) {
            const int64_t blocks = (int64_t)ceil_div(extents[pass.axis], PLANES) *
                                   ceil_div(tl_side_extent(&pass.scene, pass.axis), wide) *
                                   ceil_div(extents[up], high);
            const int64_t work = ((blocks - 1) / pass.processors + 1) * (wide + 10) * (high + 7);
            if (work < least)
                least = work, best = make_int2(wide, high);
        }
    return best;
}

template <class Rays>
cudaError_t launch_tiles(void (*kernel)(tl_pair_pass, int2), const tl_pair_pass &pass,
                         cudaStream_t stream) {
    if (const cudaError_t failure = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, pass.shared_bytes))
        return failure;
    const int *extents = pass.scene.extents;
    const int2 size = size_for(pass, Rays::ROWS_TOGETHER);
    const dim3 grid(ceil_div(extents[pass.axis], PLANES),
                    ceil_div(tl_side_extent(&pass.scene, pass.axis), size.x),
                    ceil_div(extents[pass.axis == 2 ? 1 : 2], size.y));
    kernel<<<grid, dim3(32, Rays::WARPS), bytes_for(size.y), stream>>>(pass, size);
    return cudaGetLastError();
}

} // namespace
