/* The GPU's gather kernels as registry entries. */
#include "core/sizes.h"
#include "cuda/ops/launch.h"

enum { MOST_LAYERS = 2048 };

typedef struct array_copy {
    tl_texture texture;
    bool is_filled;
} array_copy;

static bool filters(const tl_instance *instance) {
    return instance->kernel == &tl_cuda_gather_filtered;
}

static int64_t source_bytes(const tl_instance *instance) {
    return 4 * tl_extents_count(&((const tl_gather_problem *)instance->problem)->source);
}

static const char *declines(const tl_instance *instance) {
    const tl_extents *source = &((const tl_gather_problem *)instance->problem)->source;
    if (filters(instance))
        return source->of[0] > MOST_LAYERS ||
                       tl_max(source->of[1], source->of[2]) > instance->device->texture_width
                   ? "takes no axis longer than a texture array's"
                   : NULL;
    if (instance->kernel->info.path == TL_PATH_TEXTURE && tl_extents_count(source) > TL_VIEW_TEXELS)
        return "takes no more than 2^28 values, which is what a texture holds";
    if (instance->kernel->info.path == TL_PATH_SHARED &&
        source_bytes(instance) > instance->device->shared_bytes)
        return "needs a source that fits in shared memory";
    return NULL;
}

static double estimate(const tl_instance *instance) {
    const tl_gather_problem *problem = instance->problem;
    const double passes = filters(instance) && !problem->source_is_constant ? 3
                          : instance->kernel->info.path == TL_PATH_SHARED
                              ? instance->device->processors
                              : 1;
    return tl_memory_seconds(instance,
                             passes * (double)source_bytes(instance) +
                                 4.0 * (1 + problem->source.ndim) * (double)problem->points,
                             *(const double *)instance->kernel->detail);
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){0, filters(instance) ? source_bytes(instance) : 0};
}

static tl_status create_array(tl_instance *instance, tl_stream *stream, tl_error *error) {
    (void)stream;
    const tl_gather_problem *problem = instance->problem;
    const int64_t *of = problem->source.of;
    array_copy *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    return tl_texture_open(&made->texture,
                           (tl_texture_shape){(int)of[2], (int)of[1], (int)of[0], 1,
                                              .filters = true,
                                              .clamps = problem->border == TL_BORDER_CLAMP},
                           error);
}

static void destroy_array(tl_instance *instance) {
    array_copy *made = instance->state;
    if (made)
        tl_texture_close(&made->texture);
    free(made);
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *stream,
                     tl_error *error) {
    tl_gather_pass pass = {*(const tl_gather_problem *)instance->problem,
                           .task = *(const tl_gather_task *)task};
    const tl_array *source = &pass.task.source;
    int64_t reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach += source->shape[axis] * llabs(source->strides[axis]) * (source->shape[axis] > 1);
    pass.is_compact = reach <= INT32_MAX;
    pass.source.data = source->data;
    if (filters(instance)) {
        array_copy *copy = instance->state;
        pass.surface = copy->texture.surface;
        pass.filtered = copy->texture.texture;
        if (!copy->is_filled || !pass.task.is_same_source)
            TL_TRY(tl_cuda_status(tl_launch_gather_copy(&pass, (cudaStream_t)stream),
                                  "filling a texture", error));
        copy->is_filled = true;
    } else {
        TL_TRY(tl_view_of(instance, source, 1, stream, &pass.source, error));
    }
    return tl_cuda_status(tl_launch_gather(&pass, instance->kernel->info.path, instance->device,
                                           (cudaStream_t)stream),
                          "gathering", error);
}

/* `share` is of the memory's speed, on an H100 with nearby points. */
#define KERNEL(id, path, precision, share, ...)                                                \
    const tl_kernel tl_cuda_gather_##id = {.info = {TL_OPERATION_GATHER, "cuda-gather-" #id,   \
                                                    TL_PATH_##path, TL_PRECISION_##precision}, \
                                           .detail = &(const double){share},                   \
                                           .declines = declines,                               \
                                           .estimate = estimate,                               \
                                           .footprint = footprint,                             \
                                           .run = run,                                         \
                                           __VA_ARGS__}

KERNEL(global, GLOBAL, EXACT, 0.9, .create = NULL);
KERNEL(readonly, READONLY, EXACT, 0.91, .create = NULL);
KERNEL(shared, SHARED, EXACT, 0.92, .create = NULL);
KERNEL(texture, TEXTURE, EXACT, 0.7, .create = tl_views_create, .destroy = tl_views_destroy);
KERNEL(filtered, TEXTURE, FAST, 0.9, .create = create_array, .destroy = destroy_array);
