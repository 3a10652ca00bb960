/* The arithmetic that the shared geometry headers ask for, on single floats. */
#ifndef TL_CPU_SCALAR_H
#define TL_CPU_SCALAR_H

#include <math.h>

typedef float tl_real;
#define tl_reciprocal(value) (1 / (value))
#define tl_rsqrt(value) (1 / sqrtf(value))
#define tl_atan2 atan2f

static inline float tl_at_least(float value, float limit) {
    return value > limit ? value : limit;
}

static inline float tl_at_most(float value, float limit) {
    return value < limit ? value : limit;
}

#endif
