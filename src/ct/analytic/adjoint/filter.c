/* The kernels and the buffers that transpose the filter. */
#include "ct/analytic/adjoint/filter.h"
#include "core/array.h"
#include "core/sizes.h"
#include "ct/analytic/adjoint/operations.h"

tl_status tl_filter_transpose_open(tl_filter_transpose *filter, tl_runner *runner,
                                   const tl_filter_problem *forward, int views, tl_error *error) {
    tl_filter_problem *made = &filter->convolution;
    filter->forward = forward;
    *made = (tl_filter_problem){.views = views,
                                .columns = forward->width,
                                .rows = forward->rows,
                                .length = forward->length,
                                .width = tl_convolved_width(forward),
                                .before = (int)tl_max(forward->pad - forward->before, 0),
                                .taper = forward->taper,
                                .response = forward->response};
    const int64_t count = (int64_t)views * made->columns;
    TL_TRY(TL_NEW(made->weights, count, "the filter", error));
    for (int64_t i = 0; i < count; i++)
        made->weights[i] = 1;
    TL_TRY(tl_runner_array(runner, 3, (int64_t[]){views, made->rows, made->width}, false,
                           &filter->padded, error));
    TL_TRY(tl_runner_array(runner, 1, (int64_t[]){2}, false, &filter->repaired, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_FILTER, made, &filter->convolve, error));
    return tl_runner_open(runner, TL_OPERATION_FOLD, forward, &filter->fold, error);
}

void tl_filter_transpose_close(tl_filter_transpose *filter) {
    tl_instance_close(&filter->convolve);
    tl_instance_close(&filter->fold);
    free(filter->convolution.weights);
}

tl_status tl_filter_transpose_run(const tl_filter_transpose *filter, const tl_array *from,
                                  const tl_array *to, int first_view, tl_stream *stream,
                                  tl_error *error) {
    const int width = filter->convolution.width,
              padded = filter->forward->columns + 2 * filter->forward->pad;
    const tl_filter_task convolve = {
        {.projections = *from, .hardening = {0, 1}},
        tl_array_3d(filter->padded.data, TL_F32, from->shape[0], from->shape[1], width),
        .repaired = filter->repaired.data};
    const tl_fold_task fold = {tl_array_range(&convolve.filtered, 2, width - padded, padded), *from,
                               *to, first_view};
    TL_TRY(filter->convolve.kernel->run(&filter->convolve, &convolve, stream, error));
    return filter->fold.kernel->run(&filter->fold, &fold, stream, error);
}
