/* The geometry of a group of blocks: what each sees of the merged views, and each view's shift. */
#include "cuda/cone/cone.cuh"
#include "cuda/hierarchical/launch.h"

#include "ct/analytic/hierarchical/blocks.h"

namespace {

constexpr int THREADS = TL_MOST_MERGED_VIEWS;

/* A thread for each merged view, and then for each of a few views. */
__global__ void __launch_bounds__(THREADS) find_shifts(const __grid_constant__ tl_merge_pass pass) {
    __shared__ tl_patch all;
    const tl_pass &plane = pass.cone.plane;
    const int across = ceil_div(plane.size, TL_MERGE_SIDE),
              down = ceil_div(plane.lines, TL_MERGE_SIDE);
    const int index = blockIdx.x, slot = threadIdx.x;
    const int slice =
        (pass.cone.first_slice / TL_MERGE_SIDE + index / across / down) * TL_MERGE_SIDE;
    const tl_block block =
        tl_block_at(&pass.blocks, index % across * TL_MERGE_SIDE,
                    pass.first_line + index / across % down * TL_MERGE_SIDE, slice);
    const int end = slice + TL_MERGE_SIDE;
    const int first = pass.fills_depth ? slice : max(slice, pass.cone.first_slice),
              last = (pass.fills_depth ? end : min(end, pass.cone.first_slice + plane.slices)) - 1;
    const tl_cone_view merged = pass.merged[min(slot, plane.views - 1)];
    tl_patch own = tl_patch_in(&pass.blocks, block, merged, first, last);
    if (pass.is_fan)
        own.top = first, own.bottom = last;
    if (slot == 0)
        all = own;
    __syncthreads();
    atomicMin(&all.left, own.left), atomicMax(&all.right, own.right);
    atomicMin(&all.top, own.top), atomicMax(&all.bottom, own.bottom);
    __syncthreads();

    const int left = all.left, top = all.top;
    const auto in_image = [&](tl_patch patch) -> tl_patch {
        return {patch.left - left, patch.right - left, patch.top - top, patch.bottom - top};
    };
    tl_patch *patches = pass.patches + index * (plane.views + 1);
    if (slot == 0)
        patches[plane.views] = in_image(all);
    if (slot < plane.views) {
        const tl_anchor anchor = tl_anchor_in(&pass.blocks, block, merged);
        patches[slot] = in_image(own);
        pass.cone.origins[index * plane.views + slot] = {
            -anchor.column - left, pass.blocks.row_fraction - anchor.row - top};
    }

    const int views = plane.filtered.shape[0];
    for (int view = threadIdx.x; view < views; view += THREADS) {
        const tl_anchor anchor = tl_anchor_in(&pass.blocks, block, pass.views[view]);
        tl_shift_record record = {};
        record.column =
            tl_taps_across(anchor.column, record.across) + left + pass.blocks.rays.center_column;
        record.row =
            pass.is_fan ? top : tl_taps_down(anchor.row, record.down) + top - pass.first_row;
        record.slot = pass.shares[view].first - pass.shares[0].first;
#pragma unroll
        for (int tap = 0; tap < TL_MERGE_TAPS; tap++)
            record.shares[tap] = pass.shares[view].of[tap];
        pass.records[(int64_t)index * views + view] = record;
    }
}

} // namespace

cudaError_t tl_launch_merge_shifts(const tl_merge_pass *pass, cudaStream_t stream) {
    find_shifts<<<pass->count, THREADS, 0, stream>>>(*pass);
    return cudaGetLastError();
}
