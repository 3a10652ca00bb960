/* Small arithmetic that kernels share: splitting a position, halves, and a matrix product. */
#pragma once

#include <cuda_fp16.h>

static inline __host__ __device__ int ceil_div(int count, int block) {
    return (count + block - 1) / block;
}

/* Adding 1.5 x 2^23 leaves a number's integer in the low bits, with no conversion instruction. */
constexpr float SHIFT = 12582912.0F;

struct Split {
    int whole;
    float fraction;
};

static __device__ __forceinline__ Split split(float place) {
    const float shifted = __fadd_rd(place, SHIFT);
    return {__float_as_int(shifted) - __float_as_int(SHIFT), place - (shifted - SHIFT)};
}

/* Of a magnitude given as bits. That of 0 is -100, so that a scale made from it stays finite. */
static __device__ __forceinline__ int exponent_of(unsigned magnitude) {
    return max((int)(magnitude >> 23), 27) - 127;
}

static __device__ __forceinline__ float power_of_two(int exponent) {
    return __int_as_float((127 + exponent) << 23);
}

static __device__ __forceinline__ unsigned as_halves(float low, float high) {
    const __half2 both = __floats2half2_rn(low, high);
    return *(const unsigned *)&both;
}

static __device__ __forceinline__ __half2 as_half2(unsigned bits) {
    return *(const __half2 *)&bits;
}

static __device__ __forceinline__ uint4 as_halves(const float (&values)[8]) {
    return make_uint4(as_halves(values[0], values[1]), as_halves(values[2], values[3]),
                      as_halves(values[4], values[5]), as_halves(values[6], values[7]));
}

/* A lane's share of sums[16][8] += a[16][16] * b[16][8], from halves. It needs sm_80. */
static __device__ __forceinline__ void add_warp_product(float *sums, const unsigned (&a)[4],
                                                        unsigned b_low, unsigned b_high) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_low), "r"(b_high));
}
