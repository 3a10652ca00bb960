/* Heights and focal-spot shifts from a flag, a list or the source itself. */
#include "job/ct/geometry/helix.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "io/scan_text.h"
#include "job/source/source.h"
#include <inttypes.h>

/* Repeats `entries` entries of so many values for all views. */
static tl_status repeat(const double *list, int64_t entries, int64_t values, int64_t views,
                        double **repeated, tl_error *error) {
    TL_TRY(TL_NEW(*repeated, views * values, "the trajectory", error));
    for (int64_t i = 0; i < views * values; i++)
        (*repeated)[i] = list[i % (entries * values)];
    return TL_OK;
}

static tl_status list_heights(io_trajectory *trajectory, const io_trajectory *own, job *work,
                              tl_error *error) {
    settings *set = &work->settings;
    if (IS_GIVEN(set, heights)) {
        TL_TRY(source_read_list(work, set->heights, io_read_heights, 1, 1, &trajectory->heights_mm,
                                &trajectory->height_count, error));
    } else if (own->heights_mm && !IS_GIVEN(set, helix)) {
        STATE(set, heights, request_input(work->request));
        trajectory->height_count = own->height_count;
        TL_TRY(repeat(own->heights_mm, own->height_count, 1, own->height_count,
                      &trajectory->heights_mm, error));
    }
    if (!trajectory->heights_mm || trajectory->height_count == trajectory->angle_count)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_DATA,
                   "%.800s has %" PRId64 " heights, but the scan has %" PRId64
                   " views; give one a view, or --helix MM",
                   set->heights, trajectory->height_count, trajectory->angle_count);
}

static tl_status take_shifts(io_trajectory *trajectory, const double *shifts, int64_t count,
                             const char *source, tl_error *error) {
    const int64_t views = trajectory->angle_count;
    if (count != views && (count < 1 || count > IO_LONGEST_SPOT_CYCLE))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.700s has %" PRId64 " shifts of the focal spot, but the scan has %" PRId64
                       " views; give one a view, or a cycle of up to %d",
                       source, count, views, IO_LONGEST_SPOT_CYCLE);
    trajectory->spot_count = views;
    return repeat(shifts, count, TL_CT_SPOT_VALUES, views, &trajectory->spot_shifts_mm, error);
}

static tl_status take_given_shifts(io_trajectory *trajectory, const job *work, tl_error *error) {
    const char *text = work->settings.spot_shifts;
    double *shifts = NULL;
    int64_t count = 0;
    tl_status status = io_is_spot_cycle(text)
                           ? io_parse_spot_cycle("--spot-shifts", text, &shifts, &count, error)
                           : source_read_list(work, text, io_read_spot_shifts, TL_CT_SPOT_VALUES, 1,
                                              &shifts, &count, error);
    if (status == TL_OK)
        status = take_shifts(trajectory, shifts, count, text, error);
    free(shifts);
    return status;
}

/* Files often start the angles again in each turn. A list in no order is left as it is. */
static void unwrap_angles(io_trajectory *trajectory) {
    double *angles = trajectory->angles_rad;
    bool rises = false, falls = false, has_short_step = false;
    for (int64_t view = 1; view < trajectory->angle_count; view++) {
        const double step = angles[view] - angles[view - 1];
        rises |= remainder(step, 2 * M_PI) > 0;
        falls |= remainder(step, 2 * M_PI) < 0;
        has_short_step |= fabs(step) < M_PI;
    }
    if (rises == falls || !has_short_step)
        return;
    for (int64_t view = 1; view < trajectory->angle_count; view++)
        angles[view] -= 2 * M_PI * round((angles[view] - angles[view - 1]) / (2 * M_PI));
}

tl_status list_helix(io_trajectory *trajectory, const io_scan *stated, job *work, tl_error *error) {
    settings *set = &work->settings;
    const io_trajectory *own = &stated->trajectory;
    TL_TRY(list_heights(trajectory, own, work, error));
    if (has_table(set))
        unwrap_angles(trajectory);
    if (IS_GIVEN(set, spot_shifts))
        return take_given_shifts(trajectory, work, error);
    if (!own->spot_shifts_mm)
        return TL_OK;
    STATE(set, spot_shifts, request_input(work->request));
    TL_TRY(take_shifts(trajectory, own->spot_shifts_mm, own->spot_count, set->spot_shifts, error));
    /* A source describes its beam as it is before --flip-columns. */
    for (int64_t view = 0; set->flip_columns && view < trajectory->spot_count; view++)
        trajectory->spot_shifts_mm[TL_CT_SPOT_VALUES * view] *= -1;
    return TL_OK;
}
