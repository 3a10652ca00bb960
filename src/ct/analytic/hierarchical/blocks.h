/* A block, its anchor, and the patch of a merged view that it sees. Shared by C and CUDA. The
 * including file first defines `tl_real` as float, as projection.h asks.
 *
 * Sample (i, j) of a shifted or merged view lies i rows and j columns from the anchor's ray. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_BLOCKS_H
#define TL_CT_ANALYTIC_HIERARCHICAL_BLOCKS_H

#include "ct/analytic/hierarchical/anchors.h"
#include "ct/analytic/hierarchical/taps.h"
#include "ct/geometry/projection.h"

TL_KERNEL_INLINE tl_hit tl_block_hit(const tl_blocks *blocks, tl_cone_view view, float x, float y) {
    return blocks->rays.is_curved ? tl_project(TL_RAYS_CURVED, &blocks->rays, view.direction, x, y)
                                  : tl_project(TL_RAYS_FLAT, &blocks->rays, view.direction, x, y);
}

TL_KERNEL_INLINE tl_anchor tl_anchor_in(const tl_blocks *blocks, tl_block block,
                                        tl_cone_view view) {
    const tl_hit hit = tl_block_hit(blocks, view, block.x, block.y);
    const tl_anchor anchor = {hit.column - TL_ANCHOR_PHASE,
                              (view.top + block.anchor_slice * view.drop) * hit.nearness};
    return anchor;
}

TL_KERNEL_INLINE tl_patch tl_no_patch(void) {
    const tl_patch none = {INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN};
    return none;
}

TL_KERNEL_INLINE tl_patch tl_patch_union(tl_patch one, tl_patch other) {
    const tl_patch both = {one.left < other.left ? one.left : other.left,
                           one.right > other.right ? one.right : other.right,
                           one.top < other.top ? one.top : other.top,
                           one.bottom > other.bottom ? one.bottom : other.bottom};
    return both;
}

/* For the block's slices from `first` to `last`. The extremes are at the corners, but for the
 * nearness of a curved detector, which bulges between them. */
TL_KERNEL_INLINE tl_patch tl_patch_in(const tl_blocks *blocks, tl_block block, tl_cone_view view,
                                      int first, int last) {
    const tl_anchor anchor = tl_anchor_in(blocks, block, view);
    const float slack = 0.1F, top = view.top + (float)first * view.drop,
                bottom = view.top + (float)last * view.drop;
    float left = INFINITY, right = -INFINITY, far = INFINITY, near = 0;
    for (int corner = 0; corner < 4; corner++) {
        const tl_hit hit =
            tl_block_hit(blocks, view, block.x + (corner & 1 ? block.half_x : -block.half_x),
                         block.y + (corner & 2 ? block.half_y : -block.half_y));
        left = hit.column < left ? hit.column : left;
        right = hit.column > right ? hit.column : right;
        far = hit.nearness < far ? hit.nearness : far;
        near = hit.nearness > near ? hit.nearness : near;
    }
    if (blocks->rays.is_curved) {
        const float half_side = (block.half_x > block.half_y ? block.half_x : block.half_y) * near;
        near *= 1 + half_side * half_side *
                        (view.direction.cosine * view.direction.cosine +
                         view.direction.sine * view.direction.sine);
    }
    const float row = blocks->row_fraction - anchor.row;
    const tl_patch patch = {(int)floorf(left - anchor.column - slack),
                            (int)floorf(right - anchor.column + slack) + 1,
                            (int)floorf(top * (top < 0 ? near : far) + row - slack),
                            (int)floorf(bottom * (bottom < 0 ? far : near) + row + slack) + 1};
    return patch;
}

/* These fill in the taps of a shift, and return the sample of the first. */
TL_KERNEL_INLINE int tl_taps_across(float place, float *weights) {
    const float whole = floorf(place);
    tl_sinc_taps(place - whole, TL_SHIFT_TAPS, weights);
    return (int)whole + 1 - TL_SHIFT_TAPS / 2;
}

TL_KERNEL_INLINE int tl_taps_down(float place, float *weights) {
    float plain[TL_SHIFT_TAPS];
    const int first = tl_taps_across(place, plain);
    const float share = TL_ROW_SHARPENING(place - floorf(place));
    for (int tap = 0; tap < TL_SHIFT_TAPS; tap++)
        weights[tap] = plain[tap];
    for (int tap = 1; tap < TL_SHIFT_TAPS - 1; tap++) {
        weights[tap - 1] -= share * plain[tap];
        weights[tap] += 2 * share * plain[tap];
        weights[tap + 1] -= share * plain[tap];
    }
    return first;
}

#endif
