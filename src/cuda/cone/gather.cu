/* Cone-beam back-projection in which each thread fetches its own samples, for a column of voxels.
 *
 * From global memory an update is one load of 16 bytes, and L1 limits it. The texture unit filters
 * four samples a clock whatever their size, so where views come in quarter turns, four of them
 * share a texel of halves, and one fetch serves the four voxels that turn into each other. */
#include "cuda/cone/cone.cuh"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE, DEPTH = 8, TEXTURE_TOP = 13;

/* [slot][row][column], from one before the first to one after the last. A cell is a sample, the
 * next in its row, and their steps to the next row. */
template <bool IS_READONLY> struct Linear {
    static __device__ void store(const tl_cone_pass &pass, int slot, int row, int column) {
        const int64_t line = (int64_t)slot * (pass.rows + 2) + row;
        const float left = sample_of(pass, slot, row - 1, column - 1),
                    right = sample_of(pass, slot, row - 1, column);
        ((float4 *)pass.plane.packed.memory)[line * (pass.plane.columns + 2) + column] =
            make_float4(left, right, sample_of(pass, slot, row, column - 1) - left,
                        sample_of(pass, slot, row, column) - right);
    }
    static dim3 extents(const tl_cone_pass &pass) {
        return dim3(pass.plane.columns + 2, pass.rows + 2, pass.plane.views);
    }

    const tl_cone_pass &pass;
    const float4 *center;
    Taps taps;

    __device__ Linear(const tl_cone_pass &pass, int slot, tl_hit hit) : pass(pass) {
        const tl_pass &plane = pass.plane;
        hit.column = tl_near_detector(&plane.rays, plane.columns, hit.column);
        taps = taps_of(hit);
        center = (const float4 *)plane.packed.memory +
                 ((int64_t)slot * (pass.rows + 2) + 1 - pass.top_row) * (plane.columns + 2) +
                 (plane.rays.center_column + 1 + taps.bin);
    }
    __device__ void add(float row, float &sum) const {
        const Taps rows =
            taps_of({fminf(fmaxf(row, pass.top_row - 1), pass.top_row + pass.rows), 1});
        const float4 *at = center + (int64_t)rows.bin * (pass.plane.columns + 2);
        const float4 cell = IS_READONLY ? __ldg(at) : __ldca(at);
        sum = fmaf(taps.left, fmaf(rows.right, cell.z, cell.x),
                   fmaf(taps.right, fmaf(rows.right, cell.w, cell.y), sum));
    }
};

/* The texture unit's weights have 8 bits. Rounding to those before the first row of the slab is
 * taken off gives a voxel the same weights in any slab. */
__device__ __forceinline__ float texture_row(const tl_cone_pass &pass, float row) {
    constexpr float EIGHT_BITS = 49152;
    return __fadd_rn(__fadd_rn(row, EIGHT_BITS), 0.5F - EIGHT_BITS - pass.top_row);
}

__device__ __forceinline__ float texture_column(const tl_cone_pass &pass, tl_hit hit) {
    return hit.column + (pass.plane.rays.center_column + 0.5F);
}

/* A layer a slot. Rows past the pass's are 0, like the border. */
struct Filtered {
    static __device__ void store(const tl_cone_pass &pass, int slot, int row, int column) {
        surf2DLayeredwrite(sample_of(pass, slot, row, column), pass.plane.packed.surface,
                           4 * column, row, slot);
    }
    static dim3 extents(const tl_cone_pass &pass) {
        return dim3(pass.plane.columns, pass.height, pass.plane.views);
    }

    const tl_cone_pass &pass;
    int slot;
    tl_hit hit;

    __device__ void add(float row, float &sum) const {
        sum +=
            hit.weight * tex2DLayered<float>(pass.plane.packed.texture, texture_column(pass, hit),
                                             texture_row(pass, row), slot);
    }
};

/* A layer for each four slots, in the order of counterclockwise turns. */
struct Quarters {
    static __device__ void store(const tl_cone_pass &pass, int group, int row, int column) {
        const float scale = group_scale<TEXTURE_TOP, false>(pass, group);
        const auto turned = [&](int turns) {
            return scale *
                   sample_of(pass, 4 * group + (turns * pass.quarter_turn & 3), row, column);
        };
        surf2DLayeredwrite(
            make_uint2(as_halves(turned(0), turned(1)), as_halves(turned(2), turned(3))),
            pass.plane.packed.surface, 8 * column, row, group);
    }
    static dim3 extents(const tl_cone_pass &pass) {
        return dim3(pass.plane.columns, pass.height, pass.plane.views / 4);
    }
};

constexpr int PACK_ROWS = 16;

template <class Layout>
__global__ void __launch_bounds__(256)
    pack_views(const __grid_constant__ tl_cone_pass pass, dim3 extents) {
    const unsigned column = blockIdx.x * 64 + threadIdx.x;
#pragma unroll
    for (unsigned i = 0, row = blockIdx.y * PACK_ROWS + threadIdx.y; i < PACK_ROWS / 4;
         i++, row += 4)
        if (column < extents.x && row < extents.y)
            Layout::store(pass, blockIdx.z, row, column);
}

template <tl_ray_model MODEL, class Layout>
__global__ void __launch_bounds__(THREADS)
    gather(const __grid_constant__ tl_cone_pass pass, const __grid_constant__ tl_cone_views views) {
    const int2 pixel = pixel_of_thread();
    const float x = x_of(pass.plane, pixel.x), y = y_of(pass.plane, pixel.y);
    const float first = pass.first_slice + blockIdx.z * DEPTH;
    float sums[DEPTH] = {};
    for (int slot = 0; slot < pass.plane.views; slot++) {
        const tl_cone_view view = views.of[slot];
        const tl_hit hit = tl_project(MODEL, &pass.plane.rays, view.direction, x, y);
        const Layout seen{pass, slot, hit};
#pragma unroll
        for (int i = 0; i < DEPTH; i++)
            seen.add(fmaf(fmaf(first + i, view.drop, view.top), hit.nearness, pass.row_fraction),
                     sums[i]);
    }
    store_column<DEPTH>(pass.plane, pixel, blockIdx.z * DEPTH, sums);
}

/* A thread starts at a pixel of the top left quarter. Of an odd slice's middle lines, the row is in
 * that quarter and the column is not, but for the very middle. */
template <tl_ray_model MODEL>
__global__ void __launch_bounds__(THREADS, 3)
    by_quarters(const __grid_constant__ tl_cone_pass pass,
                const __grid_constant__ tl_cone_views views) {
    __shared__ float scales[TL_CONE_VIEWS / 4];
    const int thread = threadIdx.x, last = pass.plane.size - 1, groups = pass.plane.views / 4;
    if (thread < groups)
        scales[thread] = group_scale<TEXTURE_TOP, true>(pass, thread);
    __syncthreads();
    /* The texture unit serves four lanes together: they are a square. */
    const int column =
        blockIdx.x * TL_BLOCK_SIDE + (thread & 1) + (thread >> 1 & 6) + (thread >> 3 & 8);
    const int line =
        blockIdx.y * TL_BLOCK_SIDE + (thread >> 1 & 1) + (thread >> 3 & 6) + (thread >> 4 & 8);
    const bool is_middle = 2 * column == last && 2 * line == last;
    if (!is_middle && (2 * column >= last || 2 * line > last))
        return;
    const auto pixel_after = [&](int turns) {
        return turns == 0   ? make_int2(column, line)
               : turns == 1 ? make_int2(line, last - column)
               : turns == 2 ? make_int2(last - column, last - line)
                            : make_int2(last - line, column);
    };
    const float first = pass.first_slice + blockIdx.z * DEPTH;
    float sums[4 * DEPTH] = {};
#pragma unroll
    for (int turns = 0; turns < 4; turns++) {
        const float x = x_of(pass.plane, pixel_after(turns).x),
                    y = y_of(pass.plane, pixel_after(turns).y);
#pragma unroll 1
        for (int group = 0; group < groups; group++) {
            const tl_cone_view view = views.of[4 * group];
            const tl_hit hit = tl_project(MODEL, &pass.plane.rays, view.direction, x, y);
            const float weight = hit.weight * scales[group];
#pragma unroll
            for (int i = 0; i < DEPTH; i++) {
                const float row =
                    fmaf(fmaf(first + i, view.drop, view.top), hit.nearness, pass.row_fraction);
                const float4 texel =
                    tex2DLayered<float4>(pass.plane.packed.texture, texture_column(pass, hit),
                                         texture_row(pass, row), group);
                const float values[] = {texel.x, texel.y, texel.z, texel.w};
#pragma unroll
                for (int more = 0; more < 4; more++)
                    sums[(turns + more) % 4 * DEPTH + i] += weight * values[more];
            }
        }
    }
#pragma unroll
    for (int turns = 0; turns < 4; turns++)
        if (turns == 0 || !is_middle)
            store_column<DEPTH>(pass.plane, pixel_after(turns), blockIdx.z * DEPTH,
                                sums + turns * DEPTH);
}

template <class Layout>
cudaError_t launch(ConeKernel kernel, int wide, int high, const tl_cone_pass &pass,
                   const tl_cone_views &views, cudaStream_t stream) {
    const dim3 extents = Layout::extents(pass);
    pack_views<Layout><<<dim3(ceil_div(extents.x, 64), ceil_div(extents.y, PACK_ROWS), extents.z),
                         dim3(64, 4), 0, stream>>>(pass, extents);
    kernel<<<dim3(ceil_div(wide, TL_BLOCK_SIDE), ceil_div(high, TL_BLOCK_SIDE),
                  ceil_div(pass.plane.slices, DEPTH)),
             THREADS, 0, stream>>>(pass, views);
    return cudaGetLastError();
}

} // namespace

#define LAUNCHER(name, Layout)                                                                     \
    cudaError_t name(const tl_cone_pass *pass, const tl_cone_views *views, const tl_device *,      \
                     cudaStream_t stream) {                                                        \
        const ConeKernel kernel = for_cone<true>(                                                  \
            pass->plane.model, [](auto model) -> ConeKernel { return gather<model(), Layout>; });  \
        return launch<Layout>(kernel, pass->plane.size, pass->plane.lines, *pass, *views, stream); \
    }

LAUNCHER(tl_launch_cone_global, Linear<false>)
LAUNCHER(tl_launch_cone_readonly, Linear<true>)
LAUNCHER(tl_launch_cone_texture, Filtered)

cudaError_t tl_launch_cone_half4(const tl_cone_pass *pass, const tl_cone_views *views,
                                 const tl_device *, cudaStream_t stream) {
    if (const cudaError_t failure = launch_view_peaks(*pass, stream))
        return failure;
    const ConeKernel kernel = for_cone<false>(
        pass->plane.model, [](auto model) -> ConeKernel { return by_quarters<model()>; });
    const int half = (pass->plane.size + 1) / 2;
    return launch<Quarters>(kernel, half, half, *pass, *views, stream);
}
