/* The sparse product, shared out by entries, so that rows of any lengths load all warps alike.
 *
 * A warp walks a span of entries, four to a lane. Each lane sums its products up to the ends of
 * rows, and a segmented scan hands on what is left over. What a span leaves over is its carry,
 * which a second kernel adds to its row: there are no atomics. Streaming the matrix limits banded
 * products, and the sectors that L2 delivers limit scattered ones. */
#include "cuda/ops/readers.cuh"

namespace {

#if __CUDA_ARCH__ == 900
constexpr int BLOCKS = 5;
#else
constexpr int BLOCKS = 4;
#endif
constexpr int THREADS = 256, GROUPS = TL_SPARSE_STEP / TL_SPARSE_GROUP;

struct Walk {
    float *results; /* in shared memory, until there are enough to fill whole sectors */
    int first_row, rows_ended;
    float carry;

    __device__ void flush(const tl_sparse_pass &pass) {
        __syncwarp();
        for (int i = threadIdx.x % 32; i < rows_ended; i += 32)
            pass.product[(first_row + i) * pass.product_stride] = results[i];
        __syncwarp();
        first_row += rows_ended;
        rows_ended = 0;
    }

    __device__ void take(const tl_sparse_pass &pass, const Floats<4> &columns,
                         const Floats<4> &values, const Floats<4> &factors) {
        const unsigned lane = threadIdx.x % 32, earlier = (1U << lane) - 1;
        unsigned lanes_with_ends = 0;
        int row = rows_ended;
        float rest = lane == 0 ? carry : 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const unsigned ends = __ballot_sync(~0U, signbit(columns[i]));
            lanes_with_ends |= ends;
            row += __popc(ends & earlier);
            rows_ended += __popc(ends);
            rest = signbit(columns[i]) ? 0 : fmaf(values[i], factors[i], rest);
        }
        /* How many lanes back the row that is open after this lane began. */
        const int reach = lane - (31 - __clz(lanes_with_ends & (2 * earlier + 1) | 1));
#pragma unroll
        for (int distance = 1; distance < 32; distance *= 2) {
            const float before = __shfl_up_sync(~0U, rest, distance);
            rest += distance <= reach ? before : 0;
        }
        const float handed = __shfl_sync(~0U, rest, lane + 31);
        float sum = lane == 0 ? carry : handed;
        carry = handed; /* lane 0 has the last lane's */
#pragma unroll
        for (int i = 0; i < 4; i++) {
            sum = fmaf(values[i], factors[i], sum);
            if (signbit(columns[i])) {
                results[row++] = sum;
                sum = 0;
            }
        }
        if (rows_ended >= 32)
            flush(pass);
    }
};

template <tl_path MATRIX, tl_path VECTOR>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    multiply(const __grid_constant__ tl_sparse_pass pass) {
    const int span = (blockIdx.x * THREADS + threadIdx.x) / 32;
    if (span >= pass.spans)
        return;
    __shared__ float results[THREADS / 32][32 + TL_SPARSE_GROUP];
    Walk walk = {results[threadIdx.x / 32], pass.rows_before[span], 0, 0};
    const int first = span * pass.span_steps, end = min(first + pass.span_steps, pass.steps);
    for (int step = first; step < end; step++) {
        Floats<4> columns[GROUPS], values[GROUPS], factors[GROUPS] = {};
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const unsigned at =
                unsigned(step) * TL_SPARSE_STEP + TL_SPARSE_GROUP * group + 4 * (threadIdx.x % 32);
            columns[group] = read<MATRIX, 4>(pass.columns, at);
            values[group] = read<MATRIX, 4>(pass.values, at);
        }
#pragma unroll
        for (int group = 0; group < GROUPS; group++)
#pragma unroll
            for (int i = 0; i < 4; i++)
                if (const int column = __float_as_int(columns[group][i]) & INT32_MAX;
                    column != TL_NO_COLUMN)
                    factors[group][i] =
                        read<VECTOR, 1>(pass.vector, column * pass.vector_stride)[0];
#pragma unroll
        for (int group = 0; group < GROUPS; group++)
            walk.take(pass, columns[group], values[group], factors[group]);
    }
    walk.flush(pass);
    if (threadIdx.x % 32 == 0)
        pass.carries[span] = walk.carry;
}

/* A thread a seam; the warp shares those of long rows. */
__global__ void __launch_bounds__(THREADS) sew(const __grid_constant__ tl_sparse_pass pass) {
    constexpr int FEW = 4;
    const int index = blockIdx.x * THREADS + threadIdx.x, lane = threadIdx.x % 32;
    const tl_seam seam = index < pass.seam_count ? pass.seams[index] : tl_seam{};
    float *result = pass.product + seam.row * pass.product_stride;
    float sum = seam.spans ? *result : 0;
#pragma unroll
    for (int i = 0; i < FEW; i++)
        sum += i < seam.spans ? pass.carries[seam.first_span + i] : 0;
    for (unsigned waiting = __ballot_sync(~0U, seam.spans > FEW); waiting; waiting &= waiting - 1) {
        const int owner = __ffs(waiting) - 1, spans = __shfl_sync(~0U, seam.spans, owner);
        const float *carries = pass.carries + __shfl_sync(~0U, seam.first_span, owner);
        float part = 0;
#pragma unroll 8
        for (int i = FEW + lane; i < spans; i += 32)
            part += carries[i];
        for (int other = 16; other; other /= 2)
            part += __shfl_xor_sync(~0U, part, other);
        sum += lane == owner ? part : 0;
    }
    if (seam.spans)
        *result = sum;
}

} // namespace

cudaError_t tl_launch_sparse(const tl_sparse_pass *pass, tl_path path, cudaStream_t stream) {
    const bool has_texture = pass->vector.texture;
    const auto kernel = path == TL_PATH_GLOBAL ? multiply<TL_PATH_GLOBAL, TL_PATH_GLOBAL>
                        : path == TL_PATH_MIXED
                            ? (has_texture ? multiply<TL_PATH_MIXED, TL_PATH_TEXTURE>
                                           : multiply<TL_PATH_MIXED, TL_PATH_READONLY>)
                        : has_texture && pass->columns.texture && pass->values.texture
                            ? multiply<TL_PATH_TEXTURE, TL_PATH_TEXTURE>
                            : multiply<TL_PATH_READONLY, TL_PATH_READONLY>;
    kernel<<<(pass->spans - 1) / (THREADS / 32) + 1, THREADS, 0, stream>>>(*pass);
    if (pass->seam_count)
        sew<<<(pass->seam_count - 1) / THREADS + 1, THREADS, 0, stream>>>(*pass);
    return cudaGetLastError();
}
