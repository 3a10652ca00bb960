/* Projection matching from coarse to fine (Odstrcil and others, 2019).
 *
 * Shifts that change slowly with the angle mostly warp the volume, and the reprojection follows
 * them. Only the air around the object gives them away, so matter outside the field or beam
 * hardening can fake a drift. A drift therefore has to make the volume sharper, too. */
#include "job/ct/calibrate/shift_search.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/estimate/series.h"
#include "job/ct/calibrate/reprojection.h"
#include "job/ct/calibrate/shift_lists.h"
#include "job/ct/calibrate/view_levels.h"
#include "job/ct/calibrate/view_match.h"

/* On fine detail alone, further rounds would follow the faults of the reprojection. */
enum { MOST_ROUNDS = 16, DETAIL_ROUNDS = 8 };
static const double LONGEST_STEP = 1.5, STILL = 0.003; /* in small pixels */
static const double FARTHEST_SHARE = 0.25;             /* of the detector */
static const double SHARPER = 1.015;
/* Focusing that goes further, or still moves so fast at its end, is making a caustic of an edge. */
static const double FARTHEST_FOCUS = 1, SETTLED = 0.01; /* in small pixels */

/* The lists of shifts, in the scan's pixels. */
enum {
    STEPS,
    VARIANCES,
    WHOLE,
    DETAILED,
    STEADY,
    CENTERED,
    UNMOVED,
    FOCUSED,
    MOTION,
    MIXING = MOTION + MOTIONS
};

typedef struct search {
    const shift_question *asked;
    int64_t views;
    view_shift *lists; /* [MIXING + MIXING_LISTS][view] */
    view_levels levels;
    bool is_detail; /* the levels hold only their fine detail */
    reprojection plans;
    const small_views *small; /* the level that the plans are for */
    view_shift *shifts;       /* the list that moves it */
    double last_move;
    float *moved, *reprojected, *room;
} search;

static view_shift *list_of(const search *state, int64_t which) {
    return state->lists + which * state->views;
}

static float *room_of(const search *state, int thread) {
    return state->room + thread * match_room(state->small);
}

static view_shift bins_of(const search *state) {
    return (view_shift){(double)state->small->bins.columns, (double)state->small->bins.rows};
}

static view_shift small_shift(const search *state, int64_t view) {
    return (view_shift){state->shifts[view].columns / bins_of(state).columns,
                        state->shifts[view].rows / bins_of(state).rows};
}

static view_shift within(view_shift shift, double share, view_shift of) {
    return (view_shift){fmin(fmax(shift.columns, -share * of.columns), share * of.columns),
                        fmin(fmax(shift.rows, -share * of.rows), share * of.rows)};
}

static void sharpen_one(void *user, int64_t view, int thread) {
    const search *state = user;
    sharpen_view(state->small, state->small->values + view * small_pixels(state->small),
                 room_of(state, thread));
}

static void move_one(void *user, int64_t view, int thread) {
    const search *state = user;
    move_view(state->small, view, small_shift(state, view), room_of(state, thread),
              state->moved + view * small_pixels(state->small));
}

static void match_one(void *user, int64_t view, int thread) {
    const search *state = user;
    const int64_t first = view * small_pixels(state->small);
    const view_shift bins = bins_of(state);
    const view_match match =
        match_view(state->small, state->moved + first, state->reprojected + first,
                   small_shift(state, view), room_of(state, thread));
    list_of(state, STEPS)[view] =
        within((view_shift){bins.columns * match.step.columns, bins.rows * match.step.rows},
               LONGEST_STEP, bins);
    list_of(state, VARIANCES)[view] =
        (view_shift){bins.columns * bins.columns * match.variance.columns,
                     bins.rows * bins.rows * match.variance.rows};
}

/* Returns how far the views moved, in the root mean square of small pixels. */
static double advance(const search *state) {
    const view_shift bins = bins_of(state);
    const view_shift sides = {(double)state->asked->input->columns,
                              (double)state->asked->input->rows};
    double squares = 0;
    for (int64_t view = 0; view < state->views; view++) {
        const view_shift step = within(list_of(state, STEPS)[view], LONGEST_STEP, bins);
        view_shift *own = &state->shifts[view];
        *own = within((view_shift){own->columns + step.columns, own->rows + step.rows},
                      FARTHEST_SHARE, sides);
        squares += pow(step.columns / bins.columns, 2) + pow(step.rows / bins.rows, 2);
    }
    return sqrt(squares / (double)(2 * state->views));
}

static tl_status open_level(search *state, tl_error *error) {
    if (state->is_detail)
        tl_parallel_for(tl_default_threads(), state->views, sharpen_one, state);
    reprojection_close(&state->plans);
    return reprojection_open(&state->plans, state->asked->used, state->small, state->is_detail,
                             state->asked->work, error);
}

static tl_status settle_level(search *state, int rounds, tl_error *error) {
    const int threads = tl_default_threads();
    mixing history = {state->views, .room = list_of(state, MIXING)};
    for (int round = 0; round < rounds; round++) {
        tl_parallel_for(threads, state->views, move_one, state);
        TL_TRY(reproject(&state->plans, state->moved, state->reprojected, error));
        tl_parallel_for(threads, state->views, match_one, state);
        /* An offset detector's views would slide off the axis that their weights are made for. */
        remove_motions(list_of(state, MOTION), state->asked->is_offset ? MOTIONS : OBJECT_MOTIONS,
                       state->views, list_of(state, STEPS));
        mix_steps(&history, state->shifts, list_of(state, STEPS));
        TL_TRY(job_advance(state->asked->work, 0, error));
        state->last_move = advance(state);
        if (state->last_move < STILL && round > 1)
            break;
    }
    return TL_OK;
}

/* Fills in the list WHOLE or DETAILED, and two copies: STEADY without its drift, and CENTERED
 * without a move of the axis either. */
static tl_status descend(search *state, int which, bool *has_drift, tl_error *error) {
    state->shifts = list_of(state, which);
    state->is_detail = which == DETAILED;
    for (int level = state->levels.count - 1; level >= 0; level--) {
        state->small = &state->levels.at[level];
        TL_TRY(open_level(state, error));
        TL_TRY(settle_level(state, state->is_detail ? DETAIL_ROUNDS : MOST_ROUNDS, error));
    }
    double *centered = (double *)list_of(state, CENTERED),
           *steady = (double *)list_of(state, STEADY);
    const int length = 2 * (int)state->views;
    memcpy(centered, state->shifts, sizeof *centered * (size_t)length);
    memcpy(steady, centered, sizeof *steady * (size_t)length);
    remove_motions(list_of(state, MOTION), MOTIONS, state->views, list_of(state, CENTERED));
    tl_series_add(steady, -1, centered, length);
    *has_drift = remove_drift(state->views, list_of(state, CENTERED));
    tl_series_add(steady, 1, centered, length);
    return TL_OK;
}

/* The lists are tried from the most cautious on. */
static tl_status choose_sharpest(search *state, bool has_whole, int *chosen, tl_error *error) {
    static const int order[] = {UNMOVED, CENTERED, STEADY, WHOLE, DETAILED};
    double best = -1;
    for (int i = 0; i < TL_COUNT(order); i++) {
        if (order[i] == WHOLE && !has_whole)
            continue;
        double sharpness;
        state->shifts = list_of(state, order[i]);
        tl_parallel_for(tl_default_threads(), state->views, move_one, state);
        TL_TRY(measure_sharpness(&state->plans, state->moved, &sharpness, error));
        if (sharpness > SHARPER * best)
            best = sharpness, *chosen = order[i];
    }
    return TL_OK;
}

/* Where the air does not pin the slow shifts down, a reprojection of only the strong detail does.
 * Of a limited angle, that is better only along the axis. A few rows have too little detail. */
static tl_status focus(search *state, bool moves_across, view_shift *shifts, tl_error *error) {
    view_shift *focused = state->shifts = list_of(state, FOCUSED);
    if (!state->is_detail) {
        state->is_detail = true;
        TL_TRY(open_level(state, error));
    }
    memcpy(focused, shifts, sizeof *shifts * (size_t)state->views);
    state->plans.keeps_strong_detail = true;
    TL_TRY(settle_level(state, MOST_ROUNDS, error));
    const view_shift bins = bins_of(state);
    double squares = 0;
    for (int64_t view = 0; view < state->views; view++)
        squares += pow((focused[view].columns - shifts[view].columns) / bins.columns, 2) +
                   pow((focused[view].rows - shifts[view].rows) / bins.rows, 2);
    const bool has_settled =
        state->last_move < SETTLED && sqrt(squares / (double)state->views) < FARTHEST_FOCUS;
    for (int64_t view = 0; has_settled && view < state->views; view++)
        shifts[view] =
            (view_shift){(moves_across ? focused : shifts)[view].columns, focused[view].rows};
    return TL_OK;
}

static tl_status read_levels(search *state, tl_error *error) {
    const small_views *finest = state->levels.at;
    const shift_question *asked = state->asked;
    TL_TRY(read_view_levels(asked->input, asked->is_offset, asked->spare_bytes, asked->work,
                            &state->levels, error));
    const int64_t samples = finest->views * small_pixels(finest);
    state->is_detail = !state->levels.has_air;
    TL_TRY(TL_NEW(state->moved, 2 * samples + tl_default_threads() * match_room(finest),
                  "aligning the views", error));
    state->reprojected = state->moved + samples;
    state->room = state->reprojected + samples;
    return TL_OK;
}

static tl_status find(search *state, shift_finding *found, tl_error *error) {
    const int64_t views = state->views;
    bool has_drift = true;
    int chosen = WHOLE;
    list_motions(&state->asked->used->trajectory, list_of(state, MOTION));
    TL_TRY(read_levels(state, error));
    const bool has_air = state->levels.has_air;
    if (has_air)
        TL_TRY(descend(state, WHOLE, &has_drift, error));
    if (has_drift || state->asked->is_offset) {
        TL_TRY(descend(state, DETAILED, &has_drift, error));
        TL_TRY(choose_sharpest(state, has_air, &chosen, error));
    }
    memcpy(found->shifts, list_of(state, chosen), sizeof(view_shift) * (size_t)views);
    const bool lacks_air = !has_air || state->asked->is_offset;
    if (chosen != UNMOVED && state->small->rows >= FEWEST_MATCHED_ROWS &&
        (lacks_air || state->asked->is_limited))
        TL_TRY(focus(state, lacks_air, found->shifts, error));
    remove_motions(list_of(state, MOTION), state->asked->is_axis_open ? MOTIONS : OBJECT_MOTIONS,
                   views, found->shifts);
    view_shift sum = {0};
    for (const view_shift *own = list_of(state, VARIANCES); own < list_of(state, VARIANCES + 1);
         own++)
        sum = (view_shift){sum.columns + own->columns, sum.rows + own->rows};
    found->error = (view_shift){sqrt(sum.columns / (double)views), sqrt(sum.rows / (double)views)};
    return TL_OK;
}

tl_status search_shifts(const shift_question *asked, shift_finding *found, tl_error *error) {
    search state = {asked, .views = asked->input->views.count};
    TL_TRY(TL_NEW(state.lists, state.views * (MIXING + MIXING_LISTS), "aligning the views", error));
    const tl_status status = find(&state, found, error);
    reprojection_close(&state.plans);
    for (int level = 0; level < MOST_LEVELS; level++)
        free(state.levels.at[level].values);
    free(state.moved);
    free(state.lists);
    return status;
}
