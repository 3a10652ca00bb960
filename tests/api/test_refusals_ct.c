/* Any allocation in the life of a CT plan may fail: that gives a message, and nothing is kept. */
#include "refusals.h"
#include "solver_support.h"

enum { ROWS = 4 };
static const tl_ellipsoid parts[] = {{0.02, {1, 0, 0}, {11, 9, INFINITY}, 0.3},
                                     {0.05, {5, 2, 1}, {3, 3, 3}, 0}};

static problem scan;
static tl_array volume, integrals;
static tl_fbp_options analytic;

static int forget(void **state) {
    (void)state;
    free(scan.samples.projections.data);
    free(volume.data);
    free(integrals.data);
    return 0;
}

static void set_scan(tl_beam beam, int rows) {
    forget(NULL);
    describe(&scan, beam, rows, 1);
    expose(&scan, parts, 2);
    volume = new_volume(&scan);
    integrals = noise_array(VIEWS, rows, COLUMNS);
    analytic = tl_fbp_options_default();
}

static tl_status fbp_life(const tl_context *watched, const choice *kernel) {
    tl_fbp *plan;
    analytic.planner = &kernel->planner;
    TL_TRY(tl_fbp_create(watched, &scan.geometry, NULL, &analytic, &plan, &error));
    plan_is_made();
    const tl_status status = tl_fbp_run(plan, &scan.samples, &volume, NULL, &error);
    tl_fbp_destroy(plan);
    return status;
}

static void fbp(void **state) {
    (void)state;
    set_scan(TL_BEAM_PARALLEL, ROWS);
    refuse_with_each_kernel(fbp_life, "backproject");
    set_scan(TL_BEAM_FAN, ROWS);
    scan.geometry.center_column = 5; /* an offset detector is widened */
    refuse_on_each_side(fbp_life);
}

static void fourier(void **state) {
    (void)state;
    set_scan(TL_BEAM_PARALLEL, ROWS);
    analytic.method = TL_FBP_FOURIER;
    refuse_each(fbp_life, 0);
}

static tl_status fdk_life(const tl_context *watched, const choice *kernel) {
    tl_fdk *plan;
    int64_t first_row, rows;
    analytic.planner = &kernel->planner;
    TL_TRY(tl_fdk_get_rows(&scan.geometry, NULL, 0, 1, &first_row, &rows, &error));
    TL_TRY(tl_fdk_create(watched, &scan.geometry, NULL, &analytic, &plan, &error));
    plan_is_made();
    const tl_status status = tl_fdk_run(plan, &scan.samples, 0, &volume, 0, NULL, &error);
    tl_fdk_destroy(plan);
    return status;
}

static void fdk(void **state) {
    (void)state;
    static double vectors[VIEWS * TL_CT_VECTOR_VALUES];
    set_scan(TL_BEAM_CONE, ROWS);
    refuse_with_each_kernel(fdk_life, "cone");
    scan.geometry.lean_rad = 0.02;
    refuse_on_each_side(fdk_life);
    MUST(tl_ct_get_vectors(&scan.geometry, vectors, &error));
    scan.geometry.vectors = vectors;
    refuse_on_each_side(fdk_life);
}

static tl_status adjoint_life(const tl_context *watched, const choice *kernel) {
    tl_fbp_adjoint *plan;
    analytic.planner = &kernel->planner;
    TL_TRY(tl_fbp_adjoint_create(watched, &scan.geometry, NULL, &analytic, &plan, &error));
    plan_is_made();
    const tl_status status = tl_fbp_adjoint_run(plan, &volume, &integrals, NULL, &error);
    tl_fbp_adjoint_destroy(plan);
    return status;
}

static tl_status projector_life(const tl_context *watched, const choice *kernel) {
    tl_projector *plan;
    tl_status status;
    TL_TRY(tl_projector_create(watched, &scan.geometry, NULL, &kernel->options, &plan, &error));
    plan_is_made();
    TL_STEP(tl_projector_adjoint(plan, &scan.samples.projections, NULL, &volume, NULL, &error));
    TL_STEP(tl_projector_forward(plan, &volume, NULL, &integrals, NULL, &error));
done:
    tl_projector_destroy(plan);
    return status;
}

static tl_status slicer_life(const tl_context *watched, const choice *kernel) {
    tl_slicer *plan;
    tl_ct_grid grid = tl_ct_grid_default();
    grid.slice_thickness_mm = 3 * scan.geometry.pitch_mm;
    TL_TRY(tl_slicer_create(watched, &scan.geometry, &grid, &kernel->options, &plan, &error));
    plan_is_made();
    const tl_status status =
        tl_slicer_run(plan, &scan.samples.projections, 0, &integrals, 0, NULL, &error);
    tl_slicer_destroy(plan);
    return status;
}

static void projector_and_adjoint(void **state) {
    (void)state;
    for (tl_beam beam = TL_BEAM_PARALLEL; beam <= TL_BEAM_CONE; beam++) {
        set_scan(beam, 2);
        refuse_with_each_kernel(projector_life, "project");
        refuse_on_each_side(adjoint_life);
        if (beam != TL_BEAM_CONE)
            refuse_on_each_side(slicer_life);
    }
}

static tl_status solver_life(const tl_context *watched, const choice *kernel) {
    tl_solver *plan;
    tl_solver_needs needs = tl_solver_needs_default();
    scan.options.planner = &kernel->planner;
    scan.settings.iterations = 1;
    TL_TRY(tl_solver_get_needs(watched, &scan.geometry, NULL, &scan.options, &needs, &error));
    TL_TRY(tl_solver_create(watched, &scan.geometry, NULL, &scan.options, &plan, &error));
    plan_is_made();
    const tl_status status =
        tl_solver_run(plan, &scan.samples, 0, &volume, &scan.settings, NULL, &error);
    tl_solver_destroy(plan);
    return status;
}

static void solvers(void **state) {
    (void)state;
    for (tl_beam beam = TL_BEAM_FAN; beam <= TL_BEAM_CONE; beam++)
        for (int method = 0; method < METHODS; method++) {
            set_scan(beam, 2);
            scan.options.method = (tl_solver_method)method;
            refuse_on_each_side(solver_life);
        }
}

static tl_status correction_life(const tl_context *watched, const choice *kernel) {
    static float levels[2 * ROWS * COLUMNS];
    double positions[VIEWS];
    for (int i = 0; i < 2 * ROWS * COLUMNS; i++)
        levels[i] = 2;
    for (int view = 0; view < VIEWS; view++)
        positions[view] = (double)view / VIEWS;
    scan.samples.flat = tl_array_3d(levels, TL_F32, 2, ROWS, COLUMNS);
    tl_correction_options options = tl_correction_options_default();
    options.planner = &kernel->planner;
    options.flat_series = 2, options.flat_positions = positions;
    options.zingers = options.rings = 1;
    options.delta_beta = 100, options.energy_kev = 20, options.distance_mm = 100;
    tl_correction *plan;
    TL_TRY(tl_correction_create(watched, &scan.geometry, &options, &plan, &error));
    plan_is_made();
    const tl_status status = tl_correction_run(plan, &scan.samples, 0, &integrals, 0, NULL, &error);
    tl_correction_destroy(plan);
    return status;
}

static void corrections(void **state) {
    (void)state;
    set_scan(TL_BEAM_PARALLEL, ROWS);
    refuse_on_each_side(correction_life);
}

static tl_status axis_life(const tl_context *watched, const choice *kernel) {
    (void)watched, (void)kernel;
    tl_ct_axis center = tl_ct_axis_default();
    tl_ct_coverage coverage = tl_ct_coverage_default();
    TL_TRY(tl_phantom_draw(parts, 2, &scan.geometry, NULL, 0, &volume, &error));
    TL_TRY(tl_phantom_project(parts, 2, &scan.geometry, 0, &integrals, &error));
    TL_TRY(tl_ct_line_integrals(&scan.samples, &integrals, NULL, &error));
    TL_TRY(tl_ct_get_coverage(&scan.geometry, &coverage, &error));
    return tl_ct_find_axis(&scan.geometry, &scan.samples, NULL, &center, NULL, &error);
}

static void axis_finding(void **state) {
    (void)state;
    for (tl_beam beam = TL_BEAM_PARALLEL; beam <= TL_BEAM_CONE; beam++) {
        set_scan(beam, beam == TL_BEAM_CONE ? 16 : 2);
        refuse_each(axis_life, 0);
    }
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    ledger_watch_heap();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fbp),         cmocka_unit_test(fourier),
        cmocka_unit_test(fdk),         cmocka_unit_test(projector_and_adjoint),
        cmocka_unit_test(solvers),     cmocka_unit_test(corrections),
        cmocka_unit_test(axis_finding)};
    return cmocka_run_group_tests(tests, NULL, forget);
}
