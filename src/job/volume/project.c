/* The steps of `project` in their order: describe the scan to make, plan, and project. */
#include "job/volume/project.h"
#include "core/clock.h"
#include "core/error.h"
#include "io/metadata.h"
#include "io/notes.h"
#include "io/stacks/threaded.h"
#include "job/ct/geometry/stored.h"
#include "job/source/source.h"
#include "job/volume/project_setup.h"

/* At about 70 keV, the mean energy behind a patient at 120 kV. */
static const double USUAL_WATER_PER_MM = 0.0192;
/* Scanners mark what lies outside their field with Hounsfield units below this. */
static const double LEAST_MEASURED_HU = -1024;

/* Undoes what `ct` or a scanner did to the values. */
static void find_units(projection *steps, const json_t *metadata, job *work) {
    settings *set = &work->settings;
    const io_units units = io_units_of(metadata);
    const bool is_from_scanner = units.is_hounsfield && !(units.water_per_mm > 0);
    if (is_from_scanner && !IS_SET(set, hounsfield))
        job_note(work,
                 "the volume is in Hounsfield units, and water is taken to attenuate %g in a "
                 "mm; see --hounsfield",
                 USUAL_WATER_PER_MM);
    if (is_from_scanner)
        DEFAULT_TO(set, hounsfield, USUAL_WATER_PER_MM);
    else if (units.is_hounsfield)
        STATE(set, hounsfield, units.water_per_mm);
    steps->least =
        is_from_scanner ? set->hounsfield * (1 + LEAST_MEASURED_HU / 1000) - 1e-7 : -INFINITY;
    const io_scale scale = io_scale_of(metadata);
    const bool is_scaled = scale.slope > 0;
    steps->slope = is_scaled ? scale.slope : 1;
    steps->intercept = scale.intercept;
    if (is_scaled)
        job_note(work, "the stored values were scaled back by the file's %s and %s", IO_SLOPE_KEY,
                 IO_INTERCEPT_KEY);
    if (IS_SET(set, hounsfield)) {
        steps->slope *= set->hounsfield / 1000;
        steps->intercept = set->hounsfield * (1 + steps->intercept / 1000);
    }
}

static tl_status describe(void *user, job *work, tl_error *error) {
    project_state *state = user;
    settings *set = &work->settings;
    const bool holds_scan = io_traits_of(set->output).holds_scan;
    io_hints hints;
    TL_TRY(source_hints(set, &set->volume_shape, &hints, error));
    TL_TRY(source_open(work, &hints, &state->input, error));
    TL_TRY(io_threaded_stack(set->threads, job_memory(work) / 16, &state->input->data, error));
    TL_TRY(io_read_ahead_stack(job_memory(work) / 8, &state->input->data, error));
    io_stack *volume = state->input->data;
    TL_TRY(expect_content(volume->path, state->input->metadata, "volume", error));
    job_report(work, "{ss}", "center-origin", IS_GIVEN(set, center) ? "given" : "assumed");
    TL_TRY(project_setup(state->input, &state->made, work, error));
    state->steps = (projection){work, &state->made, volume,
                                .is_sinogram = volume->ndim == 2 &&
                                               state->made.geometry.rows == 1 && !holds_scan};
    find_units(&state->steps, state->input->metadata, work);
    state->stored = stored_scan(&state->made, work, holds_scan || !set->output, true);
    /* A scan in memory has both forms of its angles, as it may yet go to any format. */
    if (!set->output && !state->stored.trajectory.vectors && set->angles.numbers.count) {
        state->stored.trajectory.start_deg = set->angles.numbers.values[0];
        state->stored.trajectory.stop_deg = set->angles.numbers.values[1];
    }
    return TL_OK;
}

static tl_status plan(void *user, job *work, bool chooses, tl_error *error) {
    project_state *state = user;
    double since = tl_seconds();
    tl_basis basis;
    (void)chooses;
    TL_TRY(projection_open(&state->steps, error));
    const tl_kernel_info *kernel = tl_projector_kernel(state->steps.plan, &basis);
    job_record_kernel(work, kernel, basis);
    job_lap(work, "plan", &since);
    return TL_OK;
}

static tl_status specify(void *user, job *work, io_output_spec *spec, tl_error *error) {
    const project_state *state = user;
    const tl_ct_geometry *geometry = &state->made.geometry;
    const bool is_sinogram = state->steps.is_sinogram;
    json_t *metadata = job_metadata(work, "scan");
    (void)error;
    *spec = (io_output_spec){.type = TL_F32,
                             .ndim = is_sinogram ? 2 : 3,
                             .frames = is_sinogram ? 1 : geometry->views,
                             .rows = is_sinogram ? geometry->views : geometry->rows,
                             .columns = geometry->columns,
                             .metadata = metadata,
                             .scan = &state->stored};
    io_carry_patient(metadata, state->input->metadata);
    return TL_OK;
}

static tl_status make_views(void *user, const job *work, sink *output, counters *counts,
                            tl_error *error) {
    const task steps = projection_task(&((project_state *)user)->steps);
    (void)work, (void)counts;
    return execute(&steps, output, &(execution){0}, error);
}

static void release(void *user, shared_work shared) {
    project_state *state = user;
    projection_close(&state->steps);
    setup_free(&state->made);
    if (shared < SHARES_SOURCE) {
        io_close(state->input);
        state->input = NULL;
    }
}

const job_steps project_steps = {sizeof(project_state), describe, plan, specify, make_views, NULL,
                                 .release = release};
