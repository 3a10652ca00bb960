/* Giving each volume's job the settings of the series, and its part of the sink. */
#include "job/ct/time_series/volumes.h"
#include "core/sizes.h"
#include "io/notes.h"
#include "job/ct/outcome.h"
#include "job/ct/plan/method.h"
#include "job/ct/volume_values.h"
#include <inttypes.h>

/* Room for the volumes that were not tried, in spans of those that were. */
static const double RANGE_MARGIN = 0.1;

enum { MOST_REMARKS = 20 };

#define COPY(to, from, field) SETTLE(to, field, (from)->origin.field, (from)->field)

static void ask(series_volumes *self, const job *work) {
    const settings *set = &work->settings;
    settings *own = &self->part.asked.given;
    volume_job_begin(&self->part, work, true);
    shared_give(self->shared, own);
    COPY(own, set, output), COPY(own, set, method), COPY(own, set, voxel);
    COPY(own, set, kernel), COPY(own, set, path), COPY(own, set, slab), COPY(own, set, range);
    own->memory -= self->first->input.staged_bytes;
    if (IS_SET(own, range))
        own->origin.range = ORIGIN_GIVEN;
}

static tl_status choose_range(series_volumes *self, job *work, tl_error *error) {
    const double *own = self->part.work.settings.range.numbers.values;
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < series_trials(work->volumes); i++) {
        TL_TRY(volume_job_open(&self->part, series_trial(i, work->volumes), true, error));
        low = fmin(low, own[0]);
        high = fmax(high, own[1]);
    }
    const double margin = RANGE_MARGIN * (high - low);
    SETTLE(&work->settings, range, ORIGIN_FOUND,
           two_numbers(io_rounded(low - margin, 4), io_rounded(high + margin, 4)));
    return TL_OK;
}

tl_status volumes_plan(series_volumes *self, job *work, bool chooses, tl_error *error) {
    settings *set = &work->settings;
    const job *own = &self->part.work;
    ask(self, work);
    if (chooses && volume_type(set) != TL_F32 && !IS_SET(set, range))
        TL_TRY(choose_range(self, work, error));
    else
        TL_TRY(volume_job_open(&self->part, self->shared->reference, true, error));
    const settings *planned = &own->settings;
    COPY(set, planned, kernel), COPY(set, planned, path), COPY(set, planned, slab);
    COPY(set, planned, filter), COPY(set, planned, start), COPY(set, planned, subsets);
    COPY(set, planned, iterations), COPY(set, planned, tolerance), COPY(set, planned, nonnegative);
    json_object_update_missing(work->results, own->results);
    return TL_OK;
}

/* Each volume has notes of its own, which would be too many. */
static void pass_record(const series_volumes *self, const job *work) {
    static const char *const results[] = {"slab", "slabs", "bottleneck", "plan"};
    const job *own = &self->part.work;
    const char *stage;
    json_t *seconds;
    json_object_foreach (own->seconds, stage, seconds)
        job_add_seconds(work, stage, json_number_value(seconds));
    for (int i = 0; i < TL_COUNT(results); i++)
        json_object_set(work->results, results[i], json_object_get(own->results, results[i]));
    if (json_array_size(work->warnings) < MOST_REMARKS)
        job_add_remarks(work, NULL, own->warnings);
    else if (json_array_size(own->warnings))
        job_warn(work, "later volumes have more warnings, which --time-point shows");
    if (own->settings.origin.skip_views != ORIGIN_FOUND)
        return;
    if (json_array_size(work->notes) >= MOST_REMARKS)
        job_note(work, "later volumes leave out more views, which --time-point shows");
    else
        job_note(work, "time point %" PRId64 " leaves out the views %.200s, which had no beam",
                 own->settings.time_point, own->settings.skip_views);
}

/* `part` has its frames among those of the volume. */
static tl_status make_volume(series_volumes *self, int64_t time_point, sink *part, counters *counts,
                             tl_error *error) {
    const job *work = part->work;
    volume_job *own = &self->part;
    ct_state *state = &own->state;
    const tl_ct_grid *grid = &state->made.grid;
    const index_range *slices = &own->work.settings.slices;
    counters more = {0};
    TL_TRY(volume_job_open(own, time_point, true, error));
    if (slices->end - slices->first != part->spec.frames || grid->lines != part->spec.rows ||
        grid->size != part->spec.columns)
        return TL_FAIL(error, TL_ERROR_DATA,
                       "the views of time point %" PRId64 " see another field than the first; give "
                       "--size and --slice-count",
                       time_point);
    part->work = &own->work;
    TL_TRY(volume_job_blame(own, ct_circle_steps.execute(state, &own->work, part, &more, error),
                            error));
    counters_add(counts, &more);
    add_totals(&self->first->wanted.method.totals, &state->kept.plan.method.totals);
    pass_record(self, work);
    return TL_OK;
}

/* Ranks get whole volumes. */
tl_status volumes_make(series_volumes *self, const job *work, sink *output, counters *counts,
                       tl_error *error) {
    const int64_t height = work->settings.slices.end - work->settings.slices.first;
    double *progress = self->part.progress;
    const frame_run *runs;
    int64_t count, total = 0, done = 0;
    TL_TRY(sink_share(output, height, &runs, &count, error));
    for (int64_t i = 0; i < count; i++)
        total += runs[i].count;
    ask(self, work);
    *counts = (counters){0};
    self->first->wanted.method.totals = (engine_totals){0};
    for (const frame_run *run = runs; run < runs + count; run++)
        for (int64_t first = run->first, end = first + run->count, some; first < end;
             first += some) {
            some = tl_min(end - first, height - first % height);
            sink part = sink_part(output, first - first % height, height,
                                  (frame_run){first % height, some});
            for (int side = 0; side < 2; side++) {
                const double share = (double)(done + side * some) / (double)total;
                progress[side] = output->is_one_volume ? ((double)output->first_volume + share) /
                                                             (double)work->volumes
                                                       : share;
            }
            TL_TRY(make_volume(self, output->first_volume + first / height, &part, counts, error));
            done += some;
        }
    gather_totals(&self->first->wanted.method);
    return TL_OK;
}
