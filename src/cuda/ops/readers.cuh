/* Reading one or four floats through each memory path. */
#pragma once

#include "cuda/ops/launch.h"
#include <type_traits>

template <int COUNT> struct Floats {
    float of[COUNT];
    __device__ float &operator[](int i) { return of[i]; }
    __device__ float operator[](int i) const { return of[i]; }
};

__device__ __forceinline__ Floats<1> floats_of(float value) {
    return {{value}};
}
__device__ __forceinline__ Floats<4> floats_of(float4 value) {
    return {{value.x, value.y, value.z, value.w}};
}

/* TL_PATH_MIXED stands for streaming here: the data takes no room in L1, and leaves L2 first.
 * TL_PATH_SHARED reads what it does not have in shared memory through the read-only path. */
template <tl_path PATH, int COUNT, class Index>
__device__ __forceinline__ Floats<COUNT> read(const tl_view &view, Index at) {
    using Word = std::conditional_t<COUNT == 1, float, float4>;
    const Word *address = (const Word *)(view.data + at);
    if constexpr (PATH == TL_PATH_TEXTURE) {
        return floats_of(tex1Dfetch<Word>(view.texture, unsigned(view.first + (int)at) / COUNT));
    } else if constexpr (PATH == TL_PATH_MIXED) {
        static_assert(COUNT == 4);
        Floats<4> got;
#if __CUDA_ARCH__ >= 800
        uint64_t policy;
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
        asm("ld.global.nc.L1::no_allocate.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
            : "=f"(got[0]), "=f"(got[1]), "=f"(got[2]), "=f"(got[3])
            : "l"(address), "l"(policy));
#else
        got = floats_of(__ldcs(address));
#endif
        return got;
    } else {
        return floats_of(PATH == TL_PATH_GLOBAL ? __ldca(address) : __ldg(address));
    }
}

/* One float of a view whose texels have COUNT. It is at `LANE` within its texel. */
template <tl_path PATH, int COUNT, int LANE>
__device__ __forceinline__ float read_one(const tl_view &view, int64_t at) {
    if constexpr (PATH == TL_PATH_TEXTURE)
        return read<PATH, COUNT>(view, at)[LANE];
    else
        return read<PATH, 1>(view, at)[0];
}

template <int COUNT> __device__ __forceinline__ void write(float *to, const Floats<COUNT> &values) {
    if constexpr (COUNT == 1)
        *to = values[0];
    else
        *(float4 *)to = make_float4(values[0], values[1], values[2], values[3]);
}

/* Calls `use` with the path as a constant. */
template <class Use> auto for_path(tl_path path, bool has_texture, Use use) {
    if (path == TL_PATH_GLOBAL)
        return use(std::integral_constant<tl_path, TL_PATH_GLOBAL>());
    if (path == TL_PATH_SHARED)
        return use(std::integral_constant<tl_path, TL_PATH_SHARED>());
    if (path == TL_PATH_TEXTURE && has_texture)
        return use(std::integral_constant<tl_path, TL_PATH_TEXTURE>());
    return use(std::integral_constant<tl_path, TL_PATH_READONLY>());
}

template <class Use> auto for_ndim(int ndim, Use use) {
    return ndim == 1   ? use(std::integral_constant<int, 1>())
           : ndim == 2 ? use(std::integral_constant<int, 2>())
                       : use(std::integral_constant<int, 3>());
}

/* Blocks of 256 threads laid over lines, a warp wide where there are enough of both. */
constexpr int TILE_THREADS = 256;

struct Tiling {
    unsigned across, down; /* tiles */
    dim3 block;

    Tiling(int64_t lines, int64_t threads_a_line) {
        unsigned width = TILE_THREADS;
        while (width > 1 &&
               (width / 2 >= threads_a_line || (width > 32 && TILE_THREADS / width < lines)))
            width /= 2;
        block = dim3(width, TILE_THREADS / width);
        across = unsigned((threads_a_line + block.x - 1) / block.x);
        down = unsigned((lines + block.y - 1) / block.y);
    }

    /* The thread's place in its line, its line, and which layer of tiles it is in. */
    __device__ longlong3 place() const {
        const unsigned row = blockIdx.x / across;
        return make_longlong3(int64_t(blockIdx.x % across) * blockDim.x + threadIdx.x,
                              int64_t(row % down) * blockDim.y + threadIdx.y, row / down);
    }
};
