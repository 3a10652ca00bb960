/* Sparse matrices of noise in several patterns, for checks and benchmarks. */
#ifndef TL_VERIFY_MATRICES_H
#define TL_VERIFY_MATRICES_H

#include <tomolith/sparse.h>

typedef enum tl_pattern {
    TL_PATTERN_BANDED, /* `length` neighboring columns about the diagonal */
    TL_PATTERN_RANDOM, /* `length` columns anywhere */
    /* The same with a Pareto spread of lengths (index 1.25) about that mean: some rows are empty,
     * and the longest have a good part of all columns. */
    TL_PATTERN_UNEVEN,
    /* Rays through a square image, as many to a view as it is wide, over half a turn: two pixels of
     * each line that a ray crosses. The columns are the pixels, and `length` is the width. */
    TL_PATTERN_CT,
    TL_PATTERNS
} tl_pattern;

typedef struct tl_matrix_shape {
    tl_pattern pattern;
    int rows, columns, length;
} tl_matrix_shape;

/* The columns of each row rise. Free the matrix whether or not this succeeds. */
tl_status tl_matrix_make(tl_sparse_matrix *matrix, tl_matrix_shape shape, uint64_t seed,
                         int threads, tl_error *error);
void tl_matrix_free(tl_sparse_matrix *matrix);

#endif
