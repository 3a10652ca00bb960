/* The cases on which the projector pairs are checked, each in both directions. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"
#include "ct/projector/operation.h"
#include "verify/check_arrays.h"

/* The last three have heights. The spot flies in the last two, and CLINICAL has an arc. */
typedef enum setup {
    PARALLEL,
    FAN,
    ARC,
    CONE,
    CONE_ARC,
    HELIX,
    LAMINOGRAPHY,
    HELIX_ARC,
    FLYING,
    CLINICAL,
    SETUPS
} setup;

typedef struct shape {
    setup setup;
    int views, rows, columns, size, slices;
    double voxel;    /* in columns at the axis */
    double source;   /* its distance from the axis, in widths of the detector there */
    double shift;    /* of the volume's middle, likewise */
    double turn_rad; /* of a cone beam's detector */
    int step;        /* between the views that are used; 0 for all */
    int lines;       /* 0 for a square */
    double aspect;   /* a cone beam's slice spacing in voxels; 0 for cubes */
} shape;

static const shape awkward[] = {
    {PARALLEL, 40, 1, 65, 65, 0, 1, 0, 0, 0, 0, 0, 0},
    {FAN, 24, 3, 64, 47, 0, 1, 2, 0, 0, 0, 0, 0},
    {ARC, 8, 129, 23, 17, 0, 1, 2, 0, 0, 0, 0, 0},
    {PARALLEL, 3, 40, 70, 67, 0, 1, 0, 0, 0, 0, 0, 0},
    {PARALLEL, 1, 70, 8, 8, 0, 1, 0, 0, 0, 0, 0, 0},
    {ARC, 2561, 2, 8, 8, 0, 1, 3, 0, 0, 0, 0, 0},
    {FAN, 300, 9, 31, 17, 0, 1, 4, 0, 0, 7, 0, 0},
    {FAN, 19, 5, 150, 41, 0, 3.1, 3, 0, 0, 0, 0, 0},
    {PARALLEL, 11, 4, 400, 21, 0, 17, 0, 0, 0, 0, 0, 0},
    {ARC, 9, 5, 90, 70, 0, 0.11, 2, 0.2, 0, 0, 0, 0},
    {FAN, 16, 4, 48, 65, 0, 1, 0.5, 0, 0, 0, 0, 0},
    {ARC, 30, 2, 64, 48, 0, 1, 0.4, 0, 0, 0, 0, 0},
    {PARALLEL, 14, 8, 40, 40, 0, 1, 0, 0.9, 0, 2, 0, 0},
    {ARC, 3, 1, 1024, 700, 0, 1.4, 1.2, 0, 0, 0, 0, 0},
    {PARALLEL, 3, 40, 110, 100, 0, 1, 0, 0, 0, 0, 0, 0},
    {FAN, 5, 20, 120, 97, 0, 1, 2, 0, 0, 0, 0, 0},
    {FAN, 7, 40, 1, 16, 0, 0.1, 30, 0, 0, 0, 0, 0},
    {CONE, 8, 33, 33, 33, 33, 1, 3, 0, 0, 0, 0, 0},
    {CONE, 5, 300, 20, 18, 290, 1, 20, 0, 0, 0, 0, 0},
    {CONE, 3, 6, 200, 150, 5, 1.2, 1000, 0, 0, 0, 0, 0},
    {CONE, 1100, 8, 8, 7, 9, 1, 3, 0, 0, 3, 0, 0},
    {CONE_ARC, 9, 24, 50, 20, 13, 2, 1.5, 0.1, 0, 0, 0, 0},
    {CONE, 7, 20, 24, 44, 37, 0.5, 2, 0, 0, 0, 0, 0},
    {CONE, 12, 30, 36, 31, 28, 1, 3, 0, 0.01, 0, 0, 0},
    {CONE, 4, 150, 22, 19, 141, 1, 12, 0, -0.1, 0, 0, 0},
    {CONE_ARC, 7, 25, 40, 17, 12, 1.5, 2, 0.1, 0.05, 0, 0, 0},
    {CONE, 7, 30, 26, 24, 30, 1.1, 2, 0.2, 0.7, 0, 0, 0},
    {CONE_ARC, 7, 25, 40, 27, 22, 1, 1, 0, 0.3, 0, 0, 0},
    {CONE, 8, 40, 20, 25, 21, 1, 0.4, 0, 0, 0, 0, 0},
    {CONE_ARC, 5, 12, 30, 32, 12, 1, 0.4, 0, 0, 0, 0, 0},
    {CONE, 120, 1, 40, 40, 1, 1, 2, 0.8, 0, 0, 0, 0},
    {HELIX, 30, 10, 30, 24, 40, 1, 2.5, 0, 0, 2, 0, 0},
    {LAMINOGRAPHY, 11, 30, 32, 29, 12, 1, 3, 0, 0, 0, 0, 0},
    {HELIX, 150, 6, 20, 18, 140, 1, 2.5, 0, 0, 0, 0, 0},
    {LAMINOGRAPHY, 3, 90, 100, 120, 70, 0.8, 3, 0, 0.2, 0, 0, 0},
    {PARALLEL, 16, 1, 90, 83, 0, 1, 0, 0, 0, 0, 20, 0},
    {FAN, 131, 4, 60, 9, 0, 1, 2, 0.1, 0, 0, 55, 0},
    {ARC, 9, 40, 80, 70, 0, 1, 2, 0, 0, 0, 13, 0},
    {FAN, 8, 17, 70, 18, 0, 1, 3, 0, 0, 0, 71, 0},
    {PARALLEL, 5, 2, 40, 1, 0, 1, 0, 0, 0, 0, 37, 0},
    {CONE, 8, 30, 60, 53, 27, 1, 3, 0, 0, 0, 14, 0},
    {CONE_ARC, 9, 60, 50, 11, 13, 1, 2, 0.1, 0, 0, 46, 4},
    {CONE, 7, 100, 40, 37, 9, 1, 2, 0, 0, 0, 22, 10},
    {CONE, 12, 20, 50, 20, 45, 1, 2, 0, 0, 0, 43, 0.4},
    {CONE, 12, 30, 50, 45, 21, 1, 3, 0, 0.01, 0, 19, 1.2},
    {CONE_ARC, 7, 25, 50, 13, 26, 1, 2, 0, 0.02, 0, 42, 0.8},
    {CONE_ARC, 7, 40, 40, 33, 8, 1, 2, 0, 0.3, 0, 20, 5},
    {CONE, 8, 120, 30, 14, 12, 1, 0.7, 0, 0, 0, 25, 6},
    {HELIX, 30, 10, 40, 35, 12, 1, 2.5, 0, 0, 0, 18, 3},
    {LAMINOGRAPHY, 11, 30, 60, 50, 12, 1, 3, 0, 0, 0, 21, 0.7},
    {LAMINOGRAPHY, 7, 40, 50, 15, 30, 1, 3, 0, 0.2, 0, 47, 0.3},
    {LAMINOGRAPHY, 7, 50, 40, 33, 6, 1, 3, 0, 0, 0, 26, 5},
    {HELIX_ARC, 41, 8, 46, 32, 25, 1.2, 1.2, 0, 0, 0, 0, 0},
    {FLYING, 24, 12, 30, 24, 30, 1, 2.5, 0, 0, 0, 0, 0},
    {CLINICAL, 141, 16, 92, 64, 50, 1.2, 1.15, 0, 0, 0, 0, 0},
    {CLINICAL, 9, 90, 150, 70, 40, 2, 1.2, 0.05, 0, 0, 0, 0},
    {CLINICAL, 12, 10, 24, 44, 37, 0.5, 2, 0, 0, 0, 0, 0},
    {CLINICAL, 7, 25, 40, 17, 12, 1.5, 2, 0.1, 0.05, 0, 0, 0},
    {CLINICAL, 7, 25, 40, 27, 22, 1, 1, 0, 0.3, 0, 0, 0},
    {CLINICAL, 5, 12, 30, 32, 12, 1, 0.4, 0, 0, 0, 0, 0},
    {CLINICAL, 41, 16, 70, 60, 9, 1, 1.2, 0, 0, 0, 37, 7},
};

static shape random_shape(uint64_t *random) {
    shape made = {.setup = (setup)(SETUPS * tl_uniform(random))};
    made.views = tl_check_between(random, 2, 16);
    made.rows = tl_check_between(random, made.setup < CONE ? 1 : 8, 40);
    made.columns = tl_check_between(random, 16, 60);
    made.size = tl_check_between(random, 12, 40);
    made.slices = tl_check_between(random, 4, 40);
    made.voxel = (0.3 + tl_uniform(random)) * made.columns / made.size;
    made.source = 1 + 4 * tl_uniform(random);
    made.shift = 0.2 * tl_uniform(random);
    made.turn_rad = tl_uniform(random) < 0.5 ? 0 : tl_uniform(random) - 0.5;
    made.lines = tl_uniform(random) < 0.5 ? made.size : tl_check_between(random, 12, 40);
    made.aspect = tl_uniform(random) < 0.5 ? 1 : 0.4 + 3 * tl_uniform(random);
    return made;
}

typedef struct trial {
    tl_check_arrays arrays;
    tl_project_problem problem;
    tl_project_task task;
} trial;

/* Turns a circular scan's vectors into a helix, or tips its beam by about 45 degrees. */
static void leave_circle(setup kind, int64_t views, double rise_mm, double *vectors) {
    for (int64_t view = 0; view < views; view++, vectors += TL_CT_VECTOR_VALUES) {
        const double radius = hypot(vectors[0], vectors[1]);
        const double out[] = {vectors[0] / radius, vectors[1] / radius}, tip_rad = 0.8;
        for (double *v = vectors; kind == HELIX && v < vectors + 6; v += 3)
            v[2] += rise_mm * ((double)view / (double)views - 0.5);
        for (double *v = vectors; kind == LAMINOGRAPHY && v < vectors + 12; v += 3) {
            const double outward = v[0] * out[0] + v[1] * out[1];
            const double change = outward * (cos(tip_rad) - 1) - v[2] * sin(tip_rad);
            v[2] = outward * sin(tip_rad) + v[2] * cos(tip_rad);
            v[0] += change * out[0];
            v[1] += change * out[1];
        }
    }
}

/* The spot flies by up to several pixels, so that a kernel that overlooks it misses whole rays. */
static void wind_helix(tl_ct_geometry *scan, double rise_mm, bool flies, double *lists) {
    double *shifts = lists + scan->views;
    for (int64_t view = 0; view < scan->views; view++)
        lists[view] = rise_mm * ((double)view / (double)scan->views - 0.5);
    for (int64_t i = 0; i < TL_CT_SPOT_VALUES * scan->views; i++)
        shifts[i] = 0.045 * scan->source_axis_mm * sin((double)(i * i));
    scan->heights_mm = lists;
    scan->spot_shifts_mm = flies ? shifts : NULL;
}

/* `numbers` has room for the angles and then the vectors. */
static tl_status make_problem(tl_project_problem *problem, const shape *form, double *numbers,
                              tl_error *error) {
    const double column_mm = 0.4, width_mm = column_mm * form->columns, magnification = 1.7;
    const bool is_cone = form->setup >= CONE, has_source = form->setup != PARALLEL;
    const bool is_curved = form->setup == ARC || form->setup == CONE_ARC ||
                           form->setup == HELIX_ARC || form->setup == CLINICAL;
    tl_ct_geometry wanted = tl_ct_geometry_default(), scan;
    for (int view = 0; view < form->views; view++)
        numbers[view] = 2 * M_PI * view / form->views + (form->views % 2 ? 0.3 : 0);
    wanted.beam = is_cone ? TL_BEAM_CONE : has_source ? TL_BEAM_FAN : TL_BEAM_PARALLEL;
    wanted.detector = is_curved ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT;
    wanted.views = form->views, wanted.rows = form->rows, wanted.columns = form->columns;
    wanted.angles_rad = numbers;
    wanted.pitch_mm = column_mm * (has_source ? magnification : 1);
    wanted.source_axis_mm = form->source * width_mm;
    wanted.source_detector_mm = magnification * wanted.source_axis_mm;
    if (form->views % 2) {
        wanted.center_column = 0.47 * (form->columns - 1);
        wanted.center_row = 0.56 * (form->rows - 1);
    }
    wanted.lean_rad = is_cone ? form->turn_rad : 0;
    wanted.yaw_rad = wanted.tilt_rad = is_curved ? 0 : -wanted.lean_rad / 2;
    const double spacing_mm = form->voxel * column_mm * (form->aspect ? form->aspect : 1);
    const double rise_mm = form->slices * spacing_mm;
    if (form->setup >= HELIX_ARC) {
        wind_helix(&wanted, rise_mm, form->setup >= FLYING, numbers + form->views);
    } else if (form->setup >= HELIX) {
        double *vectors = numbers + form->views;
        TL_TRY(tl_ct_get_vectors(&wanted, vectors, error));
        leave_circle(form->setup, form->views, rise_mm, vectors);
        wanted.vectors = vectors;
    }
    const double shift_mm = form->shift * width_mm;
    tl_ct_grid grid, volume = {sizeof volume,
                               form->size,
                               form->voxel * column_mm,
                               shift_mm,
                               -shift_mm / 2,
                               form->slices,
                               .center_z_mm = is_cone ? shift_mm / 64 : 0,
                               form->lines,
                               .slice_spacing_mm = is_cone ? spacing_mm : 0};
    TL_TRY(tl_geometry_adopt(&scan, &wanted, error));
    TL_TRY(tl_grid_adopt(&grid, &volume, &scan, error));
    return tl_project_problem_make(problem, &scan, &grid, error);
}

static const void *bind(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    const tl_array input = tl_check_bound(&made->arrays, buffers, 0);
    const tl_array output = tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT);
    made->task.volume = made->task.is_adjoint ? output : input;
    made->task.projections = made->task.is_adjoint ? input : output;
    return &made->task;
}

/* Slices, or whole cone-beam scans, differ in size by 16 orders of magnitude. `index` is that of an
 * element of a volume, or of projections. */
static float unit_at(const trial *made, bool is_volume, int64_t index) {
    static const float units[] = {1, 1e-8F, 1e8F, 3e-3F, 5e4F};
    const tl_scene *scene = &made->problem.scene;
    const int64_t slice = is_volume ? index / scene->extents[0] / scene->extents[1]
                                    : index / scene->columns % scene->rows;
    return units[(scene->is_cone ? made->problem.view_count : slice) % TL_COUNT(units)];
}

static tl_status run_direction(tl_checker *checker, trial *made, tl_layout kind, tl_error *error) {
    const tl_scene *scene = &made->problem.scene;
    const int64_t shapes[2][3] = {{scene->extents[2], scene->extents[1], scene->extents[0]},
                                  {made->task.views.count, scene->rows, scene->columns}};
    const bool is_adjoint = made->task.is_adjoint;
    const tl_array *input = &made->arrays.inputs[0], *output = &made->arrays.output;
    tl_exercise *exercise = &made->arrays.exercise;
    tl_status status;
    TL_STEP(tl_check_array(&made->arrays, 0, 3, shapes[is_adjoint], kind, error));
    TL_STEP(tl_check_array(&made->arrays, TL_CHECK_OUTPUT, 3, shapes[!is_adjoint], kind, error));
    TL_STEP(TL_NEW(exercise->units, exercise->output_count, "a check", error));
    for (int64_t i = 0, count = tl_array_count(input); i < count; i++)
        *tl_check_element(input, i) *= unit_at(made, !is_adjoint, i);
    for (int64_t i = 0, count = tl_array_count(output); i < count; i++)
        exercise->units[tl_check_element(output, i) - exercise->output] =
            unit_at(made, is_adjoint, i);
    status = tl_checker_run(checker, exercise, error);
done:
    tl_exercise_free(exercise);
    return status;
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    const int step = form.step ? form.step : 1, first = step / 2;
    trial made = {0};
    tl_status status;
    double *numbers;
    TL_TRY(TL_NEW(numbers, form.views * (int64_t)(1 + TL_CT_VECTOR_VALUES), "a check", error));
    TL_STEP(make_problem(&made.problem, &form, numbers, error));
    made.task.views = (tl_view_range){first, tl_ceil_div(form.views - first, step), step};
    for (int direction = 0; direction < 2; direction++) {
        made.task.is_adjoint = direction;
        made.arrays = (tl_check_arrays){
            {TL_OPERATION_PROJECT, &made.problem, .exact_limit = 1e-4, .bind = bind},
            random,
            .unit = 1};
        tl_exercise *exercise = &made.arrays.exercise;
        snprintf(exercise->description, sizeof exercise->description,
                 "the %s of set-up %d: %d views of %d x %d, size %dx%d, voxel %.3g, aspect %.2g, "
                 "source %.3g, turn %.2g",
                 direction ? "adjoint" : "projection", (int)form.setup, form.views, form.rows,
                 form.columns, form.size, (int)made.problem.grid.lines, form.voxel,
                 form.aspect ? form.aspect : 1, form.source, form.turn_rad);
        TL_STEP(run_direction(checker, &made, (tl_layout)(index % TL_LAYOUTS), error));
    }
done:
    tl_project_problem_free(&made.problem);
    free(numbers);
    return status;
}

const tl_check_suite tl_projector_suite = {TL_COUNT(awkward), run_case};
