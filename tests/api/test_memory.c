/* Memory on the device, and copies to and from it. */
#include "support.h"

static void lines_go_there_and_back(void **state) {
    (void)state;
    const tl_array frames = noise_array(1, 6, 50), back = noise_array(1, 6, 50);
    const tl_array all = tl_array_2d(frames.data, TL_F32, 6, 50);
    const tl_array result = tl_array_2d(memset(back.data, 0, 4 * count_of(&back)), TL_F32, 6, 50);
    tl_array held = tl_array_2d(NULL, TL_F32, 6, 50);
    held.place = tl_context_device(context)->place;
    MUST(tl_device_allocate(context, 4 * count_of(&frames), &held.data, &error));
    MUST(tl_device_copy(context, &held, &all, &error));
    const tl_array from = tl_array_range(&held, 1, 7, 20), to = tl_array_range(&result, 1, 30, 20);
    MUST(tl_device_copy(context, &to, &from, &error));
    for (int i = 0; i < 6 * 50; i++)
        assert_true(((float *)back.data)[i] == (i % 50 < 30 ? 0 : ((float *)frames.data)[i - 23]));

    REFUSED(tl_device_copy(context, &to, &held, &error), TL_ERROR_ARGUMENT, "destination");
    REFUSED(tl_device_copy(context, &back, &frames, &error), TL_ERROR_ARGUMENT, "one axis or two");
    tl_device_free(context, held.data);
    free(frames.data);
    free(back.data);
}

static void more_than_there_is_fails(void **state) {
    (void)state;
    int64_t available;
    void *memory;
    MUST(tl_device_available(context, &available, &error));
    assert_true(available > 0);
    REFUSED(tl_device_allocate(context, -1, &memory, &error), TL_ERROR_ARGUMENT, "size");
    if (tl_context_device(context)->place == TL_PLACE_CUDA) {
        REFUSED(tl_device_allocate(context, 4 * available, &memory, &error), TL_ERROR_MEMORY,
                "MiB");
        assert_null(memory);
    }
    MUST(tl_pinned_allocate(context, 100, &memory, &error));
    memset(memory, 1, 100);
    tl_pinned_free(context, memory);
    tl_pinned_free(context, NULL);
}

static void the_count_of_gpus_is_the_first_index_that_fails(void **state) {
    (void)state;
    tl_context_options options = tl_context_options_default();
    tl_context *beyond;
    options.device = TL_DEVICE_CUDA;
    options.device_index = tl_gpu_count();
    assert_int_not_equal(tl_context_create(&options, &beyond, NULL), TL_OK);
    assert_true(options.device_index > 0 || tl_context_device(context)->place == TL_PLACE_HOST);
}

int main(int count, char **arguments) {
    (void)arguments;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_go_there_and_back), cmocka_unit_test(more_than_there_is_fails),
        cmocka_unit_test(the_count_of_gpus_is_the_first_index_that_fails)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
