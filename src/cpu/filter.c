/* The filter step on FFTW.
 *
 * The response is real, so two views go through one complex transform, as its real and imaginary
 * parts. Both are of the same row: rounding then never leaks from one slice into another. */
#include "core/sizes.h"
#include "cpu/fft.h"
#include "cpu/kernels.h"
#include "ct/line_integral.h"
#include "ct/operations.h"
#include <omp.h>

typedef struct transforms {
    fftwf_plan forward, inverse;
} transforms;

/* Each thread has a ring and its spectrum. */
static tl_footprint footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return (tl_footprint){.workspace_bytes = 2 * (int64_t)sizeof(fftwf_complex) * problem->length *
                                             instance->device->info.threads};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream;
    const int length = ((const tl_filter_problem *)instance->problem)->length;
    fftwf_complex *ring = instance->workspace, *spectrum = ring + length;
    transforms *plans;
    TL_TRY(TL_NEW(plans, 1, "the filter", error));
    instance->state = plans;
    TL_TRY(tl_fft_plan(length, FFTW_FORWARD, ring, spectrum, &plans->forward, error));
    return tl_fft_plan(length, FFTW_BACKWARD, spectrum, ring, &plans->inverse, error);
}

static void destroy(tl_instance *instance) {
    transforms *plans = instance->state;
    if (plans && plans->forward)
        fftwf_destroy_plan(plans->forward);
    if (plans && plans->inverse)
        fftwf_destroy_plan(plans->inverse);
    free(plans);
}

static int filter_pair(const tl_instance *instance, const tl_filter_task *task, int view, int row) {
    const tl_filter_problem *problem = instance->problem;
    const transforms *plans = instance->state;
    const int length = problem->length, columns = problem->columns;
    const int parts = view + 1 < task->filtered.shape[0] ? 2 : 1;
    fftwf_complex *ring =
        (fftwf_complex *)instance->workspace + 2 * (int64_t)length * omp_get_thread_num();
    fftwf_complex *spectrum = ring + length;
    int repaired = 0;
    memset(ring, 0, sizeof *ring * length);
    for (int part = 0; part < parts; part++) {
        repaired += tl_row_of_integrals(&task->samples, view + part, row, &spectrum[0][part], 2);
        for (int column = 0; column < columns; column++)
            ring[column][part] = tl_shifted(problem, &spectrum[0][part], column) *
                                 tl_sample_weight(problem, task, view + part, row, column);
        const float first = ring[0][part], last = ring[columns - 1][part];
        const float far = problem->far_share * (first + last) / 2;
        for (int column = 0; column < columns; column++)
            ring[column][part] -= far;
        for (int i = 0; i < problem->pad; i++) {
            ring[columns + i][part] = last * problem->taper[i] - far;
            ring[length - 1 - i][part] = first * problem->taper[i] - far;
        }
    }
    fftwf_execute_dft(plans->forward, ring, spectrum);
    for (int bin = 0; bin < length; bin++) {
        spectrum[bin][0] *= problem->response[bin];
        spectrum[bin][1] *= problem->response[bin];
    }
    fftwf_execute_dft(plans->inverse, spectrum, ring);
    const int64_t *strides = task->filtered.strides;
    for (int part = 0; part < parts; part++) {
        float *out = (float *)task->filtered.data + (view + part) * strides[0] + row * strides[1];
        for (int column = 0; column < problem->width; column++)
            out[column * strides[2]] = ring[tl_in_ring(problem, column)][part];
    }
    return repaired;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream, (void)error;
    const tl_filter_task *task = any_task;
    const int rows = (int)task->filtered.shape[1];
    const int pairs = (int)tl_ceil_div(task->filtered.shape[0], 2) * rows;
    unsigned long long repaired = 0;
#pragma omp parallel for num_threads(instance->device->info.threads) reduction(+ : repaired)
    for (int pair = 0; pair < pairs; pair++)
        repaired += filter_pair(instance, task, pair / rows * 2, pair % rows);
    *task->repaired += repaired;
    return TL_OK;
}

static double estimate(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return 5e-9 * problem->views * problem->rows * problem->length / instance->device->processors;
}

const tl_kernel tl_cpu_filter_fftw = {
    .info = {TL_OPERATION_FILTER, "cpu-fftw", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .estimate = estimate,
    .footprint = footprint,
    .create = create,
    .run = run,
    .destroy = destroy,
};
