/* Putting a staged stack in front of each stack whose frames are decoded whole. */
#include "job/ct/reading/decoding.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "io/stacks/staged.h"
#include "job/ct/reading/band.h"

static tl_status decode(io_stack *staged, const io_range *rows, int64_t count, const scan *input,
                        const job *work, tl_error *error) {
    const io_staging how = {input->decoders, job_keep_waiting, (void *)work,
                            (job_memory(work) - input->others_bytes) / 4};
    job_monitor *monitor = work->monitor;
    snprintf(monitor->activity, sizeof monitor->activity, ", decoding");
    const tl_status status = staged ? io_stage_rows(staged, rows, count, &how, error) : TL_OK;
    *monitor->activity = 0;
    return status;
}

tl_status scan_decode_rows(const scan *input, const io_range *rows, int64_t count, const job *work,
                           tl_error *error) {
    io_range *wider;
    TL_TRY(TL_NEW(wider, count + 1, "a list of rows", error));
    for (int64_t i = 0; i < count; i++)
        wider[i] = rows_with_margins(input, rows[i], input->upright_rows);
    wider[count] = input->foreseen_rows;
    const tl_status status =
        decode(input->data.staged, wider, count ? count + 1 : 0, input, work, error);
    free(wider);
    return status;
}

int threads_within(int64_t bytes, int64_t each, const job *work) {
    return (int)tl_max(tl_min(job_threads(work), bytes / tl_max(each, 1)), 1);
}

tl_status scan_start_reading(scan *input, int64_t most_rows, const job *work, tl_error *error) {
    const int64_t usable = job_memory(work) - input->others_bytes;
    stack_chain *const chains[] = {&input->data, &input->flat.frames, &input->dark.frames};
    bool is_compressed[TL_COUNT(chains)] = {false};
    int64_t bytes = 0, frame_bytes = 0;
    for (int i = input->is_sinograms; i < TL_COUNT(chains); i++) {
        const io_stack *stack = chains[i]->stack;
        if (!(is_compressed[i] = stack && io_is_decoded_whole(stack)))
            continue;
        bytes +=
            i ? io_stack_bytes(stack)
              : tl_times3(input->views.count, tl_min(most_rows, input->rows), io_row_bytes(stack));
        frame_bytes = tl_max(frame_bytes, stack->rows * io_row_bytes(stack));
    }
    const io_path folder = job_scratch_folder(work);
    const bool fits = bytes <= usable / 2;
    input->staged_bytes = fits ? bytes : 0;
    input->decoders = threads_within(usable / 8, band_reading_bytes(input) + frame_bytes, work);
    for (int i = 0; i < TL_COUNT(chains); i++) {
        if (!is_compressed[i])
            continue;
        io_stack *source = chains[i]->stack;
        const io_range all = io_span(0, source->rows);
        if (!chains[i]->staged)
            TL_TRY(io_staged_stack(source, i ? io_span(0, source->frames) : input->views,
                                   fits ? NULL : folder.text, &chains[i]->staged, error));
        chains[i]->stack = chains[i]->staged;
        if (i)
            TL_TRY(decode(chains[i]->staged, &all, 1, input, work, error));
    }
    input->readers = threads_within(usable / 16, band_reading_bytes(input), work);
    return TL_OK;
}
