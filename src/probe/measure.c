/* Checking and timing trials. They take turns, a repeat each, so that a drift in the clock or a
 * burst of other work touches all alike. */
#include "probe/lab.h"
#include <math.h>

enum { REPEATS = 7, SLOW_REPEATS = 3, MOST_LAUNCHES = 64 };

static void queue(tl_lab *lab, const tl_probe_trial *trial) {
    if (lab->queued == TL_LAB_TRIALS)
        lab->sheet.overflowed = true;
    else if (!tl_task_obstacle(lab, &trial->task))
        lab->trials[lab->queued++] = *trial;
}

void tl_queue(tl_lab *lab, const char *series, const char *label, tl_probe_trial trial) {
    trial.series = series ? series : trial.series;
    trial.label = label;
    queue(lab, &trial);
}

void tl_queue_at(tl_lab *lab, double x, tl_probe_trial trial) {
    trial.x = x;
    queue(lab, &trial);
}

static tl_status open_task(const tl_lab *lab, tl_probe_task *task, tl_probe_usage *usage) {
    const tl_probe_backend *probe = lab->backend->probe;
    return task->blocks[0] && probe->open ? probe->open(task, lab->stream, usage, lab->error)
                                          : TL_OK;
}

static tl_status launch(const tl_lab *lab, const tl_probe_task *task) {
    return task->blocks[0] ? lab->backend->probe->launch(task, lab->stream, lab->error) : TL_OK;
}

static tl_status open_trial(const tl_lab *lab, tl_probe_trial *trial) {
    tl_probe_usage unused;
    TL_TRY(open_task(lab, &trial->before, &unused));
    TL_TRY(launch(lab, &trial->before));
    if (!trial->call)
        TL_TRY(open_task(lab, &trial->task, &trial->usage));
    TL_TRY(open_task(lab, &trial->after, &unused));
    if (trial->task.surface) /* what was written there is what the check must read */
        trial->after.texture = trial->task.texture;
    return TL_OK;
}

static void close_trial(const tl_lab *lab, tl_probe_trial *trial) {
    tl_probe_task *tasks[] = {&trial->before, &trial->task, &trial->after};
    for (int i = 0; i < TL_COUNT(tasks) && lab->backend->probe->close; i++)
        lab->backend->probe->close(tasks[i]);
}

static tl_status run(const tl_lab *lab, const tl_probe_trial *trial, bool runs_after) {
    TL_TRY(trial->call ? trial->call(trial->user, lab->error) : launch(lab, &trial->task));
    return runs_after ? launch(lab, &trial->after) : TL_OK;
}

static tl_status check(const tl_lab *lab, const tl_probe_trial *trial) {
    void *output = trial->after.blocks[0] ? trial->after.output : trial->task.output;
    TL_TRY(lab->backend->fill(output, 0xff, 4 * trial->outputs, lab->stream, lab->error));
    TL_TRY(run(lab, trial, true));
    return tl_check_trial(lab, trial, output);
}

/* Each launch takes up where the last left off, and so finds no help in the caches. */
static tl_status run_on(const tl_lab *lab, tl_probe_trial *trial) {
    trial->task.first += trial->task.reads;
    return run(lab, trial, trial->times_after);
}

static tl_status time_launches(const tl_lab *lab, tl_probe_trial *trial, int launches,
                               double *seconds) {
    const tl_backend *backend = lab->backend;
    TL_TRY(backend->event_record(lab->started, lab->stream, lab->error));
    for (int i = 0; i < launches; i++)
        TL_TRY(run_on(lab, trial));
    TL_TRY(backend->event_record(lab->stopped, lab->stream, lab->error));
    TL_TRY(backend->event_finish(lab->stopped, lab->error));
    *seconds = backend->event_seconds(lab->started, lab->stopped) / launches;
    return TL_OK;
}

static bool times_itself(const tl_probe_trial *trial) {
    return trial->task.kernel == TL_PROBE_CHASE;
}

/* One repeat of a trial whose launch takes about `guess` seconds. */
static tl_status sample(const tl_lab *lab, tl_probe_trial *trial, double guess, double *value) {
    TL_TRY(launch(lab, &trial->before));
    /* Ahead of the clock, a launch fills the caches and lets the host get ahead of the device. */
    if (guess < 5e-3)
        TL_TRY(run_on(lab, trial));
    if (times_itself(trial)) {
        tl_probe_chased chased;
        TL_TRY(tl_download(lab, &chased, trial->task.output, sizeof chased));
        *value = chased.latency;
        return TL_OK;
    }
    double seconds;
    TL_TRY(time_launches(lab, trial, (int)fmin(ceil(1e-3 / guess), MOST_LAUNCHES), &seconds));
    *value = lab->sheet.result.higher_is_better ? trial->work / seconds : trial->work * seconds;
    return TL_OK;
}

/* An experiment does not know its length, so its progress closes in on its end. */
static tl_status advance(tl_lab *lab) {
    lab->progress += (lab->progress_end - lab->progress) / 500;
    if (lab->options.progress && lab->options.progress(lab->options.user, lab->progress))
        return TL_FAIL(lab->error, TL_ERROR_CANCELLED, "the probe was cancelled");
    return TL_OK;
}

/* On a CPU, whatever else runs disturbs a short chase, and only ever slows it. Such chases are
 * cheap, so they are repeated many times and the fastest repeats are kept. */
static bool sifts_repeats(const tl_lab *lab) {
    bool sifts = !lab->is_gpu;
    for (int i = 0; i < lab->queued; i++)
        sifts &= times_itself(&lab->trials[i]) &&
                 lab->trials[i].task.elements <= TL_SHORT_CHAIN_BYTES / 4;
    return sifts;
}

static tl_spread spread_of(const double *sorted, int count) {
    const int extremes = count >= 5;
    return (tl_spread){sorted[count / 2], sorted[extremes], sorted[count - 1 - extremes]};
}

static tl_status time_trials(tl_lab *lab) {
    double guesses[TL_LAB_TRIALS] = {0};
    int repeats = sifts_repeats(lab) ? TL_MOST_REPEATS : REPEATS;
    for (int i = 0; i < lab->queued; i++) {
        tl_probe_trial *trial = &lab->trials[i];
        TL_TRY(advance(lab));
        TL_TRY(open_trial(lab, trial));
        TL_TRY(check(lab, trial));
        if (!times_itself(trial))
            TL_TRY(time_launches(lab, trial, 1, &guesses[i]));
        repeats = guesses[i] > 0.25 ? SLOW_REPEATS : repeats;
    }
    for (int repeat = 0; repeat < repeats; repeat++)
        for (int i = 0; i < lab->queued; i++) {
            TL_TRY(advance(lab));
            TL_TRY(sample(lab, &lab->trials[i], guesses[i], &lab->trials[i].samples[repeat]));
        }
    for (int i = 0; i < lab->queued; i++) {
        tl_probe_trial *trial = &lab->trials[i];
        qsort(trial->samples, (size_t)repeats, sizeof *trial->samples, tl_order_doubles);
        trial->spread = spread_of(trial->samples, (int)tl_min(repeats, REPEATS));
        if (trial->series)
            tl_plot(&lab->sheet, trial->series, trial->label, trial->x, trial->spread);
    }
    return TL_OK;
}

tl_status tl_measure(tl_lab *lab) {
    const tl_status status = time_trials(lab);
    lab->backend->stream_finish(lab->stream, NULL); /* a failure may leave a texture in use */
    for (int i = 0; i < lab->queued; i++)
        close_trial(lab, &lab->trials[i]);
    lab->queued = 0;
    return status;
}
