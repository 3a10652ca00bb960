/* The range of an integer volume, where --range does not give it. It starts from a few trial
 * slices, and widens if the whole volume turns out not to fit. */
#ifndef TL_JOB_VOLUME_RANGE_H
#define TL_JOB_VOLUME_RANGE_H

#include "job/executor/counters.h"
#include "job/job.h"

enum { MOST_TRIALS = 7 };

/* How many slices to try, or 0 if no range is to be chosen. With `is_whole`, trying one slice
 * computes them all, so all are tried. */
int64_t volume_trials(const settings *set, bool is_whole);

/* Which slice one of so many trials is, counted from the first of --slices. */
int64_t volume_trial_slice(const settings *set, int64_t trial, int64_t trials);

/* Gives any such slice in 1/mm. */
typedef struct volume_slices {
    tl_status (*get)(void *user, int64_t index, float **slice, tl_error *error);
    void *user;
    const tl_ct_grid *grid;
    bool are_computed; /* so all can be seen for little */
} volume_slices;

/* Sets --range from so many trial slices. If all are computed, it also widens the range now. */
tl_status volume_choose_range(job *work, const volume_slices *slices, int64_t trials,
                              tl_error *error);

/* Whether the range was chosen without seeing every slice. */
bool volume_range_is_provisional(const settings *set, bool is_whole);

/* Widens a range that was not given, if the extremes among the counts of the whole volume lie
 * outside it. Tells whether it did. */
bool volume_widen_range(job *work, const counters *totals);

#endif
