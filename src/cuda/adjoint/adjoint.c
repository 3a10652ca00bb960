/* The steps that transpose filtered back-projection on the GPU, as registry entries. */
#include "core/sizes.h"
#include "cuda/adjoint/launch.h"

/* The problem with its tables in the workspace, after the room for the volume. */
static tl_splat_problem placed_splat(const tl_instance *instance) {
    tl_splat_problem placed = *(const tl_splat_problem *)instance->problem;
    placed.edges = (tl_edge *)((char *)instance->workspace + tl_splat_room(&placed));
    placed.plane.directions = placed.edges + placed.plane.columns + 2;
    return placed;
}

static tl_footprint splat_footprint(const tl_instance *instance) {
    const tl_splat_problem *problem = instance->problem;
    const int64_t entries = problem->plane.columns + 2 + problem->plane.views;
    return (tl_footprint){tl_splat_room(problem) + entries * (int64_t)sizeof(tl_edge), 0};
}

static tl_status splat_create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    const tl_splat_problem *problem = instance->problem, placed = placed_splat(instance);
    const int64_t entry = sizeof(tl_edge);
    TL_TRY(backend->copy(placed.edges, problem->edges, entry * (problem->plane.columns + 2), stream,
                         error));
    return backend->copy(placed.plane.directions, problem->plane.directions,
                         entry * problem->plane.views, stream, error);
}

static tl_status splat(const tl_instance *instance, const void *task, tl_stream *stream,
                       tl_error *error) {
    const tl_splat_problem placed = placed_splat(instance);
    return tl_cuda_status(tl_launch_splat(&placed, task, instance->workspace, (cudaStream_t)stream),
                          "splatting", error);
}

static tl_filter_problem placed_fold(const tl_instance *instance) {
    tl_filter_problem placed = *(const tl_filter_problem *)instance->problem;
    placed.taper = instance->workspace;
    placed.weights = placed.taper + placed.pad + placed.columns;
    placed.slopes = placed.slopes ? placed.taper + placed.pad : NULL;
    return placed;
}

static tl_footprint fold_footprint(const tl_instance *instance) {
    const tl_filter_problem *problem = instance->problem;
    return (tl_footprint){4 * (problem->pad + (problem->views + (int64_t)1) * problem->columns), 0};
}

static tl_status fold_create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    const tl_filter_problem *problem = instance->problem, placed = placed_fold(instance);
    const int64_t row_bytes = 4 * (int64_t)problem->columns;
    TL_TRY(backend->copy(placed.taper, problem->taper, 4 * (int64_t)problem->pad, stream, error));
    if (problem->slopes)
        TL_TRY(backend->copy(placed.slopes, problem->slopes, row_bytes, stream, error));
    return backend->copy(placed.weights, problem->weights, 4 * tl_weight_count(problem), stream,
                         error);
}

static tl_status fold(const tl_instance *instance, const void *task, tl_stream *stream,
                      tl_error *error) {
    const tl_filter_problem placed = placed_fold(instance);
    return tl_cuda_status(tl_launch_fold(&placed, task, (cudaStream_t)stream), "folding", error);
}

/* Places the problem's tables after the room, and gives the workspace's bytes. */
static int64_t place_helix(const tl_instance *instance, tl_helix_problem *placed) {
    *placed = *(const tl_helix_problem *)instance->problem;
    void *memory = instance->workspace;
    int64_t bytes = 0;
    tl_carve(memory, &bytes, tl_helix_splat_room(placed));
    placed->directions =
        tl_carve(memory, &bytes, (int64_t)sizeof(tl_direction) * placed->half_turn);
    placed->depths = tl_carve(memory, &bytes, 4 * tl_helix_depths(placed));
    placed->spans = tl_carve(memory, &bytes, (int64_t)sizeof(tl_view_span) * placed->grid_slices);
    return bytes;
}

static tl_footprint helix_footprint(const tl_instance *instance) {
    return (tl_footprint){place_helix(instance, &(tl_helix_problem){0}), 0};
}

static tl_status helix_create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    const tl_helix_problem *given = instance->problem;
    tl_helix_problem placed;
    place_helix(instance, &placed);
    TL_TRY(backend->copy(placed.directions, given->directions,
                         (int64_t)sizeof(tl_direction) * given->half_turn, stream, error));
    TL_TRY(backend->copy(placed.depths, given->depths, 4 * tl_helix_depths(given), stream, error));
    return backend->copy(placed.spans, given->spans,
                         (int64_t)sizeof(tl_view_span) * given->grid_slices, stream, error);
}

static tl_status helix_splat(const tl_instance *instance, const void *task, tl_stream *stream,
                             tl_error *error) {
    tl_helix_problem placed;
    place_helix(instance, &placed);
    return tl_cuda_status(
        tl_launch_helix_splat(&placed, task, instance->workspace, (cudaStream_t)stream),
        "splatting", error);
}

const tl_kernel tl_cuda_helix_splat = {
    .info = {TL_OPERATION_HELIX_SPLAT, "cuda-helix-splat", TL_PATH_READONLY, TL_PRECISION_EXACT},
    .estimate = tl_only_choice,
    .footprint = helix_footprint,
    .create = helix_create,
    .run = helix_splat,
};

const tl_kernel tl_cuda_splat = {
    .info = {TL_OPERATION_SPLAT, "cuda-splat", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .estimate = tl_only_choice,
    .footprint = splat_footprint,
    .create = splat_create,
    .run = splat,
};

const tl_kernel tl_cuda_fold = {
    .info = {TL_OPERATION_FOLD, "cuda-fold", TL_PATH_GLOBAL, TL_PRECISION_EXACT},
    .estimate = tl_only_choice,
    .footprint = fold_footprint,
    .create = fold_create,
    .run = fold,
};
