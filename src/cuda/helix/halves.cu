/* Helical back-projection from half-precision cells in global memory.
 *
 * Cells are those of cuda/cone/cells.cuh, as [slot][row][column]: an update is one 8-byte load and
 * two half2 products, and the two columns are joined only once for a direction. Two slices share
 * each step of their weights. Loads are not clamped: a slice outside the cone has no weight, and
 * may read a cell of another slot, or one of the zeros round all of them. */
#include "cuda/helix/sweep.cuh"
#include <stdlib.h>

namespace {

constexpr int TOP = -3;       /* the peak's exponent, so that steps times 2^16 stay within a half */
constexpr float WEIGHT = 256; /* of a full view, which keeps small products from underflowing */

__device__ __forceinline__ int exponent_of_peak(const tl_helix_sweep &sweep) {
    return min(exponent_of(__ldg(sweep.plane.packed.peaks)), 118) - TOP;
}

__device__ __forceinline__ __half2 as_half2(unsigned bits) {
    return *(const __half2 *)&bits;
}

__device__ __forceinline__ __half2 twice(__half2 pair, int which) {
    return which ? __high2half2(pair) : __low2half2(pair);
}

template <int SLICES, int LINES, int PF> struct HalfSums {
    static constexpr int DEPTH = SLICES, PIXELS = LINES;
    __half2 samples[PIXELS][DEPTH]; /* of the two columns */
    __half2 weights[DEPTH / 2];     /* of two slices */

    /* Rows count from the furthest overshoot, and so are never negative. They have 16 bits of fraction. */
    struct View {
        const char *columns[PIXELS];
        int tops[PIXELS], drops[PIXELS];
        int row_bytes;

        __device__ __forceinline__ View(const tl_helix_sweep &sweep, const Run *runs) {
#pragma unroll
            for (int i = 0; i < PIXELS; i++) {
                const int cell = (runs[i].slot * sweep.height - sweep.overshoot) * sweep.pitch + runs[i].column.whole;
                const float top = runs[i].top + (sweep.middle_row + sweep.overshoot);
                columns[i] = (const char *)((const uint2 *)sweep.plane.packed.memory + cell);
                tops[i] = __float2uint_rn(fmaf(65536, fminf(top, sweep.height + sweep.overshoot), 128));
                drops[i] = __float2int_rn(65536 * runs[i].drop);
                asm("" : "+l"(columns[i])); /* or each load works it out afresh */
            }
            /* That adds 0. With a uniform factor, an address would take three instructions. */
            row_bytes = sweep.row_bytes + (runs[0].column.whole >> 31);
        }
    };

    static __device__ __forceinline__ void store(const tl_helix_sweep &sweep, int slot, int row,
                                                 int column, float2 own, float2 next) {
        const float scale = power_of_two(-exponent_of_peak(sweep));
        ((uint2 *)sweep.plane.packed
             .memory)[((int64_t)slot * sweep.height + row) * sweep.pitch + column] =
            make_uint2(as_halves(scale * own.x, scale * own.y),
                       as_halves(65536 * (scale * next.x - scale * own.x),
                                 65536 * (scale * next.y - scale * own.y)));
    }

    static __device__ __forceinline__ float scale_back(const tl_helix_sweep &sweep) {
        return power_of_two(exponent_of_peak(sweep));
    }

    struct Loaded {
        uint2 cells[GROUP];
        __half2 fractions[GROUP / 2];
    };

    static __device__ __forceinline__ Loaded load(const View &view, int pixel, int first) {
        Loaded made;
#pragma unroll
        for (int i = 0; i < GROUP; i += 2) {
            const int rows[] = {view.tops[pixel] + (first + i) * view.drops[pixel],
                                view.tops[pixel] + (first + i + 1) * view.drops[pixel]};
#pragma unroll
            for (int own = 0; own < 2; own++)
                made.cells[i + own] = __ldg((const uint2 *)(view.columns[pixel] +
                                                            (int64_t)(rows[own] >> 16) * view.row_bytes));
            /* The second bytes, each under a byte of the sign. */
            asm("prmt.b32 %0, %1, %2, 0xb5b1;"
                : "=r"(*(unsigned *)&made.fractions[i / 2])
                : "r"(rows[0]), "r"(rows[1]));
        }
        return made;
    }

    __device__ __forceinline__ void add(const tl_helix_sweep &sweep, const View &view, Taper taper,
                                        int first) {
        Loaded loaded = load(view, 0, first);
        if (PF) {
            const int lane = threadIdx.x, own = (lane & 1) + (lane >> 1 & 2) + (lane >> 2 & 4) ^ (lane & 2 ? 5 : 0);
            const char *ahead = view.columns[0] + (int64_t)(((view.tops[0] + (first + own) * view.drops[0]) >> 16) + sweep.height) * view.row_bytes;
            __shared__ int dump[32];
            if (PF == 1)
                asm volatile("prefetch.global.L1 [%0];" ::"l"(ahead));
            else
                asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(dump + lane % 32)), "l"(ahead));
        }
        __half2 own[GROUP / 2];
#pragma unroll
        for (__half2 &weight : own)
            weight = __float2half2_rn(WEIGHT);
        if (!taper.is_flat()) {
#pragma unroll
            for (int i = 0; i < GROUP; i += 2) {
                const __half2 rise = __floats2half2_rn(taper.rise(i), taper.rise(i + 1));
                own[i / 2] = __hmul2_rn(rise * rise, __hfma2(rise, __float2half2_rn(-2 * WEIGHT),
                                                             __float2half2_rn(3 * WEIGHT)));
                asm volatile("" : "+r"(*(unsigned *)&own[i / 2])); /* keeps the branch */
            }
        }
#pragma unroll
        for (int i = 0; i < GROUP / 2; i++)
            weights[first / 2 + i] += own[i];
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            if (pixel)
                loaded = load(view, pixel, first);
#pragma unroll
            for (int i = 0; i < GROUP; i++) {
                const __half2 sample = __hfma2(twice(loaded.fractions[i / 2], i % 2),
                                               as_half2(loaded.cells[i].y), as_half2(loaded.cells[i].x));
                samples[pixel][first + i] = __hfma2(sample, twice(own[i / 2], i % 2), samples[pixel][first + i]);
            }
        }
    }

    __device__ __forceinline__ float2 add_means(float2 totals, const tl_sight &sight, int pixel, int slice) const {
        const float2 weight = __half22float2(
            __hmax2(weights[slice / 2], __float2half2_rn(WEIGHT * TL_HELIX_LEAST_WEIGHT)));
        const __half2 *own = samples[pixel] + slice, left = __lows2half2(own[0], own[1]);
        const float2 sum = __half22float2(__hfma2(__float2half2_rn(split(sight.column).fraction),
                                                  __highs2half2(own[0], own[1]) - left, left));
        return {fmaf(sum.x, tl_reciprocal(weight.x), totals.x), fmaf(sum.y, tl_reciprocal(weight.y), totals.y)};
    }
};

} // namespace

cudaError_t tl_launch_helix_halves(const tl_helix_sweep *sweep, cudaStream_t stream) {
    tl_pass all_rows = sweep->plane;
    all_rows.slices = 1;
    all_rows.filtered.strides[0] = all_rows.columns;
    const size_t row_bytes = sweep->row_bytes;
    const size_t zeros = row_bytes * tl_helix_zero_rows(sweep);
    char *cells = (char *)sweep->plane.packed.memory;
    for (char *start :
         {cells - zeros, cells + row_bytes * sweep->height * tl_helix_slots(sweep->pass)})
        if (const cudaError_t failure = cudaMemsetAsync(start, 0, zeros, stream))
            return failure;
    if (const cudaError_t failure = tl_launch_peaks(&all_rows, stream))
        return failure;
    const int v = getenv("HV") ? atoi(getenv("HV")) : 0;
    const tl_helix_sweep &s = *sweep;
    switch (v % 10) {
    case 2: return launch_columns<HalfSums<16, 1, 2>, 3>(s, stream);
    case 3: return launch_columns<HalfSums<16, 2, 0>, 2>(s, stream);
    case 4: return launch_columns<HalfSums<16, 2, 1>, 2>(s, stream);
    case 5: return launch_columns<HalfSums<16, 2, 2>, 2>(s, stream);
    case 8: return launch_columns<HalfSums<32, 1, 0>, 2>(s, stream);
    }
    return launch_columns<HalfSums<16, 1, 0>, 3>(s, stream);
}
