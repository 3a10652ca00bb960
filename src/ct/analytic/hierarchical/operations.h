/* Hierarchical back-projection: each block of the volume is made from a few merged views.
 *
 * Every view is shifted so that a point in the block, its anchor, stands still. The block's voxels
 * then move so slowly from view to view that their rays can be interpolated from those at a few
 * evenly spaced angles. The transpose of that interpolation merges the shifted views into one for
 * each of those angles, and these are back-projected as usual. The sum is linear in the views, so
 * any run of them can be merged on its own, and the ends of a scan need no special care. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_OPERATIONS_H
#define TL_CT_ANALYTIC_HIERARCHICAL_OPERATIONS_H

#include "ct/analytic/fdk/operations.h"

/* It has the problem and task of TL_OPERATION_CONE, without quarter turns. */
#define TL_OPERATION_MERGED_CONE "merged-cone"
/* It has the problem and task of TL_OPERATION_BACKPROJECT, for a fan beam. */
#define TL_OPERATION_MERGED_FAN "merged-fan"

/* A block is a cube of this side, and blocks are counted from the whole grid's first voxel. */
enum { TL_MERGE_SIDE = 64 };
enum { TL_SHIFT_TAPS = 8, TL_MERGE_TAPS = 6 };
/* Longer runs waste less at their ends, but on the CPU their merged views fall out of the cache. */
enum { TL_MOST_MERGED_VIEWS = 192, TL_CPU_MERGED_VIEWS = 96 };

/* A view goes into so many merged views, from `first`. These are counted on past a full turn. */
typedef struct tl_merge_shares {
    int first;
    float of[TL_MERGE_TAPS];
} tl_merge_shares;

/* What places the blocks and their anchors. In a fan beam, all that concerns rows is 0. */
typedef struct tl_blocks {
    tl_rays rays;
    int size, lines;
    float row_fraction;
    float mid_slice; /* where the source's plane is */
    float swing;     /* rows by which a slice moves over a turn, for each voxel from the axis */
} tl_blocks;

/* What is known without tables. */
typedef struct tl_merge_sizes {
    int turn_views;                /* merged views in a full turn */
    double merged_per_view;        /* over the whole scan, without the ends of runs */
    int breaks;                    /* places at which a run must end */
    int patch_columns, patch_rows; /* the most samples that a block sees over a turn */
    int row_margin;                /* more rows than direct back-projection reads, on each side */
} tl_merge_sizes;

typedef struct tl_merge_design {
    tl_merge_sizes sizes;
    tl_blocks blocks;
    float gain; /* no merged sample is larger than this times the largest sample */
    tl_cone_view *views;
    tl_merge_shares *shares; /* [view] */
    tl_cone_view *merged;    /* a turn, and TL_MOST_MERGED_VIEWS more */
} tl_merge_design;

#endif
