/* Finding the axis, its lean and the sense of rotation in closed-form scans with noise. */
#include "support.h"

enum { VIEWS = 120, ROWS = 32, COLUMNS = 96 };
static const double DEGREE = M_PI / 180, QUARTER_COLUMN_RAD = 0.25 / (ROWS / 2.0 * 3);

static const tl_ellipsoid beads[] = {{0.01, {2, 1, 0}, {34, 30, INFINITY}, 0.4},
                                     {0.05, {14, 5, 24}, {6, 6, 8}, 0},
                                     {0.05, {-9, 16, 2}, {5, 5, 9}, 0},
                                     {0.05, {-3, -15, -22}, {7, 7, 7}, 0}};
static const tl_ellipsoid ball = {0.02, {0, 0, 0}, {30, 30, 30}, 0};

static double angles_rad[VIEWS];
static float values[VIEWS * ROWS * COLUMNS];
static tl_array integrals;

/* The detector is square, with rows three times as high as its columns are wide. */
static tl_ct_geometry cone(double degrees) {
    tl_ct_geometry geometry = tl_ct_geometry_default();
    for (int view = 0; view < VIEWS; view++)
        angles_rad[view] = degrees * DEGREE * view / VIEWS;
    geometry.beam = TL_BEAM_CONE;
    geometry.views = VIEWS, geometry.rows = ROWS, geometry.columns = COLUMNS;
    geometry.angles_rad = angles_rad;
    geometry.pitch_mm = 2, geometry.row_pitch_mm = 6;
    geometry.source_axis_mm = 250, geometry.source_detector_mm = 500;
    return geometry;
}

static void measure(const tl_ellipsoid *parts, int count, tl_ct_geometry geometry, double column,
                    double lean_rad) {
    geometry.center_column = column;
    geometry.lean_rad = lean_rad;
    integrals = tl_array_3d(values, TL_F32, VIEWS, ROWS, COLUMNS);
    MUST(tl_phantom_project(parts, count, &geometry, 0, &integrals, &error));
    for (int i = 0; i < VIEWS * ROWS * COLUMNS; i++)
        values[i] += 0.02F * tl_noise((uint64_t)i);
}

static tl_ct_axis find(const tl_ct_geometry *geometry, const tl_ct_axis_options *options) {
    tl_ct_axis center = tl_ct_axis_default();
    MUST(tl_ct_match_axis(geometry, &integrals, 0, 0, options, &center, NULL, &error));
    return center;
}

static void every_kind_of_scan_in_both_senses(void **state) {
    (void)state;
    const struct {
        double degrees, column, row, yaw;
        tl_detector detector;
    } kinds[] = {{360, 50.3, NAN, 0, TL_DETECTOR_FLAT},  {360, 43.6, NAN, 0, TL_DETECTOR_CURVED},
                 {360, 49.2, 6, 0, TL_DETECTOR_FLAT},    {360, 45.4, NAN, 0.1, TL_DETECTOR_FLAT},
                 {205, 44.8, NAN, 0, TL_DETECTOR_FLAT},  {360, 23.7, NAN, 0, TL_DETECTOR_FLAT},
                 {360, 85.1, NAN, 0, TL_DETECTOR_CURVED}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        const double lean_rad = (i % 2 ? 1.5 : -1) * DEGREE;
        tl_ct_geometry geometry = cone(kinds[i].degrees);
        geometry.detector = kinds[i].detector;
        geometry.center_row = kinds[i].row;
        geometry.yaw_rad = kinds[i].yaw;
        measure(beads, 4, geometry, kinds[i].column, lean_rad);
        for (int reversed = 0; reversed < 2; reversed++) {
            cone(reversed ? -kinds[i].degrees : kinds[i].degrees);
            const tl_ct_axis center = find(&geometry, NULL);
            assert_float_equal(center.center_column, kinds[i].column, 0.25);
            assert_float_equal(center.lean_rad, lean_rad, QUARTER_COLUMN_RAD);
            assert_true(center.knows_lean && center.knows_sense);
            assert_int_equal(center.reversed, reversed);
        }
    }
}

static void a_ball_shows_neither_lean_nor_sense(void **state) {
    (void)state;
    const tl_ct_geometry geometry = cone(360);
    measure(&ball, 1, geometry, 50.3, DEGREE);
    const tl_ct_axis center = find(&geometry, NULL);
    assert_float_equal(center.center_column, 50.3, 0.25);
    assert_false(center.knows_lean || center.knows_sense || center.reversed);
    assert_true(center.lean_rad == 0);
}

static void what_is_kept_stays(void **state) {
    (void)state;
    tl_ct_geometry geometry = cone(360);
    tl_ct_axis_options options = tl_ct_axis_options_default();
    measure(beads, 4, geometry, 50.3, DEGREE);
    geometry.center_column = 50.3;
    options.keeps_column = 1;
    const tl_ct_axis leaning = find(&geometry, &options);
    assert_true(leaning.center_column == 50.3);
    assert_float_equal(leaning.lean_rad, DEGREE, QUARTER_COLUMN_RAD);
    options.keeps_lean = 1;
    geometry.lean_rad = -DEGREE;
    const tl_ct_axis wrong = find(&geometry, &options);
    assert_true(wrong.lean_rad == -DEGREE && !wrong.knows_lean);
    assert_true(wrong.mismatch > 2 * leaning.mismatch);
}

static void a_band_of_rows_gives_the_column_at_the_central_row(void **state) {
    (void)state;
    const tl_ct_geometry geometry = cone(360);
    tl_ct_axis center = tl_ct_axis_default();
    measure(beads, 4, geometry, 50.3, 2 * DEGREE);
    integrals = tl_array_range(&integrals, 1, 18, 14);
    MUST(tl_ct_match_axis(&geometry, &integrals, 18, 1, NULL, &center, NULL, &error));
    assert_float_equal(center.center_column, 50.3, 0.25);
    REFUSED(tl_ct_match_axis(&geometry, &integrals, 18, 2, NULL, &center, NULL, &error),
            TL_ERROR_ARGUMENT, "do not lie within");
}

/* `marks` has the last fraction, and that at which to cancel. */
static int follow(void *marks, double fraction) {
    double *last = marks;
    assert_true(*last <= fraction && fraction <= 1);
    *last = fraction;
    return fraction > last[1];
}

static void a_whole_scan_of_counts(void **state) {
    (void)state;
    tl_ct_geometry geometry = cone(205);
    measure(beads, 4, geometry, 44.8, DEGREE);
    for (int i = 0; i < VIEWS * ROWS * COLUMNS; i++)
        values[i] = 900 * expf(-values[i]);
    float level = 900;
    double marks[] = {0, 1};
    const tl_call call = {sizeof call, .progress = follow, .user = marks};
    tl_ct_samples samples = tl_ct_samples_default();
    samples.projections = integrals;
    samples.flat = (tl_array){&level, TL_F32, .ndim = 2, .shape = {ROWS, COLUMNS}};
    tl_ct_axis center = tl_ct_axis_default();
    MUST(tl_ct_find_axis(&geometry, &samples, NULL, &center, &call, &error));
    assert_float_equal(center.center_column, 44.8, 0.25);
    assert_float_equal(center.lean_rad, DEGREE, QUARTER_COLUMN_RAD);
    assert_true(marks[0] == 1 && !center.doubtful);
    marks[0] = 0, marks[1] = 0.4;
    REFUSED(tl_ct_find_axis(&geometry, &samples, NULL, &center, &call, &error), TL_ERROR_CANCELLED,
            "cancelled");
    geometry.rows++;
    REFUSED(tl_ct_find_axis(&geometry, &samples, NULL, &center, NULL, &error), TL_ERROR_ARGUMENT,
            "projection");
}

static void what_cannot_be_matched_is_refused(void **state) {
    (void)state;
    tl_ct_geometry geometry = cone(360);
    tl_ct_axis center = tl_ct_axis_default();
    const tl_ellipsoid nothing = {0, {0, 0, 0}, {1, 1, 1}, 0};
    measure(&nothing, 1, geometry, 50, 0);
    REFUSED(tl_ct_match_axis(&geometry, &integrals, 0, 0, NULL, &center, NULL, &error),
            TL_ERROR_DATA, "no column");
    memset(values, 0, sizeof values);
    REFUSED(tl_ct_match_axis(&geometry, &integrals, 0, 0, NULL, &center, NULL, &error),
            TL_ERROR_DATA, "no column");
    geometry = cone(150);
    REFUSED(tl_ct_match_axis(&geometry, &integrals, 0, 0, NULL, &center, NULL, &error),
            TL_ERROR_UNSUPPORTED, "needs nearly 180");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_scan_in_both_senses),
        cmocka_unit_test(a_ball_shows_neither_lean_nor_sense),
        cmocka_unit_test(what_is_kept_stays),
        cmocka_unit_test(a_band_of_rows_gives_the_column_at_the_central_row),
        cmocka_unit_test(a_whole_scan_of_counts),
        cmocka_unit_test(what_cannot_be_matched_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
