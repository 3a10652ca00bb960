/* A caller's sparse matrix as a problem for kernels. */
#ifndef TL_OPS_SPARSE_H
#define TL_OPS_SPARSE_H

#include "ops/operations.h"

/* Validates every index. The problem points into the caller's arrays. */
tl_status tl_sparse_problem_make(tl_sparse_problem *problem, const tl_sparse_matrix *given,
                                 int threads, tl_error *error);

#endif
