/* Opening a job's device: at once, or in steps if the job has other work to do while a GPU starts.
 */
#ifndef TL_JOB_DEVICE_H
#define TL_JOB_DEVICE_H

#include "job/job.h"

bool machine_may_have_gpu(void);

/* Opens the device that the settings ask for, unless it is open, and records which one it is. */
tl_status job_open_device(job *work, tl_error *error);

/* Settles the number of threads, and may leave the rest to another thread. The job has no context
 * until it has awaited the device. */
tl_status job_start_device(job *work, tl_error *error);

/* job_open_device() without its notes, which concern this process alone and so must stay out of the
 * choices that ranks and resumed runs share. */
tl_status job_await_device(job *work, tl_error *error);

/* After a failure: lets a start that nobody awaited come to its end. */
void job_settle_device(job *work);

#endif
