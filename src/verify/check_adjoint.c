/* The cases on which the kernels that transpose filtered back-projection are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ct/analytic/adjoint/operations.h"
#include "ct/analytic/filter_design.h"
#include "verify/check_arrays.h"

enum { MOST_VIEWS = 12 };

typedef struct shape {
    tl_beam beam;
    bool is_curved;
    int views, rows, columns, size;
    double voxel;  /* in columns at the axis */
    double source; /* its distance from the axis, in widths of the detector there */
    int lines;     /* 0 for a square */
    double aspect; /* a cone beam's slice spacing in voxels; 0 for cubes */
} shape;

static const shape awkward[] = {
    {TL_BEAM_PARALLEL, false, 12, 1, 65, 64, 1, 0, 0, 0},
    {TL_BEAM_PARALLEL, false, 5, 9, 90, 11, 7.3, 0, 0, 0},
    {TL_BEAM_FAN, false, 7, 17, 40, 37, 1, 2, 0, 0},
    {TL_BEAM_FAN, true, 9, 3, 53, 60, 0.3, 1.5, 0, 0},
    {TL_BEAM_FAN, false, 8, 2, 48, 64, 1, 0.6, 0, 0},
    {TL_BEAM_FAN, true, 8, 8, 44, 40, 1, 0.5, 0, 0},
    {TL_BEAM_FAN, false, 12, 10, 1, 16, 0.2, 1, 0, 0},
    {TL_BEAM_CONE, false, 6, 21, 30, 25, 1, 2.5, 0, 0},
    {TL_BEAM_CONE, true, 5, 9, 33, 40, 0.4, 1.2, 0, 0},
    {TL_BEAM_CONE, false, 7, 30, 40, 14, 3.1, 0.7, 0, 0},
    {TL_BEAM_PARALLEL, false, 9, 3, 70, 67, 1, 0, 12, 0},
    {TL_BEAM_FAN, true, 9, 10, 50, 9, 1, 2, 45, 0},
    {TL_BEAM_CONE, false, 6, 30, 40, 35, 1, 2, 14, 3.5},
    {TL_BEAM_CONE, true, 5, 9, 40, 10, 1, 1.5, 33, 0.4},
};

static shape random_shape(uint64_t *random) {
    shape made = {.beam = (tl_beam)(3 * tl_uniform(random))};
    made.is_curved = made.beam != TL_BEAM_PARALLEL && tl_uniform(random) < 0.5;
    made.views = tl_check_between(random, 2, MOST_VIEWS);
    made.rows = tl_check_between(random, 1, 20);
    made.columns = tl_check_between(random, 8, 100);
    made.size = tl_check_between(random, 8, 40);
    made.voxel = (0.3 + tl_uniform(random)) * made.columns / made.size;
    made.source = made.beam == TL_BEAM_PARALLEL ? 0 : 1 + 4 * tl_uniform(random);
    made.lines = tl_check_between(random, 8, 40);
    made.aspect = 0.4 + 2 * tl_uniform(random);
    return made;
}

typedef struct trial {
    tl_check_arrays arrays;
    tl_ct_geometry scan;
    tl_ct_grid grid;
    int first_view;
    tl_splat_task splat;
    tl_fold_task fold;
} trial;

static const void *bind_splat(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->splat = (tl_splat_task){tl_check_bound(&made->arrays, buffers, 0),
                                  tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT),
                                  .first_view = made->first_view};
    return &made->splat;
}

static const void *bind_fold(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->fold = (tl_fold_task){
        tl_check_bound(&made->arrays, buffers, 0), tl_check_bound(&made->arrays, buffers, 1),
        tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT), made->first_view};
    return &made->fold;
}

static tl_status make_rows(trial *made, int which, int64_t columns, int index, tl_error *error) {
    const int64_t extents[] = {made->scan.views - made->first_view, made->scan.rows, columns};
    return tl_check_array(&made->arrays, which, 3, extents, index % TL_LAYOUTS, error);
}

static tl_status check_splat(tl_checker *checker, trial made, int index, tl_error *error) {
    const int64_t volume[] = {made.grid.slices, made.grid.lines, made.grid.size};
    tl_exercise *exercise = &made.arrays.exercise;
    tl_splat_problem problem;
    tl_status status;
    TL_STEP(tl_splat_problem_make(&problem, &made.scan, &made.grid, error));
    TL_STEP(tl_check_array(&made.arrays, 0, 3, volume, index % TL_LAYOUTS, error));
    TL_STEP(make_rows(&made, TL_CHECK_OUTPUT, made.scan.columns, index / 3, error));
    exercise->operation = TL_OPERATION_SPLAT;
    exercise->problem = &problem;
    exercise->bind = bind_splat;
    status = tl_checker_run(checker, exercise, error);
done:
    tl_exercise_free(exercise);
    tl_splat_problem_free(&problem);
    return status;
}

static tl_status check_fold(tl_checker *checker, trial made, int index, tl_error *error) {
    tl_exercise *exercise = &made.arrays.exercise;
    tl_filter_problem problem =
        tl_filter_problem_shape(&made.scan, &made.scan, (int)made.scan.rows);
    tl_status status;
    problem.shift = 0.3F * (float)(index % 3 - 1);
    TL_STEP(tl_filter_problem_design(&problem, &made.scan, TL_FILTER_RAMP, 1.5 + index % 4, error));
    TL_STEP(make_rows(&made, 0, problem.columns + 2 * problem.pad, index, error));
    TL_STEP(make_rows(&made, 1, problem.width, index / 2, error));
    TL_STEP(make_rows(&made, TL_CHECK_OUTPUT, problem.columns, index / 3, error));
    exercise->operation = TL_OPERATION_FOLD;
    exercise->problem = &problem;
    exercise->bind = bind_fold;
    status = tl_checker_run(checker, exercise, error);
done:
    tl_exercise_free(exercise);
    tl_filter_problem_free(&problem);
    return status;
}

/* The first views look along the grid, where a wedge's edge may never cross a line. */
static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    double angles_rad[MOST_VIEWS];
    for (int view = 0; view < form.views; view++)
        angles_rad[view] = view < 2 ? view * M_PI_2 : 2 * M_PI * tl_uniform(&random);
    trial made = {
        {{.exact_limit = 1e-4}, .random = ~random, .unit = 1},
        tl_ct_geometry_default(),
        {sizeof(tl_ct_grid), form.size, form.voxel, 1.3, .center_y_mm = -0.4, .lines = form.lines},
        .first_view = index % 3 == 1};
    made.scan.beam = form.beam;
    made.scan.detector = form.is_curved ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT;
    made.scan.views = form.views;
    made.scan.rows = form.rows;
    made.scan.columns = form.columns;
    made.scan.angles_rad = angles_rad;
    made.scan.center_column = (form.columns - 1) * (0.5 + 0.05 * tl_noise(random));
    made.scan.pitch_mm = form.beam == TL_BEAM_PARALLEL ? 1 : 1.7;
    made.scan.source_axis_mm = form.source * form.columns;
    made.scan.source_detector_mm = 1.7 * made.scan.source_axis_mm;
    if (form.beam == TL_BEAM_CONE) {
        made.grid.slice_spacing_mm = form.voxel * (form.aspect ? form.aspect : 1);
        made.grid.slices = 2 + (int)(form.rows / made.grid.slice_spacing_mm);
        made.grid.center_z_mm = 0.7;
    }
    snprintf(made.arrays.exercise.description, sizeof made.arrays.exercise.description,
             "beam %d, %s, %d views x %d rows x %d columns, size %dx%d, voxel %.2f columns",
             (int)form.beam, form.is_curved ? "curved" : "flat", form.views, form.rows,
             form.columns, form.size, form.lines ? form.lines : form.size, form.voxel);
    TL_TRY(tl_ct_complete(&made.scan, &made.grid, error));
    TL_TRY(check_splat(checker, made, index, error));
    return check_fold(checker, made, index, error);
}

const tl_check_suite tl_adjoint_suite = {TL_COUNT(awkward), run_case};
