/* Any allocation in a general operation may fail: that gives a message, and nothing is kept. */
#include "refusals.h"

enum { SIDE = 8, COUNT = SIDE * SIDE * SIDE };
static const int64_t shape[] = {SIDE, SIDE, SIDE};

static float input[3 * COUNT], output[3 * COUNT];
static tl_array source, result;

static tl_status gather_life(const tl_context *watched, const choice *kernel) {
    const tl_array positions = tl_array_2d(input, TL_F32, COUNT, 3);
    const tl_array values = tl_array_1d(output, TL_F32, COUNT);
    tl_gather_layout layout = tl_gather_layout_default();
    layout.ndim = 3;
    memcpy(layout.shape, shape, sizeof shape);
    layout.points = COUNT;
    tl_gather *plan;
    TL_TRY(tl_gather_create(watched, &layout, &kernel->options, &plan, &error));
    plan_is_made();
    const tl_status status = tl_gather_run(plan, &source, &positions, &values, NULL, &error);
    tl_gather_destroy(plan);
    return status;
}

static void gather(void **state) {
    (void)state;
    refuse_with_each_kernel(gather_life, "gather");
}

static tl_status differences_life(const tl_context *watched, const choice *kernel) {
    const tl_array image = tl_array_2d(input, TL_F32, SIDE, SIDE);
    const tl_array field = tl_array_range(&result, 0, 0, 2);
    tl_differences *plan;
    TL_TRY(tl_differences_create(watched, TL_STENCIL_GRADIENT, 2, shape, &kernel->options, &plan,
                                 &error));
    plan_is_made();
    const tl_status status = tl_differences_run(plan, &image, &field, NULL, &error);
    tl_differences_destroy(plan);
    return status;
}

static void differences(void **state) {
    (void)state;
    refuse_with_each_kernel(differences_life, "gradient");
}

static tl_status denoise_life(const tl_context *watched, const choice *kernel) {
    tl_denoise_settings settings = tl_denoise_settings_default();
    settings.iterations = 20;
    tl_denoise *plan;
    TL_TRY(tl_estimate_noise(&source, &settings.tv_weight, &error));
    TL_TRY(tl_denoise_create(watched, 3, shape, &kernel->options, &plan, &error));
    plan_is_made();
    const tl_status status = tl_denoise_run(plan, &source, &result, &settings, NULL, &error);
    tl_denoise_destroy(plan);
    return status;
}

static void denoising(void **state) {
    (void)state;
    refuse_with_each_kernel(denoise_life, "tv");
}

static tl_status sparse_life(const tl_context *watched, const choice *kernel) {
    static const int32_t starts[] = {0, 2, 2, 5}, columns[] = {0, 3, 1, 2, 3};
    const tl_sparse_matrix matrix = {sizeof matrix, 3, 4, 5, TL_I32, starts, columns, input};
    const tl_array vector = tl_array_1d(input, TL_F32, 4), product = tl_array_1d(output, TL_F32, 3);
    tl_sparse *plan;
    TL_TRY(tl_sparse_create(watched, &matrix, &kernel->options, &plan, &error));
    plan_is_made();
    const tl_status status = tl_sparse_run(plan, &vector, &product, NULL, &error);
    tl_sparse_destroy(plan);
    return status;
}

static void sparse(void **state) {
    (void)state;
    refuse_with_each_kernel(sparse_life, "sparse");
}

static tl_status memory_life(const tl_context *watched, const choice *kernel) {
    (void)kernel;
    tl_context_options options = tl_context_options_default();
    options.device = is_on_cpu() ? TL_DEVICE_CPU : TL_DEVICE_CUDA;
    tl_context *second = NULL;
    tl_array from = tl_array_1d(NULL, TL_F32, COUNT), to = from;
    to.place = tl_context_device(watched)->place;
    tl_status status;
    TL_STEP(tl_context_create(&options, &second, &error));
    TL_STEP(tl_pinned_allocate(watched, sizeof input, &from.data, &error));
    TL_STEP(tl_device_allocate(watched, sizeof input, &to.data, &error));
    TL_STEP(tl_device_copy(watched, &to, &from, &error));
done:
    tl_device_free(watched, to.data);
    tl_pinned_free(watched, from.data);
    tl_context_destroy(second);
    return status;
}

static void contexts_and_memory(void **state) {
    (void)state;
    refuse_on_each_side(memory_life);
}

/* The other tests prove nothing unless the ledger sees what is not given back. */
static void the_ledger_sees_what_is_held(void **state) {
    (void)state;
    tl_denoise *plan;
    tl_context *second;
    ledger_open(0);
    MUST(tl_context_create(NULL, &second, &error));
    assert_int_equal(ledger_read().held, 1);
    MUST(tl_denoise_create(ledger_watch_device(context, 0), 3, shape, NULL, &plan, &error));
    assert_true(ledger_read().held >= 4); /* the context, the plan, a stream and a buffer */
    tl_denoise_destroy(plan);
    tl_context_destroy(second);
    assert_int_equal(ledger_read().held, 0);
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    ledger_watch_heap();
    for (int i = 0; i < 3 * COUNT; i++)
        input[i] = tl_noise((uint64_t)i);
    source = tl_array_3d(input, TL_F32, SIDE, SIDE, SIDE);
    result = tl_array_3d(output, TL_F32, SIDE, SIDE, SIDE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_ledger_sees_what_is_held),
                                       cmocka_unit_test(gather),
                                       cmocka_unit_test(differences),
                                       cmocka_unit_test(denoising),
                                       cmocka_unit_test(sparse),
                                       cmocka_unit_test(contexts_and_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
