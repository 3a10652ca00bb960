/* Making a helical plan: the batch that fits, the kernels, and their memory. */
#include "ct/analytic/helix/plan.h"
#include "core/sizes.h"
#include "ct/analytic/filtering.h"
#include "ct/geometry/grid.h"

/* Each batch filters the views at its ends again, which so many slices outweigh. */
enum { GPU_BATCH = 512, CPU_BATCH = 256, SLICES_A_TILE = 16, INPUT_VIEWS = 64 };
/* The scan's tables: angles, order, depths. */
enum { VIEW_BYTES = 24 };

static int64_t floats_in(const tl_helix *plan, int buffer) {
    const tl_helix_scan *scan = &plan->scan;
    const int64_t frame = scan->geometry.rows * scan->geometry.columns;
    const bool is_staged = tl_runner_uses_staging(&plan->runner);
    const int64_t width = tl_max(scan->rebin.ray_count, plan->steps.columns.count);
    switch (buffer) {
    case TL_HELIX_FLAT:
    case TL_HELIX_DARK: return is_staged * frame;
    case TL_HELIX_INPUT: return is_staged * frame * plan->input_views;
    case TL_HELIX_INTEGRALS: return frame * plan->most_views;
    case TL_HELIX_EVEN_STEP:
    case TL_HELIX_ODD_STEP: return tl_times3(plan->steps.filter.views, scan->geometry.rows, width);
    case TL_HELIX_THIN_SLICES:
        return (scan->means.width > 0) * tl_times(scan->helix.slices, tl_grid_area(&scan->grid));
    case TL_HELIX_VOLUME: return is_staged * tl_times(plan->batch, tl_grid_area(&scan->grid));
    default: return 2;
    }
}

/* Sets the sizes of a batch, and gives the bytes of all but the back-projection kernel, and of
 * that. */
static tl_status size_batch(tl_helix *plan, int batch, int64_t bytes[2], tl_error *error) {
    tl_helix_scan *scan = &plan->scan;
    tl_helix_problem *helix = &scan->helix;
    const int slices = tl_most_fine_rows(&scan->means, batch);
    plan->batch = batch;
    plan->most_views = 1;
    for (int first = 0; first + slices <= helix->grid_slices; first++) {
        const tl_view_span measured = tl_helix_views_of(scan, first, slices);
        plan->most_views = (int)tl_max(plan->most_views, measured.end - measured.first);
    }
    plan->input_views = (int)tl_min(plan->most_views, INPUT_VIEWS);
    plan->steps.filter = tl_helix_filter_shape(scan, tl_helix_set_batch(scan, slices));
    bytes[0] = 4 * (int64_t)plan->steps.filter.views * plan->steps.filter.columns;
    bytes[1] = 0;
    for (int buffer = 0; buffer < TL_HELIX_BUFFERS; buffer++)
        bytes[0] += 4 * floats_in(plan, buffer);
    const tl_planner_options any = {.precision = plan->runner.planner.precision};
    TL_TRY(tl_add_kernel_bytes(&plan->runner, TL_OPERATION_REBIN, &scan->rebin, any, &bytes[0],
                               error));
    TL_TRY(tl_add_kernel_bytes(&plan->runner, TL_OPERATION_FILTER, &plan->steps.filter, any,
                               &bytes[0], error));
    return tl_add_kernel_bytes(&plan->runner, TL_OPERATION_HELIX, helix, plan->runner.planner,
                               &bytes[1], error);
}

static tl_status fit_batch(tl_helix *plan, int64_t most_slices, const tl_budget *limits,
                           int64_t bytes[2], tl_error *error) {
    const int tallest = tl_runner_is_on_host(&plan->runner) ? CPU_BATCH : GPU_BATCH;
    int slices = (int)tl_min(plan->scan.wanted.slices, most_slices ? most_slices : tallest);
    for (;;) {
        TL_TRY(size_batch(plan, slices, bytes, error));
        if (bytes[0] + bytes[1] <= limits->working_limit)
            return TL_OK;
        if (slices == 1)
            return tl_budget_refuse(limits, &plan->runner, bytes[0] + bytes[1], error);
        slices = (int)tl_round_up(slices / 2, slices > 2 * SLICES_A_TILE ? SLICES_A_TILE : 1);
    }
}

static tl_status open_steps(tl_helix *plan, const tl_fbp_options *options, tl_error *error) {
    tl_runner *runner = &plan->runner;
    tl_helix_steps *steps = &plan->steps;
    TL_TRY(tl_helix_design_filter(steps, &plan->scan, options, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_INTEGRALS, NULL, &plan->integrals, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_REBIN, &plan->scan.rebin, &plan->rebin, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_DECIMATE, &steps->columns, &plan->columns, error));
    if (steps->rows.count)
        TL_TRY(tl_runner_open(runner, TL_OPERATION_DECIMATE, &steps->rows, &plan->rows, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_FILTER, &steps->filter, &plan->filter, error));
    if (plan->scan.means.width > 0) {
        TL_TRY(tl_decimate_problem_make(&plan->means_problem, 1, &plan->scan.means, false, error));
        TL_TRY(tl_runner_open(runner, TL_OPERATION_DECIMATE, &plan->means_problem, &plan->means,
                              error));
    }
    for (int buffer = 0; buffer < TL_HELIX_BUFFERS; buffer++) {
        tl_array array;
        TL_TRY(
            tl_runner_array(runner, 1, (int64_t[]){floats_in(plan, buffer)}, false, &array, error));
        plan->buffers[buffer] = array.data;
    }
    return tl_pass_clock_open(&plan->clock, runner, error);
}

static tl_status expect_seen(const tl_helix_scan *scan, tl_error *error) {
    const tl_helix_problem *helix = &scan->helix;
    const tl_view_span seen = tl_span_of(helix->spans, 0, helix->grid_slices - 1);
    const double top_mm = tl_grid_z_mm(&scan->grid, 0), step_mm = scan->grid.slice_spacing_mm;
    if (helix->views < 3 || (seen.first < helix->views - 1 && seen.end > 1))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "no view sees the volume, whose center is at z = %.5g mm, as the source moves "
                   "from %.5g to %.5g mm; move the volume's center there",
                   scan->grid.center_z_mm, top_mm - step_mm * helix->depths[0],
                   top_mm - step_mm * helix->depths[tl_helix_depths(helix) - 1]);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_helix *plan = any_plan;
    const tl_fbp_request *wanted = any_request;
    const tl_fbp_options *options = &wanted->options;
    if (options->method != TL_FBP_DIRECT)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a helix has only the direct method");
    TL_TRY(tl_helix_scan_make(&plan->scan, wanted->geometry, wanted->grid, error));
    TL_TRY(expect_seen(&plan->scan, error));
    TL_TRY(tl_helix_design_rays(&plan->steps, &plan->scan, error));

    tl_budget limits;
    int64_t bytes[2];
    TL_TRY(tl_budget_of_tables(&limits, &plan->runner, options, &plan->scan.geometry,
                               VIEW_BYTES * plan->scan.geometry.views, error));
    TL_TRY(fit_batch(plan, options->max_batch_rows, &limits, bytes, error));
    TL_TRY(tl_helix_tune(plan, limits.working_limit - bytes[0], error));
    TL_TRY(open_steps(plan, options, error));

    plan->report = tl_fbp_report_default();
    plan->report.batch_rows = plan->batch;
    plan->report.filtered_columns = plan->scan.columns.count;
    return tl_budget_settle(&limits, &plan->runner,
                            bytes[0] + tl_instance_bytes(&plan->runner.instance), &plan->report,
                            error);
}

static void close_plan(void *any_plan) {
    tl_helix *plan = any_plan;
    tl_pass_clock_close(&plan->clock, &plan->runner);
    tl_instance_close(&plan->integrals);
    tl_instance_close(&plan->rebin);
    tl_instance_close(&plan->columns);
    tl_instance_close(&plan->rows);
    tl_instance_close(&plan->filter);
    tl_instance_close(&plan->means);
    tl_decimate_problem_free(&plan->means_problem);
    tl_helix_steps_free(&plan->steps);
    tl_helix_scan_free(&plan->scan);
}

static const tl_plan_recipe recipe = {sizeof(tl_helix), build, close_plan};

tl_status tl_helix_create(const tl_context *context, const tl_ct_geometry *geometry,
                          const tl_ct_grid *grid, const tl_fbp_options *options, tl_helix **plan,
                          tl_error *error) {
    return tl_filtering_plan_create(context, geometry, grid, options, &recipe, plan, error);
}

void tl_helix_destroy(tl_helix *plan) {
    tl_runner_destroy(plan, &recipe);
}
