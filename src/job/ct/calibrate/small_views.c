/* Adding rows to a small copy, first down the columns and then along the rows. */
#include "job/ct/calibrate/small_views.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "job/ct/reading/window.h"

enum { PIECE_ROWS = 32 };
static const int64_t LARGEST_WINDOW = 256 * TL_MIB;

/* The pixels under a bin's tent, as far as there are any. */
static io_range tent_of(int64_t index, int64_t bin, int64_t pixels) {
    const int64_t first = tl_max(index * bin - bin / 2, 0);
    return io_span(first, tl_min((index + 1) * bin + bin / 2, pixels) - first);
}

static float tent_height(int64_t index, int64_t bin, int64_t pixel) {
    return (float)(2 * bin - llabs(2 * pixel + 1 - (2 * index + 1) * bin));
}

/* [index][2 * bin]: the weights of those pixels, whose sum is 1. */
static tl_status weigh_tents(int64_t bin, int64_t pixels, float **weights, tl_error *error) {
    TL_TRY(TL_NEW(*weights, 2 * pixels, "binning views", error));
    for (int64_t index = 0; index < pixels / bin; index++) {
        const io_range tent = tent_of(index, bin, pixels);
        float sum = 0;
        for (int64_t i = 0; i < tent.count; i++)
            sum += tent_height(index, bin, tent.first + i);
        for (int64_t i = 0; i < tent.count; i++)
            (*weights)[2 * bin * index + i] = tent_height(index, bin, tent.first + i) / sum;
    }
    return TL_OK;
}

typedef struct shrinking {
    small_views *small;
    pixel_bins bins;
    int64_t rows, columns; /* of the large views */
    float *down, *across;  /* the tents */
    float *room;           /* [thread][1 + PIECE_ROWS][column] */
    const small_views *from;
    const row_band *window;
    int64_t first_view; /* of the window, in the small copy */
} shrinking;

static tl_status start_shrinking(shrinking *work, int64_t views, tl_error *error) {
    small_views *small = work->small;
    *small = (small_views){NULL, views, work->rows / work->bins.rows,
                           work->columns / work->bins.columns, work->bins};
    TL_TRY(TL_NEW(small->values, views * small_pixels(small), "a small copy of the scan", error));
    TL_TRY(weigh_tents(work->bins.rows, work->rows, &work->down, error));
    TL_TRY(weigh_tents(work->bins.columns, work->columns, &work->across, error));
    return TL_NEW(work->room, tl_default_threads() * work->columns * (1 + PIECE_ROWS),
                  "binning views", error);
}

static void end_shrinking(shrinking *work) {
    free(work->down);
    free(work->across);
    free(work->room);
}

static float *room_of(const shrinking *work, int thread) {
    return work->room + thread * work->columns * (1 + PIECE_ROWS);
}

static void add_rows(const shrinking *work, int64_t view, io_range rows, const float *values,
                     float *line) {
    const small_views *small = work->small;
    const int64_t bin = work->bins.rows, end = rows.first + rows.count, columns = work->columns;
    for (int64_t index = tl_max(rows.first / bin - 1, 0);
         index < tl_min(end / bin + 2, small->rows); index++) {
        const io_range tent = tent_of(index, bin, work->rows);
        const int64_t first = tl_max(tent.first, rows.first);
        const int64_t last = tl_min(tent.first + tent.count, end);
        if (first >= last)
            continue;
        memset(line, 0, sizeof *line * (size_t)columns);
        for (int64_t row = first; row < last; row++) {
            const float weight = work->down[2 * bin * index + row - tent.first];
            const float *large = values + (row - rows.first) * columns;
#pragma omp simd
            for (int64_t column = 0; column < columns; column++)
                line[column] += weight * large[column];
        }
        float *out = small->values + (view * small->rows + index) * small->columns;
        for (int64_t column = 0; column < small->columns; column++) {
            const io_range wide = tent_of(column, work->bins.columns, columns);
            const float *weights = work->across + 2 * work->bins.columns * column;
            float sum = 0;
            for (int64_t i = 0; i < wide.count; i++)
                sum += weights[i] * line[wide.first + i];
            out[column] += sum;
        }
    }
}

static tl_status add_window(void *user, int64_t view, int thread, tl_error *error) {
    const shrinking *work = user;
    const io_range held = work->window->rows;
    float *line = room_of(work, thread), *values = line + work->columns;
    for (int64_t row = 0; row < held.count; row += PIECE_ROWS) {
        const io_range rows = io_span(held.first + row, tl_min(PIECE_ROWS, held.count - row));
        const tl_array integrals = tl_array_3d(values, TL_F32, 1, rows.count, work->columns);
        tl_ct_samples samples = band_samples(work->window, rows);
        samples.projections = tl_array_range(&samples.projections, 0, view, 1);
        TL_TRY(tl_ct_line_integrals(&samples, &integrals, NULL, error));
        add_rows(work, work->first_view + view, rows, values, line);
    }
    return TL_OK;
}

/* A window of whole pieces gives the same bits for any memory. */
static tl_status read_run(shrinking *state, row_band window, int64_t spare_bytes, const job *work,
                          tl_error *error) {
    const int64_t fitting = tl_min(spare_bytes, LARGEST_WINDOW) / window_row_bytes(window);
    const int64_t height =
        fitting < PIECE_ROWS ? tl_max(fitting, 1) : fitting - fitting % PIECE_ROWS;
    const io_threads threads = {.count = tl_default_threads()};
    tl_status status;
    state->window = &window;
    TL_STEP(window_reserve(&window, tl_min(height, state->rows), error));
    for (int64_t row = 0; row < state->rows; row += height) {
        tl_ct_samples samples;
        TL_STEP(window_read(&window, io_span(row, 1), state->rows, &samples, error));
        TL_STEP(io_threads_run(&threads, true, window.views.count, add_window, state, error));
        TL_STEP(job_advance(work, 0, error));
    }
done:
    state->window = NULL;
    free(window.memory);
    return status;
}

tl_status read_small_views(const scan *input, io_range views, pixel_bins bins, int64_t spare_bytes,
                           const job *work, small_views *small, tl_error *error) {
    shrinking state = {small, bins, input->rows, .columns = input->columns};
    /* A window on sinograms would read the views in between too. */
    const int64_t run = input->is_sinograms && views.step > 2 ? 1 : views.count;
    tl_status status;
    TL_STEP(start_shrinking(&state, views.count, error));
    for (; state.first_view < views.count; state.first_view += run) {
        const io_range some = {views.first + state.first_view * views.step, run, views.step};
        TL_STEP(read_run(&state, window_on(input, some), spare_bytes, work, error));
    }
done:
    end_shrinking(&state);
    return status;
}

static void shrink_view(void *user, int64_t view, int thread) {
    const shrinking *work = user;
    add_rows(work, view, io_span(0, work->rows),
             work->from->values + view * small_pixels(work->from), room_of(work, thread));
}

tl_status shrink_views(const small_views *from, pixel_bins bins, small_views *small,
                       tl_error *error) {
    shrinking state = {small, bins, from->rows, from->columns, .from = from};
    const tl_status status = start_shrinking(&state, from->views, error);
    if (status == TL_OK)
        tl_parallel_for(tl_default_threads(), from->views, shrink_view, &state);
    small->bins = (pixel_bins){bins.columns * from->bins.columns, bins.rows * from->bins.rows};
    end_shrinking(&state);
    return status;
}
