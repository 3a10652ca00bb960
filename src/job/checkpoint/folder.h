/* The hidden folder beside an output in which it is made, and the lock that gives it to one job. */
#ifndef TL_JOB_FOLDER_H
#define TL_JOB_FOLDER_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <tomolith/status.h>

/* Its files. Without the first, the others mean nothing. */
#define FOLDER_JOB "job"
#define FOLDER_FRAMES "frames"
#define FOLDER_MIDDLE "middle"
#define FOLDER_SECTIONS "sections"
#define FOLDER_STAMP "stamp"
#define FOLDER_JOURNAL "done-"

typedef struct file_name {
    char text[PATH_MAX + 320];
} file_name;

typedef struct work_folder {
    char path[PATH_MAX + 32];
    int lock; /* a descriptor, or -1 */
} work_folder;

/* That of an output, not yet entered. */
work_folder folder_of(const char *output);
file_name folder_file(const work_folder *folder, const char *name);

/* For the first rank: makes the folder if need be, and fails if another job is at work in it. */
tl_status folder_claim(work_folder *folder, const char *output, tl_error *error);

/* For the other ranks, after that. */
tl_status folder_enter(work_folder *folder, const char *output, tl_error *error);

/* Reads the first bytes of one of its files, which holds frames or parts of them. */
tl_status folder_read(const work_folder *folder, const char *name, int64_t bytes, void *data,
                      tl_error *error);

/* Syncs the small files that a resumed run needs besides the frames. */
void folder_sync(const work_folder *folder);

/* Removes all but the lock. */
void folder_clear(const work_folder *folder);
void folder_leave(work_folder *folder, bool removes);

/* Each line of its text files is a checksum and a JSON value, so that a torn one is known. */
char *checked_line(const json_t *value); /* for free(), or NULL */
json_t *checked_value(const char *line); /* a new value, or NULL */
json_t *checked_file(const char *path);  /* likewise, of a file of one line */
uint64_t text_hash(const char *text);

#endif
