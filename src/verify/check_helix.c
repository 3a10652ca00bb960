/* The cases on which the rebinning and the helical back-projection kernels, and their transposes,
 * are checked. */
#include "core/noise.h"
#include "core/sizes.h"
#include "ct/analytic/adjoint/operations.h"
#include "ct/analytic/helix/scan.h"
#include "verify/check_arrays.h"

typedef struct shape {
    bool is_curved;
    int spots, turn_views, rows, columns, slices, size, lines;
    double pitch;   /* the table's travel in a turn, in heights of the beam; its sign is the way */
    double voxel;   /* in columns at the axis */
    double spacing; /* of the slices, in rows at the axis */
    double source;  /* its distance from the axis, in widths of the detector there */
} shape;

static const shape awkward[] = {
    {true, 1, 70, 32, 60, 70, 45, 33, 1, 1.1, 1.3, 1.2},
    {false, 2, 40, 16, 48, 37, 20, 50, -0.6, 0.9, 1, 2},
    {true, 4, 30, 24, 40, 50, 33, 17, 1.5, 0.5, 1.3, 1.1},
    {false, 1, 21, 9, 30, 20, 31, 31, 0.2, 1, 0.4, 3},
    {false, 1, 90, 64, 50, 9, 17, 40, -1.45, 2.5, 9, 0.9},
    {true, 1, 12, 1, 20, 12, 8, 1, 0.8, 1, 1, 2},
    {false, 2, 24, 20, 36, 24, 60, 56, 0, 1, 1, 0.7},
    {true, 1, 18, 150, 1000, 140, 5, 3, 0.9, 1, 1.9, 1.5},
    {true, 2, 36, 40, 64, 1, 40, 40, 1.2, 1.3, 2, 1.5},
    {true, 1, 100, 64, 500, 70, 37, 71, 0.9, 1, 1.3, 1.15},
    {false, 4, 60, 32, 400, 40, 18, 33, -1.5, 0.6, 2.6, 0.9},
    {true, 2, 50, 16, 60, 33, 70, 67, 0.4, 1, 0.8, 9.5},
    {false, 1, 36, 40, 90, 50, 20, 1, 1.3, 0.3, 5, 2},
};

static shape random_shape(uint64_t *random) {
    shape made = {.is_curved = tl_uniform(random) < 0.5};
    made.spots = tl_check_between(random, 1, 4);
    made.turn_views = tl_check_between(random, 16, 90);
    made.rows = tl_check_between(random, 4, 70);
    made.columns = tl_check_between(random, 16, 150);
    made.size = tl_check_between(random, 12, 50);
    made.lines = tl_check_between(random, 12, 50);
    made.slices = tl_check_between(random, 8, 80);
    made.pitch = (0.2 + 1.3 * tl_uniform(random)) * (tl_uniform(random) < 0.5 ? 1 : -1);
    made.voxel = (0.3 + tl_uniform(random)) * made.columns / made.size;
    made.spacing = 0.5 + 3 * tl_uniform(random);
    made.source = 1.1 + 3 * tl_uniform(random);
    made.voxel = tl_uniform(random) < 0.5 ? made.voxel : made.source * made.columns / 560;
    return made;
}

typedef struct trial {
    tl_check_arrays arrays;
    tl_helix_scan *scan;
    int slices;
    tl_helix_task helix;
    tl_unbin_task unbin; /* its first member is the task of rebinning */
    int source, result;  /* which arrays the forward operation reads and writes */
} trial;

static bool is_transposed(const trial *made) {
    return made->source == TL_CHECK_OUTPUT;
}

static const void *bind_helix(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    const tl_helix_problem *problem = exercise->problem;
    made->helix.filtered =
        tl_array_3d(tl_check_bound(&made->arrays, buffers, made->source).data, TL_F32,
                    tl_helix_slots(made->helix.pass), problem->rows, problem->rays.columns);
    made->helix.volume = tl_check_bound(&made->arrays, buffers, made->result);
    return &made->helix;
}

static tl_status check_helix(tl_checker *checker, trial made, int index, tl_error *error) {
    static const float units[] = {1, 1e-8F, 1e8F};
    tl_helix_problem *problem = &made.scan->helix;
    const int64_t samples =
        tl_times3(tl_helix_slots(made.helix.pass), problem->rows, problem->rays.columns);
    tl_status status;
    if (is_transposed(&made)) /* its reference is slower */
        problem->lines = (problem->lines + 3) / 4;
    problem->slices = problem->grid_slices;
    problem->halves = made.helix.pass.halves + index % 2;
    made.arrays.unit = units[index / 2 % TL_COUNT(units)];
    TL_STEP(tl_check_array(&made.arrays, made.source, 1, &samples, TL_PITCHED, error));
    TL_STEP(tl_check_array(&made.arrays, made.result, 3,
                           (int64_t[]){made.slices, problem->lines, problem->size},
                           index % TL_LAYOUTS, error));
    if (made.helix.adds && !is_transposed(&made))
        tl_check_fill(&made.arrays, &made.arrays.output);
    made.arrays.exercise.operation =
        is_transposed(&made) ? TL_OPERATION_HELIX_SPLAT : TL_OPERATION_HELIX;
    made.arrays.exercise.problem = problem;
    made.arrays.exercise.bind = bind_helix;
    status = tl_checker_run(checker, &made.arrays.exercise, error);
done:
    tl_exercise_free(&made.arrays.exercise);
    return status;
}

static const void *bind_rebin(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->unbin.rebin.from = tl_check_bound(&made->arrays, buffers, made->source);
    made->unbin.rebin.to = tl_check_bound(&made->arrays, buffers, made->result);
    return &made->unbin;
}

static tl_status check_rebin(tl_checker *checker, trial made, int index, tl_error *error) {
    const tl_helix_scan *scan = made.scan;
    const tl_view_span views = is_transposed(&made)
                                   ? (tl_view_span){0, (int)scan->geometry.views}
                                   : tl_helix_views_of(scan, made.helix.first_slice, made.slices);
    const int64_t rows = tl_min(scan->geometry.rows, 11);
    tl_status status;
    made.unbin = (tl_unbin_task){{.first_view = views.first, .pass = made.helix.pass},
                                 made.helix.adds && is_transposed(&made)};
    TL_STEP(tl_check_array(&made.arrays, made.source, 3,
                           (int64_t[]){views.end - views.first, rows, scan->geometry.columns},
                           index % TL_LAYOUTS, error));
    TL_STEP(
        tl_check_array(&made.arrays, made.result, 3,
                       (int64_t[]){tl_helix_slots(made.helix.pass), rows, scan->rebin.ray_count},
                       index / 2 % TL_LAYOUTS, error));
    if (made.unbin.adds)
        tl_check_fill(&made.arrays, &made.arrays.output);
    made.arrays.exercise.operation = is_transposed(&made) ? TL_OPERATION_UNBIN : TL_OPERATION_REBIN;
    made.arrays.exercise.problem = &scan->rebin;
    made.arrays.exercise.bind = bind_rebin;
    status = tl_checker_run(checker, &made.arrays.exercise, error);
done:
    tl_exercise_free(&made.arrays.exercise);
    return status;
}

/* The angles and the table waver, and some scans end within the volume. `numbers` has room for the
 * views' angles, heights and shifts. */
static tl_status describe(tl_helix_scan *scan, const shape *form, int views, uint64_t *random,
                          double *numbers, tl_error *error) {
    const double pitch_mm = 0.3, magnification = 1.7, column_mm = pitch_mm / magnification;
    const double width_mm = form->columns * column_mm, sense = tl_noise((*random)++) < 0 ? -1 : 1;
    double *heights = numbers + views, *shifts = heights + views;
    tl_ct_geometry geometry = {sizeof geometry,
                               TL_BEAM_CONE,
                               form->is_curved ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT,
                               views,
                               form->rows,
                               form->columns,
                               numbers,
                               pitch_mm,
                               .center_column =
                                   (form->columns - 1) * (0.5 + 0.05 * tl_noise((*random)++)),
                               form->source * width_mm,
                               form->source * width_mm * magnification,
                               .center_row = (form->rows - 1) * (0.5 + 0.1 * tl_noise((*random)++)),
                               .heights_mm = heights,
                               shifts};
    for (int64_t view = 0; view < views; view++) {
        const double step = 1.0 / form->turn_views / form->spots;
        const double turns = ((double)view - views / 2.0 + 0.3 * tl_noise((*random)++)) * step;
        const int64_t spot = view % form->spots;
        numbers[view] = sense * 2 * M_PI * turns;
        heights[view] =
            (form->pitch * turns + 0.01 * tl_noise((*random)++)) * form->rows * column_mm;
        shifts[3 * view] = spot % 2 ? 0.7 * column_mm : 0;
        shifts[3 * view + 1] = spot > 1 ? -0.01 * geometry.source_axis_mm : 0;
        shifts[3 * view + 2] = spot > 1 ? -0.7 * column_mm : 0;
    }
    const tl_ct_grid grid = {sizeof grid,
                             form->size,
                             form->voxel * column_mm,
                             0.3 * width_mm * tl_noise((*random)++),
                             .slices = form->slices,
                             .center_z_mm = 0.2 * column_mm,
                             form->lines,
                             .slice_spacing_mm = form->spacing * column_mm};
    return tl_helix_scan_make(scan, &geometry, &grid, error);
}

/* Some cases add the last pass to a slab from the middle. */
static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    const double beams = form.slices * form.spacing / form.rows;
    const double turns =
        fmin(1.3 + (index % 2 ? 0.7 : 1.1) * beams / fmax(fabs(form.pitch), 0.2), 16);
    const int views = (int)(turns * form.turn_views * form.spots);
    tl_helix_scan scan = {0};
    tl_helix_steps steps = {0};
    trial made = {
        {{.exact_limit = 1e-4 * fmax(1, form.columns / 512.0)}, .random = ~random, .unit = 1},
        .scan = &scan};
    tl_status status;
    double *numbers;
    snprintf(made.arrays.exercise.description, sizeof made.arrays.exercise.description,
             "%s helix of pitch %.2f with %d spots, %d views x %d rows x %d columns, %d slices of "
             "%d x %d, voxel %.2f columns by %.2f rows, source at %.2f widths",
             form.is_curved ? "curved" : "flat", form.pitch, form.spots, views, form.rows,
             form.columns, form.slices, form.size, form.lines, form.voxel, form.spacing,
             form.source);
    TL_TRY(TL_NEW(numbers, views * (2 + TL_CT_SPOT_VALUES), "a check", error));
    TL_STEP(describe(&scan, &form, views, &random, numbers, error));
    TL_STEP(tl_helix_design_rays(&steps, &scan, error));
    const int directions = tl_helix_directions(&scan.helix);
    made.helix.adds = index % 3 == 1;
    made.helix.first_slice = made.helix.adds ? form.slices / 3 : 0;
    made.slices = form.slices - made.helix.first_slice - made.helix.first_slice / 2;
    made.helix.pass = tl_helix_pass_of(
        &scan, made.helix.adds ? (scan.helix.half_turn - 1) / directions * directions : 0,
        made.helix.first_slice, made.slices);
    for (int transposes = 0; transposes < 2; transposes++) {
        made.source = transposes ? TL_CHECK_OUTPUT : 0;
        made.result = transposes ? 0 : TL_CHECK_OUTPUT;
        TL_STEP(check_helix(checker, made, index, error));
        TL_STEP(check_rebin(checker, made, index, error));
    }
done:
    tl_helix_steps_free(&steps);
    tl_helix_scan_free(&scan);
    free(numbers);
    return status;
}

const tl_check_suite tl_helix_suite = {TL_COUNT(awkward), run_case};
