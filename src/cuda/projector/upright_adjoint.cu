/* The adjoint of a cone beam whose detector columns run along z.
 *
 * The rays of a column cross a plane on one vertical line, between two columns of voxels. So a warp
 * owns 8 such columns of one plane, with its lanes along z. Its lanes first place 32 detector
 * columns at once. Then each that falls among the 8 is resampled to the slices just once, from
 * packed samples [view][column][row], and added to its two neighbors. Instruction issue and L1
 * limit it together. */
#include "cuda/projector/miss.cuh"

namespace {

constexpr int TILE = 8, THREADS = 32 * TILE;

/* For a leaning detector too. */
__global__ void __launch_bounds__(THREADS) pack(const __grid_constant__ tl_pair_pass pass) {
    __shared__ float tile[32][33];
    const tl_scene &scene = pass.scene;
    if (pass.leans && !(view_at(pass, blockIdx.x).axes >> pass.axis & 1))
        return;
    const int margin = tl_row_margin(pass.reach), height = scene.rows + 2 * margin;
    for (int i = threadIdx.y; i < 32; i += TILE) {
        const int column = blockIdx.y * 32 + threadIdx.x, row = blockIdx.z * 32 + i - margin;
        float value = 0;
        if (column < scene.columns && row >= 0 && row < scene.rows) {
            const tl_line line = tl_line_of(&view_at(pass, blockIdx.x), pass.columns[column],
                                            (float)row - scene.center_row);
            value = __ldg(element(pass.projections, blockIdx.x, row, column)) *
                    (pass.leans ? factor_of(pass, line) : tl_stride_mm(&scene, &line));
        }
        tile[i][threadIdx.x] = value;
    }
    __syncthreads();
    for (int i = threadIdx.y; i < 32; i += TILE) {
        const int column = blockIdx.y * 32 + i, row = blockIdx.z * 32 + threadIdx.x;
        if (column < scene.columns && row < height)
            ((float *)pass.packed)[((int64_t)blockIdx.x * scene.columns + column) * height + row] =
                tile[threadIdx.x][i];
    }
}

/* Where a detector column crosses the warp's plane. Rows are counted as a share of `range`, which
 * runs from reach + 1 rows before the first to as many past the last. */
struct Crossing {
    int cell;       /* it is between the voxel columns cell - 1 and cell; negative if it misses */
    float fraction; /* of the way from the one to the other */
    float share, share_step; /* at the warp's first slice, and for each further one */
    float spacing;           /* of its rays, in slices */
};

template <int AXIS>
__device__ __forceinline__ Crossing cross(const tl_pair_pass &pass, const tl_view &view, int column,
                                          float3 corner, float range, int slices) {
    constexpr int SIDE = 1 - AXIS;
    tl_line line = tl_line_of(&view, pass.columns[column], 0);
    const float plane = AXIS ? corner.y : corner.x, lead = line.direction[AXIS];
    const float inverse = __frcp_rn(lead);
    const Split side = split(fmaf(fmaf(plane, line.direction[SIDE], tl_crossing(&line, AXIS, SIDE)),
                                  inverse, 1 - (AXIS ? corner.x : corner.y)));
    const float below =
        fmaf(fmaf(plane, line.direction[2], tl_crossing(&line, AXIS, 2)), -inverse, corner.z);
    const float spacing =
        fmaf(plane, view.down.direction[2], tl_crossing(&view.down, AXIS, 2)) * inverse;
    const float step = __frcp_rn(spacing * range);
    const float share =
        fmaf(below, step, __fdividef(pass.scene.center_row + (float)(pass.reach + 1), range));
    const float far = fmaf((float)slices, step, share);
    line.direction[2] = 0;
    const bool counts = tl_leading_axis(&line) == AXIS && (plane - view.source[AXIS]) * lead > 0 &&
                        fmaxf(share, far) > 0 && fminf(share, far) < 1;
    return {counts ? side.whole : -1, side.fraction, share, step, fabsf(spacing)};
}

/* A column's rays, summed with the weights that they have at one slice. */
template <bool IS_NARROW>
__device__ __forceinline__ float resample(const float *rows, float share, float range,
                                          float spacing, int reach) {
    const float shifted = fmaf(share, range, SHIFT), past = fmaf(share, range, SHIFT - shifted);
    const float *nearest = rows + __float_as_uint(shifted);
    float sum = __ldg(nearest) * __saturatef(fmaf(-fabsf(past), spacing, 1));
#pragma unroll 1
    for (int i = 1; i <= (IS_NARROW ? 1 : reach); i++) {
        const float base = fmaf(-(float)i, spacing, 1);
        sum += __ldg(nearest - i) * __saturatef(fmaf(-past, spacing, base));
        sum += __ldg(nearest + i) * __saturatef(fmaf(past, spacing, base));
    }
    return sum;
}

/* Through shared memory, so that threads write neighbors. */
template <int AXIS, int RUNS>
__device__ __forceinline__ void store(const tl_pair_pass &pass, int2 block,
                                      const float (&sums)[TILE][RUNS]) {
    __shared__ float square[32][TILE * TILE + 1];
    const int *extents = pass.scene.extents, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int own = threadIdx.x % (TILE * TILE), first = threadIdx.x / (TILE * TILE);
    const int column = block.x * TILE + own % TILE, line = block.y * TILE + own / TILE;
#pragma unroll
    for (int run = 0; run < RUNS; run++) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; i++)
            square[lane][AXIS ? TILE * warp + i : TILE * i + warp] = sums[i][run];
        __syncthreads();
        const int slice = (blockIdx.y * RUNS + run) * 32 + first;
        const auto place = [&](int i) { return element(pass.volume, slice + 4 * i, line, column); };
        const int count =
            column < extents[0] && line < extents[1] ? (extents[2] - slice + 3) >> 2 : 0;
        put_eight(
            place, [&](int i) { return square[first + 4 * i][own]; }, count, pass.adds);
    }
}

/* A lane has RUNS slices, 32 apart. IS_NARROW stands for a reach of 1. */
template <int AXIS, int RUNS, bool IS_NARROW>
__global__ void __launch_bounds__(THREADS, RUNS > 4 ? 2 : 3)
    collect(const __grid_constant__ tl_pair_pass pass) {
    const tl_scene &scene = pass.scene;
    const int size = scene.extents[0], lines = scene.extents[1];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int2 block = block_in_strips(ceil_div(size, TILE), ceil_div(lines, TILE));
    const float3 corner = {(float)(block.x * TILE + (AXIS ? 0 : warp) - size / 2),
                           (float)(block.y * TILE + (AXIS ? warp : 0) - lines / 2),
                           (float)((int)blockIdx.y * 32 * RUNS - scene.extents[2] / 2)};
    const int reach = pass.reach, height = scene.rows + 2 * tl_row_margin(reach);
    const float range = (float)(scene.rows + 2 * reach + 1), half = 0.5F * (TILE + 1);
    float sums[TILE][RUNS] = {};
    for (int views = 0; views < pass.view_count; views += 32) {
        const tl_view &own = view_at(pass, min(views + lane, pass.view_count - 1));
        const Shadow shadow =
            shadow_of(scene, own,
                      {corner.x + (AXIS ? half - 1 : 0), corner.y + (AXIS ? 0 : half - 1),
                       corner.z + (16 * RUNS - 0.5F)},
                      {AXIS ? half : 0, AXIS ? 0 : half, 16 * RUNS + 0.5F}, 0);
        const Span span = shadow.columns;
        const bool counts = views + lane < pass.view_count && own.axes >> AXIS & 1 &&
                            shadow.rows.first <= shadow.rows.last;
        for (unsigned seen = __ballot_sync(~0U, counts); seen; seen &= seen - 1) {
            const int index = __ffs(seen) - 1, last = __shfl_sync(~0U, span.last, index);
            for (int first = __shfl_sync(~0U, span.first, index); first <= last; first += 32) {
                const Crossing mine =
                    cross<AXIS>(pass, view_at(pass, views + index), min(first + lane, last), corner,
                                range, 32 * RUNS);
                /* The bits of a shifted number then index the rows. */
                const float *columns = (const float *)pass.packed + reach - __float_as_uint(SHIFT) +
                                       ((int64_t)(views + index) * scene.columns + first) * height;
                /* The block's warps want nearly the same samples, so each asks ahead for one run of
                 * them. */
                if (first + lane <= last && (unsigned)mine.cell <= TILE)
                    for (int i = 0; i < 2; i++) {
                        const float share = __saturatef(
                            fmaf((float)(RUNS * (4 * warp + 2 * i)), mine.share_step, mine.share));
                        asm volatile("prefetch.global.L1 [%0];" ::"l"(
                            columns + lane * height + __float_as_uint(fmaf(share, range, SHIFT))));
                    }
#pragma unroll
                for (int cell = 0; cell <= TILE; cell++)
#pragma unroll 1
                    for (unsigned left =
                             __ballot_sync(~0U, first + lane <= last && mine.cell == cell);
                         left; left &= left - 1) {
                        const int other = __ffs(left) - 1;
                        const float step = __shfl_sync(~0U, mine.share_step, other);
                        const float share =
                            fmaf((float)lane, step, __shfl_sync(~0U, mine.share, other));
                        const float spacing = __shfl_sync(~0U, mine.spacing, other);
                        const float fraction = __shfl_sync(~0U, mine.fraction, other);
                        const float *rows = columns + other * height;
                        asm("" : "+l"(rows)); /* an address is then one instruction */
#pragma unroll
                        for (int run = 0; run < RUNS; run++) {
                            const float value = resample<IS_NARROW>(
                                rows, __saturatef(fmaf(32.0F * run, step, share)), range, spacing,
                                reach);
                            if (cell > 0)
                                sums[cell - 1][run] += (1 - fraction) * value;
                            if (cell < TILE)
                                sums[cell][run] += fraction * value;
                        }
                    }
            }
        }
    }
    store<AXIS>(pass, block, sums);
}

template <int RUNS, bool IS_NARROW>
cudaError_t launch(const tl_pair_pass &pass, cudaStream_t stream) {
    const int squares =
        ceil_div(pass.scene.extents[0], TILE) * ceil_div(pass.scene.extents[1], TILE);
    (pass.axis ? collect<1, RUNS, IS_NARROW> : collect<0, RUNS, IS_NARROW>)<<<
        dim3(squares, ceil_div(pass.scene.extents[2], 32 * RUNS)), THREADS, 0, stream>>>(pass);
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_upright_pack(const tl_pair_pass *pass, cudaStream_t stream) {
    pack<<<dim3(pass->view_count, ceil_div(pass->scene.columns, 32),
                ceil_div(pass->scene.rows + 2 * tl_row_margin(pass->reach), 32)),
           dim3(32, TILE), 0, stream>>>(*pass);
    return cudaGetLastError();
}

cudaError_t tl_launch_upright_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    const int slices = pass->scene.extents[2];
    if (pass->reach > 1)
        return launch<4, false>(*pass, stream);
    return slices > 512 || (slices - 1) % 256 >= 128 ? launch<8, true>(*pass, stream)
                                                     : launch<4, true>(*pass, stream);
}
