/* A small copy of a cone scan for finding its axis: some of the views, with the rows in bins. A
 * lean, and the cone itself, move a ray's opposite to another row, so single rows would not do. */
#include "core/sizes.h"
#include "pipeline/ct/survey_axis.h"

enum { BINS = 32, NARROW_BINS = 6, ROWS_A_BIN = 16 };
enum { MOST_VIEWS = 256, ENOUGH_VIEWS = 120, FEWEST_VIEWS = 32 };
/* The sample and the search may take this much in any case, and this share of a larger scan. */
static const int64_t SMALL_BYTES = 12 * TL_MIB, SCAN_SHARE = 32;
static const int64_t LARGEST_WINDOW = 512 * TL_MIB;

/* A lean needs a margin above and below the object. Returns the number of bins. */
static int64_t choose_bins(const tl_ct_geometry *geometry, io_range rows, bool is_narrow,
                           tl_ct_axis_options *options) {
    const int64_t margin = tl_max(rows.count / 8, geometry->columns / 32) + 2;
    const int64_t first = tl_max(rows.first - margin, 0);
    const int64_t count = tl_min(rows.first + rows.count + margin, geometry->rows) - first;
    const int64_t height = options->binned_rows = tl_ceil_div(count, BINS);
    const int64_t bins = tl_min(count / height, is_narrow ? NARROW_BINS : BINS);
    const double level =
        fmin(fmax(geometry->center_row, (double)rows.first), (double)(rows.first + rows.count));
    options->first_row =
        tl_min(tl_max((int64_t)level - bins * height / 2, first), first + count - bins * height);
    return bins;
}

/* How many views at either end of a scan in order have opposite rays; all, if it is not. */
static int64_t count_end_views(const setup *made) {
    const tl_ct_geometry *geometry = &made->geometry;
    const double *angles = made->angles_rad, span = angles[geometry->views - 1] - angles[0];
    const double fan =
        (double)geometry->columns * geometry->pitch_mm / geometry->source_detector_mm;
    const double reach = fmax(fabs(span) - M_PI, 0) + 1.2 * fan;
    int64_t count = 2;
    for (int64_t view = 1; view < geometry->views; view++) {
        if ((angles[view] - angles[view - 1]) * span < 0)
            return geometry->views;
        count += fabs(angles[view] - angles[0]) <= reach;
    }
    return count;
}

/* About `most` of the views that are used, in one or two runs. */
static void choose_views(const setup *made, int64_t most, io_range runs[2]) {
    const int64_t views = made->geometry.views, ends = count_end_views(made);
    const bool takes_ends = 2 * ends < views;
    const int64_t step = tl_ceil_div(takes_ends ? 2 * ends : views, most);
    const int64_t count = tl_ceil_div(takes_ends ? ends : views, step);
    runs[0] = (io_range){0, count, step};
    runs[1] = (io_range){views - 1 - (count - 1) * step, takes_ends ? count : 0, step};
}

/* Logarithms take longer than reading, so a high bin takes in only some of its rows. */
static tl_status fill_bins(scan *part, const tl_ct_axis_options *options, const tl_array *bins,
                           float *lines, job *work, tl_error *error) {
    const int64_t height = options->binned_rows, taken = tl_min(height, ROWS_A_BIN);
    const int64_t end = options->first_row + bins->shape[1] * height, columns = part->columns;
    const tl_array row = tl_array_3d(lines, TL_F32, part->views.count, 1, columns);
    for (int64_t i = 0; i < bins->shape[1] * taken; i++) {
        tl_ct_samples samples;
        TL_TRY(scan_read(part, options->first_row + (2 * i + 1) * height / (2 * taken), 1, end,
                         &samples, error));
        TL_TRY(tl_ct_line_integrals(&samples, &row, NULL, error));
        for (int64_t view = 0; view < part->views.count; view++) {
            float *sums = (float *)bins->data + view * bins->strides[0] + i / taken * columns;
            for (int64_t column = 0; column < columns; column++)
                sums[column] += lines[view * columns + column] / (float)taken;
        }
        TL_TRY(job_advance(work, 0, error));
    }
    return TL_OK;
}

static tl_status read_run(const scan *input, io_range run, const tl_ct_axis_options *options,
                          const tl_array *bins, int64_t window_bytes, job *work, tl_error *error) {
    scan part = scan_of_views(input, run);
    const int64_t rows = tl_min(window_bytes, LARGEST_WINDOW) / scan_row_bytes(&part);
    float *lines = NULL;
    tl_status status;
    TL_STEP(
        scan_reserve(&part, tl_min(tl_max(rows, 1), bins->shape[1] * options->binned_rows), error));
    TL_STEP(TL_NEW(lines, run.count * input->columns, "finding the axis", error));
    status = fill_bins(&part, options, bins, lines, work, error);
done:
    free(lines);
    free(part.window.memory);
    return status;
}

tl_status sample_cone(const scan *input, const setup *made, job *work, io_range rows,
                      bool is_narrow, int64_t held_bytes, axis_sample *sample, tl_error *error) {
    const int64_t bins = choose_bins(&made->geometry, rows, is_narrow, &sample->options);
    const int64_t view_bytes = 4 * bins * input->columns;
    const int64_t share = 4 * input->views.count * input->rows * input->columns / SCAN_SHARE;
    const int64_t wanted =
        tl_min(tl_max(tl_max(share, SMALL_BYTES) / (2 * view_bytes), ENOUGH_VIEWS), MOST_VIEWS);
    /* The search takes as much again as the sample, once the window is gone. */
    const int64_t spare = job_memory(work) - held_bytes - scan_fixed_bytes(input) -
                          input->window.capacity * scan_row_bytes(input);
    /* A narrow sample decides no more than a warning, so only it may shrink to fit. */
    const int64_t fitting = tl_min(tl_max(spare / (2 * view_bytes), FEWEST_VIEWS), wanted);
    io_range runs[2];
    choose_views(made, is_narrow ? fitting : wanted, runs);
    const int64_t views = sample->geometry.views = runs[0].count + runs[1].count;
    if (2 * views * view_bytes > spare)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "the search takes %.1f MiB more than --memory allows; raise it",
                       ceil(10 * (double)(2 * views * view_bytes - spare) / TL_MIB) / 10);
    float *values;
    TL_TRY(TL_NEW(values, views * view_bytes / 4, "finding the axis", error));
    sample->integrals = tl_array_3d(values, TL_F32, views, bins, input->columns);
    TL_TRY(TL_NEW(sample->angles_rad, views, "finding the axis", error));
    sample->geometry.angles_rad = sample->angles_rad;
    const int64_t window_bytes = spare - views * (view_bytes + 4 * input->columns);
    for (int64_t i = 0, first = 0; i < 2 && runs[i].count; first += runs[i++].count) {
        const tl_array target = tl_array_range(&sample->integrals, 0, first, runs[i].count);
        for (int64_t view = 0; view < runs[i].count; view++)
            sample->angles_rad[first + view] =
                made->angles_rad[runs[i].first + view * runs[i].step];
        TL_TRY(read_run(input, runs[i], &sample->options, &target, window_bytes, work, error));
    }
    return TL_OK;
}
