/* The projector pair in plain float64, a ray at a time: what all its kernels are held to. */
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "ct/projector/operation.h"
#include "ct/projector/placement.h"

typedef struct ray {
    double point[3], direction[3];
    int axis;
    float source; /* along that axis */
} ray;

/* Two choices are close calls for some rays, so they are taken from the kernels' tables: the
 * leading axis, and whether a plane is ahead of the source. */
static ray ray_of(const tl_project_problem *problem, int64_t view, int row, int column) {
    const tl_ct_geometry *scan = &problem->geometry;
    const tl_scene *scene = &problem->scene;
    const tl_frame frame = tl_frame_in_voxels(scan, &problem->grid, view);
    tl_vector point = frame.source, direction = frame.ahead;
    if (scene->has_source)
        direction = tl_ray_to(scan, &frame, scene->is_cone ? row : scan->center_row, column);
    else
        point = tl_along(point, column - scan->center_column, frame.column_step);
    const tl_line line =
        tl_line_of(&problem->views[view], problem->columns[column], (float)row - scene->center_row);
    const int axis = tl_leading_axis(&line), middle = scene->extents[2] / 2;
    return (ray){{point.x, point.y, scene->is_cone ? point.z : row - middle},
                 {direction.x, direction.y, direction.z},
                 axis,
                 problem->views[view].source[axis]};
}

/* Returns the integral of `voxels` along the ray, or with `spreads` adds `value` along it. */
static double follow(const tl_project_problem *problem, const ray *path, double *voxels,
                     bool spreads, double value) {
    const tl_scene *scene = &problem->scene;
    const int *extents = scene->extents, axis = path->axis;
    const int others[] = {tl_side_axis(axis), tl_up_axis(axis)};
    const double *d = path->direction;
    const double stride_mm =
        hypot(problem->grid.voxel_mm * hypot(d[0], d[1]), problem->grid.slice_spacing_mm * d[2]) /
        fabs(d[axis]);
    double sum = 0;
    for (int index = 0; index < extents[axis]; index++) {
        const int plane = index - extents[axis] / 2;
        if (scene->has_source && ((double)plane - path->source) * d[axis] <= 0)
            continue;
        for (int corner = 0; corner < 4; corner++) {
            double weight = stride_mm;
            int64_t at[3];
            at[axis] = index;
            for (int i = 0; i < 2; i++) {
                const int other = others[i], middle = extents[other] / 2;
                const double place =
                    middle + path->point[other] + (plane - path->point[axis]) * d[other] / d[axis];
                const double near = floor(place) + (corner >> i & 1);
                weight *= near >= 0 && near < extents[other] ? 1 - fabs(place - near) : 0;
                at[other] = weight > 0 ? (int64_t)near : 0;
            }
            double *voxel = &voxels[(at[2] * extents[1] + at[1]) * extents[0] + at[0]];
            if (weight > 0 && spreads)
                *voxel += weight * value;
            else if (weight > 0)
                sum += weight * *voxel;
        }
    }
    return sum;
}

/* Element `index` of an array, counted as if it were contiguous. */
static float *element(const tl_array *array, int64_t index) {
    const int64_t line = index / array->shape[2];
    return (float *)array->data + line / array->shape[1] * array->strides[0] +
           line % array->shape[1] * array->strides[1] + index % array->shape[2] * array->strides[2];
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_project_problem *problem = instance->problem;
    const tl_project_task *task = any_task;
    const int64_t *grid = task->volume.shape, *scan = task->projections.shape;
    const int64_t count = grid[0] * grid[1] * grid[2];
    double *voxels = instance->workspace;
    for (int64_t i = 0; i < count; i++)
        voxels[i] = task->is_adjoint ? 0 : *element(&task->volume, i);
    for (int64_t i = 0; i < scan[0] * scan[1] * scan[2]; i++) {
        const int64_t view = task->views.first + i / scan[2] / scan[1] * task->views.step;
        const ray path = ray_of(problem, view, (int)(i / scan[2] % scan[1]), (int)(i % scan[2]));
        float *sample = element(&task->projections, i);
        if (task->is_adjoint)
            follow(problem, &path, voxels, true, *sample);
        else
            *sample = (float)follow(problem, &path, voxels, false, 0);
    }
    for (int64_t i = 0; task->is_adjoint && i < count; i++)
        *element(&task->volume, i) = (float)voxels[i];
    return TL_OK;
}

static tl_footprint footprint(const tl_instance *instance) {
    const int *extents = ((const tl_project_problem *)instance->problem)->scene.extents;
    return (tl_footprint){.workspace_bytes =
                              tl_times3(8 * (int64_t)extents[0], extents[1], extents[2])};
}

static double estimate(const tl_instance *instance) {
    return 1 + 1e-7 * tl_project_updates(instance->problem);
}

const tl_kernel tl_cpu_pair_reference = {
    .info = {TL_OPERATION_PROJECT, "cpu-pair-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .is_reference = true,
    .estimate = estimate,
    .footprint = footprint,
    .run = run};
