/* Running the steps of `ct` for one time point, without a pipeline of their own. */
#include "job/ct/time_series/volume_job.h"
#include "job/device.h"
#include <inttypes.h>

static int pass_progress(void *user, double fraction) {
    const volume_job *self = user;
    job_monitor *outer = self->whole->monitor;
    outer->iteration = self->monitor.iteration;
    outer->residual = self->monitor.residual;
    memcpy(outer->activity, self->monitor.activity, sizeof outer->activity);
    return job_progress((void *)self->whole,
                        self->progress[0] + fraction * (self->progress[1] - self->progress[0]));
}

void volume_job_begin(volume_job *self, const job *whole, bool borrows_device) {
    self->whole = whole;
    self->asked = *whole->request;
    self->monitor = (job_monitor){pass_progress, .user = self};
    self->progress[0] = self->progress[1] = 0;
    self->work.ranks = rank_alone(&whole->ranks);
    self->work.monitor = &self->monitor;
    self->borrows_device = borrows_device;
    if (borrows_device)
        self->work.context = whole->context;
    SETTLE(&self->asked.given, memory, ORIGIN_GIVEN, whole->settings.memory);
}

/* A folder may hold very many files, so the source is opened only once. */
static void release_but_file(ct_state *state) {
    io_file *file = state->input.file;
    state->input.file = NULL;
    ct_circle_steps.release(state, SHARES_DEVICE);
    state->input.file = file;
}

static tl_status open_point(volume_job *self, bool plans, tl_error *error) {
    job *work = &self->work;
    release_but_file(&self->state);
    job_start(work, &self->asked);
    TL_TRY(job_await_device(work, error));
    TL_TRY(ct_circle_steps.describe(&self->state, work, error));
    return plans ? ct_circle_steps.plan(&self->state, work, true, error)
                 : ct_estimate(&self->state, work, true, error);
}

tl_status volume_job_open(volume_job *self, int64_t time_point, bool plans, tl_error *error) {
    SETTLE(&self->asked.given, time_point, ORIGIN_GIVEN, time_point);
    return volume_job_blame(self, open_point(self, plans, error), error);
}

tl_status volume_job_blame(const volume_job *self, tl_status status, tl_error *error) {
    if (status == TL_OK || status == TL_ERROR_CANCELLED)
        return status;
    const tl_error why = *error;
    return TL_FAIL(error, status, "at time point %" PRId64 ": %.950s", self->asked.given.time_point,
                   why.message);
}

void volume_job_close(volume_job *self) {
    ct_circle_steps.release(&self->state, SHARES_NOTHING);
    if (self->borrows_device)
        self->work.context = NULL;
    job_close(&self->work);
    *self = (volume_job){0};
}
