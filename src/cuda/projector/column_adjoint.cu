/* The adjoint of a cone beam whose detector columns run along z, at fast precision, in the tiles of
 * tiles.cuh.
 *
 * A column's rays cross a plane on one vertical line, between two columns of voxels. A lane owns
 * one such crossing, and walks down its slices. A slice takes the rays near it with the weights of
 * a tent, and that sum is the second difference of
 *     C(p) = the sum over the rows r before p of sample[r] x (p - r) = p x S(p) - T(p),
 * where S and T are the running sums of the samples and of their moments. So a slice costs one
 * 8-byte load however many rows it covers. C is far larger than its differences, but it is an
 * integer that may wrap round, so they are exact. Each column has its own scale.
 *
 * Packed sums are [view][column][row] with a margin at both ends, after the columns' peaks.
 * Instruction issue limits it. */
#include "cuda/projector/tiles.cuh"
#include <utility>

namespace {

constexpr int CHUNK = TL_COLUMN_CHUNK, PACKERS = 8;
constexpr float LONGEST_STRIDE = 1.7321F;

__device__ __forceinline__ unsigned *peaks_of(const tl_pair_pass &pass, int view) {
    return (unsigned *)pass.packed + view * pass.scene.columns;
}

__device__ __forceinline__ uint2 *sums_of(const tl_pair_pass &pass, int view, int column) {
    const int columns = pass.scene.columns;
    return (uint2 *)pass.packed + ceil_div(pass.view_count * columns, 2) +
           (int64_t)(view * columns + column) * (pass.scene.rows + 2 * pass.running.margin);
}

/* What a 1 in the running sums stands for. */
__device__ __forceinline__ float unit_of(const tl_pair_pass &pass, unsigned peak) {
    return fmaxf(__uint_as_float(peak), 0x1p-100F) * (LONGEST_STRIDE * pass.running.unit);
}

/* The sum of this lane's value and those before it. */
__device__ __forceinline__ unsigned running_sum(unsigned value) {
#pragma unroll
    for (int step = 1; step < 32; step *= 2)
        if (const unsigned before = __shfl_up_sync(~0U, value, step); threadIdx.x >= step)
            value += before;
    return value;
}

/* A block takes 32 columns of a view. It reads along rows, and sums and writes along columns. */
__global__ void __launch_bounds__(32 * PACKERS) pack(const __grid_constant__ tl_pair_pass pass) {
    __shared__ unsigned tile[32][33];
    const tl_scene &scene = pass.scene;
    const int view = blockIdx.y, left = 32 * blockIdx.x, lane = threadIdx.x, warp = threadIdx.y;
    const int column = min(left + lane, scene.columns - 1),
              height = scene.rows + 2 * pass.running.margin;
    unsigned peak = 0;
#pragma unroll 8
    for (int row = warp; row < scene.rows; row += PACKERS)
        peak =
            max(peak, __float_as_uint(fabsf(__ldg(element(pass.projections, view, row, column)))));
    tile[warp][lane] = peak;
    __syncthreads();
    for (int other = 0; other < PACKERS; other++)
        peak = max(peak, tile[other][lane]);
    if (warp == 0)
        peaks_of(pass, view)[column] = peak;
    const float scale = 1 / unit_of(pass, peak) / scene.unit_mm;
    uint2 before[32 / PACKERS] = {};
    for (int top = 0; top < height; top += 32) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 32 / PACKERS; i++) {
            const int row = top + warp + i * PACKERS - pass.running.margin;
            const tl_line line = tl_line_of(&view_at(pass, view), pass.columns[column],
                                            (float)row - scene.center_row);
            const float sample = (unsigned)row < (unsigned)scene.rows
                                     ? __ldg(element(pass.projections, view, row, column))
                                     : 0;
            tile[warp + i * PACKERS][lane] =
                __float2int_rn(sample * scale * tl_stride_mm(&scene, &line));
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 32 / PACKERS; i++) {
            const int own = warp + i * PACKERS;
            const unsigned value = tile[lane][own], place = (top + lane) << pass.running.bits;
            const uint2 sums = {before[i].x + running_sum(value),
                                before[i].y - running_sum(value * place)};
            before[i] = {__shfl_sync(~0U, sums.x, 31), __shfl_sync(~0U, sums.y, 31)};
            if (left + own < scene.columns && top + lane < height)
                sums_of(pass, view, left + own)[top + lane] = sums;
        }
    }
}

/* A lane's way down the slices. Places are packed rows, with `bits` after the point. */
struct Descent {
    const uint2 *sums;
    unsigned place, step;  /* of the slice before the first, and to the next */
    int chunks;            /* of slices; 0 for a crossing that misses the tile */
    unsigned addresses[2]; /* of its two voxels in the first slice */
    float factors[2];      /* from a second difference to what those get */
};

template <int AXIS>
__device__ __forceinline__ Descent descent_of(const tl_pair_pass &pass, const Tile &tile,
                                              unsigned cells, int index, int column, float scale) {
    constexpr int SIDE = 1 - AXIS;
    const tl_scene &scene = pass.scene;
    const tl_view &view = view_at(pass, index);
    const int *extents = scene.extents, own = threadIdx.x % PLANES, half = threadIdx.x / PLANES;
    const float plane = (float)(tile.first[AXIS] + own - extents[AXIS] / 2);
    const auto crossing = [&](const tl_line &line, int axis) {
        return fmaf(plane, line.direction[axis], tl_crossing(&line, AXIS, axis));
    };
    const float2 across = __ldg((const float2 *)pass.columns + column);
    tl_line line = tl_line_of(&view, {across.x, across.y}, 0);
    const float inverse = approximate_inverse(line.direction[AXIS]);
    const Split side = split(
        fmaf(crossing(line, SIDE), inverse, (float)(1 + extents[SIDE] / 2 - tile.first[SIDE])));
    /* In the tile's slices: where the central row crosses, and the step to the next row. */
    const float level = fmaf(crossing(line, 2), inverse, (float)(extents[2] / 2 - tile.first[2]));
    const float spacing = crossing(view.down, 2) * inverse, rows = approximate_inverse(spacing);
    const float top = fmaf(-scene.center_row, spacing, level),
                bottom = fmaf((float)(scene.rows - 1), spacing, top);
    const int first = max(__float2int_rd(fminf(top, bottom)), 0);
    const int last =
        min(__float2int_ru(fmaxf(top, bottom)), min(tile.high, extents[2] - tile.first[2]) - 1);
    line.direction[2] = 0;
    const bool counts = (tl_leading_axis(&line) == AXIS) &
                        (tile.first[AXIS] + own < extents[AXIS]) &
                        ((unsigned)side.whole <= min(tile.wide, extents[SIDE] - tile.first[SIDE])) &
                        (first <= last);
    const int chunks = counts ? (last - first) / CHUNK + 1 : 0;
    const int start = min(first, tile.high - chunks * CHUNK), to_middle = chunks * CHUNK / 2;
    /* The step is rounded, so the walk is made exact in its middle. */
    const float point = (float)(1 << pass.running.bits);
    const int step = __float2int_rn(point * rows);
    const float middle = fmaf((float)(start + to_middle) - level, rows,
                              scene.center_row + (float)pass.running.margin);
    const float factor = unit_of(pass, peaks_of(pass, index)[column]) * scale *
                         approximate_inverse((float)abs(step));
    const int swaps = (side.whole ^ half) & 1;
    const float share = factor * (swaps ? side.fraction : 1 - side.fraction);
    const unsigned address = cells + 4 * ((start + 1) * ROW_WORDS + side.whole * PLANES + own);
    return {sums_of(pass, index, column),
            (unsigned)(__float2int_rn(point * middle) - (to_middle + 1) * step),
            (unsigned)step,
            chunks,
            {address + swaps * 4 * PLANES, address + (1 - swaps) * 4 * PLANES},
            {share, factor - share}};
}

template <int... SLICE>
__device__ __forceinline__ void add_chunk(const Descent &path, const int (&weighed)[CHUNK],
                                          std::integer_sequence<int, SLICE...>) {
    const auto share = [&](int slice, int voxel) {
        return __float_as_int(fmaf((float)weighed[slice], path.factors[voxel], SHIFT)) -
               __float_as_int(SHIFT);
    };
    ((add_at<4 * ROW_WORDS * SLICE>(path.addresses[0], share(SLICE, 0)),
      add_at<4 * ROW_WORDS * SLICE>(path.addresses[1], share(SLICE, 1))),
     ...);
}

__device__ __forceinline__ void descend(Descent path, int bits) {
    asm("" : "+l"(path.sums)); /* an address is then one instruction */
    const auto next = [&] {
        const uint2 sums = __ldg(path.sums + (path.place >> bits));
        const unsigned value = path.place * sums.x + sums.y;
        path.place += path.step;
        return value;
    };
    const unsigned above = next();
    unsigned value = next(), difference = value - above;
#pragma unroll 1
    for (int chunk = 0; chunk < path.chunks; chunk++) {
        uint2 sums[CHUNK];
#pragma unroll
        for (int i = 0; i < CHUNK; i++)
            sums[i] = __ldg(path.sums + ((path.place + i * path.step) >> bits));
        int weighed[CHUNK];
#pragma unroll
        for (int i = 0; i < CHUNK; i++, path.place += path.step) {
            const unsigned below = path.place * sums[i].x + sums[i].y;
            weighed[i] = below - value - difference;
            difference = below - value, value = below;
        }
        add_chunk(path, weighed, std::make_integer_sequence<int, CHUNK>());
        for (unsigned &address : path.addresses)
            address += 4 * ROW_WORDS * CHUNK;
    }
}

struct Columns {
    static constexpr int WARPS = 32, ROWS_TOGETHER = CHUNK;

    /* A slice takes several rows of a column at once, which counts as one larger sample. */
    static __device__ unsigned peak_in(const tl_pair_pass &pass, int index, Shadow shadow) {
        unsigned peak = 0;
        for (int column = shadow.columns.first + threadIdx.x; column <= shadow.columns.last;
             column += 32)
            peak = max(peak, peaks_of(pass, index)[column]);
        return __float_as_uint(__uint_as_float(peak) * pass.running.rows_together);
    }

    /* Each half of a warp takes a column. */
    template <int AXIS>
    static __device__ void add_view(const tl_pair_pass &pass, const Tile &tile, unsigned cells,
                                    int index, Shadow shadow, float scale, int &turn) {
        const int pairs = (shadow.columns.last - shadow.columns.first) / 2 + 1;
        for (; turn < pairs; turn += WARPS) {
            const int column = shadow.columns.first + 2 * turn + threadIdx.x / PLANES;
            const Descent path =
                descent_of<AXIS>(pass, tile, cells, index, min(column, shadow.columns.last), scale);
            if (path.chunks && column <= shadow.columns.last)
                descend(path, pass.running.bits);
            __syncwarp();
        }
        turn -= pairs;
    }

    static __device__ void finish(const tl_pair_pass &, const Tile &, unsigned) {}
};

} // namespace

cudaError_t tl_launch_column_pack(const tl_pair_pass *pass, cudaStream_t stream) {
    pack<<<dim3(ceil_div(pass->scene.columns, 32), pass->view_count), dim3(32, PACKERS), 0,
           stream>>>(*pass);
    return cudaGetLastError();
}

cudaError_t tl_launch_column_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    tl_pair_pass own = *pass;
    own.rays_per_voxel /= own.running.rows_together;
    return launch_tiles<Columns>(own.axis ? scatter<Columns, 1> : scatter<Columns, 0>, own, stream);
}
