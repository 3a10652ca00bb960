/* Keeps what the probe reports, and holds every result to the promises of its header. */
#ifndef TL_TESTS_PROBE_RESULTS_H
#define TL_TESTS_PROBE_RESULTS_H

#include "../api/support.h"
#include <tomolith/probe.h>

typedef struct kept {
    char id[64], finding[1024], verdict[1024];
    char series[1024]; /* "[name]" for each */
    char facts[8192];  /* "subject: name = cell;" for each */
    int question;
    double ratio;
} kept;

static struct {
    kept results[64];
    int count;
    double progress;
} seen;

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

#define CONTAINS(text, words)                            \
    do {                                                 \
        if (!strstr(text, words))                        \
            fail_msg("'%s' is not in: %s", words, text); \
    } while (0)

static inline void check_series(const tl_probe_result *result, const tl_probe_series *series) {
    assert_true(series->point_count > 0);
    for (int i = 0; i < series->point_count; i++) {
        const tl_probe_point *point = &series->points[i];
        assert_true(0 <= point->low && point->low <= point->value && point->value <= point->high);
        assert_true(isfinite(point->high));
        assert_true(result->plot == TL_PROBE_BARS ? point->label != NULL
                                                  : point->x > (i ? point[-1].x : 0));
    }
}

static inline void keep(void *user, const tl_probe_result *result) {
    assert_ptr_equal(user, &seen);
    assert_in_range(seen.count, 0, 63);
    kept *copy = &seen.results[seen.count++];
    assert_true(*result->title && *result->method && *result->x_name && *result->unit);
    assert_true(result->ratio_low <= result->ratio && result->ratio <= result->ratio_high);
    assert_true(result->ratio > 0 && result->series_count > 0);
    assert_null(strstr(result->verdict, ". "));
    CONTAINS(result->verdict, " to ");
    assert_null(strchr(result->finding, '('));
    copy->question = result->question;
    copy->ratio = result->ratio;
    APPEND(copy->id, "%s", result->id);
    APPEND(copy->finding, "%s", result->finding);
    APPEND(copy->verdict, "%s", result->verdict);
    for (int i = 0; i < result->series_count; i++) {
        check_series(result, &result->series[i]);
        APPEND(copy->series, "[%s]", result->series[i].name);
    }
    for (const tl_probe_fact *fact = result->facts; fact < result->facts + result->fact_count;
         fact++)
        if (fact->text)
            APPEND(copy->facts, "%s: %s = %s;", fact->subject, fact->name, fact->text);
        else
            APPEND(copy->facts, "%s: %s = %g;", fact->subject, fact->name, fact->value);
}

static inline int follow(void *user, double fraction) {
    (void)user;
    assert_true(seen.progress <= fraction && fraction <= 1);
    seen.progress = fraction;
    return 0;
}

static inline tl_status probe_with(const tl_context *device, tl_probe_options options) {
    memset(&seen, 0, sizeof seen);
    options.struct_size = sizeof options;
    options.user = &seen;
    options.progress = options.progress ? options.progress : follow;
    return tl_probe(device, &options, keep, &error);
}

#define PROBE(...) probe_with(context, (tl_probe_options){__VA_ARGS__})

static inline const kept *result_of(const char *id) {
    for (int i = 0; i < seen.count; i++)
        if (strcmp(seen.results[i].id, id) == 0)
            return &seen.results[i];
    fail_msg("there is no result '%s'", id);
    abort();
}

static inline int on_gpu(void) {
    return tl_context_device(context)->place == TL_PLACE_CUDA;
}

/* The body of main(). An argument asks for the GPU. */
#define RUN_TESTS(tests, wants_gpu)                                 \
    use_device(wants_gpu);                                          \
    const int failures = cmocka_run_group_tests(tests, NULL, NULL); \
    tl_context_destroy(context);                                    \
    return failures

#endif
