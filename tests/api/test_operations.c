/* Gathers, differences and denoising against closed forms. */
#include "operations_support.h"

/* Linear interpolation gives a plane back, and its edge or a fade beyond the border. */
static void gather_reproduces_a_plane(void **state) {
    (void)state;
    float source[4][5][6], values[5];
    const float positions[][3] = {
        {1.5F, 2.25F, 3.75F}, {0, 0, 0}, {3, 4, 5.5F}, {-9, 1, 1}, {NAN, 1, INFINITY}};
    const double wanted[][5] = {{177.25, 1, 346, 12, 16}, {177.25, 1, 173, 0, 0}};
    for (int i = 0; i < 4 * 5 * 6; i++)
        source[i / 30][i / 6 % 5][i % 6] =
            (float)(int)(1 + 100 * (i / 30) + 10 * (i / 6 % 5) + i % 6);
    const tl_array from = tl_array_3d(source, TL_F32, 4, 5, 6), to = tl_array_1d(values, TL_F32, 5);
    const tl_array where = tl_array_2d((void *)positions, TL_F32, 5, 3);
    for (int border = 0; border < 2; border++)
        for (choice it = {0}; next_choice(&it, "gather");) {
            const tl_gather_layout layout = {sizeof layout,         3, {4, 5, 6}, 5, border, 0,
                                             border ? &where : NULL};
            tl_gather *plan;
            MUST(tl_gather_create(context, &layout, &it.options, &plan, &error));
            MUST(tl_gather_run(plan, &from, &where, &to, NULL, &error));
            for (int i = 0; i < 5; i++)
                assert_near(values[i], wanted[border][i], 1e-3);
            tl_gather_destroy(plan);
        }
}

/* More points than one piece of the bus holds. Another source replaces even a constant one. */
static void gather_follows_its_source(void **state) {
    (void)state;
    enum { POINTS = 3000001 };
    float tables[2][3] = {{0, 2, 4}, {0, -1, -2}};
    const tl_array noise = noise_array(2, 1, POINTS);
    const tl_array where = tl_array_2d(noise.data, TL_F32, POINTS, 1);
    const tl_array to = tl_array_1d((float *)noise.data + POINTS, TL_F32, POINTS);
    const tl_gather_layout layout = {sizeof layout, 1, {3}, POINTS, .source_is_constant = 1};
    for (choice it = {0}; next_choice(&it, "gather");) {
        tl_gather *plan;
        MUST(tl_gather_create(context, &layout, &it.options, &plan, &error));
        for (int run = 0; run < 4; run++) {
            const tl_array from = tl_array_1d(tables[run / 2], TL_F32, 3);
            MUST(tl_gather_run(plan, &from, &where, &to, NULL, &error));
            for (int i = 0; i < POINTS; i += 1000)
                assert_near(((float *)to.data)[i],
                            tables[run / 2][1] * fmaxf(((float *)where.data)[i], 0), 0.01);
        }
        tl_gather_destroy(plan);
    }
    free(noise.data);
}

static double dot(const float *a, const float *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void divergence_is_minus_the_adjoint(void **state) {
    (void)state;
    enum { COUNT = 7 * 9 * 20 };
    static const int64_t shapes[][3] = {{COUNT}, {63, 20}, {7, 9, 20}};
    const tl_array noise = noise_array(8, 1, COUNT);
    float *image = noise.data, *field = image + COUNT, *gradient = field + 3 * COUNT;
    float *divergence = gradient + 3 * COUNT;
    for (int ndim = 1; ndim <= 3; ndim++) {
        const int64_t *shape = shapes[ndim - 1];
        tl_array images = {.ndim = ndim}, fields = {.ndim = ndim + 1, {ndim}, {COUNT}};
        for (int64_t axis = ndim - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
            images.shape[axis] = fields.shape[axis + 1] = shape[axis];
            images.strides[axis] = fields.strides[axis + 1] = stride;
        }
        for (choice one = {0}, two = {0};
             next_choice(&one, "gradient") && next_choice(&two, "divergence");) {
            tl_differences *plans[2];
            MUST(tl_differences_create(context, TL_STENCIL_GRADIENT, ndim, shape, &one.options,
                                       &plans[0], &error));
            MUST(tl_differences_create(context, TL_STENCIL_DIVERGENCE, ndim, shape, &two.options,
                                       &plans[1], &error));
            images.data = image, fields.data = gradient;
            MUST(tl_differences_run(plans[0], &images, &fields, NULL, &error));
            images.data = divergence, fields.data = field;
            MUST(tl_differences_run(plans[1], &fields, &images, NULL, &error));
            assert_true(gradient[0] == image[images.strides[0]] - image[0]);
            assert_near(dot(gradient, field, ndim * COUNT), -dot(image, divergence, COUNT), 1e-4);
            REFUSED(tl_differences_run(plans[0], &fields, &images, NULL, &error), TL_ERROR_ARGUMENT,
                    "the image array is");
            tl_differences_destroy(plans[0]);
            tl_differences_destroy(plans[1]);
        }
    }
    free(noise.data);
}

/* Each side of a step moves towards the other by the weight over its thickness, at any scale. */
static void denoising_lowers_a_step(void **state) {
    (void)state;
    static const float units[] = {1, 1e-20F, 1e20F};
    float values[12][6][7];
    const tl_array volume = tl_array_3d(values, TL_F32, 12, 6, 7);
    for (choice it = {0}; next_choice(&it, "tv");) {
        tl_denoise *plan;
        tl_denoise_report report = tl_denoise_report_default();
        MUST(tl_denoise_create(context, 3, volume.shape, &it.options, &plan, &error));
        for (int run = 0; run < 3; run++) {
            const tl_denoise_settings wanted = {sizeof wanted, 2 * units[run], 5000, 1e-4};
            for (int i = 0; i < 12 * 42; i++)
                values[i / 42][i / 7 % 6][i % 7] = i / 42 < 4 ? 0 : 10 * units[run];
            MUST(tl_denoise_run(plan, &volume, &volume, &wanted, NULL, &error));
            assert_near(values[1][2][3] / units[run], 2.0 / 4, 2e-3);
            assert_near(values[11][5][6] / units[run], 10 - 2.0 / 8, 2e-3);
            MUST(tl_denoise_get_report(plan, &report, &error));
            assert_true(report.residual <= 1e-4 && report.iterations < 5000);
        }
        tl_denoise_destroy(plan);
    }
}

static tl_denoise_report denoise(const tl_array *image, double weight) {
    tl_denoise_settings wanted = tl_denoise_settings_default();
    tl_denoise_report report = tl_denoise_report_default();
    tl_denoise *plan;
    wanted.tv_weight = weight;
    MUST(tl_denoise_create(context, 3, image->shape, NULL, &plan, &error));
    MUST(tl_denoise_run(plan, image, image, &wanted, NULL, &error));
    MUST(tl_denoise_get_report(plan, &report, &error));
    tl_denoise_destroy(plan);
    return report;
}

/* A level costs no iterations, and a weight far beyond the contrast levels a step. */
static void denoising_stops_at_the_right_time(void **state) {
    (void)state;
    float values[8][12][16];
    const tl_array image = tl_array_3d(values, TL_F32, 8, 12, 16);
    int iterations[2];
    for (int level = 0; level < 2; level++) {
        for (int i = 0; i < 8 * 12 * 16; i++)
            ((float *)image.data)[i] = roundf(8 * tl_noise((uint64_t)i)) + 60000.0F * (float)level;
        iterations[level] = denoise(&image, 4).iterations;
    }
    assert_int_equal(iterations[0], iterations[1]);
    for (int i = 0; i < 8 * 12 * 16; i++)
        ((float *)image.data)[i] = i % 16 < 8 ? 0 : 0.02F;
    denoise(&image, 4);
    assert_near(values[0][0][0], 0.01, 1e-4);
}

static int cancel(void *user, double fraction) {
    (void)user, (void)fraction;
    return 1;
}

static void denoising_refuses_and_recovers(void **state) {
    (void)state;
    const tl_array noisy = noise_array(3, 20, 30), clean = noise_array(3, 20, 30);
    tl_denoise_settings wanted = tl_denoise_settings_default();
    tl_denoise *plan;
    REFUSED(tl_denoise_create(context, 2, (int64_t[]){5, 0}, NULL, &plan, &error),
            TL_ERROR_ARGUMENT, "empty");
    MUST(tl_denoise_create(context, 3, noisy.shape, NULL, &plan, &error));
    wanted.tv_weight = -1;
    REFUSED(tl_denoise_run(plan, &noisy, &clean, &wanted, NULL, &error), TL_ERROR_ARGUMENT,
            "weight");
    wanted.tv_weight = 1;
    REFUSED(tl_denoise_run(plan, &noisy, &clean, &wanted,
                           &(tl_call){sizeof(tl_call), .progress = cancel}, &error),
            TL_ERROR_CANCELLED, "cancelled");
    ((float *)noisy.data)[99] = NAN;
    REFUSED(tl_denoise_run(plan, &noisy, &clean, &wanted, NULL, &error), TL_ERROR_DATA, "finite");
    ((float *)noisy.data)[99] = 7;
    wanted.tv_weight = 0;
    MUST(tl_denoise_run(plan, &noisy, &clean, &wanted, NULL, &error));
    assert_same_bits(&clean, &noisy);
    tl_denoise_destroy(plan);
    free(noisy.data);
    free(clean.data);
}

/* Neither a ramp, nor edges, nor a blank half changes the estimate. */
static void noise_is_estimated(void **state) {
    (void)state;
    const tl_array image = noise_array(4, 400, 400);
    uint64_t random = 0;
    double deviation;
    for (int i = 0; i < 4 * 400 * 400; i++)
        ((float *)image.data)[i] =
            i % 400 < 200 ? 0
                          : (float)(i % 400 + 50 * (i / 400 % 100 < 50) + 3 * tl_normal(&random));
    MUST(tl_estimate_noise(&image, &deviation, &error));
    assert_near(deviation, 3, 0.1);
    MUST(tl_estimate_noise((tl_array[]){tl_array_range(&image, 2, 0, 200)}, &deviation, &error));
    assert_true(deviation == 0);
    for (int noisy = 0; noisy < 2;
         noisy++) { /* a clean disc, and whole numbers with little noise */
        for (int i = 0; i < 4 * 400 * 400; i++)
            ((float *)image.data)[i] =
                roundf((float)(noisy * 1.2 * tl_normal(&random))) +
                9.0F * (float)(hypot(i % 400 - 200, i / 400 % 400 - 200) < 150);
        MUST(tl_estimate_noise(&image, &deviation, &error));
        assert_near(deviation, noisy * 1.23, 0.04);
    }
    free(image.data);
}

int main(int count, char **arguments) {
    (void)arguments;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(gather_reproduces_a_plane),
                                       cmocka_unit_test(gather_follows_its_source),
                                       cmocka_unit_test(divergence_is_minus_the_adjoint),
                                       cmocka_unit_test(denoising_lowers_a_step),
                                       cmocka_unit_test(denoising_stops_at_the_right_time),
                                       cmocka_unit_test(denoising_refuses_and_recovers),
                                       cmocka_unit_test(noise_is_estimated)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
