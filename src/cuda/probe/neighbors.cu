/* The probe's kernels that need an element and its neighbor: interpolation, and differences. */
#include "cuda/probe/paths.cuh"

namespace {

/* Sums `blend(index, weight)` along the thread's walk. */
template <class Blend> __device__ void sum_blends(const tl_probe_task &task, Blend blend) {
    tl_probe_walk walk = tl_probe_walk_of(&task, thread_number());
    const float weight = tl_weight_of(thread_number());
    float sum = 0;
#pragma unroll 1
    for (unsigned read = 0; read < task.reads; read += 4)
#pragma unroll
        for (int i = 0; i < 4; i++)
            sum += blend(tl_walk_next(&walk), weight);
    ((float *)task.output)[thread_number()] = sum;
}

__device__ float mix(unsigned left, unsigned right, float weight) {
    return __uint_as_float(left) * weight + __uint_as_float(right) * (1 - weight);
}

template <class Path> __global__ void probe_two_reads(TASK_AND_TABLE) {
    const Path left(task, table), right(task, table, 1);
    sum_blends(
        task, [&](unsigned index, float weight) { return mix(left(index), right(index), weight); });
}

template <class Path> __global__ void probe_one_pair(TASK_AND_TABLE) {
    const Path pairs(task, table);
    sum_blends(task, [&](unsigned index, float weight) {
        const uint2 pair = pairs(index);
        return mix(pair.x, pair.y, weight);
    });
}

template <bool NORMALIZED> __global__ void probe_filtered_texture(TASK) {
    const float across = NORMALIZED ? 1.0F / task.extent[0] : 1;
    const float down = NORMALIZED ? 1.0F / task.extent[1] : 1;
    sum_blends(task, [&](unsigned index, float weight) {
        const float3 at = texel_of(task, index);
        return tex2D<float>(task.texture, (at.x + (1 - weight)) * across, at.y * down);
    });
}

__global__ void probe_texture_weights(TASK) {
    const float weight = (float)thread_number() / (gridDim.x * blockDim.x);
    ((float *)task.output)[thread_number()] = tex2D<float>(task.texture, 0.5F + weight, 0.5F);
}

/* A thread's place in a difference. The source wraps round after 2^bits elements. */
struct Place {
    unsigned input, output;
    __device__ explicit Place(const tl_probe_task &task) {
        const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
        input = (row * task.pitch + thread_number()) & ((1U << task.bits) - 1);
        output = row * gridDim.x * blockDim.x + thread_number();
    }
    __device__ void store(const tl_probe_task &task, unsigned own, unsigned next) const {
        ((float *)task.output)[output] = __uint_as_float(next) - __uint_as_float(own);
    }
};

template <class Path> __global__ void probe_read_twice(TASK_AND_TABLE) {
    const Path path(task, table);
    const Place place(task);
    place.store(task, path(place.input), path(place.input + 1));
}

template <class Path> __global__ void probe_shuffle(TASK_AND_TABLE) {
    const Path path(task, table);
    const Place place(task);
    const bool is_last = threadIdx.x % 32 == 31 || threadIdx.x == blockDim.x - 1;
    const unsigned own = path(place.input), extra = is_last ? path(place.input + 1) : 0;
    const unsigned next = __shfl_down_sync(~0U, own, 1);
    place.store(task, own, is_last ? extra : next);
}

/* Both loads are issued before either is stored, or the block would wait for memory twice. */
template <tl_probe_halo HALO, class Extra> __global__ void probe_shared_halo(TASK) {
    const Place place(task);
    const int step = task.tile_strides[0];
    unsigned *row = (unsigned *)shared_memory + threadIdx.y * task.tile_strides[1];
    const bool loads_extra =
        HALO == TL_HALO_ALL || threadIdx.x == (HALO == TL_HALO_FIRST ? 0 : blockDim.x - 1);
    const unsigned own = Global<unsigned>(task, {})(place.input);
    if (loads_extra)
        row[blockDim.x * step] = Extra(task, {})(place.input - threadIdx.x + blockDim.x);
    row[threadIdx.x * step] = own;
    __syncthreads();
    place.store(task, own, row[(threadIdx.x + 1) * step]);
}

const void *find_blend(const tl_probe_task *task) {
    switch (task->variant) {
    case TL_BLEND_TWO_READS: return PICK(probe_two_reads, Global<unsigned>, Texture<unsigned>);
    case TL_BLEND_FLOAT2: return PICK(probe_one_pair, Global<uint2>);
    case TL_BLEND_NORMALIZED: return (const void *)probe_filtered_texture<true>;
    default: return (const void *)probe_filtered_texture<false>;
    }
}

const void *find_difference(const tl_probe_task *task) {
    using Word = Global<unsigned>;
    switch (task->variant) {
    case TL_HALO_FIRST: return (const void *)probe_shared_halo<TL_HALO_FIRST, Word>;
    case TL_HALO_LAST: return (const void *)probe_shared_halo<TL_HALO_LAST, Word>;
    case TL_HALO_ALL: return (const void *)probe_shared_halo<TL_HALO_ALL, Word>;
    case TL_HALO_TEXTURE: return (const void *)probe_shared_halo<TL_HALO_LAST, Texture<unsigned>>;
    case TL_HALO_SHUFFLE: return PICK(probe_shuffle, Word);
    default: return PICK(probe_read_twice, Word, Texture<unsigned>, Constant<unsigned>);
    }
}

} // namespace

const void *tl_find_neighbors(const tl_probe_task *task) {
    switch (task->kernel) {
    case TL_PROBE_INTERPOLATE: return find_blend(task);
    case TL_PROBE_WEIGHTS: return (const void *)probe_texture_weights;
    case TL_PROBE_DIFFERENCE: return find_difference(task);
    default: return nullptr;
    }
}
