/* The length of each problem's steps under a prior, and how far it is from its minimum. */
#ifndef TL_CT_ITERATIVE_STEP_LENGTH_H
#define TL_CT_ITERATIVE_STEP_LENGTH_H

#include "ct/iterative/batch.h"

/* The step length that a problem starts with, and that the preconditioner is made for. */
#define TL_USUAL_STEP_LENGTH 0.1

/* The factor from a pull to the change of a voxel. */
static inline double tl_step_of(const tl_solve *run, int problem) {
    return run->step_lengths[problem] / run->plan->voxel_curvature;
}

tl_status tl_step_length_begin(tl_solve *run, tl_error *error);

/* Whether the iteration that is under way ends a window of steps. */
bool tl_step_length_is_due(const tl_solve *run);

/* At the end of a window, sets the run's `step_lengths` and `changes`. `moves` gets how far each
 * problem's x moved in the window, as a share of its size. */
tl_status tl_step_length_adapt(tl_solve *run, double *moves, tl_error *error);

#endif
