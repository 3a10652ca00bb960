/* Cutting a scan into the runs of a series, and picking one. */
#include "job/ct/reading/views.h"
#include "core/sizes.h"
#include "job/follow/follower.h"
#include "job/transfer.h"
#include <inttypes.h>

tl_status resolve_range(index_range *range, int64_t total, const char *flag, const char *things,
                        tl_error *error) {
    range->first = range->first == UNSET ? 0 : range->first;
    range->end = range->end == UNSET ? total : range->end;
    range->step = range->step == UNSET ? 1 : range->step;
    if (range->first < range->end && range->end <= total)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s %" PRId64 ":%" PRId64 " does not lie within the scan's %" PRId64
                   " %s; a range is 0-based and excludes its end",
                   flag, range->first, range->end, total, things);
}

static tl_status expect_time_point(const settings *set, int64_t volumes, tl_error *error) {
    if (set->time_point < tl_max(volumes, 1))
        return TL_OK;
    if (!volumes)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--time-point needs --series, or a 4D input");
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "the series has %" PRId64 " volumes, which count from 0, so it has no "
                   "--time-point %" PRId64,
                   volumes, set->time_point);
}

tl_status scan_choose_entry(scan *input, settings *set, tl_error *error) {
    io_stack *all = input->file->data;
    const int64_t frames = all->entry_frames, entry = tl_max(set->time_point, 0);
    input->volumes = frames ? all->frames / frames : 0;
    if (!frames)
        return TL_OK;
    if (IS_GIVEN(set, series) && (set->series.count > 1 || set->series.values[0] != (double)frames))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "%.800s has four axes, so each entry of %" PRId64
                       " frames makes a volume; leave out --series",
                       input->path, frames);
    SETTLE(set, series, ORIGIN_STATED, (number_list){1, {(double)frames}});
    TL_TRY(expect_time_point(set, input->volumes, error));
    if (!input->data.entry)
        TL_TRY(io_entry_stack(all, entry, &input->data.entry, error));
    input->data.stack = input->data.stored = input->data.entry;
    if (input->array.data)
        input->array = array_entry(&input->array, entry);
    return TL_OK;
}

/* The first volume of a scan that is still arriving makes do with fewer views. */
static tl_status choose_run(scan *input, job *work, tl_error *error) {
    const settings *set = &work->settings;
    io_range *views = &input->views;
    const int64_t length = (int64_t)set->series.values[0];
    const int64_t step = (int64_t)set->series.values[set->series.count - 1];
    if (length < 2 || (length > views->count && !is_arriving(work->request)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--series takes runs of 2 to all of the scan's %" PRId64
                       " views, and not %" PRId64,
                       views->count, length);
    input->volumes = tl_max(views->count - length, 0) / step + 1;
    TL_TRY(expect_time_point(set, input->volumes, error));
    const int64_t unused = views->count - (input->volumes - 1) * step - length;
    if (unused > 0 && !IS_SET(set, time_point))
        job_note(work, "the last %" PRId64 " view(s) complete no run of --series, and are not used",
                 unused);
    views->first += tl_max(set->time_point, 0) * step * views->step;
    views->count = tl_min(views->count, length);
    return TL_OK;
}

tl_status scan_choose_views(scan *input, int64_t described, job *work, tl_error *error) {
    settings *set = &work->settings;
    const int64_t arrived = input->file->growth.arrived_views;
    index_range *views = &set->views;
    TL_TRY(resolve_range(views, described, "--views", "views", error));
    if (arrived && arrived <= views->first)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "only %" PRId64 " views have come, and none of --views", arrived);
    views->end = arrived ? tl_min(views->end, arrived) : views->end;
    input->views =
        (io_range){views->first, tl_ceil_div(views->end - views->first, views->step), views->step};
    return IS_GIVEN(set, series) ? choose_run(input, work, error)
                                 : expect_time_point(set, input->volumes, error);
}
