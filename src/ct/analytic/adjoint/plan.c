/* Plans for the transpose of filtered back-projection: splat, convolve and fold, in passes over the
 * views. A helix has its own steps, in helix.c.
 *
 * For coarse voxels, FBP decimates after its filter and FDK before. The transpose of that therefore
 * comes after the splat in FBP, and after the fold in FDK. */
#include "core/array.h"
#include "core/sizes.h"
#include "ct/analytic/adjoint/helix.h"
#include "ct/analytic/adjoint/operations.h"
#include "ct/analytic/decimation.h"
#include "ct/analytic/filter_design.h"
#include "ct/analytic/filtering.h"
#include "ct/analytic/weights.h"
#include "ct/geometry/geometry.h"
#include <inttypes.h>
#include <tomolith/fbp_adjoint.h>

/* The size of a pass. Its views are even, so that the filter pairs them alike in any case. */
enum { GPU_PASS_SAMPLES = 1 << 25, CPU_VIEWS_A_THREAD = 8 };

struct tl_fbp_adjoint {
    tl_runner runner; /* its instance splats */
    bool is_helix;
    tl_helix_transpose helix;
    double *angles_rad;
    tl_splat_problem splat_problem;
    tl_filter_problem forward;
    tl_filter_transpose filter;
    tl_decimator decimator;
    bool is_cone;
    int64_t voxels[3], samples[3]; /* the shapes of the volume and of the measured views */
    tl_array splatted, coarse, between;
};

static int views_a_pass(const tl_fbp_adjoint *plan) {
    const tl_filter_problem *forward = &plan->forward;
    const int64_t widest = tl_max(tl_convolved_width(forward), plan->samples[2]);
    return (int)tl_min(forward->views,
                       tl_runner_is_on_host(&plan->runner)
                           ? (int64_t)CPU_VIEWS_A_THREAD * plan->runner.device->info.threads
                           : GPU_PASS_SAMPLES / forward->rows / widest / 2 * 2 + 2);
}

static tl_status open_stages(tl_fbp_adjoint *plan, tl_error *error) {
    tl_runner *runner = &plan->runner;
    const tl_filter_problem *pass = &plan->filter.convolution;
    TL_TRY(
        tl_filter_transpose_open(&plan->filter, runner, &plan->forward, views_a_pass(plan), error));
    const int64_t splatted[] = {pass->views, pass->rows, pass->columns};
    TL_TRY(tl_runner_array(runner, 3, splatted, false, &plan->splatted, error));
    const int64_t coarse_columns =
        plan->is_cone ? plan->forward.columns : plan->splat_problem.plane.columns;
    if (tl_decimates(&plan->decimator))
        TL_TRY(tl_runner_array(runner, 3, (int64_t[]){pass->views, pass->rows, coarse_columns},
                               false, &plan->coarse, error));
    if (tl_decimates_twice(&plan->decimator))
        TL_TRY(tl_runner_array(runner, 3, (int64_t[]){pass->views, pass->rows, plan->samples[2]},
                               false, &plan->between, error));
    return tl_runner_open(runner, TL_OPERATION_SPLAT, &plan->splat_problem, &runner->instance,
                          error);
}

static tl_status design_stages(tl_fbp_adjoint *plan, const tl_ct_geometry *scan,
                               const tl_ct_grid *grid, const tl_fbp_options *options,
                               tl_error *error) {
    const bool is_cone = scan->beam == TL_BEAM_CONE;
    const tl_ct_geometry filtered = is_cone ? tl_coarse_geometry(scan, grid) : *scan;
    tl_ct_geometry wide;
    TL_TRY(tl_widen(&filtered, &wide, error));
    const tl_ct_geometry splatted = is_cone ? wide : tl_coarse_geometry(&wide, grid);
    TL_TRY(tl_decimator_open(&plan->decimator, &plan->runner, is_cone ? scan : &wide, grid, true,
                             error));
    TL_TRY(tl_splat_problem_make(&plan->splat_problem, &splatted, grid, error));
    plan->forward = tl_filter_problem_shape(&filtered, &wide, (int)filtered.rows);
    plan->forward.window_scale = (float)(splatted.pitch_mm / filtered.pitch_mm);
    return tl_filter_problem_design(&plan->forward, &filtered, options->filter,
                                    options->object_width, error);
}

static tl_status open_circle(tl_fbp_adjoint *plan, tl_ct_geometry scan, tl_ct_grid grid,
                             const tl_fbp_options *options, tl_error *error) {
    tl_lower_circle(&scan, &grid);
    if (tl_views_differ(&scan) || scan.yaw_rad != 0 || scan.tilt_rad != 0 || scan.lean_rad != 0)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "FDK has a transpose only for an upright detector on a circle: no yaw, "
                       "tilt, lean, vectors or shifts of the source");
    TL_TRY(tl_geometry_keep(&scan, &plan->angles_rad, error));
    TL_TRY(design_stages(plan, &scan, &grid, options, error));
    return open_stages(plan, error);
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_fbp_adjoint *plan = any_plan;
    const tl_fbp_request *wanted = any_request;
    tl_ct_geometry scan;
    tl_ct_grid grid;
    if (wanted->options.method != TL_FBP_DIRECT)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "only the direct method has a transpose");
    plan->runner.planner.precision = TL_PRECISION_EXACT;
    TL_TRY(tl_geometry_adopt(&scan, wanted->geometry, error));
    TL_TRY(tl_grid_adopt(&grid, wanted->grid, &scan, error));
    plan->is_cone = scan.beam == TL_BEAM_CONE;
    plan->is_helix = tl_is_helix(&scan);
    memcpy(plan->voxels, (int64_t[]){grid.slices, grid.lines, grid.size}, sizeof plan->voxels);
    memcpy(plan->samples, (int64_t[]){scan.views, scan.rows, scan.columns}, sizeof plan->samples);
    TL_TRY(plan->is_helix ? tl_helix_transpose_open(&plan->helix, &plan->runner, wanted, error)
                          : open_circle(plan, scan, grid, &wanted->options, error));
    return tl_runner_reserve(&plan->runner,
                             (int64_t[]){tl_times3(grid.slices, grid.lines, grid.size),
                                         tl_times3(scan.views, scan.rows, scan.columns)},
                             2, error);
}

static void close_plan(void *any_plan) {
    tl_fbp_adjoint *plan = any_plan;
    tl_helix_transpose_close(&plan->helix);
    tl_filter_transpose_close(&plan->filter);
    tl_decimator_close(&plan->decimator);
    tl_splat_problem_free(&plan->splat_problem);
    tl_filter_problem_free(&plan->forward);
    free(plan->angles_rad);
}

static const tl_plan_recipe recipe = {sizeof(tl_fbp_adjoint), build, close_plan};

tl_status tl_fbp_adjoint_create(const tl_context *context, const tl_ct_geometry *geometry,
                                const tl_ct_grid *grid, const tl_fbp_options *options,
                                tl_fbp_adjoint **plan, tl_error *error) {
    return tl_filtering_plan_create(context, geometry, grid, options, &recipe, plan, error);
}

static tl_status run_pass(tl_fbp_adjoint *plan, const tl_array_call *array_call, int first,
                          int count, tl_error *error) {
    const tl_instance *splat = &plan->runner.instance;
    const tl_decimator *decimator = &plan->decimator;
    tl_stream *stream = array_call->scope.stream;
    const bool is_cone = plan->is_cone;
    const bool after_splat = tl_decimates(decimator) && !is_cone,
               after_fold = tl_decimates(decimator) && is_cone;
    const tl_array output = tl_array_range(&array_call->arrays[1], 0, first, count);
    const int64_t rows = is_cone ? plan->forward.rows : output.shape[1];
    const tl_array coarse =
        tl_array_3d(plan->coarse.data, TL_F32, count, rows, plan->coarse.shape[2]);
    const tl_array filtered =
        tl_array_3d(plan->splatted.data, TL_F32, count, rows, plan->forward.width);
    const tl_splat_task scatter = {array_call->arrays[0], after_splat ? coarse : filtered, first,
                                   first > 0};
    const tl_decimate_task spread = {coarse, .to = is_cone ? output : filtered};
    TL_TRY(splat->kernel->run(splat, &scatter, stream, error));
    if (after_splat)
        TL_TRY(tl_decimator_run(decimator, spread, NULL, stream, error));
    TL_TRY(tl_filter_transpose_run(&plan->filter, &filtered, after_fold ? &coarse : &output, first,
                                   stream, error));
    return after_fold ? tl_decimator_run(decimator, spread, plan->between.data, stream, error)
                      : TL_OK;
}

static tl_status work(void *any_plan, const tl_array_call *array_call, tl_error *error) {
    tl_fbp_adjoint *plan = any_plan;
    if (plan->is_helix)
        return tl_helix_transpose_run(&plan->helix, array_call, error);
    const int views = plan->forward.views;
    for (int first = 0, count; first < views; first += count) {
        count = (int)tl_min(plan->filter.convolution.views, views - first);
        TL_TRY(run_pass(plan, array_call, first, count, error));
        TL_TRY(
            tl_progress_tell(&array_call->scope.progress, (double)(first + count) / views, error));
    }
    return TL_OK;
}

tl_status tl_fbp_adjoint_run(tl_fbp_adjoint *plan, const tl_array *volume,
                             const tl_array *projections, const tl_call *call, tl_error *error) {
    if (!plan)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the plan is NULL");
    const int64_t *voxels = plan->voxels, *samples = plan->samples;
    tl_array_call array_call = {.work = work};
    TL_TRY(tl_array_call_add(&array_call, volume, "volume", 3,
                             (int64_t[]){plan->is_cone ? voxels[0] : -1, voxels[1], voxels[2]},
                             false, error));
    if (volume->shape[0] > voxels[0])
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " slices are more than the plan's %" PRId64, volume->shape[0],
                       voxels[0]);
    const int64_t rows = plan->is_cone ? samples[1] : volume->shape[0];
    TL_TRY(tl_array_call_add(&array_call, projections, "projections", 3,
                             (int64_t[]){samples[0], rows, samples[2]}, true, error));
    return tl_runner_call(&plan->runner, &array_call, call, error);
}

void tl_fbp_adjoint_destroy(tl_fbp_adjoint *plan) {
    tl_runner_destroy(plan, &recipe);
}
