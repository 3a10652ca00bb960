/* Where a block is, and which of its points stands still. Shared by C and CUDA.
 *
 * Linear interpolation keeps more noise on a sample than between two. A voxel that met the same
 * phase in every merged view would therefore stand out, and the anchor is placed so that none does,
 * unless it does in direct back-projection too. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_ANCHORS_H
#define TL_CT_ANALYTIC_HIERARCHICAL_ANCHORS_H

#include "core/element.h"
#include "ct/analytic/hierarchical/operations.h"
#include <math.h>

/* The middle of a block is seen so far past a sample. Its neighbors then lie as often on one side
 * of that mean phase as on the other. */
#define TL_ANCHOR_PHASE 0.25F

/* Along the axis, the anchor lies outside the block, toward the source's plane: by so many slices,
 * or far enough that the nearest slice swings by so many rows. It never passes that plane, where
 * views need no shift along their rows. */
#define TL_ANCHOR_SLICES 8.5F
#define TL_ANCHOR_SWING 3.0F

typedef struct tl_block {
    float x, y, half_x, half_y; /* of the voxels' centers */
    float anchor_slice;
} tl_block;

/* From the center column and the center row. */
typedef struct tl_anchor {
    float column, row;
} tl_anchor;

/* The first and last samples that linear interpolation takes. */
typedef struct tl_patch {
    int left, right, top, bottom;
} tl_patch;

/* The block that starts at this voxel of the whole grid. */
TL_KERNEL_INLINE tl_block tl_block_at(const tl_blocks *blocks, int column, int line, int slice) {
    const float half = 0.5F * (TL_MERGE_SIDE - 1);
    const float half_x = fminf(0.5F * (float)(blocks->size - 1 - column), half),
                half_y = fminf(0.5F * (float)(blocks->lines - 1 - line), half);
    const float x = blocks->rays.left + (float)column + half_x,
                y = blocks->rays.top - (float)line - half_y;
    const float swing = fmaxf(blocks->swing * sqrtf(x * x + y * y), 1e-6F);
    const float lead = half + fmaxf(TL_ANCHOR_SLICES, TL_ANCHOR_SWING / swing);
    const float height = (float)slice + half - blocks->mid_slice;
    const tl_block block = {x, y, half_x, half_y,
                            blocks->mid_slice + copysignf(fmaxf(fabsf(height) - lead, 0), height)};
    return block;
}

#endif
