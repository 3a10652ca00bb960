/* How many merged views a geometry needs, which views go into each, and how large patches get. */
#include "ct/analytic/hierarchical/design.h"
#include "ct/analytic/hierarchical/anchors.h"
#include "ct/analytic/hierarchical/taps.h"
#include "ct/geometry/geometry.h"

/* Columns by which the corner of a block on the axis moves from one merged view to the next. Its
 * noise then falls by 2%, and that of the rest of the block by far less. */
static const double STEP_COLUMNS = 0.95;
enum { FEWEST_TURN_VIEWS = 48, LARGEST_PATCH = 1024 };

static tl_cone_view view_of(const tl_cone_problem *problem, int view) {
    return problem->views ? problem->views[view]
                          : (tl_cone_view){.direction = problem->plane.directions[view]};
}

static double angle_of(tl_direction direction) {
    return atan2((double)direction.sine, (double)direction.cosine);
}

/* From the view before, the shorter way round. */
static double step_to(const tl_cone_problem *problem, int view) {
    const tl_direction from = view_of(problem, view - 1).direction,
                       to = view_of(problem, view).direction;
    return atan2((double)from.cosine * to.sine - (double)from.sine * to.cosine,
                 (double)from.cosine * to.cosine + (double)from.sine * to.sine);
}

static int sense_of(const tl_cone_problem *problem) {
    int votes = 0;
    for (int view = 1; view < problem->plane.views; view++)
        votes += step_to(problem, view) < 0 ? -1 : 1;
    return votes < 0 ? -1 : 1;
}

/* In voxels: from the middle of a block to a corner. */
static double block_radius(const tl_backproject_problem *plane) {
    return hypot((double)tl_min(plane->size, TL_MERGE_SIDE) - 1,
                 (double)tl_min(plane->lines, TL_MERGE_SIDE) - 1) /
           2;
}

/* In units of the source's distance. */
static double reach_of(const tl_backproject_problem *plane) {
    return tl_grid_reach_mm(&plane->grid) / plane->geometry.source_axis_mm;
}

/* Voxels move faster toward the rim of the field, in the views that are taken from near them. */
static int turn_views_of(const tl_cone_problem *problem) {
    const tl_backproject_problem *plane = &problem->plane;
    const tl_ct_geometry *geometry = &plane->geometry;
    const double rim = fmin(sin(tl_half_fan(geometry)), reach_of(plane));
    const double sideways = block_radius(plane) * plane->grid.voxel_mm *
                            tl_ct_magnification(geometry) / geometry->pitch_mm;
    const double down = TL_MERGE_SIDE * view_of(problem, 0).drop * rim;
    return (int)fmax(ceil(2 * M_PI * fmax(sideways, down) / (1 - rim) / STEP_COLUMNS),
                     FEWEST_TURN_VIEWS);
}

/* A voxel's row, from the anchor's, is the sum of two terms: its height times how much nearer it is
 * than the anchor, and its distance from the anchor's slice times the anchor's nearness. */
static void bound_rows(const tl_cone_problem *problem, tl_merge_sizes *sizes) {
    const tl_backproject_problem *plane = &problem->plane;
    const double reach = reach_of(plane), near = 1 / (1 - reach), radius = block_radius(plane);
    const double unit = plane->grid.voxel_mm / plane->geometry.source_axis_mm;
    /* The last block may reach past the last slice. */
    const double slant =
        problem->rows_per_pixel + TL_MERGE_SIDE * problem->rows_per_slice * unit * near;
    const double bulge = plane->rays.is_curved * radius * radius * near * unit * near;
    const double swing =
        fmax(TL_ANCHOR_SLICES * problem->rows_per_slice * reach, TL_ANCHOR_SWING * near);
    const double depth = (TL_MERGE_SIDE - 1) * problem->rows_per_slice;
    sizes->patch_rows = (int)fmin(depth + 2 * swing + (2 * radius + bulge) * slant + 4, 1e6);
    const double rows_a_radian =
        (depth * reach + swing) * near + radius * slant * (1 + 2 * reach * near);
    sizes->row_margin = (int)fmin(
        ceil(rows_a_radian * M_PI * TL_MERGE_TAPS / sizes->turn_views + TL_SHIFT_TAPS / 2.0 + 0.5),
        1e6);
}

static tl_merge_sizes sizes_of_blocks(const tl_cone_problem *problem) {
    const tl_backproject_problem *plane = &problem->plane;
    tl_merge_sizes sizes = {
        turn_views_of(problem),
        .patch_columns = (int)fmin(2 * block_radius(plane) * plane->columns_per_voxel + 4, 1e6),
        .patch_rows = 1};
    if (problem->views)
        bound_rows(problem, &sizes);
    return sizes;
}

const char *tl_merge_obstacle(const tl_cone_problem *problem) {
    if (problem->plane.model == TL_RAYS_PARALLEL)
        return "the beam is parallel";
    const char *too_near = "the volume comes too near the source, or the fan is too wide";
    if (problem->plane.model == TL_RAYS_GENERAL)
        return too_near;
    const tl_merge_sizes sizes = sizes_of_blocks(problem);
    return tl_max(sizes.patch_columns, sizes.patch_rows) > LARGEST_PATCH ? too_near : NULL;
}

tl_merge_sizes tl_merge_sizes_of(const tl_cone_problem *problem) {
    tl_merge_sizes sizes = sizes_of_blocks(problem);
    const double scale = sense_of(problem) * sizes.turn_views / (2 * M_PI);
    for (int view = 1; view < problem->plane.views; view++) {
        const double step = step_to(problem, view) * scale;
        const bool breaks = step < -1e-3 || step > TL_MERGE_TAPS;
        sizes.breaks += breaks;
        sizes.merged_per_view += breaks ? 0 : step / problem->plane.views;
    }
    return sizes;
}

/* The merged views lie on the circle that the source keeps to on average. */
static void place_merged_views(tl_merge_design *design, const tl_cone_problem *problem, int sense) {
    const int views = problem->plane.views, turn = design->sizes.turn_views;
    double unit = 0, top = 0, drop = 0;
    for (const tl_cone_view *view = design->views; view < design->views + views; view++) {
        unit += hypot((double)view->direction.cosine, (double)view->direction.sine) / views;
        top += (double)view->top / views;
        drop += (double)view->drop / views;
    }
    for (int i = 0; i < turn + TL_MOST_MERGED_VIEWS; i++) {
        const double angle =
            angle_of(design->views[0].direction) + sense * 2 * M_PI * (i % turn) / turn;
        design->merged[i] = (tl_cone_view){
            {(float)(unit * cos(angle)), (float)(unit * sin(angle))}, (float)top, (float)drop};
    }
    design->blocks = (tl_blocks){problem->plane.rays,
                                 problem->plane.size,
                                 problem->plane.lines,
                                 problem->row_fraction,
                                 drop > 0 ? (float)(-top / drop) : 0,
                                 (float)(drop * unit)};
}

static void share_views(tl_merge_design *design, const tl_cone_problem *problem, int sense) {
    double place = 0;
    for (int view = 0; view < problem->plane.views; view++) {
        place += view ? step_to(problem, view) * sense * design->sizes.turn_views / (2 * M_PI) : 0;
        design->shares[view].first = (int)floor(place) + 1 - TL_MERGE_TAPS / 2;
        tl_sinc_taps((float)(place - floor(place)), TL_MERGE_TAPS, design->shares[view].of);
    }
}

/* A bound on a merged sample, over the largest sample. The magnitudes of a shift's taps add up to
 * under 1.75 across and 2.05 down, and `sums` adds those of the shares in each merged view. */
static float gain_of(const tl_merge_design *design, int views) {
    float sums[TL_MERGE_TAPS] = {0}, most = 0;
    for (int view = 0; view < views; view++) {
        const int64_t moved =
            view ? design->shares[view].first - design->shares[view - 1].first : 0;
        for (int tap = 0; tap < TL_MERGE_TAPS; tap++) {
            const bool is_kept = moved >= 0 && tap + moved < TL_MERGE_TAPS;
            sums[tap] = (is_kept ? sums[tap + moved] : 0) + fabsf(design->shares[view].of[tap]);
            most = fmaxf(most, sums[tap]);
        }
    }
    return 1.75F * 2.05F * most;
}

tl_status tl_merge_design_make(tl_merge_design *design, const tl_cone_problem *problem,
                               tl_error *error) {
    const int views = problem->plane.views, sense = sense_of(problem);
    *design = (tl_merge_design){.sizes = tl_merge_sizes_of(problem)};
    TL_TRY(TL_NEW(design->views, views, "the merged views", error));
    TL_TRY(TL_NEW(design->shares, views, "the merged views", error));
    TL_TRY(TL_NEW(design->merged, design->sizes.turn_views + TL_MOST_MERGED_VIEWS,
                  "the merged views", error));
    for (int view = 0; view < views; view++)
        design->views[view] = view_of(problem, view);
    place_merged_views(design, problem, sense);
    share_views(design, problem, sense);
    design->gain = gain_of(design, views);
    return TL_OK;
}

void tl_merge_design_free(tl_merge_design *design) {
    free(design->views);
    free(design->shares);
    free(design->merged);
}
