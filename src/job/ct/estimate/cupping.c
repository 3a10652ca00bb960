/* Too small a width leaves the slices cupped, and too large a one domed. An object of a few even
 * materials is therefore right at the width that leaves the least slope between its edges. The
 * square root of the slope lets those edges count little. Any other object gives different widths
 * in different sectors, and so a large error. */
#include "job/ct/estimate/cupping.h"
#include "core/error.h"
#include <stdlib.h>

enum { TRIALS = 10, SECTORS = 8, ALL_SECTORS = -1 };

/* For each trial. */
typedef struct slopes {
    double sums[TRIALS][SECTORS], levels[TRIALS];
} slopes;

/* The level changes about evenly with the inverse of the width. */
static double width_at(double trial) {
    return TRIALS / (trial + 0.5);
}

static void measure_slopes(const tl_array *slices, double sums[SECTORS], double *level) {
    const float *values = slices->data;
    for (int i = 0, x, y; i < slices->shape[0] * TRIAL_SIZE * TRIAL_SIZE; i++) {
        if (!place_trial_voxel(i, &x, &y) || abs(x) == TRIAL_SIZE - 1 || abs(y) == TRIAL_SIZE - 1)
            continue;
        const float across = values[i + 1] - values[i - 1];
        const float down = values[i + TRIAL_SIZE] - values[i - TRIAL_SIZE];
        sums[4 * (x > 0) + 2 * (y > 0) + (abs(x) > abs(y))] +=
            sqrtf(sqrtf(across * across + down * down));
        *level += values[i];
    }
}

/* The trial with the least slope, between two of them by a parabola. NaN if it is an outermost. */
static double evenest_trial(const slopes *all, int left_out) {
    double totals[TRIALS] = {0};
    int best = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int sector = 0; sector < SECTORS; sector++)
            totals[trial] += sector == left_out ? 0 : all->sums[trial][sector];
        best = totals[trial] < totals[best] ? trial : best;
    }
    if (best == 0 || best == TRIALS - 1)
        return NAN;
    const double *near = &totals[best];
    return best + (near[-1] - near[1]) / (2 * (near[-1] - 2 * near[0] + near[1]));
}

/* The error comes from leaving out one sector at a time. */
tl_status find_even_width(const trial_slices *work, even_width *found, tl_error *error) {
    slopes all = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        TL_TRY(trial_slices_make(work, width_at(trial), error));
        measure_slopes(&work->slices, all.sums[trial], &all.levels[trial]);
    }
    const double best = evenest_trial(&all, ALL_SECTORS);
    double squares = 0;
    for (int sector = 0; sector < SECTORS; sector++)
        squares += pow(evenest_trial(&all, sector) - best, 2);
    *found = (even_width){width_at(best), INFINITY};
    if (isfinite(squares)) {
        const double *level = &all.levels[lround(best)];
        found->level_error =
            sqrt(squares * (SECTORS - 1) / SECTORS) * fabs((level[1] - level[-1]) / (2 * level[0]));
    }
    return TL_OK;
}
