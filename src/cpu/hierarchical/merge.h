/* Merging a run of views for one block: the part that is compiled for each instruction set. */
#ifndef TL_CPU_HIERARCHICAL_MERGE_H
#define TL_CPU_HIERARCHICAL_MERGE_H

#include "ct/analytic/hierarchical/runs.h"

/* How one view gets into the merged views. */
typedef struct tl_shift {
    float across[TL_SHIFT_TAPS], down[TL_SHIFT_TAPS];
    /* The first taps of the patch's first sample, among the task's columns and rows. */
    int column, row;
    const tl_merge_shares *shares;
    int view, slot; /* in the task, and of the first of its merged views in the run */
} tl_shift;

/* So many views that go into the same merged views are added to them together. */
enum { TL_MERGE_BATCH = 8, TL_MERGE_COLUMNS = 4 };

/* More zeros after each packed row of a fan beam. They also lie before the next row. */
enum { TL_FAN_MARGIN = 16 };

/* The samples and the merged views are both laid out for the tiles that back-project them. */
typedef struct tl_merging {
    const tl_shift *shifts; /* of the views that the block sees */
    int views;
    const float *packed;
    int columns, rows; /* the task's; a cone beam's rows start at an even one */
    float *merged;     /* starts as zeros in a fan; a cone clears those that it adds to */
    int width, height; /* the patch's; the width is a multiple of 16 in a fan, else of 4 */
    int stride;        /* between the merged views' runs of rows, or their slices in a fan */
    int packed_stride; /* the same in `packed` */
    float *shifted;    /* room for a batch, in a cone beam */
} tl_merging;

typedef void tl_merge_function(const tl_merging *work);
tl_merge_function tl_merge_cone_baseline, tl_merge_cone_avx2, tl_merge_cone_avx512;
tl_merge_function tl_merge_fan_baseline, tl_merge_fan_avx2, tl_merge_fan_avx512;

#endif
