/* Back-projection on the tensor cores of compute capability 9.0, by warpgroup products.
 *
 * A warpgroup owns 8 x 8 pixels, which see at most 16 bins of a view, and a block four such
 * quadrants. For each view, sums[pixel][slice] += weights[pixel][bin] * samples[bin][slice], with
 * the weights in registers and the samples read by the tensor cores straight from shared memory.
 *
 * Views go in quartets through a ring of slots. The warps of a fifth warpgroup refill them in turn,
 * finding the block's windows and starting their bulk copies. No barrier stops the whole block, so
 * one warpgroup traces rays while the others multiply. The tensor cores limit it: an update costs
 * 16 multiply-adds, of which two have a weight. */
#include "cuda/backproject.cuh"
#include "cuda/hopper.cuh"

namespace {

constexpr int WARPS = 16, REFILLERS = 4, THREADS = 32 * (WARPS + REFILLERS), SLOTS = 5;
constexpr int ROW_BYTES = 128, ROW_SLICES = 64, PRODUCT_BINS = 16;
constexpr int WINDOW_BYTES = TL_WARPGROUP_MARGIN * ROW_BYTES;

/* [64 slices][view][margin, columns, margin][slice], swizzled as add_product() wants it. A window
 * keeps its rows' numbers modulo 8 in shared memory, so it is copied as it is. */
struct Layout {
    static constexpr int GROUP = 8;
    static constexpr bool IS_HALF = true;

    static __device__ uint4 *row(const tl_pass &pass, int part, int view, int bin) {
        const int64_t index =
            ((int64_t)part * pass.views + view) * TL_WARPGROUP_BINS(pass.columns) + bin;
        return (uint4 *)pass.packed.memory + index * (ROW_BYTES / 16);
    }
    static __device__ void store(const tl_pass &pass, int group, int view, int bin,
                                 const float (&values)[GROUP]) {
        row(pass, group / 8, view, bin)[(group ^ bin) % 8] = as_halves(values);
    }
};

struct __align__(16) Quadrant {
    tl_direction direction;
    int first_bin; /* of its 16, from the center column */
};

struct Slot {
    Quadrant quadrants[4][4]; /* [quadrant][view] */
    unsigned units[4][4];     /* where those 16 bins are, as an address over 16 */
    Barrier is_full, is_free;
};

template <int PARTS> struct Ring {
    char windows[SLOTS][4][PARTS][WINDOW_BYTES];
    Slot slots[SLOTS];
};

/* By one warp: a lane has one view, one quadrant, and two of its corners. */
template <tl_ray_model MODEL, int PARTS>
__device__ __forceinline__ void refill(const tl_pass &pass, const Directions &directions,
                                       Ring<PARTS> &ring, int quartet) {
    constexpr float ROUNDING = 0.05F;
    const int lane = threadIdx.x % 32, in_quartet = lane / 8, quadrant = lane / 2 % 4;
    const int view = min(4 * quartet + in_quartet, pass.views - 1);
    const tl_direction direction = directions.of[view];
    const int column = blockIdx.x * TL_BLOCK_SIDE + quadrant % 2 * 8;
    const float y = y_of(pass, blockIdx.y * TL_BLOCK_SIDE + quadrant / 2 * 8 + lane % 2 * 7);
    const float left = tl_project(MODEL, &pass.rays, direction, x_of(pass, column), y).column;
    const float right = tl_project(MODEL, &pass.rays, direction, x_of(pass, column + 7), y).column;
    int low = __float2int_rd(fminf(left, right) - ROUNDING);
    int end = __float2int_rd(fmaxf(left, right) + ROUNDING) + 2;
    low = min(low, __shfl_xor_sync(~0U, low, 1));
    int first = low;
#pragma unroll
    for (int other = 1; other < 8; other *= 2) {
        first = other > 1 ? min(first, __shfl_xor_sync(~0U, first, other)) : first;
        end = max(end, __shfl_xor_sync(~0U, end, other));
    }
    const int rows = min(max(end - first, PRODUCT_BINS), TL_WARPGROUP_MARGIN - 7);
    const int offset = min(low - first, rows - PRODUCT_BINS);
    /* A window off the detector, or of a view past the last, moves into the margin of zeros. */
    const int wanted = 4 * quartet + in_quartet < pass.views
                           ? first + pass.rays.center_column + TL_WARPGROUP_MARGIN
                           : 0;
    const int bin = min(max(wanted, 0), TL_WARPGROUP_BINS(pass.columns) - rows);

    Slot &slot = ring.slots[quartet % SLOTS];
    const unsigned window =
        shared_address(ring.windows[quartet % SLOTS][in_quartet]) + bin % 8 * ROW_BYTES;
    if (quartet >= SLOTS)
        slot.is_free.await(quartet / SLOTS - 1);
    if (lane % 2 == 0) {
        slot.quadrants[quadrant][in_quartet] = {direction, first + offset};
        slot.units[quadrant][in_quartet] = (window + offset * ROW_BYTES) / 16;
    }
    slot.is_full.arrive_expecting(lane % 8 < PARTS ? rows * ROW_BYTES : 0);
    if (lane % 8 < PARTS)
        slot.is_full.copy_in(window + lane % 8 * WINDOW_BYTES,
                             Layout::row(pass, blockIdx.z * PARTS + lane % 8, view, bin),
                             rows * ROW_BYTES);
    __syncwarp();
}

/* Lane 4 g + q traces its two pixels in view q, and then fetches each view's taps from its quad. */
template <tl_ray_model MODEL>
__device__ __forceinline__ void find_weights(const tl_rays &rays, const Quadrant seen, float x,
                                             const float (&y)[2], unsigned (&weights)[4][4]) {
    const Taps taps[2] = {taps_of(tl_project(MODEL, &rays, seen.direction, x, y[0])),
                          taps_of(tl_project(MODEL, &rays, seen.direction, x, y[1]))};
    const unsigned pairs[2] = {as_halves(taps[0].left, taps[0].right),
                               as_halves(taps[1].left, taps[1].right)};
    const unsigned shifts =
        16 * (taps[0].bin - seen.first_bin) + (16 * (taps[1].bin - seen.first_bin) << 16);
    const int own_shift = 32 + 32 * (threadIdx.x % 4);
#pragma unroll
    for (int view = 0; view < 4; view++) {
        const unsigned both = __shfl_sync(~0U, shifts, view, 4);
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const unsigned pair = __shfl_sync(~0U, pairs[i], view, 4);
            const int shift = own_shift - (int)(i ? both >> 16 : both & 0xffff);
            weights[view][i] = weights_at(pair, shift);
            weights[view][i + 2] = weights_at(pair, shift + 16 * 8);
        }
    }
}

template <tl_ray_model MODEL, int PARTS>
__device__ __forceinline__ void reconstruct(const tl_pass &pass, Ring<PARTS> &ring, int warp,
                                            int quartets) {
    const int lane = threadIdx.x % 32, quadrant = warp / 4;
    const int column = blockIdx.x * TL_BLOCK_SIDE + quadrant % 2 * 8 + lane / 4;
    const int line = blockIdx.y * TL_BLOCK_SIDE + quadrant / 2 * 8 + warp % 4 * 2;
    const float x = x_of(pass, column), y[2] = {y_of(pass, line), y_of(pass, line + 1)};
    float sums[PARTS * ROW_SLICES / 2] = {};
    for (int quartet = 0, index = 0, phase = 0; quartet < quartets; quartet++) {
        Slot &slot = ring.slots[index];
        slot.is_full.await(phase);
        unsigned weights[4][4];
        find_weights<MODEL>(pass.rays, slot.quadrants[quadrant][lane % 4], x, y, weights);
        const uint4 loaded = *(const uint4 *)slot.units[quadrant];
        const unsigned units[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < 16; i++)
            asm volatile(
                ""
                : "+r"(weights[i / 4][i % 4])); /* all are ready before the first product */
        begin_products();
#pragma unroll
        for (int view = 0; view < 4; view++)
            add_product<PARTS, WINDOW_BYTES>(sums, weights[view], units[view]);
        finish_products();
        slot.is_free.arrive();
        if (++index == SLOTS)
            index = 0, phase ^= 1;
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
                  const __grid_constant__ Directions directions) {
    extern __shared__ __align__(1024) char shared[];
    Ring<PARTS> &ring = *(Ring<PARTS> *)shared;
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0), quartets = (pass.views + 3) / 4;
    if (threadIdx.x < SLOTS) {
        ring.slots[threadIdx.x].is_full.start(32);
        ring.slots[threadIdx.x].is_free.start(32 * WARPS);
    }
    __syncthreads();
    if (warp >= WARPS) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 32;");
#pragma unroll 1
        for (int quartet = warp - WARPS; quartet < quartets; quartet += REFILLERS)
            refill<MODEL>(pass, directions, ring, quartet);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 112;");
        reconstruct<MODEL>(pass, ring, warp, quartets);
    }
}

} // namespace

cudaError_t tl_launch_warpgroup(const tl_pass *given, const tl_direction *directions,
                                const tl_device *device, cudaStream_t stream) {
    tl_pass pass = *given;
    const bool has_two = pass.packed.chunk > ROW_SLICES;
    pass.packed.shared_bytes = has_two ? sizeof(Ring<2>) : sizeof(Ring<1>);
    if (const cudaError_t failure = launch_pack<Layout>(
            pass, -TL_WARPGROUP_MARGIN, TL_WARPGROUP_BINS(pass.columns), pass.views, stream))
        return failure;
    const SweepKernel kernel = for_model<false>(pass.model, [&](auto model) -> SweepKernel {
        return has_two ? by_warpgroups<model(), 2> : by_warpgroups<model(), 1>;
    });
    return launch_sweep(kernel, THREADS, pass, directions, device, stream);
}
