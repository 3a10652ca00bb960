/* The inside of a public job: a list of flags, the request that they make, and its pipeline. */
#ifndef TL_JOB_API_OPEN_JOB_H
#define TL_JOB_API_OPEN_JOB_H

#include "job/api/call.h"
#include "job/pipeline.h"
#include <tomolith/job.h>

typedef struct job_kind {
    unsigned command;
    const char *name;
    const job_steps *steps;
} job_kind;

enum { MOST_FLAGS = 128 };

/* A flag has a text or an array. */
typedef struct flag_value {
    const option_row *row;
    char *text;
    tl_array array;
    size_t length; /* of the text, in which a zero parts the values of a flag that is repeated */
} flag_value;

struct tl_job {
    const job_kind *kind;
    tl_source source; /* it owns the path */
    flag_value flags[MOST_FLAGS];
    int flag_count;
    given_denoiser denoiser;
    request asked;
    job_monitor monitor;
    pipeline line;
    bool has_failed;
    bool holds_estimates, inspected_for_solver;
    bool takes_estimates; /* flags are being set to what was found */
    char *metadata, *summary;
};

/* Begins a public call on a job that may be NULL. */
static inline tl_status open_job_begin(api_call *scope, tl_job *self, const tl_call *call) {
    TL_TRY(api_begin(scope, call, self ? &self->monitor : NULL));
    return self ? TL_OK : TL_FAIL(&scope->why, TL_ERROR_ARGUMENT, "the job is NULL");
}

/* Sets a flag to a text or an array, or with neither takes it back. */
tl_status open_job_change(tl_job *self, const char *name, const char *text, const tl_array *array,
                          tl_error *error);

void open_job_renew_request(tl_job *self);

/* Releases the pipeline, and makes the whole request, with its config file. */
tl_status open_job_restart(tl_job *self, tl_error *error);

#endif
