/* What the gridding kernels of both devices share: the frequency plane, and the window.
 *
 * Each harmonic of a view is spread onto the nearest cells of a square plane, whose x goes with a
 * slice's columns and whose y with its lines. The plane's inverse transform is then the slice,
 * with voxel [lines / 2][size / 2] at the origin, times the transform of the window. */
#ifndef TL_CT_ANALYTIC_GRIDDING_H
#define TL_CT_ANALYTIC_GRIDDING_H

#include "ct/analytic/fourier.h"

enum { TL_WINDOW = 6 }; /* cells that a harmonic is spread over, each way */

/* The plane is made for a square of this many voxels a side, from which the slice is cut. */
static inline int tl_gridding_square(const tl_backproject_problem *problem) {
    return problem->size > problem->lines ? problem->size : problem->lines;
}

/* Cells along a side of the plane. */
static inline int tl_gridding_side(int size) {
    return tl_fourier_length(1.25 * size);
}

/* The window is exp(sharpness x (sqrt(1 - s^2) - 1)), where s goes from -1 to 1 across it. */
static inline double tl_window_sharpness(int size, int side) {
    return 0.97 * M_PI * TL_WINDOW * (1 - 0.5 * size / side);
}

static inline double tl_window_at(double sharpness, double cells_from_middle) {
    const double share = 2 * cells_from_middle / TL_WINDOW;
    return exp(sharpness * (sqrt(fmax(0, 1 - share * share)) - 1));
}

/* Fills boosts[size] with the inverse of the window's transform at each line or column. */
static inline void tl_design_boosts(int size, int side, float *boosts) {
    enum { STEPS = 16 }; /* a cell, in the integral */
    const double sharpness = tl_window_sharpness(size, side);
    for (int voxel = 0; voxel < size; voxel++) {
        const int from_middle = voxel - size / 2;
        double sum = 0;
        for (int step = 0; step < STEPS * TL_WINDOW / 2; step++) {
            const double distance = (step + 0.5) / STEPS;
            sum +=
                tl_window_at(sharpness, distance) * cos(2 * M_PI * distance * from_middle / side);
        }
        boosts[voxel] = (float)(STEPS / (2 * sum));
    }
}

/* Cells from one harmonic to the next. The voxel's width does not matter to a slice of one, and
 * nothing else bounds it there. */
static inline double tl_gridding_step(const tl_backproject_problem *problem, int side, int period) {
    return (tl_gridding_square(problem) > 1 ? problem->columns_per_voxel : 1) * side / period;
}

/* The detector column in which a view sees the origin. */
static inline double tl_gridding_origin(const tl_backproject_problem *problem, int view) {
    const tl_ct_grid *grid = &problem->grid;
    const double angle = problem->geometry.angles_rad[view];
    const double across_mm = tl_grid_x_mm(grid, problem->size / 2) * cos(angle) +
                             tl_grid_y_mm(grid, problem->lines / 2) * sin(angle);
    return problem->geometry.center_column + across_mm / problem->geometry.pitch_mm;
}

#endif
