/* Making a filtered back-projection plan: the batch that fits, the kernels, and their memory. */
#include "ct/fbp_plan.h"
#include "core/context.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/filter_design.h"
#include "ct/fourier.h"
#include "ct/geometry.h"
#include "ct/weights.h"

/* The most slices that any kernel works on at once; larger batches gain nothing. */
enum { GPU_BATCH_ROWS = 128, CPU_BATCH_ROWS = 64, FOURIER_BATCH_ROWS = 16 };
static const int64_t LARGEST_PIECE = 8 * TL_MIB, SMALLEST_PIECE = 4 * TL_CT_MAX_COLUMNS;

static bool is_on_host(const tl_fbp *plan) {
    return plan->runner.device->info.place == TL_PLACE_HOST;
}

static void *carve(char *memory, int64_t *used, int64_t floats) {
    const int64_t offset = *used;
    *used += tl_round_up(floats * (int64_t)sizeof(float), 256);
    return memory ? memory + offset : NULL;
}

/* Points the buffers into plan->memory, if that is allocated, and returns their size. */
static int64_t lay_out(tl_fbp *plan) {
    const tl_backproject_problem *problem = &plan->backproject_problem;
    const int64_t frame = (int64_t)problem->slices * problem->columns;
    const int64_t sinograms = frame * problem->views;
    const int64_t volume = (int64_t)problem->slices * problem->size * problem->size;
    int64_t used = 0;
    plan->repaired = carve(plan->memory, &used, 2);
    plan->filtered = carve(plan->memory, &used, sinograms);
    for (int i = 0; plan->has_relay && i < TL_COUNT(plan->slots); i++) {
        plan->slots[i].input = carve(plan->memory, &used, sinograms);
        plan->slots[i].flat = carve(plan->memory, &used, frame);
        plan->slots[i].dark = carve(plan->memory, &used, frame);
        plan->slots[i].output = carve(plan->memory, &used, tl_max(sinograms, volume));
    }
    return used;
}

static int64_t working_bytes(tl_fbp *plan) {
    return lay_out(plan) + tl_instance_bytes(&plan->filter) +
           tl_instance_bytes(&plan->runner.instance);
}

static tl_status too_small(const char *kind, int64_t needed, int64_t allowed, tl_error *error) {
    return TL_FAIL(error, TL_ERROR_MEMORY,
                   "working on one slice takes %.1f MiB of %s memory, and %.1f MiB are available",
                   (double)needed / TL_MIB, kind, (double)allowed / TL_MIB);
}

typedef struct budget {
    int64_t table_bytes;   /* on the host, whatever the device */
    int64_t piece_bytes;   /* of the relay */
    int64_t working_limit; /* for buffers and kernels, on the device */
} budget;

static tl_status make_budget(const tl_fbp *plan, const tl_ct_geometry *geometry,
                             const tl_fbp_options *options, budget *made, tl_error *error) {
    if (options->host_bytes < 0 || options->device_bytes < 0 || options->max_batch_rows < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a limit on memory or rows is negative");
    const int64_t host = options->host_bytes ? options->host_bytes : TL_TOO_LARGE;
    made->table_bytes = tl_filter_problem_bytes(geometry) +
                        geometry->views * (int64_t)(sizeof(double) + sizeof(tl_direction));
    const int64_t rest = host - made->table_bytes;
    const int64_t sinograms = tl_times3(4 * geometry->views, geometry->rows, geometry->columns);
    const int64_t piece = tl_min(tl_min(LARGEST_PIECE, sinograms), rest / TL_RELAY_PIECES);
    made->piece_bytes = plan->has_relay ? tl_max(piece / 256 * 256, SMALLEST_PIECE) : 0;
    const int64_t fixed = made->table_bytes + TL_RELAY_PIECES * made->piece_bytes;
    if (fixed > host && !is_on_host(plan))
        return too_small("host", fixed, host, error);
    const int64_t available = plan->runner.device->backend->free_bytes() / 10 * 9;
    made->working_limit = is_on_host(plan)        ? tl_min(rest, available)
                          : options->device_bytes ? options->device_bytes
                                                  : available;
    return TL_OK;
}

static tl_status expect_fourier(const tl_fbp *plan, const tl_planner_options *planner,
                                tl_error *error) {
    const tl_backproject_problem *problem = &plan->backproject_problem;
    if (problem->geometry.beam != TL_BEAM_PARALLEL)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the Fourier method needs a parallel beam");
    if (!is_on_host(plan))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "the Fourier method needs a CPU context");
    if (planner->precision == TL_PRECISION_EXACT)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the Fourier method has no exact precision; use fast, or the method fbp");
    if (!tl_fourier_period(problem))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the Fourier method serves voxels up to %d columns from the detector's far "
                       "edge; use a smaller volume nearer the axis, or the method fbp",
                       TL_FOURIER_MAX_PERIOD);
    return TL_OK;
}

/* Halves the batch until the favorite kernel fits, and then lets the others challenge it. */
static tl_status choose_kernels(tl_fbp *plan, const tl_fbp_options *options, const budget *limits,
                                tl_error *error) {
    tl_backproject_problem *problem = &plan->backproject_problem;
    tl_request filter = {plan->runner.device, TL_OPERATION_FILTER, &plan->filter_problem,
                         tl_planner_options_default()};
    const bool is_fourier = options->method == TL_FBP_FOURIER;
    tl_request backproject = {.device = plan->runner.device,
                              .operation =
                                  is_fourier ? TL_OPERATION_FOURIER : TL_OPERATION_BACKPROJECT,
                              .problem = problem,
                              .options = plan->runner.planner};
    filter.options.precision = backproject.options.precision;
    if (is_fourier)
        TL_TRY(expect_fourier(plan, &backproject.options, error));

    const int most = is_fourier         ? FOURIER_BATCH_ROWS
                     : is_on_host(plan) ? CPU_BATCH_ROWS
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
        if (rows == 1) {
            const int64_t tables = is_on_host(plan) ? limits->table_bytes : 0;
            return too_small(is_on_host(plan) ? "host" : "GPU", working_bytes(plan) + tables,
                             limits->working_limit + tables, error);
        }
        rows = 1 << (31 - __builtin_clz((unsigned)rows - 1)); /* the power of two below */
    }
    const int64_t spare =
        limits->working_limit - working_bytes(plan) + tl_instance_bytes(&plan->runner.instance);
    if (!is_fourier) /* its kernels differ only in their vectors' width */
        TL_TRY(tl_backproject_tune(&backproject, problem->geometry.rows, spare, plan->runner.stream,
                                   &decision, error));
    plan->runner.instance.kernel = decision.kernel;
    plan->runner.basis = decision.basis;
    plan->report.batch_rows = rows;
    return TL_OK;
}

static tl_status allocate(tl_fbp *plan, const budget *limits, tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, lay_out(plan), (void **)&plan->memory, error));
    const int64_t working = working_bytes(plan);
    plan->report.device_bytes = is_on_host(plan) ? 0 : working;
    plan->report.host_bytes = limits->table_bytes + TL_RELAY_PIECES * limits->piece_bytes +
                              (is_on_host(plan) ? working : 0);
    TL_TRY(backend->fill(plan->repaired, 0, sizeof *plan->repaired, plan->runner.stream, error));
    TL_TRY(tl_instance_open(&plan->filter, plan->runner.stream, error));
    TL_TRY(tl_instance_open(&plan->runner.instance, plan->runner.stream, error));
    for (int i = 0; i < TL_COUNT(plan->slots); i++) {
        TL_TRY(backend->event_create(&plan->slots[i].uploaded, error));
        TL_TRY(backend->event_create(&plan->slots[i].started, error));
        TL_TRY(backend->event_create(&plan->slots[i].filtered, error));
        TL_TRY(backend->event_create(&plan->slots[i].finished, error));
    }
    return plan->has_relay
               ? tl_relay_open(&plan->runner.relay, plan->runner.device, limits->piece_bytes, error)
               : TL_OK;
}

static tl_status build(void *any_plan, const void *any_request, tl_error *error) {
    tl_fbp *plan = any_plan;
    const tl_fbp_request *request = any_request;
    const tl_fbp_options wanted = request->options;
    tl_ct_geometry scan, wide;
    tl_ct_grid volume;
    budget limits;
    plan->report = tl_fbp_report_default();
    TL_TRY(tl_geometry_adopt(&scan, request->geometry, error));
    if (scan.beam == TL_BEAM_CONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "a cone beam needs tl_fdk_create()");
    TL_TRY(tl_grid_adopt(&volume, request->grid, &scan, error));
    if (wanted.method > TL_FBP_FOURIER)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the method is out of range");
    plan->has_relay = !is_on_host(plan) && !wanted.device_arrays_only;

    TL_TRY(TL_NEW(plan->angles_rad, scan.views, "the angles", error));
    scan.angles_rad =
        memcpy(plan->angles_rad, scan.angles_rad, (size_t)scan.views * sizeof(double));
    TL_TRY(tl_widen(&scan, &wide, error));
    TL_TRY(make_budget(plan, &wide, &wanted, &limits, error));
    plan->report.filtered_columns = wide.columns;
    TL_TRY(tl_backproject_problem_make(&plan->backproject_problem, &wide, &volume, 1, error));
    plan->filter_problem = tl_filter_problem_shape(&scan, &wide, 1);
    plan->filter = (tl_instance){.device = plan->runner.device, .problem = &plan->filter_problem};
    plan->runner.instance =
        (tl_instance){.device = plan->runner.device, .problem = &plan->backproject_problem};
    TL_TRY(choose_kernels(plan, &wanted, &limits, error));
    TL_TRY(tl_filter_problem_design(&plan->filter_problem, &scan, wanted.filter,
                                    wanted.object_width == 0 ? 2 : wanted.object_width, error));
    return allocate(plan, &limits, error);
}

static void close_plan(void *any_plan) {
    tl_fbp *plan = any_plan;
    const tl_backend *backend = plan->runner.device->backend;
    for (int i = 0; i < TL_COUNT(plan->slots); i++) {
        backend->event_destroy(plan->slots[i].uploaded);
        backend->event_destroy(plan->slots[i].started);
        backend->event_destroy(plan->slots[i].filtered);
        backend->event_destroy(plan->slots[i].finished);
    }
    tl_instance_close(&plan->filter);
    backend->release(TL_MEMORY_DEVICE, plan->memory);
    tl_filter_problem_free(&plan->filter_problem);
    tl_backproject_problem_free(&plan->backproject_problem);
    free(plan->angles_rad);
}

static const tl_plan_recipe recipe = {sizeof(tl_fbp), build, close_plan};

tl_status tl_filtering_plan_create(const tl_context *context, const tl_ct_geometry *geometry,
                                   const tl_ct_grid *grid, const tl_fbp_options *options,
                                   const tl_plan_recipe *kind, void *place_for_plan,
                                   tl_error *error) {
    tl_fbp_request wanted = {geometry, .grid = grid};
    if (place_for_plan)
        memset(place_for_plan, 0, sizeof(void *));
    TL_TRY(TL_ADOPT(tl_fbp_options, &wanted.options, options, error));
    const tl_plan_options common = {sizeof common, wanted.options.planner,
                                    .device_arrays_only = wanted.options.device_arrays_only};
    return tl_runner_create(context, &common, kind, &wanted, place_for_plan, error);
}

tl_status tl_fbp_create(const tl_context *context, const tl_ct_geometry *geometry,
                        const tl_ct_grid *grid, const tl_fbp_options *options, tl_fbp **plan,
                        tl_error *error) {
    return tl_filtering_plan_create(context, geometry, grid, options, &recipe, plan, error);
}

void tl_fbp_destroy(tl_fbp *plan) {
    tl_runner_destroy(plan, &recipe);
}
