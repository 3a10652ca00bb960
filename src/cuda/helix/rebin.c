/* Rebinning and its transpose on the GPU as registry entries. The workspace holds the problem's
 * tables. */
#include "core/sizes.h"
#include "cuda/adjoint/launch.h"
#include "cuda/helix/launch.h"

static int64_t lay_out(const tl_instance *instance, tl_rebin_problem *own) {
    *own = *(const tl_rebin_problem *)instance->problem;
    const int64_t views = own->starts[TL_HELIX_SPOTS];
    int64_t bytes = 0;
    own->angles_rad = tl_carve(instance->workspace, &bytes, 8 * views);
    own->views = tl_carve(instance->workspace, &bytes, 4 * views);
    own->rays =
        tl_carve(instance->workspace, &bytes, (int64_t)sizeof(tl_rebin_ray) * own->ray_count);
    return bytes;
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){lay_out(instance, &(tl_rebin_problem){0}), 0};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_rebin_problem *given = instance->problem;
    const tl_backend *backend = instance->device->backend;
    const int64_t views = given->starts[TL_HELIX_SPOTS];
    tl_rebin_problem own;
    lay_out(instance, &own);
    TL_TRY(backend->copy(own.angles_rad, given->angles_rad, 8 * views, stream, error));
    TL_TRY(backend->copy(own.views, given->views, 4 * views, stream, error));
    return backend->copy(own.rays, given->rays, (int64_t)sizeof(tl_rebin_ray) * own.ray_count,
                         stream, error);
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *stream,
                     tl_error *error) {
    tl_rebin_problem own;
    lay_out(instance, &own);
    return tl_cuda_status(tl_launch_rebin(&own, task, (cudaStream_t)stream), "rebinning", error);
}

static tl_status unbin(const tl_instance *instance, const void *task, tl_stream *stream,
                       tl_error *error) {
    tl_rebin_problem own;
    lay_out(instance, &own);
    return tl_cuda_status(tl_launch_unbin(&own, task, (cudaStream_t)stream),
                          "transposing the rebinning", error);
}

const tl_kernel tl_cuda_unbin = {
    .info = {TL_OPERATION_UNBIN, "cuda-unbin", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .estimate = tl_only_choice,
    .footprint = footprint,
    .create = create,
    .run = unbin,
};

const tl_kernel tl_cuda_rebin = {
    .info = {TL_OPERATION_REBIN, "cuda-rebin", TL_PATH_READONLY, TL_PRECISION_EXACT},
    .estimate = tl_only_choice,
    .footprint = footprint,
    .create = create,
    .run = run,
};
