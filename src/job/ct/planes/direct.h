/* A plane by filtered back-projection onto a grid that is one voxel thick. */
#ifndef TL_JOB_PLANE_DIRECT_H
#define TL_JOB_PLANE_DIRECT_H

#include "job/ct/planes/box.h"
#include "job/ct/reconstruct.h"

/* Whether an inspected job's planes can be made this way. */
bool direct_plane_serves(const ct_state *state, const job *work);

/* In 1/mm, and with no mask. It fails with TL_ERROR_MEMORY if one slice needs more rows than fit.
 */
tl_status direct_plane(ct_state *state, const job *work, const plane_box *box, tl_error *error);

#endif
