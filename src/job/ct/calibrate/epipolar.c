/* Choosing pairs of views, and comparing their sums over planes. As a rule the steps from plane to
 * plane are compared, as scatter and an uneven beam change those little. */
#include "job/ct/calibrate/epipolar.h"
#include "core/parallel.h"
#include "core/sizes.h"

enum { REACH = 3, FEWEST_PLANES = 2 * REACH + 4, ROWS_A_BROAD_REACH = 10 };
static const double LEAST_TURN = 0.2; /* the baseline over the circle's diameter */
/* Of the largest sum, from beyond the first or last row. */
static const float GUESSED_SHARE = 0.02F;

typedef struct choosing {
    placed_views placed;
    view_pair *pairs;
} choosing;

/* Keeps, of a pair's planes, the longest run of which both views see nearly all that matters. */
static void choose_planes(void *user, int64_t index, int thread) {
    (void)thread;
    const choosing *work = user;
    const placed_views *placed = &work->placed;
    const small_views *small = placed->small;
    view_pair *pair = &work->pairs[index];
    float guessed[MOST_SMALL_SIDE][2], largest = 0;
    fan fans[2];
    spread_fans(placed, pair->views, fans);
    for (int64_t row = 0; row < small->rows; row++) {
        const bool is_fit = can_pair(placed, fans, row);
        guessed[row][0] = guessed[row][1] = INFINITY;
        for (int i = 0; is_fit && i < 2; i++)
            largest = fmaxf(largest, plane_sum(placed, fans, i, row, &guessed[row][i]));
    }
    const io_range before = pair->planes;
    pair->planes = io_span(0, 0);
    for (int64_t row = before.first, first = row; row < before.first + before.count; row++)
        if (!(guessed[row][0] + guessed[row][1] <= GUESSED_SHARE * largest))
            first = row + 1;
        else if (row + 1 - first > pair->planes.count)
            pair->planes = io_span(first, row + 1 - first);
}

tl_status epipolar_narrow(epipolar *state, const pose *near, tl_error *error) {
    choosing work = {.pairs = state->pairs};
    const int before = state->count;
    TL_TRY(place_views(state->described, state->small, near, &work.placed, error));
    tl_parallel_for(tl_default_threads(), before, choose_planes, &work);
    state->count = 0;
    for (int i = 0; i < before; i++)
        if (state->pairs[i].planes.count >= FEWEST_PLANES)
            state->pairs[state->count++] = state->pairs[i];
    return TL_OK;
}

tl_status epipolar_choose(epipolar *state, const pose *near, tl_error *error) {
    placed_views placed;
    const double *angles = state->described->trajectory.angles_rad;
    const int views = (int)state->small->views;
    int usable[MOST_PAIRED_VIEWS * MOST_PAIRED_VIEWS / 2], count = 0;
    TL_TRY(place_views(state->described, state->small, near, &placed, error));
    for (int apart = 1; apart < views; apart++)
        for (int first = 0; first + apart < views; first++) {
            fan fans[2];
            if (fabs(sin((angles[first + apart] - angles[first]) / 2)) < LEAST_TURN)
                continue;
            spread_fans(&placed, (int[]){first, first + apart}, fans);
            if (can_pair(&placed, fans, state->small->rows / 2))
                usable[count++] = first * views + first + apart;
        }
    const int chosen = (int)tl_min(count, state->most_pairs);
    for (int i = 0; i < chosen; i++) {
        const int both = usable[(2 * i + 1) * count / (2 * chosen)];
        state->pairs[i].views[i % 2] = both / views;
        state->pairs[i].views[1 - i % 2] = both % views;
        state->pairs[i].planes = io_span(0, state->small->rows);
    }
    state->count = chosen;
    return epipolar_narrow(state, near, error);
}

typedef struct comparing {
    const epipolar *state;
    placed_views placed;
    int taps;
    double filter[MOST_SMALL_SIDE], energies[MOST_PAIRS], *residuals;
} comparing;

/* A wide bell keeps what changes slowly from plane to plane, and hardly any of the sums' aliasing.
 */
static void choose_filter(comparing *work) {
    static const double steps[2 * REACH + 1] = {-1, -4, -5, 0, 5, 4, 1};
    const epipolar *state = work->state;
    const int reach =
        state->is_broad ? (int)tl_max(state->small->rows / ROWS_A_BROAD_REACH, REACH) : REACH;
    work->taps = 2 * reach + 1;
    for (int tap = 0; tap < work->taps; tap++)
        work->filter[tap] =
            state->is_broad ? pow(1 - pow((tap - reach) / (reach + 1.0), 2), 3) : steps[tap];
}

/* A wrong row tilts the sums of a tall object alike in both views, which would pass for detail on
 * which they agree. So the steps lose their mean. */
static void filter_sums(const comparing *work, const float *sums, int64_t count, double *filtered) {
    double mean = 0;
    for (int64_t k = 0; k < count; k++) {
        filtered[k] = 0;
        for (int tap = 0; tap < work->taps; tap++)
            filtered[k] += work->filter[tap] * sums[k + tap];
        mean += filtered[k] / (double)count;
    }
    for (int64_t k = 0; !work->state->is_broad && k < count; k++)
        filtered[k] -= mean;
}

static void compare_pair(void *user, int64_t index, int thread) {
    (void)thread;
    comparing *work = user;
    const small_views *small = work->placed.small;
    const view_pair *pair = &work->state->pairs[index];
    const int64_t count = pair->planes.count + 1 - work->taps;
    double *residuals = work->residuals + index * small->rows, filtered[2][MOST_SMALL_SIDE];
    float sums[MOST_SMALL_SIDE] = {0};
    fan fans[2];
    spread_fans(&work->placed, pair->views, fans);
    for (int i = 0; i < 2; i++) {
        for (int64_t k = 0; k < pair->planes.count; k++)
            sums[k] = plane_sum(&work->placed, fans, i, pair->planes.first + k, NULL);
        filter_sums(work, sums, count, filtered[i]);
    }
    memset(residuals, 0, sizeof *residuals * (size_t)small->rows);
    double energy = 0;
    for (int64_t k = 0; k < count; k++) {
        residuals[k] = filtered[0][k] - filtered[1][k];
        energy += filtered[0][k] * filtered[0][k] + filtered[1][k] * filtered[1][k];
    }
    work->energies[index] = energy;
}

tl_status epipolar_residuals(const epipolar *state, const pose *trial, double *residuals,
                             tl_error *error) {
    comparing work = {state, .residuals = residuals};
    const int64_t count = state->count * state->small->rows;
    double energy = 0;
    TL_TRY(place_views(state->described, state->small, trial, &work.placed, error));
    choose_filter(&work);
    tl_parallel_for(tl_default_threads(), state->count, compare_pair, &work);
    for (int i = 0; i < state->count; i++)
        energy += work.energies[i];
    const bool shows_something = energy > 0 && isfinite(energy);
    for (int64_t i = 0; i < count; i++)
        residuals[i] = shows_something ? residuals[i] / sqrt(energy) : 1 / sqrt((double)count);
    return TL_OK;
}
