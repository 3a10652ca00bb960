/* The windows of cells that a block of the shared cone kernel sees: finding them, and staging them.
 */
#pragma once

#include "cuda/cone.cuh"
#include "cuda/cone_boxes.cuh"
#include "cuda/staging.cuh"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE, DEPTH = TL_CONE_DEPTH, STAGE = TL_CONE_STAGE;
constexpr int TOP = -3; /* steps of up to 2^-1 then stay within a half */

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

} // namespace
