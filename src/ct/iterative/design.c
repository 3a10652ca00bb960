/* Designing a solver's plan: its defaults, the memory that it needs, and the batch that fits. */
#include "core/context.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/filtering.h"
#include "ct/iterative/prior.h"
#include "ct/projector/operation.h"
#include <inttypes.h>

enum { CPU_BATCH = 32, WATCHED_LINES = 128, VIEWS_A_SUBSET = 8, MOST_SUBSETS = 32 };
/* A subset has at least so many of the views that see a voxel. Smaller ones take more steps. */
enum { VIEWS_WITH_A_PRIOR = 45, MOST_SUBSETS_WITH_A_PRIOR = 8 };
/* Allowances for tables and small workspaces, and for the staging buffers. */
static const int64_t SMALL_BYTES = 4 * TL_MIB, RING_BYTES = 32 * TL_MIB;

static const tl_scheme *const schemes[] = {&tl_sirt_scheme,        &tl_sart_scheme,
                                           &tl_cgls_scheme,        &tl_mlem_scheme,
                                           &tl_regularized_scheme, &tl_regularized_scheme};

static const tl_prior *prior_for(const tl_solver_options *options) {
    if (options->method != TL_SOLVER_TV && options->method != TL_SOLVER_MBIR)
        return NULL;
    return options->takes_denoiser ? &tl_denoiser_prior : &tl_gradient_prior;
}

static tl_status adopt_options(tl_solver_options *mine, const tl_solver_options *callers,
                               tl_error *error) {
    TL_TRY(TL_ADOPT(tl_solver_options, mine, callers, error));
    if (mine->method > TL_SOLVER_MBIR || mine->start > TL_START_VOLUME ||
        mine->weighting > TL_WEIGHTING_COUNTS)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the method, the start or the weighting is out of range");
    if (mine->host_bytes < 0 || mine->device_bytes < 0 || mine->max_batch_rows < 0 ||
        mine->slices_above < 0 || mine->slices_below < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a limit on memory or rows, or a number of slices, is negative");
    if (mine->object_width != 0 && !(mine->object_width >= 1 && isfinite(mine->object_width)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the object's width is %g detectors, but must be at least 1",
                       mine->object_width);
    const bool has_prior = prior_for(mine);
    if (mine->subsets > 1 && mine->method != TL_SOLVER_SART && !has_prior)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only SART, TV and MBIR take subsets");
    if (mine->across_slices && !has_prior)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only TV and MBIR act across slices");
    if (mine->takes_denoiser && mine->method != TL_SOLVER_MBIR)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "only MBIR takes a denoiser");
    return TL_OK;
}

/* Fills in the defaults that depend on the scan. */
static tl_status settle_options(tl_solver *plan, tl_error *error) {
    tl_solver_options *options = &plan->options;
    const int64_t views = plan->region.scan.views;
    tl_ct_coverage coverage = tl_ct_coverage_default();
    if (options->subsets < 0 || options->subsets > plan->region.all_views)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%" PRId64 " views cannot make %" PRId64 " subsets", plan->region.all_views,
                       options->subsets);
    if (options->subsets == 0 && options->method == TL_SOLVER_SART)
        options->subsets = tl_min(views / VIEWS_A_SUBSET, MOST_SUBSETS);
    if (options->subsets == 0 && plan->prior)
        options->subsets = tl_min((int64_t)plan->region.views_of_a_voxel / VIEWS_WITH_A_PRIOR,
                                  MOST_SUBSETS_WITH_A_PRIOR);
    options->subsets = tl_max(1, tl_min(options->subsets, views));
    TL_TRY(tl_ct_get_coverage(&plan->region.scan, &coverage, error));
    if (options->start == TL_START_AUTO) {
        const bool gains = plan->prior || plan->region.scan.beam == TL_BEAM_CONE;
        options->start = gains && coverage.circular ? TL_START_FBP : TL_START_ZERO;
        options->filter = TL_FILTER_HANN;
    }
    if (options->start == TL_START_FBP && !coverage.circular)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "a start from FBP needs a source that circles the z axis; start from zero");
    return TL_OK;
}

/* Finds the projector pair with the best estimate, and the memory of the plan's kernels. */
static tl_status estimate_kernels(const tl_solver *plan, int64_t rows, const char **name,
                                  int64_t *bytes, tl_error *error) {
    const tl_device *device = plan->runner.device;
    const tl_filter_problem filter = tl_preconditioner_shape(plan, rows);
    tl_ct_geometry batch = plan->region.scan;
    tl_ct_grid grid = plan->region.grid;
    tl_project_problem problem = {0};
    tl_decision decision;
    tl_status status;
    batch.rows = rows;
    grid.slices = plan->is_cone ? grid.slices : rows;
    TL_STEP(tl_project_problem_make(&problem, &batch, &grid, error));
    TL_STEP(tl_planner_estimate(
        &(tl_request){device, TL_OPERATION_PROJECT, &problem, plan->runner.planner}, &decision,
        error));
    *name = decision.kernel->info.name;
    *bytes = tl_instance_bytes(&(tl_instance){decision.kernel, device, .problem = &problem});
    if (plan->prior)
        status = tl_add_kernel_bytes(&plan->runner, TL_OPERATION_FILTER, &filter,
                                     tl_planner_options_default(), bytes, error);
done:
    tl_project_problem_free(&problem);
    return status;
}

/* Sets the shapes of the buffers for a batch of so many rows, and what the plan then needs. FBP is
 * allowed two copies of its input. */
static void lay_out(tl_solver *plan, const tl_device *device, int64_t rows, int64_t for_kernels) {
    const tl_ct_geometry *scan = &plan->region.scan;
    const tl_ct_grid *grid = &plan->region.grid;
    const int64_t size = grid->size, lines = grid->lines;
    const int64_t slices = plan->is_cone ? grid->slices : rows;
    const bool filters = plan->options.start == TL_START_FBP;
    const bool has_weights = tl_solver_has_weights(plan);
    const bool is_wide = plan->region.object_mm > 0;
    const int64_t two_subsets =
        plan->prior ? 2 * tl_ceil_div(scan->views, plan->options.subsets) : 0;
    int64_t shapes[TL_BUFFERS][3] = {
        [TL_BUFFER_X] = {slices, lines, size},
        [TL_BUFFER_BACK] = {slices, lines, size},
        [TL_BUFFER_VOLUME] = {slices, lines, size},
        [TL_BUFFER_PULL] = {slices, lines, size},
        [TL_BUFFER_WATCHED] = {2 * (plan->is_cone ? tl_region_wanted_slices(&plan->region) : rows),
                               lines / (1 + lines / WATCHED_LINES), size},
        [TL_BUFFER_MULTIPLIERS] = {(plan->is_whole ? 3 : 2) * slices, lines, size},
        [TL_BUFFER_WEIGHTS] = {scan->views, rows, scan->columns},
        [TL_BUFFER_DATA] = {scan->views, rows, scan->columns},
        [TL_BUFFER_MISFIT] = {tl_max(scan->views, two_subsets), rows, scan->columns},
        [TL_BUFFER_RAYS] = {scan->views, rows, scan->columns},
        [TL_BUFFER_VOXEL_WEIGHTS] = {plan->is_cone || has_weights ? slices : 1, lines, size},
        [TL_BUFFER_RAY_WEIGHTS] = {scan->views, plan->is_cone ? rows : 1, scan->columns},
        [TL_BUFFER_RADII] = {1, lines, size},
        [TL_BUFFER_COLUMNS] = {1, 2, scan->columns},
        [TL_BUFFER_NUMBERS] = {1, 1, sizeof(tl_solver_numbers) / 4}};
    const unsigned used = ((2U << TL_BUFFER_MISFIT) - 1) | plan->scheme->buffers |
                          (plan->prior ? plan->prior->buffers : 0) |
                          (unsigned)has_weights << TL_BUFFER_WEIGHTS |

                          (unsigned)(filters || is_wide) << TL_BUFFER_RADII |
                          (unsigned)is_wide << TL_BUFFER_COLUMNS | 1U << TL_BUFFER_NUMBERS;
    const int64_t rays = tl_times3(4 * scan->views, rows, scan->columns);
    plan->start_bytes = filters * (2 * rays + SMALL_BYTES);
    int64_t bytes = SMALL_BYTES + for_kernels + plan->start_bytes;
    for (int i = 0; i < TL_BUFFERS; i++) {
        plan->buffers[i] =
            tl_array_3d(NULL, TL_F32, shapes[i][0] * (used >> i & 1), shapes[i][1], shapes[i][2]);
        bytes += tl_times3(4 * plan->buffers[i].shape[0], shapes[i][1], shapes[i][2]);
    }
    const int64_t *wanted = plan->region.shape;
    const bool is_gpu = device->info.place != TL_PLACE_HOST;
    const bool is_staged = is_gpu && !plan->options.device_arrays_only;
    if (is_staged)
        bytes += tl_times3(4 * (plan->is_cone ? wanted[0] : rows), wanted[1], wanted[2]) +
                 8 * rows * scan->columns;
    const int64_t tables = scan->views * (256 + filters * 4 * scan->columns) +
                           (filters || is_wide) * 4 * lines * size +
                           2 * two_subsets * scan->columns;
    plan->needs =
        (tl_solver_needs){sizeof plan->needs,
                          .host_bytes = tables + (is_gpu ? is_staged * RING_BYTES : bytes),
                          .device_bytes = is_gpu ? bytes : 0,
                          .batch_rows = rows,
                          .first_row = plan->region.first_row,
                          .rows = scan->rows,
                          .size = size,
                          .slices = grid->slices,
                          .lines = lines,
                          .first_view = plan->region.first_view,
                          .views = scan->views};
}

tl_status tl_solver_expect_room(const tl_solver *plan, const tl_device *device, tl_error *error) {
    const tl_solver_options *options = &plan->options;
    const tl_solver_needs *needs = &plan->needs;
    const int64_t available = tl_device_usable_bytes(device);
    const int64_t on_device = options->device_bytes ? options->device_bytes : available;
    const int64_t on_host = tl_min(options->host_bytes ? options->host_bytes : TL_TOO_LARGE,
                                   device->info.place == TL_PLACE_HOST ? available : TL_TOO_LARGE);
    const bool is_gpus = needs->device_bytes > on_device;
    if (!is_gpus && needs->host_bytes <= on_host)
        return TL_OK;
    return TL_FAIL(
        error, TL_ERROR_MEMORY,
        "iterating on %" PRId64 " x %" PRId64 " x %" PRId64 " voxels%s takes %.1f MiB of "
        "%s memory, and %.1f MiB are available%s",
        plan->buffers[TL_BUFFER_X].shape[0], needs->lines, needs->size,
        options->grid_holds_object ? "" : ", all that the rays cross,",
        (double)(is_gpus ? needs->device_bytes : needs->host_bytes) / TL_MIB,
        is_gpus ? "GPU" : "host", (double)(is_gpus ? on_device : on_host) / TL_MIB,
        plan->is_whole && !plan->is_cone ? "; without across_slices, the slices go in batches"
                                         : "");
}

tl_precision tl_solver_precision(tl_solver_method method) {
    return method == TL_SOLVER_CGLS ? TL_PRECISION_EXACT : TL_PRECISION_FAST;
}

tl_status tl_solver_design(tl_solver *plan, const tl_solver_request *wanted, tl_error *error) {
    const tl_device *device = &wanted->context->device;
    TL_TRY(adopt_options(&plan->options, wanted->options, error));
    TL_TRY(tl_region_make(&plan->region, wanted->geometry, wanted->grid, &plan->options, error));
    plan->prior = prior_for(&plan->options);
    TL_TRY(settle_options(plan, error));
    TL_TRY(TL_ADOPT(tl_planner_options, &plan->runner.planner, plan->options.planner, error));
    if (!plan->options.planner)
        plan->runner.planner.precision = tl_solver_precision(plan->options.method);
    plan->scheme = schemes[plan->options.method];
    plan->is_cone = plan->region.scan.beam == TL_BEAM_CONE;
    plan->is_whole = plan->is_cone || plan->options.across_slices;
    int64_t rows = plan->region.scan.rows, for_kernels;
    const char *name;
    if (!plan->is_whole) {
        rows = tl_min(rows, device->info.place == TL_PLACE_HOST ? CPU_BATCH : TL_SOLVER_BATCH);
        /* CGLS magnifies rounding errors, so its kernel is chosen before any limit narrows the
         * batch. */
        if (plan->options.method == TL_SOLVER_CGLS)
            TL_TRY(estimate_kernels(plan, rows, &plan->runner.planner.kernel, &for_kernels, error));
        rows = plan->options.max_batch_rows ? tl_min(rows, plan->options.max_batch_rows) : rows;
    }
    for (;; rows = tl_power_below(rows)) {
        TL_TRY(estimate_kernels(plan, rows, &name, &for_kernels, error));
        lay_out(plan, device, rows, for_kernels);
        if (plan->is_whole || rows == 1 || tl_solver_expect_room(plan, device, NULL) == TL_OK)
            return TL_OK;
    }
}

tl_status tl_solver_get_needs(const tl_context *context, const tl_ct_geometry *geometry,
                              const tl_ct_grid *grid, const tl_solver_options *options,
                              tl_solver_needs *needs, tl_error *error) {
    if (!context)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the context is NULL");
    tl_solver draft = {.runner.device = &context->device};
    void *previous;
    TL_TRY(context->device.backend->enter(&context->device, &previous, error));
    const tl_status status =
        tl_solver_design(&draft, &(tl_solver_request){context, geometry, grid, options}, error);
    context->device.backend->leave(previous);
    free(draft.region.placements);
    return status == TL_OK ? TL_HAND_BACK(tl_solver_needs, needs, &draft.needs, error) : status;
}
