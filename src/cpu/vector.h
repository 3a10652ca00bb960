/* Vectors of floats, as wide as the instruction set that the including file is compiled for. */
#ifndef TL_CPU_VECTOR_H
#define TL_CPU_VECTOR_H

#include "core/element.h"
#include "cpu/isa.h"
#include <math.h>
#include <stdbool.h>

#if defined(__AVX512F__)
#define TL_LANES 16
#define TL_X86(operation) _mm512_##operation##_ps
#elif defined(__AVX2__)
#define TL_LANES 8
#define TL_X86(operation) _mm256_##operation##_ps
#elif defined(__SSE2__)
#define TL_LANES 4
#define TL_X86(operation) _mm_##operation##_ps
#else
#define TL_LANES 4
#endif

#ifdef TL_X86
#include <immintrin.h>
#endif

/* They may lie anywhere in an array of their elements. */
typedef float tl_real __attribute__((vector_size(4 * TL_LANES), aligned(4), may_alias));
typedef int tl_ints __attribute__((vector_size(4 * TL_LANES), aligned(4), may_alias));

/* Keeps the compiler from loading a vector again for each use. */
#ifdef TL_X86
#define TL_KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))
#else
#define TL_KEEP_IN_REGISTER(vector) (void)(vector)
#endif

/* first, first + 1, ... */
TL_KERNEL_INLINE tl_ints tl_count_from(int first) {
    static const int counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return first + *(const tl_ints *)counting;
}

/* Returns the vector whose element `lane` is the expression. */
#define TL_RETURN_LANES(expression)             \
    tl_real lanes;                              \
    for (int lane = 0; lane < TL_LANES; lane++) \
        lanes[lane] = (expression);             \
    return lanes

TL_KERNEL_INLINE tl_real tl_atan2(tl_real y, tl_real x) {
    TL_RETURN_LANES(atan2f(y[lane], x[lane]));
}

#ifdef TL_X86
TL_KERNEL_INLINE tl_real tl_sqrt(tl_real value) {
    return TL_X86(sqrt)(value);
}
TL_KERNEL_INLINE tl_real tl_at_least(tl_real value, float limit) {
    return TL_X86(max)(value, TL_X86(set1)(limit));
}
TL_KERNEL_INLINE tl_real tl_at_most(tl_real value, float limit) {
    return TL_X86(min)(value, TL_X86(set1)(limit));
}
#else
TL_KERNEL_INLINE tl_real tl_sqrt(tl_real value) {
    TL_RETURN_LANES(sqrtf(value[lane]));
}
TL_KERNEL_INLINE tl_real tl_at_least(tl_real value, float limit) {
    TL_RETURN_LANES(fmaxf(value[lane], limit));
}
TL_KERNEL_INLINE tl_real tl_at_most(tl_real value, float limit) {
    TL_RETURN_LANES(fminf(value[lane], limit));
}
#endif

#if TL_LANES == 16
/* 14 bits and a Newton step fill a float, in a fraction of the time of a 16-lane division. */
TL_KERNEL_INLINE tl_real tl_reciprocal(tl_real value) {
    const tl_real guess = _mm512_rcp14_ps(value);
    return guess + guess * (1.0F - value * guess);
}
TL_KERNEL_INLINE tl_real tl_rsqrt(tl_real value) {
    const tl_real guess = _mm512_rsqrt14_ps(value);
    return guess + 0.5F * guess * (1.0F - value * guess * guess);
}
#else
TL_KERNEL_INLINE tl_real tl_reciprocal(tl_real value) {
    return 1.0F / value;
}
TL_KERNEL_INLINE tl_real tl_rsqrt(tl_real value) {
    return 1.0F / tl_sqrt(value);
}
#endif

/* For values that an int holds. */
TL_KERNEL_INLINE tl_real tl_floor(tl_real value) {
#if TL_LANES > 4
    return TL_X86(floor)(value);
#else
    const tl_ints whole = __builtin_convertvector(value, tl_ints);
    return __builtin_convertvector(whole + (__builtin_convertvector(whole, tl_real) > value),
                                   tl_real);
#endif
}

/* tl_pick() is one instruction, for indices that tl_can_pick() accepts. */
#if TL_LANES == 16
TL_KERNEL_INLINE bool tl_can_pick(tl_ints indices) {
    return !_mm512_test_epi32_mask((__m512i)indices, _mm512_set1_epi32(-TL_LANES));
}
TL_KERNEL_INLINE tl_real tl_pick(tl_real table, tl_ints indices) {
    return _mm512_permutexvar_ps((__m512i)indices, table);
}
TL_KERNEL_INLINE tl_real tl_pick_of_two(tl_real first, tl_real second, tl_ints indices) {
    return _mm512_permutex2var_ps(first, (__m512i)indices, second);
}
#elif TL_LANES == 8
TL_KERNEL_INLINE bool tl_can_pick(tl_ints indices) {
    return _mm256_testz_si256((__m256i)indices, _mm256_set1_epi32(-TL_LANES));
}
TL_KERNEL_INLINE tl_real tl_pick(tl_real table, tl_ints indices) {
    return _mm256_permutevar8x32_ps(table, (__m256i)indices);
}
TL_KERNEL_INLINE tl_real tl_pick_of_two(tl_real first, tl_real second, tl_ints indices) {
    return _mm256_blendv_ps(tl_pick(first, indices), tl_pick(second, indices),
                            (__m256)_mm256_slli_epi32((__m256i)indices, 28));
}
#endif

TL_KERNEL_INLINE tl_real tl_lanes_at(const float *table, const int *indices) {
    TL_RETURN_LANES(table[indices[lane]]);
}

#endif
