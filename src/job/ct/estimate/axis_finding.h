/* One search for the axis in a sample of a scan, and what it comes to. */
#ifndef TL_JOB_AXIS_FINDING_H
#define TL_JOB_AXIS_FINDING_H

#include "job/ct/estimate/cone_sample.h"

typedef struct axis_finding {
    tl_ct_axis axis;
    bool is_matched; /* otherwise `why` says why not */
    tl_error why;
    bool is_blank;       /* nothing matches well, and the rows show nothing */
    double noise_share;  /* of the rows that were matched; see noise_share() */
    int64_t pooled_rows; /* 0 if the sample rows were enough */
} axis_finding;

/* Completes a finding that has its axis, from some rows of the scan. */
void weigh_match(const tl_array *rows, bool is_matched, axis_finding *found);

/* Fails only for want of memory. */
tl_status match_sample(const axis_sample *sample, axis_finding *found, tl_error *error);

static inline bool is_weak(const axis_finding *found) {
    return !found->is_matched || found->axis.doubtful;
}

/* Whether the rays match poorly, beyond what noise and `leeway` explain. */
bool is_mismatched(const axis_finding *found, tl_beam beam, double leeway);

/* Where more of the scan can be read from, within --memory less `held_bytes`. */
typedef struct axis_source {
    const scan *input;
    const job *work;
    const tl_axis_rows *showing;
    int64_t held_bytes;
} axis_source;

#endif
