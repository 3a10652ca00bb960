/* The projector pair for parallel and fan beam as matrix products on tensor cores.
 *
 * A warp owns 32 outputs, rays or pixels, and goes through the lines of the input, planes or views:
 *     sums[output][slice] += weights[output][16 places] * line[16 places][slice].
 * Lane 4 g + q works out the weights of the outputs g, g + 8, ... for one quad of places, which is
 * just what mma.m16n8k16 wants of it. It always takes a quad whose number is q modulo 4, so a
 * packed block of 16 places can be stored in the order of the lanes: [16 slices][lane][2
 * slices][quad's 4]. Nothing is staged, and no barrier is needed. L1's bandwidth limits it, at 1
 * byte an update. */
#include "cuda/projector/pair.cuh"

namespace {

constexpr int WARPS = 8, THREADS = 32 * WARPS, TILE = 16, FEWEST_SPLIT_PLANES = 96;

/* A block is a quad x 8 x 8: one block of places in 8 lines. Warps lie along the input's memory. */
__global__ void __launch_bounds__(THREADS)
    pack(const __grid_constant__ tl_pair_pass pass, const __grid_constant__ Lines lines) {
    const int blocks = pass.places / TL_PAIR_BLOCK, groups = ceil_div(lines.count, 8);
    const int block = lines.are_across ? blockIdx.x / groups : blockIdx.x % blocks;
    const int line = lines.are_across ? blockIdx.x % groups * 8 + threadIdx.y
                                      : blockIdx.x / blocks * 8 + threadIdx.z;
    const int g = lines.are_across ? threadIdx.z : threadIdx.y;
    const int place = block * TL_PAIR_BLOCK + 4 * threadIdx.x, parts = pass.chunk / 16;
    if (line >= lines.count)
        return;
    uint4 *to = (uint4 *)pass.packed + 4 * g + threadIdx.x +
                (((int64_t)blockIdx.y * lines.count + line) * blocks + block) * parts * 32;
#pragma unroll 2
    for (int part = 0; part < parts; part++) {
        unsigned halves[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int slice = blockIdx.y * pass.chunk + 16 * part + i / 2 * 8 + g;
            const float scale =
                scale_for<false>(pass.peaks + min(slice, pass.scene.extents[2] - 1));
            halves[i] = as_halves(scale * lines.at(pass, line, place + i % 2 * 2, slice),
                                  scale * lines.at(pass, line, place + i % 2 * 2 + 1, slice));
        }
        to[32 * part] = make_uint4(halves[0], halves[1], halves[2], halves[3]);
    }
}

#if __CUDA_ARCH__ >= 800

template <int PARTS> struct Products {
    float sums[2][2 * PARTS][4] = {};
    const uint4 *lines;
    int line_units;

    __device__ Products(const tl_pair_pass &pass, int line_count)
        : line_units(pass.places / TL_PAIR_BLOCK * PARTS * 32) {
        lines = (const uint4 *)pass.packed + (int64_t)blockIdx.y * line_count * line_units;
    }

    /* `weigh(quad, weights)` gives the lane's weights[output][place]. */
    template <class Weigh> __device__ __forceinline__ void add(int line, int quad, Weigh weigh) {
        const uint4 *from =
            lines + (unsigned)(line * line_units + (quad >> 2) * PARTS * 32 + threadIdx.x % 32);
        uint4 values[PARTS];
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            values[part] = __ldg(from + 32 * part);
        float weights[4][4];
        weigh(quad, weights);
#pragma unroll
        for (int half = 0; half < 2; half++) {
            unsigned a[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                a[i] = as_halves(weights[2 * half + i % 2][i / 2 * 2],
                                 weights[2 * half + i % 2][i / 2 * 2 + 1]);
#pragma unroll
            for (int i = 0; i < 2 * PARTS; i++) {
                const uint4 b = values[i / 2];
                add_warp_product(sums[half][i], a, i % 2 ? b.z : b.x, i % 2 ? b.w : b.y);
            }
        }
    }

    /* Goes through up to 32 lines from `first`, of which each lane has found one's places.
     * `weigh(line, quad, weights)` is as above. */
    template <class Weigh>
    __device__ __forceinline__ void sweep(int first, int count, Span places, Weigh weigh) {
        const int lane = threadIdx.x % 32, quads = (places.last >> 2) - (places.first >> 2) + 1;
        const bool is_seen = lane < count && places.first <= places.last;
        const unsigned window = is_seen ? places.first >> 2 | (quads + 3) >> 2 << 16 : 0;
#pragma unroll 1
        for (int i = 0; i < count; i++) {
            const unsigned own = __shfl_sync(~0U, window, i);
            int quad = (own & 0xffff) + ((lane - own) & 3);
#pragma unroll 1
            for (int steps = own >> 16; steps > 0; steps--, quad += 4)
                add(first + i, quad,
                    [&](int at, float(&weights)[4][4]) { weigh(first + i, at, weights); });
        }
    }

    /* Adds the sums of all the block's warps to those of its first, in a fixed order. */
    __device__ __forceinline__ void join_warps() {
        __shared__ float handed[WARPS / 2][16 * PARTS][32];
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll 1
        for (int left = WARPS / 2; left > 0; left /= 2) {
            if (warp >= left && warp < 2 * left) {
#pragma unroll
                for (int i = 0; i < 16 * PARTS; i++)
                    handed[warp - left][i][lane] = sums[i % 2][i / 8][i / 2 % 4];
            }
            __syncthreads();
            if (warp < left) {
#pragma unroll
                for (int i = 0; i < 16 * PARTS; i++)
                    sums[i % 2][i / 8][i / 2 % 4] += handed[warp][i][lane];
            }
            __syncthreads();
        }
    }

    /* The lane's output 8 * `output` + g goes to `place` in slice 0. */
    __device__ __forceinline__ void store(const tl_pair_pass &pass, int output, float *place,
                                          int64_t slice_step, float factor) {
        const auto slice = [&](int i) {
            return (int)(blockIdx.y * PARTS * 16 + i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2);
        };
        const int last = pass.scene.extents[2] - 1;
#pragma unroll
        for (int first = 0; first < 4 * PARTS; first += 4) {
            float values[4];
#pragma unroll
            for (int i = first; i < first + 4; i++)
                values[i % 4] = sums[output / 2][i / 2][output % 2 * 2 + i % 2] * factor *
                                    scale_for<true>(pass.peaks + min(slice(i), last)) +
                                (pass.adds ? __ldcg(place + min(slice(i), last) * slice_step) : 0);
#pragma unroll
            for (int i = first; i < first + 4; i++)
                if (slice(i) <= last)
                    place[slice(i) * slice_step] = values[i % 4];
        }
    }
};

#endif

/* A warp has 32 / sharing_views columns in each of as many views, and a block 4 x 2 warps. With
 * SPLITS, a block's warps all have the same rays, and share out their planes. That is for a few
 * views, whose warps would be too few to hide the wait for their loads. */
template <int PARTS, bool SPLITS>
__global__ void __launch_bounds__(THREADS, 2) project(const __grid_constant__ tl_pair_pass pass) {
#if __CUDA_ARCH__ >= 800
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, wide = 32 / pass.sharing_views;
    constexpr int ACROSS = SPLITS ? 1 : 4, DOWN = SPLITS ? 1 : 2;
    const int2 block = block_in_strips(ceil_div(pass.scene.columns, ACROSS * wide),
                                       ceil_div(pass.view_count, DOWN * pass.sharing_views));
    const int left = (ACROSS * block.x + warp % ACROSS) * wide;
    const int top = (DOWN * block.y + warp / ACROSS % DOWN) * pass.sharing_views;
    const Ray ray = pass.axis ? ray_of<1, false>(pass, top + lane / wide, 0, left + lane % wide)
                              : ray_of<0, false>(pass, top + lane / wide, 0, left + lane % wide);
    if (!__any_sync(~0U, ray.is_led && (!pass.adds || ray.walk.first < ray.walk.end)))
        return;
    const int size = tl_side_extent(&pass.scene, pass.axis);
    const int first_plane = pass.first_plane - tl_side_extent(&pass.scene, 1 - pass.axis) / 2;
    const Span planes = planes_of_warp(ray.walk.first - first_plane, ray.walk.end - first_plane);
    /* From here on, planes count from the slab's first. A ray with nothing to do is at NaN. */
    const float slope = ray.walk.side_slope, factor = ray.is_led ? ray.stride_mm : 0;
    const float start = ray.walk.first < ray.walk.end
                            ? fmaf((float)first_plane, slope, ray.walk.side) + (float)(size / 2)
                            : NAN;
    float starts[4], slopes[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        starts[i] = __shfl_sync(~0U, start, 8 * i + lane / 4);
        slopes[i] = __shfl_sync(~0U, slope, 8 * i + lane / 4);
    }
    Products<PARTS> products(pass, pass.planes);
    for (int first = planes.first + (SPLITS ? 32 * warp : 0); first <= planes.last;
         first += SPLITS ? THREADS : 32) {
        float low = INFINITY, high = -INFINITY;
#pragma unroll 4
        for (int other = 0; other < 32; other++) {
            const float side = fmaf((float)(first + lane), __shfl_sync(~0U, slope, other),
                                    __shfl_sync(~0U, start, other));
            low = fminf(low, side), high = fmaxf(high, side);
        }
        products.sweep(first, min(32, planes.last + 1 - first),
                       {max(__float2int_rd(low), 0), min(__float2int_ru(high), size - 1)},
                       [&](int plane, int quad, float(&weights)[4][4]) {
#pragma unroll
                           for (int i = 0; i < 16; i++)
                               weights[i / 4][i % 4] =
                                   tent(fmaf((float)plane, slopes[i / 4], starts[i / 4]) -
                                        (float)(4 * quad) - (float)(i % 4));
                       });
    }
    if constexpr (SPLITS) {
        products.join_warps();
        if (warp > 0)
            return;
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const int output = 8 * i + lane / 4;
        const float stride_mm = __shfl_sync(~0U, factor, output);
        if (stride_mm > 0)
            products.store(pass, i,
                           element(pass.projections, top + output / wide, 0, left + output % wide),
                           pass.projections.strides[1], stride_mm);
    }
#endif
}

/* A warp has 8 columns of 4 lines, and a block a square. */
template <int PARTS>
__global__ void __launch_bounds__(THREADS, 2) collect(const __grid_constant__ tl_pair_pass pass) {
#if __CUDA_ARCH__ >= 800
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int size = pass.scene.extents[0], lines = pass.scene.extents[1];
    const int2 block = block_in_strips(ceil_div(size, TILE), ceil_div(lines, TILE));
    const int left = block.x * TILE + warp % 2 * 8, top = block.y * TILE + warp / 2 * 4;
    if (left >= size || top >= lines)
        return;
    const float x = (float)(left + lane / 4 - size / 2), y = (float)(top - lines / 2);
    const float4 *courses = (const float4 *)pass.courses;
    Products<PARTS> products(pass, pass.view_count);
    for (int first = 0; first < pass.view_count; first += 32) {
        const int count = min(32, pass.view_count - first);
        const Shadow shadow =
            shadow_of(pass.scene, view_at(pass, first + min(lane, count - 1)),
                      {(float)(left - size / 2) + 3.5F, y + 1.5F, 0}, {3.5F, 1.5F, 0}, 1);
        products.sweep(
            first, count, shadow.columns, [&](int view, int quad, float(&weights)[4][4]) {
                const float4 *four =
                    courses + (view * pass.places + tl_course_index(true, 4 * quad));
#pragma unroll
                for (int place = 0; place < 4; place++) {
                    const float4 course = __ldg(four + 4 * place);
                    const float distance = fmaf(x, course.x, fmaf(y, course.y, course.z));
#pragma unroll
                    for (int line = 0; line < 4; line++)
                        weights[line][place] =
                            tent(line ? fmaf((float)line, course.y, distance) : distance);
                }
            });
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (left + lane / 4 < size && top + i < lines)
            products.store(pass, i, element(pass.volume, 0, top + i, left + lane / 4),
                           pass.volume.strides[0], pass.scene.unit_mm);
#endif
}

using Kernel = void (*)(tl_pair_pass);

/* `kernels` are for chunks of 16, 32 and 64. */
cudaError_t launch(const Kernel (&kernels)[3], int blocks, const tl_pair_pass &pass,
                   const Lines &lines, cudaStream_t stream) {
    const int chunks = ceil_div(pass.scene.extents[2], pass.chunk);
    pack<<<dim3(pass.places / TL_PAIR_BLOCK * ceil_div(lines.count, 8), chunks), dim3(4, 8, 8), 0,
           stream>>>(pass, lines);
    kernels[__builtin_ctz(pass.chunk / 16)]<<<dim3(blocks, chunks), THREADS, 0, stream>>>(pass);
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_tensor_forward(const tl_pair_pass *pass, cudaStream_t stream) {
    const int wide = 32 / pass->sharing_views,
              chunks = ceil_div(pass->scene.extents[2], pass->chunk);
    const int across = ceil_div(pass->scene.columns, wide),
              down = ceil_div(pass->view_count, pass->sharing_views);
    const int blocks = ceil_div(across, 4) * ceil_div(down, 2);
    const Lines lines(*pass, false);
    if (pass->planes >= FEWEST_SPLIT_PLANES && (int64_t)blocks * chunks <= pass->processors)
        return launch({project<1, true>, project<2, true>, project<4, true>}, across * down, *pass,
                      lines, stream);
    return launch({project<1, false>, project<2, false>, project<4, false>}, blocks, *pass, lines,
                  stream);
}

cudaError_t tl_launch_tensor_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    const int blocks =
        ceil_div(pass->scene.extents[0], TILE) * ceil_div(pass->scene.extents[1], TILE);
    return launch({collect<1>, collect<2>, collect<4>}, blocks, *pass, Lines(*pass, true), stream);
}
