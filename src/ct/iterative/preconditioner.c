/* The preconditioner of regularized.c: a filter along the rows that about inverts 1 + step *
 * subsets * AA', for one subset's A.
 *
 * At a high frequency, a view overlaps with no other. At a low one it overlaps with its
 * neighbors, and at 0 with all views. So the filter is a ramp that levels off at both ends. */
#include "ct/analytic/filter_design.h"
#include "ct/iterative/step_length.h"

/* The model has rays along the grid's axes. Diagonal ones are longer and weigh more. */
static const double HEADROOM = 1.6;

tl_filter_problem tl_preconditioner_shape(const tl_solver *plan, int64_t rows) {
    tl_ct_geometry subset = plan->region.scan;
    subset.views = tl_ceil_div(subset.views, plan->options.subsets);
    tl_filter_problem problem = tl_filter_problem_shape(&subset, &subset, (int)rows);
    problem.pad = 0;
    return problem;
}

static void design_response(const tl_solver *plan, double range_rad, tl_filter_problem *problem) {
    const tl_region *region = &plan->region;
    const double pixel_mm = region->scan.pitch_mm / tl_ct_magnification(&region->scan);
    const double voxels = (double)tl_max(region->grid.size, region->grid.lines);
    const double columns = voxels * region->grid.voxel_mm / pixel_mm;
    const double views = fmax(region->views_of_a_voxel / (double)plan->options.subsets, 1);
    const double alone = fmax(pixel_mm / region->grid.voxel_mm, 1);
    for (int bin = 0; bin < problem->length; bin++) {
        const double frequency = (double)tl_min(bin, problem->length - bin) / problem->length;
        const double share = alone / views + 1 / hypot(1, range_rad * frequency * columns);
        problem->response[bin] =
            (float)(1 / (1 + HEADROOM * TL_USUAL_STEP_LENGTH * voxels * share) / problem->length);
    }
}

tl_status tl_preconditioner_plan(tl_solver *plan, tl_error *error) {
    tl_filter_problem *problem = &plan->filter_problem;
    tl_ct_coverage coverage = tl_ct_coverage_default();
    TL_TRY(tl_ct_get_coverage(&plan->region.scan, &coverage, error));
    *problem = tl_preconditioner_shape(plan, plan->needs.batch_rows);
    const int64_t samples = (int64_t)problem->views * problem->columns;
    TL_TRY(TL_NEW(problem->weights, samples, "the filter", error));
    TL_TRY(TL_NEW(problem->taper, 1, "the filter", error));
    TL_TRY(TL_NEW(problem->response, problem->length, "the filter", error));
    for (int64_t i = 0; i < samples; i++)
        problem->weights[i] = 1;
    design_response(plan, coverage.circular ? fmin(coverage.range_rad, M_PI) : M_PI, problem);
    return tl_runner_open(&plan->runner, TL_OPERATION_FILTER, problem, &plan->filter, error);
}

tl_status tl_precondition(tl_solve *run, tl_array misfit, tl_array filtered, tl_error *error) {
    const tl_instance *filter = &run->plan->filter;
    const tl_filter_task task = {{sizeof task.samples, misfit, .hardening = {0, 1}},
                                 filtered,
                                 .repaired = &run->plan->numbers->repaired};
    return filter->kernel->run(filter, &task, run->scope.stream, error);
}
