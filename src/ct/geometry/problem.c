/* Reducing a geometry and a grid to what back-projection kernels need. */
#include "core/sizes.h"
#include "ct/geometry/geometry.h"

/* The steepest slope of column against position within `reach` source distances of the axis, over
 * the slope at the axis. It is found on the circle at that distance. */
static double steepest_slope(const tl_ct_geometry *geometry, double reach) {
    enum { STEPS = 512 };
    if (geometry->beam == TL_BEAM_PARALLEL)
        return 1;
    double steepest = 0;
    for (int step = 0; step <= STEPS; step++) {
        const double along = 1 - reach * cos(M_PI * step / STEPS);
        const double distance = hypot(along, reach * sin(M_PI * step / STEPS));
        steepest =
            fmax(steepest, geometry->detector == TL_DETECTOR_CURVED ? 1 / distance
                                                                    : distance / (along * along));
    }
    return 1.001 * steepest;
}

static tl_ray_model choose_model(const tl_ct_geometry *geometry, double reach) {
    if (geometry->beam == TL_BEAM_PARALLEL)
        return TL_RAYS_PARALLEL;
    const double scale = geometry->source_detector_mm / geometry->pitch_mm;
    if (reach > 1 - 2 * TL_NEAR_SOURCE || scale * reach / (1 - reach) > TL_MAX_REACH_COLUMNS)
        return TL_RAYS_GENERAL;
    if (geometry->detector == TL_DETECTOR_FLAT)
        return TL_RAYS_FLAT;
    const double edge_rad = tl_half_fan(geometry) + 1 / scale;
    return edge_rad < asin(TL_CURVED_MAX_SINE) ? TL_RAYS_CURVED : TL_RAYS_GENERAL;
}

tl_status tl_backproject_problem_make(tl_backproject_problem *problem,
                                      const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                      int slices, tl_error *error) {
    const bool is_fan = geometry->beam != TL_BEAM_PARALLEL;
    const double center = floor(geometry->center_column);
    const double reach = is_fan ? tl_grid_reach_mm(grid) / geometry->source_axis_mm : 0;
    *problem = (tl_backproject_problem){
        .views = (int)geometry->views,
        .columns = (int)geometry->columns,
        .size = (int)grid->size,
        .lines = (int)grid->lines,
        .slices = slices,
        .model = choose_model(geometry, reach),
        .rays = {.left =
                     (float)(grid->center_x_mm / grid->voxel_mm - 0.5 * (double)(grid->size - 1)),
                 .top =
                     (float)(grid->center_y_mm / grid->voxel_mm + 0.5 * (double)(grid->lines - 1)),
                 .scale = (float)(geometry->source_detector_mm / geometry->pitch_mm),
                 .center_fraction = (float)(geometry->center_column - center),
                 .center_column = (int)center,
                 .is_curved = geometry->detector == TL_DETECTOR_CURVED},
        .columns_per_voxel = grid->voxel_mm * tl_ct_magnification(geometry) / geometry->pitch_mm,
        .geometry = *geometry,
        .grid = *grid,
    };
    if (problem->model != TL_RAYS_GENERAL)
        problem->columns_per_voxel *= steepest_slope(geometry, reach);
    TL_TRY(TL_NEW(problem->directions, geometry->views, "the views' directions", error));
    const double unit = grid->voxel_mm / (is_fan ? geometry->source_axis_mm : geometry->pitch_mm);
    for (int view = 0; view < problem->views; view++)
        problem->directions[view] = (tl_direction){(float)(unit * cos(geometry->angles_rad[view])),
                                                   (float)(unit * sin(geometry->angles_rad[view]))};
    return TL_OK;
}

void tl_backproject_problem_free(tl_backproject_problem *problem) {
    free(problem->directions);
    problem->directions = NULL;
}
