/* OCT in one kernel: device memory sees only the raw samples and the images.
 *
 * A crew of LENGTH / 32 threads owns an A-scan. It stages the samples in shared memory, and each
 * thread resamples 32 of them into its registers and transforms those. One exchange through shared
 * memory leaves a second FFT in registers, of which only the first half is needed. A crew of two or
 * four warps shares that one out by folding it first, a warp for each residue of the bin.
 * Images whose A-scans are neighbors in memory pass through shared memory once more, so that their
 * stores are coalesced. The bandwidth of L1 and shared memory limits it. */
#include "cuda/fft.cuh"
#include "cuda/oct.cuh"

namespace {

constexpr int THREADS = 256, GUARD = 4, PICTURE_ROUNDS = 4;

template <int LENGTH> struct Shape {
    static constexpr int CREW = LENGTH / 32, WARPS = (CREW + 31) / 32, SCANS = THREADS / CREW;
    static constexpr int PITCH =
        CREW + 2; /* of the exchange: 16-byte reads of 8 rows meet no conflict */
    static constexpr int BUFFER = 32 * PITCH + (CREW == 16 ? 8 : 0);
    static constexpr int PICTURE_PITCH = PICTURE_ROUNDS * SCANS + 4;
    static constexpr int BYTES = SCANS * BUFFER * sizeof(float2),
                         PICTURE_BYTES = LENGTH / 2 * PICTURE_PITCH;

    unsigned thread;
    int bscan;

    /* Opaque to the compiler, which would otherwise keep all that follows from it in registers. */
    static __device__ Shape afresh() {
        Shape me;
        asm volatile("mov.u32 %0, %%tid.x; mov.u32 %1, %%ctaid.y;"
                     : "=r"(me.thread), "=r"(me.bscan));
        __builtin_assume(me.thread < THREADS);
        return me;
    }
    __device__ int member() const { return thread % CREW; }
    __device__ int crew() const { return thread / CREW; }
    __device__ void sync() const {
        if (CREW <= 32)
            __syncwarp();
        else
            asm volatile("bar.sync %0, %1;" ::"r"(1 + crew()), "n"(CREW < 32 ? 32 : CREW)
                         : "memory");
    }
    /* A thread's result i is bin member() + offset(i). */
    static __device__ constexpr int offset(int i) {
        return CREW == 16 ? i / 8 * 16 + i % 8 * 32 : i * CREW;
    }
};

/* [16][CREW] pairs for bins 2 k and 2 k + 1 of the first FFT; then [WARPS][32] for the folding. */
__global__ void find_twiddles(int length, float2 *twiddles) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, crew = length / 32, late = i - length;
    const double turns = i < length ? (double)(i / 2 % crew * (i / 2 / crew * 2 + i % 2)) / length
                                    : (double)(late / 32 * (late % 32)) / crew;
    twiddles[i] = make_float2((float)cospi(2 * turns), (float)-sinpi(2 * turns));
}

template <class S, bool IS_FULL>
__device__ __forceinline__ void stage_by_fours(S me, const tl_oct_pass &pass, int64_t start,
                                               const float *spectrum, float *line) {
    const int member = me.member(), last = pass.samples / 4 - 1;
    const auto place = [&](auto *fours, int i) {
        return IS_FULL ? fours + member + i * S::CREW : fours + min(member + i * S::CREW, last);
    };
    const auto load = [&](auto *samples, auto &fours) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            fours[i] = __ldcs(place((decltype(&fours[0]))(samples + start), i));
        /* The crew that will have this place on the GPU then finds its samples in L2. */
        const int piece = member * 128 / sizeof *samples;
        if (pass.prefetch_step && start <= pass.prefetch_limit && piece < pass.samples)
            asm volatile(
                "prefetch.global.L2 [%0];" ::"l"(samples + start + pass.prefetch_step + piece));
    };
    float4 values[8];
    if (pass.encoding.type == TL_F32) {
        load((float *)pass.task.spectra.data, values);
    } else {
        uint2 bits[8];
        load((short *)pass.task.spectra.data, bits);
        if (pass.encoding.type == TL_U16 && !pass.encoding.bit_shift) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                values[i] = as_floats(bits[i]);
        } else {
#pragma unroll
            for (int i = 0; i < 8; i++)
                values[i] = unpack_four(pass, bits[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const float4 less = __ldg(place((const float4 *)spectrum, i));
        float4 &four = values[i];
        four = make_float4(four.x - less.x, four.y - less.y, four.z - less.z, four.w - less.w);
        if (!IS_FULL && member + i * S::CREW > last)
            four.x = four.y = four.z = four.w;
        ((float4 *)line)[member + i * S::CREW] = four;
    }
    const float end = member ? values[7].w : values[0].x;
    if (member == 0 || member == S::CREW - 1)
        ((float4 *)line)[member ? 8 * S::CREW : -1] = make_float4(end, end, end, end);
}

/* Leaves the samples less their background in `line`, between guards that repeat the ends. */
template <class S>
__device__ __forceinline__ void stage(S me, const tl_oct_pass &pass, int ascan, float *line) {
    const int64_t start = line_start(pass, me.bscan, ascan);
    const float *spectrum = pass.spectrum + me.bscan * pass.spectrum_step;
    if (pass.reads_by_fours && pass.samples == 32 * S::CREW)
        stage_by_fours<S, true>(me, pass, start, spectrum, line);
    else if (pass.reads_by_fours)
        stage_by_fours<S, false>(me, pass, start, spectrum, line);
    else
        for (int i = me.member() - GUARD; i < pass.samples + GUARD; i += S::CREW) {
            const int sample = min(max(i, 0), pass.samples - 1);
            line[i] = sample_of(pass, start, sample) - spectrum[sample];
        }
}

/* Each warp sums the whole line for itself. */
template <class S>
__device__ __forceinline__ float mean_of(S me, const tl_oct_pass &pass, const float *line) {
    constexpr int LANES = S::CREW < 32 ? S::CREW : 32;
    float sum = 0;
    for (int i = me.thread % LANES; i < pass.samples; i += LANES)
        sum += line[i] - line[0];
    for (int other = LANES / 2; other; other /= 2)
        sum += __shfl_xor_sync(~0U, sum, other);
    return line[0] + sum / pass.samples;
}

template <class S>
__device__ __forceinline__ void transform(S me, const tl_oct_pass &pass, const float4 *twiddles,
                                          float2 *buffer, float2 (&bins)[16]) {
    const float *line = (const float *)buffer + GUARD;
    int member = me.member();
    asm("" : "+r"(member)); /* known to be small, it would be joined to each offset by an OR */
    float even[32];
    with_interpolation(pass, [&](auto kind) {
#pragma unroll
        for (int i = 0; i < 32; i++)
            even[i] =
                resampled<kind.value>(pass, member, i * S::CREW, [&](int at) { return line[at]; });
    });
    if (pass.background == TL_BACKGROUND_LINE) { /* the weights add up to 1, so it may come after */
        const float mean = mean_of(me, pass, line);
#pragma unroll
        for (float &value : even)
            value -= mean;
    }
    float2 values[32];
#pragma unroll
    for (int i = 0; i < 32; i++) {
        const float2 factor =
            __ldg((const float2 *)pass.task.tables.factors + member + i * S::CREW);
        values[scrambled<32>(i)] = make_float2(even[i] * factor.x, even[i] * factor.y);
    }
    fft<32>(values);
    me.sync();
    /* The later half of the twiddles are products: arithmetic has more to spare than L1. */
    const float2 halfway = __ldg((const float2 *)(twiddles + member + 8 * S::CREW));
#pragma unroll
    for (int k = 0; k < 16; k++) {
        const float4 pair = __ldg(twiddles + member + k / 2 * S::CREW);
        const float2 twiddle = k % 2 ? make_float2(pair.z, pair.w) : make_float2(pair.x, pair.y);
        buffer[k * S::PITCH + me.member()] = k ? times(values[k], twiddle) : values[0];
        buffer[(k + 16) * S::PITCH + me.member()] =
            times(values[k + 16], k ? times(twiddle, halfway) : halfway);
    }
    me.sync();

    const float4 *row = (const float4 *)(buffer + me.member() % 32 * S::PITCH);
    const int residue = me.member() / 32;
    const float sign = residue % 2 ? -1 : 1;
    const float2 quarter = make_float2(residue % 2 ? 0 : 1 - residue,
                                       residue % 2 ? residue - 2 : 0); /* (-i)^residue */
    const auto fold = [&](int i) {
        const float4 near = row[i], far = row[i + S::CREW / 4];
        return make_float4(near.x + sign * far.x, near.y + sign * far.y, near.z + sign * far.z,
                           near.w + sign * far.w);
    };
#pragma unroll
    for (int i = 0; i < 16; i++) {
        const float4 two =
            S::WARPS > 1 ? fold(i) : row[S::CREW == 16 ? i % 8 + i / 8 * 8 * S::PITCH : i];
        float2 a = make_float2(two.x, two.y), b = make_float2(two.z, two.w);
        if (S::WARPS == 4) {
            const float4 odd = fold(i + 16);
            a = make_float2(a.x + quarter.x * odd.x - quarter.y * odd.y,
                            a.y + quarter.x * odd.y + quarter.y * odd.x);
            b = make_float2(b.x + quarter.x * odd.z - quarter.y * odd.w,
                            b.y + quarter.x * odd.w + quarter.y * odd.z);
        }
        if (S::WARPS > 1) {
            const float4 pair = __ldg(twiddles + 16 * S::CREW + 16 * residue + i);
            a = times(a, make_float2(pair.x, pair.y)), b = times(b, make_float2(pair.z, pair.w));
        }
        values[S::CREW == 16 ? i / 8 * 16 + scrambled<16>(2 * i % 16) : scrambled<32>(2 * i)] = a;
        values[S::CREW == 16 ? i / 8 * 16 + scrambled<16>(2 * i % 16 + 1)
                             : scrambled<32>(2 * i + 1)] = b;
    }
    if (S::CREW == 16)
        fft<16>(values), fft<16>(values + 16);
    else
        fft<32>(values);
#pragma unroll
    for (int i = 0; i < 16; i++)
        bins[i] = values[S::CREW == 16 ? i / 8 * 16 + i % 8 : i];
}

/* Writes `pixel_of(i)` for each of a thread's bins that is kept; `step` is the stride of the depth.
 */
template <class S, class Pixel, class PixelOf>
__device__ __forceinline__ void write_bins(S me, const tl_oct_pass &pass, Pixel *column,
                                           int64_t step, PixelOf pixel_of) {
    const int depth = me.member() - pass.first_depth;
    const auto write = [&](auto stride) {
        Pixel *first = column + depth * stride;
#pragma unroll
        for (int i = 0; i < 16; i++) {
            const Pixel pixel = pixel_of(i);
            if ((unsigned)(depth + S::offset(i)) < (unsigned)pass.depths)
                first[S::offset(i) * stride] = pixel;
        }
    };
    if (step == 1)
        write(1);
    else
        write(step);
}

/* Passes the crews' bins through their buffers, to threads that run along the A-scans. */
template <class S>
__device__ __forceinline__ void write_across(S me, const tl_oct_pass &pass, float2 *buffers,
                                             const float2 (&bins)[16], int bscan, int first_ascan) {
    const tl_oct_sink &sink = pass.task.sink;
    constexpr int SKEW =
        (S::CREW == 16 ? 9 : 16 / S::SCANS); /* spreads the buffers over the banks */
    me.sync();
    write_bins(me, pass, buffers + me.crew() * (S::BUFFER + SKEW), 1,
               [&](int i) { return bins[i]; });
    __syncthreads();
    const int crew = me.thread % S::SCANS, ascan = first_ascan + crew;
    for (int depth = me.thread / S::SCANS; depth < pass.depths && ascan < pass.ascans;
         depth += THREADS / S::SCANS) {
        const float2 bin = buffers[crew * (S::BUFFER + SKEW) + depth];
        if (runs_along(sink.values, false))
            ((float *)sink.values.data)[tl_pixel_index(&sink.values, bscan, depth, ascan)] =
                value_of(sink.kind, bin);
        if (runs_along(sink.field, false))
            ((float2 *)sink.field.data)[tl_pixel_index(&sink.field, bscan, depth, ascan)] = bin;
    }
    __syncthreads();
}

template <class S>
__device__ __forceinline__ void write_picture(const tl_oct_pass &pass, const unsigned char *grays,
                                              int bscan, int first_ascan, int width) {
    const int step = THREADS / width;
    const tl_array &picture = pass.task.sink.picture;
    const int across = threadIdx.x % width, first = threadIdx.x / width;
    int64_t index = tl_pixel_index(&picture, bscan, first, first_ascan + across);
    __syncthreads();
    if (first_ascan + across < pass.ascans)
#pragma unroll 4
        for (int depth = first; depth < pass.depths;
             depth += step, index += step * picture.strides[1])
            tl_store_gray(&picture, index, grays[depth * S::PICTURE_PITCH + across]);
}

/* A block does one round of A-scans, or for a picture enough rounds to make its rows wide. */
template <int LENGTH>
__global__ void __launch_bounds__(THREADS, 2)
    fused(const __grid_constant__ tl_oct_pass pass, const float4 *twiddles, int rounds) {
    using S = Shape<LENGTH>;
    extern __shared__ __align__(16) float2 buffers[];
    unsigned char *grays = (unsigned char *)buffers + S::BYTES;
    const tl_oct_sink &sink = pass.task.sink;
    int first = blockIdx.x * rounds * S::SCANS;
#pragma unroll 1
    do {
        S me = S::afresh();
        float2 *buffer = buffers + me.crew() * S::BUFFER, bins[16];
        me.sync();
        stage(me, pass, min(first + me.crew(), pass.ascans - 1), (float *)buffer + GUARD);
        me.sync();
        transform(me, pass, twiddles, buffer, bins);
        me = S::afresh();
        const int bscan = me.bscan, ascan = first + me.crew(),
                  done = first & (rounds * S::SCANS - 1);
        if (runs_along(sink.values, true) && ascan < pass.ascans) {
            float *column =
                (float *)sink.values.data + tl_pixel_index(&sink.values, bscan, 0, ascan);
            if (sink.kind == TL_VALUES_DB)
                write_bins(me, pass, column, sink.values.strides[1],
                           [&](int i) { return decibels(bins[i]); });
            else
                write_bins(me, pass, column, sink.values.strides[1],
                           [&](int i) { return magnitude(bins[i]); });
        }
        if (runs_along(sink.field, true) && ascan < pass.ascans)
            write_bins(me, pass,
                       (float2 *)sink.field.data + tl_pixel_index(&sink.field, bscan, 0, ascan),
                       sink.field.strides[1], [&](int i) { return bins[i]; });
        if (sink.picture.data)
            write_bins(me, pass, grays + done + me.crew(), S::PICTURE_PITCH,
                       [&](int i) { return (unsigned char)tl_gray(&sink, decibels(bins[i])); });
        if (runs_along(sink.values, false) || runs_along(sink.field, false))
            write_across(me, pass, buffers, bins, bscan, first);
        first += S::SCANS;
    } while (first & (rounds * S::SCANS - 1) && first < pass.ascans);
    if (sink.picture.data)
        write_picture<S>(pass, grays, blockIdx.y, blockIdx.x * rounds * S::SCANS,
                         rounds * S::SCANS);
}

template <int LENGTH>
cudaError_t launch(tl_oct_pass pass, const float2 *twiddles, const tl_device *device,
                   cudaStream_t stream) {
    using S = Shape<LENGTH>;
    static_assert(S::BYTES + S::PICTURE_BYTES <= TL_FUSED_SHARED_BYTES, "the planner counts on it");
    const bool has_picture = pass.task.sink.picture.data;
    /* A few B-scans are done sooner on more multiprocessors than with wider rows. */
    const bool is_long =
        (int64_t)pass.bscans * pass.ascans >= 2 * device->processors * PICTURE_ROUNDS * S::SCANS;
    const int rounds = has_picture && is_long ? PICTURE_ROUNDS : 1,
              blocks = (pass.ascans - 1) / (rounds * S::SCANS) + 1;
    /* The lines that the whole GPU works on at a time; a picture's block goes on with its next. */
    const int64_t *strides = pass.task.spectra.strides,
                  ahead = (rounds > 1 ? 1 : 2 * device->processors) * S::SCANS;
    const int axis = ahead < pass.ascans;
    pass.prefetch_step = strides[0] >= 0 && strides[1] >= 0
                             ? (axis ? ahead : (ahead - 1) / pass.ascans + 1) * strides[axis]
                             : 0;
    pass.prefetch_limit =
        (pass.bscans - 1) * strides[0] + (pass.ascans - 1) * strides[1] - pass.prefetch_step;
    if (const cudaError_t failure =
            cudaFuncSetAttribute(fused<LENGTH>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 S::BYTES + S::PICTURE_BYTES))
        return failure;
    fused<LENGTH>
        <<<dim3(blocks, pass.bscans), THREADS, S::BYTES + (has_picture ? S::PICTURE_BYTES : 0),
           stream>>>(pass, (const float4 *)twiddles, rounds);
    return cudaGetLastError();
}

} // namespace

cudaError_t tl_launch_oct_twiddles(int length, float2 *twiddles, cudaStream_t stream) {
    find_twiddles<<<length / 128 + 1, 128, 0, stream>>>(length, twiddles);
    return cudaGetLastError();
}

cudaError_t tl_launch_oct_fused(const tl_oct_pass *pass, const float2 *twiddles,
                                const tl_device *device, cudaStream_t stream) {
    return (pass->length == 512    ? launch<512>
            : pass->length == 1024 ? launch<1024>
            : pass->length == 2048 ? launch<2048>
                                   : launch<4096>)(*pass, twiddles, device, stream);
}
