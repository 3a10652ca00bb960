/* The solvers against phantoms and against each other, and the promises of their plans. */
#include "solver_support.h"

#define EACH_METHOD(made) \
    for ((made).options.method = 0; (int)(made).options.method < METHODS; (made).options.method++)

static const tl_ellipsoid rod = {MU, {0, 0, 0}, {12, 12, INFINITY}, 0};
static const tl_ellipsoid lumps[] = {{MU, {0, 0, 0}, {12, 10, 4}, 0.3},
                                     {MU, {5, -3, 1}, {3, 3, 2}, 0}};

static void methods_agree_at_any_scale(void **state) {
    (void)state;
    const double units[] = {1, 1e-4, 1e3}, levels[] = {MU, 1e8, 1e-8};
    for (int i = 0; i < 3; i++) {
        const double radius = 12 * units[i];
        problem made;
        describe(&made, i == 1 ? TL_BEAM_PARALLEL : TL_BEAM_FAN, 1, units[i]);
        expose(&made, &(tl_ellipsoid){levels[i], {0, 0, 0}, {radius, radius, INFINITY}, 0}, 1);
        EACH_METHOD(made)
        for (made.options.start = 0; made.options.start <= TL_START_FBP; made.options.start++) {
            const tl_array volume = solve(&made);
            assert_near(mean_within(&volume, 0, 8) / levels[i], 1, 0.02);
            assert_true(made.report.residual_norm < 0.05 * made.report.data_norm);
            free(volume.data);
        }
        free(made.samples.projections.data);
    }
}

static void a_ball_comes_out_in_cone_beam(void **state) {
    (void)state;
    problem made;
    describe(&made, TL_BEAM_CONE, 20, 1);
    expose(&made, &(tl_ellipsoid){MU, {0, 0, 0}, {9, 9, 9}, 0}, 1);
    EACH_METHOD(made) {
        const tl_array volume = solve(&made);
        for (int slice = 6; slice < 14; slice++)
            assert_near(mean_within(&volume, slice, 5) / MU, 1, 0.02);
        free(volume.data);
    }
    free(made.samples.projections.data);
}

/* The volume is as tall as the detector's view of the axis, and then a slab off the mid-plane. */
static void a_long_object_has_right_ends(void **state) {
    (void)state;
    problem made;
    describe(&made, TL_BEAM_CONE, 14, 1);
    expose(&made, &rod, 1);
    for (int is_slab = 0; is_slab < 2; is_slab++) {
        made.grid.slices = is_slab ? 2 : 14;
        made.grid.center_z_mm = is_slab ? 3 : 0;
        EACH_METHOD(made) {
            const tl_array volume = solve(&made);
            assert_near(mean_within(&volume, 0, 9) / MU, 1, 0.03);
            assert_near(mean_within(&volume, made.grid.slices - 1, 9) / MU, 1, 0.03);
            free(volume.data);
        }
    }
    free(made.samples.projections.data);
}

static void a_region_is_part_of_the_whole(void **state) {
    (void)state;
    for (tl_beam beam = 0; beam <= TL_BEAM_CONE; beam++) {
        problem made;
        describe(&made, beam, 6, 1);
        expose(&made, lumps, 2);
        made.options.method = TL_SOLVER_SART;
        const tl_array whole = solve(&made);
        made.grid = (tl_ct_grid){sizeof made.grid, 8, 0, 5, .center_y_mm = -3};
        const tl_array region = solve(&made), cut = noise_array(6, 8, 8);
        const tl_array lines = tl_array_range(&whole, 1, 15, 8);
        MUST(tl_array_copy(&cut, (tl_array[]){tl_array_range(&lines, 2, 17, 8)}, &error));
        assert_true(difference(&region, &cut) < 0.01);
        void *const owned[] = {whole.data, region.data, cut.data, made.samples.projections.data};
        for (int i = 0; i < 4; i++)
            free(owned[i]);
    }
}

/* Row 0 is empty, row 2 has a NaN, and row 3 overflows. The others are the same alone. */
static void slices_are_problems_of_their_own(void **state) {
    (void)state;
    const tl_planner_options exact = {sizeof exact, .precision = TL_PRECISION_EXACT};
    problem made, alone;
    describe(&made, TL_BEAM_FAN, 6, 1);
    expose(&made, lumps, 2);
    float *samples = made.samples.projections.data;
    for (int64_t at = 0; at < count_of(&made.samples.projections); at++)
        if (at / COLUMNS % 3 == 0)
            samples[at] = at / COLUMNS % 6 ? 3e38F : 0;
    samples[2 * COLUMNS + 9] = NAN;
    made.options.planner = &exact;
    made.options.max_batch_rows = 4;
    EACH_METHOD(made) {
        const tl_array volume = solve(&made);
        assert_int_equal(made.report.repaired_samples, 1);
        assert_int_equal(made.report.converged + made.report.exhausted + made.report.overflowed, 6);
        assert_true(isfinite(made.report.residual_norm));
        assert_true(mean_within(&volume, 0, COLUMNS) == 0);
        for (int row = 1; row < 6; row += row == 2 ? 2 : 1) {
            alone = made;
            alone.options.max_batch_rows = 1;
            alone.samples.projections = tl_array_range(&made.samples.projections, 1, row, 1);
            const tl_array slice = noise_array(1, COLUMNS, COLUMNS);
            const tl_array part = tl_array_range(&volume, 0, row, 1);
            solve_into(&alone, &slice);
            assert_near(difference(&part, &slice), 0, 1e-3);
            free(slice.data);
        }
        free(volume.data);
    }
    free(samples);
}

static void a_run_resumes_from_the_callers_volume(void **state) {
    (void)state;
    problem made;
    describe(&made, TL_BEAM_FAN, 3, 1);
    expose(&made, lumps, 2);
    made.settings.tolerance = 0;
    made.settings.iterations = 8;
    const tl_array whole = solve(&made);
    made.settings.iterations = 4;
    const tl_array halves = solve(&made);
    assert_true(difference(&halves, &whole) > 0.05);
    made.options.start = TL_START_VOLUME;
    solve_into(&made, &halves);
    assert_true(difference(&halves, &whole) < 1e-4);
    assert_int_equal(made.report.exhausted, 3);
    free(whole.data);
    free(halves.data);
    free(made.samples.projections.data);
}

typedef struct onlooker {
    tl_solver *plan;
    int cancels_at;
    double fraction, residuals[8];
} onlooker;

static int look_on(void *user, double fraction) {
    onlooker *seen = user;
    tl_solver_report report = tl_solver_report_default();
    MUST(tl_solver_get_report(seen->plan, &report, &error));
    assert_true(fraction >= seen->fraction && fraction <= 1);
    seen->fraction = fraction;
    seen->residuals[report.batch_iterations] = report.batch_residual;
    return report.batch_iterations == seen->cancels_at;
}

static void progress_shows_residuals_and_cancels(void **state) {
    (void)state;
    problem made;
    describe(&made, TL_BEAM_PARALLEL, 2, 1);
    expose(&made, lumps, 2);
    made.settings.iterations = 7;
    EACH_METHOD(made) {
        made.options.start = TL_START_ZERO;
        const tl_array fresh = solve(&made), volume = new_volume(&made);
        onlooker seen = {.cancels_at = 3};
        const tl_call call = {sizeof call, .progress = look_on, .user = &seen};
        MUST(tl_solver_create(context, &made.geometry, NULL, &made.options, &seen.plan, &error));
        REFUSED(tl_solver_run(seen.plan, &made.samples, 0, &volume, &made.settings, &call, &error),
                TL_ERROR_CANCELLED, "cancelled");
        assert_true(seen.residuals[3] > 0 && seen.residuals[3] < seen.residuals[1]);
        seen = (onlooker){seen.plan, .cancels_at = -1};
        MUST(tl_solver_run(seen.plan, &made.samples, 0, &volume, &made.settings, &call, &error));
        assert_true(seen.fraction == 1);
        assert_same_bits(&volume, &fresh);
        tl_solver_destroy(seen.plan);
        free(fresh.data);
        free(volume.data);
    }
    free(made.samples.projections.data);
}

static void limits_and_mistakes_are_refused(void **state) {
    (void)state;
    problem made;
    tl_solver *plan;
    tl_solver_needs needs = tl_solver_needs_default();
    describe(&made, TL_BEAM_CONE, 24, 1);
    made.grid = (tl_ct_grid){sizeof made.grid, 8, .slices = 2, .center_z_mm = 6};
    const tl_array volume = new_volume(&made);
#define CREATE tl_solver_create(context, &made.geometry, &made.grid, &made.options, &plan, &error)
    MUST(tl_solver_get_needs(context, &made.geometry, &made.grid, &made.options, &needs, &error));
    assert_true(needs.size == COLUMNS && needs.slices > 2 && needs.first_row + needs.rows <= 12);
    made.options.host_bytes = needs.host_bytes - 1;
    REFUSED(CREATE, TL_ERROR_MEMORY, "MiB of host memory");
    made.options.host_bytes++;
    MUST(CREATE);
    REFUSED(tl_solver_run(plan, &made.samples, needs.first_row + 1, &volume, NULL, NULL, &error),
            TL_ERROR_ARGUMENT, "are needed");
    made.settings.tolerance = -1;
    REFUSED(tl_solver_run(plan, &made.samples, 0, &volume, &made.settings, NULL, &error),
            TL_ERROR_ARGUMENT, "negative");
    tl_solver_destroy(plan);
    made.grid.center_z_mm = 100;
    REFUSED(CREATE, TL_ERROR_ARGUMENT, "no ray crosses");
    made.options.subsets = 2;
    REFUSED(CREATE, TL_ERROR_ARGUMENT, "only SART");
    free(volume.data);
    free(made.samples.projections.data);
}

/* Counts its calls, and fails in the third. */
static int failing_denoiser(void *user, const tl_array *volume, void *stream) {
    (void)stream;
    assert_int_equal(volume->shape[0], 2);
    return ++*(int *)user == 3;
}

static void weights_and_denoisers_need_their_plans(void **state) {
    (void)state;
    problem made;
    tl_solver *plan;
    float weight = 1;
    int calls = 0;
    describe(&made, TL_BEAM_PARALLEL, 2, 1);
    const tl_array volume = new_volume(&made);
    made.options.method = TL_SOLVER_MBIR;
    made.options.takes_denoiser = made.options.across_slices = 1;
    MUST(tl_solver_create(context, &made.geometry, &made.grid, &made.options, &plan, &error));
#define RUN tl_solver_run(plan, &made.samples, 0, &volume, &made.settings, NULL, &error)
    REFUSED(RUN, TL_ERROR_ARGUMENT, "takes_denoiser");
    made.settings.denoiser = failing_denoiser;
    made.settings.denoiser_user = &calls;
    made.settings.tolerance = 0;
    REFUSED(RUN, TL_ERROR_CANCELLED, "denoiser");
    assert_int_equal(calls, 3);
    made.settings.weights = tl_array_3d(&weight, TL_F32, 1, 1, 1);
    REFUSED(RUN, TL_ERROR_ARGUMENT, "takes_weights");
    tl_solver_destroy(plan);
    free(volume.data);
    free(made.samples.projections.data);
}

int main(int count, char **arguments) {
    (void)arguments;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(methods_agree_at_any_scale),
                                       cmocka_unit_test(a_ball_comes_out_in_cone_beam),
                                       cmocka_unit_test(a_long_object_has_right_ends),
                                       cmocka_unit_test(a_region_is_part_of_the_whole),
                                       cmocka_unit_test(slices_are_problems_of_their_own),
                                       cmocka_unit_test(a_run_resumes_from_the_callers_volume),
                                       cmocka_unit_test(progress_shows_residuals_and_cancels),
                                       cmocka_unit_test(weights_and_denoisers_need_their_plans),
                                       cmocka_unit_test(limits_and_mistakes_are_refused)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
