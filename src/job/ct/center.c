/* One slice reconstructed about several axes, for picking the axis by eye. */
#include "job/ct/center.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "job/ct/estimate/estimate.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/reading/window.h"
#include "job/device.h"
#include "job/sink/checks.h"
#include "report/montage.h"
#include <inttypes.h>

enum { DEFAULT_TRIALS = 9, LABEL_LETTERS = 8 };

typedef struct trials {
    const job *work;
    const setup *made;
    row_band window;
    int64_t spare_bytes;
    montage page;
    float *slice;
} trials;

/* In cone beam it is the slice that --row sees at the axis, which takes more rows the farther it is
 * from the mid-plane. */
static tl_status reconstruct_trial(trials *state, double column, tl_error *error) {
    const settings *set = &state->work->settings;
    const tl_planner_options planner = job_planner_options(state->work);
    tl_ct_geometry geometry = state->made->geometry;
    tl_ct_grid grid = setup_plan_grid(state->made);
    int64_t slice = tl_min(set->row / state->made->bin_rows, geometry.rows - 1);
    geometry.center_column = column;
    grid.size = state->page.size;
    grid.lines = state->page.lines;
    if (geometry.beam == TL_BEAM_CONE) {
        grid.slices = 1;
        grid.center_z_mm = (geometry.center_row - (double)slice) * geometry.row_pitch_mm /
                           tl_ct_magnification(&geometry);
        grid.center_z_mm += geometry.heights_mm ? geometry.heights_mm[geometry.views / 2] : 0;
        slice = 0;
    } else {
        geometry.rows = 1;
    }
    io_range rows = {.step = 1};
    TL_TRY(tl_analytic_get_rows(&geometry, &grid, slice, 1, &rows.first, &rows.count, error));
    const int64_t spare = state->spare_bytes - rows.count * window_row_bytes(state->window);
    if (spare <= 0)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "the slice takes %" PRId64 " rows; raise --memory, or choose a --row "
                       "nearer the central one",
                       rows.count);
    if (rows.count > state->window.capacity)
        TL_TRY(window_reserve(&state->window, rows.count, error));
    const tl_fbp_options options = {sizeof options, (tl_filter)set->filter, set->object_width,
                                    .planner = &planner, .host_bytes = spare};
    const tl_array volume = tl_grid_slices(&grid, state->slice, 1);
    tl_ct_samples samples;
    tl_analytic *plan;
    TL_TRY(window_read(&state->window, rows, rows.first + rows.count, &samples, error));
    TL_TRY(tl_analytic_create(state->work->context, &geometry, &grid, &options, &plan, error));
    const tl_status status =
        tl_analytic_run(plan, &samples, rows.first, &volume, slice, NULL, error);
    tl_analytic_destroy(plan);
    return status;
}

static tl_status draw_trials(trials *state, tl_error *error) {
    const setup *made = state->made;
    const int64_t count = state->page.panels;
    const double step = state->work->settings.trial_step / (double)made->bin_columns;
    /* The middle one comes first, for the gray window. */
    for (int64_t done = 0; done < count; done++) {
        const int64_t trial = (count / 2 + done) % count, steps = trial - count / 2;
        const double column = fmin(fmax(made->geometry.center_column + (double)steps * step, 0),
                                   (double)made->geometry.columns - 1);
        TL_TRY(reconstruct_trial(state, column, error));
        montage_panel panel = {state->slice, state->page.lines, state->page.size,
                               .is_marked = !done};
        snprintf(panel.label, sizeof panel.label, "%.2f", unbinned(column, made->bin_columns));
        if (!done)
            TL_TRY(montage_choose_window(&state->page, &panel, 1,
                                         &(io_output_spec){.has_air = true}, error));
        montage_draw(&state->page, trial, &panel);
        TL_TRY(job_advance(state->work, (double)(done + 1) / (double)count, error));
    }
    return TL_OK;
}

static tl_status write_montage(const scan *input, const setup *made, const job *work,
                               tl_error *error) {
    const settings *set = &work->settings;
    trials state = {work, made, band_of(input, NULL, 0),
                    .page = montage_lay_out(set->trials, 0, (int64_t)set->size.values[0],
                                            (int64_t)set->size.values[1], LABEL_LETTERS)};
    montage *page = &state.page;
    /* The writer keeps a copy of the picture, and a plan takes about four sinograms. */
    const int64_t pictures = 2 * page->width * page->height + 8 * page->size * page->lines;
    const int64_t plan = 16 * input->views.count * input->columns;
    state.spare_bytes = job_memory(work) - scan_fixed_bytes(input) - pictures;
    if (plan + window_row_bytes(state.window) > state.spare_bytes)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "the montage takes %.0f MiB; raise --memory, or lower --trials or --size",
                       (double)(pictures + plan) / TL_MIB);
    tl_status status;
    io_output *output = NULL;
    json_t *metadata = job_metadata(work, "trial slices");
    const io_output_spec spec = {
        .metadata = metadata, .replace = set->force, .threads = (int)set->threads};
    double since = tl_seconds();
    TL_STEP(TL_NEW(state.slice, page->size * page->lines, "a trial slice", error));
    TL_STEP(TL_NEW(page->picture, page->width * page->height, "the montage", error));
    TL_STEP(draw_trials(&state, error));
    job_lap(work, "reconstruct", &since);
    TL_STEP(montage_write(page, set->output, &spec, &output, error));
    status = io_commit(output, error);
    job_lap(work, "write", &since);
done:
    io_output_close(output);
    json_decref(metadata);
    free(page->picture);
    free(state.slice);
    free(state.window.memory);
    return status;
}

static tl_status choose_trials(const scan *input, const setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    DEFAULT_TO(set, trials, DEFAULT_TRIALS);
    DEFAULT_TO(set, trial_step, 1);
    DEFAULT_TO(set, row,
               made->geometry.beam == TL_BEAM_CONE
                   ? tl_min(tl_max(llround(set->center_row), 0), input->file_rows - 1)
                   : input->file_rows / 2);
    const tl_ct_grid *grid = &made->grid;
    if (tl_max(grid->size, grid->lines) > LARGEST_PANEL) {
        REFINE(set, size,
               sides_of(tl_min(grid->size, LARGEST_PANEL), tl_min(grid->lines, LARGEST_PANEL)));
        job_note(
            work,
            "the trials show the middle %d voxels of the slice; see --voxel and --volume-center",
            LARGEST_PANEL);
    }
    return job_open_device(work, error);
}

/* Moves the column that is reported along the leaning axis. */
static void move_to_row(const scan *input, const setup *made, job *work) {
    settings *set = &work->settings;
    const io_detector *detector = &made->whole.detector;
    const double from = made->geometry.beam == TL_BEAM_CONE ? set->center_row
                                                            : 0.5 * (double)(input->file_rows - 1);
    const double lean_rad = set->lean.numbers.count ? set->lean.numbers.values[0] / DEGREES : 0;
    const double down = ((double)set->row - from) * detector->row_pitch_mm / detector->pitch_mm;
    set->center.numbers.values[0] += round(100 * down * tan(lean_rad)) / 100;
    job_note(work, "the column is that of row %" PRId64 "; in row %g it is %.2f", set->row, from,
             unbinned(made->geometry.center_column, made->bin_columns));
}

tl_status find_center(scan *input, setup *made, job *work, tl_error *error) {
    const settings *set = &work->settings;
    TL_TRY(scan_open(input, work, false, error));
    if (set->output)
        TL_TRY(job_check_output(work, set->output, true, NULL, error));
    TL_TRY(setup_of_scan(made, input, work, error));
    if (set->vectors || (made->geometry.vectors && set->output))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "vectors place the axis themselves, so there is none to find");
    if (set->row >= input->file_rows)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--row %" PRId64 " is past the scan's last, %" PRId64, set->row,
                       input->file_rows - 1);
    if (set->output)
        TL_TRY(job_start_device(work, error));
    TL_TRY(start_looking(input, ESTIMATED_ROWS, false, work, error));
    TL_TRY(estimate_scan(input, made, work, set->output ? FOR_LOOKING : FOR_AXIS, error));
    if (!set->output && IS_SET(set, row))
        move_to_row(input, made, work);
    if (!set->output)
        return TL_OK;
    TL_TRY(choose_trials(input, made, work, error));
    return write_montage(input, made, work, error);
}
