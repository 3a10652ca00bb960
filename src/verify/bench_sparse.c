/* Sparse products timed through the public API, beside cuSPARSE's. */
#include "core/sizes.h"
#include "ops/sparse.h"
#include "verify/bench_memory.h"
#include "verify/matrices.h"

/* The rows, and a square matrix's columns, are for one slice. */
static const struct {
    const char *name;
    tl_matrix_shape shape;
} workloads[] = {{"sparse-banded", {TL_PATTERN_BANDED, 4096, 4096, 32}},
                 {"sparse-random", {TL_PATTERN_RANDOM, 4096, 4096, 32}},
                 {"sparse-uneven", {TL_PATTERN_UNEVEN, 4096, 4096, 32}},
                 {"sparse-ct", {TL_PATTERN_CT, 180, 512 * 512, 512}}};

static const char *workload_name(int index) {
    return index < TL_COUNT(workloads) ? workloads[index].name : NULL;
}

typedef struct bench {
    tl_memory_bench memory;
    tl_sparse_problem problem;
    tl_sparse *plan;
    tl_instance peer;
} bench;

static tl_status run_once(const void *user, tl_error *error) {
    const bench *job = user;
    const tl_sparse_task task = {job->memory.arrays[0], job->memory.arrays[1]};
    return job->plan
               ? tl_sparse_run(job->plan, &task.vector, &task.product, &job->memory.call, error)
               : job->peer.kernel->run(&job->peer, &task, job->memory.job->stream, error);
}

static tl_status time_plan(const void *user, tl_planner_options planner, tl_error *error) {
    bench job = *(const bench *)user;
    const tl_plan_options options = {sizeof options, &planner, .device_arrays_only = 1};
    tl_basis basis;
    TL_TRY(
        tl_sparse_create(job.memory.job->context, &job.problem.matrix, &options, &job.plan, error));
    const tl_kernel_info *kernel = tl_sparse_kernel(job.plan, &basis);
    const tl_status status = tl_memory_bench_time(&job.memory, kernel->operation, kernel, basis, 1,
                                                  run_once, &job, error);
    tl_sparse_destroy(job.plan);
    return status;
}

/* Passes over a peer that is not installed. */
static tl_status time_peers(bench *job, tl_error *error) {
    const tl_device *device = job->memory.device;
    for (const tl_kernel *const *kernel = device->backend->kernels; *kernel; kernel++) {
        if (strcmp((*kernel)->info.operation, TL_OPERATION_SPARSE_PEER) != 0)
            continue;
        job->peer = (tl_instance){*kernel, device, .problem = &job->problem};
        tl_status status = tl_instance_open(&job->peer, job->memory.job->stream, error);
        if (status == TL_OK)
            status = tl_memory_bench_time(&job->memory, TL_OPERATION_SPARSE_PEER, &(*kernel)->info,
                                          TL_BASIS_PINNED, 1, run_once, job, error);
        tl_instance_close(&job->peer);
        if (status != TL_ERROR_UNSUPPORTED)
            TL_TRY(status);
    }
    return TL_OK;
}

tl_status tl_bench_matrix(const tl_bench_job *common, const tl_sparse_matrix *given,
                          tl_error *error) {
    bench job = {.memory = tl_memory_bench_open(common)};
    const tl_sparse_matrix *matrix = &job.problem.matrix;
    tl_status status;
    TL_TRY(tl_sparse_problem_make(&job.problem, given, job.memory.device->info.threads, error));
    TL_STEP(tl_memory_bench_add(&job.memory, 1, &matrix->columns, error));
    TL_STEP(tl_memory_bench_add(&job.memory, 1, &matrix->rows, error));
    job.memory.bytes = tl_sparse_bytes(matrix);
    TL_STEP(tl_memory_bench_run(&job.memory, TL_OPERATION_SPARSE, time_plan, &job, error));
    status = matrix->entries ? time_peers(&job, error) : TL_OK;
done:
    tl_memory_bench_close(&job.memory);
    return status;
}

static tl_status run(const tl_bench_job *common, int index, tl_error *error) {
    const tl_memory_bench sized = tl_memory_bench_open(common);
    tl_matrix_shape shape = workloads[index].shape;
    tl_sparse_matrix matrix;
    tl_status status;
    shape.rows = (int)tl_min(shape.rows * sized.slices, TL_SPARSE_MAX_COUNT);
    shape.columns = shape.pattern == TL_PATTERN_CT ? shape.columns : shape.rows;
    TL_STEP(tl_matrix_make(&matrix, shape, 1, sized.device->info.threads, error));
    status = tl_bench_matrix(common, &matrix, error);
done:
    tl_matrix_free(&matrix);
    return status;
}

const tl_bench_suite tl_sparse_bench = {workload_name, run};
