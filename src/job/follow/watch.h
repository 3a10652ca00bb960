/* Watching a source while it is written. A check is cheap, and tells when to look. A look opens the
 * source, counts its views, and decides whether the scan has ended. */
#ifndef TL_JOB_FOLLOW_WATCH_H
#define TL_JOB_FOLLOW_WATCH_H

#include "job/follow/follower.h"

/* For the source of a job that has started. The caller closes `*self`, also after a failure. */
tl_status watch_start(job *work, follower **self, tl_error *error);

tl_status watch_check(follower *self, const job *work, bool *is_due, tl_error *error);

/* Nothing else may have the source open, as HDF5 would then show what it read before. */
tl_status watch_look(follower *self, job *work, tl_error *error);

/* After the end: fails if the source has changed since. Files are then watched again. */
tl_status watch_expect_unchanged(follower *self, const job *work, tl_error *error);

#endif
