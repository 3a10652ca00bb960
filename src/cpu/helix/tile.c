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

typedef tl_real voxels[PLACES][VECTORS];

/* What a direction's halves share. A sample is near + ratio x far, times the column's share. */
typedef struct columns {
    int near[PLACES], far[PLACES]; /* from a slot's start, in floats */
    float share[PLACES], ratio[PLACES];
    float slope[PLACES]; /* of the weight's rise, for each row */
} columns;

/* One half's view of the tile. Rows count from the top of the margin. */
typedef struct half {
    float tops[PLACES], drops[PLACES]; /* the tile's first slice's row, and on to the next's */
    rounder rounders[VECTORS][PLACES];
    const float *samples;
    int first_vector, end_vector;
    float steepest;
} half;

typedef struct layout {
    int64_t run;
    float middle, last; /* rows */
} layout;

typedef struct sums {
    voxels samples, weights;
} sums;

TL_KERNEL_INLINE void add_places(const half *restrict view, const columns *restrict seen,
                                 layout rows, fetch way, sums *restrict to) {
    const tl_real lanes = __builtin_convertvector(tl_count_from(0), tl_real);
    for (int64_t i = view->first_vector; i < view->end_vector; i++) {
        const tl_real slices = lanes + (float)(i * TL_LANES);
        for (int64_t place = 0; place < PLACES; place++) {
            const tl_real row = slices * view->drops[place] + view->tops[place];
            const neighbors at =
                way.window ? neighbors_of(row, view->rounders[i][place].value)
                           : neighbors_of(tl_at_most(tl_at_least(row, 1), rows.last), ROUNDER);
            const int64_t pair = way.window ? ROUNDER_BITS - view->rounders[i][place].bits : 0;
            const float *near = view->samples + seen->near[place] + pair,
                        *far = view->samples + seen->far[place] + pair;
            const float ratio = seen->ratio[place];
            const tl_real even = blend(near, far, ratio, way, at.even),
                          odd = blend(near + rows.run, far + rows.run, ratio, way, at.odd);
            const tl_real distance = (tl_real)((tl_ints)(row - rows.middle) & INT32_MAX);
            const tl_real rise =
                tl_at_most(tl_at_least(1 / TL_HELIX_TAPER - distance * seen->slope[place], 0), 1);
            const tl_real weight = rise * rise * (3.0F - 2.0F * rise);
            to->samples[place][i] += weight * (even + at.odd_share * (odd - even));
            to->weights[place][i] += weight;
        }
    }
}

/* It is not inlined, so that its loops have all the registers. A window that misses the samples is
 * moved next to them. */
__attribute__((noinline)) static void add_half(half *view, const columns *seen, layout rows,
                                               sums *to) {
    if (TL_LANES == 4 || view->steepest > MOST_ROWS_A_SLICE(2)) {
        add_places(view, seen, rows, (fetch){.gathered_lanes = TL_LANES}, to);
        return;
    }
    for (int i = view->first_vector; i < view->end_vector; i++)
        for (int place = 0; place < PLACES; place += TL_LANES) {
            const tl_real row = (float)(i * TL_LANES) * *(const tl_real *)&view->drops[place] +
                                *(const tl_real *)&view->tops[place] - WINDOW_LEAD;
            *(tl_real *)&view->rounders[i][place] =
                ROUNDER - tl_at_most(tl_at_least(row, -2 * TL_HELIX_PADDING), rows.last);
        }
    if (view->steepest > MOST_ROWS_A_SLICE(1))
        add_places(view, seen, rows, (fetch){.window = 2}, to);
    else
        add_places(view, seen, rows, (fetch){.window = 1}, to);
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
        *(tl_real *)&seen->slope[place] = tl_reciprocal(TL_HELIX_TAPER * sights[i].aperture);
    }
}

/* Fills in all but the samples and the windows. */
static void place_half(const tl_helix_tile *tile, const tl_sight *sights, layout rows, int number,
                       int direction, half *restrict view) {
    const tl_helix_problem *problem = tile->problem;
    const float *depths =
        problem->depths + problem->lead + (int64_t)number * problem->half_turn + direction;
    const float height = TL_HELIX_TILE_SLICES;
    tl_real from_end = {0}, from_start = {0}, steepest = {0};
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
        steepest = larger(steepest, drop);
    }
    const float above = height - largest_lane(tl_at_most(from_end, height));
    view->first_vector = (int)above / TL_LANES;
    view->end_vector = (int)largest_lane(tl_at_most(from_start, height - 1)) / TL_LANES +
                       (largest_lane(from_start) > 0);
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

static void add_ratios(sums *restrict own, const columns *seen, int first, int end, voxels totals) {
    for (int i = first; i < end; i++)
        for (int place = 0; place < PLACES; place++) {
            totals[place][i] +=
                seen->share[place] * own->samples[place][i] *
                tl_reciprocal(tl_at_least(own->weights[place][i], TL_HELIX_LEAST_WEIGHT));
            own->samples[place][i] = own->weights[place][i] = (tl_real){0};
        }
}

void TL_FOR_ISA(tl_helix_tile)(const tl_helix_tile *tile) {
    const tl_helix_problem *problem = tile->problem;
    const tl_helix_task *task = tile->task;
    const tl_helix_pass pass = task->pass;
    const int run = tl_helix_run_floats(problem);
    const layout rows = {run, (float)tl_helix_margin(problem) + (float)(problem->rows - 1) / 2,
                         (float)(2 * run - 2)};
    const int first = (int)tl_max(task->first_slice - tile->slice, 0);
    const int end =
        (int)tl_min(task->first_slice + task->volume.shape[0] - tile->slice, TL_HELIX_TILE_SLICES);
    const int first_vector = first / TL_LANES, end_vector = (int)tl_ceil_div(end, TL_LANES);
    const tl_view_span views =
        tl_span_of(problem->spans, tile->slice + first, tile->slice + end - 1);
    _Alignas(64) voxels totals = {0};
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
        add_ratios(&own, &seen, first_vector, end_vector, totals);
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
