/* The loop of `oct`: read a B-scan, transform it, and write each position's image. */
#include "core/clock.h"
#include "core/sizes.h"
#include "pipeline/image_files.h"
#include "pipeline/oct/imaging.h"
#include <inttypes.h>

typedef struct run {
    recording *input, middle;
    job *work;
    recipe steps;
    imager images;
    image_files files;
    int64_t positions; /* done so far */
    float *view;       /* the rows of an en-face view */
} run;

/* Between frames, rows and columns; 0 where unknown. */
static void find_spacing(run *state, double spacing_mm[3]) {
    settings *set = &state->work->settings;
    if (isnan(set->depth_pixel) && state->steps.bin_mm > 0)
        set->depth_pixel = state->steps.bin_mm;
    set->refractive_index = isnan(set->refractive_index) ? 1 : set->refractive_index;
    const double across = set->pixel.count ? set->pixel.values[0] : 0,
                 along = set->pixel.count ? set->pixel.values[set->pixel.count - 1] : 0;
    const double points = round((double)set->samples * set->pad);
    const double depth =
        isnan(set->depth_pixel) || set->output_values == OUTPUT_RAW
            ? 0
            : set->depth_pixel * (double)set->samples / points / set->refractive_index;
    spacing_mm[0] = set->en_face == UNSET ? along : 0;
    spacing_mm[1] = set->en_face == UNSET ? depth : along;
    spacing_mm[2] = across;
    json_object_set_new(state->work->results, "depth-step", depth ? json_real(depth) : json_null());
}

static tl_status create_outputs(run *state, int64_t rows, tl_error *error) {
    const settings *set = &state->work->settings;
    const io_spectra *file = state->input->file;
    const bool is_bytes = set->output_values >= OUTPUT_GRAY, is_view = set->en_face != UNSET;
    io_output_spec spec = {.type = is_bytes ? TL_U8 : TL_F32,
                           .ndim = is_view ? 2 : (int)tl_max(file->ndim, 2),
                           .frames = is_view            ? 1
                                     : file->bscans < 0 ? -1
                                                        : file->bscans / set->repeats,
                           .rows = rows,
                           .columns = state->images.width,
                           .replace = set->force,
                           .is_complex = set->output_values == OUTPUT_COMPLEX,
                           .is_rgba = set->output_values == OUTPUT_RGBA,
                           .has_window = set->range.numbers.count,
                           .black = set->range.numbers.values[0],
                           .white = set->range.numbers.values[1],
                           .is_log_scale = shows_decibels(set) && !is_view};
    find_spacing(state, spec.spacing_mm);
    json_t *metadata = job_metadata(state->work, "OCT images");
    json_object_set(metadata, "depth-step", json_object_get(state->work->results, "depth-step"));
    spec.metadata = metadata;
    const tl_status status = image_files_create(&state->files, set, &spec, error);
    json_decref(metadata);
    return status;
}

/* The outputs are made with the first frame, which may set the gray window. */
static tl_status write_frame(run *state, float *values, int64_t rows, tl_error *error) {
    if (state->work->settings.output_values >= OUTPUT_GRAY)
        TL_TRY(make_gray(values, rows * state->images.width, &state->work->settings, error));
    if (!state->files.output)
        TL_TRY(create_outputs(state, rows, error));
    return image_files_write(&state->files, values, 1, error);
}

/* The view doubles in size whenever it is full. */
static tl_status add_to_view(run *state, tl_error *error) {
    const size_t row_bytes = 4 * (size_t)state->images.width, rows = (size_t)state->positions;
    if ((rows & (rows - 1)) == 0) {
        float *larger = realloc(state->view, (rows ? 2 * rows : 1) * row_bytes);
        if (!larger)
            return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the en-face view");
        state->view = larger;
    }
    memcpy((char *)state->view + rows * row_bytes, state->images.image, row_bytes);
    return TL_OK;
}

static tl_status range_from_middle(run *state, tl_error *error) {
    imager *images = &state->images;
    for (int64_t index = 0; !state->middle.is_at_end; index++) {
        TL_TRY(imager_add(images, &state->steps, &state->middle, index, error));
        TL_TRY(recording_next(&state->middle, error));
    }
    TL_TRY(imager_finish(images, error));
    return choose_range(images->image, images->depths * images->width, &state->work->settings,
                        error);
}

static tl_status run_bscans(run *state, double *since, tl_error *error) {
    job *work = state->work;
    recording *input = state->input;
    const settings *set = &work->settings;
    int64_t index = 0;
    for (; !input->is_at_end; index++) {
        const bool completes = (index + 1) % set->repeats == 0;
        if (!recording_is_finite(input))
            return TL_FAIL(
                error, TL_ERROR_DATA,
                "B-scan %" PRId64
                " of %.800s holds samples that are not finite; leave their lines out with --lines",
                index, input->path);
        TL_TRY(imager_add(&state->images, &state->steps, input, index, error));
        if (completes)
            TL_TRY(imager_finish(&state->images, error));
        job_lap(work, "transform", since);
        if (completes)
            TL_TRY(set->en_face == UNSET
                       ? write_frame(state, state->images.image, state->images.depths, error)
                       : add_to_view(state, error));
        state->positions += completes;
        job_lap(work, "write", since);
        TL_TRY(job_advance(
            work, input->file->bscans < 0 ? 0 : (double)(index + 1) / (double)input->file->bscans,
            error));
        TL_TRY(recording_next(input, error));
        job_lap(work, "read", since);
    }
    json_object_set_new(work->results, "bscans", json_integer(index));
    if (index % set->repeats)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s ended after %" PRId64 " B-scans, within a group of %" PRId64
                       " --repeats",
                       input->path, index, set->repeats);
    return set->en_face == UNSET ? TL_OK : write_frame(state, state->view, state->positions, error);
}

static tl_status run_stages(run *state, tl_error *error) {
    job *work = state->work;
    settings *set = &work->settings;
    double since = tl_seconds();
    bool is_picture;
    TL_TRY(job_check_outputs(work, state->input->path, &is_picture, error));
    TL_TRY(imaging_settings(work, error));
    if (set->output_values == OUTPUT_COMPLEX && (is_picture || set->preview))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a picture cannot hold complex values; write .npy, .h5 or .tif");
    TL_TRY(recording_next(state->input, error));
    if (state->input->is_at_end)
        return TL_FAIL(error, TL_ERROR_DATA, "%.900s holds no spectra", state->input->path);
    job_lap(work, "read", &since);
    /* The edge of a volume is often empty. */
    TL_TRY(recording_open_middle(&state->middle, state->input, set->repeats, work, error));
    TL_TRY(recipe_make(&state->steps, state->middle.file ? &state->middle : state->input, work,
                       error));
    job_lap(work, "calibrate", &since);
    TL_TRY(imager_open(&state->images, &state->steps, state->input, work, error));
    if (state->middle.file && set->output_values >= OUTPUT_GRAY && set->en_face == UNSET)
        TL_TRY(range_from_middle(state, error));
    job_lap(work, "plan", &since);
    TL_TRY(run_bscans(state, &since, error));
    TL_TRY(image_files_commit(&state->files, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

tl_status process_recording(recording *input, job *work, tl_error *error) {
    run state = {input, .work = work};
    const tl_status status = run_stages(&state, error);
    image_files_close(&state.files);
    imager_close(&state.images);
    recording_close(&state.middle, NULL);
    free(state.steps.background);
    free(state.view);
    return status;
}
