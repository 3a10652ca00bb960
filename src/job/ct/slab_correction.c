/* Running the corrections on a slab's band, a block of views at a time. */
#include "job/ct/slab_correction.h"
#include "core/sizes.h"
#include "job/ct/plan/slab_views.h"
#include "job/ct/reading/mending.h"
#include "job/transfer.h"

static int keep_waiting(void *user, double fraction) {
    (void)fraction;
    const tl_call *whole = user;
    return whole->progress(whole->user, 0);
}

static tl_status correct_block(slabs *plan, chunk *part, io_range block, io_range rows,
                               const tl_array *integrals, const tl_call *whole, tl_error *error) {
    const row_band *band = &plan->bands[part->input_slot];
    const int64_t first = block.first - band_first_view(band);
    const tl_array to = tl_array_range(integrals, 0, first, block.count);
    const tl_call call = {sizeof call, .progress = keep_waiting, .user = (void *)whole,
                          .waits = true};
    tl_ct_samples samples = band_samples(band, band->rows);
    samples.projections = tl_array_range(&samples.projections, 0, first, block.count);
    tl_correction_report before = tl_correction_report_default(), after = before;
    TL_TRY(slabs_plan_correction(plan, block, error));
    TL_TRY(tl_correction_get_report(plan->correction, &before, error));
    TL_TRY(tl_correction_run(plan->correction, &samples, band->rows.first, &to, rows.first, &call,
                             error));
    TL_TRY(tl_correction_get_report(plan->correction, &after, error));
    int64_t *counts = part->counts.of;
    counts[COUNT_REPAIRED] += after.repaired_samples - before.repaired_samples;
    counts[COUNT_ZINGERS] += after.zingers - before.zingers;
    counts[COUNT_DEAD_STRIPES] += after.dead_stripes - before.dead_stripes;
    counts[COUNT_LARGE_STRIPES] += after.large_stripes - before.large_stripes;
    return TL_OK;
}

tl_status slab_correct(slabs *plan, chunk *part, io_range rows, const tl_call *whole,
                       tl_ct_samples *samples, tl_error *error) {
    const row_band *band = &plan->bands[part->input_slot];
    const scan *input = band->input;
    const int64_t first = band_first_view(band), views = band->views.count;
    const tl_array integrals = array_on(
        plan->gpu, tl_array_3d(plan->integrals, TL_F32, views, rows.count, input->columns));
    int64_t *counts = part->counts.of;
    *samples = band_samples(band, rows);
    counts[COUNT_SAMPLES] = views * integrals.strides[0];
    counts[COUNT_REPAIRED] = counts[COUNT_MASKED] =
        scan_mended_samples(input, rows) / input->views.count * views;
    if (!plan->corrects)
        return TL_OK;
    for (int64_t view = first; view < first + views;) {
        const io_range block = slab_block_of(&plan->method, view);
        TL_TRY(correct_block(plan, part, block, rows, &integrals, whole, error));
        view = block.first + block.count;
    }
    *samples = tl_ct_samples_default();
    samples->projections = integrals;
    return TL_OK;
}
