/* The API on several threads at once, in problems small enough for ThreadSanitizer. */
#include "random_scans.h"
#include <pthread.h>
#include <sched.h>

enum { THREADS = 3, PUSHES = 60, ASCANS = 20, SAMPLES = 64, DEPTHS = SAMPLES / 2 };

typedef struct worker {
    scene scan;
    tl_array results[OPERATIONS];
} worker;

static void *run_every_operation(void *user) {
    worker *self = user;
    for (operation which = FBP; which < OPERATIONS; which++) {
        const tl_array input = random_array(&self->scan, takes_volume(which), 1);
        if (serves(&self->scan, which))
            self->results[which] = apply(context, &self->scan, which, &input);
        free(input.data);
    }
    return NULL;
}

static void plans_share_a_context_from_a_cold_start(void **state) {
    (void)state;
    static worker together[THREADS], alone[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        draw_scene(&together[i].scan, i);
        assert_int_equal(pthread_create(&threads[i], NULL, run_every_operation, &together[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        draw_scene(&alone[i].scan, i);
        run_every_operation(&alone[i]);
        for (operation which = FBP; which < OPERATIONS; which++) {
            if (serves(&alone[i].scan, which))
                assert_same_bits(&together[i].results[which], &alone[i].results[which]);
            free(together[i].results[which].data);
            free(alone[i].results[which].data);
        }
    }
}

static tl_oct_stream *stream;
static tl_oct_chain chains[2];
static tl_array spectra;

static void *submit_all(void *unused) {
    for (int push = 0; push < PUSHES; push++)
        while (tl_oct_stream_submit(stream, &spectra, NULL) == TL_ERROR_BUSY)
            sched_yield();
    return unused;
}

static void *keep_updating(void *failures) {
    for (int turn = 0; turn < PUSHES; turn++, sched_yield())
        *(int *)failures += tl_oct_stream_update(stream, &chains[turn % 2], NULL) != TL_OK;
    return NULL;
}

static void a_buffer_sees_one_whole_chain_while_a_third_thread_updates(void **state) {
    (void)state;
    static float wanted[2][DEPTHS * ASCANS];
    const tl_oct_stream_options options = {sizeof options, TL_F32,          1,
                                           ASCANS,         TL_IMAGE_VALUES, .buffers = 3};
    tl_oct_result result = tl_oct_result_default();
    spectra = noise_array(1, ASCANS, SAMPLES);
    chains[0] = tl_oct_chain_default();
    chains[0].samples = SAMPLES;
    chains[1] = chains[0];
    chains[1].d2_rad = 5, chains[1].window = TL_WINDOW_NONE;
    MUST(tl_oct_stream_create(context, &chains[0], &options, &stream, &error));
    for (int i = 0; i < 2; i++) {
        MUST(tl_oct_stream_update(stream, &chains[i], &error));
        MUST(tl_oct_stream_submit(stream, &spectra, &error));
        MUST(tl_oct_stream_receive(stream, 60, &result, &error));
        memcpy(wanted[i], result.images->values.data, sizeof wanted[i]);
    }
    pthread_t producer, updater;
    int failures = 0;
    assert_int_equal(pthread_create(&producer, NULL, submit_all, NULL), 0);
    assert_int_equal(pthread_create(&updater, NULL, keep_updating, &failures), 0);
    for (int push = 0; push < PUSHES; push++) {
        MUST(tl_oct_stream_receive(stream, 60, &result, &error));
        assert_int_equal(result.index, 2 + push);
        const tl_array *got = &result.images->values;
        const int chain = *(const float *)got->data == wanted[1][0];
        assert_memory_equal(got->data, wanted[chain], sizeof wanted[chain]);
    }
    pthread_join(producer, NULL);
    pthread_join(updater, NULL);
    assert_int_equal(failures, 0);
    tl_oct_stream_destroy(stream);
    free(spectra.data);
}

int main(int count, char **words) {
    (void)words;
    use_device(count > 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_share_a_context_from_a_cold_start),
        cmocka_unit_test(a_buffer_sees_one_whole_chain_while_a_third_thread_updates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
