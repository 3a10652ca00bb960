/* The Fourier back-projection as plain float64 sums, with no grid and no fast transform. */
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "cpu/threads.h"
#include "ct/analytic/fourier.h"
#include <complex.h>

/* The harmonics of every view of one slice. */
static tl_footprint footprint(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return (tl_footprint){.workspace_bytes = (int64_t)sizeof(double complex) * problem->views *
                                             tl_fourier_harmonics(tl_fourier_period(problem))};
}

static void analyze(const tl_array *filtered, int view, int slice, int period,
                    double complex *harmonics) {
    for (int k = 0; k < tl_fourier_harmonics(period); k++) {
        const double complex turn = cexp(-2 * I * M_PI * k / period);
        double complex sum = 0;
        for (int64_t column = filtered->shape[2] - 1; column >= 0; column--)
            sum = sum * turn + *tl_element_at(filtered, (int64_t[]){view, slice, column});
        harmonics[k] = sum / period * (k ? 2 : 1) * tl_fourier_response((double)k / period);
    }
}

static double sum_views(const tl_backproject_problem *problem, const tl_backproject_task *task,
                        const double complex *harmonics, int period, double x, double y) {
    const tl_ct_geometry *geometry = &problem->geometry;
    const int count = tl_fourier_harmonics(period);
    double total = 0;
    for (int view = 0; view < task->filtered.shape[0]; view++, harmonics += count) {
        const double angle = geometry->angles_rad[task->first_view + view];
        const double column =
            geometry->center_column + (x * cos(angle) + y * sin(angle)) / geometry->pitch_mm;
        const double complex turn = cexp(2 * I * M_PI * column / period);
        double complex sum = 0;
        for (int k = count - 1; k >= 0; k--)
            sum = sum * turn + harmonics[k];
        total += creal(sum);
    }
    return total;
}

/* The task has one slice, whose harmonics are in the workspace. */
static void synthesize_line(void *context, int64_t line, int thread) {
    (void)thread;
    const tl_instance *instance = ((const tl_cpu_run *)context)->instance;
    const tl_backproject_problem *problem = instance->problem;
    const tl_backproject_task *task = ((const tl_cpu_run *)context)->task;
    const tl_ct_grid *grid = &problem->grid;
    const int period = tl_fourier_period(problem);
    for (int column = 0; column < problem->size; column++) {
        const double x = tl_grid_x_mm(grid, column);
        const double y = tl_grid_y_mm(grid, line);
        float *voxel = tl_element_at(&task->volume, (int64_t[]){0, line, column});
        *voxel = (float)(sum_views(problem, task, instance->workspace, period, x, y) +
                         (task->adds ? *voxel : 0));
    }
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_backproject_problem *problem = instance->problem;
    const tl_backproject_task *task = any_task;
    const int period = tl_fourier_period(problem);
    double complex *harmonics = instance->workspace;
    for (int slice = 0; slice < task->volume.shape[0]; slice++) {
        for (int view = 0; view < task->filtered.shape[0]; view++)
            analyze(&task->filtered, view, slice, period,
                    harmonics + (int64_t)view * tl_fourier_harmonics(period));
        tl_backproject_task part = *task;
        part.volume = tl_array_range(&task->volume, 0, slice, 1);
        tl_parallel_for(instance->device->info.threads, problem->lines, synthesize_line,
                        &(tl_cpu_run){instance, &part});
    }
    return TL_OK;
}

static double estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return 1e3 + 1e-9 * problem->size * problem->lines * problem->views * problem->slices *
                     tl_fourier_period(problem);
}

const tl_kernel tl_cpu_fourier_reference = {
    .info = {TL_OPERATION_FOURIER, "cpu-fourier-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .is_reference = true,
    .estimate = estimate,
    .footprint = footprint,
    .run = run,
};
