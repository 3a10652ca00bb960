/* Which detector rows a slab of slices needs. */
#include "ct/analytic/fdk/geometry.h"
#include "ct/analytic/filtering.h"
#include <tomolith/fdk.h>

/* Where the slices are seen on an endless upright detector. */
static tl_bounds seen_rows(const tl_cone_problem *cone, int64_t first_slice, int64_t slices) {
    const tl_rays *rays = &cone->plane.rays;
    tl_bounds rows = TL_NO_BOUNDS;
    for (const tl_cone_view *view = cone->views; view < cone->views + cone->plane.views; view++) {
        const tl_direction turn = view->direction;
        tl_bounds distances = TL_NO_BOUNDS;
        for (int corner = 0; corner < 4; corner++) {
            const double x = (double)rays->left + (corner & 1) * (cone->plane.size - 1);
            const double y = (double)rays->top - (corner >> 1) * (cone->plane.lines - 1);
            const double along = fmax(1 + y * turn.cosine - x * turn.sine, TL_NEAR_SOURCE);
            tl_include(&distances, along);
            if (rays->is_curved)
                tl_include(&distances, hypot(along, x * turn.cosine + y * turn.sine));
        }
        for (int end = 0; end < 4; end++)
            tl_include(&rows, cone->plane.geometry.center_row +
                                  (view->top +
                                   (double)(first_slice + (end & 1) * (slices - 1)) * view->drop) /
                                      (end < 2 ? distances.low : distances.high));
    }
    return rows;
}

/* Where rows of the upright detector are on an endless real one. */
static tl_bounds real_rows(const tl_cone_scan *scan, tl_rows rows) {
    /* The extremes of a flat detector are at its ends; a curved one has more. */
    enum { STEPS = 16 };
    const tl_ct_geometry *real = &scan->resample.real, *upright = &scan->upright.geometry;
    const bool is_curved = real->detector == TL_DETECTOR_CURVED;
    tl_bounds found = TL_NO_BOUNDS;
    for (int64_t view = 0; view < (real->vectors ? real->views : 1); view++) {
        const tl_frame from = tl_upright_frame(&scan->upright, real, view);
        const tl_frame to = tl_frame_of(real, view);
        for (int step = 0; step <= STEPS; step += is_curved ? 1 : STEPS)
            for (int end = 0; end < 2; end++)
                tl_include(
                    &found,
                    tl_pixel_of(real, &to,
                                tl_ray_to(upright, &from, rows.first + end * (rows.count - 1),
                                          (double)(upright->columns - 1) * step / STEPS))
                        .y);
    }
    return found;
}

/* The rows that interpolation with `reach` taps on each side takes, on a detector of `rows`. */
static tl_rows taps_within(tl_bounds seen, int reach, int64_t rows) {
    const double slack = 0.05, last = (double)rows - 1;
    const double first = fmin(fmax(floor(seen.low - slack) + 1 - reach, 0), last);
    return (tl_rows){(int)first,
                     (int)(fmax(fmin(floor(seen.high + slack) + reach, last), first) - first) + 1};
}

tl_slab_rows tl_rows_of_slab(const tl_cone_scan *scan, int64_t first_slice, int64_t slices) {
    const tl_rows upright = taps_within(seen_rows(&scan->cone, first_slice, slices),
                                        1 + scan->row_margin, scan->upright.geometry.rows);
    const int64_t rows = scan->resample.real.rows;
    const tl_rows real =
        scan->upright.resamples ? taps_within(real_rows(scan, upright), 2, rows) : upright;
    return (tl_slab_rows){upright, real, tl_fine_rows(&scan->rows, real)};
}

static void cover(tl_rows *most, tl_bounds seen, int reach, int64_t rows) {
    most->count = (int)fmax(most->count, fmin(seen.high - seen.low + 2 * reach + 3, (double)rows));
}

/* Spans are convex in the place of the slab, so the largest is at one end. */
tl_slab_rows tl_most_rows(const tl_cone_scan *scan, int64_t slices) {
    const int rows = (int)scan->upright.geometry.rows;
    tl_slab_rows most = {0};
    for (int end = 0; end < 2; end++)
        cover(&most.upright,
              seen_rows(&scan->cone, end * (scan->cone.plane.grid.slices - slices), slices),
              1 + scan->row_margin, rows);
    if (!scan->upright.resamples)
        most.real = most.upright;
    for (int end = 0; end < 2 && scan->upright.resamples; end++)
        cover(&most.real,
              real_rows(scan, (tl_rows){end * (rows - most.upright.count), most.upright.count}), 2,
              scan->resample.real.rows);
    most.measured.count = tl_most_fine_rows(&scan->rows, most.real.count);
    return most;
}

tl_status tl_cone_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                           tl_fbp_method method, int64_t first_slice, int64_t slices,
                           int64_t *first_row, int64_t *rows, tl_error *error) {
    if (!first_row || !rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a place for the rows is NULL");
    tl_cone_scan scan;
    tl_status status;
    TL_STEP(tl_cone_scan_make(&scan, geometry, grid, error));
    TL_STEP(tl_cone_scan_use(&scan, method, error));
    TL_STEP(tl_expect_slices(&scan.cone.plane.grid, first_slice, slices, error));
    const tl_rows needed = tl_rows_of_slab(&scan, first_slice, slices).measured;
    *first_row = needed.first;
    *rows = needed.count;
done:
    tl_cone_scan_free(&scan);
    return status;
}

tl_status tl_fdk_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                          int64_t first_slice, int64_t slices, int64_t *first_row, int64_t *rows,
                          tl_error *error) {
    return tl_cone_get_rows(geometry, grid, TL_FBP_DIRECT, first_slice, slices, first_row, rows,
                            error);
}
