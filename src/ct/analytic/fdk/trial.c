/* The piece of a cone-beam back-projection on which the planner times its contenders. */
#include "core/sizes.h"
#include "ct/analytic/fbp/plan.h"
#include "ct/analytic/fdk/plan.h"

static const double PIECE_SECONDS = 0.005;
enum { PIECE_SLICES = 64, VOXELS_A_PROCESSOR = 1024 };

typedef struct piece {
    tl_fdk *plan;
    tl_cone_problem problem;
    tl_cone_task task;
} piece;

/* One pass over slices from the middle. Each line of samples starts one further into the same
 * stretch of noise. */
static tl_status prepare(void *user, const tl_kernel *favorite, const void **problem,
                         const void **task, tl_error *error) {
    piece *made = user;
    tl_runner *runner = &made->plan->runner;
    tl_cone_problem *cone = &made->problem;
    tl_backproject_problem *plane = &cone->plane;
    plane->slices = (int)tl_min(plane->slices, PIECE_SLICES);
    const int first_slice =
        (int)(plane->grid.slices - plane->slices) / 2 / PIECE_SLICES * PIECE_SLICES;
    const tl_rows rows = tl_rows_of_slab(&made->plan->scan, first_slice, plane->slices).upright;
    cone->rows = rows.count;
    const tl_instance instance = {favorite, runner->device, .problem = cone};
    while (favorite->estimate(&instance) > PIECE_SECONDS &&
           (int64_t)plane->size * plane->lines / 4 >=
               (int64_t)runner->device->processors * VOXELS_A_PROCESSOR)
        tl_backproject_crop(plane);

    const int views = (int)tl_min(cone->task_views, plane->views) / tl_cone_parts(cone);
    tl_array noise;
    made->task =
        (tl_cone_task){.part_stride = views, .first_row = rows.first, .first_slice = first_slice};
    TL_TRY(tl_runner_array(runner, 1, (int64_t[]){cone->task_views + rows.count + plane->columns},
                           true, &noise, error));
    made->task.filtered =
        (tl_array){noise.data, .ndim = 3, {views, rows.count, plane->columns}, {1, 1, 1}};
    *problem = cone;
    *task = &made->task;
    return tl_runner_array(runner, 3, (int64_t[]){plane->slices, plane->lines, plane->size}, false,
                           &made->task.volume, error);
}

tl_status tl_fdk_tune(tl_fdk *plan, int64_t spare_bytes, tl_error *error) {
    const tl_cone_problem *cone = &plan->scan.cone;
    const tl_backproject_problem *plane = &cone->plane;
    piece made = {plan, .problem = *cone};
    char class[128];
    snprintf(class, sizeof class, "rays %d, slices %d, size %d, columns %d, views %d, voxel %d %d",
             (int)plane->model, tl_size_class(plane->slices),
             tl_size_class(sqrt((double)plane->size * plane->lines)), tl_size_class(plane->columns),
             tl_size_class(cone->task_views), tl_size_class(plane->columns_per_voxel),
             tl_size_class(cone->rows_per_slice));
    const double tasks =
        (double)plane->views / cone->task_views * (double)plane->grid.slices / plane->slices;
    return tl_runner_plan(&plan->runner, tl_fdk_operation(plan), cone,
                          (tl_trial){class, tasks, spare_bytes, prepare, .user = &made}, error);
}
