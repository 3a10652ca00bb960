/* Sorting flats into the times at which they were taken, and placing each view among those. */
#include "job/ct/reading/series.h"
#include "core/sizes.h"
#include <inttypes.h>

/* A series ends where a view comes between two flats. */
static void split_at_views(const io_stack *flats, const io_stack *data, flat_series *series) {
    for (int64_t frame = 0, view = 0; frame < flats->frames; frame++) {
        const int64_t before = view;
        while (view < data->frames && data->places[view] < flats->places[frame])
            view++;
        if (!frame || view > before)
            series->starts[series->count++] = frame;
    }
    series->starts[series->count] = flats->frames;
}

static double time_of_series(const io_stack *flats, const flat_series *series, int64_t index) {
    const int64_t first = series->starts[index], last = series->starts[index + 1] - 1;
    return (double)(flats->places[first] + flats->places[last]) / 2;
}

static void place_by_time(const scan *input, flat_series *series) {
    const io_stack *flats = input->flat.frames.stack;
    for (int64_t view = 0, next = 1; view < input->views.count; view++) {
        const double time =
            (double)input->data.stack->places[input->views.first + view * input->views.step];
        while (next < series->count - 1 && time_of_series(flats, series, next) < time)
            next++;
        const double from = time_of_series(flats, series, next - 1);
        const double share = (time - from) / (time_of_series(flats, series, next) - from);
        series->positions[view] = (double)(next - 1) + fmin(fmax(share, 0), 1);
    }
}

static void place_between_halves(const scan *input, int64_t frames, flat_series *series) {
    series->count = 2;
    series->starts[1] = frames / 2;
    series->starts[2] = frames;
    for (int64_t view = 0; view < input->views.count; view++)
        series->positions[view] = (double)(input->views.first + view * input->views.step) /
                                  (double)tl_max(input->file_views - 1, 1);
}

/* A source in memory has its flats sorted already. */
static tl_status copy_series(const scan *input, const tl_source *source, int64_t frames,
                             flat_series *series, tl_error *error) {
    for (int64_t frame = 0; frame < frames; frame++) {
        if (source->flat_series[frame] == series->count)
            series->starts[series->count++] = frame;
        else if (!frame || source->flat_series[frame] != series->count - 1)
            return TL_FAIL(error, TL_ERROR_ARGUMENT,
                           "the flats' series must be numbered from 0, rising and without gaps");
    }
    series->starts[series->count] = frames;
    for (int64_t view = 0; view < input->views.count; view++)
        series->positions[view] =
            source->flat_positions[input->views.first + view * input->views.step];
    return TL_OK;
}

static tl_status make_room(const scan *input, int64_t frames, flat_series *series,
                           tl_error *error) {
    TL_TRY(TL_NEW(series->starts, frames + 1, "the flats' times", error));
    return TL_NEW(series->positions, input->views.count, "the flats' times", error);
}

tl_status series_by_time(const scan *input, flat_series *series, tl_error *error) {
    const io_stack *flats = input->flat.frames.stack;
    TL_TRY(make_room(input, flats->frames, series, error));
    split_at_views(flats, input->data.stack, series);
    if (series->count > 1)
        place_by_time(input, series);
    return TL_OK;
}

tl_status scan_find_series(scan *input, job *work, tl_error *error) {
    settings *set = &work->settings;
    const tl_source *source = &work->request->source;
    flat_series *series = &input->series;
    const io_stack *flats = input->flat.frames.stack, *data = input->data.stack;
    const int64_t frames = flats ? scan_field_frames(input, flats) : 0;
    const bool are_own = flats && !input->flat.frames.file;
    const bool is_sorted = are_own && source->flat_series && source->flat_positions;
    const bool has_times = are_own && flats->places && data->places && !input->is_sinograms;
    const bool is_asked = set->flat_mode == FLATS_INTERPOLATE;
    free(series->starts);
    free(series->positions);
    *series = (flat_series){0};
    if (is_asked && !has_times && !is_sorted && (frames < 2 || frames % 2))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--flat-mode interpolate takes half of the flats for those before the scan, "
                       "and half for those after, but there are %" PRId64,
                       frames);
    if (is_asked || (!IS_SET(set, flat_mode) && (has_times || is_sorted))) {
        TL_TRY(make_room(input, frames, series, error));
        if (is_sorted)
            TL_TRY(copy_series(input, source, frames, series, error));
        else if (has_times)
            split_at_views(flats, data, series);
        else
            place_between_halves(input, frames, series);
    }
    if (series->count > 1 && has_times)
        place_by_time(input, series);
    else if (series->count > 1 && !is_sorted)
        job_note(work,
                 "the first half of the flats is taken to precede the scan, and the second to "
                 "follow it");
    else if (series->count < 2 && is_asked)
        job_note(work, "the flats were all taken at one time, so their mean is used");
    REFINE(set, flat_mode, series->count > 1 ? FLATS_INTERPOLATE : flats ? FLATS_MEAN : UNSET);
    return TL_OK;
}

void scan_pick_series(scan *input, io_range used) {
    double *positions = input->series.positions;
    for (int64_t i = 0; positions && input->kept.views && i < input->views.count; i++)
        positions[i] = positions[(input->kept.views[i] - used.first) / used.step];
}
