/* The GPU's gradient, divergence and total-variation kernels as registry entries. */
#include "core/sizes.h"
#include "cuda/ops/launch.h"

static bool is_tv(const tl_instance *instance) {
    return strcmp(instance->kernel->info.operation, TL_OPERATION_TV) == 0;
}

/* Both kinds of problem start with their extents. */
static double estimate(const tl_instance *instance) {
    const tl_extents *image = instance->problem;
    const int volumes = is_tv(instance) ? 3 + 2 * image->ndim : 1 + image->ndim;
    return tl_memory_seconds(instance, 4.0 * volumes * (double)tl_extents_count(image),
                             *(const double *)instance->kernel->detail);
}

static const char *declines(const tl_instance *instance) {
    const tl_extents *image = instance->problem;
    const int volumes =
        instance->kernel == &tl_cuda_gradient_texture ? 1 : image->ndim + is_tv(instance);
    if (instance->kernel->info.path == TL_PATH_TEXTURE &&
        volumes * tl_extents_count(image) > 4 * (int64_t)TL_VIEW_TEXELS)
        return "takes no more than 2^30 input values, which is what a texture holds";
    return image->of[0] > INT32_MAX / 2 ? "takes no more than 2^30 slices" : NULL;
}

static bool has_quads(const tl_array *array) {
    bool fits = (uintptr_t)array->data % 16 == 0 && array->strides[2] == 1;
    for (int axis = 0; axis < 2; axis++)
        fits &= array->shape[axis] == 1 || array->strides[axis] % 4 == 0;
    return fits;
}

static tl_status run_stencil(const tl_instance *instance, const void *task, tl_stream *stream,
                             tl_error *error) {
    tl_stencil_pass pass = {
        *(const tl_extents *)instance->problem, *(const tl_stencil_task *)task,
        .is_divergence = strcmp(instance->kernel->info.operation, TL_OPERATION_DIVERGENCE) == 0};
    pass.has_quads = has_quads(&pass.task.image) && has_quads(&pass.task.field) &&
                     (pass.extents.ndim == 1 || pass.task.component_stride % 4 == 0);
    tl_array input = pass.is_divergence ? pass.task.field : pass.task.image;
    input.ndim = 4;
    input.shape[3] = pass.is_divergence ? pass.extents.ndim : 1;
    input.strides[3] = pass.task.component_stride;
    TL_TRY(tl_view_of(instance, &input, pass.has_quads ? 4 : 1, stream, &pass.input, error));
    return tl_cuda_status(
        tl_launch_stencil(&pass, instance->kernel->info.path, (cudaStream_t)stream),
        "taking differences", error);
}

static tl_status run_tv(const tl_instance *instance, const void *task, tl_stream *stream,
                        tl_error *error) {
    tl_tv_pass pass = {*(const tl_tv_problem *)instance->problem,
                       .task = *(const tl_tv_task *)task};
    const int64_t volume = tl_tv_volume(&pass.problem);
    const tl_array noisy = {(void *)pass.task.noisy, .ndim = 1, .shape = {volume}, .strides = {1}};
    const tl_array from = {(void *)pass.task.from, .ndim = 1,
                           .shape = {(1 + pass.problem.image.ndim) * volume}, .strides = {1}};
    TL_TRY(tl_view_of(instance, &noisy, 4, stream, &pass.noisy, error));
    TL_TRY(tl_view_of(instance, &from, 4, stream, &pass.from, error));
    return tl_cuda_status(
        tl_launch_tv(&pass, instance->kernel->info.path, instance->device, (cudaStream_t)stream),
        "denoising", error);
}

/* `share` is of the memory's speed, on an H100 with three axes. */
#define KERNEL(id, operation, path, PATH, runner, share)                          \
    const tl_kernel tl_cuda_##id##_##path = {                                     \
        .info = {TL_OPERATION_##operation, "cuda-" #id "-" #path, TL_PATH_##PATH, \
                 TL_PRECISION_EXACT},                                             \
        .detail = &(const double){share},                                         \
        .declines = declines,                                                     \
        .estimate = estimate,                                                     \
        .footprint = tl_no_footprint,                                             \
        .create = TL_PATH_##PATH == TL_PATH_TEXTURE ? tl_views_create : NULL,     \
        .run = (runner),                                                          \
        .destroy = tl_views_destroy}

#define KERNELS(id, operation, runner, on_global, on_readonly, on_texture, on_shared) \
    KERNEL(id, operation, global, GLOBAL, runner, on_global);                         \
    KERNEL(id, operation, readonly, READONLY, runner, on_readonly);                   \
    KERNEL(id, operation, texture, TEXTURE, runner, on_texture);                      \
    KERNEL(id, operation, shared, SHARED, runner, on_shared)

KERNELS(gradient, GRADIENT, run_stencil, 0.79, 0.79, 0.93, 0.97);
KERNELS(divergence, DIVERGENCE, run_stencil, 1.02, 1.02, 1.02, 0.93);
KERNELS(tv, TV, run_tv, 0.86, 0.86, 0.81, 0.82);
