/* Arithmetic on whole arrays on a plan's device, for iterations. */
#ifndef TL_OPS_VECTORS_H
#define TL_OPS_VECTORS_H

#include "core/runner.h"
#include "ops/operations.h"

typedef struct tl_vectors {
    tl_instance combine, sum;
    tl_array total;
} tl_vectors;

/* `vectors` starts as all zero. Close it whether or not this succeeds. */
tl_status tl_vectors_open(tl_vectors *vectors, tl_runner *runner, tl_error *error);
void tl_vectors_close(tl_vectors *vectors);

/* The task's arrays have one to three axes. */
tl_status tl_combine(const tl_vectors *vectors, tl_vector_task task, tl_stream *stream,
                     tl_error *error);

/* Waits for the stream. */
tl_status tl_sum(const tl_vectors *vectors, tl_vector_task task, tl_stream *stream, double *total,
                 tl_error *error);

#endif
