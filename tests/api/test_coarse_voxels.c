/* Voxels that are several pixels wide, in every beam, through the C API. With the argument "cuda",
 * on a GPU. */
#include "support.h"
#include <stdbool.h>

enum { VIEWS = 120, ROWS = 43, COLUMNS = 131, SIZE = 16, SLICES = 7, FINER = 4 };
typedef enum setup { PARALLEL, FAN, CONE, OFFSET_CONE, LEANING_CONE, VECTORS, SETUPS } setup;

static double angles_rad[VIEWS], vectors[VIEWS * TL_CT_VECTOR_VALUES];
static const tl_planner_options exact = {sizeof exact, TL_PRECISION_EXACT,
                                         .tuning = TL_TUNING_NEVER};
static const tl_fbp_options options = {sizeof options, TL_FILTER_SHEPP_LOGAN, .planner = &exact};
/* A pixel is 1 mm wide at the axis. */
static const tl_ct_grid coarse = {sizeof coarse, SIZE, 4.2, 3, -2, .slices = SLICES};

static tl_ct_geometry scan_of(setup kind) {
    tl_ct_geometry scan = tl_ct_geometry_default();
    for (int view = 0; view < VIEWS; view++)
        angles_rad[view] = 2 * M_PI * view / VIEWS;
    scan.beam = kind == PARALLEL ? TL_BEAM_PARALLEL : kind == FAN ? TL_BEAM_FAN : TL_BEAM_CONE;
    scan.views = VIEWS, scan.rows = kind < CONE ? SLICES : ROWS, scan.columns = COLUMNS;
    scan.angles_rad = angles_rad;
    scan.center_column = kind == OFFSET_CONE ? 30.4 : 66.3;
    scan.pitch_mm = kind == PARALLEL ? 1 : 2;
    scan.source_axis_mm = 600, scan.source_detector_mm = 1200;
    scan.lean_rad = kind >= LEANING_CONE ? 0.02 : 0;
    if (kind == VECTORS) {
        MUST(tl_ct_get_vectors(&scan, vectors, &error));
        scan.vectors = vectors;
    }
    return scan;
}

/* A new volume. A cone beam is done in slabs, each from only the rows that it asks for. */
static tl_array reconstruct(const tl_ct_geometry *scan, const tl_ct_grid *grid,
                            const tl_array *projections, int64_t slab_slices) {
    const bool is_cone = scan->beam == TL_BEAM_CONE;
    const tl_array volume =
        noise_array(is_cone ? grid->slices : scan->rows, grid->size, grid->size);
    tl_ct_samples samples = {sizeof samples, .projections = *projections};
    tl_fbp *flat = NULL;
    tl_fdk *cone = NULL;
    MUST(is_cone ? tl_fdk_create(context, scan, grid, &options, &cone, &error)
                 : tl_fbp_create(context, scan, grid, &options, &flat, &error));
    for (int64_t first = 0; first < volume.shape[0]; first += slab_slices) {
        const tl_array slab = tl_array_range(&volume, 0, first, slab_slices);
        int64_t first_row = first, rows = slab_slices;
        if (is_cone)
            MUST(tl_fdk_get_rows(scan, grid, first, slab_slices, &first_row, &rows, &error));
        samples.projections = tl_array_range(projections, 1, first_row, rows);
        MUST(is_cone ? tl_fdk_run(cone, &samples, first_row, &slab, first, NULL, &error)
                     : tl_fbp_run(flat, &samples, &slab, NULL, &error));
    }
    tl_fbp_destroy(flat);
    tl_fdk_destroy(cone);
    return volume;
}

/* A new volume on the coarse grid, with the means of a reconstruction on a finer one. */
static tl_array means_of_fine(const tl_ct_geometry *scan, const tl_array *projections) {
    const int deeper = scan->beam == TL_BEAM_CONE ? FINER : 1, size = FINER * SIZE;
    tl_ct_grid grid = coarse;
    grid.size = size, grid.slices *= deeper, grid.voxel_mm /= FINER;
    const tl_array fine = reconstruct(scan, &grid, projections, grid.slices);
    const tl_array means = noise_array(SLICES, SIZE, SIZE);
    float *sums = memset(means.data, 0, sizeof *sums * count_of(&means));
    for (int i = 0; i < count_of(&fine); i++)
        sums[(i / size / size / deeper * SIZE + i / size % size / FINER) * SIZE +
             i % size / FINER] += ((float *)fine.data)[i] / (float)(FINER * FINER * deeper);
    free(fine.data);
    return means;
}

static double dot(const tl_array *left, const tl_array *right) {
    double sum = 0;
    for (int64_t i = 0; i < count_of(left); i++)
        sum += (double)((float *)left->data)[i] * ((float *)right->data)[i];
    return sum;
}

static double sum_of(const tl_array *array) {
    double sum = 0;
    for (int64_t i = 0; i < count_of(array); i++)
        sum += ((float *)array->data)[i];
    return sum;
}

static void have_the_noise_and_the_values_of_the_means_of_fine_ones(void **state) {
    (void)state;
    const tl_ellipsoid parts[] = {{0.02, {4, 0, 1}, {27, 22, 60}, 0.4},
                                  {0.01, {-6, 5, 3}, {9, 9, 9}, 0}};
    for (setup kind = 0; kind < SETUPS; kind++)
        for (int is_phantom = 0; is_phantom < 2; is_phantom++) {
            const tl_ct_geometry scan = scan_of(kind);
            const tl_array projections = noise_array(VIEWS, scan.rows, COLUMNS);
            if (is_phantom)
                MUST(tl_phantom_project(parts, 2, &scan, 0, &projections, &error));
            const tl_array volume = reconstruct(&scan, &coarse, &projections, SLICES);
            const tl_array means = means_of_fine(&scan, &projections);
            /* The phantom's own values at the voxels' centers show what sampling at points costs.
             */
            const tl_array points = noise_array(SLICES, SIZE, SIZE);
            MUST(tl_phantom_draw(parts, 2, &scan, &coarse, 0, &points, &error));
            if (is_phantom) {
                assert_true(difference(&volume, &means) < 0.6 * difference(&points, &means));
                assert_true(fabs(sum_of(&volume) / sum_of(&means) - 1) < 0.005);
            } else {
                assert_true(sqrt(dot(&volume, &volume) / dot(&means, &means)) < 1.2);
            }
            free(projections.data), free(volume.data), free(means.data), free(points.data);
        }
}

static void slabs_change_no_bit(void **state) {
    (void)state;
    for (setup kind = 0; kind < SETUPS; kind++) {
        const tl_ct_geometry scan = scan_of(kind);
        const tl_array projections = noise_array(VIEWS, scan.rows, COLUMNS);
        const tl_array whole = reconstruct(&scan, &coarse, &projections, SLICES);
        const tl_array cut = reconstruct(&scan, &coarse, &projections, 1);
        assert_same_bits(&cut, &whole);
        free(projections.data), free(whole.data), free(cut.data);
    }
}

/* With y = A x, the transpose must give x . A'y = y . y. */
static void keep_their_transpose(void **state) {
    (void)state;
    for (setup kind = 0; kind < LEANING_CONE; kind++) {
        const tl_ct_geometry scan = scan_of(kind);
        const tl_array projections = noise_array(VIEWS, scan.rows, COLUMNS);
        const tl_array gradient = noise_array(VIEWS, scan.rows, COLUMNS);
        const tl_array volume = reconstruct(&scan, &coarse, &projections, SLICES);
        tl_fbp_adjoint *plan;
        MUST(tl_fbp_adjoint_create(context, &scan, &coarse, &options, &plan, &error));
        MUST(tl_fbp_adjoint_run(plan, &volume, &gradient, NULL, &error));
        assert_true(fabs(dot(&projections, &gradient) / dot(&volume, &volume) - 1) < 1e-4);
        tl_fbp_adjoint_destroy(plan);
        free(projections.data), free(gradient.data), free(volume.data);
    }
}

/* Views of 1 give each voxel of a narrow cone about the number of views. */
static void back_projection_alone_takes_the_measured_detector(void **state) {
    (void)state;
    const tl_ct_geometry scan = scan_of(CONE);
    const tl_array ones = noise_array(VIEWS, ROWS, COLUMNS),
                   volume = noise_array(SLICES, SIZE, SIZE);
    for (int64_t i = 0; i < count_of(&ones); i++)
        ((float *)ones.data)[i] = 1;
    tl_fdk *plan;
    MUST(tl_fdk_create(context, &scan, &coarse, &options, &plan, &error));
    MUST(tl_fdk_backproject(plan, &ones, 0, &volume, 0, NULL, &error));
    for (int64_t i = 0; i < count_of(&volume); i++)
        assert_true(fabs(((float *)volume.data)[i] / VIEWS - 1.0) < 0.012);
    tl_fdk_destroy(plan);
    free(ones.data), free(volume.data);
}

int main(int count, char **words) {
    use_device(count > 1 && strcmp(words[1], "cuda") == 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(have_the_noise_and_the_values_of_the_means_of_fine_ones),
        cmocka_unit_test(slabs_change_no_bit), cmocka_unit_test(keep_their_transpose),
        cmocka_unit_test(back_projection_alone_takes_the_measured_detector)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failures;
}
