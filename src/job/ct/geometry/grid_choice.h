/* The grid that suits a set-up whose geometry is derived. */
#ifndef TL_JOB_GRID_CHOICE_H
#define TL_JOB_GRID_CHOICE_H

#include "job/ct/geometry/setup_state.h"

/* A source's grid counts where it differs from the default, which may then still follow the flags.
 */
tl_status state_grid(const setup *made, const tl_source *source, settings *set, tl_error *error);

/* What the flags leave open covers the detector's width, and the height that the views see. A
 * volume of a given --slice-count stays about the origin, or the middle of a list of heights. */
tl_status choose_grid(setup *made, job *work, tl_error *error);

/* Moves and resizes what the flags leave open, for the axis and the pose that were found. */
tl_status fit_grid_to_axis(setup *made, settings *set, tl_error *error);

#endif
