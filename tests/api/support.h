/* What the tests of the C API share: the device under test, and small scans of noise. */
#ifndef TL_TESTS_SUPPORT_H
#define TL_TESTS_SUPPORT_H

#include "core/noise.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <tomolith/tomolith.h>

#include <cmocka.h>

static tl_context *context;
static tl_error error;

#define MUST(call)                         \
    do {                                   \
        if ((call) != TL_OK) {             \
            fail_msg("%s", error.message); \
            abort();                       \
        }                                  \
    } while (0)

/* The call fails with this status, and its message holds these words. */
#define REFUSED(call, status, words)                              \
    do {                                                          \
        assert_int_equal(call, status);                           \
        if (!strstr(error.message, words))                        \
            fail_msg("'%s' is not in: %s", words, error.message); \
    } while (0)

/* Opens the context, or ends the program as skipped. */
static inline void use_device(int wants_gpu) {
    tl_context_options options = tl_context_options_default();
    options.device = wants_gpu ? TL_DEVICE_CUDA : TL_DEVICE_CPU;
    if (tl_context_create(&options, &context, &error) != TL_OK) {
        printf("skipped: %s\n", error.message);
        exit(wants_gpu ? 77 : EXIT_FAILURE);
    }
}

static inline int64_t count_of(const tl_array *array) {
    return array->shape[0] * array->shape[1] * array->shape[2];
}

/* New memory, for free(). */
static inline tl_array noise_array(int64_t frames, int64_t rows, int64_t columns) {
    float *values = malloc(sizeof *values * frames * rows * columns);
    if (!values)
        abort();
    for (int64_t i = 0; i < frames * rows * columns; i++)
        values[i] = tl_noise((uint64_t)i);
    return tl_array_3d(values, TL_F32, frames, rows, columns);
}

static inline void assert_same_bits(const tl_array *got, const tl_array *wanted) {
    assert_int_equal(memcmp(got->data, wanted->data, 4 * count_of(wanted)), 0);
}

/* The relative L2 difference of contiguous arrays. */
static inline double difference(const tl_array *got, const tl_array *wanted) {
    double miss = 0, norm = 0;
    for (int64_t i = 0; i < count_of(wanted); i++) {
        const double a = ((const float *)got->data)[i], b = ((const float *)wanted->data)[i];
        miss += (a - b) * (a - b);
        norm += b * b;
    }
    return sqrt(miss / norm);
}

enum { MOST_VIEWS = 256 };

/* A curved fan over a full turn. */
typedef struct fan_scan {
    double angles_rad[MOST_VIEWS];
    tl_ct_geometry geometry;
    tl_ct_samples samples;
    tl_array volume;
} fan_scan;

static inline void make_scan(fan_scan *scan, int views, int rows, int columns) {
    for (int view = 0; view < views; view++)
        scan->angles_rad[view] = 2 * M_PI * view / views;
    scan->geometry = (tl_ct_geometry){sizeof scan->geometry,
                                      TL_BEAM_FAN,
                                      TL_DETECTOR_CURVED,
                                      views,
                                      rows,
                                      columns,
                                      scan->angles_rad,
                                      .pitch_mm = 0.5,
                                      .center_column = NAN,
                                      .source_axis_mm = columns,
                                      .source_detector_mm = 2 * columns};
    scan->samples = tl_ct_samples_default();
    scan->samples.projections = noise_array(views, rows, columns);
    scan->volume = noise_array(rows, columns, columns);
}

static inline void free_scan(fan_scan *scan) {
    free(scan->samples.projections.data);
    free(scan->volume.data);
}

/* The name of the next back-projection kernel that serves the scan, with a plan for it; or NULL. */
static inline const char *next_kernel(const fan_scan *scan, int64_t batch_rows, int *index,
                                      tl_fbp **plan) {
    tl_planner_options planner = tl_planner_options_default();
    tl_fbp_options options = tl_fbp_options_default();
    options.planner = &planner;
    options.max_batch_rows = batch_rows;
    for (const tl_kernel_info *kernel; (kernel = tl_context_kernel(context, (*index)++));) {
        planner.kernel = kernel->name;
        const tl_status status =
            tl_fbp_create(context, &scan->geometry, NULL, &options, plan, &error);
        if (status != TL_ERROR_UNSUPPORTED) {
            MUST(status);
            return kernel->name;
        }
    }
    return NULL;
}

#endif
