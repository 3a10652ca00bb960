/* Back-projection on the tensor cores of compute capability 9.0, by sparse warpgroup products.
 *
 * A warpgroup owns 8 x 8 pixels, and a block four such quadrants. Views go in quartets, and a step
 * takes eight bins of each: sums[pixel][slice] += weights[pixel][view, bin] * samples[view,
 * bin][slice]. Two steps serve voxels up to 1.3 columns wide. A pixel has two weights in a view,
 * so the products can be of the sparse kind, which skips two of every four at twice the rate. The
 * weights are in registers, and the tensor cores read the samples straight from shared memory.
 *
 * The quartets go through a ring of slots. The warps of a fifth warpgroup refill them in turn,
 * finding the block's windows and starting their copies. No barrier stops the whole block, so one
 * warpgroup traces rays while the others multiply. The card's power limits it. */
#include "cuda/backproject.cuh"
#include "cuda/boxes.cuh"

namespace {

constexpr int WARPS = 16, REFILLERS = 4, THREADS = 32 * (WARPS + REFILLERS);
constexpr int ROW_SLICES = 64, ROW_BYTES = 2 * ROW_SLICES, STEP_BINS = 8;

/* [part of 64 slices][view][column][slice] */
struct Layout {
    static constexpr int GROUP = 8;
    static constexpr bool IS_HALF = true;

    static __device__ void store(const tl_pass &pass, int group, int view, int bin,
                                 const float (&values)[GROUP]) {
        const int64_t row = ((int64_t)(group / 8) * pass.views + view) * pass.columns + bin;
        ((uint4 *)pass.packed.memory)[8 * row + group % 8] = as_halves(values);
    }
};

struct __align__(16) Sight {
    tl_direction direction;
    int first_bin;  /* from the center column; in the top byte, the steps */
    unsigned place; /* of the quartet's first bins, for add_product() */
};

struct Slot {
    Sight sights[4][4]; /* [quadrant][view] */
    Barrier is_full, is_free;
};
static_assert(sizeof(Slot) == TL_WARPGROUP_SLOT_BYTES);

/* In shared memory, the windows as [slot][view][part][bin][slice], and then the slots. */
template <int PARTS> struct Ring {
    char *windows;
    int count, part_bytes;

    __device__ Slot &slot(int index) const {
        return ((Slot *)(windows + count * 4 * PARTS * part_bytes))[index];
    }
    __device__ unsigned window(int index, int view) const {
        return shared_address(windows) + (4 * index + view) * PARTS * part_bytes;
    }
};

/* The boxes are this many bins apart in height. */
__host__ __device__ inline int box_spacing(int window_rows) {
    return max((window_rows - 2 * STEP_BINS + BOX_SIZES - 1) / BOX_SIZES, 1);
}

/* Of the lanes whose numbers differ in these two bits. */
__device__ __forceinline__ int least(int value, int bit, int other_bit) {
    value = min(value, __shfl_xor_sync(~0U, value, bit));
    return min(value, __shfl_xor_sync(~0U, value, other_bit));
}

/* By one warp: a lane has one view, one quadrant, and two of its corners. A product finds its four
 * views at equal distances, so a quadrant starts equally far into each of their windows. Views
 * that are far apart in angle then need more steps. */
template <tl_ray_model MODEL, int PARTS>
__device__ __forceinline__ void refill(const tl_pass &pass, const Directions &directions,
                                       const Boxes &boxes, const Ring<PARTS> &ring, int quartet) {
    constexpr float ROUNDING = 0.05F;
    const int lane = threadIdx.x % 32, in_quartet = lane / 8, quadrant = lane / 2 % 4;
    const int view = 4 * quartet + in_quartet, tallest = pass.packed.window_rows;
    const tl_direction direction = directions.of[min(view, pass.views - 1)];
    const int column = corner_of_block().x + quadrant % 2 * 8;
    const float y = y_of(pass, corner_of_block().y + quadrant / 2 * 8 + lane % 2 * 7);
    const float left = tl_project(MODEL, &pass.rays, direction, x_of(pass, column), y).column;
    const float right = tl_project(MODEL, &pass.rays, direction, x_of(pass, column + 7), y).column;
    int low = __float2int_rd(fminf(left, right) - ROUNDING);
    low = min(low, __shfl_xor_sync(~0U, low, 1));
    const int first = least(low, 2, 4), start = least(low - first, 8, 16);
    const int end = __float2int_rd(fmaxf(left, right) + ROUNDING) + 2 - first;
    const int steps = max((__reduce_max_sync(~0U, end - start) + STEP_BINS - 1) / STEP_BINS, 2);
    const int wanted = max(__reduce_max_sync(~0U, end), steps * STEP_BINS);
    const int box = min(max(tallest - wanted, 0) / box_spacing(tallest), BOX_SIZES - 1);
    const int rows = tallest - box * box_spacing(tallest);
    const int offset = min(start, rows - steps * STEP_BINS); /* stale rows could hold a NaN */

    const int index = quartet % ring.count;
    Slot &slot = ring.slot(index);
    if (quartet >= ring.count)
        slot.is_free.await(quartet / ring.count - 1);
    if (lane % 2 == 0)
        slot.sights[quadrant][in_quartet] = {
            direction, (first + offset & 0xffffff) | steps << 24,
            place_of(ring.window(index, 0) + offset * ROW_BYTES, ring.part_bytes)};
    __syncwarp();
    if (lane == 0)
        slot.is_full.arrive_expecting(4 * PARTS * rows * ROW_BYTES);
    __syncwarp();
    if (lane % 8 < PARTS)
        slot.is_full.copy_box_in(
            ring.window(index, in_quartet) + lane % 8 * ring.part_bytes, &boxes.of[box],
            {0, first + pass.rays.center_column,
             view < pass.views ? int(blockIdx.z * PARTS + lane % 8) * pass.views + view : -1});
    __syncwarp();
}

/* A thread's share of the weights: its two pixels in two views, and in each step, one run of four
 * bins. Two of a run are kept, so that bin b has place b / 4 + (b + 1) / 4 and the next bin the
 * next place. Lane q of a quad traces view q / 2 + q % 2 * 2, and trades with its neighbor. */
struct Weights {
    unsigned pairs[4]; /* left and right */
    int shifts[4];     /* for weights_at(), in the first step */
    unsigned kept;     /* which two: four bits a run, and the same in every step */

    template <tl_ray_model MODEL>
    __device__ void find(const tl_rays &rays, const Sight &sight, float x, const float (&y)[2]) {
        const bool is_odd = threadIdx.x % 2;
        unsigned bins = 0; /* in the two lowest bytes */
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const Taps taps = taps_of(tl_project(MODEL, &rays, sight.direction, x, y[i]));
            const unsigned own = as_halves(taps.left, taps.right),
                           other = __shfl_xor_sync(~0U, own, 1);
            pairs[i] = is_odd ? other : own, pairs[i + 2] = is_odd ? own : other;
            bins += (taps.bin - sight.first_bin) << 8 * i;
        }
        kept = __byte_perm(0x4EEE9944, 0xE4EE9944,
                           (bins & 0x707) + 16 * __shfl_xor_sync(~0U, bins & 0x707, 2));
        bins = __byte_perm(bins, __shfl_xor_sync(~0U, bins, 1), is_odd ? 0x1054 : 0x5410);
        const int places = (bins >> 2 & 0x3F3F3F3F) + ((bins + 0x01010101) >> 2 & 0x3F3F3F3F);
#pragma unroll
        for (int i = 0; i < 4; i++)
            shifts[i] = __dp4a(places, int(0xF0U << 8 * i), is_odd ? 64 : 32);
    }

    __device__ void of_step(int step, unsigned (&weights)[4]) const {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            weights[i] = weights_at(pairs[i], shifts[i] + 64 * step);
            asm volatile("" : "+r"(weights[i])); /* all are ready before the first product */
        }
    }
};

template <tl_ray_model MODEL, int PARTS>
__device__ __forceinline__ void reconstruct(const tl_pass &pass, const Ring<PARTS> &ring, int warp,
                                            int quartets) {
    constexpr int STEP_UNITS = STEP_BINS * ROW_BYTES / 16;
    const int lane = threadIdx.x % 32, quadrant = warp / 4;
    const int column = corner_of_block().x + quadrant % 2 * 8 + lane / 4;
    const int line = corner_of_block().y + quadrant / 2 * 8 + warp % 4 * 2;
    const float x = x_of(pass, column), y[2] = {y_of(pass, line), y_of(pass, line + 1)};
    float sums[PARTS * ROW_SLICES / 2] = {};
    /* Opaque, or these are worked out afresh in every round. */
    unsigned slots = shared_address(&ring.slot(0)),
             own = sizeof(Sight) * (4 * quadrant + lane % 4 / 2 + lane % 2 * 2);
    asm volatile("" : "+r"(slots), "+r"(own));
    const unsigned end = slots + ring.count * sizeof(Slot);
    ((Slot *)__cvta_shared_to_generic(slots))->is_full.await(0);
    Sight next = *(Sight *)__cvta_shared_to_generic(slots + own);
    for (unsigned left = quartets, at = slots, phase = 0; left; left--) {
        Slot &slot = *(Slot *)__cvta_shared_to_generic(at);
        const Sight sight = next;
        Weights weights;
        weights.find<MODEL>(pass.rays, sight, x, y);
        unsigned first[4], second[4];
        weights.of_step(0, first), weights.of_step(1, second);
        begin_products();
        add_product<PARTS>(sums, first, weights.kept, sight.place, ring.part_bytes);
        add_product<PARTS>(sums, second, weights.kept, sight.place + STEP_UNITS, ring.part_bytes);
        commit_products();
        if ((at += sizeof(Slot)) == end)
            at = slots, phase ^= 1;
        if (left > 1)
            ((Slot *)__cvta_shared_to_generic(at))->is_full.await(phase);
        next = *(Sight *)__cvta_shared_to_generic(at + own);
        finish_products();
#pragma unroll 1
        for (int step = 2; step < sight.first_bin >> 24; step++) {
            weights.of_step(step, first);
            begin_products();
            add_product<PARTS>(sums, first, weights.kept, sight.place + step * STEP_UNITS,
                               ring.part_bytes);
            commit_products();
            finish_products();
        }
        slot.is_free.arrive_as_warp();
    }
#pragma unroll
    for (float &sum : sums)
        asm volatile("" : "+f"(sum)); /* none is read before the last product is done */
    store_sums<true>(pass, sums, [&](int i) {
        return make_int3(column, line + i / 2 % 2,
                         blockIdx.z * PARTS * ROW_SLICES + i / 4 * 8 + lane % 4 * 2 + i % 2);
    });
}

template <tl_ray_model MODEL, int PARTS>
__global__ void __launch_bounds__(THREADS, 1)
    by_warpgroups(const __grid_constant__ tl_pass pass,
                  const __grid_constant__ Directions directions,
                  const __grid_constant__ Boxes boxes) {
    extern __shared__ __align__(1024) char shared[];
    const Ring<PARTS> ring = {shared, pass.packed.stage_views / 4,
                              pass.packed.window_rows * ROW_BYTES};
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0), quartets = (pass.views + 3) / 4;
    if (threadIdx.x < ring.count) {
        ring.slot(threadIdx.x).is_full.start(1);
        ring.slot(threadIdx.x).is_free.start(WARPS);
    }
    __syncthreads();
    if (warp >= WARPS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 32;");
        /* With more warps than slots, one could mistake a barrier's phase for that two later. */
        const int refillers = min(REFILLERS, ring.count);
#pragma unroll 1
        for (int quartet = warp - WARPS; warp - WARPS < refillers && quartet < quartets;
             quartet += refillers)
            refill<MODEL>(pass, directions, boxes, ring, quartet);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 112;");
        reconstruct<MODEL>(pass, ring, warp, quartets);
    }
}

} // namespace

cudaError_t tl_launch_warpgroup(const tl_pass *pass, const tl_direction *directions,
                                const tl_device *device, cudaStream_t stream) {
    const int parts = pass->packed.chunk / ROW_SLICES, tallest = pass->packed.window_rows;
    const int3 extents = {ROW_BYTES / 8, pass->columns,
                          ceil_div(pass->slices, pass->packed.chunk) * parts * pass->views};
    Boxes boxes;
    if (const cudaError_t failure = describe_boxes(
            boxes, pass->packed.memory, extents, CU_TENSOR_MAP_SWIZZLE_128B,
            [&](int box) { return make_int2(extents.x, tallest - box * box_spacing(tallest)); }))
        return failure;
    if (const cudaError_t failure =
            launch_pack<Layout>(*pass, 0, pass->columns, pass->views, stream))
        return failure;
    const auto kernel = for_model<false>(pass->model, [&](auto model) {
        return parts == 2 ? by_warpgroups<model(), 2> : by_warpgroups<model(), 1>;
    });
    return launch_sweep(kernel, THREADS, *pass, directions, device, stream, boxes);
}
