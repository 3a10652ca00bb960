/* What the C API does with foolish arguments, and with structs from other releases. */
#include "support.h"

static fan_scan scan;

static tl_status create(tl_ct_geometry geometry, const tl_ct_grid *grid,
                        const tl_fbp_options *options) {
    tl_fbp *plan;
    const tl_status status = tl_fbp_create(context, &geometry, grid, options, &plan, &error);
    assert_true((status == TL_OK) == (plan != NULL));
    tl_fbp_destroy(plan);
    return status;
}

#define BAD_GEOMETRY(field, value, words)                               \
    do {                                                                \
        tl_ct_geometry changed = scan.geometry;                         \
        changed.field = value;                                          \
        REFUSED(create(changed, NULL, NULL), TL_ERROR_ARGUMENT, words); \
    } while (0)

static void impossible_geometries_are_named(void **state) {
    (void)state;
    BAD_GEOMETRY(views, 0, "views is 0");
    BAD_GEOMETRY(columns, INT64_MAX, "columns");
    BAD_GEOMETRY(angles_rad, NULL, "no angles");
    BAD_GEOMETRY(pitch_mm, NAN, "pixel size");
    BAD_GEOMETRY(source_axis_mm, -1, "source-axis");
    BAD_GEOMETRY(source_detector_mm, 2, "make a fan of");
    BAD_GEOMETRY(center_column, 40, "off the detector");
    BAD_GEOMETRY(beam, TL_BEAM_PARALLEL, "needs a fan");
    BAD_GEOMETRY(struct_size, 0, "tl_ct_geometry_default");
    REFUSED(create(scan.geometry, &(tl_ct_grid){sizeof(tl_ct_grid), .voxel_mm = 1e9}, NULL),
            TL_ERROR_ARGUMENT, "reaches");
}

static void wrong_arrays_are_named(void **state) {
    (void)state;
    tl_fbp *plan;
    MUST(tl_fbp_create(context, &scan.geometry, NULL, NULL, &plan, &error));
    tl_array volume = tl_array_range(&scan.volume, 1, 0, 15);
    REFUSED(tl_fbp_run(plan, &scan.samples, &volume, NULL, &error), TL_ERROR_ARGUMENT,
            "2 x 15 x 16, but must be 2 x 16 x 16");
    volume = scan.volume;
    volume.strides[0] = 17;
    REFUSED(tl_fbp_run(plan, &scan.samples, &volume, NULL, &error), TL_ERROR_ARGUMENT, "overlap");
    volume.strides[0] = INT64_MIN;
    REFUSED(tl_fbp_run(plan, &scan.samples, &volume, NULL, &error), TL_ERROR_ARGUMENT,
            "larger than any memory");
    volume = scan.volume;
    volume.place = TL_PLACE_CUDA;
    REFUSED(tl_fbp_run(plan, &scan.samples, &volume, NULL, &error), TL_ERROR_ARGUMENT,
            "for the CPU");
    REFUSED(tl_fbp_run(plan, NULL, &scan.volume, NULL, &error), TL_ERROR_ARGUMENT, "NULL");
    assert_int_equal(tl_fbp_run(plan, &scan.samples, NULL, NULL, NULL), TL_ERROR_ARGUMENT);
    REFUSED(tl_fbp_backproject(plan, &scan.samples.projections, 1, &scan.volume, TL_WRITE_ADD, NULL,
                               &error),
            TL_ERROR_ARGUMENT, "10 views from view 1");
    tl_ct_samples samples = scan.samples;
    samples.flat = tl_array_2d(scan.volume.data, TL_F32, 2, 15);
    REFUSED(tl_fbp_run(plan, &samples, &scan.volume, NULL, &error), TL_ERROR_ARGUMENT,
            "flat array is 2 x 15");
    tl_fbp_destroy(plan);
}

static void shorter_structs_keep_the_defaults(void **state) {
    (void)state;
    tl_fbp_options options = tl_fbp_options_default();
    options.host_bytes = -1;
    REFUSED(create(scan.geometry, NULL, &options), TL_ERROR_ARGUMENT, "negative");
    options.struct_size = offsetof(tl_fbp_options, host_bytes);
    MUST(create(scan.geometry, NULL, &options));
    options.struct_size = sizeof options + 8;
    REFUSED(create(scan.geometry, NULL, &options), TL_ERROR_ARGUMENT, "release");

    tl_ct_coverage coverage = {offsetof(tl_ct_coverage, missing_rad), .missing_rad = 7};
    MUST(tl_ct_get_coverage(&scan.geometry, &coverage, &error));
    assert_true(coverage.full_turn && fabs(coverage.range_rad - 2 * M_PI) < 1e-12 &&
                coverage.missing_rad == 7);
}

static void bad_samples_are_bridged_within_their_row(void **state) {
    (void)state;
    float counts[3][5] = {{0, 60, 10, NAN, 22.5F}, {0, 0, 0, 0, 0}, {60, 60, 60, 60, 5}}, out[3][5];
    float flat = 110, dark = 10;
    const double step = log(2), wanted[3][5] = {{1, 1, 5 / 3.0, 7 / 3.0, 3}, {0}, {1, 1, 1, 1, 1}};
    const tl_ct_samples samples = {sizeof samples,
                                   tl_array_3d(counts, TL_F32, 1, 3, 5),
                                   {&flat, .ndim = 2, .shape = {3, 5}},
                                   .dark = {&dark, .ndim = 2, .shape = {3, 5}}};
    const tl_array integrals = tl_array_3d(out, TL_F32, 1, 3, 5);
    int64_t repaired;
    MUST(tl_ct_line_integrals(&samples, &integrals, &repaired, &error));
    assert_int_equal(repaired, 9);
    for (int i = 0; i < 15; i++)
        assert_true(fabs(out[i / 5][i % 5] - step * wanted[i / 5][i % 5]) < 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(impossible_geometries_are_named),
        cmocka_unit_test(wrong_arrays_are_named),
        cmocka_unit_test(shorter_structs_keep_the_defaults),
        cmocka_unit_test(bad_samples_are_bridged_within_their_row),
    };
    use_device(0);
    make_scan(&scan, 10, 2, 16);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free_scan(&scan);
    tl_context_destroy(context);
    return failed;
}
