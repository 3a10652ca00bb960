/* Finding the pose of a cone beam's detector and axis from a few dozen views. */
#ifndef TL_JOB_POSE_SEARCH_H
#define TL_JOB_POSE_SEARCH_H

#include "job/ct/calibrate/pose_fit.h"

typedef struct pose_question {
    const scan *input;
    const io_scan *used; /* a circle, with the angle of each view that is used */
    const job *work;
    int64_t spare_bytes;
    pose stated;
    unsigned parts;   /* that may move */
    unsigned unknown; /* those of them that may be far from the stated value */
} pose_question;

tl_status search_pose(const pose_question *asked, pose_finding *found, tl_error *error);

/* A rough fit of the row and the lean to a few views, at a small part of the cost. */
tl_status glance_at_pose(const pose_question *asked, pose_finding *found, tl_error *error);

#endif
