/* How the beam's brightness changes from view to view, as the air at the detector's edges shows. */
#ifndef TL_JOB_BEAM_CHANGES_H
#define TL_JOB_BEAM_CHANGES_H

#include "ct/geometry/reach.h"
#include "job/ct/reading/scan.h"

/* Changes below this share of the root mean square of the line integrals do no harm. */
static const double HARMLESS_CHANGE = 0.01;

/* `integrals` is contiguous [view][row][column], and its outer edges are in air. Gives each view's
 * line integral of the air, less their mean. Returns false if those do no harm, or are noise. */
bool find_beam_changes(const tl_array *integrals, tl_rim rim, float *changes);

/* `integrals` were divided by the mean flat. Gives them the brightness of each view's own flat, if
 * there are flats from several times. `placed` is the range that the series' positions count. */
tl_status follow_flat_series(const tl_array *integrals, const scan *input, io_range placed,
                             tl_error *error);

/* Takes a view's change out of `count` of its line integrals. */
static inline void subtract_beam_change(float *integrals, int64_t count, float change) {
    for (int64_t i = 0; i < count; i++)
        integrals[i] -= change;
}

#endif
