/* Weighing the axis that the data shows against the flags. */
#include "job/ct/estimate/axis.h"
#include "core/error.h"
#include "ct/geometry/orbit.h"
#include "job/ct/estimate/central_row.h"
#include "job/ct/estimate/fan_angle.h"
#include "job/ct/estimate/helix_look.h"
#include "job/ct/estimate/pooled_axis.h"
#include "job/ct/estimate/slice_axis.h"
#include "job/ct/estimate/stated_axis.h"
#include "job/ct/geometry/transforms.h"
#include <inttypes.h>

enum { FEWEST_COLUMNS = 8 }; /* of a detector whose axis can be sought */
static const double SAME_COLUMN = 0.25, LOOSE_ERRORS = 4;
/* A full turn pairs every ray, so it finds the axis in spite of so much more mismatch. */
static const double FULL_TURN_LEEWAY = 0.2;
static const double OFFSET_SHARE = 0.2; /* of the width, from the middle */
static const double NEAR_PERFECT = 0.01, EVEN_BEAM_SHARE = 0.1;

typedef struct axis_search {
    const setup *made;
    job *work;
    estimate_use use;
    stated_axis stated;
    axis_sample sample;
    bool seeks_column, seeks_lean, is_beam_even;
    bool suspects_lean; /* the column was given and no lean asked for, but the rows show one */
    axis_finding found;
    bool is_blank; /* the scan shows nothing that a wrong axis could harm */
} axis_search;

/* A wrong --center must not decide the sense, or a lean that was not asked for. */
static tl_status search(axis_search *state, const axis_source *source, tl_error *error) {
    const number_list *lean = &state->work->settings.lean.numbers;
    const bool is_cone = state->made->geometry.beam == TL_BEAM_CONE;
    state->sample.options.keeps_column =
        !state->seeks_column && state->seeks_lean && !state->suspects_lean;
    state->sample.options.keeps_lean = !state->seeks_lean;
    if (is_cone || (!state->seeks_column && !state->seeks_lean))
        TL_TRY(match_sample(&state->sample, &state->found, error));
    else
        TL_TRY(find_slice_axis(source, &state->sample,
                               lean->count ? lean->values[0] / DEGREES : NAN, &state->found,
                               error));
    if (is_cone && state->seeks_column && is_weak(&state->found))
        TL_TRY(pool_views(&state->sample, &state->found, error));
    if (state->seeks_column && state->stated.offset != 0)
        TL_TRY(heed_stated_offset(&state->stated, &state->sample, &state->found, error));
    if (is_cone && state->seeks_lean && state->stated.lean_deg != 0)
        TL_TRY(heed_stated_lean(&state->stated, &state->sample, state->seeks_column, &state->found,
                                error));
    state->is_blank = state->found.is_blank || state->made->geometry.columns < FEWEST_COLUMNS;
    return TL_OK;
}

/* Where the file has the columns mirrored, someone may have read the axis off a stored image. */
static tl_status heed_stored_columns(axis_search *state, tl_error *error) {
    settings *set = &state->work->settings;
    tl_ct_geometry *geometry = &state->sample.geometry;
    const double last = (double)(state->made->whole.detector.columns - 1);
    const double given = set->center.numbers.values[0], bin = (double)state->made->bin_columns;
    const double apart = (last - 2 * given) / bin;
    axis_sample trial = state->sample;
    axis_finding found;
    trial.geometry.lean_rad = 0;
    if (fabs(apart) < 1)
        return TL_OK;
    TL_TRY(match_sample(&trial, &found, error));
    if (is_weak(&found) ||
        fabs(geometry->center_column + apart - found.axis.center_column) > fabs(apart) / 8)
        return TL_OK;
    geometry->center_column += apart;
    geometry->lean_rad *= -1;
    SETTLE(set, center, ORIGIN_FOUND, one_number(last - given));
    if (set->lean.numbers.count)
        SETTLE(set, lean, ORIGIN_FOUND, one_number(0 - set->lean.numbers.values[0]));
    job_note(state->work,
             "--center %g fits the columns as they are stored, which this scanner mirrors; it and "
             "any --lean were mirrored with them",
             given);
    return TL_OK;
}

/* The error of a near-perfect match is all an allowance for an uneven beam, of which flats leave
 * little. */
static double looseness(const axis_search *state) {
    const tl_ct_axis *axis = &state->found.axis;
    const bool is_sure = state->is_beam_even && axis->mismatch > 0 && axis->mismatch < NEAR_PERFECT;
    return is_sure ? EVEN_BEAM_SHARE * axis->column_error : axis->column_error;
}

/* A small error of an offset detector's axis already leaves a spot and a ring. */
static double loosest_columns(const axis_search *state) {
    const double share = state->found.axis.center_column / (double)state->made->geometry.columns;
    return fabs(share - 0.5) > OFFSET_SHARE ? TL_AXIS_DOUBTFUL_COLUMNS : TL_AXIS_LOOSEST_COLUMNS;
}

/* Returns why the column cannot be trusted, or NULL. */
static const char *doubt_of(const axis_search *state, tl_error *text) {
    const axis_finding *found = &state->found;
    if (!found->is_matched)
        return found->why.message;
    if (state->stated.column_origin)
        return NULL;
    if (found->is_blank)
        return "the rows are empty or all noise";
    if (is_mismatched(found, state->made->geometry.beam,
                      state->made->coverage.range_rad > TL_OFFSET_RANGE_RAD ||
                              state->made->coverage.full_turn
                          ? FULL_TURN_LEEWAY
                          : 0))
        tl_describe(text, TL_ERROR_DATA,
                    "opposite rays match poorly (mismatch %.2f) even about column %.2f, so check "
                    "the geometry and --angles",
                    found->axis.mismatch,
                    unbinned(found->axis.center_column, state->made->bin_columns));
    else if (looseness(state) > loosest_columns(state))
        tl_describe(text, TL_ERROR_DATA,
                    "the data fixes it only loosely, at column %.1f give or take %.1f",
                    unbinned(found->axis.center_column, state->made->bin_columns),
                    (double)state->made->bin_columns * found->axis.column_error);
    else
        return NULL;
    return text->message;
}

static void settle_column(const axis_search *state) {
    job *work = state->work;
    const tl_ct_axis *axis = &state->found.axis;
    const double bin = (double)state->made->bin_columns;
    SETTLE(&work->settings, center, ORIGIN_FOUND,
           one_number(unbinned(tl_axis_rounded_column(axis, bin), state->made->bin_columns)));
    json_object_set_new(work->results, "mismatch", json_real(axis->mismatch));
    if (axis->column_error > 0)
        json_object_set_new(work->results, "center-error", json_real(bin * axis->column_error));
    job_report(work, "{ss}", "center-origin",
               state->stated.column_origin && state->seeks_column ? state->stated.column_origin
                                                                  : "found");
}

static tl_status take_column(const axis_search *state, tl_error *error) {
    job *work = state->work;
    const axis_finding *found = &state->found;
    tl_error text;
    const char *doubt = doubt_of(state, &text);
    if (doubt && (state->use == FOR_AXIS || (state->use == FOR_VOLUME && !state->is_blank)))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the axis was not found: %.800s; give it with --center, and see `tomolith "
                       "center -o trials.png`",
                       doubt);
    if (doubt && (state->is_blank || !found->is_matched))
        job_report(work, "{ss}", "center-origin", "assumed");
    else
        settle_column(state);
    if (doubt && state->is_blank)
        job_note(work, "the scan shows nothing to find the axis by, so that is taken to be the "
                       "detector's middle; see --center");
    else if (doubt)
        job_warn(work, "the axis is taken to be %s, as %s; give it with --center",
                 found->is_matched ? "the best match" : "the detector's middle", doubt);
    else if (state->stated.column_origin)
        job_note(work,
                 "opposite rays fix the axis only loosely, so it is put where the file "
                 "states%s",
                 state->stated.has_signs ? "" : ", on the side that they favor");
    else if (is_mismatched(found, state->made->geometry.beam, 0))
        job_warn(work,
                 "opposite rays match poorly about the axis that was found (mismatch %.2f), as if "
                 "the object had moved or the beam were uneven; check the geometry and --flats",
                 found->axis.mismatch);
    else if (looseness(state) > TL_AXIS_DOUBTFUL_COLUMNS)
        job_warn(work,
                 "the data fixes the axis only loosely, give or take %.1f columns; look at "
                 "`tomolith center -o trials.png`, and give --center if another is sharper",
                 (double)state->made->bin_columns * found->axis.column_error);
    else if (found->pooled_rows)
        job_note(work, "single rows are too noisy to show the axis, so %" PRId64 " were averaged",
                 found->pooled_rows);
    return TL_OK;
}

/* Someone who chose the axis by eye chose it for one slice, which need not be the middle one. */
static void take_given_column(const axis_search *state) {
    const tl_ct_axis *axis = &state->found.axis;
    const tl_ct_geometry *geometry = &state->made->geometry;
    const double apart = geometry->center_column - axis->center_column;
    const double rise = tan(axis->lean_rad) * geometry->row_pitch_mm / geometry->pitch_mm;
    job_report(state->work, "{ss}", "center-origin", "given");
    if (!state->suspects_lean || geometry->beam == TL_BEAM_CONE || !state->found.is_matched ||
        !axis->knows_lean || axis->doubtful ||
        fabs(apart) < SAME_COLUMN + LOOSE_ERRORS * axis->column_error ||
        fabs(apart) > fabs(rise) * (double)geometry->rows / 2 + SAME_COLUMN)
        return;
    settle_column(state);
    job_note(state->work,
             "--center is the column of the leaning axis away from the middle row, in which it is "
             "%.2f; with --lean 0, all rows use the given one",
             state->work->settings.center.numbers.values[0]);
}

static tl_status take_lean(const axis_search *state, tl_error *error) {
    const tl_ct_axis *axis = &state->found.axis;
    const tl_ct_geometry *geometry = &state->made->geometry;
    const bool is_cone = geometry->beam == TL_BEAM_CONE;
    job *work = state->work;
    settings *set = &work->settings;
    const char *origin = set->lean.numbers.count ? "given" : "assumed";
    const double stated_deg = is_cone && state->seeks_lean ? fabs(state->stated.lean_deg) : 0;
    const bool is_shown =
        state->found.is_matched && axis->knows_lean && !(state->suspects_lean && axis->doubtful);
    if (state->stated.lean_origin || is_shown) {
        SETTLE(set, lean, ORIGIN_FOUND, one_number(tl_axis_rounded_lean_deg(axis, geometry)));
        origin = state->stated.lean_origin ? state->stated.lean_origin : "found";
        if (!is_cone || (state->suspects_lean && set->lean.numbers.values[0] != 0))
            job_note(work, "the axis leans by %.3f degrees, %s; see --lean",
                     set->lean.numbers.values[0],
                     is_cone ? "which is corrected" : "so every view is turned upright");
    } else if (stated_deg / DEGREES * (double)geometry->rows / 2 > TL_AXIS_LOOSEST_COLUMNS &&
               state->use != FOR_LOOKING && !state->is_blank) {
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the file leans the axis by %.3f degrees, but the data does not show which "
                       "way; give --lean %.3f, --lean %.3f or --lean 0",
                       stated_deg, stated_deg, -stated_deg);
    } else if (state->seeks_lean && !state->suspects_lean && (is_cone || set->lean.text)) {
        job_note(work, "the data does not show how the axis leans, so it is taken to be upright; "
                       "see --lean");
    }
    job_report(work, "{ss}", "lean-origin", origin);
    return TL_OK;
}

static void take_sense(const axis_search *state) {
    job *work = state->work;
    const bool is_assumed = work->settings.origin.angles == ORIGIN_DEFAULT;
    const bool is_open = state->made->sense_is_open || is_assumed;
    const bool is_known =
        state->made->is_sense_shown || (state->found.is_matched && state->found.axis.knows_sense &&
                                        state->found.axis.column_error <= TL_AXIS_LOOSEST_COLUMNS);
    /* The search had the angles as the moments left them. */
    const bool is_reversed =
        work->settings.angles_negated != (is_known && state->found.axis.reversed);
    if (is_reversed != work->settings.angles_negated)
        SETTLE(&work->settings, angles_negated, ORIGIN_FOUND, is_reversed);
    if (is_reversed) {
        job_note(work,
                 state->made->sense_is_open
                     ? "the file's angle steps were negated, as opposite rays match only with that "
                       "sense of rotation"
                     : "the angle steps were negated, as the rays match only with the other sense "
                       "of rotation; if the detector is mirrored instead, use --flip-columns");
    } else if (!is_known && state->made->is_sense_doubtful &&
               setup_kind(state->made) == LIMITED_ANGLE) {
        job_warn(work, "the views fit the other sense of rotation a little better, but are too few "
                       "to be sure; if "
                       "the slices look distorted, negate --angles");
    } else if (is_open && !is_known) {
        job_note(work,
                 "the data does not show the sense of rotation, so the %s angles are taken as they "
                 "are; the volume may be mirrored",
                 is_assumed ? "rising" : "file's");
    }
    job_report(work, "{ss}", "sense-origin",
               is_reversed || (is_open && is_known) ? "found"
               : is_open                            ? "assumed"
                                                    : "given");
    job_report(work, "{sb}", "angles-negated", work->settings.angles_negated);
}

tl_status estimate_axis(const scan *input, const tl_array *integrals, const tl_axis_rows *showing,
                        const setup *made, job *work, estimate_use use, int64_t held_bytes,
                        tl_error *error) {
    const settings *set = &work->settings;
    const tl_beam beam = made->geometry.beam;
    const axis_source source = {input, work, showing, held_bytes};
    const io_scan *file = &input->file->scan;
    const double side = input->flips ? -1 : 1;
    axis_search state = {made,
                         work,
                         use,
                         {side * file->axis_offset / (double)made->bin_columns,
                          side * file->open_lean_deg, (double)made->bin_columns, work,
                          .has_signs = file->has_signs},
                         {made->geometry, *integrals, .options = tl_ct_axis_options_default()},
                         .seeks_column = !set->center.numbers.count};
    state.seeks_lean =
        !set->lean.numbers.count && (state.seeks_column || set->lean.text ||
                                     (beam == TL_BEAM_CONE && state.stated.lean_deg != 0));
    state.sample.options.keeps_sense = made->is_sense_shown;
    state.is_beam_even = scan_beam_is_even(input, set);
    state.stated.column_origin = state.seeks_column ? NULL : "given";
    if (!state.seeks_lean && !set->lean.numbers.count && work->request->command != CENTER)
        TL_TRY(suspect_lean(&source, &state.sample, &state.suspects_lean, error));
    state.seeks_lean |= state.suspects_lean;
    const bool seeks = state.seeks_column || state.seeks_lean;
    const bool is_check = !seeks && !made->sense_is_open;
    tl_status status = TL_OK;
    tl_error why;
    if (beam == TL_BEAM_CONE) {
        TL_TRY(choose_central_row(input, &state.sample.geometry, work, error));
        state.sample.integrals.data = NULL;
        status = sample_cone(input, work, showing, is_check, held_bytes, &state.sample, &why);
    }
    if (status == TL_OK && set->origin.flip_columns == ORIGIN_STATED && IS_GIVEN(set, center))
        status = heed_stored_columns(&state, &why);
    if (status == TL_OK && (beam != TL_BEAM_PARALLEL || seeks))
        status = search(&state, &source, &why);
    if (status == TL_OK && beam != TL_BEAM_PARALLEL && set->origin.pixel == ORIGIN_DEFAULT)
        status = judge_fan_angle(&state.sample, work, use, &why);
    if (beam == TL_BEAM_CONE)
        free(state.sample.integrals.data);
    free(state.sample.angles_rad);
    if (status != TL_OK && (status != TL_ERROR_MEMORY || !is_check))
        return TL_FAIL(error, status, "%s%.900s",
                       status == TL_ERROR_MEMORY ? "the axis was not found: " : "", why.message);
    if (state.seeks_column)
        TL_TRY(take_column(&state, error));
    else
        take_given_column(&state);
    TL_TRY(take_lean(&state, error));
    if (beam != TL_BEAM_PARALLEL)
        take_sense(&state);
    return TL_OK;
}

tl_status estimate_helix_axis(const scan *input, const tl_array *integrals, const setup *made,
                              job *work, estimate_use use, tl_error *error) {
    const settings *set = &work->settings;
    axis_search state = {
        made,
        work,
        use,
        .sample = {made->geometry, *integrals, .options = tl_ct_axis_options_default()},
        .seeks_column = !set->center.numbers.count,
        .seeks_lean = set->lean.text != NULL};
    state.sample.options.keeps_column = !state.seeks_column;
    TL_TRY(match_helix(input, &state.sample, &state.found, error));
    state.is_blank = state.found.is_blank || made->geometry.columns < FEWEST_COLUMNS;
    if (state.seeks_column)
        TL_TRY(take_column(&state, error));
    else
        take_given_column(&state);
    TL_TRY(take_lean(&state, error));
    take_sense(&state);
    return take_table(&state.found, work, use, error);
}
