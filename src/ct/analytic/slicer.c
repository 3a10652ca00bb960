/* The plan that averages the rows of a parallel or fan beam into slices. */
#include "core/sizes.h"
#include "ct/analytic/decimation.h"
#include "ct/geometry/geometry.h"
#include <inttypes.h>
#include <tomolith/slicer.h>

typedef struct design {
    tl_decimation means;
    int64_t views, columns;
} design;

struct tl_slicer {
    tl_runner runner;
    design shape;
    tl_decimate_problem problem;
};

static tl_status design_for(design *made, const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                            tl_error *error) {
    tl_ct_geometry scan;
    tl_ct_grid volume;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    if (scan.beam == TL_BEAM_CONE)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "a cone beam needs no slicer, as its plans take any slice spacing and thickness");
    TL_TRY(tl_grid_resolve(&volume, grid, &scan, error));
    volume.slice_spacing_mm = tl_slice_spacing_mm(&scan, &volume);
    const double row_mm = scan.row_pitch_mm / tl_ct_magnification(&scan);
    *made = (design){tl_slice_means(scan.rows, row_mm, &volume), scan.views, scan.columns};
    return TL_OK;
}

static tl_status find_rows(const design *shape, int64_t first_slice, int64_t slices, tl_rows *rows,
                           tl_error *error) {
    if (first_slice < 0 || slices < 1 || slices > shape->means.coarse - first_slice)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " slices from slice %" PRId64
                       " do not lie within the grid's %" PRId64,
                       slices, first_slice, shape->means.coarse);
    *rows = tl_fine_rows(&shape->means, (tl_rows){(int)first_slice, (int)slices});
    return TL_OK;
}

tl_status tl_slicer_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                             int64_t first_slice, int64_t slices, int64_t *first_row, int64_t *rows,
                             tl_error *error) {
    design shape;
    tl_rows needed;
    if (!first_row || !rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a place for the rows is NULL");
    TL_TRY(design_for(&shape, geometry, grid, error));
    TL_TRY(find_rows(&shape, first_slice, slices, &needed, error));
    *first_row = needed.first;
    *rows = needed.count;
    return TL_OK;
}

static tl_status build(void *any_plan, const void *wanted, tl_error *error) {
    tl_slicer *plan = any_plan;
    const design *shape = wanted;
    plan->shape = *shape;
    TL_TRY(tl_decimate_problem_make(&plan->problem, 1, &shape->means, false, error));
    TL_TRY(tl_runner_open(&plan->runner, TL_OPERATION_DECIMATE, &plan->problem,
                          &plan->runner.instance, error));
    const int64_t elements[] = {tl_times3(shape->views, shape->means.fine, shape->columns),
                                tl_times3(shape->views, shape->means.coarse, shape->columns)};
    return tl_runner_reserve(&plan->runner, elements, 2, error);
}

static void close_plan(void *any_plan) {
    tl_decimate_problem_free(&((tl_slicer *)any_plan)->problem);
}

static const tl_plan_recipe recipe = {sizeof(tl_slicer), build, close_plan};

tl_status tl_slicer_create(const tl_context *context, const tl_ct_geometry *geometry,
                           const tl_ct_grid *grid, const tl_plan_options *options, tl_slicer **plan,
                           tl_error *error) {
    design shape;
    if (plan)
        *plan = NULL;
    TL_TRY(design_for(&shape, geometry, grid, error));
    return tl_runner_create(context, options, &recipe, &shape, plan, error);
}

static tl_status work(void *any_plan, const tl_array_call *array_call, tl_error *error) {
    const tl_instance *instance = &((tl_slicer *)any_plan)->runner.instance;
    tl_decimate_task task = *(const tl_decimate_task *)array_call->detail;
    task.from = array_call->arrays[0];
    task.to = array_call->arrays[1];
    return instance->kernel->run(instance, &task, array_call->scope.stream, error);
}

tl_status tl_slicer_run(tl_slicer *plan, const tl_array *integrals, int64_t first_row,
                        const tl_array *sinograms, int64_t first_slice, const tl_call *call,
                        tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const int64_t shape[] = {plan->shape.views, -1, plan->shape.columns};
    const tl_decimate_task task = {.from_first = (int)first_row, .to_first = (int)first_slice};
    tl_array_call array_call = {.work = work, .detail = &task};
    tl_rows needed;
    TL_TRY(tl_array_call_add(&array_call, integrals, "integrals", 3, shape, false, error));
    TL_TRY(tl_array_call_add(&array_call, sinograms, "sinograms", 3, shape, true, error));
    TL_TRY(find_rows(&plan->shape, first_slice, sinograms->shape[1], &needed, error));
    const int64_t given = integrals->shape[1], end = needed.first + needed.count;
    if (first_row < 0 || first_row > needed.first || first_row + given < end ||
        first_row + given > plan->shape.means.fine)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the integrals have %" PRId64 " rows from row %" PRId64 ", but must lie on "
                       "the detector and include rows %d to %" PRId64,
                       given, first_row, needed.first, end - 1);
    return tl_runner_call(&plan->runner, &array_call, call, error);
}

const tl_kernel_info *tl_slicer_kernel(const tl_slicer *plan, tl_basis *basis) {
    return tl_runner_kernel(&plan->runner, basis);
}

void tl_slicer_destroy(tl_slicer *plan) {
    tl_runner_destroy(plan, &recipe);
}
