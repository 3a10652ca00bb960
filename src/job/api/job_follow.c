/* The public call for a source that is still being written. */
#include "job/api/open_job.h"
#include "job/follow/follower.h"

tl_status tl_job_poll(tl_job *self, tl_job_arrival *arrival, tl_error *error) {
    api_call scope;
    tl_status status;
    bool has_changed;
    TL_STEP(open_job_begin(&scope, self, NULL));
    if (self->line.work.request != &self->line.followed)
        TL_STEP(open_job_restart(self, &scope.why));
    TL_STEP(pipeline_poll(&self->line, &self->asked, &has_changed, &scope.why));
    const follower *source = self->line.arriving;
    const tl_job_arrival own = {sizeof own, source->arrived.views, source->expected,
                                source->end != NOT_ENDED, has_changed};
    status = TL_HAND_BACK(tl_job_arrival, arrival, &own, &scope.why);
done:
    return api_end(&scope, status, error);
}
