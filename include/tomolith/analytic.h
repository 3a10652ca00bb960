/* Analytic reconstruction for any beam: the plan of fbp.h for a parallel or fan beam, and that of
 * fdk.h for a circular cone. Their rules hold here.
 *
 * A cone beam whose heights vary, or whose focal spot flies, gets weighted filtered back-projection
 * (Stierstorfer and others, 2004). A slab of such a helix is made from all rows of some views. It
 * needs an upright detector with the axis in its middle fifth, angles that run one way, a pitch of
 * up to 1.6 and at most four focal spots. Other helices fail with TL_ERROR_UNSUPPORTED. */
#ifndef TOMOLITH_ANALYTIC_H
#define TOMOLITH_ANALYTIC_H

#include <tomolith/fbp.h>

typedef struct tl_analytic tl_analytic;

/* The detector rows that the slices from `first_slice` are made from by direct back-projection.
 * `grid` may be NULL. */
TL_API tl_status tl_analytic_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                      int64_t first_slice, int64_t slices, int64_t *first_row,
                                      int64_t *rows, tl_error *error);

/* The same for any method. The hierarchical one needs about ten more on each side in a cone. */
TL_API tl_status tl_analytic_get_method_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                             tl_fbp_method method, int64_t first_slice,
                                             int64_t slices, int64_t *first_row, int64_t *rows,
                                             tl_error *error);

/* Likewise the views, which are all of them unless the scan is a helix. */
TL_API tl_status tl_analytic_get_views(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                       int64_t first_slice, int64_t slices, int64_t *first_view,
                                       int64_t *views, tl_error *error);

/* `grid` and `options` may be NULL. */
TL_API tl_status tl_analytic_create(const tl_context *context, const tl_ct_geometry *geometry,
                                    const tl_ct_grid *grid, const tl_fbp_options *options,
                                    tl_analytic **plan, tl_error *error);

/* Reconstructs the slices from `first_slice`. `samples` has all views of the rows from `first_row`,
 * which are those of tl_analytic_get_rows(); in cone beam there may be more. */
TL_API tl_status tl_analytic_run(tl_analytic *plan, const tl_ct_samples *samples, int64_t first_row,
                                 const tl_array *volume, int64_t first_slice, const tl_call *call,
                                 tl_error *error);

/* The same for `samples` that have the views from `first_view`, which include those of
 * tl_analytic_get_views(). */
TL_API tl_status tl_analytic_run_views(tl_analytic *plan, const tl_ct_samples *samples,
                                       int64_t first_view, int64_t first_row,
                                       const tl_array *volume, int64_t first_slice,
                                       const tl_call *call, tl_error *error);

/* The back-projection kernel. `basis`, how it was chosen, may be NULL. */
TL_API const tl_kernel_info *tl_analytic_kernel(const tl_analytic *plan, tl_basis *basis);

/* Waits for the plan's queued work. */
TL_API tl_status tl_analytic_get_report(tl_analytic *plan, tl_fbp_report *report, tl_error *error);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_analytic_destroy(tl_analytic *plan);

#endif
