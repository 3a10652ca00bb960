/* Cone-beam back-projection with slices in the vector lanes.
 *
 * A column of voxels is seen between the same two detector columns in every slice, and each voxel
 * between an even row and an odd one. The even rows of a detector column lie together in memory, as
 * do the odd rows. So a window of one vector from each holds all that a vector of slices needs, and
 * the lanes pick their own samples by one permutation: there is no gather. The vector units
 * limit it, at 14 operations for a vector of updates. */
#include "cpu/cone/tile.h"
#include "cpu/cone/columns.h"

#include "ct/geometry/projection.h"

enum {
    VECTORS = TL_CONE_TILE_SLICES / TL_LANES,
    PLACES = TL_CONE_TILE_LINES * TL_CONE_TILE_COLUMNS
};

/* One view's samples, and the places of the tile's slices in it. */
typedef struct view_part {
    tl_real heights[VECTORS];
    const float *center;      /* the even rows of the center column, at the center row */
    int64_t run;              /* from there to the odd rows */
    float first_row, end_row; /* even rows, between which the samples lie */
    float fraction;
    int slices, vectors, places;
} view_part;

/* A view gives each column of voxels weight x (near + ratio x far), of two detector columns. */
typedef struct sights {
    int near[PLACES], far[PLACES];
    float weight[PLACES], ratio[PLACES], nearness[PLACES];
    rounder rounders[VECTORS][PLACES];
} sights;

TL_KERNEL_INLINE void add_places(const view_part *restrict view, const sights *restrict all,
                                 fetch way, int vectors, tl_real (*restrict sums)[VECTORS]) {
    const float fraction = view->fraction, lowest = view->first_row - 2, highest = view->end_row;
    const float *center = view->center;
    const int64_t run = view->run, places = view->places;
    for (int64_t place = 0; place < places; place++) {
        const float *near = center + 2 * run * all->near[place],
                    *far = center + 2 * run * all->far[place];
        const float *odd_near = near + run, *odd_far = far + run;
        const float weight = all->weight[place], ratio = all->ratio[place],
                    nearness = all->nearness[place];
#pragma GCC unroll 8
        for (int i = 0; i < vectors; i++) {
            const tl_real rows = view->heights[i] * nearness + fraction;
            const neighbors at =
                way.window ? neighbors_of(rows, all->rounders[i][place].value)
                           : neighbors_of(tl_at_most(tl_at_least(rows, lowest), highest), ROUNDER);
            const int64_t pair = way.window ? ROUNDER_BITS - all->rounders[i][place].bits : 0;
            const tl_real even = blend(near + pair, far + pair, ratio, way, at.even),
                          odd = blend(odd_near + pair, odd_far + pair, ratio, way, at.odd);
            /* On an odd row the even sample drops out exactly, whichever one was picked. */
            sums[place][i] += weight * (at.odd_share * odd + (even - at.odd_share * even));
        }
    }
}

/* A window that misses the samples is moved into the margin, where any lane picks a zero. */
TL_KERNEL_INLINE void place_windows(const view_part *restrict view, sights *restrict all) {
    const float lowest = view->first_row - 2 * TL_CONE_MARGIN, highest = view->end_row;
    const float offset = view->fraction - WINDOW_LEAD;
    for (int i = 0, vectors = view->vectors, places = view->places; i < vectors; i++) {
        const float height = view->heights[i][0];
        for (int place = 0; place < places; place += TL_LANES) {
            const tl_real rows = height * *(const tl_real *)&all->nearness[place] + offset;
            *(tl_real *)&all->rounders[i][place] =
                ROUNDER - tl_at_most(tl_at_least(rows, lowest), highest);
        }
    }
}

/* It is not inlined, so that its loops have all the registers. */
__attribute__((noinline)) static void add_view(const view_part *view, sights *all,
                                               float rows_a_slice, tl_real (*sums)[VECTORS]) {
    if (TL_LANES == 4 || rows_a_slice > MOST_ROWS_A_SLICE(2)) {
        if (view->slices == 1)
            add_places(view, all, (fetch){.gathered_lanes = 1}, 1, sums);
        else if (view->slices == 2)
            add_places(view, all, (fetch){.gathered_lanes = 2}, 1, sums);
        else
            add_places(view, all, (fetch){.gathered_lanes = TL_LANES}, view->vectors, sums);
        return;
    }
    place_windows(view, all);
    if (rows_a_slice > MOST_ROWS_A_SLICE(1)) {
        add_places(view, all, (fetch){.window = 2}, view->vectors, sums);
        return;
    }
#pragma GCC unroll 8
    for (int vectors = 1; vectors <= VECTORS; vectors++) /* gives each count a loop of its own */
        if (vectors == view->vectors)
            add_places(view, all, (fetch){.window = 1}, vectors, sums);
}

/* A loop of its own lets the divisions overlap. */
TL_KERNEL_INLINE void find_hits(const tl_cone_tile *tile, tl_ray_model model, const tl_rays *rays,
                                tl_direction direction, int places, tl_hit *restrict hits) {
    const tl_backproject_problem *plane = &tile->problem->plane;
    for (int place = 0; place < places; place += TL_LANES) {
        const int line = tile->line + place / TL_CONE_TILE_COLUMNS;
        const tl_real zero = {0}, y = zero + (plane->rays.top - (float)line);
        const tl_real pixels = __builtin_convertvector(
            tl_count_from(tile->column + place % TL_CONE_TILE_COLUMNS), tl_real);
        const tl_real x = plane->rays.left + tl_at_most(pixels, (float)(plane->size - 1));
        hits[place / TL_LANES] = tl_project(model, rays, direction, x, y);
    }
}

/* Fills in all but the windows. Returns the largest nearness of the columns of voxels that the
 * samples reach, or 0 if there is none. */
TL_KERNEL_INLINE float find_sights(const tl_backproject_problem *plane, const view_part *view,
                                   const tl_hit *hits, sights *restrict all) {
    const float top = view->heights[0][0], bottom = view->heights[view->vectors - 1][TL_LANES - 1];
    tl_real largest = {0};
    for (int place = 0; place < view->places; place += TL_LANES) {
        const tl_hit hit = hits[place / TL_LANES];
        const tl_real columns = tl_near_detector(&plane->rays, plane->columns, hit.column);
        const tl_real whole = tl_floor(columns), beyond = columns - whole;
        const tl_ints is_right = beyond > 0.5F, left = __builtin_convertvector(whole, tl_ints);
        const tl_real near_share = 0.5F + (tl_real)((tl_ints)(beyond - 0.5F) & INT32_MAX);
        *(tl_ints *)&all->near[place] = left - is_right;
        *(tl_ints *)&all->far[place] = left + 1 + is_right;
        *(tl_real *)&all->weight[place] = hit.weight * near_share;
        *(tl_real *)&all->ratio[place] = (1.0F - near_share) * tl_reciprocal(near_share);
        *(tl_real *)&all->nearness[place] = hit.nearness;
        const tl_ints misses = (columns != hit.column) |
                               (top * hit.nearness > view->end_row + 2 - view->fraction) |
                               (bottom * hit.nearness < view->first_row - 2 - view->fraction);
        largest = larger(largest, (tl_real)((tl_ints)hit.nearness & ~misses));
    }
    return largest_lane(largest);
}

void TL_FOR_ISA(tl_cone_tile)(const tl_cone_tile *tile) {
    const tl_cone_problem *problem = tile->problem;
    const tl_cone_task *task = tile->task;
    const int first_pair = tl_cone_top_row(problem, task) >> 1,
              run = tl_cone_run_floats(task->filtered.shape[1]);
    const int lines = (int)tl_min(TL_CONE_TILE_LINES, problem->plane.lines - tile->line);
    const int slices = (int)tl_min(TL_CONE_TILE_SLICES, task->volume.shape[0] - tile->slice);
    _Alignas(64) tl_real sums[PLACES][VECTORS] = {0};
    _Alignas(64) tl_hit hits[PLACES / TL_LANES];
    _Alignas(64) sights all;
    _Alignas(64) view_part part = {.run = run,
                                   .first_row = (float)(2 * first_pair),
                                   .end_row = (float)(2 * (first_pair + run - TL_CONE_MARGIN)),
                                   .fraction = problem->row_fraction,
                                   .slices = slices,
                                   .vectors = (int)tl_ceil_div(slices, TL_LANES),
                                   .places = lines * TL_CONE_TILE_COLUMNS};
    for (int slot = 0; slot < tl_cone_slots(problem, task); slot++) {
        tl_rays rays = problem->plane.rays;
        if (tile->anchors) {
            if (tile->are_empty[slot])
                continue;
            rays.center_fraction -= tile->anchors[slot].column;
            part.fraction = problem->row_fraction - tile->anchors[slot].row;
        }
        const tl_cone_view view = problem->views[tl_view_in_slot(problem, task, slot)];
        const int64_t column =
            (int64_t)slot * (problem->plane.columns + 3) + 1 + problem->plane.rays.center_column;
        part.center = tile->packed + (column * 2 * run + TL_CONE_MARGIN - first_pair);
        for (int i = 0; i < VECTORS; i++) {
            const tl_ints numbers = tl_count_from(task->first_slice + tile->slice + i * TL_LANES);
            part.heights[i] = view.top + view.drop * __builtin_convertvector(numbers, tl_real);
        }
        switch (problem->plane.model) {
        case TL_RAYS_FLAT:
            find_hits(tile, TL_RAYS_FLAT, &rays, view.direction, part.places, hits);
            break;
        case TL_RAYS_CURVED:
            find_hits(tile, TL_RAYS_CURVED, &rays, view.direction, part.places, hits);
            break;
        default: find_hits(tile, TL_RAYS_GENERAL, &rays, view.direction, part.places, hits);
        }
        const float nearness = find_sights(&problem->plane, &part, hits, &all);
        if (nearness > 0)
            add_view(&part, &all, view.drop * nearness, sums);
    }
    const voxel_block block = {tile->slice, tile->line, tile->column,
                               slices,      lines,      TL_CONE_TILE_COLUMNS};
    store_block(&task->volume, block, (const float *)sums, TL_CONE_TILE_SLICES, task->adds);
}
