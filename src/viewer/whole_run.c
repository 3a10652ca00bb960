/* The thread of a whole run, and the state that it shares with requests. */
#include "viewer/whole_run.h"
#include "core/clock.h"
#include "core/error.h"
#include "io/notes.h"
#include "job/plain_locale.h"
#include "viewer/controls.h"
#include <math.h>
#include <poll.h>

enum { WAIT_MS = 20 };

static int report(void *user, double fraction) {
    whole_run *run = user;
    pthread_mutex_lock(&run->lock);
    run->fraction = fmin(fmax(fraction, 0), 1);
    const bool stops = run->should_stop;
    pthread_mutex_unlock(&run->lock);
    return stops;
}

static tl_status run_on(whole_run *run, tuned_job *tuned, json_t **summary, tl_error *error) {
    const subject *shown = run->coming->maker->shown;
    const tl_call call = {sizeof call, .progress = report, .user = run};
    json_t *flags;
    tl_status status;
    TL_STEP(controls_merge(shown, run->changes, &flags, error));
    if (run->has_written) {
        json_object_set_new(flags, "force", json_string("yes"));
        json_object_del(flags, "resume");
    }
    TL_STEP(tuned_set_flags(tuned, shown, flags, error));
    status = tl_job_run(tuned->job, NULL, 0, &call, error);
    *summary = tuned_summary(tuned);
done:
    json_decref(flags);
    return status;
}

/* A job of its own lets pictures go on meanwhile. */
static tl_status run_apart(whole_run *run, json_t **summary, tl_error *error) {
    tuned_job own = {0};
    const tl_status status = run_on(run, &own, summary, error);
    tuned_close(&own);
    return status;
}

/* Only the job of the pictures has what came through a pipe. */
static tl_status run_after_last_view(whole_run *run, json_t **summary, tl_error *error) {
    for (; !arrivals_are_over(run->coming); poll(NULL, 0, WAIT_MS))
        if (report(run, 0))
            return TL_ERROR_CANCELLED;
    pthread_mutex_lock(&run->lock);
    run->started = tl_seconds();
    pthread_mutex_unlock(&run->lock);
    turn mine = OWN_TURN;
    const tl_status status = turn_wait(run->coming->queue, &mine)
                                 ? run_on(run, &run->coming->maker->main, summary, error)
                                 : TL_ERROR_CANCELLED;
    turn_end(&mine);
    return status;
}

static void *work(void *user) {
    whole_run *run = user;
    tl_error failure = {0};
    json_t *summary = NULL;
    const locale_t callers = enter_plain_locale();
    const tl_status status = run->coming->maker->shown->is_followed
                                 ? run_after_last_view(run, &summary, &failure)
                                 : run_apart(run, &summary, &failure);
    leave_plain_locale(callers);
    pthread_mutex_lock(&run->lock);
    run->state = status == TL_OK                ? RUN_DONE
                 : status == TL_ERROR_CANCELLED ? RUN_CANCELLED
                                                : RUN_FAILED;
    run->has_written |= status == TL_OK;
    run->seconds = tl_seconds() - run->started;
    run->failure = failure;
    run->summary = summary;
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

static void forget_last(whole_run *run) {
    if (run->state != RUN_NONE)
        pthread_join(run->thread, NULL);
    json_decref(run->summary);
    json_decref(run->changes);
    run->summary = run->changes = NULL;
    run->state = RUN_NONE;
    run->should_stop = false;
    run->fraction = 0;
    run->failure = (tl_error){0};
}

static tl_status launch(whole_run *run, json_t *changes, json_t *flags, tl_error *error) {
    if (run->state == RUN_UNDER_WAY)
        return TL_FAIL(error, TL_ERROR_BUSY, "the job is running already");
    if (!json_object_get(flags, "output"))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "to run the job, start the viewer with -o OUTPUT");
    forget_last(run);
    run->changes = json_deep_copy(changes);
    run->started = tl_seconds();
    if ((changes && !run->changes) || pthread_create(&run->thread, NULL, work, run) != 0)
        return TL_FAIL(error, TL_ERROR_MEMORY, "no thread could be started for the job");
    run->state = RUN_UNDER_WAY;
    return TL_OK;
}

tl_status whole_run_begin(whole_run *run, json_t *changes, tl_error *error) {
    json_t *flags;
    pthread_mutex_lock(&run->lock);
    tl_status status = controls_merge(run->coming->maker->shown, changes, &flags, error);
    status = status == TL_OK ? launch(run, changes, flags, error) : status;
    json_decref(flags);
    pthread_mutex_unlock(&run->lock);
    return status;
}

void whole_run_cancel(whole_run *run) {
    pthread_mutex_lock(&run->lock);
    run->should_stop = true;
    pthread_mutex_unlock(&run->lock);
}

json_t *whole_run_describe(whole_run *run) {
    static const char *const states[] = {"none", "running", "done", "cancelled", "failed"};
    pthread_mutex_lock(&run->lock);
    json_t *facts = json_pack(
        "{ss sf sf sb so so?}", "state", states[run->state], "fraction", run->fraction, "seconds",
        run->state == RUN_UNDER_WAY ? tl_seconds() - run->started : run->seconds, "replaces",
        run->has_written, "message", io_json_text(run->failure.message), "warnings",
        json_deep_copy(json_object_get(run->summary, "warnings")));
    pthread_mutex_unlock(&run->lock);
    return facts;
}

void whole_run_close(whole_run *run) {
    whole_run_cancel(run);
    pthread_mutex_lock(&run->lock);
    const bool has_thread = run->state != RUN_NONE;
    pthread_mutex_unlock(&run->lock);
    if (has_thread)
        pthread_join(run->thread, NULL);
    json_decref(run->summary);
    json_decref(run->changes);
}
