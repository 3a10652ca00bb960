/* `simulate ct`: projections of a phantom, their flats and darks, and the true volume. */
#include "job/simulate/ct.h"
#include "core/noise.h"
#include "core/sizes.h"
#include "io/paths.h"
#include "job/ct/geometry/beam.h"
#include "job/ct/geometry/stored.h"
#include "job/ct/geometry/trajectory.h"
#include "job/simulate/exposure.h"
#include "job/simulate/phantoms.h"
#include "job/sink/checks.h"
#include <limits.h>

enum { FIELD_FRAMES = 10, DEFAULT_PHOTONS = 20000, BATCH_PIXELS = 1 << 21 };
enum { SCAN, FLATS, DARKS, TRUTH, OUTPUTS };

typedef struct simulation {
    job *work;
    setup made;
    tl_ellipsoid parts[MOST_PHANTOM_PARTS];
    int part_count;
    exposure detector; /* no photons: the scan holds line integrals */
    tl_array fields[2];
    float *values; /* a projection or a slice */
    float *counts; /* room for either type */
    json_t *metadata;
    io_output *outputs[OUTPUTS];
} simulation;

/* DICOM-CT-PD gets what it was made for: a curved detector, on a helix of pitch 1. */
static void choose_clinical_scan(settings *set) {
    if (IS_SET(set, geometry) || set->vectors)
        return;
    DEFAULT_TO(set, geometry, TL_BEAM_CONE);
    DEFAULT_TO(set, detector, TL_DETECTOR_CURVED);
    if (IS_SET(set, shape) || IS_SET(set, angles) || IS_SET(set, angle_step) || set->heights)
        return;
    DEFAULT_TO(set, shape, (number_list){3, {1440, 16, 128}});
    DEFAULT_TO(set, angles, two_numbers(0, 1440));
    DEFAULT_TO(set, helix, 16);
}

static json_t *metadata_of(const simulation *state, const char *content) {
    json_t *metadata = job_metadata(state->work, content);
    if (io_traits_of(state->work->settings.output).is_clinical)
        json_object_update_new(
            metadata, json_pack("{sf sf}", IO_WATER_KEY, PHANTOM_WATER_PER_MM, IO_TABLE_KEY, 0.0));
    return metadata;
}

static tl_status choose_geometry(simulation *state, tl_error *error) {
    settings *set = &state->work->settings;
    if (!set->shape.count) {
        int64_t views;
        const bool is_cone = set->vectors || set->geometry == TL_BEAM_CONE;
        TL_TRY(count_listed_views(state->work, &views, error));
        DEFAULT_TO(set, shape,
                   is_cone ? (number_list){3, {360, 128, 128}} : (number_list){3, {720, 8, 512}});
        set->shape.values[0] = views ? (double)views : set->shape.values[0];
    }
    if (!set->vectors && !IS_SET(set, pixel_angle))
        DEFAULT_TO(
            set, pixel,
            (number_list){
                1, {(has_source(set) ? 256 : 128) / set->shape.values[set->shape.count - 1]}});
    if (!set->vectors && has_source(set)) {
        DEFAULT_TO(set, source_axis, IS_SET(set, source_detector) ? set->source_detector / 2 : 250);
        DEFAULT_TO(set, source_detector, 2 * set->source_axis);
    }
    return setup_of_shape(&state->made, state->work, error);
}

/* The phantom fills the circle that the nearer edge of the detector reaches. */
static void choose_phantom(simulation *state) {
    settings *set = &state->work->settings;
    const tl_ct_geometry *geometry = &state->made.geometry;
    const double columns = 0.5 + fmin(geometry->center_column,
                                      (double)geometry->columns - 1 - geometry->center_column);
    double radius_mm = fmax(columns, 0.5) * geometry->pitch_mm, spacing_mm[3];
    if (geometry->beam != TL_BEAM_PARALLEL) {
        const double ratio = radius_mm / geometry->source_detector_mm;
        radius_mm = geometry->source_axis_mm *
                    sin(geometry->detector == TL_DETECTOR_CURVED ? ratio : atan(ratio));
    }
    setup_spacing(&state->made, spacing_mm);
    /* In a cone the phantom must end within the volume, and the head is 1.5 units high. */
    const double height_mm = (double)state->made.grid.slices * spacing_mm[0];
    const bool is_tall = geometry->beam == TL_BEAM_CONE && set->phantom == PHANTOM_SHEPP_LOGAN;
    state->part_count =
        phantom_parts(set->phantom, radius_mm, (is_tall ? 0.25 : 0.5) * height_mm, state->parts);
    for (int i = 0; i < state->part_count; i++)
        state->parts[i].center_mm[2] += state->made.lift_mm;
}

static tl_status expose_fields(simulation *state, tl_error *error) {
    settings *set = &state->work->settings;
    const tl_ct_geometry *geometry = &state->made.geometry;
    if (!set->flats.numbers.count && !set->darks.numbers.count && !set->noise)
        return TL_OK;
    DEFAULT_TO(set, flats, one_number(DEFAULT_PHOTONS));
    DEFAULT_TO(set, seed, 1);
    exposure *detector = &state->detector;
    *detector = (exposure){geometry->rows,
                           geometry->columns,
                           set->flats.numbers.values[0],
                           set->darks.numbers.values[0],
                           set->noise,
                           tl_mix((uint64_t)set->seed)};
    if (!(detector->photons > 0 && detector->dark >= 0))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--flats must be above 0, and --darks not below it");
    const int64_t frames = set->noise ? FIELD_FRAMES : 1;
    for (int i = 0; i < (detector->dark > 0 ? 2 : 1); i++) {
        tl_array *field = &state->fields[i];
        *field =
            tl_array_3d(NULL, exposure_type(detector), frames, geometry->rows, geometry->columns);
        field->data = tl_calloc(frames * field->strides[0], (int64_t)tl_type_size(field->type),
                                "the flats", error);
        if (!field->data)
            return TL_ERROR_MEMORY;
        for (int64_t frame = 0; frame < frames; frame++)
            expose(detector, NULL, i == 0, tl_array_range(field, 0, frame, 1).data);
    }
    return TL_OK;
}

/* For formats with no room for flats and darks: scan.tif gets scan_flats.tif beside it. */
static tl_status write_beside(simulation *state, int which, tl_error *error) {
    const settings *set = &state->work->settings;
    const tl_array *field = &state->fields[which - FLATS];
    const char *name = which == FLATS ? "flats" : "darks",
               *extension = io_output_extension(set->output);
    char path[PATH_MAX + 8];
    snprintf(path, sizeof path, "%.*s_%s%s", (int)(extension - set->output), set->output, name,
             extension);
    const io_output_spec spec = {
        field->type, 3, field->shape[0], field->shape[1], field->shape[2], .replace = set->force};
    job_note(state->work, "the %s are in a file of their own: reconstruct with --%s %s", name, name,
             path);
    TL_TRY(expect_distinct(path, set->truth, error));
    TL_TRY(job_check_output(state->work, path, false, NULL, error));
    TL_TRY(io_create(path, &spec, &state->outputs[which], error));
    return io_write(state->outputs[which], field->data, field->shape[0], error);
}

/* The views that are made and written together. A sinogram is one frame. */
static int64_t batch_views(const simulation *state) {
    const tl_ct_geometry *geometry = &state->made.geometry;
    return state->work->settings.shape.count == 2
               ? geometry->views
               : tl_min(tl_ceil_div(BATCH_PIXELS, geometry->rows * geometry->columns),
                        geometry->views);
}

static tl_status write_scan(simulation *state, const io_output_traits *traits, tl_error *error) {
    const settings *set = &state->work->settings;
    const tl_ct_geometry *geometry = &state->made.geometry;
    const bool has_counts = state->detector.photons > 0,
               is_sinogram = set->shape.count == 2 && !traits->holds_scan;
    io_output_spec spec = {.type = has_counts ? exposure_type(&state->detector) : TL_F32,
                           .ndim = is_sinogram ? 2 : 3,
                           .frames = is_sinogram ? 1 : geometry->views,
                           .rows = is_sinogram ? geometry->views : geometry->rows,
                           .columns = geometry->columns,
                           .metadata = state->metadata,
                           .replace = set->force,
                           .threads = job_threads(state->work)};
    /* The axis is left for `ct` to find in a full turn. */
    const io_scan stored =
        stored_scan(&state->made, state->work, traits->holds_scan,
                    traits->is_clinical || (has_source(set) && !state->made.coverage.full_turn));
    spec.scan = &stored;
    if (traits->holds_scan) {
        spec.flats = state->fields[0].data ? &state->fields[0] : NULL;
        spec.darks = state->fields[1].data ? &state->fields[1] : NULL;
    }
    for (int which = FLATS;
         which <= DARKS && !traits->holds_scan && state->fields[which - FLATS].data; which++)
        TL_TRY(write_beside(state, which, error));
    TL_TRY(io_create(set->output, &spec, &state->outputs[SCAN], error));

    const int64_t frame_views = spec.rows / geometry->rows, batch = batch_views(state);
    for (int64_t first = 0; first < geometry->views; first += batch) {
        const int64_t views = tl_min(batch, geometry->views - first);
        const tl_array values =
            tl_array_3d(state->values, TL_F32, views, geometry->rows, geometry->columns);
        const tl_array counts =
            tl_array_3d(state->counts, spec.type, views, geometry->rows, geometry->columns);
        TL_TRY(
            tl_phantom_project(state->parts, state->part_count, geometry, first, &values, error));
        for (int64_t view = 0; has_counts && view < views; view++)
            expose(&state->detector, tl_array_range(&values, 0, view, 1).data, 1,
                   tl_array_range(&counts, 0, view, 1).data);
        TL_TRY(io_write(state->outputs[SCAN], has_counts ? counts.data : values.data,
                        views / frame_views, error));
        TL_TRY(job_advance(state->work, (double)(first + views) / (double)geometry->views, error));
    }
    return TL_OK;
}

static tl_status write_truth(simulation *state, tl_error *error) {
    const settings *set = &state->work->settings;
    const setup *made = &state->made;
    const tl_array slice = tl_grid_slices(&made->grid, state->values, 1);
    json_decref(state->metadata);
    state->metadata = metadata_of(state, "volume");
    io_place_in_patient(state->metadata, state->metadata);
    io_output_spec spec = {TL_F32,
                           made->grid.slices > 1 ? 3 : set->shape.count,
                           made->grid.slices,
                           made->grid.lines,
                           made->grid.size,
                           .metadata = state->metadata,
                           .replace = set->force};
    setup_spacing(made, spec.spacing_mm);
    TL_TRY(io_create(set->truth, &spec, &state->outputs[TRUTH], error));
    for (int64_t index = 0; index < spec.frames; index++) {
        TL_TRY(tl_phantom_draw(state->parts, state->part_count, &made->geometry, &made->grid, index,
                               &slice, error));
        TL_TRY(io_write(state->outputs[TRUTH], slice.data, 1, error));
        TL_TRY(job_advance(state->work, 1, error));
    }
    return TL_OK;
}

static tl_status run(simulation *state, tl_error *error) {
    const settings *set = &state->work->settings;
    const tl_ct_geometry *geometry = &state->made.geometry;
    io_output_traits traits;
    TL_TRY(job_check_output(state->work, set->output, false, &traits, error));
    TL_TRY(expect_distinct(set->output, set->truth, error));
    if (set->truth)
        TL_TRY(job_check_output(state->work, set->truth, false, NULL, error));
    if (traits.is_clinical)
        choose_clinical_scan(&state->work->settings);
    TL_TRY(choose_geometry(state, error));
    choose_phantom(state);
    const int64_t pixels = batch_views(state) * geometry->rows * geometry->columns;
    TL_TRY(TL_NEW(state->values, tl_max(pixels, set->truth ? tl_grid_area(&state->made.grid) : 0),
                  "a frame", error));
    TL_TRY(TL_NEW(state->counts, pixels, "a frame", error));
    TL_TRY(expose_fields(state, error));
    state->metadata = metadata_of(state, "scan");
    TL_TRY(write_scan(state, &traits, error));
    if (set->truth)
        TL_TRY(write_truth(state, error));
    for (int i = OUTPUTS - 1; i >= 0; i--)
        if (state->outputs[i])
            TL_TRY(io_commit(state->outputs[i], error));
    return TL_OK;
}

tl_status simulate_ct(job *work, tl_error *error) {
    simulation state = {.work = work};
    const tl_status status = run(&state, error);
    for (int i = 0; i < OUTPUTS; i++)
        io_output_close(state.outputs[i]);
    json_decref(state.metadata);
    free(state.fields[0].data);
    free(state.fields[1].data);
    free(state.counts);
    free(state.values);
    setup_free(&state.made);
    return status;
}
