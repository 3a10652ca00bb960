/* Cone-beam back-projection onto a grid that is about one voxel thick, along any axis.
 *
 * The other kernels work on blocks of voxels, most of which such a grid lacks, and first pack all
 * the samples, each of which it uses only a few times. Here a thread has one voxel, and takes its
 * four samples straight from the filtered rows. A warp is a patch of 8 x 4 voxels in the grid's
 * plane, so its loads touch few lines of L1. Those lines and instruction issue limit it. */
#include "cuda/cone/cone.cuh"

namespace {

constexpr int THREADS = TL_BLOCK_SIDE * TL_BLOCK_SIDE;

/* The plane's first axis is a line of a single slice, or else all the pixels of a slice. */
__host__ __device__ int2 plane_of(const tl_pass &pass) {
    return pass.slices == 1 ? make_int2(pass.size, pass.lines)
                            : make_int2(pass.size * pass.lines, pass.slices);
}

/* Both taps lie from `first` to `last`, unless those are one. Beyond them the weights fall to 0. */
__device__ __forceinline__ Taps taps_within(float place, int first, int last) {
    const float nearest = fmaxf(fminf(place, last - 1), first);
    const Split parts = split(nearest);
    const float past = place - nearest + parts.fraction;
    return {parts.whole, __saturatef(1 - fabsf(past)), __saturatef(1 - fabsf(past - 1))};
}

/* A dense pass has views of two contiguous rows or more, whose samples an int can count. */
template <tl_ray_model MODEL, bool IS_DENSE>
__global__ void __launch_bounds__(THREADS)
    gather_thin(const __grid_constant__ tl_cone_pass pass,
                const __grid_constant__ tl_cone_views views) {
    const tl_pass &plane = pass.plane;
    const int thread = threadIdx.x;
    const int across = blockIdx.x * TL_BLOCK_SIDE + (thread & 7) + (thread >> 2 & 8);
    const int down = blockIdx.y * TL_BLOCK_SIDE + (thread >> 3 & 3) + (thread >> 4 & 12);
    if (across >= plane_of(plane).x || down >= plane_of(plane).y)
        return;
    const int slice = plane.slices == 1 ? 0 : down;
    const int2 pixel =
        make_int2(across % plane.size, plane.slices == 1 ? down : across / plane.size);
    const float x = x_of(plane, pixel.x), y = y_of(plane, pixel.y), z = pass.first_slice + slice;
    float sum = 0;
    const int64_t *strides = plane.filtered.strides;
    const int last_column = plane.columns - 1 - plane.rays.center_column;
    const int last_row = pass.top_row + pass.rows - 1;
#pragma unroll 4
    for (int slot = 0; slot < plane.views; slot++) {
        const tl_cone_view view = views.of[slot];
        const tl_hit hit = tl_project(MODEL, &plane.rays, view.direction, x, y);
        const float seen = fmaf(fmaf(z, view.drop, view.top), hit.nearness, pass.row_fraction);
        const Taps columns = taps_within(hit.column, -plane.rays.center_column, last_column);
        const Taps rows = taps_within(seen, pass.top_row, last_row);
        const int row = rows.bin - pass.top_row, column = columns.bin + plane.rays.center_column;
        const float *samples =
            (const float *)plane.filtered.data +
            (pass.parts == 4 ? slot / 4 * strides[0] + slot % 4 * pass.part_stride
                             : slot * strides[0]);
        const auto at = [&](int lower, int next) {
            return IS_DENSE ? __ldg(samples + ((row + lower) * (int)strides[1] + column) + next)
                            : sample_of(pass, slot, row + lower, column + next);
        };
        const float upper = fmaf(columns.left, at(0, 0), columns.right * at(0, 1));
        const float lower = fmaf(columns.left, at(1, 0), columns.right * at(1, 1));
        sum = fmaf(hit.weight, fmaf(rows.left, upper, rows.right * lower), sum);
    }
    store_column<1>(plane, pixel, slice, &sum);
}

} // namespace

cudaError_t tl_launch_cone_thin(const tl_cone_pass *pass, const tl_cone_views *views,
                                const tl_device *, cudaStream_t stream) {
    const int64_t *strides = pass->plane.filtered.strides;
    const bool is_dense = pass->rows > 1 && pass->plane.columns > 1 && strides[2] == 1 &&
                          llabs(strides[1]) * pass->rows < INT32_MAX / 2;
    const ConeKernel kernel = for_cone<true>(pass->plane.model, [=](auto model) -> ConeKernel {
        return is_dense ? gather_thin<model(), true> : gather_thin<model(), false>;
    });
    const int2 extents = plane_of(pass->plane);
    kernel<<<dim3(ceil_div(extents.x, TL_BLOCK_SIDE), ceil_div(extents.y, TL_BLOCK_SIDE)), THREADS,
             0, stream>>>(*pass, *views);
    return cudaGetLastError();
}
