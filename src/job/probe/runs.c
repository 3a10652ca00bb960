/* Getting runs of the probe: by measuring, from saved files, or from the recorded one. */
#include "core/clock.h"
#include "core/sizes.h"
#include "io/lists.h"
#include "io/notes.h"
#include "io/records/probe_results.h"
#include "job/device.h"
#include "job/options/value.h"
#include "job/probe/probe.h"

typedef struct collector {
    job *work;
    probe_listener *listen;
    json_t *run;
    bool has_lost_one;
} collector;

static int report_progress(void *user, double fraction) {
    return job_progress(((collector *)user)->work, fraction);
}

static void collect(void *user, const tl_probe_result *result) {
    collector *state = user;
    if (json_array_append_new(json_object_get(state->run, "experiments"),
                              io_probe_experiment(result)) == 0)
        state->listen(state->work, state->run);
    else
        state->has_lost_one = true;
}

static json_t *begin_run(const job *work) {
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &now));
    json_t *used = settings_values(&work->settings, PROBE, UNLISTED);
    json_t *run = json_pack("{sO sO ss ss}", "device", json_object_get(used, "device"),
                            "device-name", json_object_get(work->results, "device-name"), "version",
                            tl_version(), "date", date);
    static const char *const flags[] = {"indices", "element-size", "block-size", "shape"};
    for (int i = 0; work->settings.indices && i < TL_COUNT(flags); i++)
        json_object_set(run, flags[i], json_object_get(used, flags[i]));
    json_object_set_new(run, "experiments", json_array());
    json_decref(used);
    return run;
}

static tl_status take_indices(job *work, tl_array *indices, tl_probe_options *wanted,
                              tl_error *error) {
    settings *set = &work->settings;
    DEFAULT_TO(set, element_size, 4);
    DEFAULT_TO(set, block_size, 256);
    if (set->element_size & (set->element_size - 1))
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--element-size must be 1, 2, 4, 8 or 16");
    wanted->indices = indices;
    wanted->element_bytes = (int)set->element_size;
    wanted->block_threads = (int)set->block_size;
    wanted->ndim = set->shape.count;
    for (int axis = 0; axis < wanted->ndim; axis++)
        wanted->shape[axis] = (int64_t)set->shape.values[axis];
    TL_TRY(io_read_indices(set->indices, set->dataset, indices, work->notes, error));
    json_object_set_new(
        work->results, "indices-shape",
        json_pack("[II]", (json_int_t)indices->shape[0], (json_int_t)indices->shape[1]));
    return TL_OK;
}

/* The flags are known to be sound, so what the library refuses is the list. */
static tl_status blame_indices(const char *path, tl_error *error) {
    const tl_error why = *error;
    return TL_FAIL(error, TL_ERROR_DATA, "%.500s: %.500s", path, why.message);
}

/* Drops the other questions' experiments, and the runs that then have none. */
static void keep_question(json_t *runs, int64_t question) {
    for (size_t run = json_array_size(runs); run-- > 0;) {
        json_t *experiments = json_object_get(json_array_get(runs, run), "experiments");
        for (size_t i = json_array_size(experiments); i-- > 0;)
            if (io_number_of(json_array_get(experiments, i), "question") != (double)question)
                json_array_remove(experiments, i);
        if (!json_array_size(experiments))
            json_array_remove(runs, run);
    }
}

/* h100.json beside this file, as `tomolith probe -o h100.json` wrote it. */
extern const char text_of_h100_json[];

static tl_status load_recorded(int64_t question, json_t *recorded, tl_error *error) {
    TL_TRY(io_parse_probe("the recorded run", text_of_h100_json, recorded, error));
    keep_question(recorded, question);
    json_object_set_new(json_array_get(recorded, 0), "recorded", json_true());
    return TL_OK;
}

tl_status probe_measure(job *work, probe_listener *listen, json_t *runs, json_t *recorded,
                        tl_error *error) {
    const settings *set = &work->settings;
    tl_status status;
    tl_array indices = {0};
    collector state = {work, listen, .run = NULL};
    tl_probe_options wanted = tl_probe_options_default();
    wanted.question = set->question == UNSET ? 0 : (int)set->question;
    wanted.progress = report_progress;
    wanted.user = &state;
    double since = tl_seconds();
    if (set->indices)
        TL_STEP(take_indices(work, &indices, &wanted, error));
    TL_STEP(job_open_device(work, error));
    if (wanted.question && tl_context_device(work->context)->fallback_reason)
        TL_STEP(load_recorded(wanted.question, recorded, error));
    job_lap(work, "start", &since);
    json_array_append_new(runs, state.run = begin_run(work));
    status = tl_probe(work->context, &wanted, collect, error);
    job_lap(work, "measure", &since);
    if (status == TL_ERROR_UNSUPPORTED && json_array_size(recorded)) {
        json_array_set(runs, json_array_size(runs) - 1, json_array_get(recorded, 0));
        job_note(work, "question %d needs a GPU, so this is a recorded run of the %s",
                 wanted.question, io_text_of(json_array_get(recorded, 0), "device-name"));
        status = TL_OK;
    } else if (set->indices && (status == TL_ERROR_ARGUMENT || status == TL_ERROR_DATA))
        status = blame_indices(set->indices, error);
    else if (status == TL_OK && state.has_lost_one)
        status =
            TL_FAIL(error, TL_ERROR_DATA, "a result could not be recorded; run the probe again");
done:
    free(indices.data);
    return status;
}

tl_status probe_load(const job *work, json_t *runs, tl_error *error) {
    const settings *set = &work->settings;
    for (int i = 0; i < set->report.count; i++)
        TL_TRY(io_read_probe(set->report.texts[i], runs, error));
    if (set->question != UNSET)
        keep_question(runs, set->question);
    return json_array_size(runs)
               ? TL_OK
               : TL_FAIL(error, TL_ERROR_DATA, "the saved results do not answer question %d",
                         (int)set->question);
}
