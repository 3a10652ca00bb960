/* The launchers of a correction's kernels, other than those for rings. */
#ifndef TL_CUDA_CORRECTION_LAUNCH_H
#define TL_CUDA_CORRECTION_LAUNCH_H

#include "ct/correction/operations.h"
#include "cuda/kernels.h"

/* Plane p of `memory` is [height][width], and holds views 2 p and 2 p + 1 as real and imaginary
 * parts, from `margin` rows above the first. */
typedef struct tl_paganin_planes {
    tl_paganin_problem problem; /* with its response on the device */
    tl_paganin_task task;
    float2 *memory;
} tl_paganin_planes;

typedef enum tl_paganin_pass {
    TL_PAGANIN_LOAD,
    TL_PAGANIN_MULTIPLY,
    TL_PAGANIN_STORE
} tl_paganin_pass;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t tl_launch_normalize(const tl_normalize_problem *problem, const tl_normalize_task *task,
                                cudaStream_t stream);
cudaError_t tl_launch_logarithm(const tl_logarithm_task *task, cudaStream_t stream);
cudaError_t tl_launch_paganin(const tl_paganin_planes *planes, tl_paganin_pass pass,
                              cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
