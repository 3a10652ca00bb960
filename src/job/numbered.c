/* A checkpoint for each volume in turn. */
#include "job/numbered.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/checkpoint/snapshot.h"
#include "job/sink/checks.h"
#include <unistd.h>

bool output_is_numbered(const job *work) {
    const char *output = work->settings.output;
    return work->volumes && output && (names_time(output) || !io_traits_of(output).has_time_axis);
}

/* A checkpoint knows a job by its settings before anything was chosen.
 */
static tl_status name_volume(const pipeline *line, int64_t volume, job *naming, output_names *names,
                             tl_error *error) {
    *naming = line->work;
    naming->settings = line->described;
    TL_TRY(name_time_point(&naming->settings, volume, true, names, error));
    make_output_folders(names);
    return TL_OK;
}

static tl_status warn_of_longer_series(const pipeline *line, tl_error *error) {
    settings set = line->described;
    output_names next;
    TL_TRY(name_time_point(&set, line->work.volumes, true, &next, error));
    if (access(next.output, F_OK) == 0)
        job_warn(&line->work,
                 "%s and any after it are not of this series, and were left as they are",
                 next.output);
    return TL_OK;
}

tl_status numbered_open(pipeline *line, tl_error *error) {
    const job *work = &line->work;
    line->described = work->settings;
    for (int64_t volume = 0; volume < work->volumes; volume++) {
        job naming;
        output_names names;
        TL_TRY(name_volume(line, volume, &naming, &names, error));
        TL_TRY(job_check_outputs(&naming, &(io_output_traits){0}, error));
    }
    TL_TRY(warn_of_longer_series(line, error));
    json_t *ready = NULL; /* no rank writes an output while another still looks for them */
    const tl_status status = ranks_gather(&work->ranks, json_null(), &ready, error);
    json_decref(ready);
    return status;
}

static tl_status write_volume(pipeline *line, sink *output, job *naming, counters *totals,
                              tl_error *error) {
    counters counts = {0};
    naming->settings.device = line->work.settings.device;
    naming->settings.threads = line->work.settings.threads;
    TL_TRY(checkpoint_begin(output->files, &output->spec, line->choices, error));
    TL_TRY(line->steps->execute(line->state, &line->work, output, &counts, error));
    tl_status status = snapshot_expect_unchanged(line->snapshot, error);
    if (status == TL_OK)
        status = checkpoint_gather(output->files, &counts, error);
    if (status == TL_OK)
        status = line->steps->review(line->state, &line->work, &counts, &(bool){0}, error);
    if (status != TL_OK) {
        checkpoint_discard(output->files);
        return status;
    }
    counters_add(totals, &counts);
    return checkpoint_commit(output->files, error);
}

/* Gives the frames that earlier runs had finished. */
static tl_status make_volume(pipeline *line, int64_t volume, counters *totals, int64_t *resumed,
                             tl_error *error) {
    const job *work = &line->work;
    job naming;
    output_names names;
    sink output = {work, line->output.spec, .first_volume = volume, .is_one_volume = true};
    output.spec.frames /= work->volumes;
    output.spec.volumes = 0;
    json_t *metadata = json_deep_copy(output.spec.metadata);
    json_object_set_new(json_object_get(metadata, "settings"), "time-point", json_integer(volume));
    output.spec.metadata = metadata;
    tl_status status = name_volume(line, volume, &naming, &names, error);
    naming.notes = json_array();
    TL_STEP(status);
    TL_STEP(checkpoint_open(&naming, line->snapshot, &output.files, error));
    json_array_append_new(json_object_get(work->results, "outputs"), io_json_text(names.output));
    const bool is_complete = checkpoint_is_complete(output.files);
    *resumed += is_complete ? output.spec.frames : (int64_t)io_number_of(work->results, "resumed");
    if (!is_complete)
        status = write_volume(line, &output, &naming, totals, error);
done:
    checkpoint_close(output.files, status == TL_OK ? NULL : error);
    json_decref(naming.notes);
    json_decref(metadata);
    return status;
}

tl_status numbered_make(pipeline *line, counters *totals, tl_error *error) {
    const job *work = &line->work;
    int64_t resumed = 0;
    *totals = (counters){0};
    job_report(work, "{s[]}", "outputs");
    for (int64_t volume = 0; volume < work->volumes; volume++)
        TL_TRY(make_volume(line, volume, totals, &resumed, error));
    job_report(work, "{sI sb}", "resumed", (json_int_t)resumed, "already-complete",
               resumed == line->output.spec.frames);
    return TL_OK;
}
