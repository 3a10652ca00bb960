/* Behind metal, a row jumps from one pixel to the next. That shows the edge's place only to within
 * a pixel, yet outweighs all the rest. Many pairs of views would average the error out, but a half
 * turn has only one. */
#include "ct/estimate/axis/sharp_edges.h"
#include "core/error.h"

/* A jump is this share of its line's range, and so many mean steps, which noise does not reach. */
static const double JUMP_SHARE = 0.3, JUMP_STEPS = 8;
static const double JUMP_ERROR = 0.3; /* in columns, of a place that is anywhere within a pixel */
/* The rest must match this well, and about a column this near. */
static const double WORST_REST = 0.1, FARTHEST_COLUMNS = 1;

static bool blank_jumps(float *line, int columns) {
    float low = INFINITY, high = -INFINITY, before = line[0], steps = 0;
    bool has_jump = false;
    for (int i = 0; i < columns; i++) {
        low = fminf(low, line[i]), high = fmaxf(high, line[i]);
        steps += i ? fabsf(line[i] - line[i - 1]) : 0;
    }
    const double jump = fmax(JUMP_SHARE * (high - low), JUMP_STEPS * steps / columns);
    for (int i = 1; i < columns; i++) {
        const float own = line[i];
        if (fabsf(own - before) > jump) {
            line[i - 1] = line[i] = NAN;
            has_jump = true;
        }
        before = own;
    }
    return has_jump;
}

tl_status tl_axis_past_sharp_edges(const tl_line_pairs *pairs, tl_axis_fit *fit, tl_error *error) {
    bool has_jump = false;
    tl_mirror rest;
    for (int line = 0; line < 2 * pairs->rows; line++)
        has_jump |= blank_jumps(tl_line_of(pairs, 0, line / 2, line % 2), pairs->columns);
    if (!has_jump)
        return TL_OK;
    TL_TRY(tl_mirror_find(pairs, 0, pairs->rows, &rest, error));
    if (rest.mismatch < WORST_REST && fabs(rest.column - fit->axis.column) < FARTHEST_COLUMNS)
        fit->axis.column = rest.column;
    else
        fit->error.column = JUMP_ERROR;
    return TL_OK;
}
