/* The rules by which a scan that is followed has ended. */
#ifndef TL_JOB_FOLLOW_ENDING_H
#define TL_JOB_FOLLOW_ENDING_H

#include "job/follow/follower.h"

/* Starts the idle time anew. */
void ending_note_change(follower *self);

/* Whether nothing has come for so long that nothing more will. */
bool ending_is_idle(const follower *self, const settings *set);

/* Whether the files that flags name were finished before following began. */
bool ending_has_side_files(const follower *self);

/* Just after a look. */
scan_end ending_of_files(const follower *self, const settings *set);

#endif
