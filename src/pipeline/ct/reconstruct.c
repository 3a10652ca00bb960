/* The loop of `ct`: read the rows of a slab, reconstruct it, and write its slices. */
#include "pipeline/ct/reconstruct.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "pipeline/ct/slabs.h"
#include "pipeline/ct/survey.h"
#include "pipeline/ct/volume_files.h"

typedef struct run {
    scan *input;
    job *work;
    const setup *made;
    tl_context *context;
    slabs plan;
    image_files files;
    int64_t first, end;  /* the slices to do */
    int64_t next, count; /* the slab under way */
    double samples;      /* of all slabs so far */
    int64_t trial_repairs;
} run;

static int report_progress(void *user, double fraction) {
    const run *state = user;
    const double rows = (double)(state->next - state->first) + fraction * (double)state->count;
    return state->work->progress(state->work, rows / (double)(state->end - state->first));
}

static tl_status compute(const slabs *plan, const tl_ct_samples *samples, int64_t first_row,
                         const tl_array *volume, int64_t first, const tl_call *call,
                         tl_error *error) {
    return plan->fdk ? tl_fdk_run(plan->fdk, samples, first_row, volume, first, call, error)
                     : tl_fbp_run(plan->fbp, samples, volume, call, error);
}

/* A trial slice is part of the planning. */
static int report_trial(void *user, double fraction) {
    const run *state = user;
    (void)fraction;
    return state->work->progress(state->work, 0);
}

static tl_status try_slice(void *user, int64_t index, const float **slice, tl_error *error) {
    run *state = user;
    const int64_t size = state->made->grid.size;
    const tl_array volume = tl_array_3d(state->plan.slices, TL_F32, 1, size, size);
    const tl_call call = {sizeof call, .progress = report_trial, .user = state};
    slabs plan = state->plan;
    tl_ct_samples samples;
    int64_t first_row;
    plan.end_row = 0; /* no reading ahead */
    TL_TRY(slabs_read(&plan, state->input, state->made, state->first + index, 1, &samples,
                      &first_row, error));
    TL_TRY(compute(&plan, &samples, first_row, &volume, state->first + index, &call, error));
    TL_TRY(slabs_update_report(&plan, error));
    state->trial_repairs = plan.report.repaired_samples;
    *slice = plan.slices;
    return TL_OK;
}

static tl_status do_slab(run *state, const setup *made, double *since, tl_error *error) {
    const slabs *plan = &state->plan;
    const tl_array volume =
        tl_array_3d(plan->slices, TL_F32, state->count, made->grid.size, made->grid.size);
    tl_ct_samples samples;
    int64_t first_row;
    tl_call call = tl_call_default();
    call.progress = report_progress;
    call.user = state;
    TL_TRY(slabs_read(plan, state->input, made, state->next, state->count, &samples, &first_row,
                      error));
    const int64_t *shape = samples.projections.shape;
    state->samples += (double)(shape[0] * shape[1] * shape[2]);
    job_lap(state->work, "read", since);
    TL_TRY(compute(plan, &samples, first_row, &volume, state->next, &call, error));
    job_lap(state->work, "reconstruct", since);
    TL_TRY(volume_write(&state->files, &volume, state->work, error));
    job_lap(state->work, "write", since);
    return TL_OK;
}

static tl_status record(run *state, tl_error *error) {
    job *work = state->work;
    const tl_fbp_report *report = &state->plan.report;
    TL_TRY(slabs_update_report(&state->plan, error));
    job_add_seconds(work, "filter", report->filter_seconds);
    job_add_seconds(work, "backproject", report->backproject_seconds);
    json_object_update_new(work->results,
                           json_pack("{sI ss}", "batch", (json_int_t)report->batch_rows,
                                     "kernel-origin", tl_basis_name(report->basis)));
    record_repairs(work, report->repaired_samples - state->trial_repairs, state->samples);
    return TL_OK;
}

static tl_status run_stages(run *state, setup *made, tl_error *error) {
    job *work = state->work;
    double since = tl_seconds();
    TL_TRY(job_open_device(work, &state->context, error));
    job_lap(work, "start", &since);
    TL_TRY(survey_scan(state->input, made, work, false, error));
    since = tl_seconds();
    TL_TRY(slabs_plan(&state->plan, state->context, state->input, made, work, error));
    TL_TRY(volume_choose_range(work, made->grid.size * made->grid.size, try_slice, state, error));
    job_lap(work, "plan", &since);
    TL_TRY(volume_create(&state->files, state->input, made, work, error));
    for (state->next = state->first; state->next < state->end; state->next += state->count) {
        state->count = tl_min(state->plan.report.batch_rows, state->end - state->next);
        TL_TRY(do_slab(state, made, &since, error));
    }
    TL_TRY(record(state, error));
    TL_TRY(job_advance(work, 1, error));
    TL_TRY(image_files_commit(&state->files, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

tl_status reconstruct_scan(scan *input, setup *made, job *work, tl_error *error) {
    const settings *set = &work->settings;
    if (setup_is_slanted(made))
        job_warn(work, "the rays are steeply slanted, so FDK is only a rough guide; see --method");
    TL_TRY(volume_choose_slices(input, made, work, error));
    run state = {input, work, made, .first = set->slices.first, .end = set->slices.end};
    const tl_status status = run_stages(&state, made, error);
    image_files_close(&state.files);
    slabs_free(&state.plan);
    tl_context_destroy(state.context);
    return status;
}
