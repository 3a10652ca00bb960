/* Filtered back-projection through the C API, with host arrays. With the argument "cuda", on a GPU.
 */
#include "support.h"
#include <pthread.h>
#include <sys/mman.h>

static tl_status reconstruct(const fan_scan *scan, tl_filter filter, const tl_array *volume) {
    tl_fbp_options options = tl_fbp_options_default();
    tl_fbp *plan;
    options.filter = filter;
    tl_status status = tl_fbp_create(context, &scan->geometry, NULL, &options, &plan, NULL);
    if (status == TL_OK)
        status = tl_fbp_run(plan, &scan->samples, volume, NULL, NULL);
    tl_fbp_destroy(plan);
    return status;
}

enum { THREADS = 16 };

static void *reconstruct_own(void *own) {
    fan_scan *scan = own;
    return reconstruct(scan, (tl_filter)(scan->geometry.views % 6), &scan->volume) == TL_OK ? own
                                                                                            : NULL;
}

/* First in the list, so that it starts cold. */
static void threads_give_what_one_after_another_gives(void **state) {
    (void)state;
    static fan_scan scans[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        make_scan(&scans[i], 40 + i, 1 + 5 * (i % 4), 30 + 7 * i);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, reconstruct_own, &scans[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    for (fan_scan *scan = scans; scan < scans + THREADS; scan++) {
        const tl_array together = scan->volume;
        scan->volume = noise_array(together.shape[0], together.shape[1], together.shape[2]);
        assert_non_null(reconstruct_own(scan));
        assert_same_bits(&together, &scan->volume);
        free(together.data);
        free_scan(scan);
    }
}

static void halves_and_view_ranges_add_up_to_the_whole(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 50, 21, 45);
    const tl_array filtered = noise_array(50, 21, 45), parts = noise_array(21, 45, 45);
    const tl_array early = tl_array_range(&filtered, 0, 0, 17),
                   late = tl_array_range(&filtered, 0, 17, 33);
    tl_fbp *plan;
    for (int index = 0; next_kernel(&scan, 8, &index, &plan); tl_fbp_destroy(plan)) {
        MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
        MUST(tl_fbp_filter(plan, &scan.samples, &filtered, NULL, &error));
        MUST(tl_fbp_backproject(plan, &filtered, 0, &parts, TL_WRITE_REPLACE, NULL, &error));
        assert_same_bits(&parts, &scan.volume);
        MUST(tl_fbp_backproject(plan, &late, 17, &parts, TL_WRITE_REPLACE, NULL, &error));
        assert_true(difference(&parts, &scan.volume) > 0.3);
        MUST(tl_fbp_backproject(plan, &early, 0, &parts, TL_WRITE_ADD, NULL, &error));
        assert_true(difference(&parts, &scan.volume) < 1e-5);
    }
    free(filtered.data);
    free(parts.data);
    free_scan(&scan);
}

static void batches_change_no_bit(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 31, 150, 36);
    const tl_array cut = noise_array(150, 36, 36);
    tl_fbp *plan;
    for (int index = 0; next_kernel(&scan, 0, &index, &plan);) {
        MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
        tl_fbp_destroy(plan);
        for (int batch = 1; batch < 100; batch *= 7) {
            assert_non_null(next_kernel(&scan, batch, &(int){index - 1}, &plan));
            MUST(tl_fbp_run(plan, &scan.samples, &cut, NULL, &error));
            tl_fbp_destroy(plan);
            assert_same_bits(&cut, &scan.volume);
        }
    }
    free(cut.data);
    free_scan(&scan);
}

static void types_and_strides_are_honored(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 20, 3, 24);
    MUST(reconstruct(&scan, TL_FILTER_HANN, &scan.volume));

    /* Doubles in Fortran order in, and a volume with its lines running backward out. */
    static double stored[24][3][20];
    const tl_array fortran = {stored, TL_F64, .ndim = 3, .shape = {20, 3, 24},
                              .strides = {1, 20, 60}};
    const tl_array plain = scan.samples.projections, memory = noise_array(3, 24, 24),
                   upright = noise_array(3, 24, 24);
    tl_array backward = tl_array_range(&memory, 1, 23, 24);
    backward.strides[1] *= -1;
    MUST(tl_array_copy(&fortran, &plain, &error));
    assert_true(stored[5][2][7] == ((float *)plain.data)[(7 * 3 + 2) * 24 + 5]);
    scan.samples.projections = fortran;
    MUST(reconstruct(&scan, TL_FILTER_HANN, &backward));
    MUST(tl_array_copy(&upright, &backward, &error));
    assert_same_bits(&upright, &scan.volume);
    scan.samples.projections = plain;
    free(memory.data);
    free(upright.data);
    free_scan(&scan);
}

/* The slices lie so far apart that the last starts past element 2^32; the gaps are never touched.
 */
static void offsets_pass_32_bits(void **state) {
    (void)state;
    const int64_t apart = ((int64_t)1 << 31) + 12345, bytes = 4 * (2 * apart + 32 * 32);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        skip();
    fan_scan scan;
    make_scan(&scan, 12, 3, 32);
    tl_array sparse = tl_array_3d(memory, TL_F32, 3, 32, 32);
    const tl_array gathered = noise_array(3, 32, 32);
    sparse.strides[0] = apart;
    tl_fbp *plan;
    for (int index = 0; next_kernel(&scan, 0, &index, &plan); tl_fbp_destroy(plan)) {
        MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
        MUST(tl_fbp_run(plan, &scan.samples, &sparse, NULL, &error));
        MUST(tl_array_copy(&gathered, &sparse, &error));
        assert_same_bits(&gathered, &scan.volume);
    }
    munmap(memory, bytes);
    free(gathered.data);
    free_scan(&scan);
}

static int cancel_halfway(void *user, double fraction) {
    double *last = user;
    assert_true(fraction >= *last && fraction <= 1);
    *last = fraction;
    return fraction >= 0.5;
}

static void a_cancelled_plan_runs_again(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 30, 40, 70);
    const tl_array after = noise_array(40, 70, 70);
    tl_fbp *plan;
    for (int index = 0; next_kernel(&scan, 4, &index, &plan); tl_fbp_destroy(plan)) {
        double last = 0;
        const tl_call call = {sizeof call, .progress = cancel_halfway, .user = &last};
        MUST(tl_fbp_run(plan, &scan.samples, &scan.volume, NULL, &error));
        REFUSED(tl_fbp_run(plan, &scan.samples, &after, &call, &error), TL_ERROR_CANCELLED,
                "cancelled");
        assert_true(last >= 0.5 && last < 0.7);
        MUST(tl_fbp_run(plan, &scan.samples, &after, NULL, &error));
        assert_same_bits(&after, &scan.volume);
    }
    free(after.data);
    free_scan(&scan);
}

static void a_plan_keeps_within_its_memory(void **state) {
    (void)state;
    fan_scan scan;
    make_scan(&scan, 256, 200, 200);
    tl_fbp_options options = tl_fbp_options_default();
    tl_fbp_report report = tl_fbp_report_default();
    tl_fbp *plan;
    options.host_bytes = 8 << 20;
    options.device_bytes = 64 << 20;
    MUST(tl_fbp_create(context, &scan.geometry, NULL, &options, &plan, &error));
    MUST(tl_fbp_get_report(plan, &report, &error));
    tl_fbp_destroy(plan);
    assert_in_range(report.host_bytes, 1, options.host_bytes);
    assert_in_range(report.device_bytes, 0, options.device_bytes);
    assert_in_range(report.batch_rows, 2, 63);
    options.host_bytes = 1000;
    REFUSED(tl_fbp_create(context, &scan.geometry, NULL, &options, &plan, &error), TL_ERROR_MEMORY,
            "MiB");
    assert_null(plan);
    free_scan(&scan);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_give_what_one_after_another_gives),
        cmocka_unit_test(halves_and_view_ranges_add_up_to_the_whole),
        cmocka_unit_test(batches_change_no_bit),
        cmocka_unit_test(types_and_strides_are_honored),
        cmocka_unit_test(offsets_pass_32_bits),
        cmocka_unit_test(a_cancelled_plan_runs_again),
        cmocka_unit_test(a_plan_keeps_within_its_memory),
    };
    use_device(count > 1 && strcmp(arguments[1], "cuda") == 0);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
