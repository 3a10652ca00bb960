/* The cases on which the cone-beam back-projection and resampling kernels are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ct/analytic/fdk/geometry.h"
#include "verify/check_arrays.h"

/* Random angles; even steps either way round; or random ones with a source that wanders. */
typedef enum orbit { RANDOM, EVEN, EVEN_BACK, WANDERING, ORBITS } orbit;

typedef struct shape {
    orbit orbit;
    bool is_curved;
    int views, rows, columns, slices, size;
    double voxel;  /* in columns at the axis */
    double source; /* its distance from the axis, in widths of the detector there */
    double shift;  /* of the volume's middle, likewise */
    int lines;     /* 0 for a square */
    double aspect; /* the slice spacing in voxels; 0 for cubes */
} shape;

static const shape awkward[] = {
    {RANDOM, false, 13, 40, 48, 37, 45, 1, 2.5, 0, 0, 0},
    {EVEN, false, 12, 50, 64, 70, 33, 1, 2, 0, 0, 0},
    {EVEN_BACK, true, 8, 33, 70, 31, 50, 1.1, 1.5, 0, 0, 0},
    {WANDERING, false, 21, 64, 60, 65, 20, 0.9, 3, 0.1, 0, 0},
    {RANDOM, true, 1, 8, 8, 66, 9, 0.1, 2, 0, 0, 0},
    {EVEN, false, 192, 20, 24, 17, 17, 1, 3, 0, 0, 0},
    {RANDOM, false, 6, 1, 90, 1, 70, 1, 2, 0, 0, 0},
    {RANDOM, false, 7, 150, 120, 40, 18, 3.3, 3, 0, 0, 0},
    {EVEN, true, 4, 60, 60, 25, 64, 1, 0.6, 0, 0, 0},
    {RANDOM, false, 9, 30, 50, 20, 56, 1, 0.55, 0, 0, 0},
    {RANDOM, false, 5, 1000, 1024, 1000, 5, 1, 3, 0.3, 0, 0},
    {WANDERING, false, 10, 30, 40, 100, 40, 1, 1.2, 0.9, 0, 0},
    {EVEN, false, 40, 90, 1, 80, 8, 0.1, 40, 0, 0, 0},
    {RANDOM, false, 5, 200, 200, 130, 48, 1.45, 1.3, 0, 0, 0},
    {RANDOM, false, 61, 150, 120, 100, 40, 1, 1.15, 0.18, 0, 0},
    {EVEN, false, 40, 70, 100, 130, 60, 1.2, 2, 0, 0, 0},
    {EVEN, false, 12, 50, 80, 45, 71, 1, 2, 0, 18, 0},
    {EVEN_BACK, true, 8, 40, 300, 70, 9, 1, 1.5, 0, 275, 0.5},
    {RANDOM, false, 9, 90, 60, 40, 37, 1, 3, 0.1, 52, 2},
    {EVEN, true, 16, 120, 50, 11, 33, 1, 2, 0, 0, 10},
    {EVEN, false, 8, 30, 50, 90, 40, 1, 2, 0, 0, 0.3},
    {WANDERING, false, 7, 60, 40, 33, 40, 0.8, 0.6, 0, 1, 1.7},
};

static shape random_shape(uint64_t *random) {
    shape made = {.orbit = (orbit)(ORBITS * tl_uniform(random))};
    made.is_curved = made.orbit != WANDERING && tl_uniform(random) < 0.4;
    made.views = tl_check_between(random, 1, 5) * (made.orbit == RANDOM ? 5 : 4);
    made.rows = tl_check_between(random, 16, 120);
    made.columns = tl_check_between(random, 16, 150);
    made.size = tl_check_between(random, 24, 50);
    made.voxel = (0.3 + tl_uniform(random)) * made.columns / made.size;
    made.slices = 8 + (int)(made.rows / made.voxel * (0.5 + tl_uniform(random)));
    made.source = 1.5 + 4 * tl_uniform(random);
    made.shift = made.orbit == RANDOM ? 0.2 * tl_uniform(random) : 0;
    made.lines = tl_uniform(random) < 0.6 ? made.size : tl_check_between(random, 12, 50);
    made.aspect = tl_uniform(random) < 0.6 ? 1 : 0.4 + 2 * tl_uniform(random);
    return made;
}

typedef struct trial {
    tl_check_arrays arrays;
    tl_cone_scan *scan;
    tl_cone_task cone;
    tl_resample_task resample;
} trial;

static const void *bind_cone(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    const tl_array parts = tl_check_bound(&made->arrays, buffers, 0);
    made->cone.filtered = tl_array_entry(&parts, 0);
    made->cone.part_stride = parts.strides[0];
    made->cone.volume = tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT);
    return &made->cone;
}

/* Some cases add later views to a slab from the middle, and fill only part of their plan. */
static tl_status check_cone(tl_checker *checker, trial made, int index, tl_error *error) {
    static const float units[] = {1, 1e-8F, 1e8F};
    tl_cone_problem *problem = &made.scan->cone;
    const tl_ct_grid *grid = &problem->plane.grid;
    const bool is_part = index % 3 == 1;
    const int parts = tl_cone_parts(problem), views = problem->plane.views / parts;
    const int first_slice = is_part ? (int)grid->slices / 3 : 0;
    const int64_t slices = grid->slices - first_slice - first_slice / 2;
    const tl_rows rows = tl_rows_of_slab(made.scan, first_slice, slices).upright;
    made.cone = (tl_cone_task){
        .first_view = is_part ? views / 3 : 0, rows.first, first_slice, .adds = is_part};
    problem->plane.slices = (int)grid->slices;
    problem->rows = tl_most_rows(made.scan, grid->slices).upright.count;
    problem->task_views = (int)tl_round_up(problem->plane.views, 4);
    const int64_t samples[] = {parts, views - made.cone.first_view, rows.count,
                               problem->plane.columns};
    tl_status status;
    made.arrays.unit = units[index / 2 % TL_COUNT(units)];
    TL_STEP(tl_check_array(&made.arrays, 0, 4, samples, index % TL_LAYOUTS, error));
    TL_STEP(tl_check_array(&made.arrays, TL_CHECK_OUTPUT, 3,
                           (int64_t[]){slices, grid->lines, grid->size}, index / 3 % TL_LAYOUTS,
                           error));
    if (made.cone.adds)
        tl_check_fill(&made.arrays, &made.arrays.output);
    made.arrays.exercise.operation = TL_OPERATION_CONE;
    made.arrays.exercise.problem = problem;
    made.arrays.exercise.bind = bind_cone;
    status = tl_checker_run(checker, &made.arrays.exercise, error);
done:
    tl_exercise_free(&made.arrays.exercise);
    return status;
}

static const void *bind_resample(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->resample.from = tl_check_bound(&made->arrays, buffers, 0);
    made->resample.to = tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT);
    return &made->resample;
}

/* The last views, for the lower half of the slices. */
static tl_status check_resample(tl_checker *checker, trial made, int index, tl_error *error) {
    const tl_resample_problem *problem = &made.scan->resample;
    const int64_t slices = made.scan->cone.plane.grid.slices,
                  views = tl_min(problem->real.views, 2);
    const tl_slab_rows rows = tl_rows_of_slab(made.scan, slices / 2, slices - slices / 2);
    made.resample = (tl_resample_task){
        .first_view = (int)(problem->real.views - views), rows.real.first, rows.upright.first};
    tl_status status;
    TL_STEP(tl_check_array(&made.arrays, 0, 3,
                           (int64_t[]){views, rows.real.count, problem->real.columns},
                           index % TL_LAYOUTS, error));
    TL_STEP(tl_check_array(&made.arrays, TL_CHECK_OUTPUT, 3,
                           (int64_t[]){views, rows.upright.count, problem->upright.columns},
                           index % TL_LAYOUTS, error));
    made.arrays.exercise.operation = TL_OPERATION_RESAMPLE;
    made.arrays.exercise.problem = problem;
    made.arrays.exercise.bind = bind_resample;
    status = tl_checker_run(checker, &made.arrays.exercise, error);
done:
    tl_exercise_free(&made.arrays.exercise);
    return status;
}

/* `numbers` has room for the angles and the vectors. */
static tl_status describe(tl_cone_scan *scan, const shape *form, uint64_t *random, double *numbers,
                          tl_error *error) {
    const double pitch_mm = 0.3, magnification = 1.7, column_mm = pitch_mm / magnification;
    const double width_mm = form->columns * column_mm;
    tl_ct_geometry geometry = {sizeof geometry,
                               TL_BEAM_CONE,
                               form->is_curved ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT,
                               form->views,
                               form->rows,
                               form->columns,
                               numbers,
                               pitch_mm,
                               pitch_mm * (1 + 0.1 * tl_noise((*random)++)),
                               .center_column =
                                   (form->columns - 1) * (0.5 + 0.05 * tl_noise((*random)++)),
                               form->source * width_mm,
                               form->source * width_mm * magnification,
                               .center_row = (form->rows - 1) * (0.5 + 0.2 * tl_noise((*random)++)),
                               .yaw_rad = form->is_curved ? 0 : 0.02,
                               .tilt_rad = form->is_curved ? 0 : -0.1,
                               .lean_rad = 0.03};
    for (int view = 0; view < form->views; view++)
        numbers[view] = 2 * M_PI *
                        (form->orbit == EVEN        ? view + 0.3
                         : form->orbit == EVEN_BACK ? -view
                                                    : form->views * tl_uniform(random)) /
                        form->views;
    if (form->orbit == WANDERING) {
        double *vectors = numbers + form->views;
        TL_TRY(tl_ct_get_vectors(&geometry, vectors, error));
        for (int i = 0; i < form->views * TL_CT_VECTOR_VALUES; i++)
            vectors[i] += i % TL_CT_VECTOR_VALUES < 6 ? column_mm * tl_noise((*random)++) : 0;
        geometry.vectors = vectors;
    }
    const tl_ct_grid grid = {sizeof grid,
                             form->size,
                             form->voxel * column_mm,
                             form->shift * width_mm,
                             -0.5 * form->shift * width_mm,
                             form->slices,
                             .center_z_mm = 0.2 * form->voxel * column_mm,
                             form->lines,
                             .slice_spacing_mm = form->aspect * form->voxel * column_mm};
    return tl_cone_scan_make(scan, &geometry, &grid, error);
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    tl_cone_scan scan = {0};
    trial made = {
        {{.exact_limit = 1e-4 * fmax(1, form.columns / 1024.0)}, .random = ~random, .unit = 1},
        .scan = &scan};
    tl_status status;
    double *numbers;
    snprintf(made.arrays.exercise.description, sizeof made.arrays.exercise.description,
             "%s cone, orbit %d, %d views x %d rows x %d columns, %d slices of %dx%d, voxel %.2f "
             "columns, aspect %.2g, source at %.2f widths",
             form.is_curved ? "curved" : "flat", (int)form.orbit, form.views, form.rows,
             form.columns, form.slices, form.size, form.lines ? form.lines : form.size, form.voxel,
             form.aspect ? form.aspect : 1, form.source);
    TL_TRY(TL_NEW(numbers, form.views * (1 + TL_CT_VECTOR_VALUES), "a check", error));
    TL_STEP(describe(&scan, &form, &random, numbers, error));
    TL_STEP(check_cone(checker, made, index, error));
    status = check_resample(checker, made, index, error);
done:
    tl_cone_scan_free(&scan);
    free(numbers);
    return status;
}

const tl_check_suite tl_cone_suite = {TL_COUNT(awkward), run_case};
