/* The cells that two cone-beam kernels read from shared memory: packing them, finding the patch
 * that a block sees, and walking down it.
 *
 * A thread owns a column of voxels, which is seen between the same two detector columns in every
 * slice. A cell holds those two samples of a row, and their steps to the next row, as four halves:
 * an update is one 8-byte load and two half2 products. The row is a fixed-point number whose third
 * byte picks the cell and whose second is the weight. Read as a subnormal half, that byte needs no
 * conversion; the steps are stored 2^16 times too large to make up for it.
 *
 * Packed cells are [slot][column][row], from the column and the row before the first. Blocks start
 * at multiples of their depth in the whole volume, so a voxel's walk is the same in any slab. */
#pragma once

#include "cuda/cone/cell_scale.cuh"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE;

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
                          row] =
                make_uint2(as_halves(left, right),
                           as_halves(STEP_SCALE * (tile[row + 1][column] - left),
                                     STEP_SCALE * (tile[row + 1][column + 1] - right)));
    }
}

/* From the center column and row. The cells are staged from the even packed row at or before it. */
struct Patch {
    int column, row;
    short columns, units; /* a unit is two cells of a column */
};

/* A patch as its readers need it. */
struct __align__(16) Reading {
    unsigned address, pitch; /* in bytes: of the center column's first cell, and to the next's */
    float row;               /* from the center row to a walk's fixed-point number */
    float scale;
};

/* What shared memory holds before the cells. */
struct Head {
    Reading readings[TL_CONE_VIEWS];
    Patch patches[TL_CONE_VIEWS];
    float origin_columns[TL_CONE_VIEWS]; /* of merged views */
};
static_assert(sizeof(Head) <= TL_CONE_HEAD_BYTES);

/* From 128 to 256, a float's lower bytes are the whole part and 16 bits of the fraction. */
constexpr float FIXED = 128;

__device__ __forceinline__ int packed_row(const tl_cone_pass &pass, int row) {
    return row - pass.top_row + 1;
}

/* What to add to a slot's hits. A slot past the last takes that of the first. */
template <bool IS_MERGED>
__device__ __forceinline__ tl_anchor note_origin(const tl_cone_pass &pass, Head &head,
                                                 int first_image, int slot) {
    if (!IS_MERGED)
        return {0, pass.row_fraction};
    const tl_anchor origin = pass.origins[first_image + (slot < pass.plane.views ? slot : 0)];
    head.origin_columns[slot] = origin.column;
    return origin;
}

/* The extremes are at the corners, but for the nearness of a curved detector, which bulges between
 * them by up to the square of the angle that half a side takes. */
template <tl_ray_model MODEL, int DEPTH>
__device__ Patch find_patch(const tl_cone_pass &pass, const tl_cone_view &view, tl_anchor origin,
                            float first_slice) {
    float left = INFINITY, right = -INFINITY, far = INFINITY, near = 0;
#pragma unroll 1
    for (int corner = 0; corner < 4; corner++) {
        const tl_hit hit =
            tl_project(MODEL, &pass.plane.rays, view.direction,
                       x_of(pass.plane, corner_of_block().x + corner % 2 * (TL_BLOCK_SIDE - 1)),
                       y_of(pass.plane, corner_of_block().y + corner / 2 * (TL_BLOCK_SIDE - 1)));
        left = fminf(left, hit.column), right = fmaxf(right, hit.column);
        far = fminf(far, hit.nearness), near = fmaxf(near, hit.nearness);
    }
    if (MODEL == TL_RAYS_CURVED) {
        const float half_side =
            min(max(pass.plane.size, pass.plane.lines), TL_BLOCK_SIDE) / 2.0F * near;
        near *= 1 + half_side * half_side *
                        (view.direction.cosine * view.direction.cosine +
                         view.direction.sine * view.direction.sine);
    }
    const float top = fmaf(first_slice, view.drop, view.top),
                bottom = top + (DEPTH - 1) * view.drop;
    const int column = __float2int_rd(left + origin.column - TL_MARGIN);
    const int row = __float2int_rd(fminf(top * near, top * far) + origin.row - TL_MARGIN);
    const int last = __float2int_rd(fmaxf(bottom * near, bottom * far) + origin.row + TL_MARGIN);
    return {column, row,
            (short)min(__float2int_rd(right + origin.column + TL_MARGIN) - column + 1,
                       pass.plane.packed.window_rows),
            (short)min((last - row + (packed_row(pass, row) & 1)) / 2 + 1, pass.height / 2)};
}

/* For a patch that is staged at `address`, with its columns `pitch` bytes apart. */
__device__ __forceinline__ Reading reading_of(const tl_cone_pass &pass, const Patch &patch,
                                              tl_anchor origin, int slot, unsigned address,
                                              unsigned pitch) {
    return {address + 8 * (packed_row(pass, patch.row) & 1) - patch.column * pitch, pitch,
            (FIXED - patch.row) + (origin.row + 0x1p-9F), group_scale<TOP, true>(pass, slot / 4)};
}

/* What a thread needs for one view. */
struct Walk {
    __half2 weights;
    unsigned address, row, step;
};

template <tl_ray_model MODEL, bool IS_MERGED>
__device__ __forceinline__ Walk start_walk(const tl_cone_pass &pass, const tl_cone_view &view,
                                           const Head &head, int slot, float3 voxel) {
    const Reading seen = head.readings[slot];
    tl_hit hit = tl_project(MODEL, &pass.plane.rays, view.direction, voxel.x, voxel.y);
    if (IS_MERGED)
        hit.column += head.origin_columns[slot];
    const Taps taps = taps_of(hit);
    Walk walk = {__floats2half2_rn(taps.left, taps.right), seen.address + taps.bin * seen.pitch,
                 __float_as_uint(fmaf(fmaf(voxel.z, view.drop, view.top), hit.nearness, seen.row)),
                 __float_as_uint(fmaf(view.drop, hit.nearness, FIXED)) - __float_as_uint(FIXED)};
    asm("" : "+r"(walk.step)); /* or the constant is subtracted again in every slice */
    return walk;
}

/* Gives `partial`, unless this IS_FIRST, plus what the left and the right samples of two views add
 * to a voxel, and moves their walks on to the next. */
template <bool IS_FIRST>
__device__ __forceinline__ __half2 add_two_views(Walk *walks, __half2 partial = {}) {
    unsigned fractions; /* the second bytes, each under the sign of its row, which is 0 */
    asm("prmt.b32 %0, %1, %2, 0xB5B1;" : "=r"(fractions) : "r"(walks[0].row), "r"(walks[1].row));
#pragma unroll
    for (int i = 0; i < 2; i++) {
        uint2 cell;
        asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                     : "=r"(cell.x), "=r"(cell.y)
                     : "r"(__dp4a(walks[i].row, 0x80000U, walks[i].address))
                     : "memory");
        const __half2 fraction =
            i ? __high2half2(as_half2(fractions)) : __low2half2(as_half2(fractions));
        const __half2 both = __hfma2(as_half2(cell.y), fraction, as_half2(cell.x));
        partial = IS_FIRST && !i ? __hmul2(both, walks[i].weights)
                                 : __hfma2(both, walks[i].weights, partial);
        /* The limit is never met. It is free from 9.0 on, and keeps the sum off the busiest pipe.
         */
#if __CUDA_ARCH__ >= 900
        walks[i].row = __viaddmin_u32(walks[i].row, walks[i].step, 0x437fffff);
#else
        walks[i].row += walks[i].step;
#endif
    }
    return partial;
}

/* Calls `pick` with the ray model, and whether the views are merged, as compile-time constants. */
template <class Pick> auto for_cells(const tl_cone_pass &pass, Pick pick) {
    const auto of_model = [&](auto model) {
        return pass.origins ? pick(model, std::true_type()) : pick(model, std::false_type());
    };
    return pass.plane.model == TL_RAYS_FLAT
               ? of_model(std::integral_constant<tl_ray_model, TL_RAYS_FLAT>())
               : of_model(std::integral_constant<tl_ray_model, TL_RAYS_CURVED>());
}

/* Packs the pass's samples unless they are merged views, and starts a block for each square of
 * pixels and `depth` slices. */
template <class... More>
cudaError_t launch_on_cells(void (*kernel)(tl_cone_pass, tl_cone_views, More...), int depth,
                            const tl_cone_pass &pass, const tl_cone_views &views,
                            const tl_device *device, cudaStream_t stream, const More &...more) {
    const tl_pass &plane = pass.plane;
    if (const cudaError_t failure = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device->shared_bytes))
        return failure;
    if (!pass.origins) {
        if (const cudaError_t failure = launch_view_peaks(pass, stream))
            return failure;
        pack_cells<<<dim3(ceil_div(plane.columns + 1, 32),
                          ceil_div(TL_CONE_CELL_ROWS(pass.rows), 32), plane.views),
                     256, 0, stream>>>(pass);
    }
    kernel<<<dim3(ceil_div(plane.size, TL_BLOCK_SIDE), ceil_div(plane.lines, TL_BLOCK_SIDE),
                  ceil_div(pass.first_slice % depth + plane.slices, depth)),
             THREADS, plane.packed.shared_bytes, stream>>>(pass, views, more...);
    return cudaGetLastError();
}

} // namespace
