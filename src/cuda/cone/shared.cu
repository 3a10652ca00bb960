/* Cone-beam back-projection from cells in shared memory, on any GPU.
 *
 * A thread owns 32 voxels. The block's threads stage the patches of four views at a time, and add
 * those four as halves. Shared memory and instruction issue limit it together. */
#include "cuda/common/shared_memory.cuh"
#include "cuda/cone/cells.cuh"

namespace {

constexpr int DEPTH = TL_CONE_DEPTH, STAGE = TL_CONE_WINDOWS;

/* A quarter of the threads for each view: 8 units of 8 columns at a time. */
__device__ __forceinline__ void copy_stage(const tl_cone_pass &pass, const Patch *patches,
                                           int first_image, int first_slot, uint4 *stage) {
    const int own = threadIdx.x / 64, slot = first_slot + own;
    const Patch patch = patches[slot];
    const int pitch = pass.height / 2, height = TL_CONE_CELL_ROWS(pass.rows) / 2;
    const unsigned width = slot < pass.plane.views ? pass.plane.columns + 1 : 0;
    const int left = patch.column + pass.plane.rays.center_column + 1, lane = threadIdx.x / 8 % 8;
    const int top = packed_row(pass, patch.row) >> 1;
    const uint4 *cells =
        (const uint4 *)pass.plane.packed.memory +
        ((int64_t)((first_image + slot) * (pass.plane.columns + 1) + left + lane) * height + top);
    asm("" : "+l"(cells)); /* or the address is worked out afresh for each copy */
    stage += (own * pass.plane.packed.window_rows + lane) * pitch;
#pragma unroll 1
    for (int unit = threadIdx.x % 8; unit < patch.units; unit += 8) {
        const unsigned there = (unsigned)(top + unit) < (unsigned)height ? width : 0;
        uint4 *to = stage + unit;
#pragma unroll 1
        for (int column = left + lane, at = unit; column < left + patch.columns;
             column += 8, at += 8 * height, to += 8 * pitch)
            copy_unit(to, cells + at, (unsigned)column < there);
    }
}

__device__ __forceinline__ void add_stage(Walk (&walks)[STAGE], float scale, float (&sums)[DEPTH]) {
#pragma unroll
    for (int slice = 0; slice < DEPTH; slice++) {
        const __half2 partial = add_two_views<false>(walks + 2, add_two_views<true>(walks));
        sums[slice] = fmaf(__half2float(__hadd(__low2half(partial), __high2half(partial))), scale,
                           sums[slice]);
        asm volatile("" : "+f"(sums[slice])); /* or all loads go first, and registers spill */
    }
}

/* Three blocks on a multiprocessor do better than two with a second buffer. */
template <tl_ray_model MODEL, bool IS_MERGED>
__global__ void __launch_bounds__(THREADS, 3)
    from_shared(const __grid_constant__ tl_cone_pass pass,
                const __grid_constant__ tl_cone_views views) {
    extern __shared__ __align__(128) uint4 shared[];
    Head &head = *(Head *)shared;
    uint4 *stage = shared + TL_CONE_HEAD_BYTES / sizeof(uint4);
    const int2 pixel = pixel_of_thread();
    const int first_slice = (pass.first_slice / DEPTH + blockIdx.z) * DEPTH;
    const float3 voxel = {x_of(pass.plane, pixel.x), y_of(pass.plane, pixel.y), (float)first_slice};
    const int first_image = IS_MERGED ? first_image_of(pass, first_slice) : 0;
    if (const int slot = threadIdx.x; slot < (pass.plane.views + STAGE - 1) / STAGE * STAGE) {
        const unsigned pitch = 8 * pass.height;
        const tl_anchor origin = note_origin<IS_MERGED>(pass, head, first_image, slot);
        head.patches[slot] = find_patch<MODEL, DEPTH>(pass, views.of[slot], origin, voxel.z);
        head.readings[slot] = reading_of(
            pass, head.patches[slot], origin, slot,
            shared_address(stage) + slot % STAGE * pass.plane.packed.window_rows * pitch, pitch);
    }
    float sums[DEPTH] = {};
    for (int slot = 0; slot < pass.plane.views; slot += STAGE) {
        __syncthreads();
        copy_stage(pass, head.patches, first_image, slot, stage);
        Walk walks[STAGE];
#pragma unroll
        for (int i = 0; i < STAGE; i++)
            walks[i] =
                start_walk<MODEL, IS_MERGED>(pass, views.of[slot + i], head, slot + i, voxel);
        await_copies();
        add_stage(walks, head.readings[slot].scale, sums);
    }
#pragma unroll
    for (int first = 0; first < DEPTH; first += 16)
        store_column<16>(pass.plane, pixel, first_slice - pass.first_slice + first, sums + first);
}

} // namespace

cudaError_t tl_launch_cone_shared(const tl_cone_pass *pass, const tl_cone_views *views,
                                  const tl_device *device, cudaStream_t stream) {
    const ConeKernel kernel = for_cells(*pass, [](auto model, auto is_merged) -> ConeKernel {
        return from_shared<model(), is_merged()>;
    });
    return launch_on_cells(kernel, DEPTH, *pass, *views, device, stream);
}
