/* The choice between FBP, FDK and a helix's weighted FBP, which the geometry decides. */
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/fdk/geometry.h"
#include "ct/analytic/helix/plan.h"
#include <tomolith/analytic.h>
#include <tomolith/fdk.h>

/* One of the three is set. */
struct tl_analytic {
    tl_fbp *fbp;
    tl_fdk *fdk;
    tl_helix *helix;
};

typedef enum orbit { PLANE, CIRCLE, HELIX } orbit;

/* A geometry that is not valid gets a plan that says so. */
static orbit orbit_of(const tl_ct_geometry *geometry, tl_ct_geometry *own) {
    if (TL_ADOPT(tl_ct_geometry, own, geometry, NULL) != TL_OK || own->beam != TL_BEAM_CONE)
        return PLANE;
    return tl_is_helix(own) ? HELIX : CIRCLE;
}

tl_status tl_analytic_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                               int64_t first_slice, int64_t slices, int64_t *first_row,
                               int64_t *rows, tl_error *error) {
    return tl_analytic_get_method_rows(geometry, grid, TL_FBP_DIRECT, first_slice, slices,
                                       first_row, rows, error);
}

tl_status tl_analytic_get_method_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                      tl_fbp_method method, int64_t first_slice, int64_t slices,
                                      int64_t *first_row, int64_t *rows, tl_error *error) {
    tl_ct_geometry own;
    const orbit kind = orbit_of(geometry, &own);
    if (kind == CIRCLE)
        return tl_cone_get_rows(geometry, grid, method, first_slice, slices, first_row, rows,
                                error);
    if (!geometry || !first_row || !rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the geometry or a place for the rows is NULL");
    *first_row = kind == HELIX ? 0 : first_slice;
    *rows = kind == HELIX ? own.rows : slices;
    return TL_OK;
}

tl_status tl_analytic_get_views(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                int64_t first_slice, int64_t slices, int64_t *first_view,
                                int64_t *views, tl_error *error) {
    tl_ct_geometry own;
    if (!geometry || !first_view || !views)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the geometry or a place for the views is NULL");
    if (orbit_of(geometry, &own) == HELIX)
        return tl_helix_get_views(geometry, grid, first_slice, slices, first_view, views, error);
    TL_TRY(TL_ADOPT(tl_ct_geometry, &own, geometry, error));
    *first_view = 0;
    *views = own.views;
    return TL_OK;
}

tl_status tl_analytic_create(const tl_context *context, const tl_ct_geometry *geometry,
                             const tl_ct_grid *grid, const tl_fbp_options *options,
                             tl_analytic **plan, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the place for the plan is NULL");
    TL_TRY(TL_NEW(*plan, 1, "a plan", error));
    const orbit kind = orbit_of(geometry, &(tl_ct_geometry){0});
    const tl_status status =
        kind == HELIX    ? tl_helix_create(context, geometry, grid, options, &(*plan)->helix, error)
        : kind == CIRCLE ? tl_fdk_create(context, geometry, grid, options, &(*plan)->fdk, error)
                         : tl_fbp_create(context, geometry, grid, options, &(*plan)->fbp, error);
    if (status != TL_OK) {
        free(*plan);
        *plan = NULL;
    }
    return status;
}

tl_status tl_analytic_run_views(tl_analytic *plan, const tl_ct_samples *samples, int64_t first_view,
                                int64_t first_row, const tl_array *volume, int64_t first_slice,
                                const tl_call *call, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    if (plan->helix ? first_row != 0 : first_view != 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "this plan needs all the %s, from the first",
                       plan->helix ? "rows" : "views");
    return plan->helix
               ? tl_helix_run(plan->helix, samples, first_view, volume, first_slice, call, error)
           : plan->fdk ? tl_fdk_run(plan->fdk, samples, first_row, volume, first_slice, call, error)
                       : tl_fbp_run(plan->fbp, samples, volume, call, error);
}

tl_status tl_analytic_run(tl_analytic *plan, const tl_ct_samples *samples, int64_t first_row,
                          const tl_array *volume, int64_t first_slice, const tl_call *call,
                          tl_error *error) {
    return tl_analytic_run_views(plan, samples, 0, first_row, volume, first_slice, call, error);
}

const tl_kernel_info *tl_analytic_kernel(const tl_analytic *plan, tl_basis *basis) {
    return !plan         ? NULL
           : plan->helix ? tl_runner_kernel(&plan->helix->runner, basis)
           : plan->fdk   ? tl_fdk_kernel(plan->fdk, basis)
                         : tl_fbp_kernel(plan->fbp, basis);
}

tl_status tl_analytic_get_report(tl_analytic *plan, tl_fbp_report *report, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    return plan->helix ? tl_helix_get_report(plan->helix, report, error)
           : plan->fdk ? tl_fdk_get_report(plan->fdk, report, error)
                       : tl_fbp_get_report(plan->fbp, report, error);
}

void tl_analytic_destroy(tl_analytic *plan) {
    if (!plan)
        return;
    tl_fbp_destroy(plan->fbp);
    tl_fdk_destroy(plan->fdk);
    tl_helix_destroy(plan->helix);
    free(plan);
}
