/* Cone-beam back-projection from shared memory, for any angles.
 *
 * A thread owns a column of 32 voxels, which is seen between the same two detector columns in every
 * slice. A cell holds those two samples of a row, and their steps to the next row, as four halves:
 * an update is one 8-byte load and two half2 products. The row is a fixed-point number whose third
 * byte picks the cell and whose second is the weight. Read as a subnormal half, that byte needs no
 * conversion; the steps are stored 2^16 times too large to make up for it.
 *
 * Packed cells are [slot][column][row], from the column and the row before the first. A block
 * stages the window that it sees of four views at a time: as boxes from compute capability 9.0 on,
 * and before that by its threads. Shared memory and instruction issue limit it together. */
#include "cuda/cone.cuh"
#include "cuda/cone_boxes.cuh"
#include "cuda/staging.cuh"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE, DEPTH = TL_CONE_DEPTH, STAGE = TL_CONE_STAGE;
constexpr int TOP = -3; /* steps of up to 2^-1 then stay within a half */

__global__ void __launch_bounds__(256) pack_cells(const __grid_constant__ tl_cone_pass pass) {
    __shared__ float tile[33][33];
    const int slot = blockIdx.z, first_column = blockIdx.x * 32, first_row = blockIdx.y * 32;
    const int height = TL_CONE_CELL_ROWS(pass.rows), width = pass.plane.columns + 1;
    const float scale = group_scale<TOP, false>(pass, slot / 4);
#pragma unroll
    for (int i = 0, at = threadIdx.x; i < 5; i++, at += 256)
        if (at < 33 * 33)
            tile[at / 33][at % 33] =
                scale * sample_of(pass, slot, first_row + at / 33 - 1, first_column + at % 33 - 1);
    __syncthreads();
    const int row = threadIdx.x % 32;
    for (int column = threadIdx.x / 32; column < 32; column += 8) {
        const float left = tile[row][column], right = tile[row][column + 1];
        if (first_row + row < height && first_column + column < width)
            ((uint2 *)pass.plane.packed
                 .memory)[((int64_t)slot * width + first_column + column) * height + first_row +
                          row] = make_uint2(as_halves(left, right),
                                            as_halves(65536 * (tile[row + 1][column] - left),
                                                      65536 * (tile[row + 1][column + 1] - right)));
    }
}

/* From the center column and row. The cells are staged from the even packed row at or before it. */
struct __align__(16) Patch {
    int column, row;
    short columns, units; /* a unit is two cells of a column */
    unsigned place;       /* for boxes: their address, plus 1 if they come a stage early */
};

/* A patch as its readers need it. */
struct __align__(16) Reading {
    unsigned address, pitch; /* in bytes: of the center column's first cell, and to the next's */
    float row;               /* from the center row to a walk's fixed-point number */
    float scale;
};
static_assert(TL_CONE_VIEWS * (sizeof(Patch) + sizeof(Reading)) + 2 * sizeof(Barrier) <=
              TL_CONE_HEAD_BYTES);

/* From 128 to 256, a float's lower bytes are the whole part and 16 bits of the fraction. */
constexpr float FIXED = 128;

__device__ __forceinline__ int packed_row(const tl_cone_pass &pass, int row) {
    return row - pass.top_row + 1;
}

/* The extremes are at the corners, but for the nearness of a curved detector, which bulges between
 * them by up to the square of the angle that half a side takes. */
template <tl_ray_model MODEL>
__device__ Patch find_patch(const tl_cone_pass &pass, const tl_cone_view &view, float first_slice) {
    constexpr float ROUNDING = 0.05F;
    float left = INFINITY, right = -INFINITY, far = INFINITY, near = 0;
#pragma unroll 1
    for (int corner = 0; corner < 4; corner++) {
        const tl_hit hit = tl_project(
            MODEL, &pass.plane.rays, view.direction,
            x_of(pass.plane, blockIdx.x * TL_BLOCK_SIDE + corner % 2 * (TL_BLOCK_SIDE - 1)),
            y_of(pass.plane, blockIdx.y * TL_BLOCK_SIDE + corner / 2 * (TL_BLOCK_SIDE - 1)));
        left = fminf(left, hit.column), right = fmaxf(right, hit.column);
        far = fminf(far, hit.nearness), near = fmaxf(near, hit.nearness);
    }
    if (MODEL == TL_RAYS_CURVED) {
        const float half_side = min(pass.plane.size, TL_BLOCK_SIDE) / 2.0F * near;
        near *= 1 + half_side * half_side *
                        (view.direction.cosine * view.direction.cosine +
                         view.direction.sine * view.direction.sine);
    }
    const float top = fmaf(first_slice, view.drop, view.top),
                bottom = top + (DEPTH - 1) * view.drop;
    const int column = __float2int_rd(left - ROUNDING);
    const int row = __float2int_rd(fminf(top * near, top * far) + pass.row_fraction - ROUNDING);
    const int last =
        __float2int_rd(fmaxf(bottom * near, bottom * far) + pass.row_fraction + ROUNDING);
    const int units = min((last - row + (packed_row(pass, row) & 1)) / 2 + 1, pass.height / 2);
    return {
        column, row,
        (short)min(__float2int_rd(right + ROUNDING) - column + 1, pass.plane.packed.window_rows),
        (short)(HAS_BOXES ? box_height(box_for(2 * units)) / 2 : units), 0};
}

__device__ __forceinline__ int boxes_in(const Patch &patch) {
    return (patch.columns + BOX_COLUMNS - 1) / BOX_COLUMNS;
}

/* Most windows are far smaller than the largest. So stages take the two ends of the buffer in turn,
 * and one that fits beside the one before is copied while that is used. */
__device__ __forceinline__ unsigned place_boxes(const tl_cone_pass &pass, const Patch *patches,
                                                int slot, unsigned buffer) {
    const int first = slot / STAGE * STAGE,
              room = pass.plane.packed.shared_bytes - TL_CONE_HEAD_BYTES;
    int earlier = 0, before = 0, own = 0;
#pragma unroll 1
    for (int i = max(first - STAGE, 0); i < first + STAGE; i++) {
        const int bytes = 16 * BOX_COLUMNS * patches[i].units * boxes_in(patches[i]);
        earlier += i < first ? bytes : 0;
        own += i < first ? 0 : bytes;
        before += i >= first && i < slot ? bytes : 0;
    }
    return buffer + (slot / STAGE % 2 ? room - own : 0) + before + (first && earlier + own <= room);
}

__device__ __forceinline__ Reading reading_of(const tl_cone_pass &pass, const Patch &patch,
                                              int slot, unsigned buffer) {
    const unsigned pitch = HAS_BOXES ? 16 * patch.units : 8 * pass.height;
    const unsigned own = HAS_BOXES ? patch.place & ~1U
                                   : buffer + slot % STAGE * pass.plane.packed.window_rows * pitch;
    return {own + 8 * (packed_row(pass, patch.row) & 1) - patch.column * pitch, pitch,
            (FIXED - patch.row) + (pass.row_fraction + 0x1p-9F),
            group_scale<TOP, true>(pass, slot / 4)};
}

/* A quarter of the threads for each view: 8 units of 8 columns at a time. */
__device__ __forceinline__ void copy_stage(const tl_cone_pass &pass, const Patch *patches,
                                           int first_slot, uint4 *stage) {
    const int own = threadIdx.x / 64, slot = first_slot + own;
    const Patch patch = patches[slot];
    const int pitch = pass.height / 2, height = TL_CONE_CELL_ROWS(pass.rows) / 2;
    const unsigned width = slot < pass.plane.views ? pass.plane.columns + 1 : 0;
    const int left = patch.column + pass.plane.rays.center_column + 1, lane = threadIdx.x / 8 % 8;
    const int top = packed_row(pass, patch.row) >> 1;
    const uint4 *cells = (const uint4 *)pass.plane.packed.memory +
                         ((int64_t)(slot * (pass.plane.columns + 1) + left + lane) * height + top);
    asm("" : "+l"(cells)); /* or the address is worked out afresh for each copy */
    stage += (own * pass.plane.packed.window_rows + lane) * pitch;
#pragma unroll 1
    for (int unit = threadIdx.x % 8; unit < patch.units; unit += 8) {
        const unsigned there = (unsigned)(top + unit) < (unsigned)height ? width : 0;
        uint4 *to = stage + unit;
#pragma unroll 1
        for (int column = left + lane, at = unit; column < left + patch.columns;
             column += 8, at += 8 * height, to += 8 * pitch)
            copy_unit(to, cells + at, (unsigned)column < there);
    }
}

/* A thread of each warp takes one view: of this stage unless that came early, or of the next if it
 * does. */
__device__ __forceinline__ void copy_boxes(const tl_cone_pass &pass, const Boxes &boxes,
                                           const Patch *patches, int first_slot,
                                           Barrier *are_full) {
    static_assert(THREADS / 32 == 2 * STAGE);
    const int own = threadIdx.x / 32, slot = first_slot + own;
    if (threadIdx.x % 32 || slot / STAGE * STAGE >= pass.plane.views)
        return;
    const Patch patch = patches[slot];
    if (patch.place % 2 != own / STAGE)
        return;
    const int count = boxes_in(patch), bytes = 16 * BOX_COLUMNS * patch.units;
    const int left = patch.column + pass.plane.rays.center_column + 1;
    Barrier &is_full = are_full[slot / STAGE % 2];
    is_full.arrive_expecting(count * bytes);
#pragma unroll 1
    for (int i = 0; i < count; i++)
        is_full.copy_box_in((patch.place & ~1U) + i * bytes, &boxes.of[box_for(2 * patch.units)],
                            {packed_row(pass, patch.row) & ~1, left + i * BOX_COLUMNS, slot});
}

/* What a thread needs for one view. */
struct Walk {
    __half2 weights;
    unsigned address, row, step;
};

template <tl_ray_model MODEL>
__device__ __forceinline__ Walk start_walk(const tl_cone_pass &pass, const tl_cone_view &view,
                                           const Reading seen, float3 voxel) {
    const tl_hit hit = tl_project(MODEL, &pass.plane.rays, view.direction, voxel.x, voxel.y);
    const Taps taps = taps_of(hit);
    Walk walk = {__floats2half2_rn(taps.left, taps.right), seen.address + taps.bin * seen.pitch,
                 __float_as_uint(fmaf(fmaf(voxel.z, view.drop, view.top), hit.nearness, seen.row)),
                 __float_as_uint(fmaf(view.drop, hit.nearness, FIXED)) - __float_as_uint(FIXED)};
    asm("" : "+r"(walk.step)); /* or the constant is subtracted again in every slice */
    return walk;
}

__device__ __forceinline__ __half2 as_half2(unsigned bits) {
    return *(const __half2 *)&bits;
}

__device__ __forceinline__ void add_stage(Walk (&walks)[STAGE], float scale, float (&sums)[DEPTH]) {
#pragma unroll
    for (int slice = 0; slice < DEPTH; slice++) {
        __half2 partial;
#pragma unroll
        for (int pair = 0; pair < STAGE; pair += 2) {
            unsigned fractions; /* the second bytes, each under the sign of its row, which is 0 */
            asm("prmt.b32 %0, %1, %2, 0xB5B1;"
                : "=r"(fractions)
                : "r"(walks[pair].row), "r"(walks[pair + 1].row));
#pragma unroll
            for (int i = pair; i < pair + 2; i++) {
                uint2 cell;
                asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                             : "=r"(cell.x), "=r"(cell.y)
                             : "r"(__dp4a(walks[i].row, 0x80000U, walks[i].address))
                             : "memory");
                const __half2 fraction =
                    i % 2 ? __high2half2(as_half2(fractions)) : __low2half2(as_half2(fractions));
                const __half2 both = __hfma2(as_half2(cell.y), fraction, as_half2(cell.x));
                partial =
                    i ? __hfma2(both, walks[i].weights, partial) : __hmul2(both, walks[i].weights);
                walks[i].row += walks[i].step;
            }
        }
        sums[slice] = fmaf(__half2float(__hadd(__low2half(partial), __high2half(partial))), scale,
                           sums[slice]);
        asm volatile("" : "+f"(sums[slice])); /* or all loads go first, and registers spill */
    }
}

[[maybe_unused]] __device__ __forceinline__ void await_stage() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/* Blocks start at multiples of DEPTH in the whole volume, so a voxel gets the same bits in any
 * slab. Three blocks on a multiprocessor do better than two with a whole second buffer. */
template <tl_ray_model MODEL>
__global__ void __launch_bounds__(THREADS, 3)
    from_shared(const __grid_constant__ tl_cone_pass pass,
                const __grid_constant__ tl_cone_views views, const __grid_constant__ Boxes boxes) {
    extern __shared__ __align__(128) uint4 shared[];
    Patch *patches = (Patch *)shared;
    Reading *readings = (Reading *)(patches + TL_CONE_VIEWS);
    [[maybe_unused]] Barrier *are_full = (Barrier *)(readings + TL_CONE_VIEWS);
    uint4 *stage = shared + TL_CONE_HEAD_BYTES / sizeof(uint4);
    const int2 pixel = pixel_of_thread();
    const int first_slice = (pass.first_slice / DEPTH + blockIdx.z) * DEPTH;
    const float3 voxel = {x_of(pass.plane, pixel.x), y_of(pass.plane, pixel.y), (float)first_slice};
    const bool has_slot = threadIdx.x < (pass.plane.views + STAGE - 1) / STAGE * STAGE;
    if (has_slot)
        patches[threadIdx.x] = find_patch<MODEL>(pass, views.of[threadIdx.x], voxel.z);
    if constexpr (HAS_BOXES) {
        if (threadIdx.x < 2)
            are_full[threadIdx.x].start(STAGE);
        __syncthreads();
        if (has_slot)
            patches[threadIdx.x].place =
                place_boxes(pass, patches, threadIdx.x, shared_address(stage));
    }
    if (has_slot)
        readings[threadIdx.x] =
            reading_of(pass, patches[threadIdx.x], threadIdx.x, shared_address(stage));
    float sums[DEPTH] = {};
    for (int slot = 0; slot < pass.plane.views; slot += STAGE) {
        __syncthreads();
        if constexpr (HAS_BOXES)
            copy_boxes(pass, boxes, patches, slot, are_full);
        else
            copy_stage(pass, patches, slot, stage);
        Walk walks[STAGE];
#pragma unroll
        for (int i = 0; i < STAGE; i++)
            walks[i] = start_walk<MODEL>(pass, views.of[slot + i], readings[slot + i], voxel);
        if constexpr (HAS_BOXES)
            are_full[slot / STAGE % 2].await(slot / STAGE / 2);
        else
            await_stage();
        add_stage(walks, readings[slot].scale, sums);
    }
#pragma unroll
    for (int first = 0; first < DEPTH; first += 16)
        store_column<16>(pass.plane, pixel, first_slice - pass.first_slice + first, sums + first);
}

} // namespace

cudaError_t tl_launch_cone_shared(const tl_cone_pass *pass, const tl_cone_views *views,
                                  const tl_device *device, cudaStream_t stream) {
    const tl_pass &plane = pass->plane;
    const auto kernel =
        plane.model == TL_RAYS_FLAT ? from_shared<TL_RAYS_FLAT> : from_shared<TL_RAYS_CURVED>;
    Boxes boxes = {};
    if (const cudaError_t failure =
            device->capability >= 90 ? describe_boxes(*pass, boxes) : cudaSuccess)
        return failure;
    if (const cudaError_t failure = launch_view_peaks(*pass, stream))
        return failure;
    if (const cudaError_t failure = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device->shared_bytes))
        return failure;
    pack_cells<<<dim3(ceil_div(plane.columns + 1, 32), ceil_div(TL_CONE_CELL_ROWS(pass->rows), 32),
                      plane.views),
                 256, 0, stream>>>(*pass);
    const int side = ceil_div(plane.size, TL_BLOCK_SIDE);
    kernel<<<dim3(side, side, ceil_div(pass->first_slice % DEPTH + plane.slices, DEPTH)), THREADS,
             plane.packed.shared_bytes, stream>>>(*pass, *views, boxes);
    return cudaGetLastError();
}
