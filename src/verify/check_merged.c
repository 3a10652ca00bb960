/* The cases on which the hierarchical kernels are checked. The reference is slow, so a case has
 * either few voxels or a short arc of views. */
#include "core/noise.h"
#include "ct/analytic/fdk/geometry.h"
#include "ct/analytic/hierarchical/design.h"
#include "ct/geometry/geometry.h"
#include "verify/check_arrays.h"

typedef enum spacing { EVEN, UNEVEN, WITH_JUMPS } spacing;

typedef struct shape {
    bool is_fan, is_curved;
    spacing spacing;
    double arc_rad;
    int views, rows, columns, slices, lines, size;
    double voxel;  /* in columns at the axis */
    double source; /* its distance from the axis, in voxels */
    double shift;  /* of the volume's middle along every axis, in voxels */
} shape;

static const shape awkward[] = {
    {false, false, EVEN, 0.1, 37, 90, 100, 70, 20, 70, 1, 200, 0},
    {false, true, UNEVEN, -0.15, 20, 150, 90, 140, 67, 9, 1.1, 150, 3},
    {false, false, EVEN, 4.5, 330, 12, 80, 3, 7, 66, 1.4, 300, 0},
    {false, false, WITH_JUMPS, 0.05, 9, 420, 300, 66, 17, 30, 1, 500, 110},
    {false, false, EVEN, -0.03, 12, 40, 50, 2, 130, 135, 1, 400, 0},
    {false, true, EVEN, 7, 50, 30, 21, 65, 5, 3, 0.3, 90, -4},
    {false, false, EVEN, 0, 1, 1, 1, 1, 1, 1, 1, 30, 0},
    {false, false, UNEVEN, 0.02, 15, 200, 180, 64, 64, 64, 1.4, 2000, -20},
    {true, false, EVEN, 0.2, 45, 1, 160, 1, 131, 70, 1, 250, 0},
    {true, true, UNEVEN, -5, 400, 2, 60, 2, 9, 65, 1.2, 160, 2},
    {true, false, WITH_JUMPS, 0.3, 30, 7, 90, 7, 33, 67, 0.6, 900, 50},
    {true, false, EVEN, 1, 20, 70, 17, 70, 4, 6, 1, 40, 0},
};

static shape random_shape(uint64_t *random) {
    shape made = {.is_fan = tl_uniform(random) < 0.3};
    made.is_curved = tl_uniform(random) < 0.4;
    made.spacing = (spacing)(2 * tl_uniform(random));
    made.arc_rad = 0.3 * (tl_uniform(random) - 0.5);
    made.views = tl_check_between(random, 4, 40);
    made.columns = tl_check_between(random, 30, 150);
    made.slices = tl_check_between(random, 1, made.is_fan ? 9 : 90);
    made.rows = made.is_fan ? made.slices : tl_check_between(random, 30, 120);
    made.lines = tl_check_between(random, 8, 80);
    made.size = tl_check_between(random, 8, 80);
    made.voxel = 0.5 + 0.9 * tl_uniform(random);
    made.source = 300 + 600 * tl_uniform(random);
    made.shift = 10 * tl_uniform(random);
    return made;
}

typedef struct trial {
    tl_check_arrays arrays;
    tl_cone_scan scan; /* a fan beam has only its problem */
    tl_merge_design design;
    tl_cone_task cone;
    tl_backproject_task fan;
} trial;

static const void *bind(tl_exercise *exercise, const tl_buffers *buffers) {
    trial *made = (trial *)exercise;
    made->fan.filtered = made->cone.filtered = tl_check_bound(&made->arrays, buffers, 0);
    made->fan.volume = made->cone.volume = tl_check_bound(&made->arrays, buffers, TL_CHECK_OUTPUT);
    return made->scan.cone.views ? (const void *)&made->cone : &made->fan;
}

static tl_status describe(trial *made, const shape *form, double *angles_rad, tl_error *error) {
    const double pitch_mm = 0.3, magnification = 1.7,
                 voxel_mm = form->voxel * pitch_mm / magnification;
    const double first_rad = 2 * M_PI * tl_uniform(&made->arrays.random);
    for (int view = 0; view < form->views; view++) {
        const double jitter = form->spacing == UNEVEN ? tl_uniform(&made->arrays.random) : 0;
        const int jumps = form->spacing == WITH_JUMPS ? 3 * view / form->views : 0;
        angles_rad[view] =
            first_rad + form->arc_rad * (view + jitter) / form->views + 0.15 * (jumps % 2);
    }
    tl_ct_geometry geometry = {sizeof geometry,
                               form->is_fan ? TL_BEAM_FAN : TL_BEAM_CONE,
                               form->is_curved ? TL_DETECTOR_CURVED : TL_DETECTOR_FLAT,
                               form->views,
                               form->rows,
                               form->columns,
                               angles_rad,
                               pitch_mm,
                               pitch_mm * 1.03,
                               (form->columns - 1) * 0.48,
                               form->source * voxel_mm,
                               form->source * voxel_mm * magnification,
                               .center_row = form->is_fan ? 0 : (form->rows - 1) * 0.53};
    tl_ct_grid grid = {sizeof grid,
                       form->size,
                       voxel_mm,
                       form->shift * voxel_mm,
                       -0.5 * form->shift * voxel_mm,
                       .lines = form->lines};
    if (form->is_fan) {
        tl_backproject_problem fan;
        TL_TRY(tl_ct_complete(&geometry, &grid, error));
        const tl_status status =
            tl_backproject_problem_make(&fan, &geometry, &grid, form->slices, error);
        made->scan.cone = tl_fan_as_cone(&fan);
        return status;
    }
    grid.slices = form->slices;
    grid.center_z_mm = form->shift * voxel_mm;
    TL_TRY(tl_cone_scan_make(&made->scan, &geometry, &grid, error));
    made->scan.cone.plane.slices = form->slices;
    made->scan.cone.task_views = form->views;
    return tl_cone_scan_use(&made->scan, TL_FBP_HIERARCHICAL, error);
}

/* Some cases add later views to a slab from the middle, and fill only part of their plan. */
static tl_status check(tl_checker *checker, trial *made, const shape *form, int index,
                       tl_error *error) {
    static const float units[] = {1, 1e-8F, 1e8F};
    tl_cone_problem *problem = &made->scan.cone;
    const bool is_part = index % 3 == 1;
    const int first_slice = is_part && !form->is_fan ? form->slices / 3 : 0;
    const int slices = form->slices - first_slice - first_slice / 2;
    tl_rows rows = {0, slices};
    if (!form->is_fan) {
        rows = tl_rows_of_slab(&made->scan, first_slice, slices).upright;
        problem->rows = tl_most_rows(&made->scan, form->slices).upright.count;
    }
    made->cone = (tl_cone_task){
        .first_view = is_part ? form->views / 3 : 0, rows.first, first_slice, .adds = is_part};
    made->fan = (tl_backproject_task){.first_view = made->cone.first_view, .adds = is_part};
    made->arrays.unit = units[index / 2 % TL_COUNT(units)];
    TL_TRY(tl_merge_design_make(&made->design, problem, error));
    problem->plane.merging = &made->design;
    const int64_t samples[] = {form->views - made->cone.first_view, rows.count,
                               problem->plane.columns};
    TL_TRY(tl_check_array(&made->arrays, 0, 3, samples, index % TL_LAYOUTS, error));
    TL_TRY(tl_check_array(&made->arrays, TL_CHECK_OUTPUT, 3,
                          (int64_t[]){slices, form->lines, form->size}, index / 3 % TL_LAYOUTS,
                          error));
    if (is_part)
        tl_check_fill(&made->arrays, &made->arrays.output);
    tl_exercise *exercise = &made->arrays.exercise;
    exercise->operation = form->is_fan ? TL_OPERATION_MERGED_FAN : TL_OPERATION_MERGED_CONE;
    exercise->problem = form->is_fan ? (const void *)&problem->plane : problem;
    exercise->bind = bind;
    return tl_checker_run(checker, exercise, error);
}

static tl_status run_case(tl_checker *checker, int index, uint64_t random, tl_error *error) {
    const shape form = index < TL_COUNT(awkward) ? awkward[index] : random_shape(&random);
    trial made = {.arrays = {{.exact_limit = 1e-4}, .random = ~random}};
    tl_status status;
    double *angles_rad;
    snprintf(made.arrays.exercise.description, sizeof made.arrays.exercise.description,
             "%s %s, %d views over %.2f radians x %d rows x %d columns, %d slices of %dx%d, voxel "
             "%.2f columns, source at %.0f voxels",
             form.is_curved ? "curved" : "flat", form.is_fan ? "fan" : "cone", form.views,
             form.arc_rad, form.rows, form.columns, form.slices, form.size, form.lines, form.voxel,
             form.source);
    TL_TRY(TL_NEW(angles_rad, form.views, "a check", error));
    TL_STEP(describe(&made, &form, angles_rad, error));
    status = check(checker, &made, &form, index, error);
done:
    tl_exercise_free(&made.arrays.exercise);
    tl_merge_design_free(&made.design);
    tl_backproject_problem_free(&made.scan.cone.plane);
    tl_cone_scan_free(&made.scan);
    free(angles_rad);
    return status;
}

const tl_check_suite tl_merged_suite = {TL_COUNT(awkward), run_case};
