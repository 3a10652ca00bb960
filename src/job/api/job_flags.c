/* The flags of a public job, from which a new request is made whenever one changes. */
#include "core/sizes.h"
#include "job/api/open_job.h"
#include "job/ct/plan/method.h"
#include "job/ct/planes/planes.h"
#include <strings.h>

/* With `change` in place of the job's flag of that row, unless it is NULL. */
static tl_status make_request(const tl_job *self, const flag_value *change, request *asked,
                              tl_error *error) {
    request_start(asked, self->kind->command, self->kind->name);
    asked->source = self->source;
    for (int i = 0; i < self->flag_count + (change != NULL); i++) {
        const flag_value *flag = i < self->flag_count ? &self->flags[i] : change;
        if (change && flag != change && flag->row == change->row)
            continue;
        for (size_t at = 0; flag->text && at <= flag->length; at += strlen(flag->text + at) + 1)
            TL_TRY(request_set(asked, flag->row, flag->text + at, error));
        if (flag->array.data)
            TL_TRY(request_set_array(asked, flag->row, &flag->array, error));
    }
    return request_set_denoiser(asked, self->denoiser, error);
}

/* The job shows its flags in the summary until it is resolved. */
void open_job_renew_request(tl_job *self) {
    request_free(&self->asked);
    make_request(self, NULL, &self->asked, NULL);
    job_start(&self->line.work, &self->asked);
}

/* After a failure the source is opened anew, as it may have been the cause. */
tl_status open_job_restart(tl_job *self, tl_error *error) {
    pipeline_release(&self->line, self->has_failed ? SHARES_DEVICE : SHARES_ESTIMATES);
    open_job_renew_request(self);
    self->has_failed = false;
    return request_read_config(&self->asked, error);
}

static bool is_number(const char *text) {
    return text && strcasecmp(text, "auto") != 0;
}

/* Whether a flag is given at all can change what is estimated, but another number cannot. Among the
 * methods, only the solvers have estimates of their own. */
static bool is_tuning(const tl_job *self, const flag_value *change, const settings *given) {
    if (self->takes_estimates || !self->holds_estimates)
        return self->takes_estimates;
    if (change->row == option_named("method", CT))
        return change->text && is_analytic(given->method) != self->inspected_for_solver;
    return change->row->traits & TUNED_BY_EYE && is_number(change->text) &&
           is_number(tl_job_get_value(self, change->row->name));
}

tl_status open_job_change(tl_job *self, const char *name, const char *text, const tl_array *array,
                          tl_error *error) {
    flag_value change = {name ? option_named(name, self->kind->command) : NULL, NULL,
                         array ? *array : (tl_array){0}, text ? strlen(text) : 0};
    if (!change.row || change.row->traits & TERMINAL_ONLY)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has no flag --%.80s; see `tomolith %s --help`",
                       self->kind->name, name ? name : "", self->kind->name);
    request trial;
    if (text && !(change.text = strdup(text)))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for a flag");
    for (size_t at = 0; change.row->kind == TEXTS && at < change.length; at++)
        if (change.text[at] == '\n')
            change.text[at] = 0;
    const tl_status status = make_request(self, &change, &trial, error);
    if (status != TL_OK) {
        free(change.text);
        return status;
    }
    const bool tunes = is_tuning(self, &change, &trial.given);
    pipeline_release(&self->line, tunes ? SHARES_ESTIMATES : shared_after(change.row));
    if (tunes)
        planes_forget_estimate(&self->line, name);
    flag_value *place = self->flags;
    while (place < self->flags + self->flag_count && place->row != change.row)
        place++;
    self->flag_count += place == self->flags + self->flag_count;
    free(place->text);
    *place = change;
    open_job_renew_request(self);
    return TL_OK;
}

static tl_status set_flag(tl_job *self, const char *name, const char *text, const tl_array *array,
                          tl_error *error) {
    if (!self)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the job is NULL");
    api_call scope;
    api_begin(&scope, NULL, NULL);
    return api_end(&scope, open_job_change(self, name, text, array, &scope.why), error);
}

tl_status tl_job_set(tl_job *self, const char *name, const char *value, tl_error *error) {
    return set_flag(self, name, value, NULL, error);
}

tl_status tl_job_set_array(tl_job *self, const char *name, const tl_array *values,
                           tl_error *error) {
    return values && values->data ? set_flag(self, name, NULL, values, error)
                                  : TL_FAIL(error, TL_ERROR_ARGUMENT, "the array is NULL or empty");
}

tl_status tl_job_set_denoiser(tl_job *self, tl_denoiser_fn denoiser, void *user, tl_error *error) {
    if (!self)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the job is NULL");
    api_call scope;
    request trial;
    api_begin(&scope, NULL, NULL);
    const given_denoiser before = self->denoiser;
    self->denoiser = (given_denoiser){denoiser, user};
    const tl_status status = make_request(self, NULL, &trial, &scope.why);
    if (status == TL_OK) {
        pipeline_release(&self->line, shared_after(option_named("method", CT)));
        open_job_renew_request(self);
    } else {
        self->denoiser = before;
    }
    return api_end(&scope, status, error);
}

const char *tl_job_get_value(const tl_job *self, const char *name) {
    const option_row *row = self && name ? option_named(name, self->kind->command) : NULL;
    for (int i = 0; row && i < self->flag_count; i++)
        if (self->flags[i].row == row)
            return self->flags[i].text;
    return NULL;
}
