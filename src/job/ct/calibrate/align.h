/* --align: moving each view back by what the scan itself shows, and --save-shifts. */
#ifndef TL_JOB_ALIGN_H
#define TL_JOB_ALIGN_H

#include "job/ct/geometry/setup.h"

/* Looks for the axis in the views as they are read now, and leaves it in the settings. */
typedef tl_status axis_look(void *user, setup *trial, tl_error *error);

/* Fails unless the scan can be aligned, and the shifts can be saved. */
tl_status expect_alignable(const setup *made, const job *work, tl_error *error);

/* Adds the shifts that it finds to the scan's, and puts them in the results. The settings stay as
 * they are, so the axis is yet to be found. */
tl_status align_views(scan *input, const setup *made, job *work, axis_look *look, void *user,
                      int64_t held_bytes, tl_error *error);

/* Takes them from the results of another rank or run. */
tl_status take_alignment(scan *input, const job *work, tl_error *error);

/* Writes the scan's shifts, if that was asked for. */
tl_status save_shifts(const scan *input, const job *work, tl_error *error);

#endif
