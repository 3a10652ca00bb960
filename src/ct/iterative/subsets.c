/* Ordered subsets of the views. */
#include "ct/iterative/batch.h"

tl_view_range tl_subset_at(const tl_solver *plan, int64_t turn) {
    const int64_t subsets = plan->options.subsets;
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
