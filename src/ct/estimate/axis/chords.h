/* Rays that are measured twice on any orbit. The line through the focal spots of two views is a ray
 * of both, so the two samples there are equal whatever the object. This file picks such pairs of
 * views and finds their pixels. */
#ifndef TL_CT_ESTIMATE_AXIS_CHORDS_H
#define TL_CT_ESTIMATE_AXIS_CHORDS_H

#include "ct/geometry/frames.h"

/* A scan may have been described with its angles or its heights running the wrong way. A reading
 * has a bit for each of these that it turns round. */
enum { TL_TURN_REVERSED = 1, TL_TABLE_REVERSED = 2, TL_READINGS = 4 };
enum { TL_BLOCK_VIEWS = 16 };

/* Some views that are close together, and some about half a turn later. Each of the first makes a
 * chord with each of the second. */
typedef struct tl_chord_block {
    int64_t views[2][TL_BLOCK_VIEWS];
    int counts[2];
} tl_chord_block;

/* How many blocks to spread along a scan. It is 0 if no views are opposite, and does not grow with
 * the scan's length. */
int tl_count_blocks(const tl_ct_geometry *geometry);
tl_chord_block tl_block_at(const tl_ct_geometry *geometry, int index, int count);

/* Where `view` sees the focal spot of `other`: the column from the axis (x), and the row (y). */
tl_vector tl_chord_end(const tl_ct_geometry *geometry, int reading, int64_t view, int64_t other);

#endif
