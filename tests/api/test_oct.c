/* OCT plans and streams through the C API, with host arrays. With the argument "cuda", on a GPU. */
#include "support.h"
#include <pthread.h>
#include <sched.h>

enum { SAMPLES = 512, DEPTHS = SAMPLES / 2, ASCANS = 200 };

static tl_oct_chain plain_chain(void) {
    tl_oct_chain chain = tl_oct_chain_default();
    chain.samples = SAMPLES;
    chain.background = TL_BACKGROUND_LINE;
    chain.d2_rad = 7;
    chain.black = 0;
    chain.white = 25;
    return chain;
}

static void run_once(const tl_oct_chain *chain, const tl_array *spectra,
                     const tl_oct_images *images) {
    const tl_oct_options options = {sizeof options, spectra->shape[1], .bscans = 2};
    tl_oct *plan;
    MUST(tl_oct_create(context, chain, &options, &plan, &error));
    MUST(tl_oct_run(plan, spectra, images, NULL, &error));
    tl_oct_destroy(plan);
}

static void a_cosine_lands_on_its_bin(void **state) {
    (void)state;
    static double line[1024];
    static float levels[512];
    for (int n = 0; n < 1024; n++)
        line[n] = 1000 * cos(2 * M_PI * 37 * n / 1024 + 1);
    tl_oct_chain chain = plain_chain();
    chain.samples = 1024;
    chain.d2_rad = 0;
    chain.window = TL_WINDOW_NONE;
    const tl_array spectra = tl_array_3d(line, TL_F64, 1, 1, 1024);
    run_once(
        &chain, &spectra,
        &(tl_oct_images){sizeof(tl_oct_images), .values = tl_array_3d(levels, TL_F32, 1, 512, 1)});
    assert_true(fabs(levels[37] - 20 * log10(512000)) < 1e-3);
    assert_true(levels[36] < 20 && levels[38] < 20);
}

/* The picture is upside down, in rows with a pitch; the field has its depths adjacent. */
static void one_call_gives_the_field_and_a_display_picture(void **state) {
    (void)state;
    enum { BSCANS = 5, WIDTH = 45, PITCH = 64 };
    static _Alignas(8) float field[BSCANS][WIDTH][DEPTHS][2];
    static uint32_t screen[BSCANS][DEPTHS][PITCH];
    const tl_array spectra = noise_array(BSCANS, WIDTH, SAMPLES);
    const tl_oct_images images = {
        sizeof images,
        .field = {field, TL_F32, .ndim = 4, .shape = {BSCANS, DEPTHS, WIDTH, 2},
                  .strides = {2 * WIDTH * DEPTHS, 2, 2 * DEPTHS, 1}},
        .picture = {screen[0][DEPTHS - 1], TL_U8, .ndim = 4, .shape = {BSCANS, DEPTHS, WIDTH, 4},
                    .strides = {4 * DEPTHS * PITCH, -4 * PITCH, 4, 1}}};
    tl_oct_chain chain = plain_chain();
    for (chain.removes_fixed_pattern = 0; chain.removes_fixed_pattern < 2;
         chain.removes_fixed_pattern++) {
        int clamped[2] = {0};
        memset(screen, 0, sizeof screen);
        run_once(&chain, &spectra, &images);
        for (int i = 0; i < BSCANS * DEPTHS * PITCH; i++) {
            const int bscan = i / PITCH / DEPTHS, depth = i / PITCH % DEPTHS, ascan = i % PITCH;
            const uint32_t pixel = screen[bscan][DEPTHS - 1 - depth][ascan], gray = pixel & 255;
            assert_int_equal(pixel, ascan < WIDTH ? 0xff000000 | gray * 0x010101 : 0);
            if (ascan >= WIDTH)
                continue;
            const double level =
                20 * log10f(hypotf(field[bscan][ascan][depth][0], field[bscan][ascan][depth][1]));
            assert_true(fabs(gray - fmin(fmax(level * 255 / 25, 0), 255)) < 0.51);
            clamped[0] += level<0, clamped[1] += level> 25;
        }
        assert_true(clamped[0] > 10 && clamped[1] > 10);
    }
    free(spectra.data);
}

enum { PUSHES = 1000, DISTINCT = 7 };

typedef struct producer {
    tl_oct_stream *stream;
    tl_array spectra;
    int64_t refused;
    tl_status status;
} producer;

static void *produce(void *user) {
    producer *self = user;
    for (int push = 0; push < PUSHES && self->status == TL_OK; push++) {
        const tl_array next = tl_array_range(&self->spectra, 0, push % DISTINCT, 1);
        for (; (self->status = tl_oct_stream_submit(self->stream, &next, NULL)) == TL_ERROR_BUSY;
             self->refused++)
            sched_yield();
    }
    return NULL;
}

static void many_small_pushes_equal_one_large_one(void **state) {
    (void)state;
    const tl_oct_chain chain = plain_chain();
    const tl_array spectra = noise_array(DISTINCT, ASCANS, SAMPLES),
                   whole = noise_array(DISTINCT, DEPTHS, ASCANS);
    run_once(&chain, &spectra, &(tl_oct_images){sizeof(tl_oct_images), .values = whole});
    for (int borrows = 0; borrows < 2; borrows++) {
        const tl_oct_stream_options options = {sizeof options,
                                               TL_F32,
                                               1,
                                               ASCANS,
                                               TL_IMAGE_VALUES | TL_IMAGE_GRAY,
                                               3,
                                               .borrows_buffers = borrows};
        producer source = {.spectra = spectra};
        tl_oct_result result = tl_oct_result_default();
        pthread_t thread;
        int64_t refused = 0;
        MUST(tl_oct_stream_create(context, &chain, &options, &source.stream, &error));
        assert_int_equal(pthread_create(&thread, NULL, produce, &source), 0);
        for (int push = 0; push < PUSHES; push++, refused += result.refused) {
            const tl_array wanted = tl_array_range(&whole, 0, push % DISTINCT, 1);
            MUST(tl_oct_stream_receive(source.stream, 60, &result, &error));
            assert_int_equal(result.index, push);
            assert_same_bits(&result.images->values, &wanted);
        }
        pthread_join(thread, NULL);
        assert_int_equal(source.status, TL_OK);
        assert_int_equal(refused, source.refused);
        tl_oct_stream_destroy(source.stream);
    }
    free(spectra.data);
    free(whole.data);
}

static void updates_apply_from_the_next_buffer_and_a_full_stream_says_so(void **state) {
    (void)state;
    static double background[SAMPLES];
    const tl_oct_stream_options options = {sizeof options, TL_F32,          2,
                                           ASCANS,         TL_IMAGE_VALUES, .buffers = 2};
    const tl_array spectra = noise_array(1, 33, SAMPLES), wanted = noise_array(1, DEPTHS, 33);
    tl_oct_chain chains[2] = {plain_chain(), plain_chain()};
    tl_oct_result result = tl_oct_result_default();
    tl_oct_stream *stream;
    for (int n = 0; n < SAMPLES; n++)
        background[n] = sin(n);
    chains[1].background = TL_BACKGROUND_GIVEN;
    chains[1].background_spectrum = background;
    chains[1].d3_rad = -20;
    MUST(tl_oct_stream_create(context, &chains[0], &options, &stream, &error));
    REFUSED(tl_oct_stream_receive(stream, 0, &result, &error), TL_ERROR_BUSY,
            "nothing was submitted");
    MUST(tl_oct_stream_submit(stream, &spectra, &error));
    MUST(tl_oct_stream_update(stream, &chains[1], &error));
    MUST(tl_oct_stream_submit(stream, &spectra, &error));
    REFUSED(tl_oct_stream_submit(stream, &spectra, &error), TL_ERROR_BUSY, "fallen behind");
    for (int i = 0; i < 2; i++) {
        run_once(&chains[i], &spectra, &(tl_oct_images){sizeof(tl_oct_images), .values = wanted});
        MUST(tl_oct_stream_receive(stream, 0, &result, &error));
        assert_same_bits(&result.images->values, &wanted);
    }
    chains[1].pad = 2;
    REFUSED(tl_oct_stream_update(stream, &chains[1], &error), TL_ERROR_ARGUMENT, "make a new one");
    REFUSED(tl_oct_stream_submit(stream, &wanted, &error), TL_ERROR_ARGUMENT,
            "must be any x any x 512");
    tl_oct_stream_destroy(stream);
    free(spectra.data);
    free(wanted.data);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cosine_lands_on_its_bin),
        cmocka_unit_test(one_call_gives_the_field_and_a_display_picture),
        cmocka_unit_test(many_small_pushes_equal_one_large_one),
        cmocka_unit_test(updates_apply_from_the_next_buffer_and_a_full_stream_says_so),
    };
    use_device(count > 1 && strcmp(arguments[1], "cuda") == 0);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tl_context_destroy(context);
    return failed;
}
