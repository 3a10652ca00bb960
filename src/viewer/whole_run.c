/* The thread of a whole run, and the state that it shares with requests. */
#include "viewer/whole_run.h"
#include "core/clock.h"
#include "core/error.h"
#include "io/notes.h"
#include "viewer/controls.h"
#include <math.h>

static int report(void *user, double fraction) {
    whole_run *run = user;
    pthread_mutex_lock(&run->lock);
    run->fraction = fmin(fmax(fraction, 0), 1);
    const bool stops = run->should_stop;
    pthread_mutex_unlock(&run->lock);
    return stops;
}

static void *work(void *user) {
    whole_run *run = user;
    tl_error failure = {0};
    const tl_call call = {sizeof call, .progress = report, .user = run};
    const tl_status status = tl_job_run(run->job, NULL, 0, &call, &failure);
    json_t *summary = json_loads(tl_job_get_summary(run->job), 0, NULL);
    tl_job_destroy(run->job);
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
    run->summary = NULL;
    run->state = RUN_NONE;
    run->should_stop = false;
    run->fraction = 0;
    run->failure = (tl_error){0};
}

static tl_status launch(whole_run *run, const subject *shown, json_t *flags, tl_error *error) {
    if (run->state == RUN_UNDER_WAY)
        return TL_FAIL(error, TL_ERROR_BUSY, "the job is running already");
    if (!json_object_get(flags, "output"))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "to run the job, start the viewer with -o OUTPUT");
    forget_last(run);
    if (run->has_written) {
        json_object_set_new(flags, "force", json_string("yes"));
        json_object_del(flags, "resume");
    }
    json_t *applied = json_object();
    tl_status status;
    TL_STEP(subject_create_job(shown, &run->job, error));
    TL_STEP(controls_apply(run->job, applied, flags, error));
    run->started = tl_seconds();
    if (pthread_create(&run->thread, NULL, work, run) != 0)
        TL_STEP(TL_FAIL(error, TL_ERROR_MEMORY, "no thread could be started for the job"));
    run->state = RUN_UNDER_WAY;
done:
    if (status != TL_OK)
        tl_job_destroy(run->job);
    json_decref(applied);
    return status;
}

tl_status whole_run_begin(whole_run *run, const subject *shown, json_t *changes, tl_error *error) {
    json_t *flags;
    pthread_mutex_lock(&run->lock);
    tl_status status = controls_merge(shown, changes, &flags, error);
    status = status == TL_OK ? launch(run, shown, flags, error) : status;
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
}
