/* When views can be merged, when that pays, and the filter that goes with it. */
#include "ct/analytic/hierarchical/plan.h"
#include "ct/geometry/grid.h"
#include "ct/geometry/upright.h"

/* Columns or rows by which a wandering source may misplace a block's corner. */
static const double MOST_PARALLAX = 0.15;

/* The shifts follow the true source, but merged views are back-projected from its mean circle. This
 * is how far that misplaces a block's corner, in columns or rows. */
static double parallax_of(const tl_cone_problem *problem) {
    const tl_backproject_problem *plane = &problem->plane;
    tl_bounds radii = TL_NO_BOUNDS, heights = TL_NO_BOUNDS;
    for (int view = 0; problem->sources && view < plane->views; view++) {
        tl_include(&radii, hypot(problem->sources[view].x, problem->sources[view].y));
        tl_include(&heights, problem->sources[view].z);
    }
    const double wander =
        problem->sources ? fmax(radii.high - radii.low, heights.high - heights.low) : 0;
    return wander / 2 / plane->geometry.source_axis_mm * TL_MERGE_SIDE *
           fmax(plane->columns_per_voxel, problem->rows_per_slice) * M_SQRT1_2;
}

tl_status tl_hierarchical_expect(const tl_cone_problem *problem, tl_error *error) {
    const char *obstacle = tl_merge_obstacle(problem);
    if (!obstacle && parallax_of(problem) > MOST_PARALLAX)
        obstacle = "the source strays from its circle";
    if (!obstacle && tl_merge_sizes_of(problem).breaks > problem->plane.views / 2)
        obstacle = "the views are far apart, or not in the order of their angles";
    if (obstacle)
        return TL_FAIL(
            error, TL_ERROR_UNSUPPORTED,
            "the hierarchical method cannot serve this scan, because %s; use the method fbp",
            obstacle);
    return TL_OK;
}

bool tl_hierarchical_pays(const tl_cone_problem *problem) {
    const double most_merged_per_view = 0.4, most_reach = 0.5;
    const tl_backproject_problem *plane = &problem->plane;
    if (tl_hierarchical_expect(problem, NULL) != TL_OK ||
        tl_min(plane->size, plane->lines) < 4 * (int64_t)TL_MERGE_SIDE ||
        tl_grid_reach_mm(&plane->grid) > most_reach * plane->geometry.source_axis_mm)
        return false;
    /* A run's ends cost some more merged views, and a pass over the volume. */
    const tl_merge_sizes sizes = tl_merge_sizes_of(problem);
    return sizes.merged_per_view + 4.0 * TL_MERGE_TAPS * sizes.breaks / plane->views <=
           most_merged_per_view;
}

/* A shift keeps 81% of the power at 0.4 cycles a column and half of it at 0.5, and loses what
 * linear interpolation recovers from beyond that. This restores both the noise and the width of an
 * edge. */
void tl_hierarchical_sharpen(tl_filter_problem *filter) {
    for (int bin = 0; bin < filter->length; bin++) {
        const double share = 2.0 * (double)tl_min(bin, filter->length - bin) / filter->length;
        const double square = pow(fmin(share * filter->window_scale, 1), 2);
        filter->response[bin] *= (float)(1 + square * (0.3 - 0.1 * square * square));
    }
}
