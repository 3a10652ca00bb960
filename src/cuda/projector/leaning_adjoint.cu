/* The adjoint of a cone beam whose detector columns run nearly along z.
 *
 * A column's rays still cross a plane on one line, but that drifts sideways. So a thread owns rows
 * of 16 voxels, kept in shared memory where it can index them, and a warp's lanes run along z. For
 * each detector column it weighs the few rays at its height as miss.cuh says, for the voxel nearest
 * to them and its two neighbors. Samples are packed as for an upright detector. Instruction issue
 * limits it. */
#include "cuda/projector/miss.cuh"

namespace {

constexpr int PLANES = 4, WIDE = 16, RUNS = 4, HIGH = 32 * RUNS;
/* Voxels on either side of a row, which take what falls beyond it. */
constexpr int SPARE = 2;

/* A multiple of the banks, so that lanes never meet in one whichever voxels they are at. */
constexpr int PITCH = HIGH;
using Tile = float[WIDE + 2 * SPARE][PITCH];

/* `miss` is for the tile's first voxel and the row before the detector's by REACH + 1, and `down`
 * is its change with each row. `per_miss` turns a miss upward into a share of `range` rows. */
template <int REACH>
__device__ __forceinline__ float3 weigh(const float *rows, float3 miss, float3 down, float slice,
                                        float per_miss, float range, int *voxel) {
    miss.y = fmaf(-slice, miss.z, miss.y);
    const float row = fmaf(__saturatef(miss.y * per_miss), range, SHIFT);
    miss = along(miss, row - SHIFT, down);
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(miss.z * (WIDE + 1)));
    const float side =
        fmaf(__saturatef(fmaf(miss.x, inverse, 1.0F / (WIDE + 1))), WIDE + 1, SHIFT - 1);
    miss.x = fmaf(SHIFT - side, miss.z, miss.x);
    down.x = fmaf(SHIFT - side, down.z, down.x);
    *voxel = __float_as_int(side) - __float_as_int(SHIFT);
    const float *nearest = rows + __float_as_uint(row);
    float3 sums = {};
#pragma unroll
    for (int i = -REACH; i <= REACH; i++) {
        const float3 own = i ? along(miss, (float)i, down) : miss;
        const float value = __ldg(nearest + i) * __saturatef(own.z - fabsf(own.y));
        sums = along(sums, value,
                     {__saturatef(-own.x), __saturatef(own.z - fabsf(own.x)), __saturatef(own.x)});
    }
    return sums;
}

template <int AXIS, int REACH>
__device__ __forceinline__ void add_view(const tl_pair_pass &pass, int index, Span columns,
                                         const float (&corner)[3], Tile &tile) {
    const tl_view &view = view_at(pass, index);
    const int height = pass.scene.rows + 2 * tl_row_margin(REACH);
    const float range = (float)(pass.scene.rows + 2 * REACH + 1);
    const float sign = copysignf(SHRINK, corner[AXIS] - view.source[AXIS]);
    const float3 ahead = miss_of<AXIS>(view.ahead, corner, sign),
                 down = miss_of<AXIS>(view.down, corner, sign);
    const float3 across = miss_of<AXIS>(view.across, corner, sign);
    const float3 top =
        along(miss_of<AXIS>(view.fixed, corner, sign), -pass.scene.center_row - (REACH + 1), down);
    float slices[RUNS], steps[RUNS], per_miss[RUNS];
#pragma unroll
    for (int run = 0; run < RUNS; run++) {
        slices[run] = (float)(32 * run + threadIdx.x);
        steps[run] = fmaf(-slices[run], down.z, down.y);
        per_miss[run] = __fdividef(-1, steps[run] * range);
    }
    /* The bits of a shifted number then index the rows. */
    const float *rows = (const float *)pass.packed + REACH - __float_as_uint(SHIFT) +
                        ((int64_t)index * pass.scene.columns + columns.first) * height;
#pragma unroll 1
    for (int column = columns.first; column <= columns.last; column++, rows += height) {
        const float2 place = __ldg((const float2 *)pass.columns + column);
        const float3 miss = along(along(top, place.x, across), place.y, ahead);
        asm("" : "+l"(rows)); /* an address is then one instruction */
        float3 sums[RUNS];
        int voxels[RUNS];
#pragma unroll
        for (int run = 0; run < RUNS; run++)
            sums[run] = weigh<REACH>(rows, miss, {down.x, steps[run], down.z}, slices[run],
                                     per_miss[run], range, &voxels[run]);
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            float *own = &tile[SPARE + voxels[run]][32 * run + threadIdx.x];
            sums[run] = along(sums[run], 1, {own[-PITCH], own[0], own[PITCH]});
        }
#pragma unroll
        for (int run = 0; run < RUNS; run++) {
            float *own = &tile[SPARE + voxels[run]][32 * run + threadIdx.x];
            own[-PITCH] = sums[run].x, own[0] = sums[run].y, own[PITCH] = sums[run].z;
        }
    }
}

/* A warp has one plane. */
template <int AXIS, int REACH>
__global__ void __launch_bounds__(32 * PLANES, 4)
    collect(const __grid_constant__ tl_pair_pass pass) {
    constexpr int SIDE = 1 - AXIS;
    __shared__ Tile tiles[PLANES];
    const int *extents = pass.scene.extents, lane = threadIdx.x;
    const int2 block =
        block_in_strips(ceil_div(extents[SIDE], WIDE), ceil_div(extents[AXIS], PLANES));
    int first[3];
    first[SIDE] = block.x * WIDE, first[AXIS] = block.y * PLANES, first[2] = blockIdx.y * HIGH;
    float corner[3], half[3];
#pragma unroll
    for (int i = 0; i < 3; i++) {
        corner[i] = (float)(first[i] + (i == AXIS ? (int)threadIdx.y : 0) - extents[i] / 2);
        half[i] = i == AXIS ? 1 : 0.5F * (float)((i == SIDE ? WIDE : HIGH) + 1);
    }
    Tile &tile = tiles[threadIdx.y];
    for (int i = lane; i < (WIDE + 2 * SPARE) * PITCH; i += 32)
        tile[i / PITCH][i % PITCH] = 0;
    for (int views = 0; views < pass.view_count; views += 32) {
        const tl_view &own = view_at(pass, min(views + lane, pass.view_count - 1));
        const Shadow shadow =
            shadow_of(pass.scene, own,
                      {corner[0] + half[0] - 1, corner[1] + half[1] - 1, corner[2] + half[2] - 1},
                      {AXIS ? half[0] : 0, AXIS ? 0 : half[1], half[2]}, 0);
        const bool counts = views + lane < pass.view_count && own.axes >> AXIS & 1 &&
                            shadow.rows.first <= shadow.rows.last &&
                            corner[AXIS] != own.source[AXIS];
        for (unsigned seen = __ballot_sync(~0U, counts); seen; seen &= seen - 1) {
            const int index = __ffs(seen) - 1;
            add_view<AXIS, REACH>(pass, views + index,
                                  {__shfl_sync(~0U, shadow.columns.first, index),
                                   __shfl_sync(~0U, shadow.columns.last, index)},
                                  corner, tile);
        }
    }
    __syncthreads();
    /* Neighboring threads write neighbors along x. */
    const int thread = 32 * threadIdx.y + lane, spot = thread % (PLANES * WIDE);
    const int plane = AXIS ? spot / WIDE : spot % PLANES, side = AXIS ? spot % WIDE : spot / PLANES;
    first[AXIS] += plane, first[SIDE] += side;
    if (first[0] >= extents[0] || first[1] >= extents[1])
        return;
    for (int low = thread / (PLANES * WIDE) * 8; low < HIGH; low += 16) {
        const int count = extents[2] - first[2] - low;
        const auto place = [&](int i) {
            return element(pass.volume, first[2] + low + i, first[1], first[0]);
        };
        put_eight(
            place,
            [&](int i) { return tiles[plane][SPARE + side][low + i] * (1 / (SHRINK * SHRINK)); },
            count, pass.adds);
    }
}

} // namespace

cudaError_t tl_launch_leaning_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    if (const cudaError_t failure = tl_launch_upright_pack(pass, stream))
        return failure;
    void (*const kernels[2][2])(tl_pair_pass) = {{collect<0, 1>, collect<0, 2>},
                                                 {collect<1, 1>, collect<1, 2>}};
    const int *extents = pass->scene.extents;
    kernels[pass->axis][pass->reach - 1]<<<dim3(ceil_div(extents[1 - pass->axis], WIDE) *
                                                    ceil_div(extents[pass->axis], PLANES),
                                                ceil_div(extents[2], HIGH)),
                                           dim3(32, PLANES), 0, stream>>>(*pass);
    return cudaGetLastError();
}
