/* The filter step on cuFFT. Rings go through in groups small enough to stay in L2 for all five
 * passes. */
#include "core/sizes.h"
#include "cuda/fft.h"
#include "cuda/filter_launch.h"

typedef struct state {
    tl_cufft transform;
    tl_rings rings;
} state;

static int group_size(const tl_filter_problem *problem) {
    return (int)tl_min(tl_ceil_div(problem->views, 2) * problem->rows,
                       32 * TL_MIB / (problem->length * (int64_t)sizeof(float2)));
}

static int64_t group_bytes(const tl_filter_problem *problem) {
    return (int64_t)sizeof(float2) * problem->length * group_size(problem);
}

/* The rings, and then the tables. cuFFT may take as much again as the rings. */
static tl_footprint footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    const int64_t tables =
        problem->length + problem->pad + (problem->views + (int64_t)1) * problem->columns;
    return (tl_footprint){group_bytes(problem) + 4 * tables, group_bytes(problem)};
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
    float *next = (float *)((char *)instance->workspace + group_bytes(problem));
    TL_TRY(upload(instance, &problem->response, problem->length, &next, stream, error));
    TL_TRY(upload(instance, &problem->taper, problem->pad, &next, stream, error));
    TL_TRY(upload(instance, &problem->weights, (int64_t)problem->views * problem->columns, &next,
                  stream, error));
    if (problem->slopes)
        TL_TRY(upload(instance, &problem->slopes, problem->columns, &next, stream, error));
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

static double estimate(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return 1.5e-9 * problem->views * problem->rows * problem->length / instance->device->processors;
}

const tl_kernel tl_cuda_filter_cufft = {
    .info = {TL_OPERATION_FILTER, "cuda-cufft", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .estimate = estimate,
    .footprint = footprint,
    .create = create,
    .run = run,
    .destroy = destroy,
};
