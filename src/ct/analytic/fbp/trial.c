/* The piece of a back-projection problem on which the planner times its contenders. */
#include "ct/analytic/fbp/plan.h"

static const double PIECE_SECONDS = 0.003;
enum { FEWEST_VIEWS = 96, VOXELS_A_PROCESSOR = 4096 };

typedef struct piece {
    tl_runner *runner;
    tl_backproject_problem problem;
    tl_backproject_task task;
} piece;

void tl_backproject_crop(tl_backproject_problem *problem) {
    const int side = problem->size / 4, top = problem->lines / 4;
    problem->size -= 2 * side;
    problem->lines -= 2 * top;
    problem->rays.left += (float)side;
    problem->rays.top -= (float)top;
    problem->columns = (problem->columns + 1) / 2;
    problem->rays.center_column /= 2;
}

static void shrink(tl_backproject_problem *problem, const tl_kernel *favorite,
                   const tl_device *device) {
    const tl_instance instance = {.kernel = favorite, .device = device, .problem = problem};
    while (favorite->estimate(&instance) > PIECE_SECONDS) {
        if ((int64_t)problem->size * problem->lines / 4 >=
            (int64_t)device->processors * VOXELS_A_PROCESSOR)
            tl_backproject_crop(problem);
        else if (problem->views >= 2 * FEWEST_VIEWS)
            problem->views /= 2;
        else
            break;
    }
}

/* Each line of samples starts one further into the same stretch of noise. */
static tl_status prepare(void *user, const tl_kernel *favorite, const void **problem,
                         const void **task, tl_error *error) {
    piece *made = user;
    tl_backproject_problem *shape = &made->problem;
    shrink(shape, favorite, made->runner->device);
    const int64_t samples = (int64_t)shape->views + shape->slices + shape->columns;
    tl_array noise;
    TL_TRY(tl_runner_array(made->runner, 1, &samples, true, &noise, error));
    made->task.filtered =
        (tl_array){noise.data, .ndim = 3, {shape->views, shape->slices, shape->columns}, {1, 1, 1}};
    *problem = shape;
    *task = &made->task;
    return tl_runner_array(made->runner, 3, (int64_t[]){shape->slices, shape->lines, shape->size},
                           false, &made->task.volume, error);
}

tl_status tl_fbp_tune(tl_fbp *plan, const char *operation, int64_t spare_bytes, tl_error *error) {
    const tl_backproject_problem *problem = &plan->backproject_problem;
    piece made = {&plan->runner, .problem = *problem};
    char class[128];
    snprintf(class, sizeof class, "rays %d, slices %d, size %d, columns %d, views %d, voxel %d",
             (int)problem->model, problem->slices,
             tl_size_class(sqrt((double)problem->size * problem->lines)),
             tl_size_class(problem->columns), tl_size_class(problem->views),
             tl_size_class(problem->columns_per_voxel));
    const double tasks = (double)problem->geometry.rows / problem->slices;
    return tl_runner_plan(&plan->runner, operation, problem,
                          (tl_trial){class, tasks, spare_bytes, prepare, .user = &made}, error);
}
