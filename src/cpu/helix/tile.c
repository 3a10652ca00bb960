/* Helical back-projection with slices in the vector lanes.
 *
 * A column of voxels is seen between the same two columns in all halves of a direction. Each half
 * adds its weighted samples and its weights to the few vectors of slices that its cone reaches, and
 * their ratio then goes to the tile's sums. Lanes pick their rows as for a circular cone. Where a
 * lane has no weight, it may pick any packed sample. */
#include "cpu/helix/tile.h"
#include "cpu/cone/columns.h"

#include "ct/analytic/helix/sight.h"

enum {
    VECTORS = TL_HELIX_TILE_SLICES / TL_LANES,
    PLACES = TL_HELIX_TILE_LINES * TL_HELIX_TILE_COLUMNS,
    SIGHTS = PLACES / TL_LANES
};

/* What a direction's halves share. A sample is near + ratio x far, times the column's share. */
typedef struct columns {
    int near[PLACES], far[PLACES]; /* from a slot's start, in floats */
    float share[PLACES], ratio[PLACES];
    float slope[PLACES]; /* of the weight's rise, for each row */
} columns;

/* One half's view of the tile. Rows count from the top of the margin. */
typedef struct half {
    float tops[PLACES], drops[PLACES]; /* the tile's first slice's row, and on to the next's */
    const float *samples;
    int first_vector, end_vector;
    float flat_top, flat_bottom; /* the slices between which all weights are 1 */
    float steepest;
} half;

/* Where a vector of slices finds its samples. */
typedef struct windows {
    float rounders[PLACES];
    int near[PLACES], far[PLACES];
} windows;

typedef struct layout {
    int64_t run;
    float middle, last; /* rows */
    float edge;         /* of the aperture, in widths of the taper */
} layout;

typedef struct sums {
    tl_real samples[VECTORS][PLACES], weights[VECTORS][PLACES];
    int flat_halves[VECTORS]; /* whose weights of 1 are left out of those */
} sums;

/* A window that misses the samples is moved next to them. */
TL_KERNEL_INLINE void place_windows(const half *restrict view, const columns *restrict seen,
                                    layout rows, int vector, windows *restrict all) {
    for (int place = 0; place < PLACES; place += TL_LANES) {
        const tl_real row = (float)(vector * TL_LANES) * *(const tl_real *)&view->drops[place] +
                            *(const tl_real *)&view->tops[place] - WINDOW_LEAD;
        const tl_real origin =
            ROUNDER - tl_at_most(tl_at_least(row, -2 * TL_HELIX_PADDING), rows.last);
        const tl_ints pair = ROUNDER_BITS - (tl_ints)origin;
        *(tl_real *)&all->rounders[place] = origin;
        *(tl_ints *)&all->near[place] = *(const tl_ints *)&seen->near[place] + pair;
        *(tl_ints *)&all->far[place] = *(const tl_ints *)&seen->far[place] + pair;
    }
}

TL_KERNEL_INLINE void add_places(const half *restrict view, const columns *restrict seen,
                                 layout rows, int vector, fetch way, bool is_flat,
                                 sums *restrict to) {
    const tl_real slices = __builtin_convertvector(tl_count_from(vector * TL_LANES), tl_real);
    const float *evens = view->samples, *odds = evens + rows.run;
    _Alignas(64) windows all;
    if (way.window)
        place_windows(view, seen, rows, vector, &all);
#pragma GCC unroll 2
    for (int64_t place = 0; place < PLACES; place++) {
        const tl_real row = slices * view->drops[place] + view->tops[place];
        const neighbors at =
            way.window ? neighbors_of(row, all.rounders[place])
                       : neighbors_of(tl_at_most(tl_at_least(row, 1), rows.last), ROUNDER);
        const int64_t near = (way.window ? all.near : seen->near)[place],
                      far = (way.window ? all.far : seen->far)[place];
        const tl_real even = blend(evens + near, evens + far, seen->ratio[place], way, at.even),
                      odd = blend(odds + near, odds + far, seen->ratio[place], way, at.odd);
        const tl_real distance = (tl_real)((tl_ints)(row - rows.middle) & INT32_MAX);
        const tl_real rise =
            tl_at_most(tl_at_least(rows.edge - distance * seen->slope[place], 0), 1);
        const tl_real weight = is_flat ? (tl_real){0} + 1.0F : rise * rise * (3.0F - 2.0F * rise);
        to->samples[vector][place] += weight * (even + at.odd_share * (odd - even));
        if (!is_flat)
            to->weights[vector][place] += weight;
    }
    to->flat_halves[vector] += is_flat;
}

/* It is not inlined, so that its loops have all the registers. */
__attribute__((noinline)) static void add_half(const half *view, const columns *seen, layout rows,
                                               sums *to) {
    for (int i = view->first_vector; i < view->end_vector; i++) {
        if (TL_LANES == 4 || view->steepest > MOST_ROWS_A_SLICE(2))
            add_places(view, seen, rows, i, (fetch){.gathered_lanes = TL_LANES}, false, to);
        else if (view->steepest > MOST_ROWS_A_SLICE(1))
            add_places(view, seen, rows, i, (fetch){.window = 2}, false, to);
        else if ((float)(i * TL_LANES) >= view->flat_top &&
                 (float)(i * TL_LANES + TL_LANES - 1) <= view->flat_bottom)
            add_places(view, seen, rows, i, (fetch){.window = 1}, true, to);
        else
            add_places(view, seen, rows, i, (fetch){.window = 1}, false, to);
    }
}

static void find_columns(const tl_sight *sights, layout rows, columns *restrict seen) {
    for (int i = 0, place = 0; i < SIGHTS; i++, place += TL_LANES) {
        const tl_ints near = __builtin_convertvector(sights[i].column + 0.5F, tl_ints);
        const tl_real beyond = sights[i].column - __builtin_convertvector(near, tl_real);
        const tl_real far_share = (tl_real)((tl_ints)beyond & INT32_MAX);
        *(tl_ints *)&seen->near[place] = near * (int)(2 * rows.run);
        *(tl_ints *)&seen->far[place] = (near + 1 + 2 * (beyond < 0)) * (int)(2 * rows.run);
        *(tl_real *)&seen->share[place] = 1.0F - far_share;
        *(tl_real *)&seen->ratio[place] = far_share * tl_reciprocal(1.0F - far_share);
        *(tl_real *)&seen->slope[place] = rows.edge * tl_reciprocal(sights[i].aperture);
    }
}

/* Fills in all but the samples. */
static void place_half(const tl_helix_tile *tile, const tl_sight *sights, layout rows, int number,
                       int direction, half *restrict view) {
    const tl_helix_problem *problem = tile->problem;
    const float *depths =
        problem->depths + problem->lead + (int64_t)number * problem->half_turn + direction;
    const float height = TL_HELIX_TILE_SLICES;
    tl_real from_end = {0}, from_start = {0}, flat_start = {0}, flat_end = {0}, steepest = {0};
    for (int i = 0, place = 0; i < SIGHTS; i++, place += TL_LANES) {
        const tl_real lag = (number % 2 ? -1.0F : 1.0F) * sights[i].lag, whole = tl_floor(lag);
        const tl_ints at = __builtin_convertvector(whole, tl_ints);
        const tl_real before = tl_lanes_at(depths, (const int *)&at),
                      after = tl_lanes_at(depths + 1, (const int *)&at);
        const tl_real drop = sights[i].drops[number % 2], slices_a_row = tl_reciprocal(drop);
        const tl_real top = problem->rays.level_row +
                            ((float)tile->slice - before - (lag - whole) * (after - before)) * drop;
        *(tl_real *)&view->tops[place] = top + rows.middle;
        *(tl_real *)&view->drops[place] = drop;
        from_end = larger(from_end, height + (sights[i].aperture + top) * slices_a_row);
        from_start = larger(from_start, (sights[i].aperture - top) * slices_a_row);
        const tl_real flat = (1 - problem->rays.taper) * sights[i].aperture;
        flat_start = larger(flat_start, -(flat + top) * slices_a_row);
        flat_end = larger(flat_end, height - (flat - top) * slices_a_row);
        steepest = larger(steepest, drop);
    }
    const float lowest = largest_lane(tl_at_most(from_start, height - 1));
    view->first_vector = (int)(height - largest_lane(tl_at_most(from_end, height))) / TL_LANES;
    view->end_vector = (int)lowest / TL_LANES + (lowest > 0);
    view->flat_top = largest_lane(flat_start);
    view->flat_bottom = height - largest_lane(flat_end);
    view->steepest = largest_lane(steepest);
}

static void find_sights(const tl_helix_tile *tile, int direction, tl_sight *restrict sights) {
    const tl_helix_problem *problem = tile->problem;
    for (int place = 0; place < PLACES; place += TL_LANES) {
        const int line =
            (int)tl_min(tile->line + place / TL_HELIX_TILE_COLUMNS, problem->lines - 1);
        const tl_real zero = {0}, y = zero + (problem->rays.top - (float)line);
        const tl_real pixels = __builtin_convertvector(
            tl_count_from(tile->column + place % TL_HELIX_TILE_COLUMNS), tl_real);
        const tl_real x = problem->rays.left + tl_at_most(pixels, (float)(problem->size - 1));
        sights[place / TL_LANES] =
            tl_sight_of(&problem->rays, problem->directions[direction], x, y);
    }
}

static void add_means(sums *restrict own, const columns *seen, int vector,
                      tl_real (*totals)[VECTORS]) {
    const float flat_halves = (float)own->flat_halves[vector];
    for (int place = 0; place < PLACES; place++) {
        const tl_real weights = own->weights[vector][place] + flat_halves;
        totals[place][vector] += seen->share[place] * own->samples[vector][place] *
                                 tl_reciprocal(tl_at_least(weights, TL_HELIX_LEAST_WEIGHT));
        own->samples[vector][place] = own->weights[vector][place] = (tl_real){0};
    }
    own->flat_halves[vector] = 0;
}

void TL_FOR_ISA(tl_helix_tile)(const tl_helix_tile *tile) {
    const tl_helix_problem *problem = tile->problem;
    const tl_helix_task *task = tile->task;
    const tl_helix_pass pass = task->pass;
    const int run = tl_helix_run_floats(problem);
    const layout rows = {run, (float)tl_helix_margin(problem) + (float)(problem->rows - 1) / 2,
                         (float)(2 * run - 2), problem->rays.edge};
    const int first = (int)tl_max(task->first_slice - tile->slice, 0);
    const int end =
        (int)tl_min(task->first_slice + task->volume.shape[0] - tile->slice, TL_HELIX_TILE_SLICES);
    const int first_vector = first / TL_LANES, end_vector = (int)tl_ceil_div(end, TL_LANES);
    const tl_view_span views =
        tl_span_of(problem->spans, tile->slice + first, tile->slice + end - 1);
    _Alignas(64) tl_real totals[PLACES][VECTORS] = {0};
    _Alignas(64) sums own = {0};
    _Alignas(64) tl_sight sights[SIGHTS];
    _Alignas(64) columns seen;
    _Alignas(64) half view;
    for (int i = 0; i < tl_helix_used(problem, pass); i++) {
        const int direction = pass.first_direction + i;
        const tl_view_span halves = tl_halves_of(views, problem->half_turn, direction);
        find_sights(tile, direction, sights);
        find_columns(sights, rows, &seen);
        for (int number = halves.first; number < halves.end; number++) {
            const int64_t slot = (number - pass.first_half) * pass.directions + i;
            place_half(tile, sights, rows, number, direction, &view);
            view.samples = tile->packed + slot * (problem->rays.columns + 3) * 2 * run;
            view.first_vector = (int)tl_max(view.first_vector, first_vector);
            view.end_vector = (int)tl_min(view.end_vector, end_vector);
            add_half(&view, &seen, rows, &own);
        }
        for (int vector = first_vector; vector < end_vector; vector++)
            add_means(&own, &seen, vector, totals);
    }
    const voxel_block block = {tile->slice + first - task->first_slice,
                               tile->line,
                               tile->column,
                               end - first,
                               TL_HELIX_TILE_LINES,
                               TL_HELIX_TILE_COLUMNS};
    store_block(&task->volume, block, (const float *)totals + first, TL_HELIX_TILE_SLICES,
                task->adds);
}
