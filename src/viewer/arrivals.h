/* For a source that is still being written: a thread that takes in what has come. */
#ifndef TL_VIEWER_ARRIVALS_H
#define TL_VIEWER_ARRIVALS_H

#include "viewer/pictures.h"
#include "viewer/turns.h"

typedef struct arrivals {
    picture_maker *maker;
    turns *queue;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* for the rest */
    tl_job_arrival last;
    int64_t changes;
    tl_error failure;
} arrivals;

/* Does nothing unless the maker's subject is followed. */
tl_status arrivals_start(arrivals *coming, picture_maker *maker, turns *queue, tl_error *error);

/* Whether the source has ended, or has failed. */
bool arrivals_are_over(arrivals *coming);

/* A new object for the page, or NULL if nothing is followed. */
json_t *arrivals_describe(arrivals *coming);

/* Waits for the thread, which ends once the queue is closed. */
void arrivals_close(arrivals *coming);

#endif
