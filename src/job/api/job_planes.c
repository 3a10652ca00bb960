/* The public calls by which a CT job is tuned by eye. */
#include "job/api/open_job.h"
#include "job/ct/plan/method.h"
#include "job/ct/planes/planes.h"

/* A flag that is refused says nothing against the source, which therefore stays open. */
static tl_status note_failure(tl_job *self, tl_status status) {
    self->has_failed = status == TL_ERROR_DATA || status == TL_ERROR_FILE;
    return status;
}

static tl_status inspect(api_call *scope, tl_job *self) {
    if (self->kind->command != CT)
        return TL_FAIL(&scope->why, TL_ERROR_ARGUMENT, "only a CT job has planes");
    if (self->line.is_inspected && !self->has_failed)
        return TL_OK;
    TL_TRY(open_job_restart(self, &scope->why));
    planes_clear_outputs(&self->asked);
    TL_TRY(note_failure(self, planes_inspect(&self->line, &self->asked, &scope->why)));
    self->inspected_for_solver = !is_analytic(self->line.work.settings.method);
    return TL_OK;
}

tl_status tl_job_get_extents(tl_job *self, tl_job_extents *extents, const tl_call *call,
                             tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(open_job_begin(&scope, self, call));
    TL_STEP(inspect(&scope, self));
    const tl_job_extents own = planes_extents(&self->line);
    status = TL_HAND_BACK(tl_job_extents, extents, &own, &scope.why);
done:
    return api_end(&scope, status, error);
}

tl_status tl_job_hold_estimates(tl_job *self, const tl_call *call, tl_error *error) {
    api_call scope;
    tl_status status;
    json_t *held = NULL, *text;
    const char *name;
    TL_STEP(open_job_begin(&scope, self, call));
    TL_STEP(inspect(&scope, self));
    held = planes_estimates_to_hold(&self->line);
    self->holds_estimates = self->takes_estimates = true;
    json_object_foreach (held, name, text)
        if (status == TL_OK)
            status = open_job_change(self, name, json_string_value(text), NULL, &scope.why);
    self->takes_estimates = false;
    if (status == TL_OK)
        status = inspect(&scope, self);
done:
    json_decref(held);
    return api_end(&scope, status, error);
}

tl_status tl_job_get_plane(tl_job *self, const tl_plane *plane, const tl_array *pixels,
                           const tl_call *call, tl_error *error) {
    api_call scope;
    tl_status status;
    tl_plane own;
    TL_STEP(open_job_begin(&scope, self, call));
    TL_STEP(inspect(&scope, self));
    TL_STEP(TL_ADOPT(tl_plane, &own, plane, &scope.why));
    status = note_failure(self, planes_make(&self->line, &own, pixels, &scope.why));
done:
    return api_end(&scope, status, error);
}
