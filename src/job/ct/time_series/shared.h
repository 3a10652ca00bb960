/* What all volumes of a series have in common, although the flags leave it open: the axis, the
 * detector's pose, the angles, and the strength of priors and corrections. */
#ifndef TL_JOB_TIME_SERIES_SHARED_H
#define TL_JOB_TIME_SERIES_SHARED_H

#include "job/ct/geometry/setup_state.h"

/* It starts as all zero, and lasts from one request to the next. */
typedef struct shared_settings {
    json_t *basis;     /* the input and the flags with which they were found */
    json_t *texts;     /* by flag */
    json_t *choices;   /* as choices_record() gives them, for their remarks and results */
    int64_t reference; /* the time point that they are from */
} shared_settings;

/* Up to three time points that span a series, from 0 to before series_trials(). */
static inline int64_t series_trials(int64_t volumes) {
    return volumes < 3 ? volumes : 3;
}

static inline int64_t series_trial(int64_t trial, int64_t volumes) {
    return volumes < 3 ? trial : trial * (volumes - 1) / 2;
}

/* For a job that is described. It keeps those of the last request if they still hold. */
tl_status shared_find(shared_settings *self, const job *work, const scan *input, tl_error *error);

/* Sets them as if they were given, which spares the search for them. */
void shared_give(const shared_settings *self, settings *set);

/* Once the job is planned: shows them as found. */
void shared_report(const shared_settings *self, job *work);

void shared_free(shared_settings *self);

#endif
