/* What the GPU's general kernels are handed, and their launchers. */
#ifndef TL_CUDA_OPS_LAUNCH_H
#define TL_CUDA_OPS_LAUNCH_H

#include "cuda/ops/views.h"
#include "ops/descent.h"

typedef struct tl_gather_pass {
    tl_gather_problem problem;
    tl_gather_task task;
    tl_view source;
    bool is_compact;              /* offsets in the source fit 32 bits */
    cudaSurfaceObject_t surface;  /* the copy of the source that the texture unit filters, ... */
    cudaTextureObject_t filtered; /* ... and the same for reading */
} tl_gather_pass;

typedef struct tl_stencil_pass {
    tl_extents extents;
    tl_stencil_task task;
    tl_view input;
    bool is_divergence;
    bool has_quads; /* all lines are contiguous and start 16-byte aligned */
} tl_stencil_pass;

typedef struct tl_tv_pass {
    tl_tv_problem problem;
    tl_tv_task task;
    tl_view noisy, from;
} tl_tv_pass;

/* A warp takes a span of a matrix's entries, a step at a time. A step is two groups, in which each
 * lane has four neighboring entries. An empty row gets one entry, in no column. */
enum { TL_SPARSE_GROUP = 128, TL_SPARSE_STEP = 256, TL_NO_COLUMN = INT32_MAX };

/* A row that is not done when the spans are: the carries of `spans` spans belong to it. */
typedef struct tl_seam {
    int row, first_span, spans;
} tl_seam;

typedef struct tl_sparse_pass {
    /* Padded to whole steps. The sign bit of a column marks the last entry of a row. */
    tl_view columns, values;
    int steps, span_steps, spans;
    const int *rows_before; /* [span]: rows that end before it */
    float *carries;         /* [span]: the sum of the entries after its last end of a row */
    const tl_seam *seams;
    int seam_count;
    tl_view vector;
    int64_t vector_stride, product_stride;
    float *product;
} tl_sparse_pass;

/* A total is made of so many parts at most, and a launch makes so many totals. */
enum { TL_SUM_BLOCKS = 1024, TL_SUM_GROUPS = 32, TL_SUM_PARTS = TL_SUM_BLOCKS * TL_SUM_GROUPS };

#ifdef __cplusplus
extern "C" {
#endif

/* A launcher whose view has no texture reads through the read-only path instead. */
cudaError_t tl_launch_gather(const tl_gather_pass *pass, tl_path path, const tl_device *device,
                             cudaStream_t stream);
cudaError_t tl_launch_gather_copy(const tl_gather_pass *pass, cudaStream_t stream);
cudaError_t tl_launch_stencil(const tl_stencil_pass *pass, tl_path path, cudaStream_t stream);
cudaError_t tl_launch_tv(const tl_tv_pass *pass, tl_path path, const tl_device *device,
                         cudaStream_t stream);
cudaError_t tl_launch_sparse(const tl_sparse_pass *pass, tl_path path, cudaStream_t stream);
/* `is_dual` asks for the multipliers' update. */
cudaError_t tl_launch_descent(const tl_descent_task *task, bool is_dual, cudaStream_t stream);
/* `parts` has TL_SUM_PARTS entries, for a sum. */
cudaError_t tl_launch_vectors(const tl_vector_task *task, double *parts, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

/* The seconds that so many bytes take at a share of the memory's speed, which goes roughly with the
 * multiprocessors: an H100 has 23 GB/s for each. */
static inline double tl_memory_seconds(const tl_instance *instance, double bytes, double share) {
    return 4e-6 + bytes / (23e9 * instance->device->processors * share);
}

#endif
