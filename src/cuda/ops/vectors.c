/* The GPU's arithmetic on whole arrays as registry entries. */
#include "cuda/ops/launch.h"

static double estimate(const tl_instance *instance) {
    return tl_memory_seconds(instance, 0, 1);
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){instance->kernel == &tl_cuda_sum ? TL_SUM_PARTS * sizeof(double) : 0, 0};
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *stream,
                     tl_error *error) {
    return tl_cuda_status(tl_launch_vectors(task, instance->workspace, (cudaStream_t)stream),
                          "combining arrays", error);
}

#define KERNEL(id, operation)                                                 \
    const tl_kernel tl_cuda_##id = {                                          \
        .info = {operation, "cuda-" #id, TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .estimate = estimate,                                                 \
        .footprint = footprint,                                               \
        .run = run}

KERNEL(combine, TL_OPERATION_COMBINE);
KERNEL(sum, TL_OPERATION_SUM);
