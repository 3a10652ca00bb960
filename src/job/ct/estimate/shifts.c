/* Turning a file's shifts into pixels, checking them, and stacking the shifted views on the scan.
 */
#include "job/ct/estimate/shifts.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "job/ct/estimate/shift_sense.h"
#include "job/ct/reading/mending.h"
#include "job/source/source.h"
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

/* Shifts below these are an encoder's noise. The second holds where the pixel's size is unknown. */
static const double LEAST_PIXELS = 0.1, LEAST_MM = 2e-4;
static const double MOST_SHARE = 0.25; /* of the detector */

static view_shift largest_of(const scan *input) {
    view_shift largest = {0};
    for (int64_t i = 0; i < input->views.count; i++) {
        const double *shift =
            input->file->shifts.values + 2 * (input->views.first + i * input->views.step);
        largest.columns = fmax(largest.columns, fabs(shift[0]));
        largest.rows = fmax(largest.rows, fabs(shift[1]));
    }
    return largest;
}

/* The scan's pixels in one unit of the shifts. */
static view_shift scale_of(const scan *input, const tl_ct_geometry *geometry) {
    if (!input->file->shifts.are_mm)
        return (view_shift){1 / (double)input->bin_columns, 1 / (double)input->bin_rows};
    const double magnification = tl_ct_magnification(geometry);
    return (view_shift){magnification / geometry->pitch_mm, magnification / geometry->row_pitch_mm};
}

static void fill_in(const scan *input, view_shift scale, view_shift *shifts) {
    for (int64_t i = 0; i < input->views.count; i++) {
        const int64_t view = input->views.first + i * input->views.step;
        const double *stated = input->file->shifts.values + 2 * view;
        shifts[view] =
            (view_shift){snapped(stated[0] * scale.columns), snapped(stated[1] * scale.rows)};
    }
}

static tl_status stack_shifted(scan *input, const setup *made, view_shift scale, const job *work,
                               tl_error *error) {
    shift_sense sense;
    TL_TRY(shifted_stack(input, &input->data.shifted, error));
    view_shift *shifts = shifted_list(input->data.shifted);
    fill_in(input, scale, shifts);
    TL_TRY(find_shift_sense(input, shifts, made->whole.trajectory.angles_rad,
                            work->settings.values == VALUES_ATTENUATION, &sense, error));
    if (sense.are_undone) {
        scale = (view_shift){0};
        job_note(work,
                 "the views show that they were moved back before they were stored, so they stay");
    }
    for (int is_rows = 0; is_rows < 2; is_rows++)
        if (is_rows ? sense.rows_are_opposite : sense.columns_are_opposite) {
            *(is_rows ? &scale.rows : &scale.columns) *= -1;
            job_note(work, "the views show that the %s shifts run the other way",
                     is_rows ? "vertical" : "horizontal");
        }
    fill_in(input, scale, shifts);
    input->data.stack = input->data.shifted;
    input->array.data = NULL;
    return TL_OK;
}

static tl_status check_given(const scan *input, const char *name, const view_shift *given,
                             int64_t count, tl_error *error) {
    if (count != input->file_views)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "%.800s has shifts for %" PRId64 " views, but the scan has %" PRId64, name,
                       count, input->file_views);
    for (int64_t view = 0; view < count; view++)
        if (fabs(given[view].columns) > (double)input->file_columns / 2 ||
            fabs(given[view].rows) > fmax((double)input->file_rows / 2, 1))
            return TL_FAIL(error, TL_ERROR_DATA,
                           "%.700s moves view %" PRId64 " by %g columns and %g rows, over half of "
                           "the detector; its shifts must be in pixels",
                           name, view, given[view].columns, given[view].rows);
    return TL_OK;
}

/* Shifts that are all 0 leave the views untouched, as --align does when it finds none. */
static tl_status follow_given(scan *input, const job *work, tl_error *error) {
    const char *name = work->settings.shifts;
    if (work->settings.align && !request_array(work->request, name) && access(name, F_OK) != 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--shifts reads %.800s, which is not there; to write it, give --save-shifts",
                       name);
    view_shift *shifts = NULL;
    double *list;
    int64_t count;
    tl_status status;
    TL_STEP(source_read_list(work, name, io_read_shifts, 2, 1, &list, &count, error));
    const view_shift *given = (const view_shift *)list;
    TL_STEP(check_given(input, name, given, count, error));
    for (int64_t view = 0; view < count; view++) {
        if (given[view].columns == 0 && given[view].rows == 0)
            continue;
        TL_STEP(scan_shift_views(input, &shifts, error));
        shifts[view] = (view_shift){snapped(given[view].columns / (double)input->bin_columns),
                                    snapped(given[view].rows / (double)input->bin_rows)};
    }
    scan_allow_for_shifts(input);
done:
    free(list);
    return status;
}

static bool gives_shifts(const settings *set) {
    return set->shifts && strcasecmp(set->shifts, "auto") != 0 &&
           strcasecmp(set->shifts, "none") != 0;
}

tl_status follow_shifts(scan *input, const setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    if (gives_shifts(set) && !input->data.shifted)
        return follow_given(input, work, error);
    if (!input->file->shifts.values || input->data.shifted)
        return TL_OK;
    /* An orbit that the user describes has the movements in it. */
    DEFAULT_TO(set, shifts,
               IS_GIVEN(set, helix) || IS_GIVEN(set, heights) || IS_GIVEN(set, vectors) ? "none"
                                                                                        : "auto");
    if (strcasecmp(set->shifts, "none") == 0)
        return TL_OK;
    const view_shift stated = largest_of(input), scale = scale_of(input, &made->geometry);
    const view_shift most = {stated.columns * scale.columns, stated.rows * scale.rows};
    if (input->file->shifts.are_mm && !made->has_pitch)
        return fmax(stated.columns, stated.rows) < LEAST_MM
                   ? TL_OK
                   : TL_FAIL(error, TL_ERROR_ARGUMENT,
                             "the object in %.700s moves by up to %.3g mm, and the size of a pixel "
                             "is unknown; give --pixel, or --shifts none",
                             input->path, fmax(stated.columns, stated.rows));
    if (fmax(most.columns, most.rows) < LEAST_PIXELS)
        return TL_OK;
    if (most.columns > MOST_SHARE * (double)input->columns ||
        most.rows > fmax(MOST_SHARE * (double)input->rows, 1))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the object in %.600s moves by up to %.3g columns and %.3g rows, over a "
                       "quarter of the detector; give --helix for a helical cone beam, or --shifts "
                       "none to take the views as they are",
                       input->path, most.columns, most.rows);
    job_note(work, "the views are moved back by up to %.3g columns and %.3g rows; see --shifts",
             most.columns, most.rows);
    input->upright_rows += (int64_t)ceil(most.rows) + 2;
    return stack_shifted(input, made, scale, work, error);
}
