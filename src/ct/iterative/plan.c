/* Making a solver's plan: its buffers, and the plans and kernels that it runs on. */
#include "ct/iterative/plan.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/filter_design.h"

enum { USUAL_ITERATIONS = 20 }; /* with a prior, which stops long before its limit */

static tl_status allocate(tl_solver *plan, tl_error *error) {
    tl_runner *runner = &plan->runner;
    for (int i = 0; i < TL_BUFFERS; i++) {
        const tl_array shaped = plan->buffers[i];
        if (shaped.shape[0])
            TL_TRY(tl_runner_array(runner, 3, shaped.shape, false, &plan->buffers[i], error));
    }
    plan->numbers = plan->buffers[TL_BUFFER_NUMBERS].data;
    const int64_t *wanted = plan->region.shape, rows = plan->needs.batch_rows;
    const int64_t frame = rows * plan->region.scan.columns;
    const int64_t volume = (plan->is_cone ? wanted[0] : rows) * wanted[1] * wanted[2];
    return tl_runner_reserve(runner, (int64_t[]){frame, frame, volume}, 3, error);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_solver *plan = any_plan;
    tl_runner *runner = &plan->runner;
    const tl_solver_request *wanted = any_request;
    TL_TRY(tl_solver_design(plan, wanted, error));
    TL_TRY(tl_solver_expect_room(plan, runner->device, error));
    runner->options.device_arrays_only = plan->options.device_arrays_only;

    tl_ct_geometry batch = plan->region.scan;
    batch.rows = plan->needs.batch_rows;
    const tl_plan_options pair = {sizeof pair, &runner->planner, true,
                                  (plan->prior ? USUAL_ITERATIONS : plan->scheme->iterations) *
                                      tl_ceil_div(plan->needs.rows, batch.rows)};
    TL_TRY(tl_projector_create(wanted->context, &batch, &plan->region.grid, &pair, &plan->projector,
                               error));
    TL_TRY(allocate(plan, error));
    TL_TRY(tl_start_plan(plan, wanted->context, &batch, error));
    TL_TRY(tl_vectors_open(&plan->vectors, runner, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_INTEGRALS, NULL, &plan->integrals, error));
    if (plan->prior) {
        TL_TRY(tl_runner_open(runner, TL_OPERATION_DESCENT, NULL, &plan->descent, error));
        TL_TRY(tl_runner_open(runner, TL_OPERATION_MULTIPLIERS, NULL, &plan->multipliers, error));
        TL_TRY(tl_preconditioner_plan(plan, error));
    }
    if (plan->region.means.width > 0) {
        TL_TRY(
            tl_decimate_problem_make(&plan->means_problem, 1, &plan->region.means, false, error));
        TL_TRY(tl_runner_open(runner, TL_OPERATION_DECIMATE, &plan->means_problem, &plan->means,
                              error));
    }
    plan->report = tl_solver_report_default();
    tl_projector_kernel(plan->projector, &runner->basis);
    if (runner->basis == TL_BASIS_PINNED &&
        !(plan->options.planner && plan->options.planner->kernel))
        runner->basis = TL_BASIS_ESTIMATED;
    plan->report.start = plan->options.start;
    plan->report.subsets = plan->options.subsets;
    return TL_OK;
}

static void close_plan(void *any_plan) {
    tl_solver *plan = any_plan;
    tl_projector_destroy(plan->projector);
    tl_analytic_destroy(plan->start);
    tl_vectors_close(&plan->vectors);
    tl_instance_close(&plan->integrals);
    tl_instance_close(&plan->descent);
    tl_instance_close(&plan->multipliers);
    tl_instance_close(&plan->filter);
    tl_filter_problem_free(&plan->filter_problem);
    tl_instance_close(&plan->means);
    tl_decimate_problem_free(&plan->means_problem);
    free(plan->region.placements);
}

static const tl_plan_recipe recipe = {sizeof(tl_solver), build, close_plan};

tl_status tl_solver_create(const tl_context *context, const tl_ct_geometry *geometry,
                           const tl_ct_grid *grid, const tl_solver_options *options,
                           tl_solver **plan, tl_error *error) {
    return tl_runner_create(context, NULL, &recipe,
                            &(tl_solver_request){context, geometry, grid, options}, plan, error);
}

const tl_kernel_info *tl_solver_kernel(const tl_solver *plan, tl_basis *basis) {
    if (plan && basis)
        *basis = plan->runner.basis;
    return plan ? tl_projector_kernel(plan->projector, NULL) : NULL;
}

tl_status tl_solver_get_report(const tl_solver *plan, tl_solver_report *report, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    return TL_HAND_BACK(tl_solver_report, report, &plan->report, error);
}

void tl_solver_destroy(tl_solver *plan) {
    tl_runner_destroy(plan, &recipe);
}
