/* The steps of `ct` for one volume. One circle takes those of reconstruct.c. A scan in several
 * sub-scans gets its settings from one of them, and then its slices from each in turn. */
#include "job/ct/joined.h"
#include "core/sizes.h"
#include "job/ct/outcome.h"
#include "job/ct/plan/method.h"
#include "job/ct/volume_files.h"
#include "job/ct/volume_range.h"
#include "job/ct/volume_values.h"

/* The share of --memory that holds slices on their way out, and the most of them. */
enum { BUFFER_SHARE = 4, MOST_SLICES = 256 };

/* The most samples, and voxels times views, of a job that is faster on the CPU than a GPU's start.
 */
static const double SMALL_SAMPLES = 2e6, SMALL_UPDATES = 4e8;

static bool is_joined(const joined_state *state) {
    return state->whole.input.file->scan.sub_scans > 0;
}

static tl_status describe(void *user, job *work, tl_error *error) {
    return ct_circle_steps.describe(user, work, error);
}

static tl_status try_slice(void *user, int64_t index, float **slice, tl_error *error) {
    joined_state *state = user;
    *slice = state->slices;
    return sub_scans_make(&state->parts,
                          (frame_run){state->parts.work->settings.slices.first + index, 1}, *slice,
                          &(counters){0}, error);
}

static tl_status plan(void *user, job *work, bool chooses, tl_error *error) {
    joined_state *state = user;
    if (!is_joined(state))
        return ct_circle_steps.plan(user, work, chooses, error);
    const settings *set = &work->settings;
    TL_TRY(ct_estimate(&state->whole, work, chooses, error));
    const tl_ct_grid *grid = &state->whole.made.grid;
    const int64_t slice_bytes = 4 * tl_grid_area(grid);
    const int64_t fitting = job_memory(work) / BUFFER_SHARE / slice_bytes;
    state->height =
        tl_min(tl_max(fitting, 1), tl_min(MOST_SLICES, set->slices.end - set->slices.first));
    const int64_t room = tl_max(state->height, 2);
    const int64_t held = room * slice_bytes + volume_file_bytes(set, grid);
    state->parts = (sub_scans){work, &state->whole, .memory = tl_max(set->memory - held, 1)};
    TL_TRY(TL_NEW(state->slices, room * tl_grid_area(grid), "the joined slices", error));
    TL_TRY(sub_scans_align(&state->parts, state->slices, error));
    TL_TRY(sub_scans_settle(&state->parts, work, error));
    job_report(work, "{ss si}", "plan", "new", "sub-scans",
               state->whole.input.file->scan.sub_scans);
    const int64_t trials = volume_trials(set, false);
    return trials ? volume_choose_range(work, &(volume_slices){try_slice, state, .grid = grid},
                                        trials, error)
                  : TL_OK;
}

static tl_status specify(void *user, job *work, io_output_spec *spec, tl_error *error) {
    return ct_circle_steps.specify(user, work, spec, error);
}

static tl_status read_nothing(void *user, chunk *part, tl_error *error) {
    (void)user, (void)part, (void)error;
    return TL_OK;
}

static tl_status compute(void *user, chunk *part, const tl_call *call, tl_error *error) {
    joined_state *state = user;
    const int64_t first = state->parts.work->settings.slices.first + part->frames.first;
    state->parts.call = call;
    const tl_status status = sub_scans_make(&state->parts, (frame_run){first, part->frames.count},
                                            state->slices, &part->counts, error);
    state->parts.call = NULL;
    return status;
}

static tl_status write_slices(void *user, chunk *part, tl_error *error) {
    const joined_state *state = user;
    volume_finish(&state->parts.work->settings, state->slices, part->frames.count,
                  &state->whole.made.grid, &part->counts);
    return sink_write(part->output, part->frames, state->slices, error);
}

static tl_status make_slices(void *user, const job *work, sink *output, counters *counts,
                             tl_error *error) {
    joined_state *state = user;
    if (!is_joined(state))
        return ct_circle_steps.execute(user, work, output, counts, error);
    const task steps = {state,
                        "reconstruct",
                        1,
                        .unit = 1,
                        .height = state->height,
                        .read = read_nothing,
                        .compute = compute,
                        .write = write_slices};
    execution done;
    state->parts.totals = (engine_totals){0};
    TL_TRY(execute(&steps, output, &done, error));
    state->whole.wanted.method.totals = state->parts.totals;
    gather_totals(&state->whole.wanted.method);
    *counts = done.counts;
    job_report(work, "{sI sI}", "slab", (json_int_t)steps.height, "slabs", (json_int_t)done.chunks);
    return TL_OK;
}

static void report(const void *user, const job *work, const counters *totals) {
    const joined_state *state = user;
    if (is_joined(state))
        report_outcome(&state->whole.wanted.method, totals, &state->whole.input.findings.mask);
    else
        ct_circle_steps.report(user, work, totals);
}

static void release(void *user, shared_work shared) {
    joined_state *state = user;
    sub_scans_close(&state->parts);
    free(state->slices);
    state->slices = NULL;
    ct_circle_steps.release(user, shared);
}

static bool is_provisional(const void *user, const job *work) {
    return is_joined(user) ? volume_range_is_provisional(&work->settings, false)
                           : ct_circle_steps.is_provisional(user, work);
}

bool joined_is_small(const void *user, const job *work) {
    const ct_state *state = &((const joined_state *)user)->whole;
    const tl_ct_geometry *geometry = &state->made.geometry;
    const double views = (double)(geometry->views * tl_max(work->volumes, 1)),
                 area = (double)tl_grid_area(&state->made.grid);
    return !is_joined(user) && is_analytic(work->settings.method) &&
           views * (double)geometry->rows * (double)geometry->columns <= SMALL_SAMPLES &&
           views * (double)state->made.grid.slices * area <= SMALL_UPDATES;
}

const job_steps ct_joined_steps = {sizeof(joined_state),
                                   describe,
                                   plan,
                                   specify,
                                   make_slices,
                                   report,
                                   release,
                                   ct_review,
                                   is_provisional,
                                   joined_is_small,
                                   .awaits_device = true};
