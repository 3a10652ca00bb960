/* The probe's questions on a real device. Each experiment checks its own values, and fails the call
 * if they are wrong; nothing here depends on how fast the device is. */
#include "results.h"

static void every_question_that_the_device_can_answer_has_results(void **state) {
    (void)state;
    int results[TL_PROBE_QUESTIONS + 1] = {0};
    MUST(PROBE(.question = 0));
    assert_true(seen.progress == 1);
    for (int i = 0; i < seen.count; i++) {
        assert_in_range(seen.results[i].question, 1, TL_PROBE_QUESTIONS);
        assert_ptr_equal(result_of(seen.results[i].id), &seen.results[i]);
        results[seen.results[i].question]++;
    }
    for (int question = 1; question <= TL_PROBE_QUESTIONS; question++)
        assert_int_equal(results[question] > 0, on_gpu() || question == 1 || question == 3);
    CONTAINS(result_of("capacity")->facts, "capacity (KiB)");
    CONTAINS(result_of("line-size")->facts, "line (bytes)");
    CONTAINS(result_of("fetch-granularity")->facts, "fetch (bytes)");
    if (!on_gpu()) {
        CONTAINS(result_of("working-sets")->series, "[broadcast][2D-local][3D-local][random]");
        return;
    }
    assert_string_equal(result_of("random")->series, "[global][global past L1][read-only][texture]"
                                                     "[2D array][3D array][shared][constant]");
    CONTAINS(result_of("filter-weights")->facts, "the next = 256;");
    CONTAINS(result_of("own-fft")->facts, "float2: local bytes = 8192;");
    CONTAINS(result_of("backprojection")->facts, "cuda-global: local bytes = 0;");
}

static void one_question_runs_alone(void **state) {
    (void)state;
    MUST(PROBE(.question = on_gpu() ? 5 : 1));
    assert_true(seen.count > 1);
    for (int i = 0; i < seen.count; i++)
        assert_int_equal(seen.results[i].question, on_gpu() ? 5 : 1);
    if (!on_gpu())
        REFUSED(PROBE(.question = 4), TL_ERROR_UNSUPPORTED, "question 4 needs a GPU");
}

static int cancel(void *user, double fraction) {
    (void)user;
    return fraction > 0.002;
}

static void progress_cancels(void **state) {
    (void)state;
    REFUSED(PROBE(.progress = cancel), TL_ERROR_CANCELLED, "cancelled");
    assert_int_equal(seen.count, 0);
}

static void foolish_arguments_are_refused(void **state) {
    (void)state;
    assert_null(tl_probe_question(0));
    assert_null(tl_probe_question(TL_PROBE_QUESTIONS + 1));
    CONTAINS(tl_probe_question(TL_PROBE_QUESTIONS), "throughput");
    REFUSED(PROBE(.question = 8), TL_ERROR_ARGUMENT, "no question 8");
    REFUSED(PROBE(.question = -1), TL_ERROR_ARGUMENT, "no question -1");
    REFUSED(tl_probe(NULL, NULL, keep, &error), TL_ERROR_ARGUMENT, "context");
    REFUSED(tl_probe(context, NULL, NULL, &error), TL_ERROR_ARGUMENT, "report");
    REFUSED(tl_probe(context, &(tl_probe_options){0}, keep, &error), TL_ERROR_ARGUMENT, "size");
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_question_that_the_device_can_answer_has_results),
        cmocka_unit_test(one_question_runs_alone), cmocka_unit_test(progress_cancels),
        cmocka_unit_test(foolish_arguments_are_refused)};
    RUN_TESTS(tests, argc > 1);
}
