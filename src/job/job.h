/* A job: a request, the settings that it resolves to, and the record of what happened.
 *
 * Only the steps that resolve a job get a pointer through which they can change its settings. Those
 * that execute it get a const one, and can only add to the record. */
#ifndef TL_JOB_JOB_H
#define TL_JOB_JOB_H

#include "io/paths.h"
#include "job/options/request.h"
#include "job/ranks/ranks.h"
#include <tomolith/tomolith.h>

#define DEGREES (180 / M_PI)

/* Where a job reports how far it is. */
typedef struct job_monitor {
    tl_progress_fn progress; /* may be NULL */
    void *user;
    char activity[64];    /* what is under way, for the end of a progress line */
    bool is_waiting;      /* for a scan to end, so only the activity tells anything */
    const char *obstacle; /* then, why it has no views yet; or NULL */
    int iteration;        /* of a solver, or 0 */
    double residual;
} job_monitor;

/* The owner sets the first two members, and the rest starts as 0. One job may serve several
 * requests in turn, which then share its device. */
typedef struct job {
    rank_group ranks;
    job_monitor *monitor;
    tl_context *context;            /* after job_open_device() */
    struct device_opening *opening; /* while a thread makes the context */
    bool avoids_gpu;                /* the job is too small for one, so "auto" is the CPU */

    const request *request;
    settings settings;
    int64_t volumes; /* that a whole series makes; else 0 */

    json_t *notes;    /* sentences: what was assumed */
    json_t *warnings; /* sentences: what looks wrong */
    json_t *seconds;  /* by stage */
    json_t *results;  /* what the summary holds besides the settings */
    json_t *texts;    /* keeps the texts of settings that were found */
    double started;
} job;

/* Empties the record, and makes the settings those of the request, with the defaults that always
 * hold. The request must last until the next start. */
void job_start(job *work, const request *asked);

/* Releases the record and the device, whose plans must be gone. The job can then start again. */
void job_close(job *work);

/* Each sentence is kept once. */
__attribute__((format(printf, 2, 3))) void job_note(const job *work, const char *format, ...);
__attribute__((format(printf, 2, 3))) void job_warn(const job *work, const char *format, ...);

/* Takes in two arrays of sentences, either of which may be NULL. */
void job_add_remarks(const job *work, const json_t *notes, const json_t *warnings);

/* Adds members to the results, as json_pack() makes them. */
#define job_report(work, ...) \
    ((void)json_object_update_new((work)->results, json_pack(__VA_ARGS__)))

/* Adds the time since `*since` to a stage, and sets `*since` to now. */
void job_lap(const job *work, const char *stage, double *since);
void job_add_seconds(const job *work, const char *stage, double seconds);

/* Two tl_progress_fn whose user is the job. The second is for work that comes before any progress.
 */
int job_progress(void *work, double fraction);
int job_keep_waiting(void *work, double fraction);

/* Reports progress, and fails if the caller cancels. */
tl_status job_advance(const job *work, double fraction, tl_error *error);

/* How many threads the job has, also before its device is open. */
int job_threads(const job *work);

/* The context if it is that of a GPU, else NULL. */
const tl_context *job_gpu(const job *work);

tl_planner_options job_planner_options(const job *work);

/* Pins the kernel for the job's later plans. The summary keeps the basis of the first. */
void job_record_kernel(job *work, const tl_kernel_info *kernel, tl_basis basis);

/* The part of --memory that is left for data, once the program itself has its share. */
int64_t job_memory(const job *work);

/* The --memory that leaves so many bytes. */
int64_t job_memory_for(int64_t bytes);

/* Where files that do not fit in memory go: --scratch, or else the output's folder. */
io_path job_scratch_folder(const job *work);

/* A new object to store in an output: the version, the kind of content, and the settings. */
json_t *job_metadata(const job *work, const char *content);

/* What --json prints, as a new object, and the flags with which it is dumped. */
enum { SUMMARY_FORMAT = JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };
json_t *job_summary(const job *work);

#endif
