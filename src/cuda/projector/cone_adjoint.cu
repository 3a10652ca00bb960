/* The adjoint of any cone beam. A thread owns a small patch of voxels in one plane, and weighs
 * every ray in its shadow as miss.cuh says. Samples are packed as [view][row][column]. Instruction
 * issue limits it. */
#include "cuda/projector/miss.cuh"

namespace {

constexpr int THREADS = 256, TILE = 16;

__global__ void __launch_bounds__(THREADS) pack(const __grid_constant__ tl_pair_pass pass) {
    const tl_scene &scene = pass.scene;
    const int column = blockIdx.y * 32 + threadIdx.x, row = blockIdx.z * 8 + threadIdx.y;
    const tl_view &view = view_at(pass, blockIdx.x);
    if (column >= scene.columns || row > scene.rows || !(view.axes >> pass.axis & 1))
        return;
    const tl_line line = tl_line_of(&view, pass.columns[column], (float)row - scene.center_row);
    ((float *)
         pass.packed)[((int64_t)blockIdx.x * (scene.rows + 1) + row) * scene.columns + column] =
        row < scene.rows
            ? __ldg(element(pass.projections, blockIdx.x, row, column)) * factor_of(pass, line)
            : 0;
}

/* Adds one ray's value to a patch. `miss` is for its first voxel. */
template <int WIDE, int HIGH>
__device__ __forceinline__ void add_ray(float (&sums)[WIDE][HIGH], float3 miss, float value) {
    const auto weight = [&](float n, int voxels) {
        return __saturatef(miss.z - fabsf(voxels ? fmaf(-(float)voxels, miss.z, n) : n));
    };
#pragma unroll
    for (int side = 0; side < WIDE; side++)
#pragma unroll
        for (int up = 0; up < HIGH; up++)
            sums[side][up] += value * weight(miss.x, side) * weight(miss.y, up);
}

template <int AXIS, int WIDE, int HIGH>
__device__ __forceinline__ void add_view(const tl_pair_pass &pass, int index,
                                         const float (&point)[3], float (&sums)[WIDE][HIGH]) {
    const tl_view &view = view_at(pass, index);
    const int columns = pass.scene.columns;
    float middle[3], half[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const int voxels = i == AXIS ? 1 : i == tl_side_axis(AXIS) ? WIDE : HIGH;
        middle[i] = point[i] + 0.5F * (float)(voxels - 1);
        half[i] = i == AXIS ? 0 : 0.5F * (float)(voxels + 1);
    }
    const Shadow shadow = shadow_of(pass.scene, view, {middle[0], middle[1], middle[2]},
                                    {half[0], half[1], half[2]}, 0);
    /* With this sign, d is positive for the rays that are ahead of their source here. */
    const float past_source = point[AXIS] - view.source[AXIS],
                sign = copysignf(SHRINK, past_source);
    if (shadow.rows.first > shadow.rows.last || past_source == 0)
        return;
    const float3 ahead = miss_of<AXIS>(view.ahead, point, sign),
                 down = miss_of<AXIS>(view.down, point, sign);
    const float3 across = miss_of<AXIS>(view.across, point, sign);
    const float3 top = along(miss_of<AXIS>(view.fixed, point, sign),
                             (float)shadow.rows.first - pass.scene.center_row, down);
    const float *samples = (const float *)pass.packed +
                           ((int64_t)index * (pass.scene.rows + 1) + shadow.rows.first) * columns;
    const float last = (float)(shadow.rows.last - shadow.rows.first);
#pragma unroll 1
    for (int column = shadow.columns.first; column <= shadow.columns.last; column++) {
        const float2 place = __ldg((const float2 *)pass.columns + column);
        const float3 start = along(along(top, place.x, across), place.y, ahead);
        const float *sample = samples + column;
#pragma unroll 1
        for (float row = 0; row <= last; row += 2, sample += 2 * columns) {
            const float3 miss = along(start, row, down);
            const float values[2] = {__ldg(sample), __ldg(sample + columns)};
            add_ray(sums, miss, values[0]);
            add_ray(sums, along(miss, 1, down), values[1]);
        }
    }
}

/* A block has a square of patches across the up axis, and a warp 8 x 4 of them. */
template <int AXIS, int WIDE, int HIGH>
__global__ void __launch_bounds__(THREADS) collect(const __grid_constant__ tl_pair_pass pass) {
    constexpr int SIDE = AXIS == 0 ? 1 : 0, UP = AXIS == 2 ? 1 : 2;
    const int *extents = pass.scene.extents, thread = threadIdx.x;
    const int2 block =
        block_in_strips(ceil_div(extents[AXIS], TILE), ceil_div(extents[SIDE], TILE * WIDE));
    int at[3];
    at[AXIS] = block.x * TILE + (thread & 7) + (thread >> 2 & 8);
    at[SIDE] = (block.y * TILE + (thread >> 3 & 3) + (thread >> 4 & 12)) * WIDE;
    at[UP] = blockIdx.y * HIGH;
    if (at[AXIS] >= extents[AXIS] || at[SIDE] >= extents[SIDE])
        return;
    const float point[3] = {(float)(at[0] - extents[0] / 2), (float)(at[1] - extents[1] / 2),
                            (float)(at[2] - extents[2] / 2)};
    float sums[WIDE][HIGH] = {};
    for (int index = 0; index < pass.view_count; index++)
        if (view_at(pass, index).axes >> AXIS & 1)
            add_view<AXIS>(pass, index, point, sums);
#pragma unroll
    for (int i = 0; i < WIDE * HIGH; i++) {
        int own[3] = {at[0], at[1], at[2]};
        own[SIDE] += i % WIDE, own[UP] += i / WIDE;
        if (own[SIDE] < extents[SIDE] && own[UP] < extents[UP])
            put(element(pass.volume, own[2], own[1], own[0]),
                sums[i % WIDE][i / WIDE] * (1 / (SHRINK * SHRINK)), pass.adds);
    }
}

template <int WIDE, int HIGH> void launch(const tl_pair_pass &pass, cudaStream_t stream) {
    const int *extents = pass.scene.extents, up = pass.axis == 2 ? 1 : 2;
    const dim3 grid(ceil_div(extents[pass.axis], TILE) *
                        ceil_div(tl_side_extent(&pass.scene, pass.axis), TILE * WIDE),
                    ceil_div(extents[up], HIGH));
    void (*const kernels[])(tl_pair_pass) = {collect<0, WIDE, HIGH>, collect<1, WIDE, HIGH>,
                                             collect<2, WIDE, HIGH>};
    kernels[pass.axis]<<<grid, THREADS, 0, stream>>>(pass);
}

} // namespace

cudaError_t tl_launch_cone_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    pack<<<dim3(pass->view_count, ceil_div(pass->scene.columns, 32),
                ceil_div(pass->scene.rows + 1, 8)),
           dim3(32, 8), 0, stream>>>(*pass);
    launch<4, 4>(*pass, stream);
    return cudaGetLastError();
}
