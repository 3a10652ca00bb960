/* The adjoint of a cone beam on any orbit, at fast precision: each ray adds its sample to the
 * voxels that the forward projection reads, in the tiles of tiles.cuh.
 *
 * A lane owns a ray, and the 16 lanes of a half warp visit the 16 planes in 16 different orders.
 * Many rays in a tile's shadow miss it or are led by another axis, so a warp holds the others back
 * until it has 32. Instruction issue limits it. */
#include "cuda/projector/tiles.cuh"

namespace {

/* Positions in a tile are in units of 2^-24, so that the top byte is the index. `pair` counts pairs
 * of voxels along the side. The slopes are for a quarter of a plane, which is a byte of address. */
struct Path {
    unsigned pair, pair_slope, up, up_slope;
    float value; /* a whole number, below 2^22 */
};

/* The 16 bits below the top byte, as a fraction that is added to the float 128. */
__device__ __forceinline__ float fraction_of(unsigned position, unsigned bits_of_128) {
    return __uint_as_float(__byte_perm(position, bits_of_128, 0x7421));
}

/* Gives base + 128 x the signed top byte. */
__device__ __forceinline__ unsigned at_pair(unsigned pair, unsigned base) {
    asm("dp4a.s32.u32 %0, %1, 0x80000000, %0;" : "+r"(base) : "r"(pair));
    return base;
}

/* A ray that is outside the tile is held at the `limits`, in the far margins. */
__device__ __forceinline__ void add_step(const Path &path, unsigned address, uint2 limits,
                                         unsigned bits_of_128) {
    const unsigned pair = min(path.pair + address * path.pair_slope, limits.x);
    const unsigned up = min(path.up + address * path.up_slope, limits.y);
    const unsigned row = __dp2a_hi(4U * ROW_WORDS << 16, up, address);
    const unsigned own = at_pair(pair, row), other = at_pair(pair - (1 << 23), row);
    /* Adding SHIFT rounds a share to a whole number in the low bits. What is left goes to the
     * neighbor, so the four shares add up to the value. */
    const float next =
        fmaf(path.value, fraction_of(up, bits_of_128), fmaf(path.value, -128, SHIFT));
    const float weight = fabsf(fmaf(fraction_of(pair, bits_of_128), 2, -257));
    const int next_other = __float_as_int(fmaf(weight, next - SHIFT, SHIFT));
    const int this_other = __float_as_int(fmaf(weight, path.value - (next - SHIFT), SHIFT));
    const unsigned whole = __float_as_uint(path.value + SHIFT) + __float_as_uint(SHIFT);
    add_at<0>(own, whole - __float_as_int(next) - this_other);
    add_at<4 * ROW_WORDS>(own, __float_as_int(next) - next_other);
    add_at<4 * PLANES>(other, this_other - __float_as_int(SHIFT));
    add_at<4 * (PLANES + ROW_WORDS)>(other, next_other - __float_as_int(SHIFT));
}

/* Whether start + plane x slope comes between 0 and `end` in some plane of a tile. */
__device__ __forceinline__ bool meets(float start, float slope, int end) {
    const float half = 0.5F * (PLANES - 1), middle = 0.5F * (float)end;
    return fabsf(fmaf(half, slope, start) - middle) < fmaf(half, fabsf(slope), middle);
}

__device__ __forceinline__ void add_path(const tl_pair_pass &pass, const Tile &tile, unsigned cells,
                                         Path path) {
    /* The positions become linear in a step's address within the tile's first pair. */
    const unsigned lane = threadIdx.x, first = cells + 4 * (lane & PLANES);
    path.pair += (lane < PLANES ? 1 << 23 : 0) - first * path.pair_slope;
    path.up -= first * path.up_slope;
    const uint2 limits = make_uint2((tile.wide + 2) << 23, (tile.high + 1) << 24);
    /* The compiler is not to know this constant, or it loads it again for each use. */
    const unsigned bits_of_128 = __float_as_uint(128) | pass.axis >> 2;
#pragma unroll
    for (int step = 0; step < PLANES; step++)
        add_step(path, (cells + 4 * lane) ^ 4 * step, limits, bits_of_128);
}

/* The value is 0 for a ray that misses the tile. */
template <int AXIS>
__device__ __forceinline__ Path path_of(const tl_scene &scene, const Tile &tile,
                                        const tl_line &line, float value) {
    const int side = tl_side_axis(AXIS), up = tl_up_axis(AXIS);
    const float inverse = approximate_inverse(line.direction[AXIS]);
    const float2 slope = {line.direction[side] * inverse, line.direction[up] * inverse};
    const auto start_along = [&](int axis) {
        const float plane = (float)(tile.first[AXIS] - scene.extents[AXIS] / 2);
        return fmaf(fmaf(plane, line.direction[axis], tl_crossing(&line, AXIS, axis)), inverse,
                    (float)(1 + scene.extents[axis] / 2 - tile.first[axis]));
    };
    const float2 start = {start_along(side), start_along(up)};
    const bool counts =
        meets(start.x, slope.x, tile.wide + 1) & meets(start.y, slope.y, tile.high + 1);
    const float level = scene.level_square, high = scene.up_square;
    float stride =
        fmaf(slope.x * level, slope.x,
             fmaf(slope.y * (AXIS == 2 ? level : high), slope.y, AXIS == 2 ? high : level));
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(stride));
    const auto fixed = [](float position) { return (unsigned)__float2int_rn(position); };
    return {fixed(0x1p23F * start.x), fixed(0x1p21F * slope.x), fixed(0x1p24F * start.y),
            fixed(0x1p22F * slope.y),
            counts && value != 0 ? fmaf(value, stride, SHIFT) - SHIFT : 0};
}

struct Rays {
    static constexpr int WARPS = 28, ROWS_TOGETHER = 1; /* more warps would spill */

    Path held; /* by the lanes before `count` */
    int count;

    static __device__ unsigned peak_in(const tl_pair_pass &pass, int index, Shadow shadow) {
        const int64_t step = pass.projections.strides[1];
        unsigned peak = 0;
#pragma unroll 1
        for (int column = shadow.columns.first + threadIdx.x; column <= shadow.columns.last;
             column += 32) {
            const float *sample = element(pass.projections, index, shadow.rows.first, column);
#pragma unroll 1
            for (int left = shadow.rows.last - shadow.rows.first; left >= 0; left -= 16)
#pragma unroll
                for (int i = 0; i < 16; i++, sample += step)
                    peak = max(peak, i <= left ? __float_as_uint(fabsf(__ldg(sample))) : 0);
        }
        return peak;
    }

    /* The paths that count queue behind those held, round the ring of lanes. */
    __device__ __forceinline__ void add(const tl_pair_pass &pass, const Tile &tile, unsigned cells,
                                        const Path &path) {
        extern __shared__ __align__(128) uint4 shared[];
        unsigned char *sources = ((Head *)shared)->lanes[threadIdx.y];
        const int lane = threadIdx.x;
        const unsigned counting = __ballot_sync(~0U, path.value != 0);
        if (path.value != 0)
            sources[(count + __popc(counting & ((1U << lane) - 1))) % 32U] = lane;
        __syncwarp();
        const int source = sources[lane];
        const Path arrived = {
            __shfl_sync(~0U, path.pair, source), __shfl_sync(~0U, path.pair_slope, source),
            __shfl_sync(~0U, path.up, source), __shfl_sync(~0U, path.up_slope, source),
            __shfl_sync(~0U, path.value, source)};
        __syncwarp();
        if (lane >= count)
            held = arrived;
        count += __popc(counting);
        if (count >= 32) {
            add_path(pass, tile, cells, held);
            held = arrived, count -= 32;
        }
    }

    __device__ __forceinline__ void finish(const tl_pair_pass &pass, const Tile &tile,
                                           unsigned cells) {
        held.value = threadIdx.x < count ? held.value : 0;
        if (count)
            add_path(pass, tile, cells, held);
    }

    /* A warp takes 8 columns of 4 rows at a time, from bands of 4 rows that are laid end to end. */
    template <int AXIS>
    __device__ __forceinline__ void add_view(const tl_pair_pass &pass, const Tile &tile,
                                             unsigned cells, int index, Shadow shadow, float scale,
                                             int &turn) {
        const int width = shadow.columns.last - shadow.columns.first + 1, lane = threadIdx.x;
        const int places = width * ((shadow.rows.last - shadow.rows.first) / 4 + 1);
        const tl_view view = view_at(pass, index);
        for (; 8 * turn < places; turn += WARPS) {
            const int place = 8 * turn + lane % 8;
            int band = __float2int_rn((float)place * approximate_inverse((float)width)),
                across = place - band * width;
            if (across < 0)
                band--, across += width;
            const int row = shadow.rows.first + 4 * band + lane / 8,
                      column = shadow.columns.first + across;
            const float2 ray = __ldg((const float2 *)pass.columns + column);
            const tl_line line =
                tl_line_of(&view, {ray.x, ray.y}, (float)row - pass.scene.center_row);
            const bool is_led = (row <= shadow.rows.last) & (tl_leading_axis(&line) == AXIS);
            if (!__any_sync(~0U, is_led))
                continue;
            const float sample = is_led ? __ldg(element(pass.projections, index, row, column)) : 0;
            add(pass, tile, cells, path_of<AXIS>(pass.scene, tile, line, sample * scale));
        }
        turn -= (places + 7) / 8;
    }
};

} // namespace

cudaError_t tl_launch_scatter_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    void (*const kernels[])(tl_pair_pass, int2) = {scatter<Rays, 0>, scatter<Rays, 1>,
                                                   scatter<Rays, 2>};
    return launch_tiles<Rays>(kernels[pass->axis], *pass, stream);
}
