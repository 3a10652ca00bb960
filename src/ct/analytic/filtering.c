/* The request and the memory budget of a plan that filters and back-projects. */
#include "ct/analytic/filtering.h"
#include "core/array.h"
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"
#include <inttypes.h>

static const int64_t SMALLEST_PIECE = 65536;
static const double USUAL_OBJECT_WIDTH = 2;

tl_status tl_filtering_plan_create(const tl_context *context, const tl_ct_geometry *geometry,
                                   const tl_ct_grid *grid, const tl_fbp_options *options,
                                   const tl_plan_recipe *recipe, void *place_for_plan,
                                   tl_error *error) {
    tl_fbp_request wanted = {geometry, .grid = grid};
    if (place_for_plan)
        memset(place_for_plan, 0, sizeof(void *));
    TL_TRY(TL_ADOPT(tl_fbp_options, &wanted.options, options, error));
    if (wanted.options.object_width == 0)
        wanted.options.object_width = USUAL_OBJECT_WIDTH;
    /* Timing the kernels later takes memory beside the plan's, which a limit does not allow. */
    const bool has_limit = wanted.options.host_bytes || wanted.options.device_bytes;
    const tl_plan_options common = {sizeof common, wanted.options.planner,
                                    .device_arrays_only = wanted.options.device_arrays_only,
                                    .expected_runs = has_limit};
    return tl_runner_create(context, &common, recipe, &wanted, place_for_plan, error);
}

static tl_status too_small(const char *kind, int64_t needed, int64_t allowed, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_MEMORY,
                   "working on one slice takes %.1f MiB of %s memory, and %.1f MiB are available",
                   (double)needed / TL_MIB, kind, (double)allowed / TL_MIB);
}

tl_status tl_budget_make(tl_budget *budget, const tl_runner *runner, const tl_fbp_options *options,
                         const tl_ct_geometry *wide, int64_t view_bytes, tl_error *error) {
    return tl_budget_of_tables(budget, runner, options, wide,
                               tl_filter_problem_bytes(wide) + wide->views * view_bytes, error);
}

tl_status tl_budget_of_tables(tl_budget *budget, const tl_runner *runner,
                              const tl_fbp_options *options, const tl_ct_geometry *wide,
                              int64_t table_bytes, tl_error *error) {
    if (options->host_bytes < 0 || options->device_bytes < 0 || options->max_batch_rows < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a limit on memory or rows is negative");
    const int64_t host = options->host_bytes ? options->host_bytes : TL_TOO_LARGE;
    budget->table_bytes = table_bytes;
    const int64_t rest = host - budget->table_bytes;
    const int64_t samples = tl_times3(wide->views, wide->rows, wide->columns);
    const int64_t piece = tl_min(tl_runner_piece_bytes(&samples, 1), rest / TL_STAGING_PIECES);
    budget->piece_bytes =
        tl_runner_uses_staging(runner) ? tl_max(piece / 256 * 256, SMALLEST_PIECE) : 0;
    const int64_t fixed = budget->table_bytes + TL_STAGING_PIECES * budget->piece_bytes;
    if (fixed > host && !tl_runner_is_on_host(runner))
        return too_small("host", fixed, host, error);
    const int64_t usable = tl_device_usable_bytes(runner->device);
    budget->working_limit = tl_runner_is_on_host(runner) ? tl_min(rest, usable)
                            : options->device_bytes      ? options->device_bytes
                                                         : usable;
    return TL_OK;
}

tl_status tl_add_kernel_bytes(const tl_runner *runner, const char *operation, const void *problem,
                              tl_planner_options options, int64_t *bytes, tl_error *error) {
    const tl_request wanted = {runner->device, operation, problem, options};
    tl_decision decision;
    TL_TRY(tl_planner_estimate(&wanted, &decision, error));
    *bytes += tl_instance_bytes(&(tl_instance){decision.kernel, wanted.device, .problem = problem});
    return TL_OK;
}

tl_status tl_budget_refuse(const tl_budget *budget, const tl_runner *runner, int64_t working_bytes,
                           tl_error *error) {
    const bool is_on_host = tl_runner_is_on_host(runner);
    const int64_t tables = is_on_host ? budget->table_bytes : 0;
    return too_small(is_on_host ? "host" : "GPU", working_bytes + tables,
                     budget->working_limit + tables, error);
}

void tl_report_add_bytes(const tl_runner *runner, int64_t bytes, tl_fbp_report *report) {
    *(tl_runner_is_on_host(runner) ? &report->host_bytes : &report->device_bytes) += bytes;
}

tl_status tl_budget_settle(const tl_budget *budget, tl_runner *runner, int64_t working_bytes,
                           tl_fbp_report *report, tl_error *error) {
    report->host_bytes = budget->table_bytes + TL_STAGING_PIECES * budget->piece_bytes;
    tl_report_add_bytes(runner, working_bytes, report);
    return budget->piece_bytes
               ? tl_staging_open(&runner->staging, runner->device, budget->piece_bytes, error)
               : TL_OK;
}

tl_status tl_expect_slices(const tl_ct_grid *grid, int64_t first_slice, int64_t slices,
                           tl_error *error) {
    if (first_slice >= 0 && slices >= 1 && first_slice <= grid->slices - slices)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%" PRId64 " slices from slice %" PRId64
                   " do not lie within the grid's %" PRId64,
                   slices, first_slice, grid->slices);
}

tl_status tl_expect_slab(const tl_ct_grid *grid, const tl_array *volume, int64_t first_slice,
                         tl_error *error) {
    TL_TRY(tl_array_expect(volume, "volume", 3, (int64_t[]){-1, grid->lines, grid->size}, error));
    TL_TRY(tl_array_expect_output(volume, "volume", error));
    return tl_expect_slices(grid, first_slice, volume->shape[0], error);
}
