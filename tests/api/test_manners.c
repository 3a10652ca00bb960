/* The library as a guest: it waits for the device just when it says, and the calling program's own
 * use of OpenMP and FFTW changes nothing. */
#include "ledger.h"
#include "support.h"
#include <fftw3.h>
#include <omp.h>

enum { VIEWS = 24, ROWS = 3, COLUMNS = 2048, SIZE = 40 };
static float values[ROWS * SIZE * SIZE], wanted_values[ROWS * SIZE * SIZE];
static tl_array scan;

static tl_fbp *make_fbp(const tl_context *device) {
    double angles_rad[VIEWS];
    for (int view = 0; view < VIEWS; view++)
        angles_rad[view] = M_PI * view / VIEWS;
    tl_ct_geometry geometry = tl_ct_geometry_default();
    geometry.views = VIEWS, geometry.rows = ROWS, geometry.columns = COLUMNS;
    geometry.angles_rad = angles_rad;
    const tl_ct_grid grid = {sizeof grid, .size = SIZE};
    tl_fbp *plan;
    return tl_fbp_create(device, &geometry, &grid, NULL, &plan, NULL) == TL_OK ? plan : NULL;
}

static tl_status reconstruct(float *result) {
    const tl_ct_samples samples = {sizeof samples, .projections = scan};
    const tl_array volume = tl_array_3d(result, TL_F32, ROWS, SIZE, SIZE);
    tl_fbp *plan = make_fbp(context);
    const tl_status status = tl_fbp_run(plan, &samples, &volume, NULL, NULL);
    tl_fbp_destroy(plan);
    return status;
}

static tl_array on_gpu(tl_array array) {
    array.place = TL_PLACE_CUDA;
    return array;
}

static void calls_on_device_arrays_wait_only_if_asked(void **state) {
    (void)state;
    const tl_context *gpu = ledger_watch_device(context, 1);
    const tl_ct_samples samples = {sizeof samples, .projections = on_gpu(scan)};
    const tl_array volume = on_gpu(tl_array_3d(values, TL_F32, ROWS, SIZE, SIZE));
    const tl_array field = on_gpu(tl_array_2d(values, TL_F32, 1, COLUMNS));
    const tl_array line = on_gpu(tl_array_1d(scan.data, TL_F32, COLUMNS));
    const tl_oct_images images = {sizeof images,
                                  .values = on_gpu(tl_array_3d(values, TL_F32, VIEWS, 8, ROWS))};
    tl_oct_chain chain = tl_oct_chain_default();
    chain.samples = COLUMNS, chain.depths = 8;
    tl_fbp *fbp = make_fbp(gpu);
    tl_oct *oct;
    tl_differences *gradient;
    MUST(tl_oct_create(gpu, &chain, &(tl_oct_options){sizeof(tl_oct_options), .ascans = ROWS}, &oct,
                       &error));
    MUST(tl_differences_create(gpu, TL_STENCIL_GRADIENT, 1, line.shape, NULL, &gradient, &error));
    for (int turn = 0; turn < 6; turn++) {
        const tl_call call = {sizeof call, .waits = turn % 2};
        const int before = ledger_read().waits;
        MUST(turn < 2   ? tl_fbp_run(fbp, &samples, &volume, &call, &error)
             : turn < 4 ? tl_oct_run(oct, &samples.projections, &images, &call, &error)
                        : tl_differences_run(gradient, &line, &field, &call, &error));
        assert_int_equal(ledger_read().waits > before, call.waits);
    }
    tl_fbp_destroy(fbp);
    tl_oct_destroy(oct);
    tl_differences_destroy(gradient);
}

/* There the library gets fewer threads than it asks for. */
static void calls_from_a_parallel_region(void **state) {
    (void)state;
    static float results[2][ROWS * SIZE * SIZE];
    int failures = 0;
#pragma omp parallel for num_threads(2) reduction(+ : failures)
    for (int i = 0; i < 2; i++)
        failures += reconstruct(results[i]) != TL_OK;
    assert_int_equal(failures, 0);
    for (int i = 0; i < 2; i++)
        assert_memory_equal(results[i], wanted_values, sizeof wanted_values);
}

static void count_and_run(void *(*work)(char *), char *jobs, size_t size, int count, void *loops) {
    __atomic_fetch_add((int *)loops, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < count; i++)
        work(jobs + i * size);
}

static void the_programs_fftw_threads_stay_its_own(void **state) {
    (void)state;
    static int loops;
    assert_true(fftwf_init_threads());
    fftwf_plan_with_nthreads(4);
    fftwf_threads_set_callback(count_and_run, &loops);
    assert_int_equal(reconstruct(values), TL_OK);
    assert_int_equal(loops, 0);
    assert_int_equal(fftwf_planner_nthreads(), 4);
    assert_memory_equal(values, wanted_values, sizeof values);
}

static void openmps_default_is_held_to_the_limit(void **state) {
    (void)state;
    tl_context *many;
    omp_set_num_threads(100 * TL_MAX_THREADS);
    MUST(tl_context_create(
        &(tl_context_options){sizeof(tl_context_options), .device = TL_DEVICE_CPU}, &many, &error));
    assert_int_equal(tl_context_device(many)->threads, TL_MAX_THREADS);
    tl_context_destroy(many);
}

int main(void) {
    omp_set_num_threads(3);
    use_device(0);
    scan = noise_array(VIEWS, ROWS, COLUMNS);
    if (reconstruct(wanted_values) != TL_OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_on_device_arrays_wait_only_if_asked),
        cmocka_unit_test(calls_from_a_parallel_region),
        cmocka_unit_test(the_programs_fftw_threads_stay_its_own),
        cmocka_unit_test(openmps_default_is_held_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
