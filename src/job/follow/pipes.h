/* The calls of watch.h for a pipe, which carries raw views or B-scans. */
#ifndef TL_JOB_FOLLOW_PIPES_H
#define TL_JOB_FOLLOW_PIPES_H

#include "job/follow/follower.h"

tl_status pipe_start(follower *self, const job *work, tl_error *error);
tl_status pipe_check(follower *self, const job *work, bool *is_due, tl_error *error);
tl_status pipe_look(follower *self, const job *work, tl_error *error);

#endif
