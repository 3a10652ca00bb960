/* The transpose of rebinning. No two rays read the same sample, so a worker that owns some rays and
 * rows in all slots may add to their views. Shared by C and CUDA. */
#ifndef TL_CT_ANALYTIC_ADJOINT_UNBIN_H
#define TL_CT_ANALYTIC_ADJOINT_UNBIN_H

#include "ct/analytic/adjoint/operations.h"

typedef struct tl_unbin_part {
    int first_ray, end_ray, first_row, end_row;
} tl_unbin_part;

TL_KERNEL_INLINE void tl_unbin_clear(const tl_rebin_problem *problem, const tl_rebin_task *task,
                                     tl_unbin_part part) {
    for (int at = 0; at < problem->starts[TL_HELIX_SPOTS]; at++)
        for (int i = part.first_ray; i < part.end_ray; i++) {
            const tl_rebin_ray ray = problem->rays[i];
            if (at < problem->starts[ray.spot] || at >= problem->starts[ray.spot + 1])
                continue;
            float *view =
                (float *)task->from.data + tl_rebin_offset(task, problem->views[at], ray.column);
            for (int row = part.first_row; row < part.end_row; row++)
                view[row * task->from.strides[1]] = 0;
        }
}

TL_KERNEL_INLINE void tl_unbin(const tl_rebin_problem *problem, const tl_unbin_task *unbin,
                               tl_unbin_part part) {
    const tl_rebin_task *task = &unbin->rebin;
    const int64_t *strides = task->to.strides, step = task->from.strides[1];
    if (!unbin->adds)
        tl_unbin_clear(problem, task, part);
    for (int slot = 0; slot < task->to.shape[0]; slot++) {
        const int view = tl_view_of_slot(task->pass, problem->half_turn, slot);
        for (int i = part.first_ray; i < part.end_ray; i++) {
            const tl_rebin_ray ray = problem->rays[i];
            const tl_view_pair pair = tl_views_round(problem, view, ray);
            const float *given = (const float *)task->to.data + slot * strides[0] + i * strides[2];
            float *before =
                (float *)task->from.data + tl_rebin_offset(task, pair.before, ray.column);
            float *after = (float *)task->from.data + tl_rebin_offset(task, pair.after, ray.column);
            for (int row = part.first_row; row < part.end_row; row++) {
                const float value = given[row * strides[1]];
                before[row * step] += (1 - pair.share_after) * value;
                after[row * step] += pair.share_after * value;
            }
        }
    }
}

#endif
