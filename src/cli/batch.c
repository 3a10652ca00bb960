/* One job for each input, and the summary of them all. */
#include "cli/batch.h"
#include "cli/terminal.h"
#include "core/error.h"
#include "io/notes.h"
#include "job/sweep.h"

static tl_status run_job(pipeline *line, const request *asked, bool is_one_of_several,
                         summary_printer *summarize, tl_error *error) {
    if (asked->given.follow && !asked->given.quiet && !asked->given.json)
        say(stderr, "following %s", asked->source.path);
    TL_TRY(pipeline_resolve(line, asked, is_one_of_several, error));
    TL_TRY(pipeline_execute(line, NULL, 0, error));
    if (!asked->given.quiet && !line->is_complete)
        summarize(&line->work, line->state);
    return TL_OK;
}

/* Gives its summary, which after a failure has an "error". */
static json_t *run_one(const invocation *call, pipeline *line, int index,
                       summary_printer *summarize, tl_error *error) {
    request asked = call->asked;
    const char *input = asked.source.path = call->operands[index];
    json_t *summary;
    if (!asked.given.quiet)
        say(stderr, "input     %s (%d of %d)", input, index + 1, call->operand_count);
    const tl_status status = run_job(line, &asked, true, summarize, error);
    if (status == TL_OK) {
        say_remarks(&line->work, asked.given.quiet ? input : NULL);
        summary = job_summary(&line->work);
    } else {
        summary = json_pack("{so so}", "input", io_json_text(input), "error",
                            io_json_text(error->message));
        if (status != TL_ERROR_CANCELLED)
            say(stderr, "tomolith: %s: %s", input, error->message);
    }
    pipeline_release(line, SHARES_DEVICE);
    return summary;
}

/* From each rank's summaries, those of all in the inputs' order. */
static tl_status conclude(invocation *call, const json_t *of_ranks, tl_error *error) {
    const job *work = &call->line.work;
    const size_t size = json_array_size(of_ranks);
    json_t *scans = json_array();
    int failed = 0;
    for (size_t i = 0; i < (size_t)call->operand_count; i++) {
        json_t *summary = json_array_get(json_array_get(of_ranks, i % size), i / size);
        json_array_append(scans, summary);
        if (json_object_get(summary, "error") && is_first_rank(&work->ranks)) {
            say(stderr, "failed    %s", call->operands[i]);
            failed++;
        }
    }
    job_report(work, "{so si}", "scans", scans, "failed", failed);
    call->has_results = true;
    return failed ? TL_FAIL(error, TL_ERROR_DATA, "%d of the %d inputs failed", failed,
                            call->operand_count)
                  : TL_OK;
}

static tl_status run_sweep(invocation *call, tl_error *error) {
    if (call->operand_count > 1)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "--sweep takes one input, and not %d",
                       call->operand_count);
    TL_TRY(sweep_run(&call->line, &call->asked, error));
    if (!call->asked.given.quiet)
        say(stderr, "wrote     %s", call->asked.given.output);
    return TL_OK;
}

tl_status run_inputs(invocation *call, const job_steps *steps, summary_printer *summarize,
                     tl_error *error) {
    const job *all = &call->line.work;
    const rank_group *ranks = &all->ranks;
    call->line.steps = steps;
    if (call->asked.given.sweep.count)
        return run_sweep(call, error);
    if (call->operand_count == 1)
        return run_job(&call->line, &call->asked, false, summarize, error);
    TL_TRY(check_output_names(all, call->operands, &call->operand_count, error));
    json_t *ready = NULL; /* no rank writes an output while another still looks for them */
    TL_TRY(ranks_gather(ranks, json_null(), &ready, error));
    json_decref(ready);
    pipeline line = {steps, .work = {rank_alone(ranks), .monitor = &call->monitor}};
    tl_status status;
    json_t *own = json_array(), *of_ranks = NULL;
    for (int i = ranks->rank; i < call->operand_count; i += ranks->size) {
        json_array_append_new(own, run_one(call, &line, i, summarize, error));
        TL_STEP(interruption()
                    ? TL_FAIL(error, TL_ERROR_CANCELLED, "cancelled; --resume goes on from here")
                    : TL_OK);
    }
    TL_STEP(ranks_gather(ranks, own, &of_ranks, error));
    status = conclude(call, of_ranks, error);
done:
    pipeline_release(&line, SHARES_NOTHING);
    json_decref(own);
    json_decref(of_ranks);
    return status;
}
