/* What a job knows of a source that is still being written, and opening the views so far. */
#ifndef TL_JOB_FOLLOW_FOLLOWER_H
#define TL_JOB_FOLLOW_FOLLOWER_H

#include "io/growing/arrived.h"
#include "io/growing/spool.h"
#include "io/growing/stamp.h"
#include "job/job.h"

typedef enum scan_end { NOT_ENDED, ENDED_BY_COUNT, ENDED_BY_WRITER, ENDED_BY_IDLING } scan_end;

/* The files that --flats, --darks and --angles name. */
typedef struct side_files {
    uint64_t hash;
    bool are_there;
} side_files;

typedef struct follower {
    io_path path;
    io_spool *spool;    /* of a pipe; else NULL */
    int64_t held_bytes; /* of memory, by the spool */
    bool is_rehearsing; /* the job is described as if all views had come, and must read none */
    bool is_rehearsed;  /* the job's flags have been tried */

    /* From the last look. */
    io_arrival arrived; /* the views of an OCT recording are its B-scans */
    int64_t expected;   /* views; 0 if unknown */
    int64_t cut_bytes;  /* of a last view that a pipe left unfinished */
    scan_end end;
    io_file *file; /* until the job takes it */
    tl_error why;  /* the source did not open, unless the status is TL_OK */
    io_growth growth;
    bool
        has_blank_end; /* which a writer may fill through a mapping, and so change no file's time */

    /* From watching the files. Times are those of tl_seconds(). */
    io_stamp stamp;
    side_files sides, first_sides;
    bool is_stale;   /* the stamp has changed since the last look */
    bool has_moved;  /* it changed in the last check */
    bool has_grown;  /* views were seen to come */
    bool saw_swmr;   /* a writer was seen in that mode */
    int64_t awaited; /* the number of views that the file announced before it had them */
    double changed_at, longest_pause, next_look;
} follower;

/* Whether the source is followed, and its scan has not ended. */
static inline bool is_arriving(const request *asked) {
    return asked->arriving && !asked->arriving->end;
}

/* Stands in for io_open() of the source. The caller closes `*file`, also after a failure. */
tl_status follower_open(follower *self, const job *work, const io_hints *hints, io_file **file,
                        tl_error *error);

/* Closes the file of the last look. */
void follower_drop_file(follower *self);

/* Accepts NULL. */
void follower_close(follower *self);

#endif
