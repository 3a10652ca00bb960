/* The job of one volume of a series. It goes from one time point to the next with the same open
 * file, and with the same plan as far as the angles allow. */
#ifndef TL_JOB_TIME_SERIES_VOLUME_JOB_H
#define TL_JOB_TIME_SERIES_VOLUME_JOB_H

#include "job/ct/reconstruct.h"

/* It starts as all zero. */
typedef struct volume_job {
    const job *whole;
    request asked; /* the owner may add to its flags after volume_job_begin() */
    job work;
    ct_state state;
    job_monitor monitor;
    double progress[2]; /* of the whole, at this job's start and end */
    bool borrows_device;
} volume_job;

/* Takes the flags of the whole job, and its device if that `borrows_device`. */
void volume_job_begin(volume_job *self, const job *whole, bool borrows_device);

/* Starts the job for a time point, and takes it as far as its estimates, or else to its plan. */
tl_status volume_job_open(volume_job *self, int64_t time_point, bool plans, tl_error *error);

/* Puts the job's time point before the message of a failure. */
tl_status volume_job_blame(const volume_job *self, tl_status status, tl_error *error);

/* Leaves it all zero, and accepts one that is. */
void volume_job_close(volume_job *self);

#endif
