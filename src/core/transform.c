/* A forward FFT that owns its arrays. */
#include "core/transform.h"
#include "core/sizes.h"

tl_status tl_transform_open(tl_transform *transform, int64_t length, tl_error *error) {
    transform->length = (int)length;
    TL_TRY(TL_NEW(transform->in, length, "a transform", error));
    TL_TRY(TL_NEW(transform->out, length, "a transform", error));
    return tl_fft_plan(transform->length, FFTW_FORWARD, (fftwf_complex *)transform->in,
                       (fftwf_complex *)transform->out, &transform->plan, error);
}

void tl_transform_run(const tl_transform *transform, int64_t count) {
    memset(transform->in + count, 0, sizeof *transform->in * (transform->length - count));
    fftwf_execute(transform->plan);
}

void tl_transform_close(tl_transform *transform) {
    tl_fft_destroy(transform->plan);
    free(transform->in);
    free(transform->out);
}

int tl_transform_highest(const tl_transform *transform, int first, int end) {
    int highest = first;
    for (int bin = first; bin < end; bin++)
        if (tl_power(transform->out[bin]) > tl_power(transform->out[highest]))
            highest = bin;
    return highest;
}
