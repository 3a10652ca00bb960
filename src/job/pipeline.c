/* The order of a job's steps, and what ranks and resumed runs share between them. */
#include "job/pipeline.h"
#include "core/clock.h"
#include "core/sizes.h"
#include "job/checkpoint/choices.h"
#include "job/checkpoint/snapshot.h"
#include "job/device.h"
#include "job/follow/watch.h"
#include "job/numbered.h"

/* The first rank chooses, unless an interrupted run has, and the others follow it. */
static tl_status plan(pipeline *line, tl_error *error) {
    job *work = &line->work;
    const bool is_first = is_first_rank(&work->ranks);
    if (is_first && line->output.files)
        line->choices = checkpoint_choices(line->output.files);
    const bool chooses = is_first && !line->choices;
    if (chooses) {
        const remark_counts before = remarks_so_far(work);
        TL_TRY(line->steps->plan(line->state, work, true, error));
        line->choices = choices_record(work, before);
    }
    TL_TRY(ranks_share(&work->ranks, &line->choices, error));
    if (chooses)
        return TL_OK;
    TL_TRY(choices_adopt(work, line->choices, error));
    return line->steps->plan(line->state, work, false, error);
}

static tl_status begin_output(pipeline *line, tl_error *error) {
    job *work = &line->work;
    sink *output = &line->output;
    json_decref((json_t *)output->spec.metadata);
    output->spec.metadata = NULL;
    TL_TRY(line->steps->specify(line->state, work, &output->spec, error));
    output->spec.replace = work->settings.force;
    if (!output->files)
        return TL_OK;
    double since = tl_seconds();
    TL_TRY(checkpoint_begin(output->files, &output->spec, line->choices, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

static tl_status resolve(pipeline *line, tl_error *error) {
    job *work = &line->work;
    sink *output = &line->output;
    const settings *set = &work->settings;
    double since = tl_seconds();
    output->work = work;
    if (output_is_numbered(work))
        TL_TRY(numbered_open(line, error));
    else if (set->output || set->preview)
        TL_TRY(checkpoint_open(work, line->snapshot, &output->files, error));
    else if (set->resume)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--resume needs the --output to go on with");
    else
        job_report(work, "{si si sb}", "ranks", 1, "resumed", 0, "already-complete", false);
    line->is_complete = output->files && checkpoint_is_complete(output->files);
    if (line->is_complete)
        return TL_OK;
    TL_TRY(line->steps->awaits_device ? job_start_device(work, error)
                                      : job_open_device(work, error));
    job_lap(work, "start", &since);
    const tl_status status = plan(line, error);
    job_settle_device(work);
    TL_TRY(status);
    TL_TRY(job_open_device(work, error));
    return begin_output(line, error);
}

/* Whether a job failed on a scan that had seemed to end, but went on. It then starts again. */
static bool has_gone_on(pipeline *line, tl_status status) {
    follower *source = line->arriving;
    if (status == TL_OK || status == TL_ERROR_CANCELLED || !line->has_whole_scan || source->spool)
        return false;
    if (source->end && watch_expect_unchanged(source, &line->work, NULL) == TL_OK &&
        snapshot_expect_unchanged(line->snapshot, NULL) == TL_OK)
        return false;
    source->end = NOT_ENDED;
    source->is_stale = true;
    pipeline_release(line, SHARES_DEVICE);
    return true;
}

static tl_status resolve_request(pipeline *line, const request *asked, bool waits,
                                 tl_error *error) {
    tl_status status;
    do {
        status = pipeline_start_waiting(line, asked, line->is_one_of_several, waits, error);
        line->has_whole_scan = line->arriving && line->arriving->end;
        if (status == TL_OK)
            status = resolve(line, error);
        line->is_resolved = true;
        if (status != TL_OK)
            pipeline_close_files(line, status, error);
        waits = true;
    } while (has_gone_on(line, status));
    return status;
}

tl_status pipeline_resolve(pipeline *line, const request *asked, bool is_one_of_several,
                           tl_error *error) {
    line->is_one_of_several = is_one_of_several;
    return resolve_request(line, asked, asked->given.output || asked->given.preview, error);
}

/* Every rank has the same totals, and so comes to the same settings. */
static tl_status review(pipeline *line, const counters *totals, bool *is_revised, tl_error *error) {
    job *work = &line->work;
    const remark_counts before = remarks_so_far(work);
    *is_revised = false;
    const tl_status status = line->steps->review
                                 ? line->steps->review(line->state, work, totals, is_revised, error)
                                 : TL_OK;
    if (line->output.files && (status != TL_OK || *is_revised))
        checkpoint_discard(line->output.files);
    TL_TRY(status);
    line->is_reviewed = true;
    if (!*is_revised)
        return TL_OK;
    json_t *revised = choices_record(work, before);
    json_object_set(line->choices, "found", json_object_get(revised, "found"));
    json_array_extend(json_object_get(line->choices, "notes"), json_object_get(revised, "notes"));
    json_decref(revised);
    return begin_output(line, error);
}

/* Frames from inputs that changed meanwhile may mix two scans, so none are kept. The change is also
 * the likely cause of any failure to read them. */
static tl_status execute_on_same_inputs(pipeline *line, counters *totals, tl_error *error) {
    const tl_status status =
        line->steps->execute(line->state, &line->work, &line->output, totals, error);
    tl_status inputs = snapshot_expect_unchanged(line->snapshot, error);
    if (inputs == TL_OK && line->has_whole_scan && status != TL_ERROR_CANCELLED)
        inputs = watch_expect_unchanged(line->arriving, &line->work, error);
    if (inputs != TL_OK && line->output.files)
        checkpoint_discard(line->output.files);
    return inputs != TL_OK ? inputs : status;
}

static tl_status make_once(pipeline *line, counters *totals, tl_error *error) {
    const job *work = &line->work;
    *totals = (counters){0};
    TL_TRY(execute_on_same_inputs(line, totals, error));
    double since = tl_seconds();
    if (line->output.files)
        TL_TRY(checkpoint_gather(line->output.files, totals, error));
    job_lap(work, "write", &since);
    return TL_OK;
}

static void add_other_ranks(const rank_group *ranks, counters *counts) {
    const counters own = *counts;
    for (int rank = 0; rank < ranks->size; rank++) {
        counters other = own;
        ranks_broadcast(ranks, rank, &other, sizeof other);
        if (rank != ranks->rank)
            counters_add(counts, &other);
    }
}

/* A part must be as it is in the whole, so provisional settings are first tried on all frames,
 * which are not kept. */
static tl_status make_part(pipeline *line, counters *counts, tl_error *error) {
    const job_steps *steps = line->steps;
    if (!line->is_reviewed && steps->is_provisional &&
        steps->is_provisional(line->state, &line->work)) {
        sink nowhere = {&line->work, .spec = line->output.spec};
        bool is_revised;
        TL_TRY(steps->execute(line->state, &line->work, &nowhere, counts, error));
        add_other_ranks(&line->work.ranks, counts);
        TL_TRY(review(line, counts, &is_revised, error));
    }
    return output_is_numbered(&line->work) ? numbered_make(line, counts, error)
                                           : make_once(line, counts, error);
}

static tl_status make_whole(pipeline *line, counters *totals, tl_error *error) {
    for (bool is_revised = true; is_revised;) {
        TL_TRY(make_once(line, totals, error));
        TL_TRY(review(line, totals, &is_revised, error));
    }
    return TL_OK;
}

static tl_status make_frames(pipeline *line, tl_error *error) {
    const job *work = &line->work;
    const sink *output = &line->output;
    const bool is_part = !output->files && output->array.shape[0] < output->spec.frames;
    counters counts = {0};
    TL_TRY(is_part ? make_part(line, &counts, error) : make_whole(line, &counts, error));
    TL_TRY(job_advance(work, 1, error));
    double since = tl_seconds();
    if (output->files)
        TL_TRY(checkpoint_commit(output->files, error));
    job_lap(work, "write", &since);
    if (line->steps->report)
        line->steps->report(line->state, work, &counts);
    return TL_OK;
}

static tl_status execute_once(pipeline *line, const tl_array *frames, int64_t first,
                              tl_error *error) {
    if (line->is_complete)
        return pipeline_close_files(line, TL_OK, error);
    const bool is_numbered = output_is_numbered(&line->work);
    if (is_numbered && frames)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "a series goes into numbered files or into an array, but not both");
    if (!is_numbered)
        TL_TRY(sink_attach(&line->output, frames, first, error));
    const tl_status status = make_frames(line, error);
    return line->output.files || is_numbered || status != TL_OK
               ? pipeline_close_files(line, status, error)
               : TL_OK;
}

tl_status pipeline_execute(pipeline *line, const tl_array *frames, int64_t first, tl_error *error) {
    tl_status status;
    while (has_gone_on(line, status = execute_once(line, frames, first, error)))
        TL_TRY(resolve_request(line, &line->followed, true, error));
    return status;
}
