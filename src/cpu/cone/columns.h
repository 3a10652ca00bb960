/* What the tiles of circular and helical cone beams share. Both keep a column of voxels in vectors,
 * whose lanes pick their samples from a window of even rows and one of odd rows. */
#ifndef TL_CPU_CONE_COLUMNS_H
#define TL_CPU_CONE_COLUMNS_H

#include "core/sizes.h"
#include "cpu/vector.h"

/* Adding this rounds a float to an even number, whose half is then in its low bits. */
#define ROUNDER 0x1.8p24F
enum { ROUNDER_BITS = 0x4BC00000 };

/* A vector of slices finds its rows in a window of `width` vectors up to so many rows a slice. */
#define MOST_ROWS_A_SLICE(width) ((2.0F * (width)*TL_LANES - 3.1F) / (TL_LANES - 1))

/* A window starts so far before its first lane's row: it rounds down, and early enough for any
 * error. */
#define WINDOW_LEAD 1.04F

/* ROUNDER less the even row at which a window starts. */
typedef union rounder {
    float value;
    int bits;
} rounder;

/* Lanes pick from a window of one or two vectors, or else load their samples one by one. */
typedef struct fetch {
    int window, gathered_lanes;
} fetch;

/* The even and the odd row that each lane lies between. */
typedef struct neighbors {
    tl_ints even, odd; /* the low bits count pairs of rows */
    tl_real odd_share;
} neighbors;

/* `origin` is ROUNDER less the even row from which to count. */
TL_KERNEL_INLINE neighbors neighbors_of(tl_real rows, float origin) {
    const tl_real rounded = rows + origin;
    const tl_ints beyond = (tl_ints)(rows - (rounded - origin));
    return (neighbors){(tl_ints)rounded, (tl_ints)rounded + (beyond >> 31),
                       (tl_real)(beyond & INT32_MAX)};
}

TL_KERNEL_INLINE tl_real blend(const float *near, const float *far, float ratio, fetch way,
                               tl_ints pairs) {
#if TL_LANES > 4
    if (way.window) {
        const tl_real *one = (const tl_real *)near, *other = (const tl_real *)far;
        const tl_real first = one[0] + ratio * other[0];
        return way.window == 1 ? tl_pick(first, pairs)
                               : tl_pick_of_two(first, one[1] + ratio * other[1], pairs);
    }
#endif
    tl_real one = {0}, other = {0};
    for (int lane = 0; lane < way.gathered_lanes; lane++) {
        one[lane] = near[pairs[lane] - ROUNDER_BITS];
        other[lane] = far[pairs[lane] - ROUNDER_BITS];
    }
    return one + ratio * other;
}

/* These are for a first value of at least 0. Such floats have the order of their bits. */
TL_KERNEL_INLINE tl_real larger(tl_real first, tl_real second) {
    const tl_ints is_larger = (tl_ints)second > (tl_ints)first;
    return (tl_real)(((tl_ints)second & is_larger) | ((tl_ints)first & ~is_larger));
}

TL_KERNEL_INLINE float largest_lane(tl_real lanes) {
    rounder largest = {0};
    for (int lane = 0; lane < TL_LANES; lane++)
        largest.bits =
            ((tl_ints)lanes)[lane] > largest.bits ? ((tl_ints)lanes)[lane] : largest.bits;
    return largest.value;
}

/* Its lines and columns may go beyond the volume's. */
typedef struct voxel_block {
    int slice, line, column, slices, lines, columns;
} voxel_block;

/* `sums` is [line][column][height]. */
static inline void store_block(const tl_array *volume, voxel_block block, const float *sums,
                               int64_t height, bool adds) {
    enum { SLICES_AHEAD = 3 }; /* of the volume, fetched while earlier ones are stored */
    const int64_t *strides = volume->strides;
    const int64_t lines = tl_min(block.lines, volume->shape[1] - block.line);
    const int64_t columns = tl_min(block.columns, volume->shape[2] - block.column);
    for (int slice = 0; slice < block.slices; slice++)
        for (int64_t line = 0; line < lines; line++) {
            float *voxel = (float *)volume->data + (block.slice + slice) * strides[0] +
                           (block.line + line) * strides[1] + block.column * strides[2];
            if (slice + SLICES_AHEAD < block.slices) {
                __builtin_prefetch(voxel + SLICES_AHEAD * strides[0]);
                __builtin_prefetch(voxel + SLICES_AHEAD * strides[0] + (columns - 1) * strides[2]);
            }
            for (int64_t i = 0; i < columns; i++, voxel += strides[2])
                *voxel = sums[(line * block.columns + i) * height + slice] + (adds ? *voxel : 0);
        }
}

#endif
