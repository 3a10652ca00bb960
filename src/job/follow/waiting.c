/* The follower of a pipeline: when it is made, and the loop that polls it. */
#include "job/follow/waiting.h"
#include "core/clock.h"
#include "job/device.h"
#include "job/follow/watch.h"
#include <inttypes.h>

/* Between checks, of which one takes longer in a folder of very many files. */
static const double LEAST_NAP_SECONDS = 0.01, LONGEST_NAP_SECONDS = 0.1, NAP_PER_CHECK = 2;

tl_status follow_begin(pipeline *line, const request *asked, tl_error *error) {
    job *work = &line->work;
    const char *path = asked->source.path;
    const bool is_new = !line->arriving || !path || strcmp(line->arriving->path.text, path) != 0;
    if (is_new) {
        pipeline_release(line, SHARES_DEVICE);
        follower_close(line->arriving);
        line->arriving = NULL;
    }
    line->followed = *asked;
    job_start(work, &line->followed);
    const tl_status status = is_new ? watch_start(work, &line->arriving, error) : TL_OK;
    if (status != TL_OK) {
        follower_close(line->arriving);
        line->arriving = NULL;
        return status;
    }
    line->followed.arriving = line->arriving;
    if (line->arriving->held_bytes)
        REFINE(&line->followed.given, memory, work->settings.memory - line->arriving->held_bytes);
    return is_new ? job_await_device(work, error) : TL_OK;
}

/* Looking settles some defaults, so it has settings of its own. */
tl_status follow_poll(pipeline *line, bool *has_changed, tl_error *error) {
    job looking = line->work;
    looking.request = &line->followed;
    looking.settings = line->followed.given;
    looking.settings.memory = line->work.settings.memory;
    TL_TRY(watch_check(line->arriving, &looking, has_changed, error));
    if (!*has_changed)
        return TL_OK;
    pipeline_release(line, SHARES_DEVICE);
    return watch_look(line->arriving, &looking, error);
}

static tl_status tell_arrival(const pipeline *line, tl_error *error) {
    const follower *source = line->arriving;
    job_monitor *monitor = line->work.monitor;
    const int64_t views = source->arrived.views, expected = source->expected;
    char total[32] = "";
    if (expected)
        snprintf(total, sizeof total, " of %" PRId64, expected);
    snprintf(monitor->activity, sizeof monitor->activity, "%" PRId64 "%s views have come%s", views,
             total, expected && views >= expected ? "; waiting for the end" : "");
    monitor->is_waiting = true;
    monitor->obstacle = !views && source->why.status != TL_OK ? source->why.message : NULL;
    const tl_status status = job_advance(&line->work, 0, error);
    monitor->is_waiting = false;
    monitor->obstacle = NULL;
    *monitor->activity = 0;
    return status;
}

tl_status follow_to_end(pipeline *line, tl_error *error) {
    for (;;) {
        const double started = tl_seconds();
        bool has_changed;
        TL_TRY(follow_poll(line, &has_changed, error));
        if (line->arriving->end)
            return TL_OK;
        TL_TRY(tell_arrival(line, error));
        const double busy = has_changed ? 0 : tl_seconds() - started;
        const double nap = fmin(fmax(NAP_PER_CHECK * busy, LEAST_NAP_SECONDS), LONGEST_NAP_SECONDS);
        nanosleep(&(struct timespec){0, (long)(1e9 * nap)}, NULL);
    }
}
