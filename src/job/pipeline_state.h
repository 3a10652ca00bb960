/* What a pipeline holds, and releasing it. pipeline.h has the calls that run a job. */
#ifndef TL_JOB_PIPELINE_STATE_H
#define TL_JOB_PIPELINE_STATE_H

#include "job/executor/executor.h"
#include "job/sink/names.h"

/* What the next request has in common with the last. Each level includes those before it. */
typedef enum shared_work {
    SHARES_NOTHING,
    SHARES_ARRIVALS, /* what has come of a source that is followed */
    SHARES_DEVICE,   /* so plans may serve again */
    SHARES_SOURCE,   /* and how it is read */
    SHARES_ESTIMATES
} shared_work;

static inline shared_work shared_after(const option_row *changed) {
    return changed->traits & OPENS_DEVICE      ? SHARES_ARRIVALS
           : changed->traits & READS_INPUT     ? SHARES_DEVICE
           : changed->traits & KEEPS_ESTIMATES ? SHARES_ESTIMATES
                                               : SHARES_SOURCE;
}

/* A command's own steps, in the order in which they run. Their state starts as all zero. */
typedef struct job_steps {
    size_t state_bytes;
    /* Opens the source, and settles all that the flags and the source state. */
    tl_status (*describe)(void *state, job *work, tl_error *error);
    /* Makes the plans. If it `chooses`, it first finds in the data what is still open. Otherwise
     * the settings hold what another rank or run found. */
    tl_status (*plan)(void *state, job *work, bool chooses, tl_error *error);
    /* Describes the output. Its metadata is a new object. */
    tl_status (*specify)(void *state, job *work, io_output_spec *spec, tl_error *error);
    tl_status (*execute)(void *state, const job *work, sink *output, counters *counts,
                         tl_error *error);
    /* Adds to the summary, with the counts of all ranks and runs. May be NULL. */
    void (*report)(const void *state, const job *work, const counters *totals);
    /* Frees what the next request does not share. */
    void (*release)(void *state, shared_work shared);
    /* Sees the counts of all frames before they count as final, and may refuse them. It sets
     * `*is_revised` if it changed a setting that was found, so that the frames must be made again.
     * The plans and the output's shape stay. May be NULL. */
    tl_status (*review)(void *state, job *work, const counters *totals, bool *is_revised,
                        tl_error *error);
    /* Whether the review may yet change a setting. May be NULL. */
    bool (*is_provisional)(const void *state, const job *work);
    /* Whether one core would be done before a GPU had started. May be NULL. */
    bool (*is_small)(const void *state, const job *work);
    /* `plan` calls job_await_device() before it uses the device. */
    bool awaits_device;
} job_steps;

/* The owner sets `steps`, and the first two members of `work`. The rest starts as 0. */
typedef struct pipeline {
    const job_steps *steps;
    job work;
    void *state;
    sink output;
    output_names names;
    json_t *choices;
    json_t *snapshot;          /* of the input files, before their data was read */
    bool fills_gpu;            /* the owner sets this once the frames go to an array on a GPU */
    bool is_inspected;         /* for planes, which need no more than the estimates */
    struct follower *arriving; /* with --follow */
    request followed;          /* the request with that, for which the job then starts */
    settings described;        /* before anything was chosen, for a series in numbered files */
    bool is_polled;
    bool has_whole_scan; /* the scan that is followed had ended when the job was resolved */
    bool is_one_of_several;
    bool is_resolved;
    bool is_complete; /* --resume found nothing to do */
    bool is_reviewed; /* all frames have been made once, so the settings are final */
} pipeline;

/* Ends the writing of files. A failure's message gets to say what is kept for --resume. */
tl_status pipeline_close_files(pipeline *line, tl_status status, tl_error *error);

/* Ends the job, and keeps for the next request what it shares. */
void pipeline_release(pipeline *line, shared_work shared);

#endif
