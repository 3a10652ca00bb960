/* What single rows of a helix show: its axis, the sense of its table, and its blank views. */
#include "job/ct/estimate/helix_look.h"
#include "core/sizes.h"
#include "job/ct/estimate/blank_views.h"
#include "job/ct/reading/window.h"

enum { SCREENED_COLUMNS = 64, WITNESS_ROWS = 3, BESIDE_VIEWS = 2 };
static const int64_t VIEW_BYTES = TL_MIB / 4, RUN_BYTES = 8 * TL_MIB;
/* What blanks a view changes every row by at least this share of the largest change. */
static const double SHARED_CHANGE = 0.3;

/* A window on one view at a time. */
typedef struct row_reader {
    row_band window;
    int64_t view;
    tl_status status; /* of the last read */
} row_reader;

static tl_status open_reader(row_reader *reader, const scan *input, tl_error *error) {
    *reader = (row_reader){window_on(input, io_span(0, 1)), 0, TL_OK};
    const int64_t rows = VIEW_BYTES / window_row_bytes(reader->window);
    return window_reserve(&reader->window, tl_min(tl_max(rows, 1), input->rows), error);
}

static tl_status read_row(void *user, int64_t view, int64_t row, float *integrals,
                          tl_error *error) {
    row_reader *reader = user;
    const scan *input = reader->window.input;
    if (view != reader->view) {
        reader->window.views = window_on(input, io_span(view, 1)).views;
        reader->window.rows.count = 0;
        reader->view = view;
    }
    const tl_array line = tl_array_3d(integrals, TL_F32, 1, 1, input->columns);
    return reader->status = window_integrals(&reader->window, row, input->rows, &line, error);
}

tl_status match_helix(const scan *input, const axis_sample *sample, axis_finding *found,
                      tl_error *error) {
    row_reader reader;
    *found = (axis_finding){.axis = tl_ct_axis_default()};
    TL_TRY(open_reader(&reader, input, error));
    const tl_status status = tl_ct_match_helix(&sample->geometry, read_row, &reader,
                                               &sample->options, &found->axis, NULL, &found->why);
    free(reader.window.memory);
    if (status == TL_ERROR_MEMORY || reader.status != TL_OK)
        return TL_FAIL(error, status, "%s", found->why.message);
    weigh_match(&sample->integrals, status == TL_OK, found);
    return TL_OK;
}

/* Rows that are stored upside down look the same as a table that runs the other way. A file that
 * states its heights also places the volume in the patient, so there neither is guessed. */
tl_status take_table(const axis_finding *found, job *work, estimate_use use, tl_error *error) {
    const bool is_reversed = found->is_matched && found->axis.table_reversed &&
                             found->axis.column_error <= TL_AXIS_LOOSEST_COLUMNS;
    const bool is_stated = work->settings.origin.heights == ORIGIN_STATED;
    job_report(work, "{sb}", "table-reversed", is_reversed && !is_stated);
    if (!is_reversed)
        return TL_OK;
    if (is_stated) {
        static const char *const doubt =
            "rays that were measured twice match only if the table runs the other way than the "
            "scan states, or if its rows are upside down; give the right --helix or --heights";
        if (use == FOR_VOLUME)
            return TL_FAIL(error, TL_ERROR_DATA, "%s", doubt);
        job_warn(work, "%s", doubt);
        return TL_OK;
    }
    SETTLE(&work->settings, table_reversed, ORIGIN_FOUND, true);
    job_note(work,
             "the table is taken to run the other way, as rays that were measured twice match "
             "only then; if the rows are upside down instead, so is the volume");
    return TL_OK;
}

/* Averages each view of a run into a few columns. */
static tl_status screen_run(row_band *window, int64_t row, float *line, const tl_array *means,
                            bool *is_void, tl_error *error) {
    const int64_t columns = window->input->columns, bands = means->shape[2];
    const tl_array integrals = tl_array_3d(line, TL_F32, 1, 1, columns);
    tl_ct_samples run;
    TL_TRY(window_read(window, io_span(row, 1), row + 1, &run, error));
    for (int64_t view = 0; view < means->shape[0]; view++) {
        tl_ct_samples own = run;
        own.projections = tl_array_range(&run.projections, 0, view, 1);
        is_void[view] = is_void_row(&run, view);
        TL_TRY(tl_ct_line_integrals(&own, &integrals, NULL, error));
        for (int64_t band = 0; band < bands; band++) {
            const int64_t first = band * columns / bands, end = (band + 1) * columns / bands;
            float sum = 0;
            for (int64_t column = first; column < end; column++)
                sum += line[column];
            ((float *)means->data)[view * bands + band] = sum / (float)(end - first);
        }
    }
    return TL_OK;
}

tl_status screen_views(const scan *input, int64_t row, const job *work, bool *is_void,
                       bool *is_blank, tl_error *error) {
    const int64_t views = input->views.count, bands = tl_min(input->columns, SCREENED_COLUMNS);
    const int64_t run = tl_max(tl_min(RUN_BYTES, job_memory(work) / 8) / (8 * input->columns), 1);
    row_band window = {0};
    tl_status status = TL_OK;
    float *values;
    TL_TRY(TL_NEW(values, views * bands + input->columns, "the views' levels", error));
    const tl_array means = tl_array_3d(values, TL_F32, views, 1, bands);
    for (int64_t first = 0; first < views; first += run) {
        const tl_array own = tl_array_range(&means, 0, first, tl_min(run, views - first));
        free(window.memory);
        window = window_on(input, io_span(first, own.shape[0]));
        TL_STEP(window_reserve(&window, 1, error));
        TL_STEP(screen_run(&window, row, values + views * bands, &own, is_void + first, error));
        TL_STEP(job_advance(work, 0, error));
    }
    memcpy(is_blank, is_void, sizeof(bool) * (size_t)views);
    status = find_blank_views(&means, is_blank, error);
done:
    free(window.memory);
    free(values);
    return status;
}

/* Sets `*is_shared` if rows near the top, the middle and the bottom all differ between two views.
 * `lines` has room for two rows. */
static tl_status compare_views(row_reader *reader, int64_t inside, int64_t outside, float *lines,
                               bool *is_shared, tl_error *error) {
    const scan *input = reader->window.input;
    double least = INFINITY, most = 0;
    for (int i = 0; i < WITNESS_ROWS; i++) {
        const int64_t row = (1 + 3 * i) * input->rows / 8;
        TL_TRY(read_row(reader, inside, row, lines, error));
        TL_TRY(read_row(reader, outside, row, lines + input->columns, error));
        double change = 0;
        for (int64_t column = 0; column < input->columns; column++)
            change += lines[column] - lines[input->columns + column];
        least = fmin(least, fabs(change));
        most = fmax(most, fabs(change));
    }
    *is_shared |= least > SHARED_CHANGE * most;
    return TL_OK;
}

tl_status spare_passing_objects(const scan *input, const bool *is_void, bool *is_blank,
                                tl_error *error) {
    const int64_t views = input->views.count;
    row_reader reader;
    tl_status status;
    float *lines = NULL;
    TL_STEP(open_reader(&reader, input, error));
    TL_STEP(TL_NEW(lines, 2 * input->columns, "a row", error));
    for (int64_t first = 0, end; first < views; first = end + 1) {
        for (end = first; end < views && is_blank[end];)
            end++;
        const int64_t depth = tl_min(BESIDE_VIEWS, end - first);
        bool is_shared = memchr(is_void + first, true, (size_t)(end - first)) != NULL;
        if (depth && !is_shared && first > 0)
            TL_STEP(compare_views(&reader, first + depth - 1, first - 1, lines, &is_shared, error));
        if (depth && !is_shared && end < views)
            TL_STEP(compare_views(&reader, end - depth, end, lines, &is_shared, error));
        memset(is_blank + first, is_shared, (size_t)(end - first));
    }
done:
    free(lines);
    free(reader.window.memory);
    return status;
}
