/* The GPU's cone-beam kernels as registry entries: what each can serve, and its memory. */
#include "core/sizes.h"
#include "cuda/common/cost.h"
#include "cuda/common/texture.h"
#include "cuda/cone/launch.h"

typedef enum storage { UNPACKED, LINEAR, TEXTURE, QUARTERS, CELLS, BULK } storage;

typedef struct variant {
    tl_cone_launcher *launch;
    storage storage;
    double update_ps; /* for a voxel and view, on the 132 multiprocessors of an H100 */
    tl_cost cost;
} variant;

/* The texture kernels round their rows among 14 bits. */
enum { FURTHEST_TEXTURE_ROW = 16000, PEAKS_BYTES = 4 * TL_CONE_VIEWS };

static storage storage_of(const tl_instance *instance) {
    return ((const variant *)instance->kernel->detail)->storage;
}

static int depth_of(storage kind) {
    return kind == BULK ? TL_BULK_DEPTH : kind == CELLS ? TL_CONE_DEPTH : kind == UNPACKED ? 1 : 8;
}

static const char *declines(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const tl_backproject_problem *plane = &problem->plane;
    const storage kind = storage_of(instance);
    if (problem->task_views > TL_CONE_VIEWS)
        return "takes no more than 192 views at a time";
    if (kind == UNPACKED && (int64_t)plane->size * plane->lines > INT32_MAX - TL_BLOCK_SIDE)
        return "takes no slice of 2^31 voxels";
    if (kind >= QUARTERS && plane->model == TL_RAYS_GENERAL)
        return "takes no volume that reaches the source, and no curved fan of over 66 degrees";
    if (kind == QUARTERS && (!problem->quarter_turn || plane->lines != plane->size))
        return "needs a centered square slice, and views that repeat every quarter turn";
    if ((kind == TEXTURE || kind == QUARTERS) &&
        (plane->columns > instance->device->texture_width ||
         tl_max(problem->center_row, plane->geometry.rows - problem->center_row) >
             FURTHEST_TEXTURE_ROW))
        return "takes no detector larger than a texture";
    return kind >= CELLS ? tl_cone_cells_decline(problem, instance->device, kind == BULK) : NULL;
}

/* Its warps span four slices, unless there is only one. */
static int64_t thin_blocks(const tl_backproject_problem *plane) {
    const int64_t slices = plane->slices > 1 ? tl_round_up(plane->slices, 4) : 1;
    return tl_ceil_div(slices * plane->size * plane->lines, (int64_t)TL_BLOCK_SIDE * TL_BLOCK_SIDE);
}

static double estimate(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const tl_backproject_problem *plane = &problem->plane;
    const storage kind = storage_of(instance);
    const int depth = depth_of(kind), turns = kind == QUARTERS ? 2 : 1;
    const int64_t blocks = kind == UNPACKED ? thin_blocks(plane)
                                            : tl_ceil_div(plane->size, turns * TL_BLOCK_SIDE) *
                                                  tl_ceil_div(plane->lines, turns * TL_BLOCK_SIDE) *
                                                  tl_ceil_div(plane->slices, depth);
    const variant *own = instance->kernel->detail;
    const tl_pass_size size = {(double)blocks, problem->task_views,
                               (double)problem->task_views * problem->rows * problem->plane.columns,
                               own->update_ps * depth * pow(turns * TL_BLOCK_SIDE, 2),
                               problem->plane.columns_per_voxel * problem->rows_per_slice};
    return tl_pass_seconds(own->cost, size, instance->device);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_cone_problem *problem = instance->problem;
    const int64_t views = problem->task_views, columns = problem->plane.columns,
                  rows = problem->rows;
    switch (storage_of(instance)) {
    case UNPACKED: return (tl_footprint){PEAKS_BYTES, 0};
    case LINEAR: return (tl_footprint){PEAKS_BYTES + 16 * views * (columns + 2) * (rows + 2), 0};
    case TEXTURE: return (tl_footprint){PEAKS_BYTES, 4 * views * columns * rows};
    case QUARTERS: return (tl_footprint){PEAKS_BYTES, 2 * views * columns * rows};
    default:
        return (tl_footprint){PEAKS_BYTES + 8 * views * (columns + 1) * TL_CONE_CELL_ROWS(rows), 0};
    }
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream;
    const tl_cone_problem *problem = instance->problem;
    const storage kind = storage_of(instance);
    const int channels = kind == QUARTERS ? 4 : 1;
    tl_texture *texture;
    TL_TRY(TL_NEW(texture, 1, "a kernel", error));
    instance->state = texture;
    if (kind != TEXTURE && kind != QUARTERS)
        return TL_OK;
    return tl_texture_open(texture,
                           (tl_texture_shape){problem->plane.columns, problem->rows,
                                              problem->task_views / channels, channels,
                                              .is_half = kind == QUARTERS, .filters = true},
                           error);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const tl_cone_problem *problem = instance->problem;
    const tl_cone_task *task = any_task;
    const tl_texture *texture = instance->state;
    tl_cone_pass pass = tl_cone_pass_of(problem, task);
    pass.plane.packed = (tl_packed){(char *)instance->workspace + PEAKS_BYTES, texture->surface,
                                    texture->texture, .peaks = instance->workspace};
    if (storage_of(instance) >= CELLS)
        tl_cone_fit_windows(problem, instance->device, storage_of(instance) == BULK, &pass);
    /* Slots past the last have samples of 0, but need sound rays. */
    tl_cone_views views;
    for (int slot = 0; slot < TL_CONE_VIEWS; slot++)
        views.of[slot] =
            problem->views[tl_view_in_slot(problem, task, slot < pass.plane.views ? slot : 0)];
    return tl_cuda_status(((const variant *)instance->kernel->detail)
                              ->launch(&pass, &views, instance->device, (cudaStream_t)stream),
                          "back-projecting", error);
}

#define KERNEL(id, name, path, precision, ...)                                                    \
    const tl_kernel tl_cuda_cone_##id = {                                                         \
        .info = {TL_OPERATION_CONE, "cuda-cone-" name, TL_PATH_##path, TL_PRECISION_##precision}, \
        .detail = &(const variant){tl_launch_cone_##id, __VA_ARGS__},                             \
        .declines = declines,                                                                     \
        .estimate = estimate,                                                                     \
        .footprint = footprint,                                                                   \
        .create = create,                                                                         \
        .run = run,                                                                               \
        .destroy = tl_texture_destroy_state}

KERNEL(global, "global", GLOBAL, EXACT, LINEAR, 0.905, {7, 416, 1.5, 0.009});
KERNEL(readonly, "readonly", READONLY, EXACT, LINEAR, 0.905, {7, 416, 1.5, 0.009});
KERNEL(thin, "thin", READONLY, EXACT, UNPACKED, 3, {5, 100, 0, 0.1});
KERNEL(texture, "texture", TEXTURE, FAST, TEXTURE, 0.992, {0, 18, 2.5, 0.003});
KERNEL(half4, "texture-half4", TEXTURE, FAST, QUARTERS, 0.229, {20, 308, 0, 0.035});
KERNEL(shared, "shared", SHARED, FAST, CELLS, 0.327, {10, 297, 6.4, 0.15});
KERNEL(bulk, "bulk", SHARED, FAST, BULK, 0.276, {11, 199, 11.3, 0.011});
