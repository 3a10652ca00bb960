/* The stacks of an array or a scan, and what the estimates make of a scan. */
#include "job/api/file_scan.h"
#include "core/sizes.h"
#include "io/stack.h"
#include "job/ct/estimate/estimate.h"
#include "job/ct/estimate/monitor.h"
#include "job/ct/geometry/stated.h"
#include "job/ct/reading/mending.h"
#include "job/ct/reading/series.h"
#include <inttypes.h>

static void show(tl_file *file, tl_file_stack which, file_view view) {
    const io_stack *stack = view.stack;
    int64_t *shape = file->info.shapes[which];
    file->views[which] = view;
    file->info.types[which] = stack->type;
    shape[0] = view.frames.count;
    shape[1] = view.is_transposed ? stack->frames : stack->rows;
    shape[2] = stack->columns;
}

tl_status file_take_array(tl_file *file, tl_error *error) {
    const io_file *source = file->input.file;
    const int64_t entry = source->data->entry_frames, time = file->work.settings.time_point;
    const int64_t frames = entry ? entry : source->data->frames,
                  volumes = entry ? source->data->frames / entry : 1;
    if (time >= volumes || (time == UNSET && volumes > 1))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s holds %" PRId64 " volume(s); pick one with --time-point, from 0",
                       file->input.path, volumes);
    file->info.volumes = entry ? volumes : 0;
    file->info.kind = TL_FILE_ARRAY;
    file->info.format = source->format;
    file->info.ndim = source->data->ndim;
    file->info.is_complex = source->is_complex;
    state_scan(&file->work.settings, &source->scan);
    memcpy(file->info.spacing_mm, source->spacing_mm, sizeof source->spacing_mm);
    show(file, TL_STACK_DATA,
         (file_view){source->data, .frames = io_span(tl_max(time, 0) * frames, frames)});
    return TL_OK;
}

static void show_field(tl_file *file, tl_file_stack which, io_stack *stack) {
    const scan *input = &file->input;
    if (stack)
        show(file, which,
             (file_view){stack, io_span(0, scan_field_frames(input, stack)),
                         stack->rows != input->rows, input->flips});
}

static double level_of(const scan_field *field) {
    return field->has_level && !field->frames.stack ? field->level : NAN;
}

/* The data of a sound file is worth having even where `tomolith ct` could not go on. */
static tl_status go_on_without(const job *work, const char *what, tl_status status,
                               const tl_error *error) {
    if (status != TL_ERROR_ARGUMENT && status != TL_ERROR_DATA)
        return status;
    job_warn(work, "%s: %s", what, error->message);
    return TL_OK;
}

static void show_stacks(tl_file *file) {
    const scan *input = &file->input;
    const io_range views = input->kept.views ? file->made.views : input->views;
    show(file, TL_STACK_DATA,
         (file_view){scan_all_views(input), views, input->is_sinograms, input->flips});
    show_field(file, TL_STACK_FLATS, input->flat.frames.stack);
    show_field(file, TL_STACK_DARKS, input->dark.frames.stack);
}

/* A job on what was read finds the blank views and the bad pixels again, so they stay as they are
 * stored. It could not find a given mask, a monitor, shifts or the middle row of a lean, so those
 * are applied.
 */
static tl_status look(tl_file *file, tl_error *error) {
    scan *input = &file->input;
    TL_TRY(start_looking(input, ESTIMATED_ROWS, false, &file->work, error));
    const tl_status status = estimate_scan(input, &file->made, &file->work, FOR_LOOKING, error);
    if (input->data.upright || input->data.shifted || input->data.monitored ||
        input->findings.has_given_mask)
        show_stacks(file);
    if (input->kept.views)
        TL_TRY(setup_keep_views(&file->made, NULL, 0, &file->work, error));
    return status;
}

static tl_status estimate(tl_file *file, bool is_wanted, tl_error *error) {
    scan *input = &file->input;
    job *work = &file->work;
    if (is_wanted && !input->file->lacks_data)
        return go_on_without(work, "the first look at the scan was cut short", look(file, error),
                             error);
    if (work->settings.bad_pixels ||
        (work->settings.lean.numbers.count && file->made.geometry.beam != TL_BEAM_CONE))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--%s needs the first look at the scan, which was turned off",
                       work->settings.bad_pixels ? "bad-pixels" : "lean");
    if (gives_monitor(&work->settings))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--monitor needs the first look at the scan, which was turned off");
    if (input->file->shifts.values && !input->file->lacks_data)
        job_warn(work, "the file's shifts are not applied, as the views were not looked at");
    if (work->settings.origin.angles == ORIGIN_DEFAULT)
        job_note(work, "no angles were given, so the views are taken to run from 0 to %g degrees",
                 work->settings.angles.numbers.values[1]);
    if (file->made.sense_is_open)
        job_warn(work, "the sense of rotation and the side of the axis are told from the "
                       "projections, which were not looked at");
    else if (!work->settings.center.numbers.count && !file->made.geometry.vectors)
        job_note(work, "the axis is taken to be the detector's middle");
    return TL_OK;
}

static tl_status show_series(tl_file *file, tl_error *error) {
    const flat_series *series = &file->input.series;
    TL_TRY(scan_find_series(&file->input, &file->work, error));
    if (series->count < 2)
        return TL_OK;
    TL_TRY(TL_NEW(file->flat_series, series->starts[series->count], "the flats' times", error));
    for (int64_t i = 0; i < series->count; i++)
        for (int64_t frame = series->starts[i]; frame < series->starts[i + 1]; frame++)
            file->flat_series[frame] = i;
    file->info.flat_series = file->flat_series;
    file->info.flat_positions = series->positions;
    return TL_OK;
}

tl_status file_take_scan(tl_file *file, bool estimates, tl_error *error) {
    scan *input = &file->input;
    tl_file_info *info = &file->info;
    job *work = &file->work;
    if (input->file->is_complex)
        return TL_FAIL(error, TL_ERROR_DATA, "%.900s holds complex numbers, and no scan",
                       input->path);
    const tl_status status = setup_of_scan(&file->made, input, work, error);
    const bool lies_in_geometry = file->made.views.count > 0,
               has_flags = json_array_size(file->texts) > 1;
    if (status != TL_OK && (!lies_in_geometry || has_flags))
        return status;
    if (input->file->scan.sub_scans)
        job_warn(work,
                 "these are the projections of one sub-scan in %d; to join them, reconstruct "
                 "from the file itself",
                 input->file->scan.sub_scans);
    TL_TRY(show_series(file, error));
    /* The stacks as they are before any rows are decoded for the estimates. */
    show_stacks(file);
    TL_TRY(status == TL_OK ? estimate(file, estimates, error)
                           : go_on_without(work, "the scan has no geometry", status, error));
    info->kind = TL_FILE_SCAN;
    info->format = input->file->format;
    info->ndim = input->file->data->ndim;
    info->lacks_data = input->file->lacks_data;
    info->has_geometry = status == TL_OK;
    info->object_width = isnan(work->settings.object_width) ? 0 : work->settings.object_width;
    if (file->made.has_pitch) {
        info->spacing_mm[1] = file->made.geometry.row_pitch_mm;
        info->spacing_mm[2] = file->made.geometry.pitch_mm;
    }
    info->flat_level = level_of(&input->flat);
    info->dark_level = level_of(&input->dark);
    info->lacks_flat = input->needs_open_beam && isnan(info->flat_level);
    return TL_OK;
}
