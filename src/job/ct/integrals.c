/* Reading and correcting rows band by band, on the host's side of the bus. */
#include "job/ct/integrals.h"
#include "core/sizes.h"
#include "ct/geometry/frames.h"
#include "io/stack.h"
#include "job/ct/outcome.h"
#include "job/ct/reading/window.h"
#include <inttypes.h>

enum { BAND_ROWS = 128 };

tl_status ct_correct_views(const ct_state *state, const job *work, io_range views,
                           const tl_array *integrals, int64_t first_row, int64_t *repaired,
                           tl_error *error) {
    const scan *input = &state->input;
    const tl_ct_geometry geometry = tl_some_views(state->made.geometry, views.first, views.count);
    const int64_t count = integrals->shape[1], margin = state->wanted.margin_rows;
    const tl_planner_options planner = job_planner_options(work);
    tl_correction_options options = state->wanted.corrections;
    options.planner = &planner;
    options.device_arrays_only = false;
    options.rings &= views.count == input->views.count;
    if (options.flat_positions)
        options.flat_positions += views.first;
    options.max_rows = tl_min(count, tl_round_up(4 * margin + 1, BAND_ROWS));
    row_band window = window_on(input, views);
    window.keeps_series = input->series.count > 1;
    tl_correction *plan = NULL;
    tl_correction_report found = tl_correction_report_default();
    tl_status status;
    TL_STEP(window_reserve(&window, tl_min(options.max_rows + 2 * margin, input->rows), error));
    TL_STEP(tl_correction_create(work->context, &geometry, &options, &plan, error));
    for (int64_t done = 0; done < count; done += options.max_rows) {
        const tl_array target =
            tl_array_range(integrals, 1, done, tl_min(options.max_rows, count - done));
        const io_range read =
            rows_with_margins(input, io_span(first_row + done, target.shape[1]), margin);
        tl_ct_samples samples;
        TL_STEP(window_read(&window, read, read.first + read.count, &samples, error));
        TL_STEP(
            tl_correction_run(plan, &samples, read.first, &target, first_row + done, NULL, error));
        TL_STEP(job_advance(work, (double)(done + target.shape[1]) / (double)count, error));
    }
    TL_STEP(tl_correction_get_report(plan, &found, error));
    *repaired = found.repaired_samples;
done:
    tl_correction_destroy(plan);
    free(window.memory);
    return status;
}

tl_status ct_get_integrals(const ct_state *state, const job *work, const tl_array *integrals,
                           int64_t first_row, tl_error *error) {
    const scan *input = &state->input;
    if (!integrals || integrals->ndim != 3 || integrals->place != TL_PLACE_HOST ||
        integrals->shape[0] != input->views.count || integrals->shape[2] != input->columns ||
        integrals->shape[1] < 1 || first_row < 0 || integrals->shape[1] > input->rows - first_row)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the integrals need a host array of %" PRId64 " views, some of the %" PRId64
                       " rows, and %" PRId64 " columns",
                       input->views.count, input->rows, input->columns);
    int64_t repaired;
    TL_TRY(ct_correct_views(state, work, io_span(0, input->views.count), integrals, first_row,
                            &repaired, error));
    warn_of_repairs(work, repaired, integrals->shape[0] * integrals->shape[1] * input->columns);
    return TL_OK;
}
