/* The steps that transpose filtered back-projection, as plain float64 scatters. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/adjoint/operations.h"
#include "ct/correction/line_integral.h"
#include "ct/geometry/grid.h"

static void deposit(double *frame, const int64_t shape[3], double row, double column,
                    double value) {
    for (int tap = 0; tap < 4; tap++) {
        const double i = floor(row) + (tap >> 1), j = floor(column) + (tap & 1);
        if (i >= 0 && i < (double)shape[1] && j >= 0 && j < (double)shape[2])
            frame[(int64_t)i * shape[2] + (int64_t)j] +=
                value * (1 - fabs(i - row)) * (1 - fabs(j - column));
    }
}

static void splat_pixel(const tl_splat_problem *problem, const tl_splat_task *task, double angle,
                        int line, int column, double *frame) {
    const tl_ct_geometry *scan = &problem->plane.geometry;
    const tl_ct_grid *grid = &problem->plane.grid;
    const double source = scan->source_axis_mm;
    const double x = tl_grid_x_mm(grid, column);
    const double y = tl_grid_y_mm(grid, line);
    double u = x * cos(angle) + y * sin(angle), weight = 1, distance = 1;
    if (scan->beam != TL_BEAM_PARALLEL) {
        const bool is_curved = scan->detector == TL_DETECTOR_CURVED;
        const double along = source - x * sin(angle) + y * cos(angle);
        if (along <= TL_NEAR_SOURCE * source)
            return;
        distance = is_curved ? hypot(u, along) : along;
        weight = fmin(along / (TL_NEAR_SOURCE * source) - 1, 1) * pow(source / distance, 2);
        u = scan->source_detector_mm * (is_curved ? atan(u / along) : u / along);
    }
    for (int slice = 0; slice < task->volume.shape[0]; slice++) {
        const double z = tl_grid_z_mm(grid, slice);
        const double v = scan->source_detector_mm * z / distance;
        deposit(frame, task->rows.shape,
                problem->is_cone ? scan->center_row - v / scan->row_pitch_mm : slice,
                scan->center_column + u / scan->pitch_mm,
                weight * *tl_place_of(&task->volume, slice, line, column));
    }
}

static tl_footprint splat_footprint(const tl_instance *instance) {
    const tl_ct_geometry *scan = &((const tl_splat_problem *)instance->problem)->plane.geometry;
    return (tl_footprint){(int64_t)sizeof(double) * scan->rows * scan->columns, 0};
}

static tl_status splat(const tl_instance *instance, const void *any_task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_splat_problem *problem = instance->problem;
    const tl_splat_task *task = any_task;
    const int64_t *shape = task->rows.shape;
    double *frame = instance->workspace;
    for (int view = 0; view < shape[0]; view++) {
        const double angle = problem->plane.geometry.angles_rad[task->first_view + view];
        memset(frame, 0, sizeof *frame * shape[1] * shape[2]);
        for (int line = 0; line < problem->plane.lines; line++)
            for (int column = 0; column < problem->plane.size; column++)
                splat_pixel(problem, task, angle, line, column, frame);
        for (int64_t i = 0; i < shape[1] * shape[2]; i++)
            *tl_place_of(&task->rows, view, i / shape[2], i % shape[2]) = (float)frame[i];
    }
    return TL_OK;
}

/* `sums` has room for two rows. */
static void fold_row(const tl_filter_problem *problem, const tl_fold_task *task, int view, int row,
                     double *sums) {
    const int last = problem->columns - 1;
    double *shifted = sums + problem->columns;
    memset(sums, 0, 2 * sizeof *sums * problem->columns);
    for (int at = -problem->pad; at <= last + problem->pad; at++) {
        const double value = *tl_place_of(&task->padded, view, row, problem->pad + at);
        const int nearest = at < 0 ? 0 : at > last ? last : at;
        sums[nearest] += value * (at == nearest ? 1 : problem->taper[abs(at - nearest) - 1]);
        sums[0] -= value * problem->far_share / 2;
        sums[last] -= value * problem->far_share / 2;
    }
    for (int column = 0; column <= last; column++) {
        const double rise = problem->slopes ? sqrt((double)problem->slopes[column]) *
                                                  (row - (double)problem->center_row)
                                            : 0;
        const double value = sums[column] / hypot(1, rise) *
                             tl_ray_weight(problem, task->first_view + (int)view, column);
        const double from = fmin(fmax(column + (double)problem->shift, 0), last);
        deposit(shifted, (int64_t[]){1, 1, problem->columns}, 0, from, value);
    }
    bool is_finite = true;
    for (int column = 0; column < problem->width; column++)
        is_finite = is_finite && isfinite(*tl_place_of(&task->unfiltered, view, row, column));
    for (int column = 0; column <= last; column++)
        *tl_place_of(&task->rows, view, row, column) = is_finite ? (float)shifted[column] : NAN;
}

static tl_footprint fold_footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return (tl_footprint){2 * (int64_t)sizeof(double) * problem->columns, 0};
}

static tl_status fold(const tl_instance *instance, const void *any_task, tl_stream *stream,
                      tl_error *error) {
    (void)stream, (void)error;
    const tl_fold_task *task = any_task;
    for (int view = 0; view < task->rows.shape[0]; view++)
        for (int row = 0; row < task->rows.shape[1]; row++)
            fold_row(instance->problem, task, view, row, instance->workspace);
    return TL_OK;
}

TL_CPU_KERNEL(splat_reference, TL_OPERATION_SPLAT, "cpu-splat-reference", .is_reference = true,
              .footprint = splat_footprint, .run = splat);
TL_CPU_KERNEL(fold_reference, TL_OPERATION_FOLD, "cpu-fold-reference", .is_reference = true,
              .footprint = fold_footprint, .run = fold);
