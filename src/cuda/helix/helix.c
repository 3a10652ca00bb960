/* The GPU's helical back-projection kernels as registry entries: what each can serve, and its
 * memory. The workspace is | the peak | depths | spans | zeros | cells | zeros |. */
#include "core/sizes.h"
#include "cuda/common/texture.h"
#include "cuda/helix/launch.h"

typedef struct variant {
    tl_helix_launcher *launch;
    int cell_bytes;   /* 0 for a texture */
    int pixels;       /* that share their weights */
    double update_ps; /* on the 132 multiprocessors of an H100 */
} variant;

enum { HALF_CELL = 8, MOST_LAYERS = 2048 };
/* Rows of half cells have 15 bits, and a half holds the weights of so many views. */
enum { FURTHEST_ROW = 10000, MOST_HALVES_SEEN = 64 };

/* In source radii. Two wider pixels would differ too much in their weights. */
static const double WIDEST_PAIR = 1.0 / 550;

static int cell_bytes(const tl_instance *instance) {
    return ((const variant *)instance->kernel->detail)->cell_bytes;
}

static int most_slots(const tl_helix_problem *problem) {
    return problem->halves * tl_helix_directions(problem);
}

/* Describes all of a sweep that does not depend on the task, and gives the workspace's bytes. */
static int64_t lay_out(const tl_instance *instance, tl_helix_sweep *sweep) {
    const tl_helix_problem *problem = instance->problem;
    const int margin = tl_helix_margin(problem);
    int64_t bytes = 0;
    *sweep = (tl_helix_sweep){
        .plane = {.rays = {problem->rays.left, .top = problem->rays.top},
                  .columns = problem->rays.columns,
                  .size = problem->size,
                  .lines = problem->lines,
                  .packed.peaks = tl_carve(instance->workspace, &bytes, sizeof(unsigned))},
        .rays = problem->rays,
        .half_turn = problem->half_turn,
        .lead = problem->lead,
        .whole_layers = {(int)tl_ceil_div(problem->first_whole, TL_HELIX_DEPTH),
                         (problem->end_whole +
                          (problem->end_whole == problem->grid_slices) * (TL_HELIX_DEPTH - 1)) /
                             TL_HELIX_DEPTH},
        .rows = problem->rows,
        .margin = margin,
        .pitch = (int)tl_round_up(problem->rays.columns + 2, 16),
        .height = problem->rows + 2 * margin,
        .middle_row = (float)margin + (float)(problem->rows - 1) / 2,
        .overshoot = (int)fmin(ceil(TL_HELIX_DEPTH * problem->steepest), FURTHEST_ROW)};
    sweep->depths = tl_carve(instance->workspace, &bytes, 4 * tl_helix_depths(problem));
    sweep->spans =
        tl_carve(instance->workspace, &bytes, (int64_t)sizeof(tl_view_span) * problem->grid_slices);
    const int64_t row_bytes = sweep->row_bytes = cell_bytes(instance) * sweep->pitch;
    const int64_t zeros = cell_bytes(instance) == HALF_CELL ? tl_helix_zero_rows(sweep) : 0;
    tl_carve(instance->workspace, &bytes, zeros * row_bytes);
    sweep->plane.packed.memory =
        tl_carve(instance->workspace, &bytes,
                 tl_times(tl_times(most_slots(problem), sweep->height) + zeros, row_bytes));
    return bytes;
}

static const char *declines(const tl_instance *instance) {
    const tl_helix_problem *problem = instance->problem;
    tl_helix_sweep sweep;
    lay_out(instance, &sweep);
    const int64_t cells = tl_times3(most_slots(problem), sweep.height, sweep.pitch);
    if (!cell_bytes(instance) &&
        (most_slots(problem) > MOST_LAYERS ||
         tl_max(sweep.pitch, sweep.height) > instance->device->texture_width))
        return "takes no more views at a time, and no larger ones, than a texture has";
    if (cell_bytes(instance) != HALF_CELL)
        return NULL;
    if (((const variant *)instance->kernel->detail)->pixels > 1 &&
        hypotf(problem->directions->cosine, problem->directions->sine) > WIDEST_PAIR)
        return "needs voxels of at most a 550th of the source's distance";
    if (sweep.overshoot >= FURTHEST_ROW || sweep.height >= FURTHEST_ROW || cells > INT32_MAX ||
        (int64_t)most_slots(problem) * problem->rows > 1000000)
        return "takes no views so large, and no slices so far apart";
    return tl_helix_halves_seen(problem) > MOST_HALVES_SEEN
               ? "takes no pitch so low that 32 turns see a voxel"
               : NULL;
}

static double estimate(const tl_instance *instance) {
    const variant *own = instance->kernel->detail;
    return 2e-5 + 1e-12 * own->update_ps * tl_helix_updates(instance->problem, TL_HELIX_GROUP) *
                      132 / instance->device->processors;
}

static tl_footprint footprint(const tl_instance *instance) {
    tl_helix_sweep sweep;
    const int64_t bytes = lay_out(instance, &sweep);
    const int64_t texels = tl_times3(most_slots(instance->problem), sweep.height, sweep.pitch);
    return (tl_footprint){bytes, cell_bytes(instance) ? 0 : 4 * texels};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_helix_problem *problem = instance->problem;
    const tl_backend *backend = instance->device->backend;
    tl_helix_sweep sweep;
    tl_texture *texture;
    lay_out(instance, &sweep);
    TL_TRY(TL_NEW(texture, 1, "a kernel", error));
    instance->state = texture;
    TL_TRY(backend->copy((void *)sweep.depths, problem->depths, 4 * tl_helix_depths(problem),
                         stream, error));
    TL_TRY(backend->copy((void *)sweep.spans, problem->spans,
                         (int64_t)sizeof(tl_view_span) * problem->grid_slices, stream, error));
    const tl_texture_shape shape = {sweep.pitch, sweep.height, most_slots(problem), 1,
                                    .filters = true};
    return cell_bytes(instance) ? TL_OK : tl_texture_open(texture, shape, error);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const tl_helix_problem *problem = instance->problem;
    const tl_helix_task *task = any_task;
    const tl_texture *texture = instance->state;
    tl_helix_sweep sweep;
    lay_out(instance, &sweep);
    sweep.plane.views = tl_helix_slots(task->pass) * problem->rows;
    sweep.plane.slices = (int)task->volume.shape[0];
    sweep.plane.filtered = task->filtered;
    sweep.plane.volume = task->volume;
    sweep.plane.adds = task->adds;
    sweep.plane.packed.surface = texture->surface;
    sweep.plane.packed.texture = texture->texture;
    sweep.pass = task->pass;
    sweep.used = tl_helix_used(problem, task->pass);
    sweep.first_slice = task->first_slice;
    sweep.depths += problem->lead;
    memcpy(sweep.directions, problem->directions + task->pass.first_direction,
           sizeof(tl_direction) * (size_t)sweep.used);
    return tl_cuda_status(
        ((const variant *)instance->kernel->detail)->launch(&sweep, (cudaStream_t)stream),
        "back-projecting", error);
}

#define KERNEL(id, name, path, precision, ...)                                                     \
    const tl_kernel tl_cuda_helix_##id = {.info = {TL_OPERATION_HELIX, "cuda-helix-" name,         \
                                                   TL_PATH_##path, TL_PRECISION_##precision},      \
                                          .detail =                                                \
                                              &(const variant){tl_launch_helix_##id, __VA_ARGS__}, \
                                          .declines = declines,                                    \
                                          .estimate = estimate,                                    \
                                          .footprint = footprint,                                  \
                                          .create = create,                                        \
                                          .run = run,                                              \
                                          .destroy = tl_texture_destroy_state}

KERNEL(floats, "float", READONLY, EXACT, 16, 1, 1.25);
KERNEL(texture, "texture", TEXTURE, FAST, 0, 1, 1.0);
KERNEL(halves, "half", READONLY, FAST, HALF_CELL, 1, 0.93);
KERNEL(pairs, "half-pairs", READONLY, FAST, HALF_CELL, 2, 0.68);
