/* The CPU's gridding kernels: their tables and memory, and sharing the stages among threads.
 * A cell is summed by one thread in one order, so the thread count changes no bit. */
#include "cpu/fourier/gridding.h"
#include "core/array.h"
#include "core/sizes.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"
#include <math.h>

typedef struct variant {
    tl_gridding_stage *const *stages;
    int lanes;
    double cell_ns; /* for each harmonic, and for each cell of the plane */
} variant;

typedef struct layout {
    tl_gridding plan;
    char *scratch;
    int64_t scratch_bytes, bytes; /* of a thread, and of everything */
} layout;

/* The workspace starts with its own layout. `memory` may be NULL. */
static layout lay_out(const tl_instance *instance, char *memory) {
    const tl_backproject_problem *problem = instance->problem;
    const int64_t cell = 8 * (int64_t)((const variant *)instance->kernel->detail)->lanes;
    const int period = tl_fourier_period(problem);
    const int square = tl_gridding_square(problem), grid = tl_gridding_side(square);
    layout made = {.plan = {problem->size, problem->lines, square, tl_fourier_harmonics(period),
                            .row.length = period, .grid.length = grid}};
    tl_gridding *plan = &made.plan;
    plan->strips = TL_WINDOW + (int)(plan->harmonics * tl_gridding_step(problem, grid, period));
    tl_carve(memory, &made.bytes, sizeof made);
    for (int i = 0; i < 2; i++) {
        tl_lane_fft *fft = i ? &plan->grid : &plan->row;
        fft->roots = tl_carve(memory, &made.bytes, tl_times(fft->length, sizeof *fft->roots));
        fft->places = tl_carve(memory, &made.bytes, tl_times(fft->length, sizeof *fft->places));
    }
    plan->spokes = tl_carve(memory, &made.bytes, tl_times(problem->views, sizeof *plan->spokes));
    plan->gains = tl_carve(memory, &made.bytes, tl_times(plan->harmonics, sizeof *plan->gains));
    plan->boosts = tl_carve(memory, &made.bytes, tl_times(square, sizeof *plan->boosts));
    /* A spare view keeps prefetches within the workspace. */
    plan->spectra =
        tl_carve(memory, &made.bytes, tl_times((problem->views + 1LL) * plan->harmonics, cell));
    plan->halfway =
        tl_carve(memory, &made.bytes, tl_times(tl_round_up(plan->lines, 2) * plan->strips, cell));
    made.scratch_bytes = cell * tl_max(period, (int64_t)TL_BAND_STRIPS * (grid + TL_WINDOW));
    made.scratch =
        tl_carve(memory, &made.bytes, tl_times(instance->device->info.threads, made.scratch_bytes));
    return made;
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){.workspace_bytes = lay_out(instance, NULL).bytes};
}

static const char *declines(const tl_instance *instance) {
    return tl_cpu_lacks(((const variant *)instance->kernel->detail)->lanes);
}

static double estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    const tl_gridding plan = lay_out(instance, NULL).plan;
    const double cells =
        (double)problem->views * plan.harmonics + (double)plan.strips * plan.grid.length;
    return 1e-9 * kind->cell_ns * cells * (double)tl_ceil_div(problem->slices, kind->lanes) /
           instance->device->processors;
}

static void design_fft(const tl_lane_fft *fft) {
    for (int i = 0; i < fft->length; i++) {
        fft->roots[i][0] = (float)cos(2 * M_PI * i / fft->length);
        fft->roots[i][1] = (float)sin(2 * M_PI * i / fft->length);
        fft->places[i] = 0;
        for (int length = fft->length, digits = i; length > 1;) {
            const int radix = tl_lane_radix(length);
            length /= radix;
            fft->places[i] += digits % radix * length;
            digits /= radix;
        }
    }
}

static void design_window(tl_gridding *plan) {
    const double sharpness = tl_window_sharpness(plan->square, plan->grid.length);
    for (int phase = 0; phase < TL_WINDOW_PHASES; phase++)
        for (int i = 0; i < TL_WINDOW; i++) {
            const double distance = i + 1 - 0.5 * TL_WINDOW - (double)phase / TL_WINDOW_PHASES;
            const double value = tl_window_at(sharpness, distance);
            plan->window[phase][0][i] = (float)value;
            plan->window[phase][1][i] =
                (float)(tl_window_at(sharpness, distance - 1.0 / TL_WINDOW_PHASES) - value);
        }
    tl_design_boosts(plan->square, plan->grid.length, plan->boosts);
}

static void design_spokes(const tl_gridding *plan, const tl_backproject_problem *problem) {
    const int period = plan->row.length;
    const double step = tl_gridding_step(problem, plan->grid.length, period);
    for (int view = 0; view < problem->views; view++) {
        const double angle = problem->geometry.angles_rad[view];
        const double cosine = cos(angle), sine = sin(angle);
        const double turn = 2 * M_PI * tl_gridding_origin(problem, view) / period;
        plan->spokes[view] = (tl_spoke){step * fabs(cosine),
                                        step * (cosine < 0 ? sine : -sine),
                                        {cos(turn), sin(turn)},
                                        cosine < 0};
    }
    /* Parting two views doubles a harmonic, and adding the mirror image doubles the constant. */
    for (int k = 0; k < plan->harmonics; k++)
        plan->gains[k] =
            (float)((k ? 0.5 : 0.25) / period * tl_fourier_response((double)k / period));
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream, (void)error;
    layout *made = instance->workspace;
    *made = lay_out(instance, instance->workspace);
    design_fft(&made->plan.row);
    design_fft(&made->plan.grid);
    design_window(&made->plan);
    design_spokes(&made->plan, instance->problem);
    return TL_OK;
}

typedef struct stage_run {
    const tl_instance *instance;
    const tl_backproject_task *task;
    int stage;
} stage_run;

static void run_piece(void *context, int64_t piece, int thread) {
    const stage_run *work = context;
    const variant *kind = work->instance->kernel->detail;
    const layout *made = work->instance->workspace;
    kind->stages[work->stage](&made->plan, work->task, (int)piece,
                              made->scratch + thread * made->scratch_bytes);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const tl_backproject_task *task = any_task;
    const variant *kind = instance->kernel->detail;
    const layout *made = instance->workspace;
    const int64_t slices = task->volume.shape[0];
    const int64_t pieces[TL_GRIDDING_STAGES] = {tl_ceil_div(task->filtered.shape[0], 2),
                                                tl_ceil_div(made->plan.strips, TL_BAND_STRIPS),
                                                tl_ceil_div(made->plan.lines, 2)};
    for (int64_t first = 0; first < slices; first += kind->lanes) {
        const int64_t count = tl_min(kind->lanes, slices - first);
        tl_backproject_task part = *task;
        part.filtered = tl_array_range(&task->filtered, 1, first, count);
        part.volume = tl_array_range(&task->volume, 0, first, count);
        for (int stage = 0; stage < TL_GRIDDING_STAGES; stage++)
            tl_parallel_in_order(instance->device->info.threads, pieces[stage], run_piece,
                                 &(stage_run){instance, &part, stage});
        TL_TRY(tl_progress_tell(&task->progress, (double)(first + count) / (double)slices, error));
    }
    return TL_OK;
}

#define KERNEL(isa, ...)                                                                         \
    const tl_kernel tl_cpu_gridding_##isa = {                                                    \
        .info = {TL_OPERATION_FOURIER, "cpu-gridding-" #isa, TL_PATH_GLOBAL, TL_PRECISION_FAST}, \
        .detail = &(const variant){tl_gridding_##isa, __VA_ARGS__},                              \
        .declines = declines,                                                                    \
        .estimate = estimate,                                                                    \
        .footprint = footprint,                                                                  \
        .create = create,                                                                        \
        .run = run}

KERNEL(baseline, 4, 30);
#ifdef __x86_64__
KERNEL(avx2, 8, 40);
KERNEL(avx512, 16, 70);
#endif
