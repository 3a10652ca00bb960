/* The projector pair on every geometry: against closed forms, against itself, and at its limits. */
#include "operations_support.h"
#include <sys/mman.h>

enum {
    PARALLEL,
    FAN,
    ARC,
    CONE,
    CONE_ARC,
    TURNED,
    LEANING_ARC,
    CLINICAL,
    HELIX,
    LAMINOGRAPHY,
    SETUPS
};
enum { VIEWS = 12 };

typedef struct scene {
    double angles_rad[VIEWS], vectors[VIEWS][4][3], heights_mm[VIEWS], shifts_mm[VIEWS][3];
    tl_ct_geometry geometry;
    tl_ct_grid grid;
} scene;

/* A helix, or a beam that rises by 50 degrees. */
static void leave_circle(scene *made, int setup) {
    MUST(tl_ct_get_vectors(&made->geometry, &made->vectors[0][0][0], &error));
    for (int view = 0; view < VIEWS; view++) {
        const double out[] = {sin(made->angles_rad[view]), -cos(made->angles_rad[view])};
        const double tip_rad = setup == LAMINOGRAPHY ? 50 * M_PI / 180 : 0;
        for (int part = 0; part < 4; part++) {
            double *v = made->vectors[view][part];
            const double outward = v[0] * out[0] + v[1] * out[1];
            for (int i = 0; i < 2; i++)
                v[i] += out[i] * (outward * (cos(tip_rad) - 1) - v[2] * sin(tip_rad));
            v[2] = outward * sin(tip_rad) + v[2] * cos(tip_rad);
            v[2] += setup == HELIX && part < 2 ? 0.3 * (view - 4) : 0;
        }
    }
    made->geometry.vectors = &made->vectors[0][0][0];
}

static void fly_on_helix(scene *made) {
    for (int view = 0; view < VIEWS; view++) {
        made->heights_mm[view] = 0.3 * (view - 4);
        for (int axis = 0; axis < 3; axis++)
            made->shifts_mm[view][axis] = view >> axis & 1 ? 1.5 : -0.7;
    }
    made->geometry.heights_mm = made->heights_mm;
    made->geometry.spot_shifts_mm = made->shifts_mm[0];
}

/* A field of 16 mm, in voxels of `voxel` times the default 0.5 mm. */
static void make_scene(scene *made, int setup, double voxel) {
    tl_ct_geometry *scan = &made->geometry;
    for (int view = 0; view < VIEWS; view++)
        made->angles_rad[view] = view * M_PI / 4 + (view < 8 ? 0 : 0.3);
    *scan = tl_ct_geometry_default();
    scan->beam = setup == PARALLEL ? TL_BEAM_PARALLEL : setup < CONE ? TL_BEAM_FAN : TL_BEAM_CONE;
    if (setup == ARC || setup == CONE_ARC || setup == LEANING_ARC || setup == CLINICAL)
        scan->detector = TL_DETECTOR_CURVED;
    scan->views = VIEWS, scan->rows = setup < CONE ? 5 : 30, scan->columns = 37;
    scan->angles_rad = made->angles_rad;
    scan->pitch_mm = setup == PARALLEL ? 0.5 : 1.5;
    scan->center_column = 17.25;
    scan->source_axis_mm = 40, scan->source_detector_mm = 120;
    scan->lean_rad = setup == TURNED || setup == LEANING_ARC ? 0.1 : 0;
    scan->yaw_rad = scan->tilt_rad = 2 * (setup == TURNED ? scan->lean_rad : 0);
    if (setup == CLINICAL)
        fly_on_helix(made);
    if (setup >= HELIX)
        leave_circle(made, setup);
    const int64_t size = (int64_t)(32 / voxel);
    made->grid = (tl_ct_grid){sizeof made->grid,
                              size,
                              0.5 * voxel,
                              0.4,
                              -0.3,
                              size - 1,
                              .center_z_mm = setup < CONE ? 0 : 0.6};
    MUST(tl_ct_resolve(scan, &made->grid, &error));
}

typedef struct pair {
    tl_projector *plan;
    tl_array volume, samples, projected, spread; /* noise, and room for what they give */
} pair;

/* Returns 0 if the options pin a kernel that declines. */
static int open_pair(pair *made, const scene *set, const tl_plan_options *options) {
    const tl_ct_geometry *scan = &set->geometry;
    const tl_status status =
        tl_projector_create(context, scan, &set->grid, options, &made->plan, &error);
    if (status == TL_ERROR_UNSUPPORTED && options && options->planner->kernel)
        return 0;
    MUST(status);
    made->volume = noise_array(set->grid.slices, set->grid.size, set->grid.size);
    made->spread = noise_array(set->grid.slices, set->grid.size, set->grid.size);
    made->samples = noise_array(scan->views, scan->rows, scan->columns);
    made->projected = noise_array(scan->views, scan->rows, scan->columns);
    return 1;
}

static void run_pair(pair *made) {
    MUST(tl_projector_forward(made->plan, &made->volume, NULL, &made->projected, NULL, &error));
    MUST(tl_projector_adjoint(made->plan, &made->samples, NULL, &made->spread, NULL, &error));
}

static void close_pair(pair *made) {
    tl_projector_destroy(made->plan);
    free(made->volume.data), free(made->samples.data);
    free(made->projected.data), free(made->spread.data);
}

static double dot(const tl_array *a, const tl_array *b) {
    double sum = 0;
    for (int64_t i = 0; i < count_of(a); i++)
        sum += (double)((const float *)a->data)[i] * ((const float *)b->data)[i];
    return sum;
}

/* The two directions of a fast kernel round in their own ways, so their mismatch is a random
 * number, and this is three times the most that its deviation may be. */
static double precision_of(const pair *made) {
    return tl_projector_kernel(made->plan, NULL)->precision == TL_PRECISION_EXACT ? 1e-4 : 3 * 6e-3;
}

/* The typical size of <Ax, y> is |Ax| times that of an element of y. */
static void assert_adjoint(pair *made) {
    run_pair(made);
    const double typical =
        sqrt(dot(&made->projected, &made->projected) * dot(&made->samples, &made->samples) /
             (double)count_of(&made->samples));
    assert_true(typical > 0);
    assert_near(dot(&made->projected, &made->samples), dot(&made->volume, &made->spread),
                precision_of(made) * typical);
}

static void every_kernel_is_its_own_adjoint(void **state) {
    (void)state;
    scene set;
    pair made;
    for (int setup = 0; setup < 2 * SETUPS; setup++) {
        make_scene(&set, setup % SETUPS, 2);
        if (setup >= SETUPS) /* the source is then inside the volume */
            set.grid.voxel_mm = 6;
        for (choice it = {0}; next_choice(&it, "project");)
            if (open_pair(&made, &set, &it.options)) {
                assert_adjoint(&made);
                close_pair(&made);
            }
    }
}

/* Nested ellipsoids off the axis, so that the edge is soft and sampling it costs little. */
static void projections_match_the_closed_form(void **state) {
    (void)state;
    enum { SHELLS = 24 };
    const double voxels[] = {0.5, 1, 2}, limits[] = {0.006, 0.016, 0.05};
    tl_ellipsoid parts[SHELLS];
    scene set;
    pair made;
    for (int setup = 0; setup < SETUPS; setup++)
        for (int i = 0; i < 3; i++) {
            for (int shell = 0; shell < SHELLS; shell++) {
                const double radius = 1.5 + 4.0 * shell / SHELLS;
                parts[shell] =
                    (tl_ellipsoid){1e-3, {1.5, -1, 0.9}, {radius, 0.8 * radius, radius}, 0.5};
            }
            make_scene(&set, setup, voxels[i]);
            open_pair(&made, &set, NULL);
            MUST(tl_phantom_draw(parts, SHELLS, &set.geometry, &set.grid, 0, &made.volume, &error));
            MUST(tl_phantom_project(parts, SHELLS, &set.geometry, 0, &made.samples, &error));
            run_pair(&made);
            assert_near(difference(&made.projected, &made.samples), 0, limits[i]);
            close_pair(&made);
        }
}

static void rays_that_miss_give_zero(void **state) {
    (void)state;
    scene set;
    pair made;
    for (int setup = 0; setup < SETUPS; setup++) {
        make_scene(&set, setup, 2);
        set.geometry.views = 1;
        for (int step = 0; step < 6; step++) {
            set.grid.center_x_mm = pow(8, step);
            open_pair(&made, &set, NULL);
            run_pair(&made);
            const double size =
                dot(&made.projected, &made.projected) + dot(&made.spread, &made.spread);
            assert_true(step < 2 ? size > 0 && isfinite(size) : size == 0);
            close_pair(&made);
        }
    }
}

static void subsets_of_views_add_up(void **state) {
    (void)state;
    scene set;
    pair whole, part;
    for (int setup = 0; setup < SETUPS; setup++) {
        make_scene(&set, setup, 1);
        open_pair(&whole, &set, NULL);
        open_pair(&part, &set, NULL);
        run_pair(&whole);
        float *sums = memset(whole.volume.data, 0, 4 * count_of(&whole.volume));
        for (int first = 0; first < 5; first++) {
            const tl_view_range views = {first, (VIEWS - first + 4) / 5, 5};
            tl_array from = tl_array_range(&part.samples, 0, first, views.count);
            tl_array to = tl_array_range(&part.projected, 0, first, views.count);
            from.strides[0] = to.strides[0] *= views.step;
            MUST(tl_projector_forward(part.plan, &part.volume, &views, &to, NULL, &error));
            MUST(tl_projector_adjoint(part.plan, &from, &views, &part.spread, NULL, &error));
            for (int64_t i = 0; i < count_of(&part.spread); i++)
                sums[i] += ((float *)part.spread.data)[i];
        }
        assert_near(difference(&part.projected, &whole.projected), 0, 1e-5);
        assert_near(difference(&whole.volume, &whole.spread), 0, 1e-5);
        close_pair(&whole), close_pair(&part);
    }
}

static void slices_may_come_in_any_number(void **state) {
    (void)state;
    scene set;
    pair made;
    make_scene(&set, FAN, 1);
    set.geometry.rows = set.grid.slices = 150;
    open_pair(&made, &set, NULL);
    run_pair(&made);
    const tl_array three = tl_array_range(&made.volume, 0, 140, 3);
    const tl_array rows = tl_array_range(&made.projected, 1, 140, 3);
    const tl_array got = noise_array(VIEWS, 3, 37), wanted = noise_array(VIEWS, 3, 37);
    MUST(tl_projector_forward(made.plan, &three, NULL, &got, NULL, &error));
    MUST(tl_array_copy(&wanted, &rows, &error));
    assert_same_bits(&got, &wanted);
    free(got.data), free(wanted.data);
    close_pair(&made);
}

/* There are enough views for a GPU to sum them in parts. */
static void the_number_of_slices_changes_no_bit_of_an_exact_adjoint(void **state) {
    (void)state;
    enum { MANY_VIEWS = 150, ROWS = 20, COLUMNS = 45 };
    const tl_planner_options exact = {sizeof exact, TL_PRECISION_EXACT,
                                      .kernel = tl_context_device(context)->place == TL_PLACE_HOST
                                                    ? "cpu-pair-slices-baseline"
                                                    : NULL};
    const tl_plan_options options = {sizeof options, .planner = &exact};
    fan_scan scan;
    make_scan(&scan, MANY_VIEWS, ROWS, COLUMNS);
    const tl_array few = noise_array(ROWS, COLUMNS, COLUMNS);
    for (const int *rows = (const int[]){ROWS, 7, 3, 1, 0}; *rows; rows++) {
        const tl_array views = tl_array_range(&scan.samples.projections, 1, 0, *rows);
        const tl_array volume = tl_array_range(*rows == ROWS ? &scan.volume : &few, 0, 0, *rows);
        tl_projector *plan;
        scan.geometry.rows = *rows;
        MUST(tl_projector_create(context, &scan.geometry, NULL, &options, &plan, &error));
        MUST(tl_projector_adjoint(plan, &views, NULL, &volume, NULL, &error));
        assert_true(*rows == ROWS || !memcmp(few.data, scan.volume.data, 4 * count_of(&volume)));
        tl_projector_destroy(plan);
    }
    free(few.data);
    free_scan(&scan);
}

static void threads_change_no_bit(void **state) {
    (void)state;
    tl_context *shared = context;
    scene set;
    pair made[2];
    for (int setup = 0; setup < SETUPS; setup++) {
        make_scene(&set, setup, 0.5);
        tl_context *own[2];
        for (int i = 0; i < 2; i++) {
            const tl_context_options options = {sizeof options, TL_DEVICE_CPU,
                                                .threads = 1 + 6 * i};
            MUST(tl_context_create(&options, &own[i], &error));
            context = own[i];
            open_pair(&made[i], &set, NULL);
            context = shared;
            run_pair(&made[i]);
        }
        assert_same_bits(&made[0].projected, &made[1].projected);
        assert_same_bits(&made[0].spread, &made[1].spread);
        for (int i = 0; i < 2; i++)
            close_pair(&made[i]), tl_context_destroy(own[i]);
    }
}

/* Many views repeat the first twelve, and so do their projections. */
static void many_views_and_columns_are_served(void **state) {
    (void)state;
    const int counts[] = {1, 2561, 16385, 70000};
    double *angles_rad = test_malloc(sizeof *angles_rad * counts[3]);
    scene set;
    pair made;
    for (int i = 0; i < 15; i++) {
        make_scene(&set, (int[]){FAN, CONE, TURNED}[i / 5], 8);
        tl_ct_geometry *scan = &set.geometry;
        const int is_wide = i % 5 == 4;
        for (int view = 0; view < counts[3]; view++)
            angles_rad[view] = set.angles_rad[view % VIEWS];
        scan->angles_rad = angles_rad;
        scan->views = is_wide ? 2 * (int64_t)VIEWS : counts[i % 5];
        scan->rows = is_wide ? 1 : 8, scan->columns = is_wide ? 20000 : 8;
        scan->pitch_mm = 48.0 / (double)scan->columns, scan->row_pitch_mm = 6;
        scan->center_column = scan->center_row = NAN;
        MUST(tl_ct_resolve(scan, &set.grid, &error));
        open_pair(&made, &set, NULL);
        assert_adjoint(&made);
        const tl_array last = tl_array_range(&made.projected, 0, scan->views - 1, 1);
        const tl_array twin = tl_array_range(&made.projected, 0, (scan->views - 1) % VIEWS, 1);
        assert_near(difference(&last, &twin), 0, 1e-6);
        close_pair(&made);
    }
    test_free(angles_rad);
}

/* The same elements, with the last frame over 2^32 of them from the first. Only the pages that are
 * touched take memory. */
static tl_array far_apart(const tl_array *array, size_t *bytes) {
    tl_array spread = *array;
    spread.strides[0] = ((int64_t)1 << 32) / (array->shape[0] - 1) + 1;
    *bytes = 4 * (size_t)(spread.strides[0] * array->shape[0]);
    spread.data = mmap(NULL, *bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (spread.data == MAP_FAILED)
        skip();
    MUST(tl_array_copy(&spread, array, &error));
    return spread;
}

static void offsets_have_64_bits(void **state) {
    (void)state;
    scene set;
    pair made;
    size_t bytes[2];
    for (int setup = 0; setup < SETUPS; setup++) {
        make_scene(&set, setup, 2);
        open_pair(&made, &set, NULL);
        const tl_array x = far_apart(&made.volume, &bytes[0]),
                       y = far_apart(&made.samples, &bytes[1]);
        MUST(tl_projector_forward(made.plan, &x, NULL, &y, NULL, &error));
        MUST(tl_projector_adjoint(made.plan, &y, NULL, &x, NULL, &error));
        MUST(tl_array_copy(&made.samples, &y, &error));
        run_pair(&made);
        MUST(tl_array_copy(&made.volume, &x, &error));
        assert_same_bits(&made.samples, &made.projected);
        assert_same_bits(&made.volume, &made.spread);
        munmap(x.data, bytes[0]), munmap(y.data, bytes[1]);
        close_pair(&made);
    }
}

static int cancel(void *user, double fraction) {
    (void)user, (void)fraction;
    return 1;
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    const tl_view_range ranges[] = {{-1, 2, 1},    {0, 0, 1},         {0, 2, 0}, {1, 12, 1},
                                    {VIEWS, 1, 1}, {1, 5, INT64_MAX}, {0, 5, 3}, {0, INT64_MAX, 2}};
    const tl_call call = {sizeof call, .progress = cancel};
    scene set;
    pair made;
    tl_projector *none;
    make_scene(&set, CONE, 2);
    open_pair(&made, &set, NULL);
    const tl_array *x = &made.volume, *y = &made.samples, thin = tl_array_range(x, 0, 0, 3);
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        REFUSED(tl_projector_forward(made.plan, x, &ranges[i], y, NULL, &error), TL_ERROR_ARGUMENT,
                "no range among the scan's 12");
    REFUSED(tl_projector_adjoint(made.plan, y, &(tl_view_range){0, 6, 2}, x, NULL, &error),
            TL_ERROR_ARGUMENT, "projections");
    REFUSED(tl_projector_forward(made.plan, &thin, NULL, y, NULL, &error), TL_ERROR_ARGUMENT,
            "volume");
    REFUSED(tl_projector_forward(made.plan, NULL, NULL, y, NULL, &error), TL_ERROR_ARGUMENT,
            "volume");
    REFUSED(tl_projector_forward(NULL, x, NULL, y, NULL, &error), TL_ERROR_ARGUMENT, "plan");
    REFUSED(tl_projector_adjoint(made.plan, y, NULL, x, &call, &error), TL_ERROR_CANCELLED,
            "cancel");
    REFUSED(tl_projector_create(context, NULL, NULL, NULL, &none, &error), TL_ERROR_ARGUMENT,
            "geometry");
    close_pair(&made);

    make_scene(&set, FAN, 2);
    open_pair(&made, &set, NULL);
    tl_array thick = made.volume;
    thick.shape[0] = 6;
    REFUSED(tl_projector_forward(made.plan, &thick, NULL, y, NULL, &error), TL_ERROR_ARGUMENT,
            "up to 5");
    close_pair(&made);
}

int main(int count, char **arguments) {
    (void)arguments;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_is_its_own_adjoint),
        cmocka_unit_test(projections_match_the_closed_form),
        cmocka_unit_test(rays_that_miss_give_zero),
        cmocka_unit_test(subsets_of_views_add_up),
        cmocka_unit_test(slices_may_come_in_any_number),
        cmocka_unit_test(the_number_of_slices_changes_no_bit_of_an_exact_adjoint),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(many_views_and_columns_are_served),
        cmocka_unit_test(offsets_have_64_bits),
        cmocka_unit_test(bad_arguments_are_refused)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
