/* The piece of a back-projection problem on which the planner times its contenders. */

#include "core/sizes.h"
#include "ct/fbp_plan.h"

static const double PIECE_SECONDS = 0.003;
enum { FEWEST_VIEWS = 96, VOXELS_A_PROCESSOR = 4096 };

typedef struct piece {
    const tl_request *request;
    tl_stream *stream;
    tl_backproject_problem problem;
    tl_backproject_task task;
    void *noise, *volume;
} piece;

void tl_backproject_crop(tl_backproject_problem *problem) {
    const int margin = problem->size / 4;
    problem->size -= 2 * margin;
    problem->rays.left += (float)margin;
    problem->rays.top -= (float)margin;
    problem->columns = (problem->columns + 1) / 2;
    problem->rays.center_column /= 2;
}

static void shrink(tl_backproject_problem *problem, const tl_kernel *favorite,
                   const tl_device *device) {
    const tl_instance instance = {.kernel = favorite, .device = device, .problem = problem};
    while (favorite->estimate(&instance) > PIECE_SECONDS) {
        if ((int64_t)problem->size * problem->size / 4 >=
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
    const tl_backend *backend = made->request->device->backend;
    tl_backproject_problem *shape = &made->problem;
    shrink(shape, favorite, made->request->device);
    const int64_t voxels = (int64_t)shape->slices * shape->size * shape->size;
    const int64_t samples = (int64_t)shape->views + shape->slices + shape->columns;
    TL_TRY(tl_trial_noise(made->request->device, samples, made->stream, &made->noise, error));
    TL_TRY(backend->allocate(TL_MEMORY_DEVICE, 4 * voxels, &made->volume, error));
    made->task.volume = tl_array_3d(made->volume, TL_F32, shape->slices, shape->size, shape->size);
    made->task.filtered =
        tl_array_3d(made->noise, TL_F32, shape->views, shape->slices, shape->columns);
    made->task.filtered.strides[0] = made->task.filtered.strides[1] = 1;
    *problem = shape;
    *task = &made->task;
    return TL_OK;
}

tl_status tl_backproject_tune(const tl_request *request, int64_t job_slices, int64_t spare_bytes,
                              tl_stream *stream, tl_decision *decision, tl_error *error) {
    const tl_backproject_problem *problem = request->problem;
    piece made = {.request = request, .stream = stream, .problem = *problem};
    char class[128];
    snprintf(class, sizeof class, "rays %d, slices %d, size %d, columns %d, views %d, voxel %d",
             (int)problem->model, problem->slices, tl_size_class(problem->size),
             tl_size_class(problem->columns), tl_size_class(problem->views),
             tl_size_class(problem->columns_per_voxel));
    const tl_trial trial = {.problem_class = class,
                            .repeats = (double)job_slices / problem->slices,
                            .spare_bytes = spare_bytes,
                            .prepare = prepare,
                            .user = &made,
                            .stream = stream};
    const tl_status status = tl_planner_measure(request, &trial, decision, error);
    request->device->backend->release(TL_MEMORY_DEVICE, made.noise);
    request->device->backend->release(TL_MEMORY_DEVICE, made.volume);
    return status;
}
