/* The GPU's gridding as a registry entry: its tables, its memory, and the order of its passes. */
#include "core/sizes.h"
#include "cuda/common/fft.h"
#include "cuda/fourier/launch.h"

/* Rows and planes are transformed in pieces of about this size, so that the pass after a transform
 * finds them in L2. */
static const int64_t PIECE_BYTES = 24 * TL_MIB;
enum { MOST_PAIRS = 32768 };

typedef struct layout {
    tl_gridding_pass pass;
    int piece_pairs, piece_planes;
    int64_t table_bytes, transform_bytes, bytes;
} layout;

typedef struct state {
    layout parts;
    tl_cufft rows, planes, lines;
} state;

/* How many of `count` things go in each of the fewest equal pieces. */
static int piece_of(int64_t count, int64_t bytes, int64_t most) {
    const int64_t fitting = tl_min(tl_max(PIECE_BYTES / bytes, 1), most);
    return (int)tl_ceil_div(count, tl_ceil_div(count, fitting));
}

/* The tables come first. `memory` may be NULL. */
static layout lay_out(const tl_backproject_problem *problem, char *memory) {
    const int square = tl_gridding_square(problem), side = tl_gridding_side(square),
              period = tl_fourier_period(problem);
    const int harmonics = tl_fourier_harmonics(period);
    layout made = {.pass = {problem->size, problem->lines, square, side, period, harmonics,
                            problem->views, .strips = side / 2 + 4,
                            .lanes = (int)tl_min(problem->slices, TL_GRIDDING_SLICES),
                            .radius = (float)(harmonics * tl_gridding_step(problem, side, period)),
                            .sharpness = (float)(M_LOG2E * tl_window_sharpness(square, side))}};
    tl_gridding_pass *pass = &made.pass;
    const int64_t views = problem->views, cell = sizeof(float2);
    const int64_t pair_bytes = cell * period * pass->lanes,
                  plane_bytes = cell * side * pass->strips;
    made.piece_pairs = piece_of(tl_ceil_div(views, 2), pair_bytes, MOST_PAIRS);
    made.piece_planes = piece_of(pass->lanes, plane_bytes, pass->lanes);
    const int64_t ring_bytes = made.piece_pairs * pair_bytes;
    const int64_t line_bytes = made.piece_planes * cell * side * tl_ceil_div(pass->height, 2);
    made.transform_bytes = ring_bytes + line_bytes + made.piece_planes * plane_bytes;
    pass->spokes = tl_carve(memory, &made.bytes, tl_times(views, sizeof *pass->spokes));
    pass->spokes_before = tl_carve(memory, &made.bytes, tl_times(views, sizeof(int)));
    pass->turns = tl_carve(memory, &made.bytes, tl_times(views, sizeof *pass->turns));
    pass->gains = tl_carve(memory, &made.bytes, tl_times(harmonics, sizeof *pass->gains));
    pass->boosts = tl_carve(memory, &made.bytes, tl_times(square, sizeof *pass->boosts));
    made.table_bytes = made.bytes;
    pass->rings = pass->lines = tl_carve(memory, &made.bytes, tl_max(ring_bytes, line_bytes));
    pass->spectra = tl_carve(memory, &made.bytes, tl_times3(views, harmonics, cell * pass->lanes));
    pass->planes =
        tl_carve(memory, &made.bytes, tl_round_up(pass->lanes, made.piece_planes) * plane_bytes);
    return made;
}

/* cuFFT may take as much as it transforms. */
static tl_footprint footprint(const tl_instance *instance) {
    const layout parts = lay_out(instance->problem, NULL);
    return (tl_footprint){parts.bytes, parts.transform_bytes};
}

static const char *declines(const tl_instance *instance) {
    const tl_gridding_pass pass = lay_out(instance->problem, NULL).pass;
    return tl_max((int64_t)pass.views * pass.harmonics, (int64_t)pass.side * pass.strips) >
                   INT32_MAX
               ? "takes no slice whose harmonics or frequency plane have over 2^31 entries"
               : NULL;
}

static double estimate(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const tl_gridding_pass pass = lay_out(problem, NULL).pass;
    const double cells = (double)pass.views * pass.harmonics + (double)pass.side * pass.strips;
    return 3e-9 * cells * problem->slices / instance->device->processors;
}

/* From 0 to pi. No step is 0. */
static double angle_of(const tl_gpu_spoke *spoke) {
    return atan2(fabs((double)spoke->step.y), spoke->step.y < 0 ? -spoke->step.x : spoke->step.x);
}

static int order_spokes(const void *left, const void *right) {
    const tl_gpu_spoke *a = left, *b = right;
    const int order = tl_order_doubles(&(double){angle_of(a)}, &(double){angle_of(b)});
    return order ? order : a->view - b->view;
}

static tl_gpu_spoke spoke_of(const tl_backproject_problem *problem, double step, int view) {
    const double angle = problem->geometry.angles_rad[view], least = 1e-20;
    double x = step * cos(angle), y = -step * sin(angle);
    x = fabs(x) < least ? least : x;
    y = fabs(y) < least ? least : y;
    return (tl_gpu_spoke){{(float)x, (float)y},
                          {(float)(x - (float)x), (float)(y - (float)y)},
                          {(float)(1 / x), (float)(1 / y)},
                          view};
}

/* Fills the tables of a pass that is laid out on the host. */
static void design(const tl_backproject_problem *problem, const tl_gridding_pass *pass) {
    tl_gpu_spoke *spokes = (tl_gpu_spoke *)pass->spokes;
    const double step = tl_gridding_step(problem, pass->side, pass->period);
    for (int view = 0; view < pass->views; view++) {
        spokes[view] = spoke_of(problem, step, view);
        ((unsigned *)pass->turns)[view] =
            (unsigned)llround(0x1p32 * tl_gridding_origin(problem, view) / pass->period);
    }
    qsort(spokes, (size_t)pass->views, sizeof *spokes, order_spokes);
    for (int bin = 0, before = 0; bin < pass->views; bin++) {
        while (before < pass->views && angle_of(&spokes[before]) < M_PI * bin / pass->views)
            before++;
        ((int *)pass->spokes_before)[bin] = before;
    }
    for (int k = 0; k < pass->harmonics; k++)
        ((float *)pass->gains)[k] =
            (float)(tl_fourier_response((double)k / pass->period) / pass->period);
    tl_design_boosts(pass->square, pass->side, (float *)pass->boosts);
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    state *made;
    char *tables;
    tl_status status;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    made->parts = lay_out(instance->problem, instance->workspace);
    const layout *parts = &made->parts;
    const tl_gridding_pass *pass = &parts->pass;
    TL_TRY(TL_NEW(tables, parts->table_bytes, "the tables of gridding", error));
    const tl_gridding_pass on_host = lay_out(instance->problem, tables).pass;
    design(instance->problem, &on_host);
    TL_STEP(backend->copy(instance->workspace, tables, parts->table_bytes, stream, error));
    TL_STEP(backend->stream_finish(stream, error));
    TL_STEP(tl_cufft_open(&made->rows, pass->rings, pass->period, parts->piece_pairs * pass->lanes,
                          (cudaStream_t)stream, error));
    TL_STEP(tl_cufft_open(&made->planes, pass->planes, pass->side,
                          parts->piece_planes * pass->strips, (cudaStream_t)stream, error));
    status =
        tl_cufft_open(&made->lines, pass->lines, pass->side,
                      parts->piece_planes * ((pass->height + 1) / 2), (cudaStream_t)stream, error);
done:
    free(tables);
    return status;
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (!made)
        return;
    tl_cufft_close(&made->rows);
    tl_cufft_close(&made->planes);
    tl_cufft_close(&made->lines);
    free(made);
}

static tl_status run_group(const state *made, const tl_gridding_pass *pass, cudaStream_t stream,
                           tl_error *error) {
    static const char doing[] = "gridding";
    const int views = (int)pass->filtered.shape[0], slices = (int)pass->volume.shape[0];
    for (int first = 0, count; first < views; first += count) {
        count = (int)tl_min(2 * (int64_t)made->parts.piece_pairs, views - first);
        TL_TRY(tl_cuda_status(tl_launch_gridding_pad(pass, first, count, stream), doing, error));
        TL_TRY(tl_cufft_run(&made->rows, true, stream, error));
        TL_TRY(tl_cuda_status(tl_launch_gridding_part(pass, first, count, stream), doing, error));
    }
    TL_TRY(tl_cuda_status(tl_launch_gridding_gather(pass, stream), doing, error));
    for (int first = 0, count; first < slices; first += count) {
        count = (int)tl_min(made->parts.piece_planes, slices - first);
        tl_cufft planes = made->planes;
        planes.rings += (int64_t)first * pass->strips * pass->side;
        TL_TRY(tl_cufft_run(&planes, false, stream, error));
        TL_TRY(tl_cuda_status(tl_launch_gridding_pair(pass, first, count, stream), doing, error));
        TL_TRY(tl_cufft_run(&made->lines, false, stream, error));
        TL_TRY(tl_cuda_status(tl_launch_gridding_crop(pass, first, count, stream), doing, error));
    }
    return TL_OK;
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const state *made = instance->state;
    const tl_backproject_task *task = any_task;
    tl_gridding_pass pass = made->parts.pass;
    pass.filtered = task->filtered;
    pass.volume = task->volume;
    pass.first_view = task->first_view;
    pass.adds = task->adds;
    for (int64_t first = 0; first < task->volume.shape[0]; first += pass.lanes) {
        pass.filtered.shape[1] = pass.volume.shape[0] =
            tl_min(pass.lanes, task->volume.shape[0] - first);
        pass.filtered.data = (float *)task->filtered.data + first * task->filtered.strides[1];
        pass.volume.data = (float *)task->volume.data + first * task->volume.strides[0];
        TL_TRY(run_group(made, &pass, (cudaStream_t)stream, error));
    }
    return TL_OK;
}

const tl_kernel tl_cuda_gridding = {
    .info = {TL_OPERATION_FOURIER, "cuda-gridding", TL_PATH_READONLY, TL_PRECISION_FAST},
    .declines = declines,
    .estimate = estimate,
    .footprint = footprint,
    .create = create,
    .run = run,
    .destroy = destroy,
};
