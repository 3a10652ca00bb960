/* Cone-beam back-projection from shared memory, for any angles.
 *
 * A thread owns a column of 32 voxels, which is seen between the same two detector columns in every
 * slice. A cell holds those two samples of a row, and their steps to the next row, as four halves:
 * an update is one 8-byte load and two half2 products. The row is a fixed-point number whose third
 * byte picks the cell and whose second is the weight. Read as a subnormal half, that byte needs no
 * conversion; the steps are stored 2^16 times too large to make up for it.
 *
 * Packed cells are [slot][column][row], from the column and the row before the first. A block
 * stages the window that it sees of four views at a time: as boxes from compute capability 9.0 on,
 * and before that by its threads. Shared memory and instruction issue limit it together. */
#include "cuda/cone_windows.cuh"

namespace {

__global__ void __launch_bounds__(256) pack_cells(const __grid_constant__ tl_cone_pass pass) {
    __shared__ float tile[33][33];
    const int slot = blockIdx.z, first_column = blockIdx.x * 32, first_row = blockIdx.y * 32;
    const int height = TL_CONE_CELL_ROWS(pass.rows), width = pass.plane.columns + 1;
    const float scale = group_scale<TOP, false>(pass, slot / 4);
#pragma unroll
    for (int i = 0, at = threadIdx.x; i < 5; i++, at += 256)
        if (at < 33 * 33)
            tile[at / 33][at % 33] =
                scale * sample_of(pass, slot, first_row + at / 33 - 1, first_column + at % 33 - 1);
    __syncthreads();
    const int row = threadIdx.x % 32;
    for (int column = threadIdx.x / 32; column < 32; column += 8) {
        const float left = tile[row][column], right = tile[row][column + 1];
        if (first_row + row < height && first_column + column < width)
            ((uint2 *)pass.plane.packed
                 .memory)[((int64_t)slot * width + first_column + column) * height + first_row +
                          row] = make_uint2(as_halves(left, right),
                                            as_halves(65536 * (tile[row + 1][column] - left),
                                                      65536 * (tile[row + 1][column + 1] - right)));
    }
}

/* What a thread needs for one view. */
struct Walk {
    __half2 weights;
    unsigned address, row, step;
};

template <tl_ray_model MODEL>
__device__ __forceinline__ Walk start_walk(const tl_cone_pass &pass, const tl_cone_view &view,
                                           const Reading seen, float3 voxel) {
    const tl_hit hit = tl_project(MODEL, &pass.plane.rays, view.direction, voxel.x, voxel.y);
    const Taps taps = taps_of(hit);
    Walk walk = {__floats2half2_rn(taps.left, taps.right), seen.address + taps.bin * seen.pitch,
                 __float_as_uint(fmaf(fmaf(voxel.z, view.drop, view.top), hit.nearness, seen.row)),
                 __float_as_uint(fmaf(view.drop, hit.nearness, FIXED)) - __float_as_uint(FIXED)};
    asm("" : "+r"(walk.step)); /* or the constant is subtracted again in every slice */
    return walk;
}

__device__ __forceinline__ __half2 as_half2(unsigned bits) {
    return *(const __half2 *)&bits;
}

__device__ __forceinline__ void add_stage(Walk (&walks)[STAGE], float scale, float (&sums)[DEPTH]) {
#pragma unroll
    for (int slice = 0; slice < DEPTH; slice++) {
        __half2 partial;
#pragma unroll
        for (int pair = 0; pair < STAGE; pair += 2) {
            unsigned fractions; /* the second bytes, each under the sign of its row, which is 0 */
            asm("prmt.b32 %0, %1, %2, 0xB5B1;"
                : "=r"(fractions)
                : "r"(walks[pair].row), "r"(walks[pair + 1].row));
#pragma unroll
            for (int i = pair; i < pair + 2; i++) {
                uint2 cell;
                asm volatile("ld.shared.v2.u32 {%0, %1}, [%2];"
                             : "=r"(cell.x), "=r"(cell.y)
                             : "r"(__dp4a(walks[i].row, 0x80000U, walks[i].address))
                             : "memory");
                const __half2 fraction =
                    i % 2 ? __high2half2(as_half2(fractions)) : __low2half2(as_half2(fractions));
                const __half2 both = __hfma2(as_half2(cell.y), fraction, as_half2(cell.x));
                partial =
                    i ? __hfma2(both, walks[i].weights, partial) : __hmul2(both, walks[i].weights);
                walks[i].row += walks[i].step;
            }
        }
        sums[slice] = fmaf(__half2float(__hadd(__low2half(partial), __high2half(partial))), scale,
                           sums[slice]);
        asm volatile("" : "+f"(sums[slice])); /* or all loads go first, and registers spill */
    }
}

[[maybe_unused]] __device__ __forceinline__ void await_stage() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/* Blocks start at multiples of DEPTH in the whole volume, so a voxel gets the same bits in any
 * slab. Three blocks on a multiprocessor do better than two with a whole second buffer. */
template <tl_ray_model MODEL>
__global__ void __launch_bounds__(THREADS, 3)
    from_shared(const __grid_constant__ tl_cone_pass pass,
                const __grid_constant__ tl_cone_views views, const __grid_constant__ Boxes boxes) {
    extern __shared__ __align__(128) uint4 shared[];
    Patch *patches = (Patch *)shared;
    Reading *readings = (Reading *)(patches + TL_CONE_VIEWS);
    [[maybe_unused]] Barrier *are_full = (Barrier *)(readings + TL_CONE_VIEWS);
    uint4 *stage = shared + TL_CONE_HEAD_BYTES / sizeof(uint4);
    const int2 pixel = pixel_of_thread();
    const int first_slice = (pass.first_slice / DEPTH + blockIdx.z) * DEPTH;
    const float3 voxel = {x_of(pass.plane, pixel.x), y_of(pass.plane, pixel.y), (float)first_slice};
    const bool has_slot = threadIdx.x < (pass.plane.views + STAGE - 1) / STAGE * STAGE;
    if (has_slot)
        patches[threadIdx.x] = find_patch<MODEL>(pass, views.of[threadIdx.x], voxel.z);
    if constexpr (HAS_BOXES) {
        if (threadIdx.x < 2)
            are_full[threadIdx.x].start(STAGE);
        __syncthreads();
        if (has_slot)
            patches[threadIdx.x].place =
                place_boxes(pass, patches, threadIdx.x, shared_address(stage));
    }
    if (has_slot)
        readings[threadIdx.x] =
            reading_of(pass, patches[threadIdx.x], threadIdx.x, shared_address(stage));
    float sums[DEPTH] = {};
    for (int slot = 0; slot < pass.plane.views; slot += STAGE) {
        __syncthreads();
        if constexpr (HAS_BOXES)
            copy_boxes(pass, boxes, patches, slot, are_full);
        else
            copy_stage(pass, patches, slot, stage);
        Walk walks[STAGE];
#pragma unroll
        for (int i = 0; i < STAGE; i++)
            walks[i] = start_walk<MODEL>(pass, views.of[slot + i], readings[slot + i], voxel);
        if constexpr (HAS_BOXES)
            are_full[slot / STAGE % 2].await(slot / STAGE / 2);
        else
            await_stage();
        add_stage(walks, readings[slot].scale, sums);
    }
#pragma unroll
    for (int first = 0; first < DEPTH; first += 16)
        store_column<16>(pass.plane, pixel, first_slice - pass.first_slice + first, sums + first);
}

} // namespace

cudaError_t tl_launch_cone_shared(const tl_cone_pass *pass, const tl_cone_views *views,
                                  const tl_device *device, cudaStream_t stream) {
    const tl_pass &plane = pass->plane;
    const auto kernel =
        plane.model == TL_RAYS_FLAT ? from_shared<TL_RAYS_FLAT> : from_shared<TL_RAYS_CURVED>;
    Boxes boxes = {};
    if (const cudaError_t failure =
            device->capability >= 90 ? describe_boxes(*pass, boxes) : cudaSuccess)
        return failure;
    if (const cudaError_t failure = launch_view_peaks(*pass, stream))
        return failure;
    if (const cudaError_t failure = cudaFuncSetAttribute(
            kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, device->shared_bytes))
        return failure;
    pack_cells<<<dim3(ceil_div(plane.columns + 1, 32), ceil_div(TL_CONE_CELL_ROWS(pass->rows), 32),
                      plane.views),
                 256, 0, stream>>>(*pass);
    const int side = ceil_div(plane.size, TL_BLOCK_SIDE);
    kernel<<<dim3(side, side, ceil_div(pass->first_slice % DEPTH + plane.slices, DEPTH)), THREADS,
             plane.packed.shared_bytes, stream>>>(*pass, *views, boxes);
    return cudaGetLastError();
}
