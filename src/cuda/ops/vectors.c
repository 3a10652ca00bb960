/* The GPU's arithmetic on whole arrays, and its descent step, as registry entries. */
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

static tl_status descend(const tl_instance *instance, const void *task, tl_stream *stream,
                         tl_error *error) {
    return tl_cuda_status(
        tl_launch_descent(task, instance->kernel == &tl_cuda_multipliers, (cudaStream_t)stream),
        "taking a step", error);
}

#define KERNEL(id, operation, runner)                                         \
    const tl_kernel tl_cuda_##id = {                                          \
        .info = {operation, "cuda-" #id, TL_PATH_GLOBAL, TL_PRECISION_EXACT}, \
        .estimate = estimate,                                                 \
        .footprint = footprint,                                               \
        .run = (runner)}

KERNEL(combine, TL_OPERATION_COMBINE, run);
KERNEL(sum, TL_OPERATION_SUM, run);
KERNEL(descent, TL_OPERATION_DESCENT, descend);
KERNEL(multipliers, TL_OPERATION_MULTIPLIERS, descend);
