/* The steps of `ct` for any input. One volume takes those of joined.c, also if it is a time point
 * of a series. A whole series is described by its first volume, and made one volume after another.
 */
#include "core/sizes.h"
#include "job/checkpoint/choices.h"
#include "job/ct/geometry/setup.h"
#include "job/ct/joined.h"
#include "job/ct/outcome.h"
#include "job/ct/time_series/volumes.h"
#include "job/follow/follower.h"

typedef struct series_state {
    joined_state one;
    shared_settings shared;
    series_volumes all;
} series_state;

static tl_status expect_series_serves(const ct_state *state, const settings *set, tl_error *error) {
    if (state->input.file->scan.sub_scans || state->made.coverage.helical)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a series needs the same field in each volume, so it takes no helix and no "
                       "sub-scans; pick one run with --views");
    if (IS_GIVEN(set, series) && set->origin.angles == ORIGIN_DEFAULT)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--series needs the angles of all views; give --angle-step DEG, --angles "
                       "START:STOP or --angles FILE");
    return set->save_shifts && !IS_SET(set, time_point)
               ? TL_FAIL(error, TL_ERROR_ARGUMENT,
                         "--save-shifts names one file, so it needs a --time-point")
               : TL_OK;
}

/* Only the described scan tells whether it is a series. That is then described again, with the
 * settings that its volumes share. */
static tl_status describe(void *user, job *work, tl_error *error) {
    series_state *state = user;
    ct_state *whole = &state->one.whole;
    const settings before = work->settings;
    const remark_counts said = remarks_so_far(work);
    TL_TRY(ct_joined_steps.describe(user, work, error));
    if (!whole->input.volumes)
        return TL_OK;
    TL_TRY(expect_series_serves(whole, &work->settings, error));
    if (work->request->arriving && work->request->arriving->is_rehearsing)
        return TL_OK;
    TL_TRY(shared_find(&state->shared, work, &whole->input, error));
    setup_free(&whole->made);
    forget_remarks(work, said);
    work->settings = before;
    shared_give(&state->shared, &work->settings);
    work->volumes = IS_SET(&before, time_point) ? 0 : whole->input.volumes;
    job_report(work, "{sI}", "volumes", (json_int_t)whole->input.volumes);
    return ct_joined_steps.describe(user, work, error);
}

static tl_status plan(void *user, job *work, bool chooses, tl_error *error) {
    series_state *state = user;
    if (!work->volumes)
        return ct_joined_steps.plan(user, work, chooses, error);
    TL_TRY(ct_estimate(&state->one.whole, work, chooses, error));
    state->all.first = &state->one.whole;
    state->all.shared = &state->shared;
    return volumes_plan(&state->all, work, chooses, error);
}

static tl_status specify(void *user, job *work, io_output_spec *spec, tl_error *error) {
    const series_state *state = user;
    if (state->one.whole.input.volumes)
        shared_report(&state->shared, work);
    TL_TRY(ct_joined_steps.specify(user, work, spec, error));
    spec->volumes = work->volumes;
    spec->ndim = work->volumes ? 3 : spec->ndim;
    spec->frames = tl_times(spec->frames, tl_max(work->volumes, 1));
    return TL_OK;
}

static tl_status make_slices(void *user, const job *work, sink *output, counters *counts,
                             tl_error *error) {
    return work->volumes ? volumes_make(&((series_state *)user)->all, work, output, counts, error)
                         : ct_joined_steps.execute(user, work, output, counts, error);
}

static void report(const void *user, const job *work, const counters *totals) {
    const ct_state *whole = user;
    if (work->volumes)
        report_outcome(&whole->wanted.method, totals, &whole->input.findings.mask);
    else
        ct_joined_steps.report(user, work, totals);
}

static void release(void *user, shared_work shared) {
    series_state *state = user;
    volume_job_close(&state->all.part);
    if (shared < SHARES_DEVICE)
        shared_free(&state->shared);
    ct_joined_steps.release(user, shared);
}

static bool is_provisional(const void *user, const job *work) {
    return work->volumes ? work->settings.origin.range == ORIGIN_FOUND
                         : ct_joined_steps.is_provisional(user, work);
}

const job_steps ct_steps = {sizeof(series_state),
                            describe,
                            plan,
                            specify,
                            make_slices,
                            report,
                            release,
                            ct_review,
                            is_provisional,
                            joined_is_small,
                            .awaits_device = true};
