/* Back-projection in plain float64 loops. It shares no formula with the fast kernels, which are
 * checked against it. */
#include "core/element.h"
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "cpu/threads.h"
#include "ct/geometry/grid.h"
#include "ct/operations.h"

/* The column in which the point (x, y) is seen; `weight` gets its distance weight. */
static double find_column(const tl_ct_geometry *geometry, double cosine, double sine, double x,
                          double y, double *weight) {
    const double across = x * cosine + y * sine, source = geometry->source_axis_mm;
    const double along = source - x * sine + y * cosine;
    double u = across;
    *weight = 1;
    if (geometry->beam == TL_BEAM_FAN) {
        const bool is_curved = geometry->detector == TL_DETECTOR_CURVED;
        const double fade = fmin(along / (TL_NEAR_SOURCE * source) - 1, 1);
        if (fade <= 0)
            return -1;
        u = geometry->source_detector_mm * (is_curved ? atan(across / along) : across / along);
        *weight = fade * source * source / (along * along + (is_curved ? across * across : 0));
    }
    return geometry->center_column + u / geometry->pitch_mm;
}

/* `sums` is [column][slice]. */
static void backproject_line(const tl_backproject_problem *problem, const tl_backproject_task *task,
                             int line, double *sums) {
    const tl_ct_grid *grid = &problem->grid;
    const int slices = (int)task->volume.shape[0];
    const double y = tl_grid_y_mm(grid, line);
    for (int view = 0; view < task->filtered.shape[0]; view++) {
        const double angle = problem->geometry.angles_rad[task->first_view + view];
        const double cosine = cos(angle), sine = sin(angle);
        for (int column = 0; column < problem->size; column++) {
            double weight;
            const double x = tl_grid_x_mm(grid, column);
            const double at = find_column(&problem->geometry, cosine, sine, x, y, &weight);
            if (at <= -1 || at >= problem->columns)
                continue;
            for (int bin = (int)fmax(at, 0); bin < fmin(at + 1, problem->columns); bin++)
                for (int slice = 0; slice < slices; slice++)
                    sums[column * slices + slice] +=
                        weight * (1 - fabs(at - bin)) *
                        tl_element_3d(&task->filtered, view, slice, bin);
        }
    }
}

static tl_footprint backproject_footprint(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return (tl_footprint){.workspace_bytes = (int64_t)sizeof(double) * problem->size *
                                             problem->slices * instance->device->info.threads};
}

static void run_line(void *context, int64_t line, int thread) {
    const tl_instance *instance = ((const tl_cpu_run *)context)->instance;
    const tl_backproject_problem *problem = instance->problem;
    const tl_backproject_task *task = ((const tl_cpu_run *)context)->task;
    const int64_t slices = task->volume.shape[0], count = problem->size * slices;
    double *sums = (double *)instance->workspace + thread * count;
    memset(sums, 0, sizeof *sums * count);
    backproject_line(problem, task, (int)line, sums);
    for (int64_t i = 0; i < count; i++) {
        float *voxel = tl_place_of(&task->volume, i % slices, line, i / slices);
        *voxel = (float)(sums[i] + (task->adds ? *voxel : 0));
    }
}

static tl_status backproject_run(const tl_instance *instance, const void *task, tl_stream *stream,
                                 tl_error *error) {
    (void)stream, (void)error;
    const tl_backproject_problem *problem = instance->problem;
    tl_parallel_for(instance->device->info.threads, problem->lines, run_line,
                    &(tl_cpu_run){instance, task});
    return TL_OK;
}

static double backproject_estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    return 1e-9 * problem->size * problem->lines * problem->views * (30 + 4.0 * problem->slices) +
           1;
}

const tl_kernel tl_cpu_backproject_reference = {
    .info = {TL_OPERATION_BACKPROJECT, "cpu-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .is_reference = true,
    .estimate = backproject_estimate,
    .footprint = backproject_footprint,
    .run = backproject_run,
};
