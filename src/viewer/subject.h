/* What a viewer shows: a source, its kind, and the flags from which tuning starts. Any thread may
 * read it. */
#ifndef TL_VIEWER_SUBJECT_H
#define TL_VIEWER_SUBJECT_H

#include "job/options/request.h"
#include <tomolith/file.h>
#include <tomolith/job.h>
#include <tomolith/viewer.h>

typedef struct subject {
    tl_viewer_mode mode; /* never TL_VIEWER_AUTO */
    tl_source source;    /* it owns the path */
    bool is_followed;    /* it is still being written, and only one job may open it */
    bool is_pipe;
    json_t *given;        /* the texts of flags by name, with those of a config file among them */
    json_t *_Atomic held; /* the same and what a scan showed, once it is whole; else NULL */
    json_t *warnings;     /* about that file */
    named_array arrays[MOST_ARRAYS]; /* each is named as its flag */
    int array_count;
} subject;

/* Close the subject whether or not this succeeds. */
tl_status subject_open(subject *shown, const tl_source *source, const tl_viewer_options *options,
                       const tl_call *call, tl_error *error);
void subject_close(subject *shown);

static inline json_t *subject_flags(const subject *shown) {
    json_t *held = shown->held;
    return held ? held : shown->given;
}

/* The bit of its options in the table. */
unsigned subject_command(const subject *shown);

/* Opens its path with those of its flags that say how to read it. `time_point` is for a volume, and
 * may be NULL. */
tl_status subject_open_file(const subject *shown, const char *time_point, tl_file **file,
                            const tl_call *call, tl_error *error);

#endif
