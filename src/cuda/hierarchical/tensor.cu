/* Merging views on the tensor cores, into the cells that the direct kernels read.
 *
 * A warp owns a tile of 16 columns by 32 rows of a block's images, and keeps the six merged views
 * that are under way in its accumulators. A view takes two products with banded matrices. The first
 * shifts it across, from 32 columns that start at a whole load. Its result is already laid out as
 * the left factor of the second, which shifts it down and is made once for each of the six shares.
 * The order within a product's sum is free, so a lane's 16-byte load is its part of the right
 * factor as it is, and nothing goes through shared memory.
 *
 * A lane holds two columns by two rows of each quarter of the tile. A cell also needs the next
 * column and row, so tiles overlap. The wait for its loads limits it, since the
 * accumulators leave registers for only twelve warps on a multiprocessor. */
#include "cuda/hierarchical/halves.cuh"
#include <cstddef>

namespace {

constexpr int WARPS = 4;

#if __CUDA_ARCH__ >= 800
constexpr int QUARTERS = 4;
constexpr unsigned ALL = ~0U;

#define WORD_OF(member) (int)(offsetof(tl_shift_record, member) / 4)

/* A view, as a lane holds it. */
struct Samples {
    uint4 rows[QUARTERS + 1];
    int slot, offset; /* of the tile's first tap in the loads */
};

struct Tile {
    int left, top;
    float scale; /* from the sums to the cells */
};

/* A tile that lies outside the view is moved to the nearest zeros. */
__device__ __forceinline__ Samples load_view(const tl_merge_pass &pass, const Tile &tile, int view,
                                             int word) {
    const unsigned lane = threadIdx.x % 32;
    const int left = __shfl_sync(ALL, word, WORD_OF(column)) + tile.left,
              top = __shfl_sync(ALL, word, WORD_OF(row)) + tile.top;
    const unsigned load = min(max((left >> 3) + TL_MARGIN_LOADS, 0), pass.row_loads) + lane % 4;
    const unsigned row = min(max(top + TL_MARGIN_ROWS, 0), pass.view_rows) + lane / 4;
    const unsigned first = (view * pass.view_rows + row) * pass.row_loads + load;
    Samples made;
    made.slot = __shfl_sync(ALL, word, WORD_OF(slot));
    made.offset = left & 7;
#pragma unroll
    for (int i = 0; i <= QUARTERS; i++) {
        const bool is_used = 8 * i + lane / 4 < TL_MERGE_TILE_ROWS + TL_SHIFT_TAPS;
        made.rows[i] = is_used
                           ? __ldg((const uint4 *)pass.halves + (first + 8 * i * pass.row_loads))
                           : uint4{};
    }
    return made;
}

/* Taps `first` and `first + 1` of those that start at word `start`, with zeros round them. */
__device__ __forceinline__ unsigned pair_of_taps(unsigned pairs, int start, int first) {
    const unsigned at = first + 1;
    return __shfl_sync(ALL, pairs, at <= TL_SHIFT_TAPS ? start + at : WORD_OF(zeros) + 1);
}

/* Gives [eight rows][the lane's first and second column], as halves. */
__device__ __forceinline__ void shift_across(const Samples &samples, unsigned pairs,
                                             unsigned (&shifted)[QUARTERS + 1][2]) {
    const int lane = threadIdx.x % 32, first = lane % 4 * 8 - lane / 4 * 2 - samples.offset;
    unsigned band[2][4], before = pair_of_taps(pairs, WORD_OF(across), first - 2);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const unsigned taps = pair_of_taps(pairs, WORD_OF(across), first + 2 * i);
        band[i / 2][i % 2 * 2] = taps;
        band[i / 2][i % 2 * 2 + 1] = __byte_perm(before, taps, 0x5432);
        before = taps;
    }
#pragma unroll
    for (int i = 0; i <= QUARTERS; i++) {
        float sums[4] = {};
        add_warp_product(sums, band[0], samples.rows[i].x, samples.rows[i].y);
        add_warp_product(sums, band[1], samples.rows[i].z, samples.rows[i].w);
        shifted[i][0] = as_halves(sums[0], sums[1]);
        shifted[i][1] = as_halves(sums[2], sums[3]);
    }
}

__device__ __forceinline__ void add_shares(const unsigned (&shifted)[QUARTERS + 1][2],
                                           unsigned pairs,
                                           float (&sums)[TL_MERGE_TAPS][QUARTERS][4]) {
    const int lane = threadIdx.x % 32, first = lane % 4 * 2 - lane / 4;
    const __half2 low = as_half2(pair_of_taps(pairs, WORD_OF(down), first)),
                  high = as_half2(pair_of_taps(pairs, WORD_OF(down), first + 8));
#pragma unroll
    for (int tap = 0; tap < TL_MERGE_TAPS; tap++) {
        const __half2 two = as_half2(__shfl_sync(ALL, pairs, WORD_OF(shares) + (tap | 1)));
        const __half2 share = tap % 2 ? __high2half2(two) : __low2half2(two);
        const __half2 band[] = {__hmul2(low, share), __hmul2(high, share)};
#pragma unroll
        for (int i = 0; i < QUARTERS; i++)
            add_warp_product(sums[tap][i],
                             {shifted[i][0], shifted[i][1], shifted[i + 1][0], shifted[i + 1][1]},
                             *(const unsigned *)band, *(const unsigned *)(band + 1));
    }
}

/* Writes whole sectors of the cells that the patch needs. */
__device__ __forceinline__ void store_cells(const tl_merge_pass &pass,
                                            const float (&sums)[QUARTERS][4], const Tile &tile,
                                            int slot) {
    unsigned lane = threadIdx.x % 32;
    asm volatile("" : "+r"(lane)); /* or what follows from it is kept in registers throughout */
    const int below = lane / 4 * 4 + (lane + 1) % 4, column = tile.left + lane / 4 * 2,
              height = pass.height;
    const int image = blockIdx.y * pass.cone.plane.views + slot;
    const tl_patch patch = pass.patches[image + blockIdx.y];
    const float scale = tile.scale;
    uint4 *to = (uint4 *)pass.cone.plane.packed.memory +
                (((int64_t)image * pass.width + column) * height + tile.top) / 2 + lane % 4;
    const bool has_first = column >= patch.left && column < patch.right;
    const bool has_second = column + 1 >= patch.left && column + 1 < patch.right &&
                            lane / 4 * 2 + 1 < TL_MERGE_TILE_COLUMNS;
#pragma unroll
    for (int i = 0; i < QUARTERS; i++) {
        unsigned own[3][2]; /* [column][row]: a sample, and its step */
#pragma unroll
        for (int j = 0; j < 2; j++) {
            const float upper = scale * sums[i][2 * j], lower = scale * sums[i][2 * j + 1];
            const float next = __shfl_sync(
                ALL, lane % 4 ? upper : scale * sums[min(i + 1, QUARTERS - 1)][2 * j], below);
            own[j][0] = as_halves(upper, STEP_SCALE * (lower - upper));
            own[j][1] = as_halves(lower, STEP_SCALE * (next - lower));
        }
        own[2][0] = __shfl_down_sync(ALL, own[0][0], 4);
        own[2][1] = __shfl_down_sync(ALL, own[0][1], 4);
        const int sector = 8 * i + lane % 4 / 2 * 4;
        const bool has_rows = sector < TL_MERGE_TILE_ROWS && tile.top + sector + 3 >= patch.top &&
                              tile.top + sector < patch.bottom;
#pragma unroll
        for (int j = 0; j < 2; j++)
            if (has_rows && (j ? has_second : has_first))
                __stcs(to + j * (height / 2) + 4 * i,
                       make_uint4(__byte_perm(own[j][0], own[j + 1][0], 0x5410),
                                  __byte_perm(own[j][0], own[j + 1][0], 0x7632),
                                  __byte_perm(own[j][1], own[j + 1][1], 0x5410),
                                  __byte_perm(own[j][1], own[j + 1][1], 0x7632)));
    }
}
#endif

__global__ void __launch_bounds__(32 * WARPS, 3) merge(const __grid_constant__ tl_merge_pass pass) {
#if __CUDA_ARCH__ >= 800
    const tl_pass &plane = pass.cone.plane;
    const int block = blockIdx.y, lane = threadIdx.x % 32, views = plane.filtered.shape[0];
    const int index = __shfl_sync(ALL, blockIdx.x * WARPS + threadIdx.x / 32, 0);
    const tl_patch all = pass.patches[block * (plane.views + 1) + plane.views];
    const int across = ceil_div(all.right, TL_MERGE_TILE_COLUMNS);
    const Tile tile = {index % across * TL_MERGE_TILE_COLUMNS, index / across * TL_MERGE_TILE_ROWS,
                       group_scale<TOP, false>(pass.cone, 0) * power_of_two(sample_exponent(pass))};
    if (tile.top >= all.bottom)
        return;
    const auto word_of = [&](int view) {
        return __ldg((const int *)pass.records +
                     ((block * views + min(view, views - 1)) * 32U + lane));
    };

    /* A view's samples are asked for a view ahead, and its record two. */
    float sums[TL_MERGE_TAPS][QUARTERS][4] = {};
    int word = word_of(0), next_word = word_of(1);
    Samples samples = load_view(pass, tile, 0, word);
    for (int slot = 0, view = 0; slot < plane.views; slot++) {
        for (; view < views && samples.slot == slot; view++) {
            const unsigned pairs =
                as_halves(__int_as_float(__shfl_sync(ALL, word, lane + 31)), __int_as_float(word));
            unsigned shifted[QUARTERS + 1][2];
            shift_across(samples, pairs, shifted);
            word = next_word;
            samples = load_view(pass, tile, min(view + 1, views - 1), word);
            next_word = word_of(view + 2);
            add_shares(shifted, pairs, sums);
        }
        store_cells(pass, sums[0], tile, slot);
#pragma unroll
        for (int i = 0; i < TL_MERGE_TAPS * QUARTERS * 4; i++) {
            const int tap = i / (QUARTERS * 4), quarter = i / 4 % QUARTERS;
            sums[tap][quarter][i % 4] = tap + 1 < TL_MERGE_TAPS ? sums[tap + 1][quarter][i % 4] : 0;
        }
    }
#endif
}

} // namespace

cudaError_t tl_launch_merge_cells(const tl_merge_pass *pass, cudaStream_t stream) {
    const int tiles =
        ceil_div(pass->width, TL_MERGE_TILE_COLUMNS) * ceil_div(pass->height, TL_MERGE_TILE_ROWS);
    merge<<<dim3(ceil_div(tiles, WARPS), pass->count), 32 * WARPS, 0, stream>>>(*pass);
    return cudaGetLastError();
}
