/* Taking patterns out of lists of shifts, and mixing the steps of several rounds. */
#include "job/ct/calibrate/shift_lists.h"
#include "core/sizes.h"
#include "ct/estimate/series.h"
#include "ct/geometry/frames.h"

enum { MOST_SLOW_WAVES = 32, VIEWS_A_WAVE = 6, SLOWEST_WAVES = 12 };
static const double STRONG_WAVE = 4;       /* times the jitter's share of a wave */
static const double STRONG_TOGETHER = 1.8; /* strong waves' energy, in the slowest together */
static const double FAINT_PIXELS = 0.03;   /* in the root mean square */

void list_motions(const io_trajectory *orbit, view_shift *motions) {
    const int64_t views = orbit->angle_count;
    for (int64_t view = 0; view < views; view++) {
        const double angle = orbit->angles_rad[view];
        const tl_vector *own = orbit->vectors ? (tl_vector *)orbit->vectors + 4 * view : NULL;
        const tl_vector right = own ? tl_scaled(own[2], 1 / tl_dot(own[2], own[2]))
                                    : (tl_vector){cos(angle), sin(angle), 0};
        const tl_vector down =
            own ? tl_scaled(own[3], 1 / tl_dot(own[3], own[3])) : (tl_vector){0, 0, 1};
        const view_shift all[MOTIONS] = {
            {right.x, down.x}, {right.y, down.y}, {right.z, down.z}, {1, 0}};
        for (int i = 0; i < MOTIONS; i++)
            motions[i * views + view] = all[i];
    }
    for (int i = 1; i < MOTIONS; i++)
        remove_motions(motions, i, views, motions + i * views);
}

void remove_motions(const view_shift *motions, int count, int64_t views, view_shift *shifts) {
    for (int i = 0; i < count; i++)
        tl_series_remove((double *)shifts, (const double *)(motions + i * views), 2 * (int)views);
}

/* The cosines of a discrete transform, each of length 1. */
static double wave_at(int64_t half_waves, int64_t view, int64_t views) {
    return sqrt(2 / (double)views) *
           cos(M_PI * (double)half_waves * ((double)view + 0.5) / (double)views);
}

/* Of every second value. */
static bool remove_waves(int64_t views, double *values) {
    double squares = 0, slowest = 0;
    bool has_drift = false;
    for (int64_t view = 1; view < views; view++)
        squares += pow(values[2 * view] - values[2 * view - 2], 2);
    const double least =
        fmax(STRONG_WAVE * sqrt(squares / (double)(2 * views)), FAINT_PIXELS * sqrt((double)views));
    for (int64_t wave = 1; wave <= tl_min(views / VIEWS_A_WAVE, MOST_SLOW_WAVES); wave++) {
        double share = 0;
        for (int64_t view = 0; view < views; view++)
            share += values[2 * view] * wave_at(wave, view, views);
        slowest += wave <= SLOWEST_WAVES ? share * share : 0;
        has_drift |= fabs(share) > least;
        for (int64_t view = 0; fabs(share) > least && view < views; view++)
            values[2 * view] -= share * wave_at(wave, view, views);
    }
    return has_drift || slowest > STRONG_TOGETHER * least * least;
}

bool remove_drift(int64_t views, view_shift *shifts) {
    const bool across = remove_waves(views, (double *)shifts);
    return remove_waves(views, (double *)shifts + 1) || across;
}

/* For each round that is kept, how the step and its end changed since the one before. The changes
 * of the step are made at right angles to each other. The last pair is the step and end themselves.
 */
static double *step_change(const mixing *state, int64_t round) {
    return (double *)(state->room + 2 * round * state->views);
}

static double *end_change(const mixing *state, int64_t round) {
    return step_change(state, round) + 2 * state->views;
}

static void remember(mixing *state, const double *shifts, const double *steps) {
    const int length = 2 * (int)state->views;
    double *step = step_change(state, state->kept), *end = end_change(state, state->kept);
    for (int i = 0; i < length; i++) {
        step[i] = steps[i] - step_change(state, MIXED_ROUNDS)[i];
        end[i] = shifts[i] + steps[i] - end_change(state, MIXED_ROUNDS)[i];
    }
    for (int round = 0; round < state->kept; round++) {
        const double share = tl_series_share(step, step_change(state, round), length);
        tl_series_add(step, -share, step_change(state, round), length);
        tl_series_add(end, -share, end_change(state, round), length);
    }
    state->kept++;
}

/* A round that does worse than the last starts the mixing again. */
void mix_steps(mixing *state, const view_shift *shifts, view_shift *steps) {
    const int length = 2 * (int)state->views;
    const double *starts = (const double *)shifts;
    double *own = (double *)steps, *last = step_change(state, MIXED_ROUNDS);
    const double size = tl_series_dot(own, own, length);
    const bool is_better = size < state->last_size;
    state->kept = is_better ? state->kept % MIXED_ROUNDS : 0;
    if (is_better)
        remember(state, starts, own);
    state->last_size = size;
    for (int i = 0; i < length; i++)
        end_change(state, MIXED_ROUNDS)[i] = starts[i] + (last[i] = own[i]);
    for (int round = 0; round < state->kept; round++)
        tl_series_add(own, -tl_series_share(last, step_change(state, round), length),
                      end_change(state, round), length);
}
