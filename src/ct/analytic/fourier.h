/* Back-projection of a parallel beam through the Fourier slice theorem. */
#ifndef TL_CT_ANALYTIC_FOURIER_H
#define TL_CT_ANALYTIC_FOURIER_H

#include "ct/geometry/geometry.h"

/* It has the problem and task of TL_OPERATION_BACKPROJECT, and another interpolation. A row, padded
 * with zeros to tl_fourier_period() columns, is taken as the sum of its first
 * tl_fourier_harmonics() harmonics and their negatives, each times tl_fourier_response(). */
#define TL_OPERATION_FOURIER "fourier"

/* The first multiple of 16 from `least` with no prime factor above 5. */
static inline int tl_fourier_length(double least) {
    for (int sixteens = (int)fmax(1, ceil(least / 16));; sixteens++) {
        int rest = sixteens;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return 16 * sixteens;
    }
}

/* Long enough that no voxel sees a repeat of the detector. It is the same for every grid within the
 * square round the field, so that a part of a slice has the values of the whole. */
static inline int tl_fourier_period(const tl_backproject_problem *problem) {
    const double clearance = 8; /* columns in which the ringing of the next repeat dies down */
    const double axis = problem->geometry.center_column;
    const double reach = fmax(tl_grid_reach_mm(&problem->grid) / problem->geometry.pitch_mm,
                              (problem->columns - 1) * M_SQRT1_2);
    return tl_fourier_length(
        fmax(problem->columns, reach + fmax(axis, problem->columns - 1 - axis) + clearance));
}

/* They go to 5/8 of a cycle a column. Linear interpolation recovers some of an edge's detail from
 * past half a cycle, and without that the error from a phantom is up to 5% larger. */
static inline int tl_fourier_harmonics(int period) {
    return period / 8 * 5;
}

/* That of linear interpolation, at a frequency in cycles a column. */
static inline double tl_fourier_response(double frequency) {
    const double phase = M_PI * frequency;
    return frequency > 0 ? pow(sin(phase) / phase, 2) : 1;
}

/* The filter's `lift`, which makes up for the harmonics that are left out. It is less in a sparse
 * scan, where the middle of the band is mostly streaks. */
static inline float tl_fourier_lift(const tl_backproject_problem *problem) {
    return (float)(0.06 * fmin(1, (double)problem->views / problem->columns));
}

#endif
