/* Angles from a range, a step, a list, the source itself or the default. */
#include "job/ct/geometry/trajectory.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "io/text/words.h"
#include "job/ct/geometry/helix.h"
#include "job/ct/geometry/vectors.h"
#include "job/source/source.h"
#include <inttypes.h>

static tl_status read_angles(const job *work, double **list, int64_t *count, tl_error *error) {
    return source_read_list(work, work->settings.angles.text, io_read_angles, 1, IO_DEGREE_RAD,
                            list, count, error);
}

/* Some beamlines list an angle for every frame, with the end angles repeated for the flats and
 * darks. Gives the part of the list without those, for a scan of about so many views. */
static io_range between_repeats(const double *list, int64_t count, int64_t views) {
    int64_t first = 0, last = count - 1;
    /* Of an encoder. The step in the middle is safe from a stray number at either end. */
    const double jitter = 0.1 * fmin(fabs(list[last] - list[first]) / (double)views,
                                     fabs(list[count / 2] - list[count / 2 - 1]));
    while (first < last && fabs(list[first + 1] - list[0]) <= jitter)
        first++;
    while (last > first && fabs(list[last - 1] - list[count - 1]) <= jitter)
        last--;
    return io_span(first, last - first + 1);
}

/* Returns where the projections' angles start, or -1. */
static int64_t find_projections(const double *list, int64_t count, int64_t views) {
    if (count <= views)
        return count == views ? 0 : -1;
    const io_range own = between_repeats(list, count, views);
    return own.count == views ? own.first : -1;
}

static tl_status count_list(const job *work, bool drops_repeats, int64_t *views, tl_error *error) {
    const settings *set = &work->settings;
    double *list = NULL;
    *views = 0;
    const tl_status status = set->vectors ? read_vectors(work, &list, views, &(bool){0}, error)
                             : set->angles.text ? read_angles(work, &list, views, error)
                             : set->heights ? source_read_list(work, set->heights, io_read_heights,
                                                               1, 1, &list, views, error)
                                            : TL_OK;
    if (status == TL_OK && drops_repeats && !set->vectors && set->angles.text && *views > 1)
        *views = between_repeats(list, *views, *views).count;
    free(list);
    return status;
}

tl_status count_listed_views(const job *work, int64_t *views, tl_error *error) {
    return count_list(work, false, views, error);
}

tl_status count_planned_views(const job *work, int64_t *views, tl_error *error) {
    return count_list(work, true, views, error);
}

static tl_status take_list(const io_trajectory *trajectory, const job *work, const double *list,
                           int64_t count, tl_error *error) {
    const char *source = work->settings.angles.text;
    double *angles_rad = trajectory->angles_rad;
    const settings *set = &work->settings;
    const int64_t views = trajectory->angle_count, entry = tl_max(set->time_point, 0);
    /* The entries of a 4D input may each have their own angles. */
    const bool lists_entries =
        set->origin.series == ORIGIN_STATED && count > views && count % views == 0;
    const int64_t first = !lists_entries          ? find_projections(list, count, views)
                          : entry < count / views ? entry * views
                                                  : -1;
    if (first < 0)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has %" PRId64 " angles, but the scan has %" PRId64
                       " views; give one a view, or --angles START:STOP",
                       source, count, views);
    if (count != views && !lists_entries)
        job_note(work,
                 "%s has %" PRId64 " angles for %" PRId64
                 " views; the repeats of its first and last angle were dropped",
                 source, count, views);
    double low = INFINITY, high = -INFINITY;
    for (int64_t view = 0; view < views; view++) {
        angles_rad[view] = list[first + view];
        if (!isfinite(angles_rad[view]))
            return TL_FAIL(error, TL_ERROR_DATA,
                           "angle %" PRId64 " of the %" PRId64
                           " in %.800s is %g, not a finite number",
                           first + view, count, source, angles_rad[view]);
        low = fmin(low, angles_rad[view]);
        high = fmax(high, angles_rad[view]);
    }
    if (views > 1 && high == low)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the angles in %.700s are all %.6g degrees; give the right ones with "
                       "--angles FILE or --angles START:STOP",
                       source, low * DEGREES);
    if (views > 2 && (high - low) * DEGREES < 2.1 * M_PI)
        return TL_FAIL(
            error, TL_ERROR_DATA,
            "the angles in %.700s span only %.3g degrees; are they radians? Convert them to "
            "degrees, or give --angles START:STOP",
            source, (high - low) * DEGREES);
    return TL_OK;
}

static tl_status read_list(const io_trajectory *trajectory, const job *work, tl_error *error) {
    double *list;
    int64_t count;
    tl_status status = read_angles(work, &list, &count, error);
    if (status == TL_OK)
        status = take_list(trajectory, work, list, count, error);
    free(list);
    return status;
}

/* The first look at the scan then finds the range, or confirms it. */
static tl_status assume_range(double views, bool includes_end, settings *set, tl_error *error) {
    const double turn = set->geometry == TL_BEAM_PARALLEL ? 180 : 360;
    if (has_table(set) || set->spot_shifts || IS_SET(set, laminography))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a %s scan needs its angles: give --angles START:STOP, --angles FILE or "
                       "--angle-step DEG",
                       beam_name((tl_beam)set->geometry));
    DEFAULT_TO(set, angles, two_numbers(0, includes_end ? turn * views / (views - 1) : turn));
    return TL_OK;
}

/* A range of a few degrees is of use only to those who make a scan. */
static tl_status heed_radians(double views, job *work, tl_error *error) {
    double *range = work->settings.angles.numbers.values;
    const double span = fabs(range[1] - range[0]), turns = round(span / M_PI);
    if (views <= 2 || span >= 2.1 * M_PI)
        return TL_OK;
    if (!(work->request->command & (CT | CENTER | INFO))) {
        job_warn(work, "the angles span only %.3g degrees; were they meant as radians?", span);
        return TL_OK;
    }
    const double closed = span * (views - 1) / views;
    const double off_open = fabs(span - turns * M_PI), off_closed = fabs(closed - turns * M_PI);
    if (!(fmin(off_open, off_closed) < 0.005 * turns * M_PI))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the angles span only %.3g degrees; if they are radians, give --angles "
                       "%.7g:%.7g",
                       span, range[0] * DEGREES, range[1] * DEGREES);
    /* Of a rounded pi, such as 3.14, only a clear sign of an end view counts. */
    const bool is_closed = off_closed < 0.1 * off_open;
    const double turn = 180 * turns * (is_closed ? views / (views - 1) : 1);
    const double start = range[0] * DEGREES;
    range[1] = start + copysign(turn, range[1] - range[0]);
    range[0] = start;
    job_note(work, "the angles span %.6g, so they are taken as radians: %.7g to %.7g degrees", span,
             range[0], range[1]);
    return TL_OK;
}

tl_status list_angles(io_trajectory *trajectory, int64_t views, const io_scan *stated, job *work,
                      tl_error *error) {
    settings *set = &work->settings;
    const double *range = set->angles.numbers.values, *own = stated->trajectory.angles_rad;
    const int64_t own_count = stated->trajectory.angle_count;
    TL_TRY(TL_NEW(trajectory->angles_rad, views, "the angles", error));
    trajectory->angle_count = views;
    if (set->angles.text)
        return read_list(trajectory, work, error);
    if (IS_SET(set, angle_step))
        SETTLE(set, angles, ORIGIN_GIVEN, two_numbers(0, set->angle_step * (double)views));
    if (!IS_SET(set, angles) && own && stated->may_be_degrees)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the angles in %.800s are labeled as radians, but make %.0f turns, so they "
                       "may be degrees; give --angles, which can be this file if they are radians",
                       request_input(work->request),
                       fabs(own[own_count - 1] - own[0]) / (2 * M_PI));
    if (!IS_SET(set, angles) && own) {
        STATE(set, angles, (numbers_or_text){.text = request_input(work->request)});
        if (stated->is_from_scanner)
            STATE(set, angle_step, (own[own_count - 1] - own[0]) / (double)(views - 1) * DEGREES);
        return take_list(trajectory, work, own, own_count, error);
    }
    if (!IS_SET(set, angles))
        TL_TRY(assume_range((double)views, views > 1 && stated->includes_end_view, set, error));
    if (range[0] == range[1] && views > 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "all views would be at %g degrees; give the range of the whole scan",
                       range[0]);
    TL_TRY(heed_radians((double)views, work, error));
    SETTLE(set, angle_step, set->origin.angles, (range[1] - range[0]) / (double)views);
    for (int64_t view = 0; view < views; view++)
        trajectory->angles_rad[view] = (range[0] + set->angle_step * (double)view) / DEGREES;
    return TL_OK;
}
