/* What the parts of a checkpoint share. */
#ifndef TL_JOB_CHECKPOINT_STATE_H
#define TL_JOB_CHECKPOINT_STATE_H

#include "job/checkpoint/checkpoint.h"
#include "job/checkpoint/identity.h"
#include "job/checkpoint/journal.h"
#include <stdatomic.h>

#define PLAN_FORMAT "tomolith-resume"
enum { PLAN_VERSION = 2 };

struct checkpoint {
    const job *work;
    const char *path, *preview;
    work_folder folder;
    bool is_picture, is_complete, is_committed, replaces_preview;
    bool can_resume;    /* all inputs are files */
    bool spares_folder; /* it holds an earlier run's work, which this one has not taken over */

    json_t *identity; /* the first rank's */
    json_t *plan;     /* the contents of FOLDER_JOB; NULL until there is one */
    progress earlier; /* by interrupted runs */

    io_output_spec spec;
    io_output *output; /* NULL for a picture, which is made at the commit */
    io_layout layout;
    frame_run *runs;

    _Atomic int64_t written;
    int64_t recorded;
    json_t *counts;         /* of this rank in this run */
    frame_run pending;      /* recorded, but not yet a whole group of `layout.grain` */
    json_t *pending_counts; /* of those */
    journal log;
};

/* Marks the sealed output, about to get its name, as this job's. */
void stamp_put(const checkpoint *files);

/* Whether the output has that mark, and has not changed since. */
bool stamp_holds(const checkpoint *files);

/* The frame that pictures show waits in the work folder, where any rank and run finds it. */
tl_status middle_keep(const checkpoint *files, int64_t first, const void *frames, int64_t count,
                      tl_error *error);

/* Makes and seals a picture of it under a `temporary` name. The caller closes `*picture`. */
tl_status middle_draw(const checkpoint *files, const char *path, const char *temporary,
                      bool replace, io_output **picture, tl_error *error);

/* The same two steps for the preview of --preview-planes 3, which also takes that frame. */
tl_status sections_keep(const checkpoint *files, int64_t first, const void *frames, int64_t count,
                        tl_error *error);
tl_status sections_draw(const checkpoint *files, const char *temporary, io_output **picture,
                        tl_error *error);

#endif
