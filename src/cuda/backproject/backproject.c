/* The GPU's back-projection kernels as registry entries: what each can serve, how it cuts a problem
 * into chunks and passes, and its memory. */
#include "core/sizes.h"
#include "cuda/backproject/launch.h"
#include "cuda/common/cost.h"
#include "cuda/common/texture.h"

typedef enum storage { LINEAR, TEXTURE, STAGED, TILES, BOXES } storage;

/* A chunk size that a kernel is compiled for, and the picoseconds that a pixel, view and chunk took
 * on the 132 multiprocessors of an H100, with voxels the size of a column. */
typedef struct form {
    int chunk;
    double parallel_ps, fan_ps;
} form;

typedef struct variant {
    tl_pass_launcher *launch;
    storage storage;
    tl_cost cost;
    bool is_half, filters;
    form forms[4]; /* by rising chunk, up to one that is 0 */
} variant;

typedef struct state {
    tl_packed packed;
    tl_texture texture;
} state;

static bool is_staged(const variant *kind) {
    return kind->storage >= STAGED;
}

static int block_side(const variant *kind) {
    return kind->storage == TILES ? TL_TENSOR_SIDE : TL_BLOCK_SIDE;
}

/* The warpgroup kernel's ring has as many slots of four views as fit. Its bins have 7 bits. */
static bool fit_ring(double bins, int limit, tl_packed *packed) {
    packed->window_rows = (int)tl_round_up(tl_max((int)bins, 16), 8);
    const int slot_bytes = 4 * packed->window_rows * 2 * packed->chunk + TL_WARPGROUP_SLOT_BYTES;
    const int slots = (int)tl_min(limit / slot_bytes, 8);
    packed->stage_views = 4 * slots;
    packed->shared_bytes = slots * slot_bytes;
    return slots >= 2 && packed->window_rows < 128;
}

/* Chooses the stage, and says whether the windows fit in shared memory. Longer stages mean fewer
 * barriers, but must leave room for the other blocks of a multiprocessor. */
static bool fit_stages(const tl_instance *instance, tl_packed *packed) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    const bool has_tiles = kind->storage == TILES;
    const int limit = instance->device->shared_bytes;
    const int wanted = limit / (has_tiles ? TL_TENSOR_BLOCKS(problem->model, packed->chunk) : 3);
    const double bins = (tl_min(tl_max(problem->size, problem->lines), block_side(kind)) - 1) *
                            M_SQRT2 * problem->columns_per_voxel +
                        3 + 4 * TL_MARGIN;
    if (bins > limit / 16.0)
        return false;
    if (kind->storage == BOXES)
        return fit_ring(bins, limit, packed);
    packed->window_rows = (int)bins + (has_tiles ? TL_TENSOR_SPARE_ROWS : 0);
    const int view_units = TL_VIEW_UNITS(
        packed->window_rows, has_tiles ? TL_TENSOR_ROW_UNITS : TL_SHARED_ROW_UNITS(packed->chunk));
    for (packed->stage_views = 16;; packed->stage_views /= 2) {
        packed->shared_bytes = 16 * (TL_WINDOW_RING + 2 * packed->stage_views * view_units);
        if (packed->shared_bytes <= wanted || packed->stage_views == 4)
            return packed->shared_bytes <= limit;
    }
}

static double seconds_with(const tl_instance *instance, const form *shape) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    const double squares = (double)(tl_ceil_div(problem->size, block_side(kind)) *
                                    tl_ceil_div(problem->lines, block_side(kind)));
    const double chunks = (double)tl_ceil_div(problem->slices, shape->chunk);
    const double pixel_ps = problem->model == TL_RAYS_PARALLEL ? shape->parallel_ps : shape->fan_ps;
    const tl_pass_size size = {
        squares * chunks, problem->views, chunks * shape->chunk * problem->views * problem->columns,
        pixel_ps * block_side(kind) * block_side(kind), problem->columns_per_voxel};
    return tl_pass_seconds(kind->cost, size, instance->device);
}

/* The fastest form that fits. The choice changes no bit of the result. Infinite if none fits. */
static double choose_form(const tl_instance *instance, tl_packed *chosen) {
    const variant *kind = instance->kernel->detail;
    double best = INFINITY;
    *chosen = (tl_packed){.chunk = kind->forms[0].chunk};
    for (const form *shape = kind->forms; shape->chunk; shape++) {
        tl_packed packed = {.chunk = shape->chunk};
        if ((!is_staged(kind) || fit_stages(instance, &packed)) &&
            seconds_with(instance, shape) < best) {
            best = seconds_with(instance, shape);
            *chosen = packed;
        }
    }
    return best;
}

static double estimate(const tl_instance *instance) {
    tl_packed packed;
    return choose_form(instance, &packed);
}

static const char *declines(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    if (kind->storage == TILES && instance->device->capability < 80)
        return "needs compute capability 8.0";
    if (kind->storage == BOXES && instance->device->capability != 90)
        return "needs compute capability 9.0";
    if (!kind->launch)
        return "needs a build with CUDA 12.2 or later";
    if (kind->storage == TEXTURE && problem->columns > instance->device->texture_width)
        return "takes no more columns than a texture is wide";
    if (is_staged(kind) && problem->model == TL_RAYS_GENERAL)
        return "takes no volume that reaches the source, and no curved fan of over 66 degrees";
    if (isinf(estimate(instance)))
        return "needs finer voxels: the columns that a block of these sees overflow shared memory";
    return NULL;
}

static int64_t peaks_bytes(const tl_backproject_problem *problem) {
    return tl_round_up(2 * problem->slices * (int64_t)sizeof(unsigned), 256);
}

static tl_texture_shape texture_shape(const tl_instance *instance, const tl_packed *packed) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    const int channels = (int)tl_min(packed->chunk, 4);
    return (tl_texture_shape){.width = problem->columns,
                              .height = (int)tl_min(problem->views, TL_PASS_VIEWS) + 1,
                              .layers = (int)tl_round_up(problem->slices, packed->chunk) / channels,
                              .channels = channels,
                              .is_half = kind->is_half,
                              .filters = kind->filters};
}

/* The workspace holds the guessed and the true peaks, and then the packed samples unless those are
 * a texture. */
static tl_footprint footprint(const tl_instance *instance) {
    const tl_backproject_problem *problem = instance->problem;
    const variant *kind = instance->kernel->detail;
    tl_packed packed;
    choose_form(instance, &packed);
    const int64_t bins = problem->columns + (kind->storage == LINEAR ? 3 : 0);
    const int64_t bytes = (kind->is_half ? 2 : 4) * bins * tl_min(problem->views, TL_PASS_VIEWS) *
                          tl_round_up(problem->slices, packed.chunk);
    return kind->storage == TEXTURE ? (tl_footprint){peaks_bytes(problem), bytes}
                                    : (tl_footprint){peaks_bytes(problem) + bytes, 0};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream;
    state *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    choose_form(instance, &made->packed);
    made->packed.peaks = instance->workspace;
    made->packed.memory = (char *)instance->workspace + peaks_bytes(instance->problem);
    if (((const variant *)instance->kernel->detail)->storage != TEXTURE)
        return TL_OK;
    TL_TRY(tl_texture_open(&made->texture, texture_shape(instance, &made->packed), error));
    made->packed.surface = made->texture.surface;
    made->packed.texture = made->texture.texture;
    return TL_OK;
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (made)
        tl_texture_close(&made->texture);
    free(made);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const tl_backproject_problem *problem = instance->problem;
    const tl_backproject_task *task = any_task;
    const variant *kind = instance->kernel->detail;
    tl_pass pass = {.model = problem->model,
                    .rays = problem->rays,
                    .slices = (int)task->volume.shape[0],
                    .columns = problem->columns,
                    .size = problem->size,
                    .lines = problem->lines,
                    .filtered = task->filtered,
                    .volume = task->volume,
                    .packed = ((const state *)instance->state)->packed};
    for (int first = 0; first < task->filtered.shape[0]; first += pass.views) {
        pass.views = (int)tl_min(TL_PASS_VIEWS, task->filtered.shape[0] - first);
        pass.filtered.data = (float *)task->filtered.data + first * task->filtered.strides[0];
        pass.adds = task->adds || first > 0;
        TL_TRY(tl_cuda_status(kind->launch(&pass, problem->directions + task->first_view + first,
                                           instance->device, (cudaStream_t)stream),
                              "back-projecting", error));
    }
    return TL_OK;
}

#define KERNEL(id, name, path, precision, ...)                                              \
    const tl_kernel tl_cuda_##id = {                                                        \
        .info = {TL_OPERATION_BACKPROJECT, name, TL_PATH_##path, TL_PRECISION_##precision}, \
        .detail = &(const variant){tl_launch_##id, __VA_ARGS__},                            \
        .declines = declines,                                                               \
        .estimate = estimate,                                                               \
        .footprint = footprint,                                                             \
        .create = create,                                                                   \
        .run = run,                                                                         \
        .destroy = destroy}

KERNEL(global, "cuda-global", GLOBAL, EXACT, LINEAR, {19, 58, 0, 0.07},
       .forms = {{1, 0.69, 0.88}, {8, 2.66, 2.66}});
KERNEL(readonly, "cuda-readonly", READONLY, EXACT, LINEAR, {19, 58, 0, 0.07},
       .forms = {{1, 0.69, 0.88}, {8, 2.66, 2.66}});
KERNEL(texture_point, "cuda-texture-point", TEXTURE, EXACT, TEXTURE, {17, 14, 0, 0.03},
       .forms = {{1, 1.9, 1.9}, {8, 7.9, 7.9}});
KERNEL(texture_linear, "cuda-texture-linear", TEXTURE, FAST, TEXTURE, {16, 0, 0, 0},
       .filters = true, .forms = {{1, 1.21, 1.04}, {8, 8.0, 8.0}});
KERNEL(texture_half4, "cuda-texture-half4", TEXTURE, FAST, TEXTURE, {27, 31, 0, 0.29},
       .is_half = true, .filters = true, .forms = {{4, 1.63, 1.11}, {8, 2.44, 2.44}});
KERNEL(shared, "cuda-shared", SHARED, EXACT, STAGED, {19, 17, 0.7, 0.054},
       .forms = {{8, 2.5, 2.57}, {16, 4.68, 4.68}, {32, 8.8, 8.8}});
KERNEL(tensor, "cuda-tensor", TENSOR, FAST, TILES, {35, 19, 0, 0.12}, .is_half = true,
       .forms = {{8, 1.19, 1.41}, {16, 1.48, 2.02}, {32, 2.44, 2.51}});
#if !TL_HAS_SPARSE_WGMMA
#define tl_launch_warpgroup NULL
#endif
KERNEL(warpgroup, "cuda-tensor-warpgroup", TENSOR, FAST, BOXES, {31, 0, 0.8, 0.043},
       .is_half = true, .forms = {{64, 3.49, 3.77}, {128, 4.77, 4.77}});
