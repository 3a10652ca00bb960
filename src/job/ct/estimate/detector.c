/* Reading the sample views band by band, and saying what they show. */
#include "job/ct/estimate/detector.h"
#include "core/sizes.h"
#include "io/stacks/staged.h"
#include "job/ct/estimate/bad_pixels.h"
#include "job/ct/estimate/odd_frames.h"
#include "job/ct/estimate/sample_views.h"
#include "job/ct/reading/decoding.h"
#include "job/ct/reading/given_mask.h"
#include "job/executor/io_threads.h"
#include <inttypes.h>
#include <strings.h>

enum { FIELD_FRAMES = 2, BAND_PIXELS = 1 << 14, PIXEL_BYTES = sizeof(pixel_record) + 13 };

static const float DIM_SIGNALS = 32, LEAST_STARVED = 4, MOST_BELOW_DARK = 0.02F;

typedef struct inspection {
    const scan *input;
    frame_stack frames;
    pixel_rules rules;
    int64_t band_rows;
    row_record *rows;
} inspection;

/* The lower of two frames, which has no zinger. */
static tl_status record_field(const inspection *state, bool is_flat, io_range rows, float *values,
                              pixel_record *pixels, tl_error *error) {
    const scan_field *field = is_flat ? &state->input->flat : &state->input->dark;
    io_stack *stack = field->frames.stored;
    const frame_stack frames = {stack, stack && stack->rows != state->input->file_rows};
    const int64_t count = !stack ? 0 : frames.is_sinograms ? stack->rows : stack->frames;
    for (int64_t i = 0; i < rows.count * state->input->file_columns; i++)
        *(is_flat ? &pixels[i].flat : &pixels[i].dark) = is_flat || stack ? NAN : field->level;
    for (int64_t frame = 0; frame < tl_min(count, FIELD_FRAMES); frame++) {
        int64_t taken = frame * (count - 1);
        while (scan_frame_is_odd(state->input, !is_flat, taken))
            taken += frame ? -1 : 1;
        TL_TRY(read_floats(frames, taken, rows, values, error));
        for (int64_t i = 0; i < rows.count * stack->columns; i++) {
            float *level = is_flat ? &pixels[i].flat : &pixels[i].dark;
            *level = *level < values[i] ? *level : values[i];
        }
    }
    return TL_OK;
}

/* `hidden` has a word for each row, with a bit for each view to pass over. */
static tl_status record_views(const inspection *state, io_range rows, const uint32_t *hidden,
                              float *values, pixel_record *pixels, row_light *lights,
                              tl_error *error) {
    const int columns = (int)state->input->file_columns, views = state->rules.views;
    for (int view = 0; view < views; view++) {
        TL_TRY(read_sample_view(state->input, state->frames, view, views, rows, values, error));
        for (int64_t row = 0, at = 0; row < rows.count; row++, at += columns) {
            const int earlier = view - __builtin_popcount(hidden[row] & ((1U << view) - 1));
            lights[row].of[view] = mean_light(values + at, columns, pixels + at);
            if (!(hidden[row] >> view & 1))
                record_row(values + at, columns, earlier, &state->rules, pixels + at);
        }
    }
    return TL_OK;
}

/* Views without beam say nothing of a pixel, and even a stuck one may have another value in them.
 * So a band that has some is recorded again without them. */
static tl_status record_band(const inspection *state, io_range rows, uint32_t *hidden,
                             float *values, pixel_record *pixels, tl_error *error) {
    tl_status status;
    row_light *lights;
    uint32_t any = 0;
    TL_TRY(TL_NEW(lights, rows.count, "finding bad pixels", error));
    for (int is_flat = 0; is_flat < 2; is_flat++)
        TL_STEP(record_field(state, is_flat, rows, values, pixels, error));
    TL_STEP(record_views(state, rows, hidden, values, pixels, lights, error));
    for (int64_t row = 0; row < rows.count; row++)
        any |= hidden[row] = views_without_beam(&lights[row], &state->rules);
    for (int64_t i = 0; any && i < rows.count * state->input->file_columns; i++)
        pixels[i] = (pixel_record){.dark = pixels[i].dark, .flat = pixels[i].flat};
    if (any)
        TL_STEP(record_views(state, rows, hidden, values, pixels, lights, error));
done:
    free(lights);
    return status;
}

static tl_status inspect_band(void *user, int64_t piece, int thread, tl_error *error) {
    const inspection *state = user;
    const scan *input = state->input;
    const io_range rows =
        io_span(piece * state->band_rows,
                tl_min(state->band_rows, input->file_rows - piece * state->band_rows));
    const int64_t columns = input->file_columns, count = rows.count * columns;
    tl_status status;
    pixel_record *pixels = NULL;
    float *values = NULL;
    bool *is_bad = NULL;
    uint32_t *hidden = NULL;
    (void)thread;
    TL_STEP(TL_NEW(pixels, count, "finding bad pixels", error));
    TL_STEP(TL_NEW(values, 3 * count + 1, "finding bad pixels", error));
    TL_STEP(TL_NEW(is_bad, 2 * columns, "finding bad pixels", error));
    TL_STEP(TL_NEW(hidden, rows.count, "finding bad pixels", error));
    TL_STEP(record_band(state, rows, hidden, values, pixels, error));
    for (int64_t row = 0; row < rows.count; row++) {
        pixel_rules rules = state->rules;
        rules.views -= __builtin_popcount(hidden[row]);
        const bool *is_given = is_bad + columns;
        mask_get_row(&input->findings.mask, rows.first + row, is_bad);
        memcpy(is_bad + columns, is_bad, (size_t)columns);
        state->rows[rows.first + row] =
            find_bad_pixels(pixels + row * columns, (int)columns, &rules, values, is_bad);
        for (int64_t i = 0; i < columns; i++)
            is_bad[i] |= is_given[i];
        TL_STEP(mask_set_row(&input->findings.mask, rows.first + row, is_bad, error));
    }
done:
    free(pixels);
    free(values);
    free(is_bad);
    free(hidden);
    return status;
}

static tl_status mask_dead_rows(const inspection *state, tl_error *error) {
    const pixel_mask *mask = &state->input->findings.mask;
    tl_status status = TL_OK;
    bool *is_dead;
    TL_TRY(TL_NEW(is_dead, mask->row_count + mask->columns, "finding bad pixels", error));
    const bool *all = memset(is_dead + mask->row_count, true, (size_t)mask->columns);
    find_dead_rows(state->rows, mask->row_count, &state->rules, is_dead);
    if (mask->repeats_end_rows)
        find_dead_ends(state->rows, mask->row_count, &state->rules, is_dead);
    for (int64_t row = 0; row < mask->row_count; row++)
        if (is_dead[row])
            TL_STEP(mask_set_row(mask, row, all, error));
done:
    free(is_dead);
    return status;
}

/* Whoever took the logarithm of a starved ray got no number. The highest line integral that remains
 * is that of one count, unless it is so low that the ray cannot have been starved. */
static float starved_integral(const inspection *state) {
    float high = 0;
    bool has_lapses = false;
    for (int64_t row = 0; row < state->input->file_rows; row++) {
        high = fmaxf(high, state->rows[row].high);
        has_lapses |= state->rows[row].has_lapses;
    }
    return has_lapses && high > LEAST_STARVED && high <= MOST_ATTENUATION
               ? high - logf(LEAST_COUNTS)
               : 0;
}

/* Shares of the open beam were counts once. Where rays are starved, the faintest share that remains
 * is that of one count, unless it is so high that the zeros are dropouts. */
static float starved_share(const inspection *state) {
    float faintest = INFINITY, unlit = INFINITY, whole = 1;
    for (int64_t row = 0; row < state->input->file_rows; row++) {
        faintest = fminf(faintest, state->rows[row].faintest);
        unlit = fminf(unlit, state->rows[row].faintest_unlit);
        whole = fmaxf(whole, state->rows[row].brightest);
    }
    const bool is_starved = unlit < whole * expf(-LEAST_STARVED);
    return is_starved ? fmaxf(LEAST_COUNTS * faintest, LEAST_SHARE) : LEAST_SHARE;
}

static tl_status expect_sound_darks(const inspection *state, tl_error *error) {
    const scan *input = state->input;
    int64_t below = 0;
    for (int64_t row = 0; row < input->file_rows; row++)
        below += state->rows[row].brightest > state->rules.dim ? state->rows[row].below_dark : 0;
    if ((double)below > MOST_BELOW_DARK * (double)(input->file_rows * input->file_columns))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "behind the object the counts lie far below the dark, so that dark is not "
                       "this scan's; check --darks, or give --bad-pixels none to go on");
    return TL_OK;
}

/* A compressed frame is decoded once for each band, so its bands are as high as memory allows. */
static tl_status find_mask(scan *input, inspection *state, const job *work, tl_error *error) {
    const io_stack *const stacks[] = {state->frames.stack, input->flat.frames.stored,
                                      input->dark.frames.stored};
    const int64_t budget = (job_memory(work) - input->others_bytes - input->staged_bytes) / 8;
    bool is_concurrent = true, is_compressed = false;
    int64_t scratch = 0;
    for (int i = 0; i < TL_COUNT(stacks); i++)
        if (stacks[i]) {
            is_concurrent = is_concurrent && stacks[i]->is_concurrent;
            is_compressed = is_compressed || io_is_decoded_whole(stacks[i]);
            scratch = tl_max(scratch, stacks[i]->scratch_bytes);
        }
    state->band_rows = tl_min(
        tl_max((is_compressed ? budget / PIXEL_BYTES : BAND_PIXELS) / input->file_columns, 1),
        input->file_rows);
    const int64_t each = scratch + state->band_rows * input->file_columns * PIXEL_BYTES;
    const io_threads threads = {.count = threads_within(budget, each, work)};
    TL_TRY(TL_NEW(state->rows, input->file_rows, "finding bad pixels", error));
    TL_TRY(io_threads_run(&threads, is_concurrent, tl_ceil_div(input->file_rows, state->band_rows),
                          inspect_band, state, error));
    for (int64_t row = 0; row < input->file_rows; row++) {
        input->findings.saturated +=
            state->rows[row].saturated / (double)(input->file_rows * input->file_columns);
        if (state->rows[row].rod_column > 0)
            input->findings.rod_column = state->rows[row].rod_column;
    }
    if (!state->rules.is_attenuation && input->findings.least_signal == LEAST_SHARE)
        input->findings.least_signal = starved_share(state);
    if (state->rules.is_attenuation)
        input->findings.mask.starved_integral = starved_integral(state);
    else if (input->dark.frames.stored || input->dark.level > 0)
        TL_TRY(expect_sound_darks(state, error));
    return mask_dead_rows(state, error);
}

static tl_status take_floats_kind(const scan *input, job *work, tl_error *error) {
    const floats_kind kind = (floats_kind)input->findings.floats_kind;
    if (kind == FLOATS_UNCLEAR)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the values are not lowest at the detector's edges, as attenuation is, but "
                       "no edge shows the open beam; give --values transmission or "
                       "attenuation, or --flats for counts");
    if (kind == FLOATS_NEGATIVE)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the whole object is negative, as it is in ln(I/I0); give --negate for such "
                       "values, or --values attenuation to keep their sign");
    if (kind == FLOATS_ATTENUATION)
        return TL_OK;
    const bool is_counts = kind == FLOATS_COUNTS;
    SETTLE(&work->settings, values, ORIGIN_FOUND, is_counts ? VALUES_COUNTS : VALUES_TRANSMISSION);
    job_note(work, "the values are brightest in the air, so they are taken as %s; see --values",
             is_counts ? "counts" : "transmission");
    return TL_OK;
}

/* Where dead pixels are not looked for, starved ones cannot be told from them, so all are
 * interpolated. */
static tl_status inspect_pixels(scan *input, inspection *state, const job *work, tl_error *error) {
    const char *asked = work->settings.bad_pixels;
    const bool is_off = asked && strcasecmp(asked, "none") == 0;
    pixel_mask *mask = &input->findings.mask;
    tl_status status = TL_OK;
    input->findings.saturated = input->findings.rod_column = 0;
    state->rules.is_attenuation = work->settings.values == VALUES_ATTENUATION;
    state->rules.views = is_off ? 0 : count_sample_views(input);
    for (int is_dark = 0; !is_off && is_dark < 2; is_dark++)
        TL_STEP(find_odd_frames(input, is_dark, work, error));
    if (state->rules.views && !state->rules.is_attenuation)
        TL_STEP(choose_least_signal(input, state->frames, &input->findings.least_signal, error));
    state->rules.axis_first = (int)(2 * input->file_columns / 5);
    state->rules.axis_end = (int)input->file_columns - state->rules.axis_first;
    state->rules.dim = DIM_SIGNALS * input->findings.least_signal;
    input->findings.has_given_mask = asked && !is_off && strcasecmp(asked, "auto") != 0;
    state->rules.are_gaps_listed = input->findings.has_given_mask;
    if (input->findings.has_given_mask || state->rules.views)
        TL_STEP(mask_reserve(mask, input->file_rows, input->file_columns, error));
    mask->repeats_end_rows = work->settings.geometry == TL_BEAM_CONE;
    if (input->findings.has_given_mask)
        TL_STEP(read_given_mask(asked, mask, input->file->is_flipped, work, error));
    if (state->rules.views)
        TL_STEP(find_mask(input, state, work, error));
done:
    free(state->rows);
    return status;
}

static void note_odd_frames(const scan *input, bool is_dark, const job *work) {
    const io_stack *stack = (is_dark ? &input->dark : &input->flat)->frames.stack;
    int64_t count = 0, first = 0;
    for (int64_t frame = stack ? scan_field_frames(input, stack) : 0; frame-- > 0;)
        if (scan_frame_is_odd(input, is_dark, frame))
            count++, first = frame;
    if (count)
        job_note(work,
                 "%" PRId64 " of the %s, first frame %" PRId64
                 ", are unlike the others and left out; --bad-pixels none keeps them",
                 count, is_dark ? "darks" : "flats", first);
}

tl_status inspect_detector(scan *input, io_stack *frames, job *work, tl_error *error) {
    const settings *set = &work->settings;
    detector_findings *found = &input->findings;
    inspection state = {input, .frames = {frames, input->is_sinograms}};
    floats_kind kind = FLOATS_ATTENUATION;
    const bool is_open = set->origin.values == ORIGIN_DEFAULT && set->values == VALUES_ATTENUATION;
    if (found->mask.repeats_end_rows != (set->geometry == TL_BEAM_CONE))
        found->are_known = false;
    if (!found->are_known && is_open) {
        TL_TRY(inspect_floats(input, state.frames, &kind, error));
        found->floats_kind = (int)kind;
    }
    TL_TRY(is_open ? take_floats_kind(input, work, error) : TL_OK);
    if (set->origin.values == ORIGIN_FOUND)
        TL_TRY(scan_prepare_values(input, work, error));
    if (!found->are_known)
        TL_TRY(inspect_pixels(input, &state, work, error));
    found->are_known = true;
    const int64_t count = mask_count(&found->mask);
    job_report(work, "{sI}", "bad-pixel-count", (json_int_t)count);
    if (count)
        job_note(work,
                 "%" PRId64 " pixel(s) carry no measurement, and are filled in from their "
                 "neighbors; see --bad-pixels",
                 count);
    note_odd_frames(input, false, work);
    note_odd_frames(input, true, work);
    if (found->mask.starved_integral > 0)
        job_note(work,
                 "rays behind dense matter hold no number, and are given a line integral of %.3g; "
                 "see --bad-pixels",
                 found->mask.starved_integral);
    return TL_OK;
}
