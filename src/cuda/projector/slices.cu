/* The projector pair for parallel and fan beam in float32.
 *
 * Packed lines are [chunk][line][place][slice]. A few neighboring lanes share a ray or a pixel and
 * take 8 slices each, so their loads fill cache lines. One thread has all of a chunk of 1 or 4.
 * L1's bandwidth limits it: an update reads 8 bytes. */
#include "cuda/projector/pair.cuh"

namespace {

constexpr int THREADS = 256;
/* The adjoint of a slice up to this area, from at least so many views, is summed in parts. */
constexpr int LARGEST_IN_PARTS = 1536 * 1536, FEWEST_VIEWS_IN_PARTS = 128, PARTS = THREADS / 32;

__global__ void __launch_bounds__(THREADS) find_courses(const __grid_constant__ tl_pair_pass pass) {
    const int64_t index = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    const int view = (int)(index / pass.places), column = (int)(index % pass.places);
    if (view >= pass.view_count)
        return;
    const tl_line line =
        tl_line_of(&view_at(pass, view), pass.columns[min(column, pass.scene.columns - 1)], 0);
    const float dx = line.direction[0], dy = line.direction[1];
    const float lead = tl_leading_axis(&line) == 0 ? dx : dy;
    const float divisor = tl_leading_axis(&line) == 0 ? dx : copysignf(dy, -dx);
    pass.courses[index - column + tl_course_index(pass.is_half, column)] = {
        dy / divisor, -dx / divisor, -line.moment[2] / divisor, sqrtf(dx * dx + dy * dy) / lead};
}

/* The slices of one thread. Eight are two runs of four, half a chunk apart. */
template <int WIDTH> struct Sums {
    float of[WIDTH] = {};

    static __device__ int slice(const tl_pair_pass &pass, int i) {
        return blockIdx.y * pass.chunk + 4 * threadIdx.x + i / 4 * (pass.chunk / 2) + i % 4;
    }
    /* Its first slice of place 0 in line 0. */
    static __device__ const float *start(const tl_pair_pass &pass, int lines) {
        return (const float *)pass.packed + 4 * threadIdx.x +
               ((int64_t)blockIdx.y * lines * pass.places + TL_PAIR_MARGIN) * pass.chunk;
    }
    static __device__ Sums load(const float *values, int chunk) {
        Sums loaded;
        if constexpr (WIDTH == 1) {
            loaded.of[0] = __ldg(values);
        } else if constexpr (WIDTH == 4) {
            const float4 a = __ldg((const float4 *)values);
            loaded = {{a.x, a.y, a.z, a.w}};
        } else {
            const float4 a = __ldg((const float4 *)values),
                         b = __ldg((const float4 *)(values + chunk / 2));
            loaded = {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
        }
        return loaded;
    }
    __device__ void add(float weight, const Sums &values) {
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            of[i] += weight * values.of[i];
    }
};

/* A block has 8 x 8 lines and places, with its first index along the input's memory. */
__global__ void __launch_bounds__(THREADS)
    pack(const __grid_constant__ tl_pair_pass pass, const __grid_constant__ Lines lines) {
    const int across = ceil_div(pass.places, 8);
    const int line = blockIdx.x / across * 8 + (lines.are_across ? threadIdx.x : threadIdx.z);
    const int place = blockIdx.x % across * 8 + (lines.are_across ? threadIdx.z : threadIdx.x);
    if (line >= lines.count || place >= pass.places)
        return;
    float *to = (float *)pass.packed +
                (((int64_t)blockIdx.y * lines.count + line) * pass.places + place) * pass.chunk;
    const auto at = [&](int i) {
        return lines.at(pass, line, place - TL_PAIR_MARGIN, blockIdx.y * pass.chunk + i);
    };
    if (pass.chunk == 1)
        *to = at(0);
    else
        for (int i = 4 * threadIdx.y; i < pass.chunk; i += 4 * blockDim.y)
            *(float4 *)(to + i) = make_float4(at(i), at(i + 1), at(i + 2), at(i + 3));
}

/* From compute capability 10.0 on, a ray's 8 slices spill from the registers of four blocks. */
#if __CUDA_ARCH__ >= 1000
constexpr int PROJECTING_BLOCKS = 3;
#else
constexpr int PROJECTING_BLOCKS = 4;
#endif

/* A block is lanes x columns x views. */
template <int WIDTH, int AXIS>
__global__ void __launch_bounds__(THREADS, PROJECTING_BLOCKS)
    project(const __grid_constant__ tl_pair_pass pass) {
    const int2 block = block_in_strips(ceil_div(pass.scene.columns, blockDim.y),
                                       ceil_div(pass.view_count, blockDim.z));
    const int column = block.x * blockDim.y + threadIdx.y,
              view = block.y * blockDim.z + threadIdx.z;
    const Ray ray = ray_of<AXIS, false>(pass, view, 0, column);
    const tl_walk &walk = ray.walk;
    const Span planes = planes_of_warp(walk.first, walk.end);
    const int chunk = WIDTH < 8 ? WIDTH : pass.chunk, middle = pass.scene.extents[1 - AXIS] / 2;
    const float *lines = Sums<WIDTH>::start(pass, pass.planes) - TL_PAIR_MARGIN * chunk;
    asm("" : "+l"(lines)); /* an address is then one instruction */
    const unsigned line_floats = pass.places * chunk;
    unsigned line = (TL_PAIR_MARGIN + middle) * chunk +
                    (planes.first + pass.scene.extents[AXIS] / 2 - pass.first_plane) * line_floats;
    const float halfway = 0.5F * (float)(walk.first + walk.end - 1);
    const float reach = 0.5F * (float)(walk.end - walk.first);
    Sums<WIDTH> sums;
    float at = (float)planes.first;
#pragma unroll 4
    for (int plane = planes.first; plane <= planes.last; plane++, at++, line += line_floats) {
        /* Off its walk a ray reads the margin, which keeps the loop free of branches. */
        const bool is_on = fabsf(at - halfway) < reach;
        const Split side =
            split(is_on ? fmaf(at, walk.side_slope, walk.side) : (float)(-middle - TL_PAIR_MARGIN));
        const float *before = lines + (line + side.whole * chunk);
        sums.add(1 - side.fraction, sums.load(before, chunk));
        sums.add(side.fraction, sums.load(before + chunk, chunk));
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        if (ray.is_led && sums.slice(pass, i) < pass.scene.extents[2])
            put(element(pass.projections, view, sums.slice(pass, i), column),
                ray.stride_mm * sums.of[i], pass.adds);
}

__host__ __device__ inline int parts_of(const tl_pair_pass &pass) {
    return (int64_t)pass.scene.extents[0] * pass.scene.extents[1] <= LARGEST_IN_PARTS &&
                   pass.view_count >= FEWEST_VIEWS_IN_PARTS
               ? PARTS
               : 1;
}

/* Bins whose loads are under way together. */
template <int WIDTH> constexpr int BINS = WIDTH < 8 ? 2 : 1;

/* Pixels along the side of a thread's square, which share the search for their bins. */
template <int WIDTH> constexpr int SIDE = WIDTH == 1 ? 4 : 2;

/* Adds the views `part`, `part` + `parts` and so on to a square of pixels. With CUTS, some may be
 * behind the source. A pixel gets the same bits in a square of either size. */
template <int WIDTH, bool CUTS, int PIXELS>
__device__ __forceinline__ void add_views(const tl_pair_pass &pass, float x, float y, int part,
                                          int parts, Sums<WIDTH> (&sums)[PIXELS]) {
    constexpr int side = SIDE<WIDTH>;
    constexpr float HALF = 0.5F * (side - 1);
    const int chunk = WIDTH < 8 ? WIDTH : pass.chunk;
    const float *values = Sums<WIDTH>::start(pass, pass.view_count) + part * pass.places * chunk;
    const float4 *courses = (const float4 *)pass.courses + part * pass.places;
    for (int index = part; index < pass.view_count;
         index += parts, values += parts * pass.places * chunk, courses += parts * pass.places) {
        const tl_view &view = view_at(pass, index);
        const Span bins =
            shadow_of(pass.scene, view, {x + HALF, y + HALF, 0}, {HALF, HALF, 0}, 1).columns;
        /* The bin after the last is in the margin, or has no weight. */
#pragma unroll 1
        for (int first = bins.first; first <= bins.last; first += BINS<WIDTH>)
#pragma unroll
            for (int bin = first; bin < first + BINS<WIDTH>; bin++) {
                const float4 course = __ldg(courses + bin);
                const Sums<WIDTH> samples = Sums<WIDTH>::load(values + bin * chunk, chunk);
#pragma unroll
                for (int i = 0; i < PIXELS; i++) {
                    const float own_x = x + (float)(i % side), own_y = y + (float)(i / side);
                    const float distance = fmaf(own_x, course.x, fmaf(own_y, course.y, course.z));
                    const float ahead =
                        course.y < 0 ? own_x - view.source[0] : own_y - view.source[1];
                    sums[i].add(CUTS && ahead * course.w <= 0 ? 0 : tent(distance), samples);
                }
            }
    }
}

/* Blocks on a multiprocessor. Only compute capability 9.0 keeps more than two from spilling. */
#if __CUDA_ARCH__ == 900
template <int WIDTH, bool CUTS> constexpr int COLLECTING_BLOCKS = WIDTH < 8 && !CUTS ? 4 : 3;
#else
template <int WIDTH, bool CUTS> constexpr int COLLECTING_BLOCKS = 2;
#endif

/* A thread has a square of pixels, and a block is lanes x columns x lines of those. A few small
 * slices would leave the GPU short of threads, so with SPLITS the warps of a block have the same
 * 8 x 4 squares, and each takes one part of the views. Otherwise a thread takes the parts in turn.
 * Either way they are added in the same order, so the number of slices changes no bit. */
template <int WIDTH, bool CUTS, bool SPLITS>
__global__ void __launch_bounds__(THREADS, (COLLECTING_BLOCKS<WIDTH, CUTS>))
    collect(const __grid_constant__ tl_pair_pass pass) {
    constexpr int side = SIDE<WIDTH>, PIXELS = side * side;
    __shared__ float shares[PIXELS * WIDTH][THREADS]; /* the parts, or the totals so far */
    const int size = pass.scene.extents[0], lines = pass.scene.extents[1],
              high = SPLITS ? 4 : blockDim.z;
    const int warp = SPLITS ? __shfl_sync(~0U, threadIdx.z / 4, 0) : 0,
              parts = SPLITS ? PARTS : parts_of(pass);
    const int2 block =
        block_in_strips(ceil_div(size, side * blockDim.y), ceil_div(lines, side * high));
    const int left = side * (block.x * blockDim.y + threadIdx.y),
              top = side * (block.y * high + threadIdx.z - 4 * warp);
    const float x = (float)(left - size / 2), y = (float)(top - lines / 2), mm = pass.scene.unit_mm;
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    /* The voxel of sum i, or NULL. */
    const auto voxel_of = [&](int i) -> float * {
        const int slice = Sums<WIDTH>::slice(pass, i / PIXELS), line = top + i / side % side,
                  column = left + i % side;
        return slice < pass.scene.extents[2] && line < lines && column < size
                   ? element(pass.volume, slice, line, column)
                   : nullptr;
    };
    const auto old_value = [&](int i) { return pass.adds && voxel_of(i) ? *voxel_of(i) : 0; };
#pragma unroll 4
    for (int i = 0; !SPLITS && i < PIXELS * WIDTH; i++)
        shares[i][thread] = old_value(i);
#pragma unroll 1
    for (int part = warp; part < (SPLITS ? warp + 1 : parts); part++) {
        Sums<WIDTH> sums[PIXELS];
        if (left < size && top < lines)
            add_views<WIDTH, CUTS>(pass, x, y, part, parts, sums);
#pragma unroll
        for (int i = 0; i < PIXELS * WIDTH; i++) {
            const float sum = sums[i % PIXELS].of[i / PIXELS];
            shares[i][thread] = SPLITS ? sum : fmaf(mm, sum, shares[i][thread]);
        }
    }
    if (SPLITS)
        __syncthreads();
#pragma unroll 4
    for (int i = warp; i < PIXELS * WIDTH; i += SPLITS ? PARTS : 1) {
        float total = SPLITS ? old_value(i) : shares[i][thread];
        for (int part = 0; SPLITS && part < PARTS; part++)
            total = fmaf(mm, shares[i][32 * part + thread % 32], total);
        if (float *voxel = voxel_of(i))
            *voxel = total;
    }
}

/* Packs, and runs `kernel` on `wide` x `high` rays or squares of pixels. */
cudaError_t launch(void (*kernel)(tl_pair_pass), const tl_pair_pass &pass, const Lines &lines,
                   int wide, int high, bool splits, cudaStream_t stream) {
    const int chunks = ceil_div(pass.scene.extents[2], pass.chunk);
    pack<<<dim3(ceil_div(pass.places, 8) * ceil_div(lines.count, 8), chunks),
           dim3(8, min(ceil_div(pass.chunk, 4), 4), 8), 0, stream>>>(pass, lines);
    const int lanes = ceil_div(pass.chunk, 8), columns = 8,
              threads = lanes > 1 || splits ? THREADS : THREADS / 2;
    const dim3 block(lanes, columns, threads / lanes / columns);
    kernel<<<dim3(ceil_div(wide, block.y) * ceil_div(high, splits ? 4 : block.z), chunks), block, 0,
             stream>>>(pass);
    return cudaGetLastError();
}

using Kernel = void (*)(tl_pair_pass);

template <int WIDTH> Kernel collector(bool cuts, bool splits) {
    const Kernel kernels[2][2] = {{collect<WIDTH, false, false>, collect<WIDTH, false, true>},
                                  {collect<WIDTH, true, false>, collect<WIDTH, true, true>}};
    return kernels[cuts][splits];
}

} // namespace

cudaError_t tl_launch_courses(const tl_pair_pass *pass, cudaStream_t stream) {
    find_courses<<<(unsigned)(((int64_t)pass->view_count * pass->places + THREADS - 1) / THREADS),
                   THREADS, 0, stream>>>(*pass);
    return cudaGetLastError();
}

cudaError_t tl_launch_slices_forward(const tl_pair_pass *pass, cudaStream_t stream) {
    const Kernel kernels[3][2] = {{project<1, 0>, project<1, 1>},
                                  {project<4, 0>, project<4, 1>},
                                  {project<8, 0>, project<8, 1>}};
    return launch(kernels[min(pass->chunk / 4, 2)][pass->axis], *pass, Lines(*pass, false),
                  pass->scene.columns, pass->view_count, false, stream);
}

cudaError_t tl_launch_slices_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    const int *extents = pass->scene.extents, side = pass->chunk == 1 ? SIDE<1> : SIDE<4>;
    const bool splits = pass->chunk <= 8 && parts_of(*pass) > 1;
    const auto pick = pass->chunk == 1   ? collector<1>
                      : pass->chunk == 4 ? collector<4>
                                         : collector<8>;
    return launch(pick(pass->surrounds_source, splits), *pass, Lines(*pass, true),
                  ceil_div(extents[0], side), ceil_div(extents[1], side), splits, stream);
}
