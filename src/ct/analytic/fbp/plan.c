/* Making a filtered back-projection plan: the batch that fits, the kernels, and their memory. */
#include "ct/analytic/fbp/plan.h"
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"
#include "ct/analytic/fourier.h"
#include "ct/analytic/weights.h"
#include "ct/geometry/geometry.h"

/* The most slices that any kernel works on at once; larger batches gain nothing. */
enum { GPU_BATCH_ROWS = 128, CPU_BATCH_ROWS = 64, FEW_BATCH_ROWS = 16 };

/* Points the buffers into plan->memory, if that is allocated, and returns their size. */
static int64_t lay_out(tl_fbp *plan) {
    const tl_backproject_problem *problem = &plan->backproject_problem;
    const int64_t frame = 4 * (int64_t)problem->slices * plan->filter_problem.width;
    const int64_t sinograms = frame * problem->views;
    const int64_t volume = 4 * (int64_t)problem->slices * problem->lines * problem->size;
    int64_t used = 0;
    plan->repaired = tl_carve(plan->memory, &used, sizeof *plan->repaired);
    plan->filtered = tl_carve(plan->memory, &used, sinograms);
    if (tl_decimates(&plan->decimator))
        plan->decimated = tl_carve(plan->memory, &used,
                                   sinograms / plan->filter_problem.width * problem->columns);
    for (int i = 0; tl_runner_uses_staging(&plan->runner) && i < TL_COUNT(plan->slots); i++) {
        plan->slots[i].input = tl_carve(plan->memory, &used, sinograms);
        plan->slots[i].flat = tl_carve(plan->memory, &used, frame);
        plan->slots[i].dark = tl_carve(plan->memory, &used, frame);
        plan->slots[i].output = tl_carve(plan->memory, &used, tl_max(sinograms, volume));
    }
    return used;
}

static int64_t working_bytes(tl_fbp *plan) {
    return lay_out(plan) + tl_instance_bytes(&plan->filter) + plan->decimator.bytes +
           tl_instance_bytes(&plan->runner.instance);
}

static tl_status expect_fourier(const tl_fbp *plan, const tl_planner_options *planner,
                                tl_error *error) {
    const tl_backproject_problem *problem = &plan->backproject_problem;
    if (problem->geometry.beam != TL_BEAM_PARALLEL)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the Fourier method needs a parallel beam");
    if (planner->precision == TL_PRECISION_EXACT)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the Fourier method has no exact precision; use fast, or the method fbp");
    return TL_OK;
}

static tl_status design_merging(tl_fbp *plan, tl_error *error) {
    const tl_cone_problem cone = tl_fan_as_cone(&plan->backproject_problem);
    TL_TRY(tl_hierarchical_expect(&cone, error));
    plan->backproject_problem.merging = &plan->merging;
    return tl_merge_design_make(&plan->merging, &cone, error);
}

/* Halves the batch until the favorite kernel fits, and then lets the others challenge it. */
static tl_status choose_kernels(tl_fbp *plan, const tl_fbp_options *options,
                                const tl_budget *limits, tl_error *error) {
    tl_backproject_problem *problem = &plan->backproject_problem;
    tl_request filter = {plan->runner.device, TL_OPERATION_FILTER, &plan->filter_problem,
                         tl_planner_options_default()};
    const bool is_fourier = options->method == TL_FBP_FOURIER;
    tl_request backproject = {.device = plan->runner.device,
                              .operation = is_fourier         ? TL_OPERATION_FOURIER
                                           : problem->merging ? TL_OPERATION_MERGED_FAN
                                                              : TL_OPERATION_BACKPROJECT,
                              .problem = problem,
                              .options = plan->runner.planner};
    filter.options.precision = backproject.options.precision;
    if (is_fourier)
        TL_TRY(expect_fourier(plan, &backproject.options, error));

    const int most = options->method != TL_FBP_DIRECT      ? FEW_BATCH_ROWS
                     : tl_runner_is_on_host(&plan->runner) ? CPU_BATCH_ROWS
                                                           : GPU_BATCH_ROWS;
    int rows = (int)tl_min(problem->geometry.rows, most);
    if (options->max_batch_rows)
        rows = (int)tl_min(rows, options->max_batch_rows);
    tl_decision decision;
    for (;;) {
        plan->filter_problem.rows = problem->slices = rows;
        TL_TRY(tl_planner_estimate(&filter, &decision, error));
        plan->filter.kernel = decision.kernel;
        TL_TRY(tl_planner_estimate(&backproject, &decision, error));
        plan->runner.instance.kernel = decision.kernel;
        if (working_bytes(plan) <= limits->working_limit)
            break;
        if (rows == 1)
            return tl_budget_refuse(limits, &plan->runner, working_bytes(plan), error);
        rows = (int)tl_power_below(rows);
    }
    const int64_t spare =
        limits->working_limit - working_bytes(plan) + tl_instance_bytes(&plan->runner.instance);
    if (options->method !=
        TL_FBP_DIRECT) /* a device's kernels differ only in their vectors' width */
        plan->runner.planner.tuning = TL_TUNING_NEVER;
    plan->report.batch_rows = rows;
    return tl_fbp_tune(plan, backproject.operation, spare, error);
}

static tl_status allocate(tl_fbp *plan, const tl_budget *limits, tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, lay_out(plan), (void **)&plan->memory, error));
    lay_out(plan); /* now with addresses */
    TL_TRY(backend->fill(plan->repaired, 0, sizeof *plan->repaired, plan->runner.stream, error));
    TL_TRY(tl_instance_open(&plan->filter, plan->runner.stream, error));
    for (int i = 0; i < TL_COUNT(plan->slots); i++) {
        TL_TRY(backend->event_create(&plan->slots[i].started, error));
        TL_TRY(backend->event_create(&plan->slots[i].filtered, error));
        TL_TRY(backend->event_create(&plan->slots[i].finished, error));
    }
    return tl_budget_settle(limits, &plan->runner, working_bytes(plan), &plan->report, error);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_fbp *plan = any_plan;
    const tl_fbp_request *request = any_request;
    const tl_fbp_options wanted = request->options;
    tl_ct_geometry scan, wide;
    tl_ct_grid volume;
    tl_budget limits;
    plan->report = tl_fbp_report_default();
    TL_TRY(tl_geometry_adopt(&scan, request->geometry, error));
    if (scan.beam == TL_BEAM_CONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a cone beam needs tl_fdk_create()");
    TL_TRY(tl_grid_adopt(&volume, request->grid, &scan, error));
    if (wanted.method > TL_FBP_HIERARCHICAL)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the method is out of range");

    TL_TRY(tl_geometry_keep(&scan, &plan->angles_rad, error));
    TL_TRY(tl_widen(&scan, &wide, error));
    TL_TRY(tl_budget_make(&limits, &plan->runner, &wanted, &wide,
                          sizeof(double) + sizeof(tl_direction), error));
    plan->report.filtered_columns = wide.columns;
    const tl_ct_geometry coarse = tl_coarse_geometry(&wide, &volume);
    TL_TRY(tl_decimator_open(&plan->decimator, &plan->runner, &wide, &volume, false, error));
    TL_TRY(tl_backproject_problem_make(&plan->backproject_problem, &coarse, &volume, 1, error));
    plan->filter_problem = tl_filter_problem_shape(&scan, &wide, 1);
    plan->filter_problem.window_scale = (float)(coarse.pitch_mm / wide.pitch_mm);
    if (wanted.method == TL_FBP_FOURIER)
        plan->filter_problem.lift = tl_fourier_lift(&plan->backproject_problem);
    if (wanted.method == TL_FBP_HIERARCHICAL)
        TL_TRY(design_merging(plan, error));
    plan->filter = (tl_instance){.device = plan->runner.device, .problem = &plan->filter_problem};
    plan->runner.instance =
        (tl_instance){.device = plan->runner.device, .problem = &plan->backproject_problem};
    TL_TRY(choose_kernels(plan, &wanted, &limits, error));
    TL_TRY(tl_filter_problem_design(&plan->filter_problem, &scan, wanted.filter,
                                    wanted.object_width, error));
    if (wanted.method == TL_FBP_HIERARCHICAL)
        tl_hierarchical_sharpen(&plan->filter_problem);
    return allocate(plan, &limits, error);
}

static void close_plan(void *any_plan) {
    tl_fbp *plan = any_plan;
    const tl_backend *backend = plan->runner.device->backend;
    for (int i = 0; i < TL_COUNT(plan->slots); i++) {
        backend->event_destroy(plan->slots[i].started);
        backend->event_destroy(plan->slots[i].filtered);
        backend->event_destroy(plan->slots[i].finished);
    }
    tl_instance_close(&plan->filter);
    tl_decimator_close(&plan->decimator);
    backend->release(TL_MEMORY_DEVICE, plan->memory);
    tl_filter_problem_free(&plan->filter_problem);
    tl_backproject_problem_free(&plan->backproject_problem);
    tl_merge_design_free(&plan->merging);
    free(plan->angles_rad);
}

static const tl_plan_recipe recipe = {sizeof(tl_fbp), build, close_plan};

tl_status tl_fbp_create(const tl_context *context, const tl_ct_geometry *geometry,
                        const tl_ct_grid *grid, const tl_fbp_options *options, tl_fbp **plan,
                        tl_error *error) {
    return tl_filtering_plan_create(context, geometry, grid, options, &recipe, plan, error);
}

void tl_fbp_destroy(tl_fbp *plan) {
    tl_runner_destroy(plan, &recipe);
}
