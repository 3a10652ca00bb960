/* Stacking mended, upright and picked frames on those of the source. */
#include "job/ct/reading/mending.h"
#include "core/sizes.h"
#include "job/ct/reading/scaled.h"
#include <inttypes.h>
#include <strings.h>

tl_status scan_mend_pixels(scan *input, tl_error *error) {
    const pixel_mask *mask = &input->findings.mask;
    if (input->data.binned || (!mask_count(mask) && mask->starved_integral == 0))
        return TL_OK;
    for (int i = 0; i < SCAN_CHAINS; i++) {
        stack_chain *chain = scan_chain(input, i);
        if (!chain->stack)
            continue;
        io_stack_close(&chain->mended);
        TL_TRY(mended_stack(scan_frames(input, chain), mask, &chain->mended, error));
        chain->stack = chain->mended;
    }
    input->array.data = NULL;
    return TL_OK;
}

int64_t scan_mended_samples(const scan *input, io_range rows) {
    const io_range stored = io_span(rows.first * input->bin_rows, rows.count * input->bin_rows);
    return mask_count_in(&input->findings.mask, stored) * input->views.count /
           (input->bin_rows * input->bin_columns);
}

filled_edges scan_filled_edges(const scan *input) {
    const pixel_mask *mask = &input->findings.mask;
    filled_edges filled = {0};
    for (int edge = 0; edge < 2; edge++) {
        int64_t rows = 0, columns = 0;
        for (int64_t row = 0; row < mask->row_count; row++) {
            const masked_row *own = &mask->rows[row];
            if (!own->count || mask_covers_row(mask, row))
                continue;
            const column_run run = own->runs[edge ? own->count - 1 : 0];
            if (edge ? run.end == mask->columns : run.first == 0)
                rows++, columns += run.end - run.first;
        }
        if (rows > 0 && 4 * rows > mask->row_count)
            filled.columns[edge ^ input->flips] =
                tl_min(tl_ceil_div(columns, rows * input->bin_columns), input->columns / 4);
    }
    return filled;
}

io_stack *scan_all_views(const scan *input) {
    return input->kept.stack ? ((derived_stack *)input->kept.stack)->source.stack
                             : input->data.stack;
}

/* Puts the choice of views on top of `below`. */
static tl_status pick_views(scan *input, io_stack *below, tl_error *error) {
    io_stack_close(&input->kept.stack);
    input->data.stack = below;
    input->array.data = NULL;
    if (!input->kept.views)
        return TL_OK;
    TL_TRY(kept_views_stack((frame_stack){below, input->is_sinograms}, input->kept.views,
                            input->views.count, &input->kept.stack, error));
    input->data.stack = input->kept.stack;
    return TL_OK;
}

static tl_status read_ranges(const char *text, int64_t views, bool *is_skipped, tl_error *error) {
    for (const char *rest = text; *rest;) {
        char *end;
        const int64_t first = strtoll(rest, &end, 10);
        const bool has_number = end != rest;
        const int64_t stop = *end == ':' ? strtoll(end + 1, &end, 10) : tl_min(first, views) + 1;
        if (!has_number || first < 0 || stop <= first || stop > views || !strchr(",; ", *end))
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "--skip-views takes views and ranges among the scan's %" PRId64
                           ", as in 7,100:103, and not '%.200s'",
                           views, text);
        memset(is_skipped + first, true, (size_t)(stop - first));
        rest = end + strspn(end, ",; ");
    }
    return TL_OK;
}

tl_status scan_skip_views(scan *input, const job *work, tl_error *error) {
    const char *text = work->settings.skip_views;
    const io_range used = input->views;
    if (!text || strcasecmp(text, "auto") == 0 || strcasecmp(text, "none") == 0)
        return TL_OK;
    tl_status status;
    bool *is_skipped;
    int64_t count = 0;
    TL_TRY(TL_NEW(is_skipped, input->file_views, "the views", error));
    TL_STEP(read_ranges(text, input->file_views, is_skipped, error));
    TL_STEP(TL_NEW(input->kept.views, used.count, "the views", error));
    for (int64_t i = 0; i < used.count; i++) {
        if (!is_skipped[used.first + i * used.step])
            input->kept.views[count++] = used.first + i * used.step;
    }
    if (!count)
        TL_STEP(TL_FAIL(error, TL_ERROR_ARGUMENT, "--skip-views leaves no view"));
    input->views = io_span(0, count);
    job_report(work, "{sI}", "skipped-views", (json_int_t)(used.count - count));
    status = pick_views(input, input->data.stack, error);
done:
    free(is_skipped);
    return status;
}

tl_status scan_repeat_views(scan *input, const int64_t *shown, int64_t count, tl_error *error) {
    int64_t *views;
    TL_TRY(TL_NEW(views, count, "the views", error));
    for (int64_t i = 0; i < count; i++)
        views[i] = scan_source_view(input, shown[i]);
    free(input->kept.views);
    input->kept.views = views;
    input->views = io_span(0, count);
    return pick_views(input, scan_all_views(input), error);
}

tl_status scan_list_skipped(scan *input, const bool *is_skipped, job *work, tl_error *error) {
    enum { RANGE_BYTES = 20 };
    const io_range views = input->views;
    size_t length = 0;
    char *text;
    TL_TRY(TL_NEW(text, (views.count / 2 + 1) * RANGE_BYTES, "the views", error));
    for (int64_t first = 0, end; first < views.count; first = end + 1) {
        for (end = first; end < views.count && is_skipped[end];)
            end++;
        if (end > first)
            length += (size_t)snprintf(text + length, RANGE_BYTES, "%s%d:%d", length ? "," : "",
                                       (int)(views.first + first * views.step),
                                       (int)(views.first + (end - 1) * views.step + 1));
    }
    json_t *kept = json_string(text);
    free(text);
    if (json_array_append_new(work->texts, kept) != 0)
        return TL_FAIL(error, TL_ERROR_MEMORY, "there is no memory for the list of views");
    SETTLE(&work->settings, skip_views, ORIGIN_FOUND, json_string_value(kept));
    return TL_OK;
}

tl_status scan_level_views(scan *input, const settings *set, const float *changes, io_stack **stack,
                           tl_error *error) {
    const io_range used = input->views;
    frame_scale *scales;
    TL_TRY(scaled_stack((frame_stack){scan_all_views(input), input->is_sinograms},
                        input->file_views, scan_field_source(input, true), (frame_scale){1, 0},
                        stack, &scales, error));
    for (int64_t i = 0; i < used.count; i++)
        scales[scan_source_view(input, i)] = set->values == VALUES_ATTENUATION
                                                 ? (frame_scale){1, -changes[i]}
                                                 : (frame_scale){expf(changes[i]), 0};
    return pick_views(input, *stack, error);
}

tl_status scan_shift_views(scan *input, view_shift **shifts, tl_error *error) {
    if (!input->data.shifted) {
        input->data.stack = scan_all_views(input);
        TL_TRY(shifted_stack(input, &input->data.shifted, error));
        TL_TRY(pick_views(input, input->data.shifted, error));
    }
    *shifts = shifted_list(input->data.shifted);
    return TL_OK;
}

void scan_allow_for_shifts(scan *input) {
    for (int64_t view = 0; input->data.shifted && view < input->file_views; view++)
        input->upright_rows =
            tl_max(input->upright_rows,
                   (int64_t)ceil(fabs(shifted_list(input->data.shifted)[view].rows)) + 2);
}

tl_status scan_stand_upright(scan *input, axis_lean lean, tl_error *error) {
    if (input->flips) {
        lean.lean_rad = -lean.lean_rad;
        lean.center_column = (double)input->columns - 1 - lean.center_column;
    }
    input->data.stack = scan_all_views(input);
    input->upright_rows += upright_margin(&lean, input->rows, input->columns);
    for (int i = 0; i < SCAN_CHAINS; i++) {
        stack_chain *chain = scan_chain(input, i);
        if (!chain->stack)
            continue;
        TL_TRY(upright_stack(scan_frames(input, chain), &lean, &chain->upright, error));
        chain->stack = chain->upright;
    }
    return pick_views(input, input->data.stack, error);
}
