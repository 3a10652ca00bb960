/* How well the two ends of many chords agree, for each place of the axis and each reading. */
#ifndef TL_CT_ESTIMATE_AXIS_CHORD_SUMS_H
#define TL_CT_ESTIMATE_AXIS_CHORD_SUMS_H

#include "core/progress.h"
#include "ct/estimate/axis/chords.h"
#include <tomolith/axis.h>

/* The scan is divided along its length, so that the parts' disagreement gives an error. */
enum { TL_CHORD_PARTS = 8 };

/* Over the chords whose ends a and b are both on the detector: of 1, (a - b)^2, a + b, and
 * a^2 + b^2. */
enum { TL_SUM_CHORDS, TL_SUM_MISSES, TL_SUM_VALUES, TL_SUM_SQUARES, TL_SUMS };

/* Columns are averaged in bins, and the axis is tried in steps of half a bin. */
typedef struct tl_chord_sums {
    bool is_narrow;
    int bin, bins;
    int first_step, steps; /* step 0 is at the middle of the first bin */
    float *values;         /* [reading][part][sum][step] */
} tl_chord_sums;

static inline float *tl_sums_of(const tl_chord_sums *sums, int reading, int part, int sum) {
    return sums->values +
           (int64_t)((reading * TL_CHORD_PARTS + part) * TL_SUMS + sum) * sums->steps;
}

static inline double tl_column_at_step(const tl_chord_sums *sums, double step) {
    return ((sums->first_step + step) / 2 + 0.5) * sums->bin - 0.5;
}

/* Tries the whole width, or with `is_narrow` only the columns beside the geometry's axis. The
 * caller frees `sums->values`, also after a failure. */
tl_status tl_sum_chords(const tl_ct_geometry *geometry, tl_ct_row_reader read, void *user,
                        bool is_narrow, const tl_progress *progress, tl_chord_sums *sums,
                        tl_error *error);

#endif
