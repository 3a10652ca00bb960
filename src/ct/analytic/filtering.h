/* What the plans of FBP, FDK and their transpose share: their request and their memory budget. */
#ifndef TL_CT_ANALYTIC_FILTERING_H
#define TL_CT_ANALYTIC_FILTERING_H

#include "core/runner.h"
#include <tomolith/fbp.h>

/* What the `build` of such a plan is given. The object's width is never 0. */
typedef struct tl_fbp_request {
    const tl_ct_geometry *geometry;
    const tl_ct_grid *grid;
    tl_fbp_options options;
} tl_fbp_request;

/* tl_runner_create() with such a request. */
tl_status tl_filtering_plan_create(const tl_context *context, const tl_ct_geometry *geometry,
                                   const tl_ct_grid *grid, const tl_fbp_options *options,
                                   const tl_plan_recipe *recipe, void *place_for_plan,
                                   tl_error *error);

typedef struct tl_budget {
    int64_t table_bytes;   /* on the host, whatever the device */
    int64_t piece_bytes;   /* of a staging buffer; 0 if there is none */
    int64_t working_limit; /* for buffers and kernels, on the device */
} tl_budget;

/* `wide` is the geometry of the filtered rows, and the plan has tables of `view_bytes` a view
 * besides the filter's. */
tl_status tl_budget_make(tl_budget *budget, const tl_runner *runner, const tl_fbp_options *options,
                         const tl_ct_geometry *wide, int64_t view_bytes, tl_error *error);

/* The same for a plan whose tables take so many bytes in all. */
tl_status tl_budget_of_tables(tl_budget *budget, const tl_runner *runner,
                              const tl_fbp_options *options, const tl_ct_geometry *wide,
                              int64_t table_bytes, tl_error *error);

/* Adds the memory of the kernel that has the best estimate for a problem. */
tl_status tl_add_kernel_bytes(const tl_runner *runner, const char *operation, const void *problem,
                              tl_planner_options options, int64_t *bytes, tl_error *error);

/* The error for a plan whose smallest batch takes `working_bytes`. */
tl_status tl_budget_refuse(const tl_budget *budget, const tl_runner *runner, int64_t working_bytes,
                           tl_error *error);

/* Opens the staging buffers, if there are to be any, and puts what the plan holds in its report. */
tl_status tl_budget_settle(const tl_budget *budget, tl_runner *runner, int64_t working_bytes,
                           tl_fbp_report *report, tl_error *error);

/* Counts memory on the plan's device. */
void tl_report_add_bytes(const tl_runner *runner, int64_t bytes, tl_fbp_report *report);

/* Fail unless the slices, or those of a run's volume, are some of the grid's. */
tl_status tl_expect_slices(const tl_ct_grid *grid, int64_t first_slice, int64_t slices,
                           tl_error *error);
tl_status tl_expect_slab(const tl_ct_grid *grid, const tl_array *volume, int64_t first_slice,
                         tl_error *error);

#endif
