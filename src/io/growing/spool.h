/* Keeping all that comes through a pipe, so that it can be read in any order. A thread of its own
 * empties the pipe, so the writer never waits for the job. */
#ifndef TL_IO_GROWING_SPOOL_H
#define TL_IO_GROWING_SPOOL_H

#include "io/file.h"
#include "io/paths.h"

typedef struct io_spool io_spool;

/* Whether the path is "-", which is the standard input, or names a pipe or a device. */
bool io_is_pipe(const char *path);

/* Keeps up to `capacity` bytes: in memory, or in a file without a name in `folder` unless that is
 * NULL. The caller closes `*spool`, also after a failure. */
tl_status io_spool_open(const char *path, int64_t capacity, const char *folder, io_spool **spool,
                        tl_error *error);

typedef struct io_spool_state {
    int64_t bytes;
    bool has_ended;  /* the writer has closed the pipe */
    bool has_excess; /* more came than the capacity */
} io_spool_state;

/* Fails if the pipe could not be read, or its bytes not be kept. */
tl_status io_spool_get_state(const io_spool *spool, io_spool_state *state, tl_error *error);

/* The raw array that the hints describe, of which only what has come may be read. The file borrows
 * the spool. The caller closes `*file`, also after a failure. */
tl_status io_spool_open_array(const io_spool *spool, const io_hints *hints, io_file **file,
                              tl_error *error);

/* A name by which this process can open a spool that is in a file. */
io_path io_spool_path(const io_spool *spool);

/* Accepts NULL. */
void io_spool_close(io_spool *spool);

#endif
