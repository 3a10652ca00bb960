/* A search over the whole width, in the rows that are nearest the mid-plane and show an object. */
#include "ct/estimate/axis/first_guess.h"
#include "core/sizes.h"

enum { SEARCHED_ROWS = 5, FAN_ROUNDS = 3 };
static const double SHOWING_SHARE = 0.2; /* of the highest contrast */

/* Measures how much a row varies, over steps long enough that noise counts little. */
static double contrast_of(const tl_line_pairs *pairs, int row) {
    const int step = (int)tl_max(1, pairs->columns / 32);
    double sum = 0;
    for (int line = 0; line < 2 * pairs->angles; line++) {
        const float *values = tl_line_of(pairs, line / 2, row, line % 2);
        for (int i = step; i < pairs->columns; i += step) {
            const double rise = values[i] - values[i - step];
            sum += isnan(rise) ? 0 : rise * rise;
        }
    }
    return sum;
}

/* Centers `count` rows on the row nearest the mid-plane that shows an object, and returns the
 * first. */
static int choose_rows(const tl_axis_problem *problem, int count) {
    const tl_line_pairs *pairs = problem->pairs;
    double most = 0, nearest = INFINITY;
    int best = 0;
    for (int row = 0; row < pairs->rows; row++)
        most = fmax(most, contrast_of(pairs, row));
    for (int row = 0; row < pairs->rows; row++) {
        const double height = fabs(problem->top + row * problem->row_step);
        if (height < nearest && contrast_of(pairs, row) >= SHOWING_SHARE * most)
            nearest = height, best = row;
    }
    return (int)tl_min(tl_max(best - count / 2, 0), pairs->rows - count);
}

/* Which rays of a fan are opposite depends a little on the axis, so the search repeats until the
 * axis stops moving. */
tl_status tl_axis_guess(tl_axis_finder *work, double sense, tl_axis *axis, double *mismatch,
                        tl_error *error) {
    const tl_line_pairs *pairs = &work->opposites.pairs;
    const bool is_cone = work->problem.is_cone;
    const int rows = is_cone ? (int)tl_min(SEARCHED_ROWS, pairs->rows) : pairs->rows;
    tl_mirror found = {.column = 0.5 * (pairs->columns - 1)};
    int first = 0;
    TL_TRY(tl_axis_begin_step(work, error));
    for (int round = 0; round < FAN_ROUNDS; round++) {
        const double assumed = found.column;
        tl_opposites_pair(&work->opposites, assumed, sense);
        first = is_cone ? choose_rows(&work->problem, rows) : 0;
        TL_TRY(tl_mirror_find(pairs, first, rows, &found, error));
        if (work->geometry.beam == TL_BEAM_PARALLEL ||
            fabs(found.column - assumed) < 0.01 * pairs->columns)
            break;
    }
    const double height = work->problem.top + (first + 0.5 * (rows - 1)) * work->problem.row_step;
    work->searched_column = found.column;
    axis->column = found.column - height * tan(axis->lean_rad);
    *mismatch = found.mismatch;
    return TL_OK;
}
