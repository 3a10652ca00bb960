/* Starting a job, and keeping its record. */
#include "job/job.h"
#include "core/clock.h"
#include "core/host_memory.h"
#include "core/parallel.h"
#include "core/progress.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/options/parse.h"
#include "job/options/value.h"

static const int64_t PROGRAM_BYTES = 24 * TL_MIB;

static void free_record(job *work) {
    json_t **const parts[] = {&work->notes, &work->warnings, &work->texts, &work->seconds,
                              &work->results};
    for (int i = 0; i < TL_COUNT(parts); i++) {
        json_decref(*parts[i]);
        *parts[i] = NULL;
    }
}

static void renew_record(job *work) {
    free_record(work);
    work->notes = json_array();
    work->warnings = json_array();
    work->texts = json_array();
    work->seconds = json_object();
    work->results = json_object();
}

void job_start(job *work, const request *asked) {
    settings *set = &work->settings;
    renew_record(work);
    work->request = asked;
    work->volumes = 0;
    work->started = tl_seconds();
    *set = asked->given;
    EACH_OPTION (row, asked->command)
        if (row->preset && !option_origin(row, set))
            option_parse(row, row->preset, ORIGIN_DEFAULT, row->name, set, NULL);
    /* Half of the memory is left for the files' cache, unless the data are in memory already. */
    DEFAULT_TO(set, memory,
               tl_host_bytes() / (asked->source.data.data ? 1 : 2) /
                   tl_max(work->ranks.local_size, 1));
    job_add_remarks(work, NULL, asked->warnings);
}

void job_close(job *work) {
    free_record(work);
    tl_context_destroy(work->context);
    work->context = NULL;
}

static void add_once(json_t *sentences, const json_t *more) {
    for (size_t i = 0; i < json_array_size(more); i++) {
        json_t *sentence = json_array_get(more, i);
        size_t place = 0;
        while (place < json_array_size(sentences) &&
               !json_equal(json_array_get(sentences, place), sentence))
            place++;
        if (place == json_array_size(sentences))
            json_array_append(sentences, sentence);
    }
}

void job_add_remarks(const job *work, const json_t *notes, const json_t *warnings) {
    add_once(work->notes, notes);
    add_once(work->warnings, warnings);
}

__attribute__((format(printf, 2, 0))) static void say(json_t *sentences, const char *format,
                                                      va_list arguments) {
    char text[4096];
    vsnprintf(text, sizeof text, format, arguments);
    json_t *one = json_pack("[o]", io_json_text(text));
    add_once(sentences, one);
    json_decref(one);
}

void job_note(const job *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(work->notes, format, arguments);
    va_end(arguments);
}

void job_warn(const job *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(work->warnings, format, arguments);
    va_end(arguments);
}

void job_add_seconds(const job *work, const char *stage, double seconds) {
    const double before = json_number_value(json_object_get(work->seconds, stage));
    json_object_set_new(work->seconds, stage, json_real(before + seconds));
}

void job_lap(const job *work, const char *stage, double *since) {
    const double now = tl_seconds();
    job_add_seconds(work, stage, now - *since);
    *since = now;
}

int job_progress(void *work, double fraction) {
    const job_monitor *monitor = ((const job *)work)->monitor;
    return monitor->progress ? monitor->progress(monitor->user, fraction) : 0;
}

int job_keep_waiting(void *work, double fraction) {
    (void)fraction;
    return job_progress(work, 0);
}

tl_status job_advance(const job *work, double fraction, tl_error *error) {
    return job_progress((void *)work, fraction) ? tl_cancelled(error) : TL_OK;
}

int job_threads(const job *work) {
    if (work->settings.threads > 0)
        return (int)work->settings.threads;
    return work->ranks.cores && !getenv("OMP_NUM_THREADS") ? work->ranks.cores
                                                           : tl_default_threads();
}

const tl_context *job_gpu(const job *work) {
    return tl_context_device(work->context)->place == TL_PLACE_HOST ? NULL : work->context;
}

tl_planner_options job_planner_options(const job *work) {
    const settings *set = &work->settings;
    tl_planner_options options = tl_planner_options_default();
    options.precision = (tl_precision)set->precision;
    options.path = set->path == UNSET ? options.path : (tl_path)set->path;
    options.kernel = set->kernel;
    options.tuning = set->tune == UNSET ? options.tuning : (tl_tuning)set->tune;
    return options;
}

void job_record_kernel(job *work, const tl_kernel_info *kernel, tl_basis basis) {
    settings *set = &work->settings;
    SETTLE(set, kernel, IS_GIVEN(set, kernel) ? ORIGIN_GIVEN : ORIGIN_FOUND, kernel->name);
    SETTLE(set, path, set->path == (int)kernel->path ? set->origin.path : ORIGIN_FOUND,
           (int)kernel->path);
    json_object_update_missing_new(work->results,
                                   json_pack("{ss}", "kernel-origin", tl_basis_name(basis)));
}

int64_t job_memory(const job *work) {
    return work->settings.memory - tl_min(work->settings.memory / 3, PROGRAM_BYTES);
}

int64_t job_memory_for(int64_t bytes) {
    return bytes + tl_min(bytes / 2 + 1, PROGRAM_BYTES);
}

io_path job_scratch_folder(const job *work) {
    const settings *set = &work->settings;
    const char *output = set->output ? set->output : "";
    char name[PATH_MAX];
    io_path folder;
    snprintf(name, sizeof name, "%.*s", io_name_length(output), output);
    if (set->scratch)
        snprintf(folder.text, sizeof folder.text, "%s", set->scratch);
    else
        snprintf(folder.text, sizeof folder.text, "%.*s.", io_folder_length(name), name);
    return folder;
}

json_t *job_metadata(const job *work, const char *content) {
    json_t *used = settings_values(&work->settings, work->request->command, UNLISTED), *value;
    const char *flag;
    void *next;
    json_object_foreach_safe(used, next, flag, value) {
        if (json_is_null(value))
            json_object_del(used, flag);
    }
    return json_pack("{ss ss so}", "version", tl_version(), "content", content, "settings", used);
}

json_t *job_summary(const job *work) {
    const unsigned command = work->request->command;
    json_t *summary = settings_values(&work->settings, command, UNLISTED);
    json_t *seconds = json_copy(work->seconds);
    json_object_set_new(seconds, "total", json_real(tl_seconds() - work->started));
    json_object_update(summary, work->results);
    json_object_update_new(summary, json_pack("{so ss so sO sO}", "origins",
                                              settings_origins(&work->settings, command, UNLISTED),
                                              "version", tl_version(), "seconds", seconds, "notes",
                                              work->notes, "warnings", work->warnings));
    return summary;
}
