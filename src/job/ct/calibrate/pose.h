/* Settling a cone beam's central row, the turns of its detector and the slant of laminography. */
#ifndef TL_JOB_POSE_H
#define TL_JOB_POSE_H

#include "job/ct/estimate/axis.h"

/* Fails if a flag asks for a part of the pose that this kind of scan cannot show. */
tl_status expect_pose_can_be_found(const setup *made, const job *work, tl_error *error);

/* estimate_axis() for any beam. For a cone it also finds the parts of the pose that are "auto", and
 * checks the central row. If one of them changes, it looks for the axis again. */
tl_status estimate_axis_and_pose(const scan *input, const tl_array *integrals,
                                 const tl_axis_rows *showing, setup *made, job *work,
                                 estimate_use use, int64_t held_bytes, tl_error *error);

/* Whether the scan is laminography of which something is left to be found. */
bool seeks_laminography(const setup *made, const job *work);

tl_status estimate_laminography(const scan *input, setup *made, job *work, estimate_use use,
                                int64_t held_bytes, tl_error *error);

#endif
