/* The loop of `ct`: read a slab of rows, reconstruct it in batches, and write the slices. */
#include "pipeline/ct/reconstruct.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "pipeline/ct/survey.h"
#include "pipeline/ct/volume_files.h"

/* A taller window only saves decoding compressed frames again. */
static const int64_t LARGEST_WINDOW = 4096 * TL_MIB;

typedef struct run {
    scan *input;
    job *work;
    tl_context *context;
    tl_fbp *plan;
    tl_fbp_report report;
    float *slices;
    image_files files;
    int64_t first, end;  /* the rows to do */
    int64_t next, count; /* the batch under way */
} run;

/* Half of the memory goes to a batch of rows and slices, and the plan may have the rest. What it
 * leaves goes to the window. */
static tl_status make_plan(run *state, const setup *made, tl_error *error) {
    settings *set = &state->work->settings;
    scan *input = state->input;
    const bool is_held = input->held_rows == input->rows;
    const int64_t row = is_held ? 0 : scan_row_bytes(input),
                  slice = 4 * made->grid.size * made->grid.size;
    const int64_t usable = job_memory(state->work) - scan_fixed_bytes(input) -
                           (set->preview ? 3 * slice : 0) -
                           input->capacity * (scan_row_bytes(input) - row);
    if (usable <= row + slice)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "one slice and its row take %.1f MiB, too much for the %.4g MiB of "
                       "--memory; raise it, or lower --size",
                       (double)(scan_row_bytes(input) + slice) / TL_MIB,
                       (double)set->memory / TL_MIB);
    const tl_planner_options planner = job_planner_options(state->work);
    tl_ct_geometry geometry = made->geometry;
    tl_fbp_options options = tl_fbp_options_default();
    geometry.rows = state->end - state->first;
    options.filter = (tl_filter)set->filter;
    options.object_width = set->object_width;
    options.planner = &planner;
    options.max_batch_rows = tl_min(geometry.rows, tl_max(1, usable / 2 / (row + slice)));
    options.host_bytes = usable - options.max_batch_rows * (row + slice);
    tl_error why;
    const tl_status status =
        tl_fbp_create(state->context, &geometry, &made->grid, &options, &state->plan, &why);
    if (status != TL_OK)
        return TL_FAIL(error, status, "%.900s%s", why.message,
                       status == TL_ERROR_MEMORY ? "; see --memory and --size" : "");
    TL_TRY(tl_fbp_get_report(state->plan, &state->report, error));
    set->kernel = state->report.kernel->name;
    set->path = (int)state->report.kernel->path;

    const int64_t batch = state->report.batch_rows;
    if (!is_held) {
        const int64_t left =
            tl_min(usable - state->report.host_bytes - batch * slice, LARGEST_WINDOW);
        TL_TRY(scan_reserve(input, tl_min(geometry.rows, tl_max(1, left / row / batch) * batch),
                            error));
    }
    return TL_NEW(state->slices, batch * slice / 4, "a slab of the volume", error);
}

static int report_progress(void *user, double fraction) {
    const run *state = user;
    const double rows = (double)(state->next - state->first) + fraction * (double)state->count;
    return state->work->progress(state->work, rows / (double)(state->end - state->first));
}

static tl_status do_batch(run *state, int64_t size, double *since, tl_error *error) {
    const tl_array volume = tl_array_3d(state->slices, TL_F32, state->count, size, size);
    tl_ct_samples samples;
    tl_call call = tl_call_default();
    call.progress = report_progress;
    call.user = state;
    TL_TRY(scan_read(state->input, state->next, state->count, state->end, &samples, error));
    job_lap(state->work, "read", since);
    TL_TRY(tl_fbp_run(state->plan, &samples, &volume, &call, error));
    job_lap(state->work, "reconstruct", since);
    TL_TRY(volume_write(&state->files, &volume, state->work, error));
    job_lap(state->work, "write", since);
    return TL_OK;
}

static tl_status record(run *state, tl_error *error) {
    job *work = state->work;
    const tl_fbp_report *report = &state->report;
    TL_TRY(tl_fbp_get_report(state->plan, &state->report, error));
    job_add_seconds(work, "filter", report->filter_seconds);
    job_add_seconds(work, "backproject", report->backproject_seconds);
    json_object_update_new(work->results,
                           json_pack("{sI ss}", "batch", (json_int_t)report->batch_rows,
                                     "kernel-origin", tl_basis_name(report->basis)));
    record_repairs(
        work, report->repaired_samples,
        (double)((state->end - state->first) * state->input->views.count * state->input->columns));
    return TL_OK;
}

static tl_status run_stages(run *state, setup *made, tl_error *error) {
    job *work = state->work;
    double since = tl_seconds();
    TL_TRY(job_open_device(work, &state->context, error));
    job_lap(work, "start", &since);
    TL_TRY(survey_scan(state->input, made, work, false, error));
    since = tl_seconds();
    TL_TRY(make_plan(state, made, error));
    job_lap(work, "plan", &since);
    TL_TRY(volume_create(&state->files, state->input, made, work, error));
    for (state->next = state->first; state->next < state->end; state->next += state->count) {
        state->count = tl_min(state->report.batch_rows, state->end - state->next);
        TL_TRY(do_batch(state, made->grid.size, &since, error));
    }
    TL_TRY(record(state, error));
    TL_TRY(job_advance(work, 1, error));
    TL_TRY(image_files_commit(&state->files, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

tl_status reconstruct_scan(scan *input, setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    TL_TRY(volume_choose_slices(input, made, work, error));
    run state = {input, work, .report = tl_fbp_report_default(), .first = set->slices.first,
                 .end = set->slices.end};
    const tl_status status = run_stages(&state, made, error);
    image_files_close(&state.files);
    free(state.slices);
    tl_fbp_destroy(state.plan);
    tl_context_destroy(state.context);
    return status;
}
