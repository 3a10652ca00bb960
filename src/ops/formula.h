/* What the operations on whole arrays compute for one element. Shared by C and CUDA. */
#ifndef TL_OPS_FORMULA_H
#define TL_OPS_FORMULA_H

#include "core/element.h"
#include "ops/operations.h"
#include <math.h>

/* A NaN in `value` is passed on. */
TL_KERNEL_INLINE float tl_at_least(float value, float least) {
    return value < least ? least : value;
}

/* Flushes tiny values to 0. Values that shrink in every iteration would otherwise become denormal,
 * which slows a CPU down. */
TL_KERNEL_INLINE float tl_flushed(float value) {
    return value < 1e-30F ? 0 : value;
}

TL_KERNEL_INLINE float tl_value(tl_formula formula, float alpha, float beta, float a, float b,
                                float c) {
    switch (formula) {
    case TL_FORMULA_LARGER: return tl_at_least(alpha * a + beta * b, c);
    case TL_FORMULA_CHOICE: return c <= beta ? a : b;
    case TL_FORMULA_STEP: return tl_at_least(alpha * a * b + c, beta);
    case TL_FORMULA_GROWTH: return tl_flushed(b > 0 ? c + a * b * c : 0);
    case TL_FORMULA_DOT: return a * b;
    case TL_FORMULA_RECIPROCAL: return a > 0 ? 1 / tl_at_least(a, fabsf(beta)) : 0;
    /* Keeps direction `a`, unless it would push a point `b` that is at 0 below 0. */
    case TL_FORMULA_FEASIBLE: return a > 0 || b > 0 ? a : 0;
    /* These compare a model `a` with data `b`: the difference weighted by `c`, or the ratio,
     * limited to alpha, minus 1. */
    case TL_FORMULA_DIFFERENCE:
    case TL_FORMULA_WEIGHTED_DIFFERENCE: return (b - a) * c;
    case TL_FORMULA_RATIO: return a > 0 ? -tl_at_least(-tl_at_least(b, 0) / a, -alpha) - 1 : 0;
    /* These take a weight `b`: `a` times its root, or the weight times what passes a line integral
     * `a`. */
    case TL_FORMULA_WHITENED: return a * sqrtf(fabsf(b));
    case TL_FORMULA_TRANSMITTED: return b * expf(tl_at_least(-tl_at_least(a, 0), -40));
    /* A weight `b` below 1 lessens the misfit `a`, and one above 1 the multiplier `c`. */
    case TL_FORMULA_TRUSTED: return fabsf(b) < 1 ? a * sqrtf(fabsf(b)) - c : a - c / fabsf(b);
    default: return alpha * a + beta * b + c;
    }
}

/* Terms of sums are in double precision, in which the square of any float fits. */
TL_KERNEL_INLINE double tl_term(tl_formula formula, float alpha, float beta, float a, float b,
                                float c) {
    const bool compares = formula == TL_FORMULA_DIFFERENCE || formula == TL_FORMULA_RATIO;
    const double value = compares ? b - a : tl_value(formula, alpha, beta, a, b, c);
    switch (formula) {
    case TL_FORMULA_BLEND: return value;
    case TL_FORMULA_ABSOLUTE_BLEND:
    case TL_FORMULA_WHITENED: return fabs(value);
    case TL_FORMULA_WEIGHTED_DIFFERENCE: return c > 0 ? (double)(b - a) * (b - a) : 0;
    case TL_FORMULA_DOT: return (double)a * b;
    default: return value * value;
    }
}

#endif
