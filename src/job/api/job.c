/* The public job: making one, resolving it and running it. */
#include "core/sizes.h"
#include "job/api/open_job.h"
#include "job/ct/integrals.h"
#include "job/device.h"
#include "job/oct/process.h"
#include "job/source/memory.h"
#include "job/volume/denoise.h"
#include "job/volume/project.h"
#include <tomolith/job.h>

static const job_kind kinds[] = {[TL_JOB_CT] = {CT, "ct", &ct_steps},
                                 [TL_JOB_OCT] = {OCT, "oct", &oct_steps},
                                 [TL_JOB_DENOISE] = {DENOISE, "denoise", &denoise_steps},
                                 [TL_JOB_PROJECT] = {PROJECT, "project", &project_steps}};

static tl_status find_kind(tl_job_kind kind, const job_kind **found, tl_error *error) {
    if ((unsigned)kind >= TL_COUNT(kinds))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%d is no kind of job", (int)kind);
    *found = &kinds[kind];
    return TL_OK;
}

static tl_status start(tl_job *self, tl_job_kind kind, const tl_source *source,
                       const char *const *flags, tl_error *error) {
    tl_source given;
    TL_TRY(find_kind(kind, &self->kind, error));
    TL_TRY(TL_ADOPT(tl_source, &given, source, error));
    TL_TRY(expect_pairs(flags, error));
    if (!given.path &&
        (!given.data.data || given.data.ndim < 1 || given.data.ndim > 3 + (kind == TL_JOB_CT)))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the source needs a path, or an array of one to three dimensions");
    self->source = given.path ? tl_source_default() : given;
    if (given.path && !(self->source.path = strdup(given.path)))
        return TL_FAIL(error, TL_ERROR_MEMORY, "out of memory for the path");
    self->line = (pipeline){self->kind->steps, .work = {ONE_RANK, .monitor = &self->monitor}};
    open_job_renew_request(self);
    for (; flags && *flags; flags += 2)
        TL_TRY(open_job_change(self, flags[0], flags[1], NULL, error));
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

static tl_status resolve(tl_job *self, tl_error *error) {
    if (self->line.is_resolved && !self->line.is_inspected)
        return TL_OK;
    TL_TRY(open_job_restart(self, error));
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
        own.volumes = spec->volumes;
        memcpy(own.spacing_mm, spec->spacing_mm, sizeof own.spacing_mm);
    }
    return TL_HAND_BACK(tl_job_output, output, &own, error);
}

tl_status tl_job_resolve(tl_job *self, tl_job_output *output, const tl_call *call,
                         tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(open_job_begin(&scope, self, call));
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
        pipeline_release(&self->line, SHARES_ARRIVALS);
}

tl_status tl_job_run(tl_job *self, const tl_array *frames, int64_t first_frame, const tl_call *call,
                     tl_error *error) {
    api_call scope;
    tl_status status;
    TL_STEP(open_job_begin(&scope, self, call));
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
    TL_STEP(open_job_begin(&scope, self, call));
    pipeline *line = &self->line;
    if (self->kind->command != CT)
        TL_STEP(TL_FAIL(&scope.why, TL_ERROR_ARGUMENT, "only a CT job has line integrals"));
    heed_target(self, integrals);
    if (!line->is_resolved || line->is_complete) {
        TL_STEP(open_job_restart(self, &scope.why));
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
    const job_kind *found;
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
