/* The weights go a view at a time, which costs little beside a solver's work. */
#include "job/ct/slab_weights.h"
#include "job/ct/reading/ray_weights.h"
#include "job/transfer.h"

tl_status slab_load_weights(slabs *plan, const row_band *band, io_range rows, tl_error *error) {
    const scan *input = band->input;
    if (!input->weights)
        return TL_OK;
    const tl_array all = plan->method.weights =
        array_on(plan->gpu,
                 tl_array_3d(plan->weights, TL_F32, band->views.count, rows.count, input->columns));
    tl_status status;
    io_range *sources;
    float *values = NULL;
    TL_TRY(TL_NEW(sources, rows.count, "the rays' weights", error));
    TL_STEP(TL_NEW(values, all.strides[0], "the rays' weights", error));
    for (int64_t i = 0; i < rows.count; i++) {
        sources[i] = io_span(rows.first + i, 1);
        TL_STEP(slabs_find_rows(plan, &sources[i], error));
    }
    for (int64_t view = 0; view < all.shape[0]; view++) {
        TL_STEP(ray_weights_read(input, band_first_view(band) + view, sources, rows.count, values,
                                 error));
        TL_STEP(array_transfer(plan->gpu, tl_array_range(&all, 0, view, 1),
                               tl_array_3d(values, TL_F32, 1, rows.count, input->columns), error));
    }
done:
    free(values);
    free(sources);
    return status;
}
