/* Polling the job between pictures. */
#include "viewer/arrivals.h"
#include "core/clock.h"
#include "core/error.h"
#include "io/notes.h"
#include <poll.h>

enum { POLL_MS = 100 };

/* New views undo what the job has prepared, so they wait this long for a pause in the requests. */
static const double PATIENCE_SECONDS = 2;

static bool take_in(arrivals *coming) {
    turn mine = OWN_TURN;
    const tl_call call = {sizeof call, .progress = turn_progress, .user = &mine};
    tl_job_arrival now = tl_job_arrival_default();
    tl_error failure = {0};
    const bool is_open = turn_wait(coming->queue, &mine);
    if (is_open)
        pictures_poll(coming->maker, &now, &call, &failure);
    turn_end(&mine);
    pthread_mutex_lock(&coming->lock);
    coming->changes += now.has_changed || now.is_complete != coming->last.is_complete;
    coming->last = failure.status ? coming->last : now;
    coming->failure = failure;
    pthread_mutex_unlock(&coming->lock);
    return is_open && !failure.status;
}

/* It goes on after the end, as a scan that only paused may have been taken for finished. */
static void *follow(void *user) {
    arrivals *coming = user;
    for (double polled = 0;; poll(NULL, 0, POLL_MS)) {
        if (turns_are_busy(coming->queue) && tl_seconds() - polled < PATIENCE_SECONDS)
            continue;
        if (!take_in(coming))
            break;
        polled = tl_seconds();
    }
    return NULL;
}

tl_status arrivals_start(arrivals *coming, picture_maker *maker, turns *queue, tl_error *error) {
    *coming = (arrivals){maker, queue, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!maker->shown->is_followed)
        return TL_OK;
    coming->has_thread = pthread_create(&coming->thread, NULL, follow, coming) == 0;
    return coming->has_thread
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_MEMORY, "no thread could be started to follow the input");
}

bool arrivals_are_over(arrivals *coming) {
    pthread_mutex_lock(&coming->lock);
    const bool are_over = coming->last.is_complete || coming->failure.status;
    pthread_mutex_unlock(&coming->lock);
    return are_over;
}

json_t *arrivals_describe(arrivals *coming) {
    if (!coming->has_thread)
        return NULL;
    pthread_mutex_lock(&coming->lock);
    json_t *facts = json_pack("{sI sI sb sI so}", "views", (json_int_t)coming->last.views,
                              "expected", (json_int_t)coming->last.expected_views, "complete",
                              coming->last.is_complete, "changes", (json_int_t)coming->changes,
                              "message", io_json_text(coming->failure.message));
    pthread_mutex_unlock(&coming->lock);
    return facts;
}

void arrivals_close(arrivals *coming) {
    if (coming->has_thread)
        pthread_join(coming->thread, NULL);
}
