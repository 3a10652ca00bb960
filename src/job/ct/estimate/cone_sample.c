/* Reading the small copy of a scan that decides its axis, within the memory. */
#include "job/ct/estimate/cone_sample.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "job/ct/reading/window.h"

enum { NARROW_BINS = 6, FEWEST_VIEWS = 32, PIECE_VIEWS = 2 };
/* A window that is filled many times costs less than the fresh pages of a large one, unless each
 * filling decodes the frames again. */
static const int64_t USUAL_WINDOW = 16 * TL_MIB, DECODING_WINDOW = 512 * TL_MIB;

/* The rows `first` to `end` of those that the bins take, which are all in the window. */
typedef struct filling {
    row_band *window;
    const tl_axis_bins *bins;
    const tl_array *means;
    float *lines; /* room for one row of all views */
    int64_t first, end;
} filling;

static tl_status fill_views(void *user, int64_t piece, int thread, tl_error *error) {
    (void)thread;
    const filling *work = user;
    const int64_t first = piece * PIECE_VIEWS, columns = work->means->shape[2];
    const int64_t count = tl_min(PIECE_VIEWS, work->means->shape[0] - first);
    const tl_array means = tl_array_range(work->means, 0, first, count);
    const tl_array row = tl_array_3d(work->lines + first * columns, TL_F32, count, 1, columns);
    for (int64_t i = work->first; i < work->end; i++) {
        tl_ct_samples samples =
            band_samples(work->window, io_span(tl_axis_row_of(work->bins, i), 1));
        samples.projections = tl_array_range(&samples.projections, 0, first, count);
        TL_TRY(tl_ct_line_integrals(&samples, &row, NULL, error));
        tl_axis_add_row(work->bins, i, row.data, &means);
    }
    return TL_OK;
}

static tl_status fill_bins(filling part, const job *work, tl_error *error) {
    row_band *window = part.window;
    const tl_axis_bins *bins = part.bins;
    const int64_t limit = bins->first_row + bins->count * bins->height;
    const int64_t rows = bins->count * bins->taken;
    const io_threads threads = {.count = tl_default_threads()};
    while (part.end < rows) {
        tl_ct_samples samples;
        part.first = part.end;
        TL_TRY(window_read(window, io_span(tl_axis_row_of(bins, part.first), 1), limit, &samples,
                           error));
        while (part.end < rows &&
               tl_axis_row_of(bins, part.end) < window->rows.first + window->rows.count)
            part.end++;
        TL_TRY(io_threads_run(&threads, true, tl_ceil_div(window->views.count, PIECE_VIEWS),
                              fill_views, &part, error));
        TL_TRY(job_advance(work, 0, error));
    }
    return TL_OK;
}

static tl_status read_run(const scan *input, tl_view_range run, const tl_axis_bins *bins,
                          const tl_array *means, int64_t window_bytes, const job *work,
                          tl_error *error) {
    row_band window = window_on(input, (io_range){run.first, run.count, run.step});
    const bool decodes = input->data.staged && !input->is_all_decoded;
    const int64_t rows =
        tl_min(window_bytes, decodes ? DECODING_WINDOW : USUAL_WINDOW) / window_row_bytes(window);
    float *lines = NULL;
    tl_status status;
    TL_STEP(window_reserve(&window, tl_min(tl_max(rows, 1), bins->count * bins->height), error));
    TL_STEP(TL_NEW(lines, run.count * input->columns, "finding the axis", error));
    status = fill_bins((filling){&window, bins, means, lines, 0, 0}, work, error);
done:
    free(lines);
    free(window.memory);
    return status;
}

/* The search takes as much again as the sample, once the window is gone. */
static tl_status make_room(const scan *input, int64_t views, const tl_axis_bins *bins,
                           int64_t spare, tl_array *means, tl_error *error) {
    const int64_t count = views * bins->count * input->columns;
    if (8 * count > spare)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "the search takes %.1f MiB more than --memory allows; raise it",
                       ceil(10 * (double)(8 * count - spare) / TL_MIB) / 10);
    float *values;
    TL_TRY(TL_NEW(values, count, "finding the axis", error));
    *means = tl_array_3d(values, TL_F32, views, bins->count, input->columns);
    return TL_OK;
}

tl_status sample_bands(const scan *input, const job *work, const tl_axis_bins *bins,
                       int64_t held_bytes, tl_array *means, tl_error *error) {
    const int64_t views = input->views.count;
    const int64_t spare = job_memory(work) - held_bytes - scan_fixed_bytes(input);
    TL_TRY(make_room(input, views, bins, spare, means, error));
    return read_run(input, (tl_view_range){0, views, 1}, bins, means,
                    spare - 4 * views * (bins->count + 1) * input->columns, work, error);
}

tl_status sample_cone(const scan *input, const job *work, const tl_axis_rows *rows, bool is_narrow,
                      int64_t held_bytes, axis_sample *sample, tl_error *error) {
    const tl_ct_geometry all_views = sample->geometry, *whole = &all_views;
    const tl_axis_bins bins = sample->bins =
        tl_axis_choose_bins(whole, rows, is_narrow ? NARROW_BINS : TL_AXIS_BINS);
    const int64_t view_bytes = 4 * bins.count * input->columns;
    const int64_t wanted = tl_axis_wanted_views(whole, &bins);
    const int64_t spare = job_memory(work) - held_bytes - scan_fixed_bytes(input);
    /* A narrow sample decides no more than a warning, so only it may shrink to fit. */
    const int64_t fitting = tl_min(tl_max(spare / (2 * view_bytes), FEWEST_VIEWS), wanted);
    tl_view_range runs[2];
    const int64_t views = sample->geometry.views =
        tl_axis_choose_views(whole, is_narrow ? fitting : wanted, runs);
    TL_TRY(make_room(input, views, &bins, spare, &sample->integrals, error));
    TL_TRY(TL_NEW(sample->angles_rad, views, "finding the axis", error));
    tl_axis_pick_angles(whole, runs, sample->angles_rad);
    sample->geometry.angles_rad = sample->angles_rad;
    const int64_t window_bytes = spare - views * (view_bytes + 4 * input->columns);
    for (int64_t i = 0, first = 0; i < 2 && runs[i].count; first += runs[i++].count) {
        const tl_array target = tl_array_range(&sample->integrals, 0, first, runs[i].count);
        TL_TRY(read_run(input, runs[i], &bins, &target, window_bytes, work, error));
    }
    return TL_OK;
}
