/* Comparing the two sides of each pair of lines on an upright grid about the axis.
 *
 * A lean moves the mirror image of a pixel vertically as well as sideways. Matching row by row
 * would miss that, and find no lean in a round object. But in a cone, matter that is nearer to the
 * source in one view is farther in the opposite one, so it also moves vertically. Only a full turn
 * averages that out, so in a short scan the gradient uses only the sideways motion. */
#include "ct/estimate/axis/match.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/estimate/axis/level_line.h"

enum { REACH_SAMPLES = 3 };
/* The terms kept for each sample: the first and second derivatives along u, and the first
 * derivative of u times the values. */
enum { SLOPE, BEND, MOMENT, TERMS };
static const double SMOOTHING_SAMPLES = 1.2;

typedef struct grid {
    const tl_axis_problem *problem;
    tl_axis axis;
    int stride, reach;
    int half, samples;   /* columns to each side of the axis, and samples in all */
    float *slope, *bend; /* taps for the first and second derivative, from -reach to reach */
    float *level;        /* the first's, times their lags */
} grid;

double tl_axis_reach(const tl_axis_problem *problem, tl_axis axis) {
    double reach = 0;
    for (int row = 0; row < problem->pairs->rows; row++) {
        const double column =
            axis.column + (problem->top + row * problem->row_step) * tan(axis.lean_rad);
        const double room = fmin(column, problem->pairs->columns - 1 - column);
        reach = room > reach ? room : reach; /* fmax() here crashes GCC 12 for aarch64 */
    }
    return reach;
}

static void design_taps(const grid *at) {
    double moments[3] = {0};
    for (int lag = -at->reach; lag <= at->reach; lag++) {
        const double bell = exp(-0.5 * pow(lag / (SMOOTHING_SAMPLES * at->stride), 2));
        at->slope[at->reach + lag] = (float)bell;
        for (int n = 0; n < 3; n++)
            moments[n] += bell * pow(lag, 2 * n);
    }
    const double mean = moments[1] / moments[0];
    for (int lag = -at->reach; lag <= at->reach; lag++) {
        const double bell = at->slope[at->reach + lag];
        at->slope[at->reach + lag] = (float)(bell * lag / moments[1]);
        at->level[at->reach + lag] = at->slope[at->reach + lag] * (float)lag;
        at->bend[at->reach + lag] =
            (float)(2 * bell * ((double)lag * lag - mean) / (moments[2] - mean * moments[1]));
    }
}

/* Writes the terms of a line into `out`, as [sample][term]. */
static void differentiate(const grid *at, const float *line, float *out) {
    const float *window = line + at->half - at->samples / 2 * at->stride - at->reach;
    for (int sample = 0; sample < at->samples; sample++, window += at->stride, out += TERMS) {
        float slope = 0, bend = 0, level = 0;
#pragma omp simd reduction(+ : slope, bend, level)
        for (int i = 0; i <= 2 * at->reach; i++) {
            const float rise = window[i] - window[at->reach];
            slope += at->slope[i] * rise;
            bend += at->bend[i] * rise;
            level += at->level[i] * window[i];
        }
        out[SLOPE] = slope;
        out[BEND] = bend;
        out[MOMENT] = level + slope * (float)(window + at->reach - line - at->half);
    }
}

/* Computes the derivatives of a sample's slope by the column and the lean. A central difference is
 * the true derivative smoothed by (1 4 1) / 6, so the other term is smoothed in the same way. */
static void derive(const tl_axis_problem *problem, const float *terms, int64_t below, double height,
                   double by[2]) {
    by[0] = terms[BEND];
    by[1] = 0;
    if (!problem->frees_lean)
        return;
    const float *up = terms - below, *down = terms + below;
    by[0] = (up[BEND] + 4 * terms[BEND] + down[BEND]) * (1.0 / 6);
    by[1] = height * by[0] + problem->row_step / 6 * (down[BEND] - up[BEND]) -
            0.5 / problem->row_step * (down[MOMENT] - up[MOMENT]);
}

/* `one` is the row's place in [row][side][sample][term]. */
static tl_match match_row(const grid *at, const float *one, int row) {
    const tl_axis_problem *problem = at->problem;
    const int64_t below = 2 * TERMS * (int64_t)at->samples;
    const double height = problem->top + row * problem->row_step;
    const bool is_short = problem->frees_lean && !problem->pairs->is_full_turn;
    tl_match sums = {0};
    double slant = 0;
    if (problem->frees_lean && (row == 0 || row == problem->pairs->rows - 1))
        return sums;
    for (int sample = 0; sample < at->samples; sample++, one += TERMS) {
        const float *a = one, *b = one + below / 2;
        double ja[2], jb[2];
        derive(problem, a, below, height, ja);
        derive(problem, b, below, height, jb);
        const double miss = a[SLOPE] - b[SLOPE], j[2] = {ja[0] + jb[0], ja[1] + jb[1]};
        if (isnan(miss + j[1]))
            continue;
        const double ka[2] = {ja[0], is_short ? height * ja[0] : ja[1]};
        const double kb[2] = {jb[0], is_short ? height * jb[0] : jb[1]};
        const double k[2] = {ka[0] + kb[0], ka[1] + kb[1]};
        sums.samples++;
        sums.miss += miss * miss;
        sums.energy += (double)a[SLOPE] * a[SLOPE] + (double)b[SLOPE] * b[SLOPE];
        sums.vertical += problem->frees_lean ? pow(j[1] - height * j[0], 2) : 0;
        if (problem->frees_lean)
            slant += ja[0] * (b[SLOPE + below] - b[SLOPE - below]) +
                     jb[0] * (a[SLOPE + below] - a[SLOPE - below]);
        sums.offset += miss;
        for (int n = 0; n < 2; n++) {
            sums.gradient[n] += miss * k[n];
            sums.pull[n] += k[n];
        }
        for (int n = 0; n < 3; n++) {
            const int p = n / 2, q = n - p;
            sums.own[n] += k[p] * k[q];
            sums.shared[n] += 2 * (ja[p] * kb[q] + jb[p] * ka[q]);
        }
    }
    sums.slant[0] = slant * height / problem->row_step;
    sums.slant[1] = sums.slant[0] * height;
    return sums;
}

/* Smooths across the rows. They are coarse bins, and would otherwise match best at a lean of 0. */
static void smooth_down(float *values, int rows, int64_t width, float *above) {
    memcpy(above, values, sizeof *above * (size_t)width);
    for (int row = 0; row < rows; row++, values += width)
        for (int64_t i = 0, below = row + 1 < rows ? width : 0; i < width; i++) {
            const float own = values[i];
            values[i] = 0.5F * own + 0.25F * (above[i] + values[i + below]);
            above[i] = own;
        }
}

/* One pair of views, which threads share line by line if there is no other. */
typedef struct view_pair {
    const grid *at;
    int angle;
    float *lines;       /* one for each thread */
    float *derivatives; /* of all rows plus one */
    tl_match *matches;
} view_pair;

static int64_t row_terms(const grid *at) {
    return 2 * TERMS * (int64_t)at->samples;
}

static void differentiate_line(void *context, int64_t line, int thread) {
    const view_pair *pair = context;
    const grid *at = pair->at;
    float *values = pair->lines + thread * (2 * (int64_t)at->half + 1);
    tl_resample_level_line(at->problem, at->axis, at->half, pair->angle, (int)(line / 2),
                           (int)(line % 2), values);
    differentiate(at, values, pair->derivatives + TERMS * line * at->samples);
}

static void match_own_row(void *context, int64_t row, int thread) {
    (void)thread;
    const view_pair *pair = context;
    pair->matches[row] =
        match_row(pair->at, pair->derivatives + row * row_terms(pair->at), (int)row);
}

enum { MOST_THREADS = 16, SAMPLES_A_THREAD = 1 << 12 };

/* Each of the threads that share out the angles has `room` floats of `scratch`. */
typedef struct matching {
    const grid *at;
    float *scratch;
    int64_t room;
    int line_threads;
    tl_match *matches;
} matching;

static void match_angle(void *context, int64_t angle, int thread) {
    const matching *work = context;
    const grid *at = work->at;
    const int rows = at->problem->pairs->rows;
    float *room = work->scratch + thread * work->room;
    view_pair pair = {at, (int)angle, room + (rows + 1) * row_terms(at), room,
                      work->matches + angle * rows};
    tl_parallel_for(work->line_threads, 2 * (int64_t)rows, differentiate_line, &pair);
    if (at->problem->is_cone)
        smooth_down(room, rows, row_terms(at), room + rows * row_terms(at));
    tl_parallel_for(work->line_threads, rows, match_own_row, &pair);
}

tl_status tl_axis_match(const tl_axis_problem *problem, tl_axis axis, int stride, tl_match *matches,
                        tl_error *error) {
    const tl_line_pairs *pairs = problem->pairs;
    grid at = {problem, axis, stride, .half = (int)fmax(tl_axis_reach(problem, axis), 2)};
    at.reach = (int)tl_min(REACH_SAMPLES * (int64_t)stride, at.half - 1);
    at.samples = 2 * ((at.half - at.reach) / stride) + 1;
    const int64_t taps = 2 * at.reach + 1;
    const int64_t line = 2 * (int64_t)at.half + 1,
                  most = tl_min(tl_default_threads(), MOST_THREADS);
    const int threads = (int)tl_min(most, pairs->angles);
    const int line_threads =
        threads > 1 ? 1 : (int)tl_min(most, tl_ceil_div(pairs->rows * line, SAMPLES_A_THREAD));
    const int64_t room = line_threads * line + (pairs->rows + (int64_t)1) * row_terms(&at);
    TL_TRY(TL_NEW(at.slope, 3 * taps + threads * room, "finding the axis", error));
    at.bend = at.slope + taps;
    at.level = at.bend + taps;
    design_taps(&at);
    tl_parallel_for(threads, pairs->angles, match_angle,
                    &(matching){&at, at.level + taps, room, line_threads, matches});
    free(at.slope);
    return TL_OK;
}
