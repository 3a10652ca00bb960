/* The projector pair for parallel and fan beam in float32.
 *
 * Packed lines are [chunk][line][place][slice]. A few neighboring lanes share a ray or a pixel and
 * take 8 slices each, so their loads fill cache lines; with a chunk of 1, a thread has one slice.
 * L1's bandwidth limits it: an update reads 8 bytes. */
#include "cuda/projector/pair.cuh"

namespace {

constexpr int THREADS = 256;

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

/* The slices of one thread: two runs of four, half a chunk apart. */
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

/* A block is lanes x columns x views. */
template <int WIDTH, int AXIS>
__global__ void __launch_bounds__(THREADS, 4) project(const __grid_constant__ tl_pair_pass pass) {
    const int2 block = block_in_strips(ceil_div(pass.scene.columns, blockDim.y),
                                       ceil_div(pass.view_count, blockDim.z));
    const int column = block.x * blockDim.y + threadIdx.y,
              view = block.y * blockDim.z + threadIdx.z;
    const Ray ray = ray_of<AXIS, false>(pass, view, 0, column);
    const tl_walk &walk = ray.walk;
    const Span planes = planes_of_warp(walk.first, walk.end);
    const int chunk = WIDTH == 1 ? 1 : pass.chunk, middle = pass.scene.extents[0] / 2;
    const int line_floats = pass.places * chunk;
    const float *line = Sums<WIDTH>::start(pass, pass.planes) + middle * chunk +
                        (int64_t)(planes.first + middle - pass.first_plane) * line_floats;
    Sums<WIDTH> sums;
    float at = (float)planes.first;
#pragma unroll 4
    for (int plane = planes.first; plane <= planes.last; plane++, at++, line += line_floats) {
        /* Off its walk a ray reads the margin, which keeps the loop free of branches. */
        const bool is_on = plane >= walk.first && plane < walk.end;
        const Split side =
            split(is_on ? fmaf(at, walk.side_slope, walk.side) : (float)(-middle - TL_PAIR_MARGIN));
        sums.add(1 - side.fraction, sums.load(line + side.whole * chunk, chunk));
        sums.add(side.fraction, sums.load(line + side.whole * chunk + chunk, chunk));
    }
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        if (ray.is_led && sums.slice(pass, i) < pass.scene.extents[2])
            put(element(pass.projections, view, sums.slice(pass, i), column),
                ray.stride_mm * sums.of[i], pass.adds);
}

/* Bins whose loads are under way together. */
template <int WIDTH> constexpr int BINS = WIDTH == 1 ? 2 : 1;

/* A thread has 2 x 2 pixels, and a block is lanes x columns x lines of those. With CUTS, some may
 * be behind the source. */
template <int WIDTH, bool CUTS>
__global__ void __launch_bounds__(THREADS) collect(const __grid_constant__ tl_pair_pass pass) {
    const int size = pass.scene.extents[0], chunk = WIDTH == 1 ? 1 : pass.chunk;
    const int2 block =
        block_in_strips(ceil_div(size, 2 * blockDim.y), ceil_div(size, 2 * blockDim.z));
    const int left = 2 * (block.x * blockDim.y + threadIdx.y),
              top = 2 * (block.y * blockDim.z + threadIdx.z);
    if (left >= size || top >= size)
        return;
    const float x = (float)(left - size / 2), y = (float)(top - size / 2);
    const float *values = Sums<WIDTH>::start(pass, pass.view_count);
    const float4 *courses = (const float4 *)pass.courses;
    Sums<WIDTH> sums[4];
    for (int index = 0; index < pass.view_count;
         index++, values += pass.places * chunk, courses += pass.places) {
        const tl_view &view = view_at(pass, index);
        const Span bins =
            shadow_of(pass.scene, view, {x + 0.5F, y + 0.5F, 0}, {0.5F, 0.5F, 0}, 1).columns;
        /* The bin after the last is in the margin, or has no weight. */
#pragma unroll 1
        for (int first = bins.first; first <= bins.last; first += BINS<WIDTH>)
#pragma unroll
            for (int bin = first; bin < first + BINS<WIDTH>; bin++) {
                const float4 course = __ldg(courses + bin);
                const Sums<WIDTH> samples = Sums<WIDTH>::load(values + bin * chunk, chunk);
                const float distance = fmaf(x, course.x, fmaf(y, course.y, course.z));
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    const float own = i % 2 ? distance + course.x : distance;
                    const float ahead = course.y < 0 ? x + (float)(i % 2) - view.source[0]
                                                     : y + (float)(i / 2) - view.source[1];
                    sums[i].add(CUTS && ahead * course.w <= 0 ? 0
                                                              : tent(i / 2 ? own + course.y : own),
                                samples);
                }
            }
    }
#pragma unroll
    for (int i = 0; i < 4 * WIDTH; i++) {
        const int slice = Sums<WIDTH>::slice(pass, i / 4), line = top + i / 2 % 2,
                  column = left + i % 2;
        if (slice < pass.scene.extents[2] && line < size && column < size)
            put(element(pass.volume, slice, line, column),
                pass.scene.voxel_mm * sums[i % 4].of[i / 4], pass.adds);
    }
}

/* Packs, and runs `kernel` on `wide` x `high` rays or squares of pixels. */
cudaError_t launch(void (*kernel)(tl_pair_pass), const tl_pair_pass &pass, const Lines &lines,
                   int wide, int high, cudaStream_t stream) {
    const int chunks = ceil_div(pass.scene.extents[2], pass.chunk);
    pack<<<dim3(ceil_div(pass.places, 8) * ceil_div(lines.count, 8), chunks),
           dim3(8, min(ceil_div(pass.chunk, 4), 4), 8), 0, stream>>>(pass, lines);
    const int lanes = ceil_div(pass.chunk, 8), columns = 8,
              threads = lanes > 1 ? THREADS : THREADS / 2;
    const dim3 block(lanes, columns, threads / lanes / columns);
    kernel<<<dim3(ceil_div(wide, block.y) * ceil_div(high, block.z), chunks), block, 0, stream>>>(
        pass);
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_courses(const tl_pair_pass *pass, cudaStream_t stream) {
    find_courses<<<(unsigned)(((int64_t)pass->view_count * pass->places + THREADS - 1) / THREADS),
                   THREADS, 0, stream>>>(*pass);
    return cudaGetLastError();
}

cudaError_t tl_launch_slices_forward(const tl_pair_pass *pass, cudaStream_t stream) {
    void (*const kernels[2][2])(tl_pair_pass) = {{project<1, 0>, project<1, 1>},
                                                 {project<8, 0>, project<8, 1>}};
    return launch(kernels[pass->chunk > 1][pass->axis], *pass, Lines(*pass, false),
                  pass->scene.columns, pass->view_count, stream);
}

cudaError_t tl_launch_slices_adjoint(const tl_pair_pass *pass, cudaStream_t stream) {
    void (*const kernels[2][2])(tl_pair_pass) = {{collect<1, false>, collect<1, true>},
                                                 {collect<8, false>, collect<8, true>}};
    const int size = ceil_div(pass->scene.extents[0], 2);
    return launch(kernels[pass->chunk > 1][pass->surrounds_source], *pass, Lines(*pass, true), size,
                  size, stream);
}
