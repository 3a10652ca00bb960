/* Running the whole job to the output of the start, on a thread of its own. */
#ifndef TL_VIEWER_WHOLE_RUN_H
#define TL_VIEWER_WHOLE_RUN_H

#include "viewer/arrivals.h"

typedef enum run_state { RUN_NONE, RUN_UNDER_WAY, RUN_DONE, RUN_CANCELLED, RUN_FAILED } run_state;

typedef struct whole_run {
    arrivals *coming; /* which leads to the subject too */
    pthread_t thread;
    json_t *changes;

    pthread_mutex_t lock; /* for the rest */
    run_state state;
    bool should_stop;
    bool has_written; /* the output is this viewer's own, so a later run may replace it */
    double fraction, started, seconds;
    tl_error failure;
    json_t *summary;
} whole_run;

#define WHOLE_RUN_START(of) ((whole_run){of, .lock = PTHREAD_MUTEX_INITIALIZER})

/* With the subject's flags and the page's changes. It fails while another run is under way. */
tl_status whole_run_begin(whole_run *run, json_t *changes, tl_error *error);
void whole_run_cancel(whole_run *run);

/* A new object that says how far the last run is, or how it ended. */
json_t *whole_run_describe(whole_run *run);

/* Cancels the run, and waits for it. */
void whole_run_close(whole_run *run);

#endif
