/* Line integrals and the filter in plain float64 loops. They share no formula with the fast
 * kernels, which are checked against them, but only the rule for which samples are starved. */
#include "core/element.h"
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "cpu/threads.h"
#include "ct/correction/line_integral.h"

/* Per thread, a ring. Before those, the cosines and the filter in space. */
static tl_footprint filter_footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return (tl_footprint){.workspace_bytes = (int64_t)sizeof(double) * problem->length *
                                             (2 + instance->device->info.threads)};
}

static void find_tap(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_instance *instance = context;
    const tl_filter_problem *problem = instance->problem;
    const int length = problem->length, lag = (int)index;
    double *cosine = instance->workspace, *taps = cosine + length;
    double sum = 0;
    for (int bin = 0, phase = 0; bin < length; bin++) {
        sum += problem->response[bin] * cosine[phase];
        phase += lag - (phase + lag >= length ? length : 0);
    }
    taps[lag] = taps[(length - lag) % length] = sum;
}

static tl_status filter_create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream, (void)error;
    const tl_filter_problem *problem = instance->problem;
    const int length = problem->length;
    double *cosine = instance->workspace;
    for (int i = 0; i < length; i++)
        cosine[i] = cos(2 * M_PI * i / length);
    tl_parallel_for(instance->device->info.threads, length / 2 + 1, find_tap, instance);
    return TL_OK;
}

static int read_row(const tl_ct_samples *samples, int view, int row, int columns, double *values) {
    for (int column = 0; column < columns; column++) {
        const double dark = samples->dark.data ? tl_element_3d(&samples->dark, row, column, 0) : 0;
        values[column] = tl_element_3d(&samples->projections, view, row, column);
        if (samples->flat.data && values[column] <= dark &&
            tl_is_starved(samples, view, row, column))
            values[column] = dark + samples->least_signal;
        if (samples->flat.data)
            values[column] = log(tl_element_3d(&samples->flat, row, column, 0) - dark) -
                             log(values[column] - dark);
        double hardened = 0;
        for (int power = TL_COUNT(samples->hardening) - 1; power >= 0; power--)
            hardened = hardened * values[column] + samples->hardening[power];
        values[column] = hardened;
    }
    int repaired = 0;
    for (int good = 0, last_good = -1; good <= columns; good++) {
        if (good < columns && !isfinite(values[good]))
            continue;
        const double right = good < columns ? values[good] : last_good >= 0 ? values[last_good] : 0;
        const double left = last_good >= 0 ? values[last_good] : right;
        for (int bad = last_good + 1; bad < good; bad++, repaired++)
            values[bad] = left + (right - left) * (bad - last_good) / (good - last_good);
        last_good = good;
    }
    return repaired;
}

static void filter_line(void *context, int64_t line, int thread) {
    const tl_instance *instance = ((const tl_cpu_run *)context)->instance;
    const tl_filter_problem *problem = instance->problem;
    const tl_filter_task *task = ((const tl_cpu_run *)context)->task;
    const int length = problem->length, columns = problem->columns;
    const int rows = (int)task->filtered.shape[1];
    const double *taps = (const double *)instance->workspace + length;
    const int view = (int)(line / rows), row = (int)(line % rows);
    double *ring = (double *)instance->workspace + (2 + thread) * (int64_t)length;
    memset(ring, 0, sizeof *ring * length);
    tl_add_to_count(task->repaired, read_row(&task->samples, view, row, columns, ring));
    for (int i = 0; i < columns - 1; i++) {
        double *sample = problem->shift > 0 ? &ring[i] : &ring[columns - 1 - i];
        *sample +=
            problem->shift * (problem->shift > 0 ? sample[1] - *sample : *sample - sample[-1]);
    }
    for (int column = 0; column < columns; column++)
        ring[column] *=
            tl_ray_weight(problem, task->first_view + (int)view, column) /
            hypot(1, problem->slopes ? sqrt((double)problem->slopes[column]) *
                                           (task->first_row + row - (double)problem->center_row)
                                     : 0);
    const double far = problem->far_share * (ring[0] + ring[columns - 1]) / 2;
    for (int i = 0; i < problem->pad; i++) {
        ring[columns + i] = ring[columns - 1] * problem->taper[i] - far;
        ring[length - 1 - i] = ring[0] * problem->taper[i] - far;
    }
    for (int column = 0; column < columns; column++)
        ring[column] -= far;
    for (int column = 0; column < problem->width; column++) {
        double sum = 0;
        for (int i = 0; i < length; i++)
            sum += ring[i] * taps[abs(column - problem->before - i) % length];
        *tl_place_of(&task->filtered, view, row, column) = (float)sum;
    }
}

static tl_status filter_run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                            tl_error *error) {
    (void)stream, (void)error;
    const tl_filter_task *task = any_task;
    tl_parallel_for(instance->device->info.threads,
                    task->filtered.shape[0] * task->filtered.shape[1], filter_line,
                    &(tl_cpu_run){instance, task});
    return TL_OK;
}

static tl_status integrals_run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                               tl_error *error) {
    (void)stream, (void)error;
    const tl_filter_task *task = any_task;
    const int64_t *shape = task->filtered.shape;
    double *values = instance->workspace;
    for (int view = 0; view < shape[0]; view++)
        for (int row = 0; row < shape[1]; row++) {
            *task->repaired += read_row(&task->samples, view, row, (int)shape[2], values);
            for (int column = 0; column < shape[2]; column++)
                *tl_place_of(&task->filtered, view, row, column) = (float)values[column];
        }
    return TL_OK;
}

static tl_footprint integrals_footprint(const tl_instance *instance) {
    (void)instance;
    return (tl_footprint){sizeof(double) * TL_CT_MAX_COLUMNS, 0};
}

TL_CPU_KERNEL(integrals_reference, TL_OPERATION_INTEGRALS, "cpu-integrals-reference",
              .is_reference = true, .footprint = integrals_footprint, .run = integrals_run);

static double filter_estimate(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return 1e-9 * problem->views * problem->rows * (problem->columns + 100.0) * problem->length;
}

const tl_kernel tl_cpu_filter_reference = {
    .info = {TL_OPERATION_FILTER, "cpu-filter-reference", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .is_reference = true,
    .estimate = filter_estimate,
    .footprint = filter_footprint,
    .create = filter_create,
    .run = filter_run,
};
