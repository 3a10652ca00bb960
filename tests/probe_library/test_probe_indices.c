/* Timing the caller's own indices. The probe fails unless every path sums the right elements. */
#include "results.h"

enum { THREADS = 333, READS = 7, ELEMENTS = 5 * 7 * 11 };

static int32_t values[THREADS][READS];

static tl_array shuffled(void) {
    for (int i = 0; i < THREADS * READS; i++)
        values[i / READS][i % READS] = (int32_t)(tl_mix((uint64_t)i) % ELEMENTS);
    return tl_array_2d(values, TL_I32, THREADS, READS);
}

static void every_element_size_and_shape_is_served(void **state) {
    (void)state;
    const tl_array indices = shuffled();
    for (int bytes = 1; bytes <= 16; bytes *= 2) {
        MUST(PROBE(.indices = &indices, .element_bytes = bytes, .ndim = 2, .shape = {35, 11}));
        assert_int_equal(seen.count, 1);
        assert_int_equal(result_of("indices")->question, 0);
        assert_string_equal(
            seen.results[0].series,
            on_gpu() ? "[global][global past L1][read-only][texture][2D array][shared][constant]"
                     : "[plain loads]");
        CONTAINS(seen.results[0].facts, "3D array: cannot serve = ");
        MUST(PROBE(.indices = &indices, .element_bytes = bytes, .block_threads = 100, .ndim = 3,
                   .shape = {5, 7, 11}));
        CONTAINS(seen.results[0].series, on_gpu() ? "[3D array]" : "[plain loads]");
    }
}

static void paths_too_small_for_the_array_say_so(void **state) {
    (void)state;
    uint64_t one = 1 << 20;
    const tl_array indices = tl_array_2d(&one, TL_U64, 1, 1);
    MUST(PROBE(.indices = &indices));
    CONTAINS(seen.results[0].facts,
             on_gpu() ? "shared: cannot serve = the array is larger" : "only a GPU has this path");
    assert_null(strstr(seen.results[0].series, "constant"));
}

static void a_bad_index_is_named(void **state) {
    (void)state;
    double list[2][3] = {{0, 1, 2}, {3, 4, 5}};
    tl_array indices = tl_array_2d(list, TL_F64, 2, 3);
    REFUSED(PROBE(.indices = &indices, .ndim = 1, .shape = {5}), TL_ERROR_DATA,
            "thread 1, read 2: index 5 is outside the array, 0 to 4");
    const struct {
        double index;
        const char *words;
    } cases[] = {{1.5, "thread 0, read 1: 1.5 is not a whole number"},
                 {NAN, "not a whole number"},
                 {-1, "index -1 is outside"},
                 {INFINITY, "index inf is outside"},
                 {4294967296, "index 4294967296 is outside"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        list[0][1] = cases[i].index;
        REFUSED(PROBE(.indices = &indices), TL_ERROR_DATA, cases[i].words);
    }
    const tl_array transposed = {list, TL_F64, .ndim = 2, .shape = {3, 2}, .strides = {1, 3}};
    REFUSED(PROBE(.indices = &transposed), TL_ERROR_DATA, "thread 1, read 0");
}

static void bad_options_are_refused(void **state) {
    (void)state;
    const tl_array indices = shuffled(), flat = tl_array_1d(values, TL_I32, READS);
    const tl_array huge = {values, TL_I32, .ndim = 2, .shape = {TL_PROBE_MAX_INDICES, 2}};
    tl_array elsewhere = indices;
    elsewhere.place = TL_PLACE_CUDA;
    REFUSED(PROBE(.indices = &flat), TL_ERROR_ARGUMENT, "any x any");
    REFUSED(PROBE(.indices = &huge), TL_ERROR_ARGUMENT, "pass a part");
    REFUSED(PROBE(.indices = &elsewhere), TL_ERROR_ARGUMENT, "host memory");
    REFUSED(PROBE(.indices = &indices, .question = 1), TL_ERROR_ARGUMENT, "not both");
    REFUSED(PROBE(.indices = &indices, .element_bytes = 3), TL_ERROR_ARGUMENT, "not 3");
    REFUSED(PROBE(.indices = &indices, .block_threads = 1025), TL_ERROR_ARGUMENT, "not 1025");
    REFUSED(PROBE(.indices = &indices, .ndim = 4), TL_ERROR_ARGUMENT, "up to 3");
    REFUSED(PROBE(.indices = &indices, .ndim = 2, .shape = {-4, -100}), TL_ERROR_ARGUMENT, "shape");
    REFUSED(PROBE(.indices = &indices, .ndim = 2, .shape = {0, 100}), TL_ERROR_ARGUMENT, "shape");
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_element_size_and_shape_is_served),
                                       cmocka_unit_test(paths_too_small_for_the_array_say_so),
                                       cmocka_unit_test(a_bad_index_is_named),
                                       cmocka_unit_test(bad_options_are_refused)};
    RUN_TESTS(tests, argc > 1);
}
