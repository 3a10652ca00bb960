/* The cases on which the sparse kernels are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ops/sparse.h"
#include "verify/checker.h"
#include "verify/matrices.h"

static const tl_matrix_shape awkward[] = {
    {TL_PATTERN_BANDED, 1, 1, 1},          {TL_PATTERN_BANDED, 700, 9, 0},
    {TL_PATTERN_BANDED, 3000, 3000, 1},    {TL_PATTERN_BANDED, 64, 500, 256},
    {TL_PATTERN_RANDOM, 40, 90000, 12001}, {TL_PATTERN_RANDOM, 5000, 3, 3},
    {TL_PATTERN_UNEVEN, 20000, 50000, 2},  {TL_PATTERN_UNEVEN, 9000, 100000, 60},
    {TL_PATTERN_CT, 47 * 31, 47 * 47, 47}, {TL_PATTERN_BANDED, 12001, 20000, 777},
};

static tl_matrix_shape random_shape(uint64_t *random) {
    tl_matrix_shape made = {.pattern = (tl_pattern)(TL_PATTERNS * tl_uniform(random))};
    made.rows = tl_check_between(random, 20, 4000);
    made.length = tl_check_between(random, 1, 150);
    made.columns = made.pattern == TL_PATTERN_CT ? made.length * made.length
                                                 : tl_check_between(random, 1, 100000);
    return made;
}

typedef struct trial {
    tl_exercise exercise;
    tl_sparse_problem problem;
    int stride;
    tl_sparse_task task;
} trial;

static const void *bind(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->task =
        (tl_sparse_task){tl_array_1d(buffers->inputs[0], TL_F32, made->problem.matrix.columns),
                         tl_array_1d(buffers->output, TL_F32, made->problem.matrix.rows)};
    made->task.vector.strides[0] = made->task.product.strides[0] = made->stride;
    return &made->task;
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const tl_matrix_shape shape =
        index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    trial made = {{TL_OPERATION_SPARSE, &made.problem, .exact_limit = 1e-4, .bind = bind},
                  .stride = 1 + index % 2};
    tl_exercise *exercise = &made.exercise;
    const int threads = checker->cpu->info.threads;
    tl_sparse_matrix matrix;
    tl_status status;
    float *vector;
    snprintf(exercise->description, sizeof exercise->description,
             "pattern %d, %d x %d, rows of about %d, stride %d", (int)shape.pattern, shape.rows,
             shape.columns, shape.length, made.stride);
    TL_STEP(tl_matrix_make(&matrix, shape, random, threads, error));
    TL_STEP(tl_sparse_problem_make(&made.problem, &matrix, threads, error));
    exercise->input_bytes[0] = 4 * made.stride * matrix.columns;
    exercise->output_count = made.stride * matrix.rows;
    TL_STEP(TL_NEW(vector, made.stride * matrix.columns, "a check", error));
    exercise->inputs[0] = vector;
    for (int64_t i = 0; i < made.stride * matrix.columns; i++)
        vector[i] = i % made.stride ? NAN : tl_noise(random++);
    TL_STEP(TL_NEW(exercise->output, exercise->output_count, "a check", error));
    memset(exercise->output, 0xff, 4 * (size_t)exercise->output_count);
    status = tl_checker_run(checker, exercise, error);
done:
    tl_exercise_free(exercise);
    tl_matrix_free(&matrix);
    return status;
}

const tl_check_suite tl_sparse_suite = {TL_COUNT(awkward), run_case};
