/* Small scans of ellipsoids, and their iterative reconstruction. */
#ifndef TL_TESTS_SOLVER_SUPPORT_H
#define TL_TESTS_SOLVER_SUPPORT_H

#include "operations_support.h"

enum { METHODS = TL_SOLVER_MBIR + 1, VIEWS = 48, COLUMNS = 32 };
static const double MU = 0.02;

typedef struct problem {
    double angles_rad[VIEWS];
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_ct_samples samples;
    tl_solver_options options;
    tl_solver_settings settings;
    tl_solver_report report;
} problem;

/* A pixel is `unit` mm at the axis. */
static inline void describe(problem *made, tl_beam beam, int rows, double unit) {
    *made = (problem){.geometry = tl_ct_geometry_default(),
                      .grid = tl_ct_grid_default(),
                      .samples = tl_ct_samples_default(),
                      .options = tl_solver_options_default(),
                      .settings = tl_solver_settings_default(),
                      .report = tl_solver_report_default()};
    for (int view = 0; view < VIEWS; view++)
        made->angles_rad[view] = (beam == TL_BEAM_PARALLEL ? 1 : 2) * M_PI * view / VIEWS;
    made->geometry.beam = beam;
    made->geometry.views = VIEWS;
    made->geometry.rows = rows;
    made->geometry.columns = COLUMNS;
    made->geometry.angles_rad = made->angles_rad;
    made->geometry.pitch_mm = (beam == TL_BEAM_PARALLEL ? 1 : 2) * unit;
    made->geometry.source_axis_mm = 80 * unit;
    made->geometry.source_detector_mm = 160 * unit;
    made->samples.projections = noise_array(VIEWS, rows, COLUMNS);
}

static inline void expose(problem *made, const tl_ellipsoid *parts, int count) {
    MUST(tl_phantom_project(parts, count, &made->geometry, 0, &made->samples.projections, &error));
}

/* New memory, for free(). */
static inline tl_array new_volume(const problem *made) {
    tl_ct_geometry geometry = made->geometry;
    tl_ct_grid grid = made->grid;
    MUST(tl_ct_resolve(&geometry, &grid, &error));
    return noise_array(grid.slices, grid.size, grid.size);
}

static inline void solve_into(problem *made, const tl_array *volume) {
    tl_solver *plan;
    MUST(tl_solver_create(context, &made->geometry, &made->grid, &made->options, &plan, &error));
    MUST(tl_solver_run(plan, &made->samples, 0, volume, &made->settings, NULL, &error));
    MUST(tl_solver_get_report(plan, &made->report, &error));
    tl_solver_destroy(plan);
}

static inline tl_array solve(problem *made) {
    const tl_array volume = new_volume(made);
    solve_into(made, &volume);
    return volume;
}

/* Over a slice's voxels within so many of its middle. */
static inline double mean_within(const tl_array *volume, int64_t slice, double radius) {
    const int64_t size = volume->shape[2];
    const double middle = (double)(size - 1) / 2;
    const float *values = (const float *)volume->data + slice * size * size;
    double sum = 0, count = 0;
    for (int64_t line = 0; line < size; line++)
        for (int64_t column = 0; column < size; column++)
            if (hypot((double)line - middle, (double)column - middle) <= radius) {
                sum += values[line * size + column];
                count++;
            }
    return sum / count;
}

#endif
