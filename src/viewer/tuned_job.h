/* An open job on the viewer's subject, whose flags follow the requests. */
#ifndef TL_VIEWER_TUNED_JOB_H
#define TL_VIEWER_TUNED_JOB_H

#include "viewer/subject.h"

/* It starts as all zero. */
typedef struct tuned_job {
    tl_job *job;
    json_t *flags; /* as they are set */
    float *frame;  /* the last that an OCT job made with those flags, or NULL */
    int64_t frame_index;
} tuned_job;

/* Creates the job if need be, and sets those of the `wanted` flags that differ. */
tl_status tuned_set_flags(tuned_job *tuned, const subject *shown, json_t *wanted, tl_error *error);

/* The same for a picture: the subject's flags and the page's `changes`, but no files to write. */
tl_status tuned_set_changes(tuned_job *tuned, const subject *shown, json_t *changes,
                            tl_error *error);

/* Makes `frame` hold one of an OCT job's `frames`, unless it does. */
tl_status tuned_make_frame(tuned_job *tuned, const tl_array *frames, int64_t index,
                           const tl_call *call, tl_error *error);
void tuned_forget_frame(tuned_job *tuned);

/* A new object. */
json_t *tuned_summary(const tuned_job *tuned);

void tuned_close(tuned_job *tuned);

#endif
