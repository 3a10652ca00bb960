/* Ordered subsets of the views. */
#include "core/array.h"
#include "ct/iterative/batch.h"

tl_view_range tl_subset_at(const tl_solver *plan, int64_t subsets, int64_t turn) {
    int64_t first = 0;
    for (int64_t left = subsets, stride = 1; left > 1; stride *= 2) {
        const int64_t evens = (left + 1) / 2;
        const bool is_odd = turn >= evens;
        first += is_odd * stride;
        turn -= is_odd * evens;
        left = is_odd ? left - evens : evens;
    }
    return (tl_view_range){first, tl_ceil_div(plan->region.scan.views - first, subsets), subsets};
}

tl_status tl_solve_largest_adjoint(tl_solve *run, const tl_array *rays, tl_error *error) {
    const int64_t subsets = run->plan->options.subsets;
    for (int64_t turn = 0; turn < subsets; turn++) {
        const tl_view_range views = tl_subset_at(run->plan, subsets, turn);
        const tl_array some = tl_views_of(*rays, &views);
        TL_TRY(tl_solve_adjoint(run, &some, &views, &run->back, error));
        TL_TRY(TL_APPLY(run, error, TL_FORMULA_LARGER, 1, .a = run->back,
                        .c = turn ? run->voxel_weights : (tl_array){0},
                        .result = run->voxel_weights));
    }
    return TL_OK;
}
