/* The cases on which the decimation kernels are checked. */
#include "core/sizes.h"
#include "ct/analytic/decimation.h"
#include "verify/check_arrays.h"

typedef struct shape {
    int views, fine, coarse, across; /* the last is the extent of the other axis */
} shape;

static const shape awkward[] = {{1, 2, 1, 1},   {5, 300, 121, 70}, {9, 64, 16, 33},
                                {2, 97, 81, 3}, {3, 500, 7, 40},   {4, 11, 3, 300},
                                {130, 9, 4, 5}, {1, 3000, 700, 9}};

typedef struct trial {
    tl_check_arrays arrays;
    tl_decimate_task task;
} trial;

static const void *bind(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->task.from = tl_check_bound(&made->arrays, buffers, 0);
    made->task.to = tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT);
    return &made->task;
}

/* The transpose is whole. Otherwise the later coarse pixels are made, from no more than they need.
 */
static tl_status check_axis(tl_checker *checker, trial made, shape form, int axis, int index,
                            tl_error *error) {
    const bool is_transposed = index % 3 == 2;
    const tl_rows coarse = {is_transposed ? 0 : form.coarse / 2,
                            is_transposed ? form.coarse : (form.coarse + 1) / 2};
    tl_decimation way = tl_cubic_decimation(form.fine, form.coarse);
    way.width = index % 2 * 2.3 * form.fine / form.coarse;
    const tl_rows fine = tl_fine_rows(&way, coarse);
    int64_t from[] = {form.views, form.across, form.across}, to[] = {from[0], from[1], from[2]};
    from[axis] = is_transposed ? coarse.count : fine.count;
    to[axis] = is_transposed ? fine.count : coarse.count;
    made.task = (tl_decimate_task){.from_first = fine.first, .to_first = coarse.first};
    tl_exercise *exercise = &made.arrays.exercise;
    tl_decimate_problem problem;
    tl_status status;
    TL_STEP(tl_decimate_problem_make(&problem, axis, &way, is_transposed, error));
    TL_STEP(tl_check_array(&made.arrays, 0, 3, from, index / 2 % TL_LAYOUTS, error));
    TL_STEP(
        tl_check_array(&made.arrays, TL_CHECK_OUTPUT, 3, to, (index + axis) % TL_LAYOUTS, error));
    exercise->problem = &problem;
    snprintf(exercise->description, sizeof exercise->description,
             "%d views, axis %d %s %d and %d pixels", form.views, axis,
             is_transposed ? "transposed, between" : "between", form.fine, form.coarse);
    status = tl_checker_run(checker, exercise, error);
done:
    tl_exercise_free(exercise);
    tl_decimate_problem_free(&problem);
    return status;
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    shape form = {.views = tl_check_between(&random, 1, 9)};
    form.fine = tl_check_between(&random, 2, 200);
    form.coarse = tl_check_between(&random, 1, form.fine - 1);
    form.across = tl_check_between(&random, 1, 100);
    const trial made = {
        .arrays = {{TL_OPERATION_DECIMATE, .exact_limit = 1e-4, .bind = bind}, random, .unit = 1}};
    for (int axis = 1; axis <= 2; axis++)
        TL_TRY(check_axis(checker, made, index < TL_COUNT(awkward) ? awkward[index] : form, axis,
                          index, error));
    return TL_OK;
}

const tl_check_suite tl_decimate_suite = {TL_COUNT(awkward), run_case};
