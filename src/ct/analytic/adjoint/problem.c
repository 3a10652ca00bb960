/* The tables of the splat operation. */
#include "core/sizes.h"
#include "ct/analytic/adjoint/operations.h"
#include "ct/geometry/geometry.h"

static tl_edge edge_at(const tl_ct_geometry *geometry, int column) {
    if (geometry->beam == TL_BEAM_PARALLEL)
        return (tl_edge){1, (float)(column - geometry->center_column)};
    const double angle = fmin(fmax(tl_fan_angle(geometry, column), -M_PI_2), M_PI_2);
    return (tl_edge){(float)cos(angle), (float)sin(angle)};
}

tl_status tl_splat_problem_make(tl_splat_problem *problem, const tl_ct_geometry *geometry,
                                const tl_ct_grid *grid, tl_error *error) {
    *problem = (tl_splat_problem){.is_cone = geometry->beam == TL_BEAM_CONE};
    TL_TRY(tl_backproject_problem_make(&problem->plane, geometry, grid, (int)grid->slices, error));
    if (problem->is_cone) {
        const double rows_per_mm = tl_ct_magnification(geometry) / geometry->row_pitch_mm;
        const double top_mm = tl_grid_z_mm(grid, 0);
        problem->center_row = (float)geometry->center_row;
        problem->top = (float)(-top_mm * rows_per_mm);
        problem->drop = (float)(grid->slice_spacing_mm * rows_per_mm);
    }
    TL_TRY(TL_NEW(problem->edges, geometry->columns + 2, "the columns' rays", error));
    for (int column = -1; column <= geometry->columns; column++)
        problem->edges[column + 1] = edge_at(geometry, column);
    return TL_OK;
}

void tl_splat_problem_free(tl_splat_problem *problem) {
    tl_backproject_problem_free(&problem->plane);
    free(problem->edges);
    problem->edges = NULL;
}
