/* Cone-beam back-projection from cells that the copy engine of compute capability 9.0 stages.
 *
 * A thread owns 64 voxels. Views go in stages of two, and the warps take turns to start the next
 * stage's copies, so no barrier stops the whole block. The tensor cores do no more than add the
 * left and right halves to their sums. Shared memory limits it, at 8 bytes an update, and the
 * card's power with it.
 *
 * In a wide cone, a block near the source sees patches that are too large for a window. Such a
 * stage takes all four windows, and its copies overlap only with the work of the other block on the
 * multiprocessor. A stage whose patches miss the detector is left out. */
#include "cuda/common/boxes.cuh"
#include "cuda/cone/cells.cuh"

namespace {

constexpr int DEPTH = TL_BULK_DEPTH, STAGE = TL_CONE_WINDOWS / 2, WARPS = THREADS / 32;
constexpr int EARLY = 16; /* slices before the next stage is asked for */

struct BulkHead : Head {
    Barrier are_full[2], are_free[2];
    float largest_scales[WARPS];
    int counts[WARPS], first_image;
    /* The stages that the block takes: the first slot, plus 1 for a stage that is large. */
    unsigned char stages[TL_CONE_VIEWS / STAGE];
};
static_assert(sizeof(BulkHead) <= TL_CONE_HEAD_BYTES);

/* A box's height is also its pitch in shared memory, so the heights are those that keep neighboring
 * columns in different banks: 6, 10, 22, 26 and so on. This is the rank of the first that will do.
 */
__host__ __device__ inline int rank_of(unsigned cells) {
    return (cells + 5) / 16 * 2 + ((cells + 5) % 16 >= 12);
}

__host__ __device__ inline int box_height(const tl_cone_pass &pass, int box) {
    const int rank = max(rank_of(pass.height) - box, 0);
    return rank / 2 * 16 + 6 + rank % 2 * 4;
}

__device__ __forceinline__ int box_for(const tl_cone_pass &pass, const Patch &patch) {
    return min(rank_of(pass.height) - rank_of(2 * patch.units), BOX_SIZES - 1);
}

__device__ __forceinline__ int boxes_in(const Patch &patch) {
    return (patch.columns + TL_BULK_COLUMNS - 1U) / TL_BULK_COLUMNS;
}

/* For a slot of the stage that the block takes in this `turn`. */
__device__ __forceinline__ unsigned window_of(const tl_cone_pass &pass, const BulkHead &head,
                                              unsigned turn, unsigned slot, bool is_large) {
    const int window = is_large ? slot % STAGE * 2 : turn % 2 * STAGE + slot % STAGE;
    return shared_address(&head) + TL_CONE_HEAD_BYTES + window * pass.window_bytes;
}

/* By one warp, which waits until all have left the stages that were in the windows before. */
__device__ __forceinline__ void refill(const tl_cone_pass &pass, const Boxes &boxes, BulkHead &head,
                                       unsigned turn, bool overlaps) {
    if (const unsigned back = overlaps ? 2 : 1; turn >= back)
        head.are_free[(turn - back) % 2].await((turn - back) / 2);
    if (const unsigned lane = threadIdx.x % 32; lane < STAGE) {
        const unsigned slot = (head.stages[turn] & ~1U) + lane;
        const Patch patch = head.patches[slot];
        const int count = boxes_in(patch), bytes = TL_BULK_COLUMNS * head.readings[slot].pitch;
        const int left = patch.column + pass.plane.rays.center_column + 1;
        const unsigned window = window_of(pass, head, turn, slot, head.stages[turn] & 1);
        head.are_full[turn % 2].arrive_expecting(count * bytes);
#pragma unroll 1
        for (int i = 0; i < count; i++)
            head.are_full[turn % 2].copy_box_in(window + i * bytes, &boxes.of[box_for(pass, patch)],
                                                {packed_row(pass, patch.row) & ~1,
                                                 left + i * TL_BULK_COLUMNS,
                                                 head.first_image + (int)slot});
    }
    __syncwarp();
}

__device__ __forceinline__ bool meets_detector(const tl_cone_pass &pass, const Patch &patch) {
    const int left = patch.column + pass.plane.rays.center_column + 1,
              top = packed_row(pass, patch.row);
    return left + patch.columns > 0 && left <= pass.plane.columns && top + 2 * patch.units > 0 &&
           top <= pass.rows;
}

struct Prepared {
    float unit; /* of the sums */
    unsigned turns;
};

/* Fills the head. A view's scale in the sums' unit is at most 2^15, and becomes a half: one that is
 * 2^39 times smaller than the largest counts as 0. */
template <tl_ray_model MODEL, bool IS_MERGED>
__device__ __forceinline__ Prepared prepare(const tl_cone_pass &pass, const tl_cone_views &views,
                                            BulkHead &head, float first_slice) {
    const int slot = threadIdx.x, slots = (pass.plane.views + STAGE - 1) / STAGE * STAGE;
    const int lane = slot % 32;
    Reading reading = {};
    bool is_seen = false, is_large = false;
    const int first_image = IS_MERGED ? first_image_of(pass, (int)first_slice) : 0;
    if (slot == 0)
        head.first_image = first_image;
    if (slot < slots) {
        const tl_anchor origin = note_origin<IS_MERGED>(pass, head, first_image, slot);
        const Patch patch = find_patch<MODEL, DEPTH>(pass, views.of[slot], origin, first_slice);
        head.patches[slot] = patch;
        reading =
            reading_of(pass, patch, origin, slot, 0, 8 * box_height(pass, box_for(pass, patch)));
        is_seen = meets_detector(pass, patch);
        is_large = boxes_in(patch) * TL_BULK_COLUMNS * reading.pitch > pass.window_bytes;
    }
    static_assert(STAGE == 2, "a stage's two lanes share their verdicts");
    is_seen |= __shfl_xor_sync(~0U, is_seen, 1);
    is_large |= __shfl_xor_sync(~0U, is_large, 1);
    const unsigned seen = __ballot_sync(~0U, is_seen) & 0x55555555;
    if (slot < 2)
        head.are_full[slot].start(STAGE), head.are_free[slot].start(THREADS);
    const unsigned largest = __reduce_max_sync(~0U, __float_as_uint(reading.scale));
    if (lane == 0)
        head.largest_scales[slot / 32] = __uint_as_float(largest),
                                   head.counts[slot / 32] = __popc(seen);
    __syncthreads();
    float unit = 0;
    for (const float scale : head.largest_scales)
        unit = fmaxf(unit, 0x1p-15F * scale);
    reading.scale = __uint_as_float(as_halves(reading.scale / unit, reading.scale / unit));
    unsigned turn = __popc(seen & ((1U << (lane & ~1)) - 1)), turns = 0;
#pragma unroll
    for (int warp = 0; warp < WARPS; warp++) {
        turn += warp < slot / 32 ? head.counts[warp] : 0;
        turns += head.counts[warp];
    }
    reading.address += window_of(pass, head, turn, slot, is_large);
    if (is_seen)
        head.readings[slot] = reading;
    if (is_seen && slot % STAGE == 0)
        head.stages[turn] = slot + is_large;
    __syncthreads();
    return {unit, __shfl_sync(~0U, turns, 0)};
}

/* sums[i] += scale x (both halves of terms[i]), where the scale is twice the same half. The matrix
 * of scales sends each thread's terms to its own sums. */
__device__ __forceinline__ void add_terms(float *sums, const __half2 (&terms)[4], unsigned scale) {
    const int lane = threadIdx.x % 32, place = lane / 4 - lane % 4 * 2;
    const unsigned *bits = (const unsigned *)terms;
    add_warp_product(sums, {bits[0], bits[2], bits[1], bits[3]}, place == 0 ? scale : 0,
                     place == 1 ? scale : 0);
}

template <int SLICES>
__device__ __forceinline__ void add_stage(Walk (&walks)[STAGE], unsigned scale, float *sums) {
#pragma unroll
    for (int slice = 0; slice < SLICES; slice += 4) {
        __half2 terms[4];
#pragma unroll
        for (__half2 &term : terms)
            term = add_two_views<true>(walks);
        add_terms(sums + slice, terms, scale);
    }
}

template <tl_ray_model MODEL, bool IS_MERGED>
__global__ void __launch_bounds__(THREADS, 2)
    in_bulk(const __grid_constant__ tl_cone_pass pass, const __grid_constant__ tl_cone_views views,
            const __grid_constant__ Boxes boxes) {
    extern __shared__ __align__(128) uint4 shared[];
    BulkHead &head = *(BulkHead *)shared;
    const int2 pixel = pixel_of_thread();
    const int first_slice = (pass.first_slice / DEPTH + blockIdx.z) * DEPTH;
    const float3 voxel = {x_of(pass.plane, pixel.x), y_of(pass.plane, pixel.y), (float)first_slice};
    const Prepared prepared = prepare<MODEL, IS_MERGED>(pass, views, head, voxel.z);
    const unsigned warp = __shfl_sync(~0U, threadIdx.x / 32, 0), turns = prepared.turns;
    if (warp == 0 && turns)
        refill(pass, boxes, head, 0, true);
    float sums[DEPTH] = {};
    for (unsigned turn = 0; turn < turns; turn++) {
        const unsigned first = head.stages[turn] & ~1U;
        Walk walks[STAGE];
#pragma unroll
        for (int i = 0; i < STAGE; i++)
            walks[i] =
                start_walk<MODEL, IS_MERGED>(pass, views.of[first + i], head, first + i, voxel);
        const unsigned scale = __float_as_uint(head.readings[first].scale);
        const bool refills = (turn + 1) % WARPS == warp && turn + 1 < turns;
        const auto overlaps = [&] { return !((head.stages[turn] | head.stages[turn + 1]) & 1); };
        head.are_full[turn % 2].await(turn / 2);
        add_stage<EARLY>(walks, scale, sums);
        /* By now the slowest warp has left the stage before, and the copy has time to come. */
        if (refills && overlaps())
            refill(pass, boxes, head, turn + 1, true);
        add_stage<DEPTH - EARLY>(walks, scale, sums + EARLY);
        head.are_free[turn % 2].arrive();
        if (refills && !overlaps())
            refill(pass, boxes, head, turn + 1, false);
    }
#pragma unroll
    for (float &sum : sums)
        sum = __fmul_rn(sum, prepared.unit);
#pragma unroll
    for (int first = 0; first < DEPTH; first += 16)
        store_column<16>(pass.plane, pixel, first_slice - pass.first_slice + first, sums + first);
}

} // namespace

cudaError_t tl_launch_cone_bulk(const tl_cone_pass *pass, const tl_cone_views *views,
                                const tl_device *device, cudaStream_t stream) {
    const tl_pass &plane = pass->plane;
    Boxes boxes;
    if (const cudaError_t failure = describe_boxes(
            boxes, plane.packed.memory,
            make_int3(TL_CONE_CELL_ROWS(pass->rows), plane.columns + 1,
                      plane.views * (pass->origins ? tl_cone_merged_blocks(pass) : 1)),
            CU_TENSOR_MAP_SWIZZLE_NONE,
            [&](int box) { return make_int2(box_height(*pass, box), TL_BULK_COLUMNS); }))
        return failure;
    using Kernel = void (*)(tl_cone_pass, tl_cone_views, Boxes);
    const Kernel kernel = for_cells(
        *pass, [](auto model, auto is_merged) -> Kernel { return in_bulk<model(), is_merged()>; });
    return launch_on_cells(kernel, DEPTH, *pass, *views, device, stream, boxes);
}
