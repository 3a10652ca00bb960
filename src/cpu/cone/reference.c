/* The cone-beam operations in plain float64 loops, straight from the conventions. */
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "ct/analytic/fdk/operations.h"
#include "ct/geometry/grid.h"
#include "ct/geometry/upright.h"

static double keys(double distance) {
    const double d = fabs(distance);
    return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
}

static double cubic(const tl_array *images, int view, double row, double column) {
    const double last_row = (double)images->shape[1] - 1,
                 last_column = (double)images->shape[2] - 1;
    row = fmin(fmax(row, 0), last_row);
    column = fmin(fmax(column, 0), last_column);
    double sum = 0;
    for (int tap = 0; tap < 16; tap++) {
        const double i = floor(row) - 1 + (tap >> 2), j = floor(column) - 1 + (tap & 3);
        sum += keys(i - row) * keys(j - column) *
               *tl_place_of(images, view, (int64_t)fmin(fmax(i, 0), last_row),
                            (int64_t)fmin(fmax(j, 0), last_column));
    }
    return sum;
}

static tl_status resample(const tl_instance *instance, const void *any_task, tl_stream *stream,
                          tl_error *error) {
    (void)stream, (void)error;
    const tl_resample_problem *problem = instance->problem;
    const tl_resample_task *task = any_task;
    for (int view = 0; view < task->to.shape[0]; view++) {
        const tl_frame real = tl_frame_of(&problem->real, task->first_view + view);
        const tl_frame upright = tl_frame_of(&problem->upright, task->first_view + view);
        for (int row = 0; row < task->to.shape[1]; row++)
            for (int column = 0; column < task->to.shape[2]; column++) {
                const tl_vector pixel =
                    tl_pixel_of(&problem->real, &real,
                                tl_ray_to(&problem->upright, &upright, task->to_row + row, column));
                *tl_place_of(&task->to, view, row, column) =
                    (float)cubic(&task->from, view, pixel.y - task->from_row, pixel.x);
            }
    }
    return TL_OK;
}

static double bilinear(const float *image, const tl_array *layout, double row, double column) {
    double sum = 0;
    for (int tap = 0; tap < 4; tap++) {
        const double i = floor(row) + (tap >> 1), j = floor(column) + (tap & 1);
        if (i >= 0 && i < (double)layout->shape[1] && j >= 0 && j < (double)layout->shape[2])
            sum += (1 - fabs(i - row)) * (1 - fabs(j - column)) *
                   image[(int64_t)i * layout->strides[1] + (int64_t)j * layout->strides[2]];
    }
    return sum;
}

static double sum_views(const tl_cone_problem *problem, const tl_cone_task *task, tl_vector voxel) {
    const tl_ct_geometry *geometry = &problem->plane.geometry;
    const bool is_curved = geometry->detector == TL_DETECTOR_CURVED;
    double sum = 0;
    for (int slot = 0; slot < tl_cone_slots(problem, task); slot++) {
        const tl_vector source = problem->sources[tl_view_in_slot(problem, task, slot)];
        const double radius = sqrt(source.x * source.x + source.y * source.y);
        const double across = (voxel.y * source.x - voxel.x * source.y) / radius;
        const double along = radius - (voxel.x * source.x + voxel.y * source.y) / radius;
        const double fade = fmin(along / radius / TL_NEAR_SOURCE - 1, 1);
        if (fade <= 0)
            continue;
        const double distance = is_curved ? sqrt(across * across + along * along) : along;
        const double u =
            geometry->source_detector_mm * (is_curved ? atan(across / along) : across / along);
        const double v = geometry->source_detector_mm * (voxel.z - source.z) / distance;
        sum += fade * radius * radius / (distance * distance) *
               bilinear(tl_samples_in_slot(problem, task, slot), &task->filtered,
                        geometry->center_row - v / geometry->row_pitch_mm - task->first_row,
                        geometry->center_column + u / geometry->pitch_mm);
    }
    return sum;
}

static void backproject_line(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_instance *instance = ((const tl_cpu_run *)context)->instance;
    const tl_cone_problem *problem = instance->problem;
    const tl_cone_task *task = ((const tl_cpu_run *)context)->task;
    const tl_ct_grid *grid = &problem->plane.grid;
    const int64_t slice = index / grid->lines, line = index % grid->lines;
    for (int64_t column = 0; column < grid->size; column++) {
        const tl_vector voxel = {tl_grid_x_mm(grid, column), tl_grid_y_mm(grid, line),
                                 tl_grid_z_mm(grid, (double)(task->first_slice + slice))};
        float *result = tl_place_of(&task->volume, slice, line, column);
        *result = (float)(sum_views(problem, task, voxel) + (task->adds ? *result : 0));
    }
}

static tl_status backproject(const tl_instance *instance, const void *any_task, tl_stream *stream,
                             tl_error *error) {
    (void)stream, (void)error;
    const tl_cone_task *task = any_task;
    tl_parallel_for(instance->device->info.threads, task->volume.shape[0] * task->volume.shape[1],
                    backproject_line, &(tl_cpu_run){instance, task});
    return TL_OK;
}

static double estimate(const tl_instance *instance) {
    (void)instance;
    return 1e9;
}

#define REFERENCE(id, operation, function)                                                \
    const tl_kernel tl_cpu_##id##_reference = {                                           \
        .info = {operation, "cpu-" #id "-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .is_reference = true,                                                             \
        .estimate = estimate,                                                             \
        .footprint = tl_no_footprint,                                                     \
        .run = (function)}

REFERENCE(resample, TL_OPERATION_RESAMPLE, resample);
REFERENCE(cone, TL_OPERATION_CONE, backproject);
