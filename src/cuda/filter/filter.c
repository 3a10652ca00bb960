/* The filter step, in one kernel or on cuFFT. For that, rings go through in groups small enough to
 * stay in L2 for all five passes. */
#include "core/sizes.h"
#include "cuda/common/fft.h"
#include "cuda/filter/launch.h"

typedef struct state {
    tl_cufft transform;
    tl_rings rings;
} state;

static int group_size(const tl_filter_problem *problem) {
    return (int)tl_min(tl_ceil_div(problem->views, 2) * problem->rows,
                       32 * TL_MIB / (problem->length * (int64_t)sizeof(float2)));
}

static bool is_fused(const tl_instance *instance) {
    return instance->kernel == &tl_cuda_filter_fused;
}

static int64_t rings_bytes(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return problem->length *
           (is_fused(instance) ? 12 : (int64_t)sizeof(float2) * group_size(problem));
}

/* The memory of tl_rings, and then the problem's tables. cuFFT may take as much as its rings. */
static tl_footprint footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    const int64_t tables =
        problem->length + problem->pad + (problem->views + (int64_t)1) * problem->columns;
    return (tl_footprint){rings_bytes(instance) + 4 * tables,
                          is_fused(instance) ? 0 : rings_bytes(instance)};
}

/* Copies a table to `*next` on the device, and points `*table` there. */
static tl_status upload(const tl_instance *instance, float **table, int64_t count, float **next,
                        tl_stream *stream, tl_error *error) {
    TL_TRY(instance->device->backend->copy(*next, *table, 4 * count, stream, error));
    *table = *next;
    *next += count;
    return TL_OK;
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    state *made;
    TL_TRY(TL_NEW(made, 1, "the filter", error));
    instance->state = made;
    tl_filter_problem *problem = &made->rings.problem;
    *problem = *(const tl_filter_problem *)instance->problem;
    made->rings.memory = instance->workspace;
    float *next = (float *)((char *)instance->workspace + rings_bytes(instance));
    TL_TRY(upload(instance, &problem->response, problem->length, &next, stream, error));
    TL_TRY(upload(instance, &problem->taper, problem->pad, &next, stream, error));
    TL_TRY(upload(instance, &problem->weights, tl_weight_count(problem), &next, stream, error));
    if (problem->slopes)
        TL_TRY(upload(instance, &problem->slopes, problem->columns, &next, stream, error));
    if (is_fused(instance))
        return tl_cuda_status(
            tl_launch_fused_tables(&made->rings, instance->device, (cudaStream_t)stream),
            "preparing the filter", error);
    return tl_cufft_open(&made->transform, made->rings.memory, problem->length, group_size(problem),
                         (cudaStream_t)stream, error);
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (made)
        tl_cufft_close(&made->transform);
    free(made);
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *any_stream,
                     tl_error *error) {
    const state *made = instance->state;
    cudaStream_t stream = (cudaStream_t)any_stream;
    tl_rings rings = made->rings;
    rings.task = *(const tl_filter_task *)task;
    const int total =
        (int)(tl_ceil_div(rings.task.filtered.shape[0], 2) * rings.task.filtered.shape[1]);
    rings.count = total;
    if (is_fused(instance))
        return tl_cuda_status(tl_launch_fused_filter(&rings, stream), "filtering", error);
    for (rings.first = 0; rings.first < total; rings.first += rings.count) {
        rings.count = (int)tl_min(group_size(&rings.problem), total - rings.first);
        TL_TRY(tl_cuda_status(tl_launch_rings_load(&rings, stream), "filtering", error));
        TL_TRY(tl_cufft_run(&made->transform, true, stream, error));
        TL_TRY(tl_cuda_status(tl_launch_rings_multiply(&rings, stream), "filtering", error));
        TL_TRY(tl_cufft_run(&made->transform, false, stream, error));
        TL_TRY(tl_cuda_status(tl_launch_rings_store(&rings, stream), "filtering", error));
    }
    return TL_OK;
}

static const char *declines(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return is_fused(instance) &&
                   (problem->length > TL_FUSED_LONGEST ||
                    TL_FUSED_RING_BYTES(problem->length) > instance->device->shared_bytes)
               ? "takes no row so long that twice its length overflows shared memory"
               : NULL;
}

static double estimate(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return (is_fused(instance) ? 0.5e-9 : 1.5e-9) * problem->views * problem->rows *
           problem->length / instance->device->processors;
}

#define KERNEL(id, name, path)                                                   \
    const tl_kernel tl_cuda_filter_##id = {                                      \
        .info = {TL_OPERATION_FILTER, name, TL_PATH_##path, TL_PRECISION_EXACT}, \
        .declines = declines,                                                    \
        .estimate = estimate,                                                    \
        .footprint = footprint,                                                  \
        .create = create,                                                        \
        .run = run,                                                              \
        .destroy = destroy}

KERNEL(fused, "cuda-filter-fused", SHARED);
KERNEL(cufft, "cuda-cufft", GLOBAL);
