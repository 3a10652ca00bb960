/* Helical back-projection in float32: from global memory, where a cell holds two samples of a row
 * and their steps to the next row, and from a texture that interpolates by itself. */
#include "cuda/helix/packing.cuh"
#include "cuda/helix/sweep.cuh"

namespace {

struct Cells {
    static __device__ __forceinline__ float4 *cell(const tl_helix_sweep &sweep, int slot, int row,
                                                   int column) {
        return (float4 *)sweep.plane.packed.memory +
               ((int64_t)slot * sweep.height * sweep.pitch + column) + row * sweep.pitch;
    }
    static __device__ __forceinline__ void store(const tl_helix_sweep &sweep, int slot, int row,
                                                 int column, float2 own, float2 next) {
        *cell(sweep, slot, row, column) = {own.x, own.y, next.x - own.x, next.y - own.y};
    }
    static __device__ __forceinline__ float load(const tl_helix_sweep &sweep, const Run &run,
                                                 float row) {
        const Split at = split(fminf(fmaxf(row + sweep.middle_row, 0), sweep.height - 1));
        const float4 four = __ldg(cell(sweep, run.slot, at.whole, run.column.whole));
        const float left = fmaf(at.fraction, four.z, four.x);
        return fmaf(run.column.fraction, fmaf(at.fraction, four.w, four.y) - left, left);
    }
};

struct Texels {
    static __device__ __forceinline__ void store(const tl_helix_sweep &sweep, int slot, int row,
                                                 int column, float2 own, float2) {
        surf2DLayeredwrite(own.x, sweep.plane.packed.surface, 4 * column, row, slot);
    }
    static __device__ __forceinline__ float load(const tl_helix_sweep &sweep, const Run &run,
                                                 float row) {
        return tex2DLayered<float>(sweep.plane.packed.texture,
                                   run.column.whole + run.column.fraction + 0.5F,
                                   row + (sweep.middle_row + 0.5F), run.slot);
    }
};

template <class Storage> struct FloatSums {
    static constexpr int PIXELS = 1;
    float samples[DEPTH], weights[DEPTH];

    struct View : Run {
        __device__ __forceinline__ View(const tl_helix_sweep &, const Run *runs) : Run(runs[0]) {}
    };

    static __device__ __forceinline__ float scale_back(const tl_helix_sweep &) { return 1; }

    __device__ __forceinline__ void add(const tl_helix_sweep &sweep, const View &view, Taper taper,
                                        int first) {
        float loaded[GROUP];
#pragma unroll
        for (int i = 0; i < GROUP; i++)
            loaded[i] = Storage::load(sweep, view, fmaf(first + i, view.drop, view.top));
#pragma unroll
        for (int i = 0; i < GROUP; i++) {
            const float rise = taper.rise(i), weight = rise * rise * fmaf(-2, rise, 3);
            samples[first + i] = fmaf(weight, loaded[i], samples[first + i]);
            weights[first + i] += weight;
        }
    }

    __device__ __forceinline__ float2 add_means(float2 totals, const tl_sight &, int,
                                                int slice) const {
        const auto add = [&](float total, int i) {
            return fmaf(samples[i], tl_reciprocal(fmaxf(weights[i], TL_HELIX_LEAST_WEIGHT)), total);
        };
        return {add(totals.x, slice), add(totals.y, slice + 1)};
    }
};

} // namespace

cudaError_t tl_launch_helix_floats(const tl_helix_sweep *sweep, cudaStream_t stream) {
    launch_packing<Cells>(*sweep, stream);
    launch_layers<FloatSums<Cells>, 2>(*sweep, stream);
    return cudaGetLastError();
}

cudaError_t tl_launch_helix_texture(const tl_helix_sweep *sweep, cudaStream_t stream) {
    launch_packing<Texels>(*sweep, stream);
    launch_layers<FloatSums<Texels>, 3>(*sweep, stream);
    return cudaGetLastError();
}
