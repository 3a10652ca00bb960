/* The cases on which the descent step and the multipliers' update are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ops/descent.h"
#include "verify/check_arrays.h"

static const int64_t awkward[][3] = {{1, 1, 1},    {3, 1, 2},   {1, 37, 129}, {7, 19, 67},
                                     {2, 3, 4100}, {130, 2, 7}, {5, 70, 1},   {66000, 1, 2}};

/* The volumes of the first input. */
enum { IMAGE, PULL, MULTIPLIERS, VOLUMES = MULTIPLIERS + 3 };

typedef struct trial {
    tl_check_arrays arrays;
    tl_descent_task task;
    bool is_dual;
} trial;

static const void *bind(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    tl_descent_task *task = &made->task;
    const int64_t voxels = tl_descent_voxels(task);
    float *volumes = (float *)buffers->inputs[0];
    task->terms = (tl_prior_terms *)buffers->inputs[1];
    task->image = volumes + IMAGE * voxels;
    task->pull = volumes + PULL * voxels;
    task->multipliers = volumes + MULTIPLIERS * voxels;
    task->next = buffers->output;
    task->ahead = made->is_dual ? volumes + IMAGE * voxels : buffers->output + voxels;
    return task;
}

static tl_status check(tl_checker *checker, trial *made, tl_error *error) {
    tl_check_arrays *arrays = &made->arrays;
    const int64_t *shape = made->task.shape, voxels = tl_descent_voxels(&made->task);
    const int64_t inputs = VOLUMES * voxels, terms = 4 * shape[0];
    const int64_t outputs = (made->is_dual && made->task.across > 0 ? 3 : 2) * voxels;
    TL_TRY(tl_check_array(arrays, 0, 1, &inputs, TL_PITCHED, error));
    TL_TRY(tl_check_array(arrays, 1, 1, &terms, TL_PITCHED, error));
    TL_TRY(tl_check_array(arrays, TL_CHECK_OUTPUT, 1, &outputs, TL_PITCHED, error));
    float *volumes = arrays->inputs[0].data, *numbers = arrays->inputs[1].data;
    for (int64_t i = 0; i < terms; i++)
        numbers[i] = 0.2F + fabsf(numbers[i]);
    for (int64_t i = 0; i < voxels; i++) {
        const int64_t line = i / shape[2], at[] = {line / shape[1], line % shape[1], i % shape[2]};
        for (int own = 0; own < 3; own++)
            volumes[(MULTIPLIERS + own) * voxels + i] *=
                at[2 - own] + 1 < shape[2 - own] ? 0.5F : 0;
    }
    arrays->exercise.operation = made->is_dual ? TL_OPERATION_MULTIPLIERS : TL_OPERATION_DESCENT;
    arrays->exercise.bind = bind;
    return tl_checker_run(checker, &arrays->exercise, error);
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    int64_t shape[3];
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = index < TL_COUNT(awkward) ? awkward[index][axis]
                                                : tl_check_between(&random, 1, 10 << 2 * axis);
    tl_status status = TL_OK;
    for (int part = 0; part < 4 && status == TL_OK; part++) {
        trial made = {{{.exact_limit = 1e-4}, random, .unit = 1},
                      {{shape[0], shape[1], shape[2]},
                       .across = part % 2 ? 0.7F : 0,
                       .floor = index % 2 ? -0.1F : -INFINITY},
                      part >= 2};
        snprintf(made.arrays.exercise.description, sizeof made.arrays.exercise.description,
                 "%lld x %lld x %lld, %s", (long long)shape[0], (long long)shape[1],
                 (long long)shape[2], part % 2 ? "across slices" : "within slices");
        status = check(checker, &made, error);
        tl_exercise_free(&made.arrays.exercise);
    }
    return status;
}

const tl_check_suite tl_descent_suite = {TL_COUNT(awkward), run_case};
