/* Running a job once for each value, on one open source, and drawing the images. */
#include "job/sweep.h"
#include "core/sizes.h"
#include "job/ct/planes/planes.h"
#include "job/ct/volume_values.h"
#include "job/sink/checks.h"
#include "job/sweep_values.h"
#include "report/montage.h"
#include <sys/stat.h>

typedef struct sweep {
    pipeline *line;
    const option_row *row;
    json_t *values, *notes, *warnings;
    request trial; /* with the value under way */
    montage_panel panels[MOST_SWEPT];
    io_output_spec specs[MOST_SWEPT]; /* for what they say about gray values */
    bool is_cropped;
} sweep;

static tl_status reserve(sweep *state, montage_panel *panel, int64_t rows, int64_t columns,
                         int64_t most_rows, tl_error *error) {
    panel->rows = tl_min(rows, most_rows);
    panel->columns = tl_min(columns, LARGEST_PANEL);
    state->is_cropped |= panel->rows < rows || panel->columns < columns;
    return TL_NEW(panel->values, panel->rows * panel->columns, "a panel", error);
}

static tl_status make_slice(sweep *state, montage_panel *panel, io_output_spec *spec,
                            tl_error *error) {
    const numbers_or_text range = state->trial.given.range;
    planes_clear_outputs(&state->trial);
    TL_TRY(planes_inspect(state->line, &state->trial, error));
    const tl_job_extents extents = planes_extents(state->line);
    const int64_t *volume = extents.volume;
    TL_TRY(reserve(state, panel, volume[1], volume[2], LARGEST_PANEL, error));
    const tl_plane plane = {sizeof plane, TL_PLANE_AXIAL, volume[0] / 2,
                            .first_row = (volume[1] - panel->rows) / 2,
                            .first_column = (volume[2] - panel->columns) / 2};
    const tl_array pixels = tl_array_2d(panel->values, TL_F32, panel->rows, panel->columns);
    *spec = (io_output_spec){.has_window = range.numbers.count,
                             .black = range.numbers.values[0],
                             .white = range.numbers.values[1],
                             .has_air = true,
                             .air = volume_air(&state->line->work.settings)};
    return planes_make(state->line, &plane, &pixels, error);
}

/* A B-scan keeps all its depths. */
static tl_status make_bscan(sweep *state, montage_panel *panel, io_output_spec *spec,
                            tl_error *error) {
    SETTLE(&state->trial.given, output, ORIGIN_NONE, NULL);
    TL_TRY(pipeline_resolve(state->line, &state->trial, false, error));
    *spec = state->line->output.spec;
    if (spec->is_complex || spec->is_rgba)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--sweep draws gray images; leave --output-values out");
    if (spec->type == TL_U8)
        *spec = (io_output_spec){.has_window = true, .white = 256};
    tl_array frame = frames_of(&state->line->output.spec);
    const int64_t middle = frame.shape[0] / 2;
    frame.shape[0] = 1;
    TL_TRY(reserve(state, panel, frame.shape[1], frame.shape[2], frame.shape[1], error));
    if (!(frame.data = tl_calloc(frame.strides[0], sizeof(float), "a B-scan", error)))
        return TL_ERROR_MEMORY;
    const tl_array shown =
        tl_array_range(&frame, 2, (frame.shape[2] - panel->columns) / 2, panel->columns);
    const tl_array pixels = tl_array_3d(panel->values, TL_F32, 1, panel->rows, panel->columns);
    tl_status status;
    TL_STEP(pipeline_execute(state->line, &frame, middle, error));
    status = tl_array_copy(&pixels, &shown, error);
done:
    free(frame.data);
    return status;
}

static tl_status make_panel(sweep *state, const request *asked, size_t index, tl_error *error) {
    const char *value = json_string_value(json_array_get(state->values, index));
    montage_panel *panel = &state->panels[index];
    tl_error why;
    snprintf(panel->label, sizeof panel->label, "%s=%s", state->row->name, value);
    state->trial = *asked;
    TL_TRY(request_set(&state->trial, state->row, value, error));
    const tl_status status =
        (asked->command == CT ? make_slice : make_bscan)(state, panel, &state->specs[index], &why);
    json_array_extend(state->notes, state->line->work.notes);
    json_array_extend(state->warnings, state->line->work.warnings);
    pipeline_release(state->line, shared_after(state->row));
    return status == TL_OK ? TL_OK
                           : TL_FAIL(error, status, "with %s: %.900s", panel->label, why.message);
}

/* The panels share one window, so that they can be compared, unless the flags give theirs. */
static tl_status draw(const sweep *state, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    const int64_t count = (int64_t)json_array_size(state->values);
    json_t *metadata = job_metadata(work, "sweep");
    const io_output_spec spec = {
        .metadata = metadata, .replace = set->force, .threads = job_threads(work)};
    io_output *output = NULL;
    montage page;
    tl_status status;
    TL_STEP(montage_open(&page, state->panels, count, 0, error));
    TL_STEP(montage_choose_window(&page, state->panels, count, state->specs, error));
    for (int64_t i = 0; i < count; i++) {
        if (state->specs[i].has_window)
            page.window[0] = state->specs[i].black, page.window[1] = state->specs[i].white;
        montage_draw(&page, i, &state->panels[i]);
    }
    job_report(work, "{s{ss sO} s[ff]}", "sweep", "flag", state->row->name, "values", state->values,
               "window", page.window[0], page.window[1]);
    json_object_update(metadata, work->results);
    TL_STEP(montage_write(&page, set->output, &spec, &output, error));
    status = io_commit(output, error);
done:
    io_output_close(output);
    json_decref(metadata);
    free(page.picture);
    return status;
}

static tl_status run(sweep *state, const request *asked, tl_error *error) {
    job *work = &state->line->work;
    const settings *given = &asked->given;
    const double started = work->started;
    if (given->preview || given->resume || work->ranks.size > 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--sweep writes one picture from one process, and has no use for %s",
                       given->preview  ? "--preview"
                       : given->resume ? "--resume"
                                       : "ranks");
    struct stat facts;
    const char *input = asked->source.path;
    if (given->follow || strcmp(input, "-") == 0 ||
        (stat(input, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--sweep reads its input for each value, so that must be a finished file");
    TL_TRY(sweep_values(asked, &state->row, &state->values, error));
    TL_TRY(job_check_output(work, given->output, true, NULL, error));
    for (size_t i = 0; i < json_array_size(state->values); i++)
        TL_TRY(make_panel(state, asked, i, error));
    job_start(work, asked);
    work->started = started;
    job_add_remarks(work, state->notes, state->warnings);
    if (state->is_cropped)
        job_note(work, "the panels show the middle %d pixels of each image%s", LARGEST_PANEL,
                 asked->command == CT ? "; see --bin and --volume-center" : "");
    return draw(state, work, error);
}

tl_status sweep_run(pipeline *line, const request *asked, tl_error *error) {
    sweep *state;
    TL_TRY(TL_NEW(state, 1, "a sweep", error));
    state->line = line;
    state->notes = json_array();
    state->warnings = json_array();
    const tl_status status = run(state, asked, error);
    line->work.request = asked;
    for (int i = 0; i < MOST_SWEPT; i++)
        free(state->panels[i].values);
    json_decref(state->values);
    json_decref(state->notes);
    json_decref(state->warnings);
    free(state);
    return status;
}
