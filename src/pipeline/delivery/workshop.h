/* The hidden folder beside an output in which it is made, and the lock that gives it to one job. */
#ifndef TL_PIPELINE_WORKSHOP_H
#define TL_PIPELINE_WORKSHOP_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <tomolith/status.h>

/* Its files. Without the first, the others mean nothing. */
#define WORKSHOP_JOB "job"
#define WORKSHOP_FRAMES "frames"
#define WORKSHOP_MIDDLE "middle"
#define WORKSHOP_STAMP "stamp"
#define WORKSHOP_JOURNAL "done-"

typedef struct file_name {
    char text[PATH_MAX + 320];
} file_name;

typedef struct workshop {
    char folder[PATH_MAX + 32];
    int lock; /* a descriptor, or -1 */
} workshop;

/* That of an output, not yet entered. */
workshop workshop_of(const char *output);
file_name workshop_file(const workshop *shop, const char *name);

/* For the leader: makes the folder if need be, and fails if another job is at work in it. */
tl_status workshop_claim(workshop *shop, const char *output, tl_error *error);

/* For the other ranks, after that. */
tl_status workshop_enter(workshop *shop, const char *output, tl_error *error);

/* Removes all but the lock. */
void workshop_clear(const workshop *shop);
void workshop_leave(workshop *shop, bool removes);

/* Each line of its text files is a checksum and a JSON value, so that a torn one is known. */
char *checked_line(const json_t *value); /* for free(), or NULL */
json_t *checked_value(const char *line); /* a new value, or NULL */
uint64_t text_hash(const char *text);

#endif
