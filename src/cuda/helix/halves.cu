/* Helical back-projection from half-precision cells in global memory.
 *
 * Cells are those of cuda/cone/cells.cuh, as [slot][row][column]: an update is one 8-byte load and
 * two half2 products, and the two columns are joined only once for a direction. Two slices share
 * each step of their weights. Rows are not clamped one by one: a slice outside the cone has no
 * weight, and may read a cell of another slot, or one of the zeros round all of them. Instruction
 * issue and the wait for L2 limit it. */
#include "cuda/helix/packing.cuh"
#include "cuda/helix/sweep.cuh"

namespace {

constexpr int TOP = -3;       /* the peak's exponent, so that steps times 2^16 stay within a half */
constexpr float WEIGHT = 256; /* of a full view, which keeps small products from underflowing */

__device__ __forceinline__ int exponent_of_peak(const tl_helix_sweep &sweep) {
    return min(exponent_of(__ldg(sweep.plane.packed.peaks)), 118) - TOP;
}

__device__ __forceinline__ __half2 twice(__half2 pair, int which) {
    return which ? __high2half2(pair) : __low2half2(pair);
}

struct HalfCells {
    static __device__ __forceinline__ void store(const tl_helix_sweep &sweep, int slot, int row,
                                                 int column, float2 own, float2 next) {
        const float scale = power_of_two(-exponent_of_peak(sweep));
        ((uint2 *)sweep.plane.packed.memory)[(slot * sweep.height + row) * sweep.pitch + column] =
            make_uint2(as_halves(scale * own.x, scale * own.y),
                       as_halves(65536 * (scale * next.x - scale * own.x),
                                 65536 * (scale * next.y - scale * own.y)));
    }
};

/* Rows have 16 bits of fraction. They count from the furthest overshoot, so none is negative. */
struct Walk {
    const char *column;
    int top, drop;

    __device__ __forceinline__ void start(const tl_helix_sweep &sweep, const Run &run) {
        const int cell =
            (run.slot * sweep.height - sweep.overshoot) * sweep.pitch + run.column.whole;
        const float row = fminf(run.top, sweep.height - sweep.middle_row);
        column = (const char *)((const uint2 *)sweep.plane.packed.memory + cell);
        top = __float2uint_rn(fmaf(65536, row, 65536 * (sweep.middle_row + sweep.overshoot) + 128));
        drop = __float2int_rn(65536 * fminf(run.drop, (float)sweep.overshoot / DEPTH));
        asm("" : "+l"(column)); /* or each load works it out afresh */
    }
};

struct Group {
    uint2 cells[GROUP];
    __half2 fractions[GROUP / 2];

    __device__ __forceinline__ void load(const Walk &walk, int row_bytes, int first) {
#pragma unroll
        for (int i = 0; i < GROUP; i += 2) {
            const int rows[] = {walk.top + (first + i) * walk.drop,
                                walk.top + (first + i + 1) * walk.drop};
#pragma unroll
            for (int own = 0; own < 2; own++)
                cells[i + own] =
                    __ldg((const uint2 *)(walk.column + (int64_t)(rows[own] >> 16) * row_bytes));
            /* The second byte of each, under a byte of the sign. */
            asm("prmt.b32 %0, %1, %2, 0xb5b1;"
                : "=r"(*(unsigned *)&fractions[i / 2])
                : "r"(rows[0]), "r"(rows[1]));
        }
    }

    __device__ __forceinline__ __half2 sample(int i) const {
        return __hfma2(twice(fractions[i / 2], i % 2), as_half2(cells[i].y), as_half2(cells[i].x));
    }
};

/* The branch also keeps the compiler from mixing a group's loads with their uses, which would wait
 * for L2 several times. */
__device__ __forceinline__ void find_weights(Taper taper, __half2 (&weights)[GROUP / 2]) {
#pragma unroll
    for (__half2 &weight : weights)
        weight = __float2half2_rn(WEIGHT);
    if (taper.is_flat())
        return;
#pragma unroll
    for (int i = 0; i < GROUP / 2; i++) {
        const __half2 rise = __floats2half2_rn(taper.rise(2 * i), taper.rise(2 * i + 1));
        weights[i] = __hmul2_rn(rise * rise, __hfma2(rise, __float2half2_rn(-2 * WEIGHT),
                                                     __float2half2_rn(3 * WEIGHT)));
        asm volatile("" : "+r"(*(unsigned *)&weights[i]));
    }
}

template <int COUNT> struct HalfSums {
    static constexpr int PIXELS = COUNT;
    __half2 samples[PIXELS][DEPTH]; /* of the two columns */
    __half2 weights[DEPTH / 2];     /* of two slices */

    struct View {
        Walk walks[PIXELS];
        int row_bytes;

        __device__ __forceinline__ View(const tl_helix_sweep &sweep, const Run *runs) {
#pragma unroll
            for (int i = 0; i < PIXELS; i++)
                walks[i].start(sweep, runs[i]);
            /* This adds 0. With a uniform factor, an address would take three instructions. */
            row_bytes = sweep.row_bytes + (runs[0].column.whole >> 31);
        }
    };

    static __device__ __forceinline__ float scale_back(const tl_helix_sweep &sweep) {
        return power_of_two(exponent_of_peak(sweep));
    }

    __device__ __forceinline__ void add(const tl_helix_sweep &, const View &view, Taper taper,
                                        int first) {
        Group groups[PIXELS];
        __half2 own[GROUP / 2];
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++)
            groups[pixel].load(view.walks[pixel], view.row_bytes, first);
        find_weights(taper, own);
#pragma unroll
        for (int i = 0; i < GROUP / 2; i++)
            weights[first / 2 + i] += own[i];
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++)
#pragma unroll
            for (int i = 0; i < GROUP; i++)
                samples[pixel][first + i] = __hfma2(
                    groups[pixel].sample(i), twice(own[i / 2], i % 2), samples[pixel][first + i]);
    }

    __device__ __forceinline__ float2 add_means(float2 totals, const tl_sight &sight, int pixel,
                                                int slice) const {
        const float2 weight = __half22float2(
            __hmax2(weights[slice / 2], __float2half2_rn(WEIGHT * TL_HELIX_LEAST_WEIGHT)));
        const __half2 *own = samples[pixel] + slice, left = __lows2half2(own[0], own[1]);
        const float2 sum = __half22float2(__hfma2(__float2half2_rn(split(sight.column).fraction),
                                                  __highs2half2(own[0], own[1]) - left, left));
        return {fmaf(sum.x, tl_reciprocal(weight.x), totals.x),
                fmaf(sum.y, tl_reciprocal(weight.y), totals.y)};
    }
};

cudaError_t launch_halves(const tl_helix_sweep &sweep, tl_view_span paired, cudaStream_t stream) {
    tl_pass all_rows = sweep.plane;
    all_rows.slices = 1;
    all_rows.filtered.strides[0] = all_rows.columns;
    const size_t zeros = (size_t)sweep.row_bytes * tl_helix_zero_rows(&sweep);
    const size_t slots = (size_t)sweep.row_bytes * sweep.height * tl_helix_slots(sweep.pass);
    char *cells = (char *)sweep.plane.packed.memory;
    for (char *start : {cells - zeros, cells + slots})
        if (const cudaError_t failure = cudaMemsetAsync(start, 0, zeros, stream))
            return failure;
    if (const cudaError_t failure = tl_launch_peaks(&all_rows, stream))
        return failure;
    launch_packing<HalfCells>(sweep, stream);
    launch_layers<HalfSums<1>, 3>(sweep, stream, 0, paired.first);
    launch_layers<HalfSums<2>, 2>(sweep, stream, paired.first, paired.end);
    launch_layers<HalfSums<1>, 3>(sweep, stream, max(paired.first, paired.end));
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_helix_halves(const tl_helix_sweep *sweep, cudaStream_t stream) {
    return launch_halves(*sweep, {0, 0}, stream);
}

/* Where voxels fade, the result follows small changes of the weights, so each has its own. */
cudaError_t tl_launch_helix_pairs(const tl_helix_sweep *sweep, cudaStream_t stream) {
    return launch_halves(*sweep, sweep->whole_layers, stream);
}
