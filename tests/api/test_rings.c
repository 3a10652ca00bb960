/* Ring removal through the correction plan: each kind of stripe, the counts, slabs, and extremes.
 */
#include "support.h"
#include <float.h>

enum { VIEWS = 100, ROWS = 3, COLUMNS = 300, ALL = VIEWS * ROWS * COLUMNS };
static const float NOISE = 0.002F;

static double angles_rad[VIEWS];
static float measured[ALL], whole[ALL], other[ALL];

/* Rises along the detector, which a median leaves as it is. */
static float truth(int index) {
    const int view = index / (ROWS * COLUMNS), column = index % COLUMNS;
    return (0.5F + 0.0001F * (float)column) * (1 + 0.3F * sinf(0.06F * (float)view));
}

static int set_up(void **state) {
    (void)state;
    for (int i = 0; i < ALL; i++)
        measured[i] = truth(i) * (1 + NOISE * tl_noise((uint64_t)i));
    return 0;
}

static tl_correction_report correct(float *integrals, int views, int columns, int slab_rows) {
    const tl_ct_geometry geometry = {
        sizeof geometry, .views = views, ROWS, columns, angles_rad, 1, .center_column = NAN};
    const tl_correction_options options = {sizeof options, .rings = 1, .max_rows = slab_rows};
    const tl_array input = tl_array_3d(measured, TL_F32, views, ROWS, columns);
    const tl_array output = tl_array_3d(integrals, TL_F32, views, ROWS, columns);
    float open_beam = 1;
    tl_correction_report report = tl_correction_report_default();
    tl_correction *plan;
    MUST(tl_correction_create(context, &geometry, &options, &plan, &error));
    for (int row = 0; row < ROWS; row += slab_rows) {
        const tl_ct_samples samples = {
            sizeof samples, tl_array_range(&input, 1, row, slab_rows),
            .flat = {&open_beam, TL_F32, .ndim = 2, .shape = {slab_rows, columns}}};
        const tl_array part = tl_array_range(&output, 1, row, slab_rows);
        MUST(tl_correction_run(plan, &samples, row, &part, row, NULL, &error));
    }
    MUST(tl_correction_get_report(plan, &report, &error));
    tl_correction_destroy(plan);
    return report;
}

/* Row 0 has unresponsive and fluctuating columns, row 1 a wide band, and row 2 a column that
 * drifts. All have columns of another gain. */
static void add_stripes(void) {
    for (int i = 0; i < ALL; i++) {
        const int view = i / (ROWS * COLUMNS), row = i / COLUMNS % ROWS, column = i % COLUMNS;
        measured[i] *= 1 + 0.02F * tl_noise((uint64_t)column);
        if (row == 0 && (column == 70 || column == 71))
            measured[i] = 0.9F;
        if (row == 0 && column == 200)
            measured[i] *= 1 + 0.2F * tl_noise((uint64_t)i + ALL);
        if (row == 1 && column >= 140 && column < 158)
            measured[i] += 0.2F;
        if (row == 2 && column == 120)
            measured[i] *= 0.95F + 0.001F * (float)view;
    }
}

static void stripes_of_each_kind_go(void **state) {
    (void)state;
    add_stripes();
    const tl_correction_report report = correct(whole, VIEWS, COLUMNS, ROWS);
    for (int i = 1; i < ALL; i++) {
        const float miss = whole[i] + logf(truth(i)), before = whole[i - 1] + logf(truth(i - 1));
        assert_true(fabsf(miss) < 0.02F);
        assert_true(i % COLUMNS == 0 || fabsf(miss - before) < 0.01F);
    }
    assert_int_equal(report.dead_stripes, 3);
    assert_int_equal(report.large_stripes, 1);
}

static void slabs_change_no_bit(void **state) {
    (void)state;
    add_stripes();
    const tl_correction_report at_once = correct(whole, VIEWS, COLUMNS, ROWS);
    const tl_correction_report by_rows = correct(other, VIEWS, COLUMNS, 1);
    assert_memory_equal(whole, other, sizeof whole);
    assert_memory_equal(&at_once, &by_rows, sizeof at_once);
}

static void a_blank_scan_of_any_size_stays_blank(void **state) {
    (void)state;
    static const int sizes[][2] = {{1, 2}, {2, 5}, {7, 40}, {VIEWS, COLUMNS}};
    for (int i = 0; i < ALL; i++)
        measured[i] = 0.5F;
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        const tl_correction_report report = correct(whole, sizes[size][0], sizes[size][1], ROWS);
        assert_int_equal(report.dead_stripes + report.large_stripes, 0);
        for (int i = 0; i < sizes[size][0] * ROWS * sizes[size][1]; i++)
            assert_true(fabs(whole[i] - M_LN2) < 1e-6);
    }
}

static void extreme_samples_stay_finite(void **state) {
    (void)state;
    static const float extremes[] = {FLT_MAX, FLT_MIN, 1e-44F, 0, NAN, 1e30F, 1e-30F};
    for (int i = 0; i < ALL; i++)
        measured[i] = extremes[(i % COLUMNS / 13 + (tl_noise((uint64_t)i) > 0.5F)) % 7];
    correct(whole, VIEWS, COLUMNS, ROWS);
    for (int i = 0; i < ALL; i++)
        assert_true(isfinite(whole[i]));
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(stripes_of_each_kind_go, set_up),
        cmocka_unit_test_setup(slabs_change_no_bit, set_up),
        cmocka_unit_test(a_blank_scan_of_any_size_stays_blank),
        cmocka_unit_test(extreme_samples_stay_finite),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failures;
}
