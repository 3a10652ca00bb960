/* The public job: a list of flags, from which a new request is made whenever one changes. */
#include "core/sizes.h"
#include "job/api/call.h"
#include "job/ct/integrals.h"
#include "job/device.h"
#include "job/oct/process.h"
#include "job/source/memory.h"
#include "job/volume/denoise.h"
#include "job/volume/project.h"
#include <tomolith/job.h>

static const struct job_kind {
    unsigned command;
    const char *name;
    const job_steps *steps;
} kinds[] = {[TL_JOB_CT] = {CT, "ct", &ct_steps},
             [TL_JOB_OCT] = {OCT, "oct", &oct_steps},
             [TL_JOB_DENOISE] = {DENOISE, "denoise", &denoise_steps},
             [TL_JOB_PROJECT] = {PROJECT, "project", &project_steps}};

enum { MOST_FLAGS = 128 };

/* A flag has a text or an array. */
typedef struct flag_value {
    const option_row *row;
    char *text;
    tl_array array;
    size_t length; /* of the text, in which a zero parts the values of a flag that is repeated */
} flag_value;

struct tl_job {
    const struct job_kind *kind;
    tl_source source; /* it owns the path */
    flag_value flags[MOST_FLAGS];
    int flag_count;
    given_denoiser denoiser;
    request asked;
    job_monitor monitor;
    pipeline line;
    bool has_failed;
    char *metadata, *summary;
};

static tl_status find_kind(tl_job_kind kind, const struct job_kind **found, tl_error *error) {
    if ((unsigned)kind >= TL_COUNT(kinds))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%d is no kind of job", (int)kind);
    *found = &kinds[kind];
    return TL_OK;
}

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
static void renew_request(tl_job *self) {
    request_free(&self->asked);
    make_request(self, NULL, &self->asked, NULL);
    job_start(&self->line.work, &self->asked);
}

static shared_work shared_after(const option_row *changed) {
    return changed->traits & OPENS_DEVICE      ? SHARES_NOTHING
           : changed->traits & READS_INPUT     ? SHARES_DEVICE
           : changed->traits & KEEPS_ESTIMATES ? SHARES_ESTIMATES
                                               : SHARES_SOURCE;
}

static tl_status change_flag(tl_job *self, const char *name, const char *text,
                             const tl_array *array, tl_error *error) {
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
    pipeline_release(&self->line, shared_after(change.row));
    flag_value *place = self->flags;
    while (place < self->flags + self->flag_count && place->row != change.row)
        place++;
    self->flag_count += place == self->flags + self->flag_count;
    free(place->text);
    *place = change;
    renew_request(self);
    return TL_OK;
}

static tl_status set_flag(tl_job *self, const char *name, const char *text, const tl_array *array,
                          tl_error *error) {
    if (!self)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the job is NULL");
    api_call scope;
    api_begin(&scope, NULL, NULL);
    return api_end(&scope, change_flag(self, name, text, array, &scope.why), error);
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
        renew_request(self);
    } else {
        self->denoiser = before;
    }
    return api_end(&scope, status, error);
}

static tl_status start(tl_job *self, tl_job_kind kind, const tl_source *source,
                       const char *const *flags, tl_error *error) {
    tl_source given;
    TL_TRY(find_kind(kind, &self->kind, error));
    TL_TRY(TL_ADOPT(tl_source, &given, source, error));
    TL_TRY(expect_pairs(flags, error));
    if (!given.path && (!given.data.data || given.data.ndim < 1 || given.data.ndim > 3))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the source needs a path, or an array of one to three dimensions");
    self->source = given.path ? tl_source_default() : given;
    if (given.path && !(self->source.path = strdup(given.path)))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the path");
    self->line = (pipeline){self->kind->steps, .work = {ONE_RANK, .monitor = &self->monitor}};
    renew_request(self);
    for (; flags && *flags; flags += 2)
        TL_TRY(change_flag(self, flags[0], flags[1], NULL, error));
    return TL_OK;
}

tl_status tl_job_create(tl_job_kind kind, const tl_source *source, const char *const *flags,
                        tl_job **self, tl_error *error) {
    if (!self)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the place for the job is NULL");
    TL_TRY(TL_NEW(*self, 1, "a job", error));
    api_call scope;
    api_begin(&scope, NULL, NULL);
    const tl_status status = start(*self, kind, source, flags, &scope.why);
    if (status != TL_OK) {
        tl_job_destroy(*self);
        *self = NULL;
    }
    return api_end(&scope, status, error);
}

/* After a failure the source is opened anew, as it may have been the cause. */
static tl_status restart(tl_job *self, tl_error *error) {
    pipeline_release(&self->line, self->has_failed ? SHARES_DEVICE : SHARES_ESTIMATES);
    renew_request(self);
    self->has_failed = false;
    return request_read_config(&self->asked, error);
}

static tl_status resolve(tl_job *self, tl_error *error) {
    if (self->line.is_resolved)
        return TL_OK;
    TL_TRY(restart(self, error));
    const tl_status status = pipeline_resolve(&self->line, &self->asked, false, error);
    self->has_failed = status != TL_OK && status != TL_ERROR_CANCELLED;
    return status;
}

static tl_status describe_output(tl_job *self, tl_job_output *output, tl_error *error) {
    const io_output_spec *spec = &self->line.output.spec;
    tl_job_output own = tl_job_output_default();
    own.is_complete = self->line.is_complete;
    free(self->metadata);
    own.metadata = self->metadata = memory_metadata(spec);
    if (!own.is_complete) {
        own.frames = frames_of(spec);
        own.ndim = spec->ndim;
        memcpy(own.spacing_mm, spec->spacing_mm, sizeof own.spacing_mm);
    }
    return TL_HAND_BACK(tl_job_output, output, &own, error);
}

/* Begins a public call on a job that may be NULL. */
static tl_status begin(api_call *scope, tl_job *self, const tl_call *call) {
    TL_TRY(api_begin(scope, call, self ? &self->monitor : NULL));
    return self ? TL_OK : TL_FAIL(&scope->why, TL_ERROR_ARGUMENT, "the job is NULL");
}

tl_status tl_job_resolve(tl_job *self, tl_job_output *output, const tl_call *call,
                         tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(begin(&scope, self, call));
    TL_STEP(resolve(self, &scope.why));
    if (output)
        status = describe_output(self, output, &scope.why);
done:
    return api_end(&scope, status, error);
}

/* A job that chose the CPU for its size must choose again. */
static void heed_target(tl_job *self, const tl_array *target) {
    self->line.fills_gpu |= target && target->place != TL_PLACE_HOST;
    if (self->line.fills_gpu && self->line.work.avoids_gpu)
        pipeline_release(&self->line, SHARES_NOTHING);
}

tl_status tl_job_run(tl_job *self, const tl_array *frames, int64_t first_frame, const tl_call *call,
                     tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(begin(&scope, self, call));
    heed_target(self, frames);
    TL_STEP(resolve(self, &scope.why));
    status = pipeline_execute(&self->line, frames, first_frame, &scope.why);
    self->has_failed = status == TL_ERROR_DATA || status == TL_ERROR_FILE;
done:
    return api_end(&scope, status, error);
}

/* A job that is not resolved goes only as far as its estimates, and makes no plans. */
tl_status tl_job_get_integrals(tl_job *self, const tl_array *integrals, int64_t first_row,
                               const tl_call *call, tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(begin(&scope, self, call));
    pipeline *line = &self->line;
    if (self->kind->command != CT)
        TL_STEP(TL_FAIL(&scope.why, TL_ERROR_ARGUMENT, "only a CT job has line integrals"));
    heed_target(self, integrals);
    if (!line->is_resolved || line->is_complete) {
        TL_STEP(restart(self, &scope.why));
        self->has_failed = true;
        TL_STEP(pipeline_start(line, &self->asked, false, &scope.why));
        TL_STEP(job_open_device(&line->work, &scope.why));
        TL_STEP(ct_estimate(line->state, &line->work, true, &scope.why));
        self->has_failed = false;
    }
    status = ct_get_integrals(line->state, &line->work, integrals, first_row, &scope.why);
done:
    return api_end(&scope, status, error);
}

const char *tl_job_get_summary(tl_job *self) {
    if (!self)
        return "{}";
    const locale_t callers = enter_plain_locale();
    json_t *summary = job_summary(&self->line.work);
    free(self->summary);
    self->summary = json_dumps(summary, SUMMARY_FORMAT);
    json_decref(summary);
    leave_plain_locale(callers);
    return self->summary ? self->summary : "{}";
}

int tl_job_get_iteration(const tl_job *handle, double *residual) {
    const int iteration = handle ? handle->monitor.iteration : 0;
    if (residual)
        *residual = iteration ? handle->monitor.residual : NAN;
    return iteration;
}

void tl_job_destroy(tl_job *self) {
    if (!self)
        return;
    pipeline_release(&self->line, SHARES_NOTHING);
    request_free(&self->asked);
    for (int i = 0; i < self->flag_count; i++)
        free(self->flags[i].text);
    free((char *)self->source.path);
    free(self->metadata);
    free(self->summary);
    free(self);
}

tl_status tl_job_get_flag(tl_job_kind kind, int index, tl_job_flag *flag, tl_error *error) {
    const struct job_kind *found;
    TL_TRY(find_kind(kind, &found, error));
    EACH_OPTION (row, found->command) {
        if (row->traits & TERMINAL_ONLY || index-- != 0)
            continue;
        const bool has_colons =
            row->kind == RANGE || row->kind == SPAN || row->kind == SPAN_OR_FILE;
        const tl_job_flag own = {sizeof own,
                                 row->name,
                                 row->argument,
                                 row->help,
                                 (row->traits & NAMES_INPUT) != 0,
                                 has_colons ? ':' : ';'};
        return TL_HAND_BACK(tl_job_flag, flag, &own, error);
    }
    return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s has no more flags", found->name);
}
