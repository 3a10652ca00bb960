/* cuSPARSE's two CSR algorithms, for the benchmarks to compare with. The library is opened only
 * when they ask for it, so nothing else depends on it. */
#include "core/sizes.h"
#include "cuda/ops/launch.h"
#include <cusparse.h>
#include <dlfcn.h>

#define LIBRARY "libcusparse.so.12"

typedef struct state {
    void *library, *buffer;
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t vector, product;
} state;

#define CALL(made, function, ...) \
    ((__typeof__(&(function)))dlsym((made)->library, #function))(__VA_ARGS__)

#define ATTEMPT(made, function, ...)                                            \
    do {                                                                        \
        if (CALL(made, function, __VA_ARGS__) != CUSPARSE_STATUS_SUCCESS)       \
            return TL_FAIL(error, TL_ERROR_DEVICE, "%s has failed", #function); \
    } while (0)

static int64_t index_bytes(const tl_sparse_matrix *matrix, int64_t count) {
    return count * (matrix->index_type == TL_I32 ? 4 : 8);
}

static int64_t columns_offset(const tl_sparse_matrix *matrix) {
    return tl_round_up(index_bytes(matrix, matrix->rows + 1), 256);
}

static int64_t values_offset(const tl_sparse_matrix *matrix) {
    return columns_offset(matrix) + tl_round_up(index_bytes(matrix, matrix->entries), 256);
}

static tl_footprint footprint(const tl_instance *instance) {
    const tl_sparse_matrix *matrix = instance->problem;
    return (tl_footprint){values_offset(matrix) + 4 * matrix->entries, 0};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_sparse_matrix *matrix = instance->problem;
    const tl_backend *backend = instance->device->backend;
    const cusparseIndexType_t index =
        matrix->index_type == TL_I32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    char *starts = instance->workspace, *columns = starts + columns_offset(matrix),
         *values = starts + values_offset(matrix);
    state *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    made->library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
    if (!made->library)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED, LIBRARY " was not found");
    TL_TRY(backend->copy(starts, matrix->row_starts, index_bytes(matrix, matrix->rows + 1), stream,
                         error));
    TL_TRY(backend->copy(columns, matrix->column_indices, index_bytes(matrix, matrix->entries),
                         stream, error));
    TL_TRY(backend->copy(values, matrix->values, 4 * matrix->entries, stream, error));
    ATTEMPT(made, cusparseCreate, &made->handle);
    ATTEMPT(made, cusparseSetStream, made->handle, (cudaStream_t)stream);
    ATTEMPT(made, cusparseCreateCsr, &made->matrix, matrix->rows, matrix->columns, matrix->entries,
            starts, columns, values, index, index, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    return TL_OK;
}

#define OPERANDS(instance, made)                                                                   \
    (made)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &(float){1}, (made)->matrix, (made)->vector, \
        &(float){0}, (made)->product, CUDA_R_32F,                                                  \
        *(const cusparseSpMVAlg_t *)(instance)->kernel->detail

/* The first run, which warms up, binds the contiguous vectors that all later ones use. */
static tl_status prepare(const tl_instance *instance, const tl_sparse_task *task, tl_error *error) {
    state *made = instance->state;
    size_t bytes;
    ATTEMPT(made, cusparseCreateDnVec, &made->vector, task->vector.shape[0], task->vector.data,
            CUDA_R_32F);
    ATTEMPT(made, cusparseCreateDnVec, &made->product, task->product.shape[0], task->product.data,
            CUDA_R_32F);
    ATTEMPT(made, cusparseSpMV_bufferSize, OPERANDS(instance, made), &bytes);
    TL_TRY(instance->device->backend->allocate(TL_MEMORY_DEVICE, (int64_t)bytes, &made->buffer,
                                               error));
#if CUSPARSE_VERSION >= 12300
    if (dlsym(made->library, "cusparseSpMV_preprocess"))
        ATTEMPT(made, cusparseSpMV_preprocess, OPERANDS(instance, made), made->buffer);
#endif
    return TL_OK;
}

static tl_status run(const tl_instance *instance, const void *task, tl_stream *stream,
                     tl_error *error) {
    (void)stream;
    const state *made = instance->state;
    if (!made->buffer)
        TL_TRY(prepare(instance, task, error));
    ATTEMPT(made, cusparseSpMV, OPERANDS(instance, made), made->buffer);
    return TL_OK;
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (!made)
        return;
    if (made->vector)
        CALL(made, cusparseDestroyDnVec, made->vector);
    if (made->product)
        CALL(made, cusparseDestroyDnVec, made->product);
    if (made->matrix)
        CALL(made, cusparseDestroySpMat, made->matrix);
    if (made->handle)
        CALL(made, cusparseDestroy, made->handle);
    if (made->library)
        dlclose(made->library);
    instance->device->backend->release(TL_MEMORY_DEVICE, made->buffer);
    free(made);
}

#define PEER(number)                                                                   \
    const tl_kernel tl_cuda_cusparse_##number = {                                      \
        .info = {TL_OPERATION_SPARSE_PEER, "cusparse-csr-alg" #number, TL_PATH_GLOBAL, \
                 TL_PRECISION_EXACT},                                                  \
        .is_peer = true,                                                               \
        .detail = &(const cusparseSpMVAlg_t){CUSPARSE_SPMV_CSR_ALG##number},           \
        .footprint = footprint,                                                        \
        .create = create,                                                              \
        .run = run,                                                                    \
        .destroy = destroy}

PEER(1);
PEER(2);
