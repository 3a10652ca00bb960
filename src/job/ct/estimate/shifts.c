/* Turning a file's shifts into pixels, checking them, and stacking the shifted views on the scan.
 */
#include "job/ct/estimate/shifts.h"
#include "core/sizes.h"
#include "job/ct/estimate/shift_sense.h"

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

/* A shift is rounded to 1/1024 of a pixel. Adding a row's number to it is then exact, so the result
 * does not depend on the slab. */
static double snapped(double pixels) {
    return round(1024 * pixels) / 1024;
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
    view_shift *shifts;
    shift_sense sense;
    TL_TRY(shifted_stack(input, &input->data.shifted, &shifts, error));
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

tl_status follow_shifts(scan *input, const setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    if (!input->file->shifts.values || input->data.shifted)
        return TL_OK;
    /* An orbit that the user describes has the movements in it. */
    DEFAULT_TO(set, shifts,
               IS_GIVEN(set, helix) || IS_GIVEN(set, heights) || IS_GIVEN(set, vectors)
                   ? SHIFTS_NONE
                   : SHIFTS_AUTO);
    if (set->shifts == SHIFTS_NONE)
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
