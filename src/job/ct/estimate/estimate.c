/* Reading the sample rows, and running the estimators on them in the right order. */
#include "job/ct/estimate/estimate.h"
#include "core/clock.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "job/ct/calibrate/align.h"
#include "job/ct/calibrate/pose.h"
#include "job/ct/estimate/axis.h"
#include "job/ct/estimate/blank_views.h"
#include "job/ct/estimate/detector.h"
#include "job/ct/estimate/edges.h"
#include "job/ct/estimate/helix_look.h"
#include "job/ct/estimate/monitor.h"
#include "job/ct/estimate/object.h"
#include "job/ct/estimate/range.h"
#include "job/ct/estimate/shifts.h"
#include "job/ct/estimate/slanted_axis.h"
#include "job/ct/estimate/warnings.h"
#include "job/ct/reading/decoding.h"
#include "job/ct/reading/mending.h"
#include "job/ct/reading/window.h"
#include <inttypes.h>
#include <strings.h>

/* A helix with more views than the first of these has about the second in its sample. */
enum { LONG_HELIX_VIEWS = 768, HELIX_SAMPLE_VIEWS = 256 };
static const int64_t VIEW_BAND_BYTES = 8 * TL_MIB;
static const double MOST_LEAN_DEG = 45;

typedef struct estimation {
    scan *input;
    setup *made;
    job *work;
    row_band window; /* of one row */
    tl_array sample; /* a few rows of all views, or of every `view_step`th */
    int64_t view_step, held_bytes;
    tl_axis_rows showing;
    float levels[BOTH_EDGES + 1];
    int *void_rows; /* for each view, the sample rows that hold no good sample */
} estimation;

/* Bad pixels are filled in before binning, and so before binned rows are decoded. */
tl_status start_looking(scan *input, int64_t most_rows, bool decodes_all, job *work,
                        tl_error *error) {
    if (input->data.binned)
        TL_TRY(inspect_detector(input, input->data.stored, work, error));
    TL_TRY(scan_start_reading(input, most_rows, work, error));
    TL_TRY(scan_decode_rows(input, &(io_range){0, input->rows, 1}, decodes_all, work, error));
    input->is_all_decoded = decodes_all;
    if (!input->data.binned)
        TL_TRY(inspect_detector(input, decodes_all ? input->data.stack : input->data.stored, work,
                                error));
    return scan_mend_pixels(input, error);
}

static tl_status measure_contrasts(const scan *input, double *contrasts, tl_error *error) {
    row_band window = window_on(input, io_span(input->views.count / 2, 1));
    const int64_t height =
        tl_min(input->rows, tl_max(1, VIEW_BAND_BYTES / (window_row_bytes(window) * 2)));
    tl_status status;
    float *line;
    TL_TRY(TL_NEW(line, input->columns, "a row", error));
    const tl_array integrals = tl_array_3d(line, TL_F32, 1, 1, input->columns);
    TL_STEP(window_reserve(&window, height, error));
    for (int64_t row = 0; row < input->rows; row++) {
        TL_STEP(window_integrals(&window, row, input->rows, &integrals, error));
        contrasts[row] = tl_axis_row_contrast(line, input->columns);
    }
done:
    free(window.memory);
    free(line);
    return status;
}

/* The choice is the same whichever slices and memory are asked for. */
static tl_status choose_rows(const scan *input, tl_axis_rows *rows, tl_error *error) {
    tl_status status = TL_OK;
    double *contrasts;
    TL_TRY(TL_NEW(contrasts, input->rows, "a first look", error));
    if (input->rows > TL_AXIS_ROWS)
        TL_STEP(measure_contrasts(input, contrasts, error));
    *rows = tl_axis_choose_rows(contrasts, input->rows);
done:
    free(contrasts);
    return status;
}

/* With no `chosen` rows it reads counts, from rows spread over the whole detector. */
static tl_status read_rows(estimation *state, const int64_t *chosen, tl_error *error) {
    const int64_t count = state->sample.shape[1];
    io_range rows[TL_AXIS_ROWS] = {0};
    for (int64_t i = 0; i < count; i++)
        rows[i] = io_span(chosen ? chosen[i] : (2 * i + 1) * state->input->rows / (2 * count), 1);
    TL_TRY(scan_decode_rows(state->input, rows, count, state->work, error));
    for (int64_t i = 0; i < count; i++) {
        const tl_array target = tl_array_range(&state->sample, 1, i, 1);
        tl_ct_samples samples;
        TL_TRY(window_read(&state->window, rows[i], rows[i].first + 1, &samples, error));
        TL_TRY(chosen ? tl_ct_line_integrals(&samples, &target, NULL, error)
                      : tl_array_copy(&target, &samples.projections, error));
        for (int64_t view = 0; chosen && view < target.shape[0]; view++)
            state->void_rows[view] += is_void_row(&samples, view);
        TL_TRY(job_advance(state->work, 0, error));
    }
    return TL_OK;
}

static tl_status take_level(estimation *state, outer_edges edges, tl_error *error) {
    state->input->flat.level = state->levels[edges];
    state->input->flat.has_level = true;
    if (!isnan(state->levels[edges]))
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "the values are counts with no flats, and the object seems to cover %s of the "
                   "detector; give --flats FILE or LEVEL, or --values attenuation if they are not "
                   "counts",
                   edges == BOTH_EDGES ? "both edges" : "even the far edge");
}

/* The axis does not depend on the level, but which edges can be trusted depends on the axis. */
static tl_status settle_open_beam(estimation *state, outer_edges edges, tl_error *error) {
    const tl_array *integrals = &state->sample;
    TL_TRY(take_level(state, edges, error));
    const float change = logf(state->levels[edges] / state->levels[BOTH_EDGES]);
    for (int64_t i = 0; i < integrals->shape[0] * integrals->strides[0]; i++)
        ((float *)integrals->data)[i] += change;
    SETTLE(&state->work->settings, flats, ORIGIN_FOUND, one_number(state->levels[edges]));
    job_note(state->work,
             "the open beam is taken as %g counts, from the detector's %s; see --flats",
             state->levels[edges], edges == BOTH_EDGES ? "edges" : "far edge");
    return TL_OK;
}

static tl_status follow_skipped_views(scan *input, setup *made, const job *work, tl_error *error) {
    TL_TRY(scan_skip_views(input, work, error));
    return input->kept.views
               ? setup_keep_views(made, input->kept.views, input->views.count, work, error)
               : TL_OK;
}

static tl_status follow_lean(scan *input, const setup *made, const settings *set, tl_error *error) {
    const tl_ct_geometry *geometry = &made->geometry;
    const double lean_deg = set->lean.numbers.count ? set->lean.numbers.values[0] : 0;
    if (geometry->beam == TL_BEAM_CONE || lean_deg == 0)
        return TL_OK;
    if (fabs(lean_deg) > MOST_LEAN_DEG)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--lean can be at most %g degrees", MOST_LEAN_DEG);
    return scan_stand_upright(input,
                              (axis_lean){lean_deg / DEGREES, geometry->center_column,
                                          geometry->row_pitch_mm / geometry->pitch_mm},
                              error);
}

static tl_status screen_sample(const estimation *state, bool *is_void, bool *is_blank,
                               tl_error *error) {
    const int64_t views = state->sample.shape[0];
    int64_t flawed = 0;
    for (int64_t view = 0; view < views; view++)
        flawed += state->void_rows[view] > 0;
    /* A frame that was read only in part is of no use either, unless such rows are usual. */
    for (int64_t view = 0; view < views; view++)
        is_blank[view] = is_void[view] =
            state->void_rows[view] >= (5 * flawed < views ? 1 : state->sample.shape[1]);
    return find_blank_views(&state->sample, is_blank, error);
}

/* A scan of which hardly anything would be left is kept whole. */
static tl_status leave_out_blank_views(estimation *state, const tl_axis_rows *showing,
                                       tl_error *error) {
    scan *input = state->input;
    const int64_t views = input->views.count;
    tl_status status;
    bool *is_blank;
    int64_t count = 0;
    TL_TRY(TL_NEW(is_blank, 2 * views, "the views", error));
    bool *is_void = is_blank + views;
    TL_STEP(state->view_step > 1 ? screen_views(input, showing->chosen[showing->count / 2],
                                                state->work, is_void, is_blank, error)
                                 : screen_sample(state, is_void, is_blank, error));
    if (state->made->geometry.heights_mm)
        TL_STEP(spare_passing_objects(input, is_void, is_blank, error));
    for (int64_t view = 0; view < views; view++)
        count += is_blank[view];
    if (!count || views - count < 2)
        goto done;
    TL_STEP(scan_list_skipped(input, is_blank, state->work, error));
    TL_STEP(follow_skipped_views(input, state->made, state->work, error));
    job_note(
        state->work,
        "%" PRId64
        " view(s) had no beam, or were hidden or overexposed, and are left out; see --skip-views",
        count);
done:
    free(is_blank);
    return status;
}

static io_range sampled_views(const estimation *state) {
    const int64_t count = tl_ceil_div(state->input->views.count, state->view_step);
    return window_on(state->input, (io_range){0, count, state->view_step}).views;
}

/* Of the views that are used now, whose number never rises. */
static tl_status read_sample(estimation *state, tl_axis_rows *showing, tl_error *error) {
    const scan *input = state->input;
    state->window.views = sampled_views(state);
    state->sample.shape[0] = state->window.views.count;
    TL_TRY(window_reserve(&state->window, 1, error));
    if (input->needs_open_beam) {
        TL_TRY(read_rows(state, NULL, error));
        const filled_edges filled = scan_filled_edges(input);
        const tl_array measured =
            tl_array_range(&state->sample, 2, filled.columns[0],
                           input->columns - filled.columns[0] - filled.columns[1]);
        find_open_beam(&measured, state->levels);
        TL_TRY(take_level(state, BOTH_EDGES, error));
    }
    TL_TRY(choose_rows(input, showing, error));
    return read_rows(state, showing->chosen, error);
}

static tl_status find_axis(estimation *state, setup *made, estimate_use use, bool checks_range,
                           tl_error *error) {
    const scan *input = state->input;
    const tl_array *sample = &state->sample;
    job *work = state->work;
    if (seeks_laminography(made, work))
        return estimate_laminography(input, made, work, use, state->held_bytes, error);
    if (is_slightly_slanted(made, &work->settings))
        return estimate_slanted_axis(input, sample, &state->showing, made, work, use,
                                     state->held_bytes, error);
    if (made->geometry.vectors || work->settings.vectors) {
        job_report(work, "{ss}", "center-origin", "vectors");
        return TL_OK;
    }
    if (!made->coverage.circular)
        return estimate_helix_axis(input, sample, made, work, use, error);
    if (checks_range)
        TL_TRY(estimate_range(sample, made, work, use, error));
    return estimate_axis_and_pose(input, sample, &state->showing, made, work, use,
                                  state->held_bytes, error);
}

static tl_status look_again(void *user, setup *trial, tl_error *error) {
    estimation *state = user;
    if (state->input->data.shifted)
        TL_TRY(read_sample(state, &state->showing, error));
    return find_axis(state, trial, FOR_LOOKING, false, error);
}

/* Angles that were given are checked once the views are aligned. Others are needed before that. */
static tl_status align_and_find_axis(estimation *state, estimate_use use, double *since,
                                     tl_error *error) {
    job *work = state->work;
    const bool lacks_angles =
        work->settings.origin.angles == ORIGIN_DEFAULT && !state->made->geometry.vectors;
    if (lacks_angles)
        TL_TRY(estimate_range(&state->sample, state->made, work, use, error));
    TL_TRY(
        align_views(state->input, state->made, work, look_again, state, state->held_bytes, error));
    TL_TRY(read_sample(state, &state->showing, error));
    job_lap(work, "align", since);
    return find_axis(state, state->made, use, !lacks_angles, error);
}

static tl_status look(estimation *state, estimate_use use, tl_error *error) {
    const scan *input = state->input;
    job *work = state->work;
    double since = tl_seconds();
    const int64_t rows = tl_min(TL_AXIS_ROWS, input->rows);
    const setup *made = state->made;
    const int64_t all_views = input->views.count;
    /* A solver needs the beam's level in every view, and holds the whole scan anyway. */
    const bool thins = made->geometry.heights_mm && all_views > LONG_HELIX_VIEWS &&
                       !IS_SET(&work->settings, support);
    state->view_step = thins ? tl_ceil_div(all_views, HELIX_SAMPLE_VIEWS) : 1;
    state->window.views = sampled_views(state);
    const int64_t views = state->window.views.count, values = views * rows * input->columns;
    const int64_t held = window_row_bytes(state->window) + 4 * values;
    const int64_t lacking = scan_fixed_bytes(input) + held - job_memory(work);
    if (lacking > 0)
        return TL_FAIL(
            error, TL_ERROR_MEMORY,
            "a first look at the scan takes %.1f MiB, and --memory allows %.1f; raise it, as in 8G",
            (double)(work->settings.memory + lacking) / TL_MIB,
            (double)work->settings.memory / TL_MIB);
    TL_TRY(TL_NEW(state->void_rows, views, "the views", error));
    state->sample = tl_array_3d(tl_calloc(values, 4, "the sample rows", error), TL_F32, views, rows,
                                input->columns);
    if (!state->sample.data)
        return TL_ERROR_MEMORY;
    TL_TRY(read_sample(state, &state->showing, error));
    TL_TRY(judge_flats(input, &state->sample, work, use, error));
    const char *skipped = work->settings.skip_views;
    if (!skipped || strcasecmp(skipped, "auto") == 0)
        TL_TRY(leave_out_blank_views(state, &state->showing, error));
    if (input->views.count < all_views)
        TL_TRY(read_sample(state, &state->showing, error));
    job_lap(work, "read", &since);
    state->held_bytes = held;
    TL_TRY(work->settings.align ? align_and_find_axis(state, use, &since, error)
                                : find_axis(state, state->made, use, true, error));
    TL_TRY(setup_take_axis(state->made, work, error));
    TL_TRY(judge_dark_middle(input, work, use, error));
    warn_of_coverage(state->made, work);
    if (input->needs_open_beam)
        TL_TRY(settle_open_beam(
            state, outer_edges_of(&state->made->geometry, &state->made->coverage), error));
    TL_TRY(judge_near_edge(&state->sample, state->made, work, use, error));
    TL_TRY(estimate_object(&state->sample, state->input, state->made, work, error));
    job_lap(work, "axis", &since);
    return TL_OK;
}

/* The estimates leave out --beam-hardening, as they do every correction, so that those of `read`
 * hold for any later reconstruction. */
tl_status estimate_scan(scan *input, setup *made, job *work, estimate_use use, tl_error *error) {
    TL_TRY(expect_pose_can_be_found(made, work, error));
    TL_TRY(follow_monitor(input, work, error));
    TL_TRY(follow_shifts(input, made, work, error));
    TL_TRY(follow_skipped_views(input, made, work, error));
    float hardening[TL_COUNT(input->hardening)];
    memcpy(hardening, input->hardening, sizeof hardening);
    memset(input->hardening, 0, sizeof hardening);
    estimation state = {input, made, work, .window = band_of(input, NULL, 0)};
    const int before = tl_swap_default_threads(job_threads(work));
    const tl_status status = look(&state, use, error);
    tl_swap_default_threads(before);
    memcpy(input->hardening, hardening, sizeof hardening);
    free(state.window.memory);
    free(state.sample.data);
    free(state.void_rows);
    return status == TL_OK ? follow_lean(input, made, &work->settings, error) : status;
}

tl_status take_estimates(scan *input, setup *made, job *work, tl_error *error) {
    if (input->needs_open_beam) {
        input->flat.has_level = true;
        input->flat.level = (float)work->settings.flats.numbers.values[0];
    }
    TL_TRY(follow_monitor(input, work, error));
    TL_TRY(follow_shifts(input, made, work, error));
    TL_TRY(follow_skipped_views(input, made, work, error));
    TL_TRY(take_alignment(input, work, error));
    TL_TRY(setup_take_range(made, work, error));
    TL_TRY(setup_take_axis(made, work, error));
    return follow_lean(input, made, &work->settings, error);
}
