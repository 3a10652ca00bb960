/* Correcting a piece of the scan, and then taking the means over rows and over columns. A slicer
 * takes both: for the second, the arrays have their rows and columns exchanged. */
#include "job/ct/planes/binned.h"
#include "core/sizes.h"
#include "job/transfer.h"
#include <inttypes.h>

static int64_t rows_of(const scan *input, detector_bins bins) {
    return (input->rows - bins.first_row) / bins.rows;
}

int64_t binned_bytes(const scan *input, detector_bins bins) {
    return tl_times3(4 * input->views.count, rows_of(input, bins), input->columns / bins.columns);
}

tl_status binned_open(binned_scan *binned, const scan *input, const job *work, detector_bins bins,
                      int64_t bytes, tl_error *error) {
    const int64_t total = rows_of(input, bins), row_bytes = binned_bytes(input, bins) / total;
    const int64_t count = tl_min(tl_max(bytes / row_bytes, 1), total);
    *binned = (binned_scan){
        work, bins,
        .integrals = array_on(job_gpu(work), tl_array_3d(NULL, TL_F32, input->views.count, count,
                                                         input->columns / bins.columns))};
    TL_TRY(held_rows_open(&binned->rows, total, count, error));
    binned->bytes = count * row_bytes;
    return tl_device_allocate(work->context, binned->bytes, &binned->integrals.data, error);
}

void binned_close(binned_scan *binned) {
    if (binned->integrals.data)
        tl_device_free(binned->work->context, binned->integrals.data);
    free(binned->rows.is_held);
    *binned = (binned_scan){0};
}

/* The plan and the memory that last while rows are being filled. */
typedef struct filling {
    binned_scan *binned;
    resident_scan *resident;
    const correction_recipe *recipe;
    tl_correction *correction;
    char *memory;
    float *corrected, *averaged;
} filling;

/* Each row of `to` becomes the mean of `bin` rows of `from`. */
static tl_status average_rows(const filling *state, tl_array from, tl_array to, int64_t bin,
                              tl_error *error) {
    tl_ct_geometry geometry = tl_ct_geometry_default();
    tl_ct_grid grid = tl_ct_grid_default();
    geometry.views = to.shape[0];
    geometry.angles_rad = state->recipe->geometry->angles_rad;
    geometry.rows = from.shape[1] = to.shape[1] * bin;
    geometry.columns = to.shape[2];
    grid.slice_spacing_mm = (double)bin;
    const tl_plan_options options = {sizeof options, .device_arrays_only = true};
    tl_slicer *plan;
    TL_TRY(
        tl_slicer_create(state->binned->work->context, &geometry, &grid, &options, &plan, error));
    const tl_status status =
        tl_slicer_run(plan, &from, 0, &to, 0, &(tl_call){sizeof(tl_call), .waits = true}, error);
    tl_slicer_destroy(plan);
    return status;
}

static tl_array columns_as_rows(tl_array array) {
    const int64_t extent = array.shape[1], stride = array.strides[1];
    array.shape[1] = array.shape[2], array.strides[1] = array.strides[2];
    array.shape[2] = extent, array.strides[2] = stride;
    return array;
}

static tl_status fill(void *user, io_range rows, tl_error *error) {
    filling *state = user;
    const binned_scan *binned = state->binned;
    const scan *input = state->resident->band.input;
    const detector_bins bins = binned->bins;
    const tl_call call = {sizeof call, .progress = job_keep_waiting, .user = (void *)binned->work,
                          .waits = true};
    const io_range fine = io_span(bins.first_row + rows.first * bins.rows, rows.count * bins.rows);
    const io_range read = rows_with_margins(input, fine, state->recipe->margin_rows);
    const tl_context *gpu = job_gpu(binned->work);
    const tl_array last =
        tl_array_range(&binned->integrals, 1, rows.first - binned->rows.cover.first, rows.count);
    const tl_array averaged =
        bins.columns == 1 ? last
                          : array_on(gpu, tl_array_3d(state->averaged, TL_F32, last.shape[0],
                                                      rows.count, input->columns));
    const tl_array corrected =
        bins.rows == 1 ? averaged
                       : array_on(gpu, tl_array_3d(state->corrected, TL_F32, last.shape[0],
                                                   fine.count, input->columns));
    tl_ct_samples samples;
    TL_TRY(resident_samples(state->resident, read, &samples, error));
    TL_TRY(tl_correction_run(state->correction, &samples, read.first, &corrected, fine.first, &call,
                             error));
    if (bins.rows > 1)
        TL_TRY(average_rows(state, corrected, averaged, bins.rows, error));
    return bins.columns > 1 ? average_rows(state, columns_as_rows(averaged), columns_as_rows(last),
                                           bins.columns, error)
                            : TL_OK;
}

static int64_t lay_out(filling *state, int64_t piece) {
    const scan *input = state->resident->band.input;
    const detector_bins bins = state->binned->bins;
    const int64_t row_bytes = 4 * input->views.count * input->columns;
    int64_t bytes = 0;
    state->averaged = tl_carve(state->memory, &bytes, bins.columns > 1 ? piece * row_bytes : 1);
    state->corrected =
        tl_carve(state->memory, &bytes, (bins.rows > 1) * piece * bins.rows * row_bytes);
    return bytes;
}

static tl_status fill_missing(filling *state, io_range rows, tl_error *error) {
    const correction_recipe *recipe = state->recipe;
    const row_band *band = &state->resident->band;
    const scan *input = band->input;
    const tl_context *context = state->binned->work->context;
    const detector_bins bins = state->binned->bins;
    const int64_t margin = recipe->margin_rows, row_bytes = 4 * input->views.count * input->columns;
    const int64_t readable = band->capacity - (band->capacity < input->rows) * 2 * margin;
    if (readable < bins.rows)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "the plane needs %" PRId64 " rows of the scan at once, and %" PRId64
                       " fit; raise --memory, or use --bin",
                       bins.rows + 2 * margin, band->capacity);
    const int64_t fine =
        tl_min(tl_max(recipe->scratch_bytes / 2 / row_bytes, 2 * margin), readable);
    const int64_t piece = tl_min(tl_max(fine / bins.rows, 1), rows.count);
    tl_correction_options options = recipe->options;
    options.max_rows = piece * bins.rows;
    TL_TRY(tl_correction_create(context, recipe->geometry, &options, &state->correction, error));
    TL_TRY(tl_device_allocate(context, lay_out(state, piece), (void **)&state->memory, error));
    lay_out(state, piece);
    const io_range all = io_span(bins.first_row + rows.first * bins.rows, rows.count * bins.rows);
    TL_TRY(resident_expect(state->resident, rows_with_margins(input, all, margin), error));
    return held_rows_need(&state->binned->rows, rows, piece, fill, state, error);
}

tl_status binned_samples(binned_scan *binned, resident_scan *resident,
                         const correction_recipe *recipe, io_range rows, tl_ct_samples *samples,
                         tl_error *error) {
    filling state = {binned, resident, .recipe = recipe};
    const tl_status status =
        held_rows_have(&binned->rows, rows) ? TL_OK : fill_missing(&state, rows, error);
    tl_correction_destroy(state.correction);
    tl_device_free(binned->work->context, state.memory);
    TL_TRY(status);
    *samples = tl_ct_samples_default();
    samples->projections =
        tl_array_range(&binned->integrals, 1, rows.first - binned->rows.cover.first, rows.count);
    return TL_OK;
}
