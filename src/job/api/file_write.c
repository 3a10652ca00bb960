/* Writing a source that is in memory to a file. */
#include "core/parallel.h"
#include "core/progress.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "job/api/call.h"
#include "job/sink/sink.h"
#include "job/source/memory.h"
#include "job/source/source.h"
#include "job/transfer.h"
#include <tomolith/file.h>

static const int64_t PIECE_BYTES = 8 * TL_MIB;

typedef struct writing {
    tl_source source; /* with the parts of each pixel among the columns of its data */
    tl_context *gpu;
    io_file *contents;
    io_output_spec spec;
    tl_array fields[2];
    char *buffer;
    io_output *output;
} writing;

static tl_type stored_type(tl_type type) {
    return type == TL_U8 || type == TL_U16 || type == TL_I16 ? type : TL_F32;
}

static tl_status shape_frames(writing *state, const tl_file_write_options *options,
                              tl_error *error) {
    const int channel_axes = options->is_complex || options->is_rgba;
    const int ndim = state->source.data.ndim - channel_axes;
    if (state->source.path || !state->source.data.data || ndim < 1 || ndim > 3)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "only an array of one to three dimensions can be written");
    const tl_array frames = array_with_axes(state->source.data, 3 + channel_axes);
    if (channel_axes && frames.type != (options->is_complex ? TL_F32 : TL_U8))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "complex pixels are f32, and RGBA pixels u8");
    state->spec = (io_output_spec){stored_type(frames.type),
                                   ndim,
                                   frames.shape[0],
                                   frames.shape[1],
                                   frames.shape[2],
                                   .replace = options->force,
                                   .is_complex = options->is_complex,
                                   .is_rgba = options->is_rgba && !options->is_complex};
    return channel_axes ? fold_frames(&state->spec, &frames, &state->source.data, error) : TL_OK;
}

/* Reads frames into the start of `buffer`, in the type that is stored. It has 12 bytes a value. */
static tl_status load(io_stack *stack, io_range frames, char *buffer, tl_error *error) {
    const int64_t count = frames.count * stack->rows * stack->columns;
    const tl_array stored = tl_array_1d(buffer, stored_type(stack->type), count);
    const tl_array own = tl_array_1d(
        buffer + (stored.type == stack->type ? 0 : tl_round_up(4 * count, 8)), stack->type, count);
    TL_TRY(io_read(stack, frames, io_span(0, stack->rows), own.data, error));
    return own.data == stored.data ? TL_OK : tl_array_copy(&stored, &own, error);
}

/* A level becomes one frame. */
static tl_status take_field(const writing *state, io_stack *stack, double level, tl_array *field,
                            tl_error *error) {
    const io_stack *shape = stack ? stack : state->contents->data;
    const int64_t frames = stack ? stack->frames : 1, pixels = shape->rows * shape->columns;
    if (!stack && isnan(level))
        return TL_OK;
    *field =
        tl_array_3d(tl_calloc(frames * pixels + 1, 12, "the flats and darks", error),
                    stack ? stored_type(stack->type) : TL_F32, frames, shape->rows, shape->columns);
    if (!field->data)
        return TL_ERROR_MEMORY;
    for (int64_t i = 0; !stack && i < pixels; i++)
        ((float *)field->data)[i] = (float)level;
    return stack ? load(stack, io_span(0, frames), field->data, error) : TL_OK;
}

/* Nothing of a scan or a recording may be lost on the way. */
static tl_status take_scan(writing *state, const char *path, tl_error *error) {
    const tl_source *source = &state->source;
    io_file *contents = state->contents;
    io_trajectory *views = &contents->scan.trajectory;
    io_detector *detector = &contents->scan.detector;
    io_output_spec *spec = &state->spec;
    const bool holds_scan = io_traits_of(path).holds_scan;
    const bool has_fields = contents->flats || contents->darks || !isnan(source->flat_level) ||
                            !isnan(source->dark_level);
    /* The metadata alone can hold a range of angles. */
    const bool has_lists = views->vectors || views->heights_mm ||
                           (views->angles_rad && (holds_scan || isnan(views->start_deg)));
    if (source->backgrounds || source->positions || source->scale != 1 ||
        source->ascan_repeats > 1 || source->flat_series)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, "no output holds %s; write the bare array",
                       source->flat_series
                           ? "flats from several times"
                           : "a recording's backgrounds, resampling, scale or repeated A-scans");
    spec->repeats = source->repeats;
    if (!has_fields && !has_lists)
        return TL_OK;
    if (spec->ndim == 2 && !has_fields) { /* a sinogram's views have one row */
        spec->ndim = 3;
        spec->frames = spec->rows;
        spec->rows = 1;
    }
    if (!holds_scan || spec->ndim != 3)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a scan goes to a .h5 file, as [view][row][column]; %.700s cannot hold its "
                       "angles, flats and darks",
                       path);
    TL_TRY(take_field(state, contents->flats, source->flat_level, &state->fields[0], error));
    TL_TRY(take_field(state, contents->darks, source->dark_level, &state->fields[1], error));
    spec->flats = state->fields[0].data ? &state->fields[0] : NULL;
    spec->darks = state->fields[1].data ? &state->fields[1] : NULL;
    if (views->angles_rad)
        views->start_deg = views->stop_deg = NAN;
    if (source->lacks_pitch && detector->pitch_mm == 1 && detector->row_pitch_mm == 1)
        detector->pitch_mm = detector->row_pitch_mm = NAN;
    spec->scan = &contents->scan;
    return TL_OK;
}

static tl_status write_frames(writing *state, const job_monitor *monitor, tl_error *error) {
    io_stack *data = state->contents->data;
    const int64_t values = data->rows * data->columns;
    const int64_t piece = tl_max(PIECE_BYTES / (4 * values), 1);
    TL_TRY(TL_NEW(state->buffer, tl_times3(tl_min(piece, data->frames), values, 12) + 8, "writing",
                  error));
    for (int64_t first = 0; first < data->frames; first += piece) {
        const io_range frames = io_span(first, tl_min(piece, data->frames - first));
        TL_TRY(load(data, frames, state->buffer, error));
        TL_TRY(io_write(state->output, state->buffer, frames.count * data->rows / state->spec.rows,
                        error));
        if (monitor->progress &&
            monitor->progress(monitor->user, (double)(first + frames.count) / (double)data->frames))
            return tl_cancelled(error);
    }
    return io_commit(state->output, error);
}

static tl_status write_file(writing *state, const char *path, const tl_source *source,
                            const tl_file_write_options *options, const job_monitor *monitor,
                            tl_error *error) {
    tl_file_write_options wanted;
    TL_TRY(TL_ADOPT(tl_file_write_options, &wanted, options, error));
    TL_TRY(TL_ADOPT(tl_source, &state->source, source, error));
    TL_TRY(shape_frames(state, &wanted, error));
    TL_TRY(io_output_check(path, wanted.force, NULL, error));
    const tl_context_options device = {sizeof device, TL_DEVICE_CUDA,
                                       .device_index = state->source.data.device_index};
    if (state->source.data.place != TL_PLACE_HOST)
        TL_TRY(tl_context_create(&device, &state->gpu, error));
    io_file *contents;
    const tl_status status =
        memory_open(&state->source, "the array", state->gpu, false, &contents, error);
    state->contents = contents;
    TL_TRY(status);
    TL_TRY(take_scan(state, path, error));
    memcpy(state->spec.spacing_mm, state->source.spacing_mm, sizeof state->spec.spacing_mm);
    state->spec.threads = tl_default_threads();
    state->spec.metadata = state->contents->metadata;
    state->spec.is_log_scale = holds_decibels(state->contents->metadata);
    TL_TRY(io_create(path, &state->spec, &state->output, error));
    return write_frames(state, monitor, error);
}

tl_status tl_file_write(const char *path, const tl_source *source,
                        const tl_file_write_options *options, const tl_call *call,
                        tl_error *error) {
    if (!path || !source)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the path or the source is NULL");
    writing state = {0};
    job_monitor monitor;
    api_call scope;
    tl_status status = api_begin(&scope, call, &monitor);
    if (status == TL_OK)
        status = write_file(&state, path, source, options, &monitor, &scope.why);
    io_output_close(state.output);
    io_close(state.contents);
    tl_context_destroy(state.gpu);
    free(state.buffer);
    free(state.fields[0].data);
    free(state.fields[1].data);
    return api_end(&scope, status, error);
}
