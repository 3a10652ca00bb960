/* Merging views and back-projecting them in float32, from global memory, on any GPU.
 *
 * A thread of the first kernel owns a few samples of one column of a block's images, and keeps the
 * six merged views that are under way in registers. The rate of loads from L1 limits both. */
#include "cuda/cone/cone.cuh"
#include "cuda/hierarchical/launch.h"

namespace {

constexpr int MERGERS = 128;

/* A fan beam's rows are its slices, and are not shifted. */
template <bool IS_FAN> constexpr int ROWS = IS_FAN ? 1 : 8;
/* A thread makes so many merged views. A fan beam has too few samples to fill the GPU otherwise. */
template <bool IS_FAN> constexpr int SLOTS = IS_FAN ? 24 : TL_MOST_MERGED_VIEWS;
template <bool IS_FAN> constexpr int DEPTH = IS_FAN ? 1 : 16;

template <bool IS_FAN>
__device__ __forceinline__ void add_view(const tl_array &filtered, int view,
                                         const tl_shift_record &shift, int2 place,
                                         float (&sums)[TL_MERGE_TAPS][ROWS<IS_FAN>]) {
    constexpr int TAPS = IS_FAN ? 1 : TL_SHIFT_TAPS;
    const int left = shift.column + place.x, top = shift.row + place.y;
    const unsigned rows = filtered.shape[1], columns = filtered.shape[2];
    const float *from = (const float *)filtered.data + view * filtered.strides[0] +
                        top * filtered.strides[1] + left * filtered.strides[2];
    float shifted[ROWS<IS_FAN>] = {};
#pragma unroll
    for (int row = 0; row < ROWS<IS_FAN> + TAPS - 1; row++, from += filtered.strides[1]) {
        const unsigned width = unsigned(top + row) < rows ? columns : 0;
        float across = 0;
#pragma unroll
        for (int tap = 0; tap < TL_SHIFT_TAPS; tap++)
            if (unsigned(left + tap) < width)
                across += shift.across[tap] * __ldg(from + tap * filtered.strides[2]);
#pragma unroll
        for (int i = 0; i < ROWS<IS_FAN>; i++)
            if (row >= i && row - i < TAPS)
                shifted[i] += IS_FAN ? across : shift.down[row - i] * across;
    }
#pragma unroll
    for (int i = 0; i < TL_MERGE_TAPS * ROWS<IS_FAN>; i++)
        sums[i / ROWS<IS_FAN>][i % ROWS<IS_FAN>] +=
            shift.shares[i / ROWS<IS_FAN>] * shifted[i % ROWS<IS_FAN>];
}

__device__ __forceinline__ int first_view_from(const tl_shift_record *shifts, int views, int slot) {
    int low = 0;
    for (int high = slot ? views : 0; low < high;)
        if (const int middle = (low + high) / 2; shifts[middle].slot < slot)
            low = middle + 1;
        else
            high = middle;
    return low;
}

template <bool IS_FAN>
__global__ void __launch_bounds__(MERGERS, 3) merge(const __grid_constant__ tl_merge_pass pass) {
    const tl_pass &plane = pass.cone.plane;
    const int block = blockIdx.y, index = blockIdx.x * MERGERS + threadIdx.x;
    const int views = plane.filtered.shape[0];
    const tl_patch all = pass.patches[block * (plane.views + 1) + plane.views];
    const int2 place = {index % (all.right + 1), index / (all.right + 1) * ROWS<IS_FAN>};
    if (place.y > all.bottom)
        return;
    const tl_shift_record *shifts = pass.records + (int64_t)block * views;
    float *to = (float *)plane.packed.memory +
                ((int64_t)block * plane.views * pass.height + place.y) * pass.width + place.x;
    float sums[TL_MERGE_TAPS][ROWS<IS_FAN>] = {};
    const int first = blockIdx.z * SLOTS<IS_FAN>, end = min(first + SLOTS<IS_FAN>, plane.views);
    int slot = max(first + 1 - TL_MERGE_TAPS, 0);
    for (int view = first_view_from(shifts, views, slot); slot < end; slot++) {
        for (; view < views && shifts[view].slot == slot; view++)
            add_view<IS_FAN>(plane.filtered, view, shifts[view], place, sums);
#pragma unroll
        for (int row = 0; row < ROWS<IS_FAN>; row++) {
            if (slot >= first && place.y + row <= all.bottom)
                to[(slot * pass.height + row) * pass.width] = sums[0][row];
#pragma unroll
            for (int tap = 0; tap < TL_MERGE_TAPS; tap++)
                sums[tap][row] = tap + 1 < TL_MERGE_TAPS ? sums[tap + 1][row] : 0;
        }
    }
}

/* A thread owns a column of voxels. Slices beyond the task's repeat the nearest. */
template <tl_ray_model MODEL, bool IS_FAN>
__global__ void __launch_bounds__(TL_BLOCK_SIDE *TL_BLOCK_SIDE)
    backproject(const __grid_constant__ tl_merge_pass pass) {
    const tl_pass &plane = pass.cone.plane;
    const int2 pixel = pixel_of_thread();
    const int lowest = pass.cone.first_slice, highest = lowest + plane.slices - 1;
    const int first_slice = (lowest / DEPTH<IS_FAN> + blockIdx.z) * DEPTH<IS_FAN>;
    const int first_image = first_image_of(pass.cone, first_slice), width = pass.width;
    const float x = x_of(plane, pixel.x), y = y_of(plane, pixel.y);
    const float *image =
        (const float *)plane.packed.memory + (int64_t)first_image * pass.height * width;
    float sums[DEPTH<IS_FAN>] = {};
#pragma unroll(IS_FAN ? 4 : 1)
    for (int slot = 0; slot < plane.views; slot++, image += pass.height * width) {
        const tl_cone_view view = pass.merged[slot];
        const tl_anchor origin = pass.cone.origins[first_image + slot];
        tl_hit hit = tl_project(MODEL, &plane.rays, view.direction, x, y);
        hit.column += origin.column;
        const Taps taps = taps_of(hit);
        const auto between_columns = [&](int row) {
            const float *at = image + (row * width + taps.bin);
            return taps.left * __ldg(at) + taps.right * __ldg(at + 1);
        };
#pragma unroll
        for (int i = 0; i < DEPTH<IS_FAN>; i++) {
            const float slice = min(max(first_slice + i, lowest), highest);
            const Split row =
                split(IS_FAN ? slice + origin.row
                             : fmaf(fmaf(slice, view.drop, view.top), hit.nearness, origin.row));
            const float upper = between_columns(row.whole);
            sums[i] +=
                IS_FAN ? upper : fmaf(between_columns(row.whole + 1) - upper, row.fraction, upper);
        }
    }
    store_column<DEPTH<IS_FAN>>(plane, pixel, first_slice - lowest, sums);
}

template <bool IS_FAN> void launch_backproject(const tl_merge_pass &pass, cudaStream_t stream) {
    const tl_pass &plane = pass.cone.plane;
    const auto kernel = plane.model == TL_RAYS_FLAT ? backproject<TL_RAYS_FLAT, IS_FAN>
                                                    : backproject<TL_RAYS_CURVED, IS_FAN>;
    kernel<<<dim3(ceil_div(plane.size, TL_BLOCK_SIDE), ceil_div(plane.lines, TL_BLOCK_SIDE),
                  ceil_div(pass.cone.first_slice % DEPTH<IS_FAN> + plane.slices, DEPTH<IS_FAN>)),
             TL_BLOCK_SIDE * TL_BLOCK_SIDE, 0, stream>>>(pass);
}

} // namespace

cudaError_t tl_launch_merge_floats(const tl_merge_pass *pass, cudaStream_t stream) {
    const int owners =
        pass->width * ceil_div(pass->height, pass->is_fan ? ROWS<true> : ROWS<false>);
    const auto kernel = pass->is_fan ? merge<true> : merge<false>;
    kernel<<<dim3(ceil_div(owners, MERGERS), pass->count,
                  ceil_div(pass->cone.plane.views, pass->is_fan ? SLOTS<true> : SLOTS<false>)),
             MERGERS, 0, stream>>>(*pass);
    return cudaGetLastError();
}

cudaError_t tl_launch_backproject_floats(const tl_merge_pass *pass, cudaStream_t stream) {
    (pass->is_fan ? launch_backproject<true> : launch_backproject<false>)(*pass, stream);
    return cudaGetLastError();
}
