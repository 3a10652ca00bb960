/* The pose in which the views of a cone beam agree best, with its standard errors. */
#ifndef TL_JOB_POSE_FIT_H
#define TL_JOB_POSE_FIT_H

#include "job/ct/calibrate/epipolar.h"

typedef struct pose_finding {
    pose best;
    pose errors;     /* infinite for a part that was held, or that the views say nothing of */
    double mismatch; /* as epipolar_residuals() defines it */
    double stated_mismatch; /* with the stated row, lean and yaw */
} pose_finding;

static inline unsigned part_bit(pose_part part) {
    return 1U << part;
}

/* Moves the `parts` of `found->best` downhill. The pairs are chosen for where they start. */
tl_status refine_pose(epipolar *state, unsigned parts, pose_finding *found, tl_error *error);

/* Tries values of one part within `reach` of the present one, and keeps the best. */
tl_status sweep_pose(epipolar *state, pose_part part, double reach, double step,
                     pose_finding *found, tl_error *error);

/* Fills in only the stated mismatch. */
tl_status compare_poses(epipolar *state, const pose *stated, pose_finding *found, tl_error *error);

/* Fills in only the mismatch. */
tl_status judge_pose(epipolar *state, pose_finding *found, tl_error *error);

#endif
