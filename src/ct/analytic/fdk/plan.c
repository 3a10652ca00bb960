/* Making an FDK plan: the batch and the pass that fit, the kernels, and their memory. */
#include "ct/analytic/fdk/plan.h"
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"
#include "ct/analytic/filtering.h"

/* Each pass reads and writes the batch's slices once more, which so many views outweigh. */
enum { GPU_PASS_VIEWS = 192, CPU_PASS_VIEWS = 64, FEWEST_VIEWS = 4, SLICES_A_TILE = 32 };

static int64_t floats_in(const tl_fdk *plan, int buffer) {
    const tl_cone_problem *cone = &plan->scan.cone;
    const int64_t measured_columns = plan->scan.measured.columns;
    const int64_t frame = plan->most_rows.measured.count * measured_columns;
    const int64_t lines = (int64_t)cone->task_views * cone->rows;
    const bool is_staged = tl_runner_uses_staging(&plan->runner);
    const bool resamples = plan->scan.upright.resamples, decimates = tl_decimates(&plan->decimator);
    const int64_t part_views = cone->task_views / tl_cone_parts(cone);
    const int64_t real_lines = part_views * plan->most_rows.real.count;
    switch (buffer) {
    case TL_FDK_FLAT:
    case TL_FDK_DARK: return is_staged * frame;
    case TL_FDK_INPUT: return is_staged * frame * cone->task_views;
    case TL_FDK_INTEGRALS: return (resamples || decimates) * frame * part_views;
    case TL_FDK_FEWER_ROWS:
        return tl_decimates_twice(&plan->decimator) * real_lines * measured_columns;
    case TL_FDK_DECIMATED:
        return decimates * real_lines * tl_cone_parts(cone) * plan->scan.resample.real.columns;
    case TL_FDK_UPRIGHT:
        return resamples * part_views * cone->rows * plan->scan.upright.geometry.columns;
    case TL_FDK_FILTERED: return lines * cone->plane.columns;
    case TL_FDK_VOLUME:
        return is_staged * tl_times3(cone->plane.slices, cone->plane.lines, cone->plane.size);
    default: return 2;
    }
}

/* Sets the sizes of a task, and gives the bytes of all but the back-projection kernel, and of that.
 */
static tl_status size_tasks(tl_fdk *plan, int slices, int views, int64_t bytes[2],
                            tl_error *error) {
    tl_cone_problem *cone = &plan->scan.cone;
    const tl_slab_rows most = tl_most_rows(&plan->scan, slices);
    cone->plane.slices = slices;
    cone->task_views = views;
    plan->filter_problem.rows = cone->rows = most.upright.count;
    plan->most_rows = most;
    bytes[0] = plan->decimator.bytes;
    bytes[1] = 0;
    for (int buffer = 0; buffer < TL_FDK_BUFFERS; buffer++)
        bytes[0] += 4 * floats_in(plan, buffer);
    TL_TRY(tl_add_kernel_bytes(&plan->runner, TL_OPERATION_FILTER, &plan->filter_problem,
                               (tl_planner_options){.precision = plan->runner.planner.precision},
                               &bytes[0], error));
    return tl_add_kernel_bytes(&plan->runner, tl_fdk_operation(plan), cone, plan->runner.planner,
                               &bytes[1], error);
}

/* The most views in a pass. The hierarchical method takes as many as make one run of merged views.
 */
static int longest_pass(const tl_fdk *plan) {
    const tl_backproject_problem *plane = &plan->scan.cone.plane;
    const bool is_on_host = tl_runner_is_on_host(&plan->runner);
    if (!plane->merging)
        return is_on_host ? CPU_PASS_VIEWS : GPU_PASS_VIEWS;
    const double merged =
        (is_on_host ? TL_CPU_MERGED_VIEWS : TL_MOST_MERGED_VIEWS) - 2 * TL_MERGE_TAPS;
    return (int)fmin(merged / plane->merging->sizes.merged_per_view, plane->views);
}

/* Halves a batch, and keeps it to whole blocks or tiles while it is tall enough. */
static int lower_batch(const tl_backproject_problem *plane, int slices) {
    if (plane->merging)
        return (int)tl_round_up(slices / 2, slices > TL_MERGE_SIDE ? TL_MERGE_SIDE : 1);
    return (int)tl_round_up(slices / 2, slices > 2 * SLICES_A_TILE ? SLICES_A_TILE : 1);
}

/* Shortens the passes while they are long, then the batch, and then the passes again. */
static tl_status fit_tasks(tl_fdk *plan, int64_t most_slices, const tl_budget *limits,
                           int64_t bytes[2], tl_error *error) {
    const tl_backproject_problem *plane = &plan->scan.cone.plane;
    const int longest = longest_pass(plan);
    int slices = (int)tl_min(plane->grid.slices, most_slices ? most_slices : TL_CT_MAX_SIZE);
    int views = (int)tl_round_up(tl_ceil_div(plane->views, tl_ceil_div(plane->views, longest)), 4);
    for (;;) {
        TL_TRY(size_tasks(plan, slices, views, bytes, error));
        if (bytes[0] + bytes[1] <= limits->working_limit)
            return TL_OK;
        if (slices == 1 && views == FEWEST_VIEWS)
            return tl_budget_refuse(limits, &plan->runner, bytes[0] + bytes[1], error);
        if (slices == 1 || views > longest / 3)
            views = (int)tl_max(views / 8 * 4, FEWEST_VIEWS);
        else
            slices = lower_batch(plane, slices);
    }
}

static tl_status open_stages(tl_fdk *plan, const tl_fbp_options *options, tl_error *error) {
    tl_runner *runner = &plan->runner;
    const tl_cone_scan *scan = &plan->scan;
    tl_filter_problem *filter = &plan->filter_problem;
    TL_TRY(tl_filter_problem_design(filter, &scan->upright.geometry, options->filter,
                                    options->object_width, error));
    if (scan->cone.plane.merging)
        tl_hierarchical_sharpen(filter);
    /* The filter is made for the mean distance of the source. */
    const int in_view = filter->is_separable ? 1 : filter->columns;
    float *weight = filter->weights + (filter->is_separable ? filter->columns : 0);
    for (int view = 0; scan->vectors && view < filter->views; view++)
        for (int column = 0; column < in_view; column++)
            *weight++ *= (float)(scan->upright.geometry.source_axis_mm /
                                 hypot(scan->cone.sources[view].x, scan->cone.sources[view].y));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_FILTER, filter, &plan->filter, error));
    if (scan->upright.resamples || tl_decimates(&plan->decimator))
        TL_TRY(tl_runner_open(runner, TL_OPERATION_INTEGRALS, NULL, &plan->integrals, error));
    if (scan->upright.resamples)
        TL_TRY(
            tl_runner_open(runner, TL_OPERATION_RESAMPLE, &scan->resample, &plan->resample, error));
    for (int buffer = 0; buffer < TL_FDK_BUFFERS; buffer++) {
        tl_array array;
        TL_TRY(
            tl_runner_array(runner, 1, (int64_t[]){floats_in(plan, buffer)}, false, &array, error));
        plan->buffers[buffer] = array.data;
    }
    return tl_pass_clock_open(&plan->clock, runner, error);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_fdk *plan = any_plan;
    const tl_fbp_request *wanted = any_request;
    const tl_fbp_options *options = &wanted->options;
    TL_TRY(tl_cone_scan_make(&plan->scan, wanted->geometry, wanted->grid, error));
    TL_TRY(tl_cone_scan_use(&plan->scan, options->method, error));
    if (options->method == TL_FBP_HIERARCHICAL) {
        TL_TRY(tl_merge_design_make(&plan->merging, &plan->scan.cone, error));
        plan->scan.cone.plane.merging = &plan->merging;
        plan->runner.planner.tuning = TL_TUNING_NEVER; /* of those that serve, one is far ahead */
    }
    const tl_ct_geometry *wide = &plan->scan.cone.plane.geometry;
    plan->filter_problem = tl_filter_problem_shape(&plan->scan.upright.geometry, wide, 1);
    TL_TRY(tl_decimator_open(&plan->decimator, &plan->runner, &plan->scan.measured,
                             &plan->scan.cone.plane.grid, false, error));
    tl_ct_coverage coverage = tl_ct_coverage_default();
    TL_TRY(tl_ct_get_coverage(wanted->geometry, &coverage, error));

    tl_budget limits;
    int64_t bytes[2];
    TL_TRY(tl_budget_make(&limits, &plan->runner, options, wide, 192, error));
    TL_TRY(fit_tasks(plan, options->max_batch_rows, &limits, bytes, error));
    TL_TRY(tl_fdk_tune(plan, limits.working_limit - bytes[0], error));
    TL_TRY(open_stages(plan, options, error));

    const int64_t working = bytes[0] + tl_instance_bytes(&plan->runner.instance);
    plan->report = tl_fbp_report_default();
    plan->report.batch_rows = plan->scan.cone.plane.slices;
    plan->report.filtered_columns = coverage.field_columns;
    return tl_budget_settle(&limits, &plan->runner, working, &plan->report, error);
}

static void close_plan(void *any_plan) {
    tl_fdk *plan = any_plan;
    tl_pass_clock_close(&plan->clock, &plan->runner);
    tl_instance_close(&plan->integrals);
    tl_instance_close(&plan->resample);
    tl_decimator_close(&plan->decimator);
    tl_instance_close(&plan->filter);
    tl_filter_problem_free(&plan->filter_problem);
    tl_merge_design_free(&plan->merging);
    tl_cone_scan_free(&plan->scan);
}

static const tl_plan_recipe recipe = {sizeof(tl_fdk), build, close_plan};

tl_status tl_fdk_create(const tl_context *context, const tl_ct_geometry *geometry,
                        const tl_ct_grid *grid, const tl_fbp_options *options, tl_fdk **plan,
                        tl_error *error) {
    return tl_filtering_plan_create(context, geometry, grid, options, &recipe, plan, error);
}

void tl_fdk_destroy(tl_fdk *plan) {
    tl_runner_destroy(plan, &recipe);
}
