/* The one way from a request to its result, for `ct`, `oct`, `denoise` and `project`, whichever
 * interface asks: resolve the job, and then execute it. All ranks make these calls together. */
#ifndef TL_JOB_PIPELINE_H
#define TL_JOB_PIPELINE_H

#include "job/executor/executor.h"
#include "job/sink/names.h"

/* What the next request has in common with the last. Each level includes those before it. */
typedef enum shared_work {
    SHARES_NOTHING,
    SHARES_DEVICE, /* so plans may serve again */
    SHARES_SOURCE, /* and how it is read */
    SHARES_ESTIMATES
} shared_work;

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
    json_t *snapshot;  /* of the input files, before their data was read */
    bool fills_gpu;    /* the owner sets this once the frames go to an array on a GPU */
    bool is_inspected; /* for planes, which need no more than the estimates */
    bool is_resolved;
    bool is_complete; /* --resume found nothing to do */
    bool is_reviewed; /* all frames have been made once, so the settings are final */
} pipeline;

/* Starts a job for a request, which must last until the pipeline is released. */
tl_status pipeline_start(pipeline *line, const request *asked, bool is_one_of_several,
                         tl_error *error);

/* pipeline_start(), and then all that comes before the first frame. */
tl_status pipeline_resolve(pipeline *line, const request *asked, bool is_one_of_several,
                           tl_error *error);

/* Makes the frames from `first` into `frames`, which may be NULL, and all frames into the files. A
 * job that wrote files, or failed, is no longer resolved afterwards. The output's metadata may
 * change in the first call. */
tl_status pipeline_execute(pipeline *line, const tl_array *frames, int64_t first, tl_error *error);

/* Ends the job, and keeps for the next request what it shares. */
void pipeline_release(pipeline *line, shared_work shared);

#endif
