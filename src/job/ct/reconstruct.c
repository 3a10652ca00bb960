/* The steps of `ct` in their order: describe the scan, look at it, plan, and make the slabs. */
#include "job/ct/reconstruct.h"
#include "core/clock.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "job/checkpoint/choices.h"
#include "job/ct/artifacts/hardening.h"
#include "job/ct/calibrate/align.h"
#include "job/ct/estimate/estimate.h"
#include "job/ct/estimate/object.h"
#include "job/ct/geometry/gates.h"
#include "job/ct/outcome.h"
#include "job/ct/plan/corrections.h"
#include "job/ct/plan/method.h"
#include "job/ct/reading/ray_weights.h"
#include "job/ct/reading/series.h"
#include "job/ct/volume_files.h"
#include "job/ct/volume_range.h"
#include "job/device.h"
#include "job/follow/follower.h"
#include <inttypes.h>

/* The rows, each with its margins, that are read for the estimates, the TV weight and the trial
 * slices. */
enum { CHOOSING_ROWS = 24 };

static tl_status describe(void *user, job *work, tl_error *error) {
    ct_state *state = user;
    const settings *set = &work->settings;
    const setup *made = &state->made;
    slabs *wanted = &state->wanted;
    TL_TRY(scan_open(&state->input, work, false, error));
    TL_TRY(setup_of_scan(&state->made, &state->input, work, error));
    TL_TRY(expect_alignable(made, work, error));
    TL_TRY(choose_method(made, work, error));
    TL_TRY(volume_choose_slices(&state->input, made, work, error));
    TL_TRY(scan_find_series(&state->input, work, error));
    const bool is_cone = made->geometry.beam == TL_BEAM_CONE;
    const bool iterates = !is_analytic(set->method);
    *wanted = (slabs){.method = {iterates ? &iterative_engine : &analytic_engine, made, work,
                                 .joins_slices = iterates && (is_cone || set->across_slices == 1)}};
    if (set->support == SUPPORT_VOLUME && is_cone &&
        set->slices.end - set->slices.first < made->grid.slices)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--support volume needs all the slices; set them with --slice-count and "
                       "--volume-center in place of --slices, and use --preview for a picture");
    if (!iterates && setup_is_slanted(made))
        job_warn(work, "the rays are steeply slanted, so FDK is only a rough guide; see --method");
    TL_TRY(choose_corrections(&state->input, made, work, &wanted->corrections, &wanted->corrects,
                              error));
    wanted->corrects |= setup_averages_rows(made); /* which takes line integrals */
    wanted->corrections.device_arrays_only = true;
    return TL_OK;
}

/* Where most of a compressed scan will be needed, the first look at it decodes all. */
static tl_status start_reading(ct_state *state, job *work, bool chooses, tl_error *error) {
    scan *input = &state->input;
    slabs *wanted = &state->wanted;
    const int64_t count = work->settings.slices.end - work->settings.slices.first;
    tl_correction_needs needs = tl_correction_needs_default();
    wanted->corrections.max_rows = 1;
    if (wanted->corrects)
        TL_TRY(tl_correction_get_needs(work->context, &state->made.geometry, &wanted->corrections,
                                       &needs, error));
    wanted->margin_rows = needs.margin_rows;
    const bool needs_most = chooses && work->ranks.size == 1 && 2 * count > state->made.grid.slices;
    const bool knows_rows =
        chooses && work->ranks.size == 1 && state->made.geometry.beam != TL_BEAM_CONE;
    input->foreseen_rows =
        knows_rows ? rows_with_margins(input, io_span(work->settings.slices.first, count),
                                       needs.margin_rows)
                   : io_span(0, 0);
    return start_looking(input,
                         needs_most || state->made.geometry.beam == TL_BEAM_CONE
                             ? input->rows
                             : count * input->rows / state->made.grid.slices +
                                   CHOOSING_ROWS * (1 + 2 * needs.margin_rows),
                         needs_most, work, error);
}

static tl_status await_device(job *work, tl_error *error) {
    double since = tl_seconds();
    TL_TRY(job_await_device(work, error));
    job_lap(work, "start", &since);
    return TL_OK;
}

/* The polynomial is looked for last, in line integrals that follow all the other estimates. */
static tl_status settle_hardening(ct_state *state, job *work, tl_error *error) {
    if (!terms_are_auto(&work->settings.beam_hardening))
        return TL_OK;
    TL_TRY(await_device(work, error));
    double since = tl_seconds();
    const int before = tl_swap_default_threads(job_threads(work));
    const tl_status status = estimate_hardening(&state->input, &state->made, work, error);
    tl_swap_default_threads(before);
    take_air_level(&state->input, &work->settings);
    job_lap(work, "correct", &since);
    return status;
}

tl_status ct_estimate(ct_state *state, job *work, bool chooses, tl_error *error) {
    if (state->wanted.corrects)
        TL_TRY(await_device(work, error));
    double since = tl_seconds();
    kept_plan_make_room(&state->kept, &state->input, work);
    TL_TRY(start_reading(state, work, chooses, error));
    job_lap(work, "read", &since);
    if (chooses && state->estimates)
        TL_TRY(choices_adopt(work, state->estimates, error));
    const bool estimates = chooses && !state->estimates;
    /* The first views of a scan may not show its axis yet. */
    const estimate_use use = is_arriving(work->request) ? FOR_LOOKING : FOR_VOLUME;
    const remark_counts before = remarks_so_far(work);
    TL_TRY(estimates ? estimate_scan(&state->input, &state->made, work, use, error)
                     : take_estimates(&state->input, &state->made, work, error));
    TL_TRY(save_shifts(&state->input, work, error));
    scan_pick_series(&state->input, state->made.views);
    take_air_level(&state->input, &work->settings);
    TL_TRY(take_beam_changes(&state->input, &work->settings, error));
    TL_TRY(settle_hardening(state, work, error));
    if (estimates)
        state->estimates = choices_record(work, before);
    return await_device(work, error);
}

static tl_status model_metal(ct_state *state, job *work, tl_error *error) {
    if (!work->settings.metal)
        return TL_OK;
    double since = tl_seconds();
    const int before = tl_swap_default_threads(job_threads(work));
    const tl_status status =
        metal_model_make(&state->metal, &state->input, &state->made, work, error);
    tl_swap_default_threads(before);
    state->wanted.metal_bytes = state->metal.host_bytes;
    job_lap(work, "correct", &since);
    return status;
}

static tl_status plan(void *user, job *work, bool chooses, tl_error *error) {
    ct_state *state = user;
    slabs *made = &state->kept.plan;
    const index_range *slices = &work->settings.slices;
    plane_cache_free(&state->planes);
    TL_TRY(ct_estimate(state, work, chooses, error));
    TL_TRY(confirm_method(&state->made, &work->settings, error));
    if (is_analytic(work->settings.method))
        TL_TRY(fill_gates(&state->input, &state->made, work, error));
    TL_TRY(model_metal(state, work, error));
    double since = tl_seconds();
    TL_TRY(ray_weights_open(&state->input, work, error));
    TL_TRY(kept_plan_make(&state->kept, &state->wanted, &state->input, error));
    if (made->height < tl_min(made->margin_rows / 2, slices->end - slices->first))
        job_note(work,
                 "each slab of %" PRId64 " slice(s) needs %" PRId64
                 " rows above and below it as well, which is slow; more memory, or a higher "
                 "--slab, helps",
                 made->height, made->margin_rows);
    if (chooses && made->method.slab_count > 1 && !IS_GIVEN(&work->settings, slab))
        job_note(work,
                 "the volume does not fit in memory, so it is solved in %" PRId64
                 " overlapping slabs",
                 made->method.slab_count);
    state->steps = (slab_steps){made, .input = &state->input, .metal = &state->metal};
    const row_source rows = {slab_load_rows, &state->steps};
    TL_TRY(made->method.kind->settle(&made->method, work, chooses ? &rows : NULL, error));
    TL_TRY(slab_choose_iterations(&state->steps, work, error));
    job_lap(work, "plan", &since);
    made->method.totals = (engine_totals){0};
    TL_TRY(slab_choose_range(&state->steps, work, error));
    job_lap(work, state->steps.is_computed ? "reconstruct" : "plan", &since);
    return TL_OK;
}

static tl_status specify(void *user, job *work, io_output_spec *spec, tl_error *error) {
    const ct_state *state = user;
    (void)error;
    *spec = volume_spec(&state->input, &state->made, work);
    return TL_OK;
}

static tl_status make_slabs(void *user, const job *work, sink *output, counters *counts,
                            tl_error *error) {
    ct_state *state = user;
    engine *method = &state->kept.plan.method;
    const task steps = slab_task(&state->steps);
    execution done;
    if (!state->steps.is_computed) {
        method->totals = (engine_totals){0};
        state->steps.correct_seconds = 0;
    }
    const tl_status status = execute(&steps, output, &done, error);
    state->steps.is_computed = false;
    TL_TRY(status);
    *counts = state->counts = done.counts;
    if (!output->files) /* some frames for an array get no review */
        TL_TRY(expect_no_overflow(counts, error));
    gather_totals(method);
    job_report(work, "{sI sI}", "slab", (json_int_t)steps.height, "slabs", (json_int_t)done.chunks);
    return TL_OK;
}

tl_status ct_review(void *user, job *work, const counters *totals, bool *is_revised,
                    tl_error *error) {
    const ct_state *state = user;
    TL_TRY(expect_sound_outcome(totals, &state->input.findings.mask, error));
    *is_revised = volume_widen_range(work, totals);
    return TL_OK;
}

static bool is_provisional(const void *user, const job *work) {
    const ct_state *state = user;
    return volume_range_is_provisional(&work->settings, state->kept.plan.method.is_whole);
}

static void report(const void *user, const job *work, const counters *totals) {
    const ct_state *state = user;
    if (state->steps.correct_seconds > 0)
        job_add_seconds(work, "correct", state->steps.correct_seconds);
    report_outcome(&state->kept.plan.method, totals, &state->input.findings.mask);
    if (state->input.data.staged)
        job_report(work, "{ss}", "decoded-to", state->input.staged_bytes ? "memory" : "scratch");
}

static void release(void *user, shared_work shared) {
    ct_state *state = user;
    /* A list that is given anew may differ under the same name. */
    if (shared < SHARES_ESTIMATES && (state->input.data.shifted || state->made.geometry.vectors))
        plane_cache_free(&state->planes);
    setup_free(&state->made);
    metal_model_free(&state->metal);
    if (shared < SHARES_ESTIMATES) {
        json_decref(state->estimates);
        state->estimates = NULL;
    }
    plane_cache_drop_slices(&state->planes);
    if (shared < SHARES_SOURCE) {
        plane_cache_free(&state->planes);
        scan_close(&state->input);
    }
    if (shared < SHARES_DEVICE)
        kept_plan_free(&state->kept);
}

const job_steps ct_circle_steps = {
    sizeof(ct_state), describe, plan,      specify,        make_slabs,
    report,           release,  ct_review, is_provisional, .awaits_device = true};
