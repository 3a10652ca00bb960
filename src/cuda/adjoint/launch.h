/* The launchers of the steps that transpose filtered back-projection. The problems that they get
 * have their tables on the device. */
#ifndef TL_CUDA_ADJOINT_LAUNCH_H
#define TL_CUDA_ADJOINT_LAUNCH_H

#include "ct/analytic/adjoint/operations.h"
#include "cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The room that tl_launch_splat() needs for its copy of the volume. */
int64_t tl_splat_room(const tl_splat_problem *problem);

cudaError_t tl_launch_splat(const tl_splat_problem *problem, const tl_splat_task *task, void *room,
                            cudaStream_t stream);
cudaError_t tl_launch_fold(const tl_filter_problem *problem, const tl_fold_task *task,
                           cudaStream_t stream);

/* The room that tl_launch_helix_splat() needs for the voxels over their weights. */
int64_t tl_helix_splat_room(const tl_helix_problem *problem);

cudaError_t tl_launch_helix_splat(const tl_helix_problem *problem, const tl_helix_task *task,
                                  void *room, cudaStream_t stream);
cudaError_t tl_launch_unbin(const tl_rebin_problem *problem, const tl_unbin_task *task,
                            cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
