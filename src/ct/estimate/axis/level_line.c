/* Interpolating the detector along a line at a right angle to a leaning axis. */
#include "ct/estimate/axis/level_line.h"
#include "core/sizes.h"

enum { LONGEST_RUN = 256 };
/* The variance of the bins' blur and the spline's together, over that of the spline. */
static const double WHOLE_BLUR = 1.5;
static const double RUN_DRIFT = 0.2; /* in columns, the most that a lean shifts a run's ends */

/* Where a sample lies on the detector: between the columns `left` and `left + 1`, and between the
 * rows `upper` and `upper + 1`. */
typedef struct place {
    bool is_on;
    int left, upper;
    float right, down;
} place;

typedef struct level_line {
    const tl_axis_problem *problem;
    double column; /* of the axis */
    int half;
    double cosine, sine, facing, away, height;
    double shear; /* the columns by which the spline's taps move from one row to the next */
} level_line;

static place place_of(const level_line *line, int index) {
    const tl_axis_problem *problem = line->problem;
    const int last_row = problem->pairs->rows - 1, last = problem->pairs->columns - 1;
    const double u = index - line->half;
    const double across = line->away == 0 ? u : u / (line->facing - u * line->away);
    const double down = line->height * (1 + across * line->away);
    const double x = line->column + across * line->cosine + down * line->sine;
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
    const tl_axis_problem *problem = line->problem;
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

/* Without a yaw the places advance evenly, so runs of them need only their ends placed. */
void tl_resample_level_line(const tl_axis_problem *problem, tl_axis axis, int half, int angle,
                            int row, int side, float *out) {
    const level_line line = {problem,
                             axis.column,
                             half,
                             cos(axis.lean_rad),
                             sin(axis.lean_rad),
                             cos(problem->yaw_rad),
                             sin(problem->yaw_rad) / problem->distance,
                             problem->top + row * problem->row_step,
                             problem->is_cone * WHOLE_BLUR * problem->row_step *
                                 tan(axis.lean_rad)};
    const int longest = (int)fmin(LONGEST_RUN - 1, RUN_DRIFT / (line.sine * line.sine + 1e-9));
    const float *values = tl_line_of(problem->pairs, angle, problem->is_cone ? 0 : row, side);
    const int end = 2 * half;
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
    for (int i = 0; side && i < half; i++) {
        const float moved = out[i];
        out[i] = out[end - i];
        out[end - i] = moved;
    }
}
