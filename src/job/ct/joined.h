/* The steps of `ct` for one volume, from one circle or from several sub-scans. */
#ifndef TL_JOB_JOINED_H
#define TL_JOB_JOINED_H

#include "job/ct/sub_scan.h"

typedef struct joined_state {
    ct_state whole;
    sub_scans parts;
    float *slices;
    int64_t height;
} joined_state;

extern const job_steps ct_joined_steps;

/* The step `is_small`, for any state that begins with a joined_state. It counts all the volumes of
 * a series. */
bool joined_is_small(const void *user, const job *work);

#endif
