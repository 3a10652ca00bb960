/* Two views that fall short of being opposite match best about a column that is off the axis, in
 * proportion to the gap between them. So pairs with several gaps are matched, and a straight line
 * through their columns gives the one for no gap. */
#include "ct/estimate/axis/wide_seam.h"
#include "core/error.h"
#include "core/sizes.h"
#include "ct/estimate/axis/mirror.h"
#include "ct/estimate/axis/seam_ends.h"
#include "ct/estimate/series.h"

enum { MOST_PAIRS = 8, FEWEST_PAIRS = 4 };
static const double WIDE_STEPS = 2.5, WIDE_COLUMNS = 4; /* at the detector's edge */
/* Details move at different speeds, which bends the line by about this share of its rise. */
static const double BEND = 0.05;
static const double ALIKE_PAIRS = 2; /* so many neighbors share an error */

static double gap_rad(const tl_opposites *work) {
    return work->orbit.widest_gap_rad - M_PI;
}

bool tl_seam_is_wide(const tl_opposites *work) {
    return work->is_seam && gap_rad(work) > WIDE_STEPS * work->orbit.step_rad &&
           gap_rad(work) * work->pairs.columns / 2 > WIDE_COLUMNS &&
           work->orbit.count > 4 * MOST_PAIRS;
}

tl_status tl_axis_across_seam(tl_opposites *work, tl_axis_fit *fit, tl_error *error) {
    const int64_t deepest =
        tl_min(tl_max(llround(gap_rad(work) / work->orbit.step_rad / 2), FEWEST_PAIRS - 1),
               work->orbit.count / 4);
    const int count = (int)tl_min(deepest + 1, MOST_PAIRS);
    double gaps[MOST_PAIRS], columns[MOST_PAIRS] = {0}, constant[MOST_PAIRS];
    for (int i = count - 1; i >= 0; i--) {
        tl_mirror found;
        gaps[i] = tl_opposites_take_ends(work, i * deepest / (count - 1));
        TL_TRY(tl_mirror_find(&work->pairs, 0, work->pairs.rows, &found, error));
        columns[i] = found.column, constant[i] = 1;
        fit->least_mismatch = found.mismatch;
    }
    const double nearest = columns[0];
    tl_series_remove(constant, gaps, count);
    tl_series_remove(columns, gaps, count);
    const double weight = tl_series_dot(constant, constant, count);
    fit->axis.column = tl_series_dot(columns, constant, count) / weight;
    tl_series_remove(columns, constant, count);
    const double scatter = ALIKE_PAIRS * tl_series_dot(columns, columns, count) / (count - 2);
    fit->error.column = hypot(sqrt(scatter / weight), BEND * (fit->axis.column - nearest));
    return TL_OK;
}
