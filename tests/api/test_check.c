/* `tomolith check` for a build without the command line. */
#include "support.h"

static void count_cases(void *user, const tl_check_result *result) {
    int *totals = user;
    totals[0] += result->passed;
    totals[1] += result->failed;
    if (result->failed)
        print_error("%s: %s\n", result->kernel->name, result->detail);
}

static void every_kernel_matches_the_reference(void **state) {
    (void)state;
    int totals[2] = {0};
    tl_check_options options = tl_check_options_default();
    options.user = totals;
    options.random_cases = 2;
    MUST(tl_check(context, &options, count_cases, &error));
    assert_true(totals[0] > 0);
    assert_int_equal(totals[1], 0);
}

int main(void) {
    use_device(0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_matches_the_reference)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
