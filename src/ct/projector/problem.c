/* Reducing a geometry to the tables that the projector's kernels work from. */
#include "core/sizes.h"
#include "ct/geometry/geometry.h"
#include "ct/geometry/upright.h"
#include "ct/projector/operation.h"
#include "ct/projector/placement.h"

/* Kernels rely on directions in voxels that are not much longer than 1. */
static const double MOST_ASPECT = 256;

/* The rays `direction` from `point`, scaled. */
static tl_line line_through(tl_vector point, tl_vector direction, double scale) {
    const tl_vector d = tl_scaled(direction, scale), m = tl_cross(point, d);
    return (tl_line){{(float)d.x, (float)d.y, (float)d.z}, {(float)m.x, (float)m.y, (float)m.z}};
}

static void set_sight(tl_view *view, const tl_frame *frame, double scale) {
    const tl_vector units[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, tl_scaled(frame->source, -1)};
    for (int i = 0; i < 4; i++) {
        const tl_vector seen = tl_scaled(tl_in_frame(frame, units[i]), 1 / scale);
        view->sight[0][i] = (float)seen.x;
        view->sight[1][i] = (float)seen.y;
        view->sight[2][i] = (float)seen.z;
    }
}

/* Takes a frame whose `ahead` starts at the center of the arc. */
static void set_spot(tl_view *view, const tl_frame *frame, double bend_rad, double scale) {
    const tl_vector spot = tl_in_frame(frame, frame->shift);
    view->fixed = line_through(frame->source, frame->shift, -scale);
    view->spot_across = (float)(spot.x * bend_rad);
    view->spot_ahead = (float)spot.z;
    view->spot_down = (float)spot.y;
    view->spot_length = hypotf(view->spot_across, view->spot_ahead);
}

static tl_view make_view(const tl_project_problem *problem, int index) {
    tl_frame frame = tl_frame_in_voxels(&problem->geometry, &problem->grid, index);
    const bool is_off_center = problem->scene.bend_rad > 0 && problem->geometry.spot_shifts_mm;
    if (is_off_center)
        frame.ahead = tl_along(frame.ahead, 1, frame.shift);
    const double scale = 1 / tl_length(frame.ahead);
    /* Vectors for an upright detector may lean by a rounding error. */
    if (hypot(frame.row_step.x, frame.row_step.y) < 1e-12 * fabs(frame.row_step.z))
        frame.row_step.x = frame.row_step.y = 0;
    tl_view view = {
        .ahead = line_through(frame.source, frame.ahead, scale),
        .across = line_through(frame.source, frame.column_step, scale),
        .down = line_through(frame.source, frame.row_step, problem->scene.is_cone ? scale : 0),
        .source = {(float)frame.source.x, (float)frame.source.y, (float)frame.source.z}};
    set_sight(&view, &frame, scale);
    if (is_off_center)
        set_spot(&view, &frame, problem->scene.bend_rad, scale);
    if (!problem->scene.has_source) {
        view.across = line_through(frame.column_step, frame.ahead, scale);
        memset(view.across.direction, 0, sizeof view.across.direction);
        memcpy(view.sight[2], (float[]){0, 0, 0, 1}, sizeof view.sight[2]);
    }
    return view;
}

/* Rays are linear in a column's factors and in the row, so those to the corners of a body that
 * holds the detector bound the others. An arc lies between its ends and where their tangents meet.
 */
enum { CORNERS = 6 };

static tl_line corner_ray(const tl_project_problem *problem, const tl_view *view, int corner) {
    const tl_scene *scene = &problem->scene;
    const tl_column first = problem->columns[0], last = problem->columns[scene->columns - 1];
    const float sum = 1 + cosf(scene->bend_rad * (float)(scene->columns - 1));
    const tl_column columns[] = {
        first, last, {(first.across + last.across) / sum, (first.ahead + last.ahead) / sum}};
    return tl_line_of(view, columns[corner / 2],
                      (float)(corner % 2 * (scene->rows - 1)) - scene->center_row);
}

/* An axis that is outrun by the same other axis, with the same sign, at all corners leads no ray.
 */
static unsigned find_axes(const tl_project_problem *problem, const tl_view *view) {
    const tl_scene *scene = &problem->scene;
    unsigned outrun[3] = {~0U, ~0U, ~0U}; /* by each axis, in either sense */
    for (int corner = 0; corner < CORNERS; corner++) {
        const tl_line line = corner_ray(problem, view, corner);
        for (int axis = 0; axis < 3; axis++)
            for (int other = 0; other < 3; other++) {
                const float bar = fabsf(line.direction[axis]) + 1e-5F;
                outrun[axis] &= ~((unsigned)(line.direction[other] <= bar) << other |
                                  (unsigned)(-line.direction[other] <= bar) << (other + 3));
            }
    }
    unsigned axes = 0;
    for (int axis = 0; axis < (scene->is_cone ? 3 : 2); axis++)
        axes |= (unsigned)!(outrun[axis] & 63) << axis;
    return axes;
}

/* The `ahead` factors of the points near the volume are within `spread` of `middle`. */
typedef struct depths {
    double middle, spread;
} depths;

static depths flat_depths(const tl_scene *scene, const tl_view *view) {
    depths seen = {view->sight[2][3], 0};
    for (int axis = 0; axis < 3; axis++)
        seen.spread += fabsf(view->sight[2][axis]) * (scene->extents[axis] / 2.0 + 2);
    return seen;
}

/* They are distances from the axis of the detector's cylinder, which leans by this many columns of
 * voxels a slice. */
static depths curved_depths(const tl_project_problem *problem, const tl_view *view, double lean) {
    const int *extents = problem->scene.extents;
    const double tangent = lean / tl_voxel_aspect(&problem->grid);
    const double middle = hypotf(view->source[0], view->source[1]);
    const double level = hypot(extents[0] / 2.0 + 2, extents[1] / 2.0 + 2);
    return (depths){middle, level + tangent * tangent * middle +
                                lean * (fabsf(view->source[2]) + extents[2] / 2.0 + 2)};
}

/* A ray from a flying spot to the arc is longer or shorter than the arc's radius. */
static depths from_spot(depths seen, const tl_view *view) {
    const double nearest = (seen.middle - seen.spread) / (1 + view->spot_length);
    const double farthest = (seen.middle + seen.spread) / (1 - view->spot_length);
    return (depths){(farthest + nearest) / 2, (farthest - nearest) / 2};
}

/* Such a ray passes within sqrt(2) of the voxel's middle, and so within a bounded number of columns
 * and rows of where that is seen. */
static double rays_per_voxel(const tl_scene *scene, const tl_view *view, depths seen) {
    const double furthest[] = {
        fmaxf(scene->center_column, (float)scene->columns - scene->center_column),
        fmaxf(scene->center_row, (float)scene->rows - scene->center_row)};
    double lengths[3], count = 1;
    for (int i = 0; i < 3; i++)
        lengths[i] =
            tl_length((tl_vector){view->sight[i][0], view->sight[i][1], view->sight[i][2]});
    for (int i = 0; i < 2; i++)
        count *=
            1 + 2 * M_SQRT2 * (lengths[i] + furthest[i] * lengths[2]) / (seen.middle - seen.spread);
    return seen.middle > seen.spread ? count : INFINITY;
}

/* A bound on the slices that a ray crosses between two planes. Its run along the leading axis is
 * bounded below by its part along `ahead`, and its slope over that part is steepest at a corner. */
static double steepest_climb(const tl_project_problem *problem, const tl_view *view) {
    const float *ahead = view->ahead.direction;
    double steepest = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        const tl_line line = corner_ray(problem, view, corner);
        const double run = line.direction[0] * ahead[0] + line.direction[1] * ahead[1];
        const double rise = fabsf(line.direction[2]) * (fabsf(ahead[0]) + fabsf(ahead[1]));
        steepest = fmax(steepest, rise < run ? rise / run : 1);
    }
    return steepest;
}

static void choose_unit(tl_project_problem *problem) {
    const double aspect = tl_voxel_aspect(&problem->grid);
    double climb = 1; /* in voxels' widths */
    for (int i = 0; aspect > 1 && i < problem->view_count; i++)
        climb = fmax(climb, aspect * steepest_climb(problem, &problem->views[i]));
    const double square = (2 + climb * climb) / 3;
    problem->scene.unit_mm = (float)(problem->grid.voxel_mm * sqrt(square));
    problem->scene.level_square = (float)(1 / square);
    problem->scene.up_square = (float)(aspect * aspect / square);
}

static void judge_views(tl_project_problem *problem) {
    const tl_scene *scene = &problem->scene;
    problem->is_upright = scene->is_cone;
    problem->fewest_rows_per_slice = INFINITY;
    for (int i = 0; i < problem->view_count; i++) {
        const tl_view *view = &problem->views[i];
        const double falls = fabsf(view->down.direction[2]);
        const double drifts = fabsf(view->down.direction[0]) + fabsf(view->down.direction[1]);
        depths seen = flat_depths(scene, view);
        problem->surrounds_source |= scene->has_source && seen.middle <= seen.spread;
        problem->rays_per_voxel =
            fmax(problem->rays_per_voxel, rays_per_voxel(scene, view, from_spot(seen, view)));
        problem->is_upright &= drifts == 0 && !(view->axes & 4);
        if (scene->bend_rad > 0 && falls > 0)
            seen = from_spot(curved_depths(problem, view, drifts / falls), view);
        const double spacing = fmax(seen.middle - seen.spread, 0) * (falls - drifts);
        problem->rows_per_slice = fmax(problem->rows_per_slice,
                                       spacing > 0 && !(view->axes & 4) ? 1 / spacing : INFINITY);
        problem->fewest_rows_per_slice =
            fmin(problem->fewest_rows_per_slice, 1 / ((seen.middle + seen.spread) * falls));
        problem->drift = fmax(problem->drift, (seen.middle + seen.spread) * drifts);
    }
}

tl_status tl_project_problem_make(tl_project_problem *problem, const tl_ct_geometry *geometry,
                                  const tl_ct_grid *grid, tl_error *error) {
    const bool is_curved = geometry->detector == TL_DETECTOR_CURVED;
    const double bend_rad = is_curved ? geometry->pitch_mm / geometry->source_detector_mm : 0;
    *problem = (tl_project_problem){
        .scene = {.extents = {(int)grid->size, (int)grid->lines, (int)grid->slices},
                  .rows = (int)geometry->rows,
                  .columns = (int)geometry->columns,
                  .center_row = (float)geometry->center_row,
                  .center_column = (float)geometry->center_column,
                  .bend_rad = (float)bend_rad,
                  .has_source = geometry->beam != TL_BEAM_PARALLEL,
                  .is_cone = geometry->beam == TL_BEAM_CONE},
        .view_count = (int)geometry->views,
        .geometry = *geometry,
        .grid = *grid};
    if (fabs(log(tl_voxel_aspect(grid))) > log(MOST_ASPECT))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "slices are %g mm apart and voxels %g mm wide, but the projector takes no "
                       "ratio over %g",
                       grid->slice_spacing_mm, grid->voxel_mm, MOST_ASPECT);
    TL_TRY(TL_NEW(problem->columns, geometry->columns, "the detector's columns", error));
    for (int column = 0; column < geometry->columns; column++) {
        const double across = column - geometry->center_column;
        problem->columns[column] =
            (tl_column){(float)(is_curved ? sin(across * bend_rad) / bend_rad : across),
                        (float)cos(across * bend_rad)};
    }
    TL_TRY(TL_NEW(problem->views, geometry->views, "the views' rays", error));
    for (int i = 0; i < problem->view_count; i++) {
        problem->views[i] = make_view(problem, i);
        problem->views[i].axes = find_axes(problem, &problem->views[i]);
    }
    judge_views(problem);
    choose_unit(problem);
    return TL_OK;
}

void tl_project_problem_free(tl_project_problem *problem) {
    free(problem->views);
    free(problem->columns);
    problem->views = NULL;
    problem->columns = NULL;
}
