/* Listing a rank's chunks, taking each through the three stages, and telling the progress. */
#include "job/executor/executor.h"
#include "core/clock.h"
#include "core/progress.h"
#include "core/sizes.h"
#include "job/executor/stages.h"

/* Reading is at most two slots ahead of computing, and that two ahead of writing. */
enum { LIVE_CHUNKS = 2 * MOST_SLOTS };

typedef struct executor {
    const task *steps;
    sink *output;
    execution *done;
    stages threads;
    int passes;
    frame_run *list; /* NULL for a pipe */
    int64_t listed, frames;
    chunk live[LIVE_CHUNKS];
    double computed, under_way; /* in frames */
} executor;

int64_t task_chunk_end(const task *steps, int64_t frame, int64_t frames) {
    const int64_t lead = steps->lead ? steps->lead : steps->height;
    const int64_t end = frame < lead ? lead : lead + tl_round_up(frame - lead + 1, steps->height);
    return end + steps->tail >= frames ? frames : end;
}

static tl_status list_chunks(executor *state, tl_error *error) {
    const task *steps = state->steps;
    const frame_run *runs;
    int64_t count;
    TL_TRY(sink_share(state->output, steps->unit, &runs, &count, error));
    TL_TRY(TL_NEW(state->list, state->output->spec.frames / steps->height + 2 + count,
                  "a list of chunks", error));
    for (const frame_run *run = runs; run < runs + count; run++)
        for (int64_t first = run->first, end; first < run->first + run->count; first = end) {
            end = tl_min(task_chunk_end(steps, first, state->output->spec.frames),
                         run->first + run->count);
            state->list[state->listed++] = (frame_run){first, end - first};
            state->frames += end - first;
        }
    state->threads.count = state->listed * state->passes;
    return steps->expect ? steps->expect(steps->user, state->list, state->listed, error) : TL_OK;
}

/* `fraction` is that of the chunk under way. The last tenth of the whole is for writing, and the
 * very end for the commit. */
static int tell_progress(void *user, double fraction) {
    const executor *state = user;
    const stages *threads = &state->threads;
    const double written = (double)threads->done[STAGE_WRITE] / (double)tl_max(threads->count, 1);
    const double computed = state->computed + fraction * state->under_way;
    const double whole =
        state->frames ? 0.9 * computed / (double)state->frames + 0.099 * written : 0;
    return job_progress((void *)state->output->work, whole) || threads->stops;
}

static tl_status read_chunk(void *user, int64_t index, tl_error *error) {
    executor *state = user;
    const task *steps = state->steps;
    const int64_t number = index / state->passes;
    chunk *part = &state->live[index % LIVE_CHUNKS];
    *part = (chunk){state->list ? state->list[number]
                                : (frame_run){number * steps->height, steps->height},
                    (int)(index % state->passes),
                    (int)(index % steps->slots),
                    (int)(number % steps->slots),
                    index == 0,
                    .output = state->output,
                    .stops = &state->threads.stops};
    TL_TRY(steps->read(steps->user, part, error));
    if (!state->list && part->frames.count < steps->height)
        state->threads.count = index + 1;
    return TL_OK;
}

static tl_status compute_chunk(void *user, int64_t index, tl_error *error) {
    executor *state = user;
    chunk *part = &state->live[index % LIVE_CHUNKS];
    const tl_call call = {sizeof call, .progress = tell_progress, .user = state, .waits = true};
    state->under_way = (double)part->frames.count / state->passes;
    if (part->frames.count)
        TL_TRY(state->steps->compute(state->steps->user, part, &call, error));
    state->computed += state->under_way;
    state->under_way = 0;
    return tell_progress(state, 0) ? tl_cancelled(error) : TL_OK;
}

static tl_status write_chunk(void *user, int64_t index, tl_error *error) {
    executor *state = user;
    chunk *part = &state->live[index % LIVE_CHUNKS];
    if (!part->frames.count || part->pass + 1 < state->passes)
        return TL_OK;
    TL_TRY(state->steps->write(state->steps->user, part, error));
    state->done->chunks++;
    state->done->frames += part->frames.count;
    counters_add(&state->done->counts, &part->counts);
    return sink_record(state->output, part->frames, &part->counts, error);
}

static void record_stages(const executor *state) {
    const job *work = state->output->work;
    const char *const names[STAGES] = {"read", state->steps->stage, "write"};
    int slowest = STAGE_READ;
    for (int stage = 0; stage < STAGES; stage++) {
        job_add_seconds(work, names[stage], state->threads.seconds[stage]);
        if (json_number_value(json_object_get(work->seconds, names[stage])) >
            json_number_value(json_object_get(work->seconds, names[slowest])))
            slowest = stage;
    }
    job_report(work, "{ss}", "bottleneck", names[slowest]);
}

tl_status execute(const task *steps, sink *output, execution *done, tl_error *error) {
    executor state = {steps, output, done, .passes = (int)tl_max(steps->passes, 1)};
    tl_status status;
    double since = tl_seconds();
    *done = (execution){0};
    state.threads = (stages){{read_chunk, compute_chunk, write_chunk},
                             tell_progress,
                             &state,
                             steps->slots,
                             steps->is_in_place,
                             .count = TL_TOO_LARGE};
    if (output->spec.frames >= 0)
        TL_STEP(list_chunks(&state, error));
    job_lap(output->work, "read", &since);
    status = stages_run(&state.threads, error);
    record_stages(&state);
done:
    free(state.list);
    return status;
}
