/* Validated geometry, and the quantities that follow from it. */
#ifndef TL_CT_GEOMETRY_GEOMETRY_H
#define TL_CT_GEOMETRY_GEOMETRY_H

#include "ct/geometry/frames.h"
#include "ct/geometry/grid.h"
#include "ct/operations.h"

/* Positions are float32 in the kernels: further out, their rounding would pass the margin of the
 * windows that GPU kernels stage. */
enum { TL_MAX_REACH_COLUMNS = 1 << 17 };

/* Validate the caller's struct and copy it, with the defaults filled in. */
tl_status tl_geometry_adopt(tl_ct_geometry *mine, const tl_ct_geometry *callers, tl_error *error);
tl_status tl_grid_resolve(tl_ct_grid *mine, const tl_ct_grid *callers,
                          const tl_ct_geometry *geometry, tl_error *error);
/* Likewise, for a plan that in parallel and fan beam has a slice for each row. */
tl_status tl_grid_adopt(tl_ct_grid *mine, const tl_ct_grid *callers, const tl_ct_geometry *geometry,
                        tl_error *error);

/* Points the geometry at a copy of its lists. The caller frees `*copy`. */
tl_status tl_geometry_keep(tl_ct_geometry *geometry, double **copy, tl_error *error);

bool tl_heights_vary(const tl_ct_geometry *geometry);
/* As tl_ct_coverage.helical. */
bool tl_is_helical(const tl_ct_geometry *geometry);
/* If all views have the same height, moves that to z = 0 and the grid with it. */
void tl_lower_circle(tl_ct_geometry *geometry, tl_ct_grid *grid);

/* The larger magnitude of the fan angles of the first and the last column. */
double tl_half_fan(const tl_ct_geometry *geometry);

/* The problem borrows the geometry's angles. Free it whether or not this succeeds. */
tl_status tl_backproject_problem_make(tl_backproject_problem *problem,
                                      const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                      int slices, tl_error *error);
void tl_backproject_problem_free(tl_backproject_problem *problem);

#endif
