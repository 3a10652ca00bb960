/* The axis is hard to find in views that jitter, and the shifts depend a little on the geometry. So
 * the views are aligned about a rough axis, and once more if they then show another pose. */
#include "job/ct/calibrate/align.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "io/notes.h"
#include "io/sink.h"
#include "job/checkpoint/choices.h"
#include "job/ct/calibrate/shift_search.h"
#include "job/ct/reading/mending.h"
#include "job/ct/reading/window.h"
#include "job/device.h"
#include "job/sink/checks.h"

enum { FEWEST_VIEWS = 16, FEWEST_COLUMNS = 16 };
/* Shifts are used if their root mean square is above so many pixels, and so many errors. */
static const double LEAST_PIXELS = 0.08, LEAST_ERRORS = 2;
static const double SAME_POSE_SHARE = 0.01;     /* of the detector's width */
static const double LIMITED_RAD = 10 / DEGREES; /* that are missing */
static const char KEY[] = "view-shifts";

tl_status expect_alignable(const setup *made, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    if (set->save_shifts) {
        TL_TRY(expect_no_input(work, set->save_shifts, error));
        TL_TRY(expect_distinct(set->save_shifts, set->output, error));
        TL_TRY(expect_distinct(set->save_shifts, set->preview, error));
        TL_TRY(io_text_check(set->save_shifts, set->force || set->resume, error));
    }
    if (set->align && (!made->coverage.circular || made->joined_mm > 0))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "--align needs views on one circle; give the shifts of a helix, a free orbit "
            "or joined sub-scans in --shifts FILE");
    if (set->align &&
        (made->geometry.views < FEWEST_VIEWS || made->geometry.columns < FEWEST_COLUMNS))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--align needs at least %d views of %d columns",
                       FEWEST_VIEWS, FEWEST_COLUMNS);
    return TL_OK;
}

/* A lean that shows in jittering views is mostly chance, so the first round takes none. */
static tl_status look_roughly(const setup *made, job *work, axis_look *look, void *user, int round,
                              setup *trial, tl_error *error) {
    const settings before = work->settings;
    const remark_counts said = remarks_so_far(work);
    json_t *results = json_copy(work->results);
    io_scan_free(&trial->used);
    *trial = *made;
    trial->used = io_scan_unstated();
    tl_status status;
    TL_STEP(setup_take_pose(trial, work, error));
    TL_STEP(look(user, trial, error));
    if (round == 0)
        work->settings.lean = before.lean;
    status = setup_take_pose(trial, work, error);
done:
    work->settings = before;
    forget_remarks(work, said);
    json_decref(work->results);
    work->results = results;
    return status;
}

static bool is_same_pose(const io_scan *one, const io_scan *other) {
    const double half = (double)one->detector.columns / 2 / DEGREES;
    const double turns[][2] = {
        {one->detector.lean_deg, other->detector.lean_deg},
        {one->trajectory.laminography_deg, other->trajectory.laminography_deg}};
    double pixels = fabs(one->detector.center_row - other->detector.center_row);
    for (int i = 0; i < TL_COUNT(turns); i++)
        pixels = fmax(pixels, half * fabs((isnan(turns[i][0]) ? 0 : turns[i][0]) -
                                          (isnan(turns[i][1]) ? 0 : turns[i][1])));
    const double *angles = one->trajectory.angles_rad, *others = other->trajectory.angles_rad;
    return angles[1] == others[1] && (one->trajectory.beam != TL_BEAM_CONE ||
                                      pixels < SAME_POSE_SHARE * (double)one->detector.columns);
}

static view_shift spread_of(const view_shift *shifts, int64_t views) {
    view_shift sum = {0};
    for (int64_t view = 0; view < views; view++)
        sum = (view_shift){sum.columns + pow(shifts[view].columns, 2),
                           sum.rows + pow(shifts[view].rows, 2)};
    return (view_shift){sqrt(sum.columns / (double)views), sqrt(sum.rows / (double)views)};
}

/* Adds to `total` and to the scan's shifts those that stand out from their errors. */
static tl_status apply(scan *input, const shift_finding *found, view_shift *total,
                       tl_error *error) {
    const view_shift spread = spread_of(found->shifts, input->views.count);
    const bool across = spread.columns > fmax(LEAST_PIXELS, LEAST_ERRORS * found->error.columns);
    const bool along = spread.rows > fmax(LEAST_PIXELS, LEAST_ERRORS * found->error.rows);
    view_shift *shifts;
    if (!across && !along)
        return TL_OK;
    TL_TRY(scan_shift_views(input, &shifts, error));
    for (int64_t view = 0; view < input->views.count; view++) {
        const view_shift more = {across *
                                     snapped((input->flips ? -1 : 1) * found->shifts[view].columns),
                                 along * snapped(found->shifts[view].rows)};
        view_shift *sums[] = {&shifts[scan_source_view(input, view)], &total[view]};
        for (int i = 0; i < 2; i++)
            *sums[i] = (view_shift){sums[i]->columns + more.columns, sums[i]->rows + more.rows};
    }
    scan_allow_for_shifts(input);
    return TL_OK;
}

/* In the source's pixels, for each of its views. Adding 0 turns -0, which would be printed with its
 * sign, into 0. */
static view_shift stored_shift(const scan *input, int64_t view) {
    const view_shift own =
        input->data.shifted ? shifted_list(input->data.shifted)[view] : (view_shift){0};
    return (view_shift){own.columns * (double)input->bin_columns + 0,
                        own.rows * (double)input->bin_rows + 0};
}

static void report(const scan *input, const view_shift *total, view_shift error, const job *work) {
    const view_shift spread = spread_of(total, input->views.count);
    const double wide = (double)input->bin_columns, high = (double)input->bin_rows;
    json_t *list = json_array();
    for (int64_t view = 0; view < input->file_views; view++)
        json_array_append_new(list, json_pack("[ff]", stored_shift(input, view).columns,
                                              stored_shift(input, view).rows));
    job_report(work, "{so s[ff]}", KEY, list, "shift-error", io_rounded(wide * error.columns, 2),
               io_rounded(high * error.rows, 2));
    if (spread.columns == 0 && spread.rows == 0)
        job_note(work,
                 "--align finds no shifts that stand out from the noise, so it moves no view");
    else
        job_note(
            work,
            "--align moves the views back by %.2f columns and %.2f rows in the root mean square; "
            "see --save-shifts",
            wide * spread.columns, high * spread.rows);
}

tl_status align_views(scan *input, const setup *made, job *work, axis_look *look, void *user,
                      int64_t held_bytes, tl_error *error) {
    const int64_t views = input->views.count;
    setup trials[2] = {0};
    shift_finding found = {0};
    tl_status status = TL_OK;
    TL_TRY(TL_NEW(found.shifts, 2 * views, "the shifts", error));
    view_shift *total = found.shifts + views;
    for (int round = 0; round < 2; round++) {
        TL_STEP(look_roughly(made, work, look, user, round, &trials[round], error));
        /* An offset detector's weights depend on the axis. */
        if (round == 1 && !trials[1].coverage.offset_detector &&
            is_same_pose(&trials[0].used, &trials[1].used))
            break;
        TL_STEP(job_await_device(work, error));
        const shift_question asked = {
            input,
            &trials[round].used,
            work,
            job_memory(work) - held_bytes - scan_fixed_bytes(input),
            .is_offset = trials[round].coverage.offset_detector,
            .is_limited = trials[round].coverage.missing_rad > LIMITED_RAD,
            .is_axis_open = !work->settings.center.numbers.count && !work->settings.vectors};
        TL_STEP(search_shifts(&asked, &found, error));
        TL_STEP(apply(input, &found, total, error));
    }
    report(input, total, found.error, work);
done:
    io_scan_free(&trials[0].used);
    io_scan_free(&trials[1].used);
    free(found.shifts);
    return status;
}

tl_status take_alignment(scan *input, const job *work, tl_error *error) {
    const json_t *list = json_object_get(work->results, KEY);
    view_shift *shifts = NULL;
    for (int64_t view = 0; work->settings.align && view < input->file_views; view++) {
        view_shift own;
        if (json_unpack(json_array_get(list, (size_t)view), "[FF]", &own.columns, &own.rows) != 0 ||
            !(fabs(own.columns) <= (double)input->file_columns &&
              fabs(own.rows) <= (double)input->file_rows))
            return TL_FAIL(error, TL_ERROR_DATA,
                           "the record of the interrupted run is damaged; start again with --force "
                           "in place of --resume");
        if (!shifts && (input->data.shifted || own.columns != 0 || own.rows != 0))
            TL_TRY(scan_shift_views(input, &shifts, error));
        if (shifts)
            shifts[view] = (view_shift){snapped(own.columns / (double)input->bin_columns),
                                        snapped(own.rows / (double)input->bin_rows)};
    }
    scan_allow_for_shifts(input);
    return TL_OK;
}

tl_status save_shifts(const scan *input, const job *work, tl_error *error) {
    const settings *set = &work->settings;
    view_shift *stored;
    if (!set->save_shifts || !is_first_rank(&work->ranks))
        return TL_OK;
    TL_TRY(TL_NEW(stored, input->file_views, "the shifts", error));
    for (int64_t view = 0; view < input->file_views; view++)
        stored[view] = stored_shift(input, view);
    const tl_status status = io_write_shifts(set->save_shifts, (double *)stored, input->file_views,
                                             set->force || set->resume, error);
    free(stored);
    return status;
}
