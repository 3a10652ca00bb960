/* The loop of `ct` for the iterative methods: batches of rows, or in cone beam all at once. */
#include "pipeline/ct/solve.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "pipeline/ct/survey.h"
#include "pipeline/ct/volume_files.h"
#include <inttypes.h>

typedef struct solving {
    scan *input;
    job *work;
    bool is_cone;
    tl_context *context;
    tl_solver *plan;
    tl_solver_needs needs;
    tl_solver_settings wanted;
    tl_solver_report total; /* of the batches that are done */
    tl_call call;
    tl_array slab;
    image_files files;
    int64_t done, count; /* slices before the batch under way, and in it */
    int64_t trial_repairs;
    bool is_solved; /* a cone beam's only batch, for the trial slices */
} solving;

static int64_t slices_of(const settings *set) {
    return set->slices.end - set->slices.first;
}

static int show_iteration(void *user, double fraction) {
    const solving *state = user;
    job *work = state->work;
    tl_solver_report report = tl_solver_report_default();
    if (tl_solver_get_report(state->plan, &report, NULL) == TL_OK && report.batch_iterations)
        snprintf(work->activity, sizeof work->activity, ", iteration %d, residual %.3g",
                 report.batch_iterations, report.batch_residual);
    return work->progress(work, ((double)state->done + fraction * (double)state->count) /
                                    (double)slices_of(&work->settings));
}

/* Halves the batch until it fits --memory, with its rows and slices. */
static tl_status fit_memory(solving *state, const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                            tl_solver_options *options, tl_error *error) {
    const settings *set = &state->work->settings;
    const scan *input = state->input;
    const tl_solver_needs *needs = &state->needs;
    const int64_t slice = 4 * grid->size * grid->size;
    for (;; options->max_batch_rows = needs->batch_rows / 2) {
        TL_TRY(tl_solver_get_needs(state->context, geometry, grid, options, &state->needs, error));
        const int64_t slices = state->is_cone ? grid->slices : needs->batch_rows;
        const int64_t bytes = needs->host_bytes + scan_fixed_bytes(input) +
                              tl_max(input->capacity, needs->batch_rows) * scan_row_bytes(input) +
                              slices * slice + volume_file_bytes(set, grid->size);
        state->slab = tl_array_3d(NULL, TL_F32, slices, grid->size, grid->size);
        options->max_batch_rows = needs->batch_rows;
        if (bytes <= job_memory(state->work)) {
            options->host_bytes = needs->host_bytes + job_memory(state->work) - bytes;
            return TL_OK;
        }
        if (state->is_cone || needs->batch_rows == 1)
            return TL_FAIL(error, TL_ERROR_MEMORY,
                           "%s works on %" PRId64 " x %" PRId64 " x %" PRId64
                           " voxels at once, which needs --memory %.0fM, and it is %.0fM; raise "
                           "it, or use %s--bin or a larger --voxel",
                           method_name(set->method), state->is_cone ? needs->slices : 1,
                           needs->size, needs->size, ceil((double)job_memory_for(bytes) / TL_MIB),
                           (double)set->memory / TL_MIB, state->is_cone ? "fewer --slices, " : "");
    }
}

static tl_status make_plan(solving *state, const setup *made, tl_error *error) {
    settings *set = &state->work->settings;
    if (set->method == METHOD_CGLS && set->precision == UNSET)
        set->precision = TL_PRECISION_EXACT;
    const tl_planner_options planner = job_planner_options(state->work);
    tl_solver_options options = {sizeof options,
                                 .method = (tl_method)(set->method - METHOD_SIRT),
                                 .start = set->start == UNSET       ? TL_START_AUTO
                                          : set->start == START_FBP ? TL_START_FBP
                                                                    : TL_START_ZERO,
                                 .filter = (tl_filter)set->filter,
                                 .subsets = tl_max(set->subsets, 0),
                                 .object_width = set->object_width,
                                 .grid_holds_object = set->support == SUPPORT_VOLUME,
                                 .planner = &planner};
    tl_ct_geometry geometry = made->geometry;
    tl_ct_grid grid = made->grid;
    if (state->is_cone)
        grid.center_z_mm +=
            (double)(grid.slices - set->slices.first - set->slices.end) / 2 * grid.voxel_mm;
    else if (set->method != METHOD_CGLS) /* whose kernel must not depend on --slices */
        geometry.rows = slices_of(set);
    options.max_batch_rows = slices_of(set);
    grid.slices = slices_of(set);
    TL_TRY(fit_memory(state, &geometry, &grid, &options, error));
    tl_error why;
    const tl_status status =
        tl_solver_create(state->context, &geometry, &grid, &options, &state->plan, &why);
    if (status != TL_OK)
        return TL_FAIL(error, status, "%.900s%s", why.message,
                       status == TL_ERROR_MEMORY ? "; see --slices, --bin and --voxel" : "");
    if (state->input->capacity < state->needs.batch_rows)
        TL_TRY(scan_reserve(state->input, state->needs.batch_rows, error));
    state->slab.data =
        tl_calloc(state->slab.shape[0], 4 * state->slab.strides[0], "a slab of the volume", error);
    return state->slab.data ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status read_batch(solving *state, tl_ct_samples *samples, tl_error *error) {
    const index_range *slices = &state->work->settings.slices;
    const tl_solver_needs *needs = &state->needs;
    return state->is_cone ? scan_read(state->input, needs->first_row, needs->rows,
                                      needs->first_row + needs->rows, samples, error)
                          : scan_read(state->input, slices->first + state->done, state->count,
                                      slices->end, samples, error);
}

/* Gives every setting the value that it will have, for the metadata. */
static tl_status settle(solving *state, tl_error *error) {
    settings *set = &state->work->settings;
    tl_solver_settings *wanted = &state->wanted;
    const bool weighs = set->method == METHOD_TV && isnan(set->tv_weight);
    tl_ct_samples samples;
    *wanted = (tl_solver_settings){sizeof *wanted, (int)tl_max(set->iterations, 0),
                                   set->nonnegative, set->tolerance, set->tv_weight};
    if (weighs)
        TL_TRY(state->is_cone
                   ? read_batch(state, &samples, error)
                   : choose_tv_weight(state->input, state->plan, &state->call, wanted, error));
    TL_TRY(tl_solver_resolve(state->plan, weighs && state->is_cone ? &samples : NULL,
                             state->needs.first_row, wanted, &state->call, error));
    TL_TRY(tl_solver_get_report(state->plan, &state->total, error));
    set->iterations = wanted->iterations;
    set->nonnegative = wanted->nonnegative;
    set->tolerance = wanted->tolerance;
    set->tv_weight = wanted->tv_weight;
    set->subsets = set->method == METHOD_SART ? state->total.subsets : UNSET;
    if (set->start != START_FBP)
        set->filter = state->total.start == TL_START_FBP ? TL_FILTER_HANN : UNSET;
    set->start = state->total.start == TL_START_FBP ? START_FBP : START_ZERO;
    set->kernel = state->total.kernel->name;
    set->path = (int)state->total.kernel->path;
    if (set->support == SUPPORT_VOLUME)
        set->object_width = NAN;
    return TL_OK;
}

static tl_status run_solver(solving *state, double *since, tl_error *error) {
    const tl_array volume = tl_array_range(&state->slab, 0, 0, state->count);
    tl_ct_samples samples;
    if (state->is_solved)
        return TL_OK;
    TL_TRY(read_batch(state, &samples, error));
    job_lap(state->work, "read", since);
    state->is_solved = state->is_cone;
    return tl_solver_run(state->plan, &samples, state->needs.first_row, &volume, &state->wanted,
                         &state->call, error);
}

static tl_status try_slice(void *user, int64_t index, const float **slice, tl_error *error) {
    solving *state = user;
    tl_solver_report report = tl_solver_report_default();
    double since = tl_seconds();
    state->done = state->is_cone ? 0 : index;
    state->count = state->is_cone ? state->slab.shape[0] : 1;
    TL_TRY(run_solver(state, &since, error));
    TL_TRY(tl_solver_get_report(state->plan, &report, error));
    job_lap(state->work, "reconstruct", &since);
    state->trial_repairs = state->is_cone ? 0 : report.repaired_samples;
    *slice = tl_array_range(&state->slab, 0, index - state->done, 1).data;
    state->done = 0;
    return TL_OK;
}

static tl_status solve_batch(solving *state, double *since, tl_error *error) {
    const tl_array volume = tl_array_range(&state->slab, 0, 0, state->count);
    tl_solver_report report = tl_solver_report_default(), *total = &state->total;
    TL_TRY(run_solver(state, since, error));
    TL_TRY(tl_solver_get_report(state->plan, &report, error));
    total->repaired_samples = report.repaired_samples - state->trial_repairs;
    total->converged += report.converged;
    total->exhausted += report.exhausted;
    total->overflowed += report.overflowed;
    total->iterations = (int)tl_max(total->iterations, report.iterations);
    total->residual_norm = hypot(total->residual_norm, report.residual_norm);
    total->data_norm = hypot(total->data_norm, report.data_norm);
    job_lap(state->work, "reconstruct", since);
    TL_TRY(volume_write(&state->files, &volume, state->work, error));
    job_lap(state->work, "write", since);
    return TL_OK;
}

static tl_status record_outcome(const solving *state, tl_error *error) {
    job *work = state->work;
    const tl_solver_report *total = &state->total;
    if (!total->converged && !total->exhausted)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the iteration overflowed float32; check the scan's values and their type");
    if (total->overflowed)
        job_warn(work, "%" PRId64 " slices overflowed float32 and mean nothing; check their values",
                 total->overflowed);
    json_object_update_new(
        work->results,
        json_pack("{si sf ss sI ss}", "iterations-done", total->iterations, "residual",
                  total->data_norm > 0 ? total->residual_norm / total->data_norm : 0, "stopped-by",
                  total->exhausted ? "iterations" : "tolerance", "batch",
                  (json_int_t)state->slab.shape[0], "kernel-origin", tl_basis_name(total->basis)));
    const int64_t rows = state->is_cone ? state->needs.rows : state->done;
    record_repairs(work, total->repaired_samples,
                   (double)(rows * state->input->views.count * state->input->columns));
    return TL_OK;
}

static tl_status solve_in_stages(solving *state, setup *made, tl_error *error) {
    job *work = state->work;
    settings *set = &work->settings;
    const bool has_width = !isnan(set->object_width);
    double since = tl_seconds();
    set->support = set->support == UNSET ? SUPPORT_FIELD : set->support;
    if (set->support == SUPPORT_VOLUME && state->is_cone && slices_of(set) < made->grid.slices)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--support volume needs all the slices; set them with --slice-count and "
                       "--volume-center in place of --slices, and use --preview for a picture");
    TL_TRY(job_open_device(work, &state->context, error));
    job_lap(work, "start", &since);
    TL_TRY(survey_scan(state->input, made, work, false, error));
    since = tl_seconds();
    if (!state->input->capacity)
        TL_TRY(scan_reserve(state->input, 1, error));
    if (set->support == SUPPORT_VOLUME)
        set->object_width = 1;
    else if (!has_width)
        TL_TRY(choose_field_width(state->input, made, work, error));
    TL_TRY(make_plan(state, made, error));
    TL_TRY(settle(state, error));
    job_lap(work, "plan", &since);
    TL_TRY(volume_choose_range(work, state->slab.strides[0], try_slice, state, error));
    since = tl_seconds();
    TL_TRY(volume_create(&state->files, state->input, made, work, error));
    for (; state->done < slices_of(set); state->done += state->count) {
        state->count = tl_min(state->slab.shape[0], slices_of(set) - state->done);
        TL_TRY(solve_batch(state, &since, error));
    }
    TL_TRY(record_outcome(state, error));
    TL_TRY(job_advance(work, 1, error));
    TL_TRY(image_files_commit(&state->files, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

tl_status solve_scan(scan *input, setup *made, job *work, tl_error *error) {
    TL_TRY(volume_choose_slices(input, made, work, error));
    solving state = {input, work, made->geometry.beam == TL_BEAM_CONE,
                     .needs = tl_solver_needs_default(), .total = tl_solver_report_default()};
    state.call = (tl_call){sizeof state.call, .progress = show_iteration, .user = &state};
    const tl_status status = solve_in_stages(&state, made, error);
    tl_solver_destroy(state.plan);
    tl_context_destroy(state.context);
    image_files_close(&state.files);
    free(state.slab.data);
    return status;
}
