/* Plans for forward projection and its adjoint. */
#include "core/array.h"
#include "core/runner.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"
#include "ct/projector/operation.h"
#include <inttypes.h>

struct tl_projector {
    tl_runner runner;
    tl_project_problem problem;
    double *placement; /* a copy of the angles or the vectors */
};

typedef struct request {
    const tl_ct_geometry *geometry;
    const tl_ct_grid *grid;
} request;

typedef struct trial {
    tl_projector *plan;
    tl_project_problem piece;
    tl_project_task task;
} trial;

/* Kernels are timed on the middle of the volume. A cone beam takes the middle views, which see that
 * also on a helix, and the adjoint, in which its kernels differ most. */
static tl_status prepare(void *user, const tl_kernel *favorite, const void **problem,
                         const void **task, tl_error *error) {
    (void)favorite;
    trial *made = user;
    tl_runner *runner = &made->plan->runner;
    tl_project_problem *piece = &made->piece;
    tl_scene *scene = &piece->scene;
    const bool is_cpu = tl_runner_is_on_host(runner);
    const int most[] = {is_cpu ? 256 : 512, is_cpu ? 256 : 512, is_cpu ? 32 : 128};
    for (int axis = 0; axis < 3; axis++)
        scene->extents[axis] = (int)tl_min(scene->extents[axis], most[axis]);
    if (!scene->is_cone)
        scene->rows = scene->extents[2];
    const int64_t fitting = (is_cpu ? TL_MIB : 32 * TL_MIB) / scene->rows / scene->columns;
    piece->view_count = (int)tl_min(piece->view_count, tl_min(fitting + 1, is_cpu ? 32 : 512));
    piece->views += scene->is_cone ? (made->plan->problem.view_count - piece->view_count) / 2 : 0;
    made->task.is_adjoint = scene->is_cone;
    const int64_t volume[] = {scene->extents[2], scene->extents[1], scene->extents[0]};
    const int64_t scan[] = {piece->view_count, scene->rows, scene->columns};
    made->task.views = (tl_view_range){0, piece->view_count, 1};
    *problem = piece;
    *task = &made->task;
    TL_TRY(tl_runner_array(runner, 3, volume, !scene->is_cone, &made->task.volume, error));
    return tl_runner_array(runner, 3, scan, scene->is_cone, &made->task.projections, error);
}

static tl_status tune(tl_projector *plan, tl_error *error) {
    const tl_project_problem *problem = &plan->problem;
    char class[128];
    snprintf(class, sizeof class, "beam %d, upright %d, size %d, slices %d, columns %d",
             (int)problem->geometry.beam, problem->is_upright,
             tl_size_class(sqrt((double)tl_grid_area(&problem->grid))),
             tl_size_class((double)problem->grid.slices), tl_size_class(problem->scene.columns));
    trial made = {plan, .piece = *problem};
    return tl_runner_plan(&plan->runner, TL_OPERATION_PROJECT, problem,
                          (tl_trial){class, 1, .prepare = prepare, .user = &made}, error);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_projector *plan = any_plan;
    const request *wanted = any_request;
    tl_ct_geometry scan;
    tl_ct_grid grid;
    if (!wanted->geometry)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the geometry is NULL");
    TL_TRY(tl_geometry_adopt(&scan, wanted->geometry, error));
    TL_TRY(tl_grid_adopt(&grid, wanted->grid, &scan, error));
    TL_TRY(tl_geometry_keep(&scan, &plan->placement, error));
    TL_TRY(tl_project_problem_make(&plan->problem, &scan, &grid, error));
    TL_TRY(tune(plan, error));
    const int64_t elements[] = {tl_times3(grid.slices, grid.lines, grid.size),
                                tl_times3(scan.views, scan.rows, scan.columns)};
    return tl_runner_reserve(&plan->runner, elements, 2, error);
}

static void close_plan(void *any_plan) {
    tl_projector *plan = any_plan;
    tl_project_problem_free(&plan->problem);
    free(plan->placement);
}

static const tl_plan_recipe recipe = {sizeof(tl_projector), build, close_plan};

tl_status tl_projector_create(const tl_context *context, const tl_ct_geometry *geometry,
                              const tl_ct_grid *grid, const tl_plan_options *options,
                              tl_projector **plan, tl_error *error) {
    return tl_runner_create(context, options, &recipe, &(request){geometry, grid}, plan, error);
}

static tl_status work(void *any_plan, const tl_array_call *array_call, tl_error *error) {
    tl_projector *plan = any_plan;
    const tl_instance *instance = &plan->runner.instance;
    tl_project_task task = *(const tl_project_task *)array_call->detail;
    task.volume = array_call->arrays[0];
    task.projections = array_call->arrays[1];
    task.progress = array_call->scope.progress;
    const bool is_whole = task.views.count == plan->problem.view_count &&
                          task.volume.shape[0] == plan->problem.scene.extents[2];
    if (is_whole && tl_runner_is_due_for_timing(&plan->runner))
        tune(plan, NULL);
    TL_TRY(instance->kernel->run(instance, &task, array_call->scope.stream, error));
    return tl_progress_tell(&task.progress, 1, error);
}

static tl_status adopt_views(tl_view_range *mine, const tl_view_range *given, int64_t all,
                             tl_error *error) {
    *mine = given ? *given : (tl_view_range){0, all, 1};
    if (mine->first < 0 || mine->first >= all || mine->count < 1 || mine->step < 1 ||
        mine->first + tl_times(mine->count - 1, mine->step) >= all)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " views from %" PRId64 " in steps of %" PRId64
                       " are no range among the scan's %" PRId64,
                       mine->count, mine->first, mine->step, all);
    if (mine->count == 1)
        mine->step = 1;
    return TL_OK;
}

static tl_status apply(tl_projector *plan, bool is_adjoint, const tl_array *volume,
                       const tl_view_range *views, const tl_array *projections, const tl_call *call,
                       tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const tl_scene *scene = &plan->problem.scene;
    tl_project_task task = {.is_adjoint = is_adjoint};
    tl_array_call array_call = {.work = work, .detail = &task};
    TL_TRY(adopt_views(&task.views, views, plan->problem.view_count, error));
    const int64_t grid[] = {scene->is_cone ? scene->extents[2] : -1, scene->extents[1],
                            scene->extents[0]};
    TL_TRY(tl_array_call_add(&array_call, volume, "volume", 3, grid, is_adjoint, error));
    if (volume->shape[0] > scene->extents[2])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the volume has %" PRId64 " slices, but the plan is for up to %d",
                       volume->shape[0], scene->extents[2]);
    const int64_t scan[] = {task.views.count, scene->is_cone ? scene->rows : volume->shape[0],
                            scene->columns};
    TL_TRY(tl_array_call_add(&array_call, projections, "projections", 3, scan, !is_adjoint, error));
    return tl_runner_call(&plan->runner, &array_call, call, error);
}

tl_status tl_projector_forward(tl_projector *plan, const tl_array *volume,
                               const tl_view_range *views, const tl_array *projections,
                               const tl_call *call, tl_error *error) {
    return apply(plan, false, volume, views, projections, call, error);
}

tl_status tl_projector_adjoint(tl_projector *plan, const tl_array *projections,
                               const tl_view_range *views, const tl_array *volume,
                               const tl_call *call, tl_error *error) {
    return apply(plan, true, volume, views, projections, call, error);
}

const tl_kernel_info *tl_projector_kernel(const tl_projector *plan, tl_basis *basis) {
    return tl_runner_kernel(&plan->runner, basis);
}

void tl_projector_destroy(tl_projector *plan) {
    tl_runner_destroy(plan, &recipe);
}
