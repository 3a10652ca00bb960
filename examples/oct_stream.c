/* An acquisition loop: a made-up digitizer submits B-scans of a moving mirror, and the images come
 * back in order. Halfway, the display window changes without stopping the stream.
 *
 *     cc oct_stream.c $(pkg-config --cflags --libs tomolith) -lm -o oct_stream
 */
#include <stdio.h>
#include <stdlib.h>
#include <tomolith/tomolith.h>

enum { SAMPLES = 1024, ASCANS = 512, BSCANS = 20 };

static uint16_t spectra[ASCANS][SAMPLES];

static void acquire(int bscan) {
    for (int n = 0; n < ASCANS * SAMPLES; n++)
        spectra[n / SAMPLES][n % SAMPLES] =
            (uint16_t)(2000 + 500 * cos(6.283185307 * (100 + bscan) * (n % SAMPLES) / SAMPLES));
}

/* A real program would do this on a thread of its own. */
static tl_status display(tl_oct_stream *stream, tl_error *error) {
    tl_oct_result result = tl_oct_result_default();
    const tl_status status = tl_oct_stream_receive(stream, 1.0, &result, error);
    if (status != TL_OK)
        return status;
    const tl_array *picture = &result.images->picture;
    const uint8_t *gray = picture->data;
    int64_t brightest = 0;
    for (int64_t depth = 0; depth < picture->shape[1]; depth++)
        if (gray[depth * picture->strides[1]] > gray[brightest * picture->strides[1]])
            brightest = depth;
    printf("B-scan %d: mirror at bin %d, gray %d\n", (int)result.index, (int)brightest,
           gray[brightest * picture->strides[1]]);
    tl_oct_stream_release(stream);
    return TL_OK;
}

int main(void) {
    tl_oct_chain chain = tl_oct_chain_default();
    chain.samples = SAMPLES;
    chain.background = TL_BACKGROUND_LINE;
    chain.white = 120;
    tl_oct_stream_options options = tl_oct_stream_options_default();
    options.ascans = ASCANS;

    const tl_array buffer = tl_array_3d(spectra, TL_U16, 1, ASCANS, SAMPLES);
    tl_context *context = NULL;
    tl_oct_stream *stream = NULL;
    tl_error error;
    int failed = tl_context_create(NULL, &context, &error) ||
                 tl_oct_stream_create(context, &chain, &options, &stream, &error);
    int waiting = 0;
    for (int bscan = 0; bscan < BSCANS && !failed; bscan++, waiting++) {
        acquire(bscan);
        tl_status status;
        /* Busy means that the consumer has fallen behind: catch up, or drop the buffer. */
        while ((status = tl_oct_stream_submit(stream, &buffer, &error)) == TL_ERROR_BUSY &&
               display(stream, &error) == TL_OK)
            waiting--;
        chain.white = 110;
        failed = status || (bscan == BSCANS / 2 && tl_oct_stream_update(stream, &chain, &error));
    }
    for (; waiting > 0 && !failed; waiting--)
        failed = display(stream, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    tl_oct_stream_destroy(stream);
    tl_context_destroy(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
