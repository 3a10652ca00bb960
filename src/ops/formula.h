/* What the operations on whole arrays compute for one element. Shared by C and CUDA. */
#ifndef TL_OPS_FORMULA_H
#define TL_OPS_FORMULA_H

#include "core/element.h"
#include "ops/operations.h"

/* A sum is kept in double precision, where the squares of any floats fit. */
TL_KERNEL_INLINE double tl_evaluate(tl_formula formula, float alpha, float beta, float a, float b,
                                    float c) {
    const float blend = alpha * a + beta * b + c;
    return formula == TL_FORMULA_SQUARED_BLEND ? (double)blend * blend : blend;
}

#endif
