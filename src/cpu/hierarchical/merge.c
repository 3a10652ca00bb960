/* Shifting and merging views with vectors.
 *
 * A cone beam has rows in the lanes. A batch of views is first shifted down its columns. Then a few
 * columns at a time are shifted across and added to all six merged views, in registers. The vector
 * units limit it at 22 products a sample, as long as the next batch comes from memory in time.
 * A fan beam has columns in the lanes, and only the second step. */
#include "cpu/hierarchical/merge.h"
#include "cpu/backproject/tile.h"
#include "cpu/cone/tile.h"
#include "cpu/vector.h"

enum { COLUMNS = TL_LANES == 16 ? TL_MERGE_COLUMNS : 1, COLUMNS_AHEAD = 6 };

static inline int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static inline int vectors_of(const tl_merging *work) {
    return (int)tl_ceil_div(tl_ceil_div(work->height, 2), TL_LANES);
}

/* The even rows of a column of the patch. Beyond the detector it is one of zeros. */
static inline const float *column_of(const tl_merging *work, const tl_shift *shift, int column) {
    const int64_t bin = clamp(shift->column + column + 1, 0, work->columns + 1);
    return work->packed + TL_CONE_MARGIN +
           ((int64_t)shift->view * (work->columns + 3) + bin) * 2 * work->packed_stride;
}

/* Rows beyond the task's are moved into the margin of zeros. */
static inline int64_t pair_of(const tl_merging *work, const tl_shift *shift, int vector) {
    return clamp((shift->row >> 1) + vector * TL_LANES, -TL_LANES - TL_SHIFT_TAPS,
                 work->packed_stride - TL_CONE_MARGIN);
}

/* Into [column][vector][even rows, odd rows]. */
static void shift_down(const tl_merging *work, const tl_shift *shift, tl_real *restrict to) {
    const int64_t run = work->packed_stride, vectors = vectors_of(work);
    const int64_t first = shift->row & 1 ? run : 0, second = shift->row & 1 ? 1 : run;
    float taps[TL_SHIFT_TAPS];
    memcpy(taps, shift->down, sizeof taps);
    for (int column = 0; column < work->width + TL_SHIFT_TAPS - 1; column++) {
        const float *samples = column_of(work, shift, column),
                    *later = column_of(work, shift, column + COLUMNS_AHEAD);
        for (int vector = 0; vector < vectors; vector++, to += 2) {
            const float *from = samples + pair_of(work, shift, vector);
            __builtin_prefetch(later + (from - samples) + TL_LANES / 2);
            __builtin_prefetch(later + (from - samples) + TL_LANES / 2 + run);
            tl_real even = {0}, odd = {0};
#pragma GCC unroll 9
            for (int tap = 0; tap <= TL_SHIFT_TAPS; tap++) {
                tl_real rows = *(const tl_real *)(from + (tap % 2 ? second : first) + tap / 2);
                TL_KEEP_IN_REGISTER(rows);
                if (tap < TL_SHIFT_TAPS)
                    even += taps[tap] * rows;
                if (tap > 0)
                    odd += taps[tap - 1] * rows;
            }
            to[0] = even;
            to[1] = odd;
        }
    }
}

/* Asks for some of a later view's samples: a few columns of one part. The taps of a run's last
 * vector reach into one more line. */
TL_KERNEL_INLINE void fetch_ahead(const tl_merging *work, const tl_shift *shift, int column,
                                  int part) {
    const int64_t offset = part % 2 * work->packed_stride + pair_of(work, shift, part / 2);
    for (int i = 0; i < COLUMNS; i++) {
        const float *from = column_of(work, shift, column + i) + offset;
        __builtin_prefetch(from + TL_LANES + TL_SHIFT_TAPS / 2, 0, 2);
        if (part < 2) {
            __builtin_prefetch(from, 0, 2);
            __builtin_prefetch(from + TL_SHIFT_TAPS / 2, 0, 2);
        }
    }
}

/* Adds a part, which is one vector of even or odd rows, of a few columns. */
TL_KERNEL_INLINE void add_part(const tl_merging *work, const tl_shift *batch, int views, int ahead,
                               int column, int part) {
    const int64_t parts = 2 * (int64_t)vectors_of(work), run = work->stride;
    const int64_t slot = (work->width + 3) * 2 * run;
    float *to = work->merged + batch->slot * slot + (2 * (column + 1) + part % 2) * run +
                TL_CONE_MARGIN + part / 2 * TL_LANES;
    const tl_real *from = (const tl_real *)work->shifted + column * parts + part;
    tl_real sums[TL_MERGE_TAPS][COLUMNS] = {0};
    for (int view = 0; view < views; view++, from += (work->width + TL_SHIFT_TAPS - 1) * parts) {
        const tl_shift *shift = batch + view;
        tl_real across[COLUMNS] = {0};
        if (view < ahead)
            fetch_ahead(work, shift + views, column + TL_SHIFT_TAPS / 2, part);
#pragma GCC unroll 16
        for (int i = 0; i < COLUMNS + TL_SHIFT_TAPS - 1; i++) {
            tl_real samples = from[i * parts];
            TL_KEEP_IN_REGISTER(samples);
#pragma GCC unroll 4
            for (int j = 0; j < COLUMNS; j++)
                if (i >= j && i - j < TL_SHIFT_TAPS)
                    across[j] += shift->across[i - j] * samples;
        }
#pragma GCC unroll 24
        for (int i = 0; i < TL_MERGE_TAPS * COLUMNS; i++)
            sums[i / COLUMNS][i % COLUMNS] += shift->shares->of[i / COLUMNS] * across[i % COLUMNS];
    }
#pragma GCC unroll 24
    for (int i = 0; i < TL_MERGE_TAPS * COLUMNS; i++)
        *(tl_real *)(to + i / COLUMNS * slot + i % COLUMNS * 2 * run) +=
            sums[i / COLUMNS][i % COLUMNS];
}

void TL_FOR_ISA(tl_merge_cone)(const tl_merging *work) {
    const int parts = 2 * vectors_of(work);
    const int64_t image = (int64_t)(work->width + TL_SHIFT_TAPS - 1) * parts;
    const int64_t slot = (work->width + 3) * 2 * (int64_t)work->stride;
    for (int first = 0, views, cleared = 0; first < work->views; first += views) {
        const tl_shift *batch = work->shifts + first;
        /* With the margin that follows. Clearing them no sooner leaves them in the cache. */
        for (cleared = (int)tl_max(cleared, batch->slot); cleared < batch->slot + TL_MERGE_TAPS;
             cleared++)
            memset(work->merged + cleared * slot, 0,
                   sizeof(float) * (size_t)(slot + TL_CONE_MARGIN));
        const int most = (int)tl_min(work->views - first, TL_MERGE_BATCH);
        for (views = 0; views < most && batch[views].slot == batch->slot; views++)
            shift_down(work, batch + views, (tl_real *)work->shifted + views * image);
        for (int column = 0; column < work->width; column += COLUMNS)
            for (int part = 0; part < parts; part++)
                add_part(work, batch, views, work->views - first - views, column, part);
    }
}

void TL_FOR_ISA(tl_merge_fan)(const tl_merging *work) {
    enum { VIEWS_AHEAD = 4 };
    const int64_t slot = (int64_t)work->rows * work->stride;
    for (const tl_shift *shift = work->shifts, *end = shift + work->views; shift < end; shift++)
        for (int64_t slice = 0; slice < work->rows; slice++) {
            const float *row = work->packed + TL_TILE_MARGIN +
                               (shift->view * (int64_t)work->rows + slice) * work->packed_stride;
            float *to = work->merged + shift->slot * slot + slice * work->stride + TL_TILE_MARGIN;
            for (int column = 0; column < work->width; column += TL_LANES) {
                const float *from =
                    row + clamp(shift->column + column, -TL_LANES - TL_SHIFT_TAPS, work->columns);
                __builtin_prefetch(from + VIEWS_AHEAD * (int64_t)work->rows * work->packed_stride);
                tl_real across = {0};
                for (int tap = 0; tap < TL_SHIFT_TAPS; tap++)
                    across += shift->across[tap] * *(const tl_real *)(from + tap);
                for (int tap = 0; tap < TL_MERGE_TAPS; tap++)
                    *(tl_real *)(to + tap * slot + column) += shift->shares->of[tap] * across;
            }
        }
}
