/* Comparing the two sides of each pair of lines on an upright grid about the axis.
 *
 * A lean moves the mirror image of a pixel vertically as well as sideways. Matching row by row
 * would miss that, and find no lean in a round object. But in a cone, matter that is nearer to the
 * source in one view is farther in the opposite one, so it also moves vertically. Only a full turn
 * averages that out, so in a short scan the gradient uses only the sideways motion. */
#include "ct/estimate/axis/match.h"
#include "core/parallel.h"
#include "core/sizes.h"

enum { REACH_SAMPLES = 3, LONGEST_RUN = 256 };
/* The terms kept for each sample: the first and second derivatives along u, and the first
 * derivative of u times the values. */
enum { SLOPE, BEND, MOMENT, TERMS };
static const double SMOOTHING_SAMPLES = 1.2;
/* The variance of the bins' blur and the spline's together, over that of the spline. */
static const double WHOLE_BLUR = 1.5;
static const double RUN_DRIFT = 0.2; /* in columns, the most that a lean shifts a run's ends */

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

/* Where a sample lies on the detector: between the columns `left` and `left + 1`, and between the
 * rows `upper` and `upper + 1`. */
typedef struct place {
    bool is_on;
    int left, upper;
    float right, down;
} place;

typedef struct level_line {
    const grid *at;
    double cosine, sine, facing, away, height;
    double shear; /* the columns by which the spline's taps move from one row to the next */
} level_line;

static place place_of(const level_line *line, int index) {
    const tl_axis_problem *problem = line->at->problem;
    const int last_row = problem->pairs->rows - 1, last = problem->pairs->columns - 1;
    const double u = index - line->at->half;
    const double across = line->away == 0 ? u : u / (line->facing - u * line->away);
    const double down = line->height * (1 + across * line->away);
    const double x = line->at->axis.column + across * line->cosine + down * line->sine;
    const double y = (down * line->cosine - across * line->sine - problem->top) / problem->row_step;
    const double margin = 2 * fabs(line->shear);
    if (!(x >= margin && x <= last - margin && y >= -0.5 && y <= last_row + 0.5))
        return (place){false, 0, 0, 0, 0};
    const int left = (int)tl_min((int)x, last - 1), upper = (int)(y + 1) - 1;
    return (place){true, left, upper, (float)(x - left), (float)(y - upper)};
}

static float along_row(const float *values, float right) {
    return values[0] + right * (values[1] - values[0]);
}

/* Samples from `first` to `last` that lie in adjacent columns and between the same rows.
 *
 * A cone takes a cubic B-spline down the rows. Linear interpolation would move sharp edges too
 * little, which in a nearly round object hides most of the lean. So would a blur down the
 * detector's columns, which is symmetric only about an upright axis. The taps therefore slant, so
 * far that their blur and that of the bins together lie along the leaning axis. */
static void interpolate(const level_line *line, const float *values, place first, place last,
                        float *restrict out) {
    const tl_axis_problem *problem = line->at->problem;
    const int count = last.left - first.left + 1;
    const float steps = (float)tl_max(count - 1, 1);
    const float drift = (last.right - first.right) / steps, sink = (last.down - first.down) / steps;
    if (!problem->is_cone) {
        for (int i = 0; i < count; i++)
            out[i] = along_row(values + first.left + i, first.right + (float)i * drift);
        return;
    }
    const int64_t columns = problem->pairs->columns;
    const float shear = (float)line->shear, slide = drift - shear * sink;
    const float *rows[4];
    float rights[4];
    for (int i = 0; i < 4; i++) {
        const float right = first.right + shear * ((float)(i - 1) - first.down);
        const int64_t whole = (int64_t)floorf(right + slide * (float)(count - 1) / 2);
        const int64_t left = tl_min(tl_max(first.left + whole, 0), columns - 1 - count);
        rights[i] = right - (float)(left - first.left);
        rows[i] = values + left +
                  2 * tl_min(tl_max(first.upper + i - 1, 0), problem->pairs->rows - 1) * columns;
    }
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const float moved = (float)i * slide, t = first.down + (float)i * sink, s = 1 - t;
        out[i] = (s * s * s * along_row(rows[0] + i, rights[0] + moved) +
                  (4 - 3 * t * t * (1 + s)) * along_row(rows[1] + i, rights[1] + moved) +
                  (4 - 3 * s * s * (1 + t)) * along_row(rows[2] + i, rights[2] + moved) +
                  t * t * t * along_row(rows[3] + i, rights[3] + moved)) *
                 (1.0F / 6);
    }
}

/* Resamples a horizontal line through the axis. Side 1 runs backward. Samples off the detector are
 * NaN. Without a yaw the places advance evenly, so runs of them need only their ends placed. */
static void resample(const grid *at, int angle, int row, int side, float *out) {
    const tl_axis_problem *problem = at->problem;
    const level_line line = {at,
                             cos(at->axis.lean_rad),
                             sin(at->axis.lean_rad),
                             cos(problem->yaw_rad),
                             sin(problem->yaw_rad) / problem->distance,
                             problem->top + row * problem->row_step,
                             problem->is_cone * WHOLE_BLUR * problem->row_step *
                                 tan(at->axis.lean_rad)};
    const int longest = (int)fmin(LONGEST_RUN - 1, RUN_DRIFT / (line.sine * line.sine + 1e-9));
    const float *values = tl_line_of(problem->pairs, angle, problem->is_cone ? 0 : row, side);
    const int end = 2 * at->half;
    for (int i = 0, more = 0; i <= end; i += more + 1) {
        const place first = place_of(&line, i);
        place last = first;
        more = first.is_on && line.away == 0 ? (int)tl_min(longest, end - i) : 0;
        for (; more; more /= 2) {
            last = place_of(&line, i + more);
            if (last.is_on && last.left == first.left + more &&
                (last.upper == first.upper || !problem->is_cone))
                break;
        }
        if (first.is_on)
            interpolate(&line, values, first, more ? last : first, out + i);
        else
            out[i] = NAN;
    }
    for (int i = 0; side && i < at->half; i++) {
        const float moved = out[i];
        out[i] = out[end - i];
        out[end - i] = moved;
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
    resample(at, pair->angle, (int)(line / 2), (int)(line % 2), values);
    differentiate(at, values, pair->derivatives + TERMS * line * at->samples);
}

static void match_own_row(void *context, int64_t row, int thread) {
    (void)thread;
    const view_pair *pair = context;
    pair->matches[row] =
        match_row(pair->at, pair->derivatives + row * row_terms(pair->at), (int)row);
}

/* Each of the threads that share out the angles has `room` floats of `scratch`. */
enum { MOST_THREADS = 16, SAMPLES_A_THREAD = 1 << 12 };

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
