/* The GPU's sparse kernels as registry entries, and the layout of a matrix for them. */
#include "core/sizes.h"
#include "cuda/ops/launch.h"

enum { MOST_SPAN_STEPS = 4, WARPS_A_PROCESSOR = 256 };

/* The parts of the workspace; those that are made on the host come first. */
enum { COLUMNS, ROWS_BEFORE, ROW_NUMBERS, SEAMS, VALUES, CARRIES, PARTS };

typedef struct layout {
    int steps, span_steps, spans;
    int64_t offsets[PARTS + 1];
} layout;

typedef struct state {
    tl_instance viewer; /* holds the views */
    tl_sparse_pass pass;
} state;

static layout lay_out(const tl_instance *instance) {
    const tl_sparse_problem *problem = instance->problem;
    layout made = {.steps = (int)tl_ceil_div(problem->matrix.entries, TL_SPARSE_STEP)};
    made.span_steps = (int)tl_min(
        1 + made.steps / (WARPS_A_PROCESSOR * instance->device->processors), MOST_SPAN_STEPS);
    made.spans = (int)tl_ceil_div(made.steps, made.span_steps);
    const int64_t entries = (int64_t)made.steps * TL_SPARSE_STEP;
    const int64_t words[] = {[COLUMNS] = entries,
                             [ROWS_BEFORE] = made.spans,
                             [ROW_NUMBERS] = problem->empty_rows ? problem->matrix.rows : 0,
                             [SEAMS] = 3 * (made.spans + problem->empty_rows),
                             [VALUES] = entries,
                             [CARRIES] = made.spans};
    for (int part = 0; part < PARTS; part++)
        made.offsets[part + 1] = made.offsets[part] + tl_round_up(4 * words[part], 256);
    return made;
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){lay_out(instance).offsets[PARTS], 0};
}

static const char *declines(const tl_instance *instance) {
    const tl_sparse_matrix *matrix = instance->problem;
    if (instance->kernel == &tl_cuda_sparse_texture &&
        matrix->entries > 4 * (int64_t)TL_VIEW_TEXELS)
        return "takes no more than 2^30 entries, which is what a texture holds";
    if (strstr(instance->kernel->info.name, "texture") && matrix->columns > TL_VIEW_TEXELS)
        return "takes no more than 2^28 columns, which is what a texture holds";
    return NULL;
}

static double estimate(const tl_instance *instance) {
    return tl_memory_seconds(instance, tl_sparse_bytes(instance->problem),
                             *(const double *)instance->kernel->detail);
}

/* Fills the parts before the values, in zeroed host memory, and counts the seams. */
static int mark_rows(const tl_sparse_problem *problem, const layout *parts, char *memory) {
    const tl_sparse_matrix *matrix = &problem->matrix;
    int *columns = (int *)(memory + parts->offsets[COLUMNS]);
    int *rows_before = (int *)(memory + parts->offsets[ROWS_BEFORE]);
    int *row_numbers = (int *)(memory + parts->offsets[ROW_NUMBERS]);
    tl_seam *seams = (tl_seam *)(memory + parts->offsets[SEAMS]);
    const int span = parts->span_steps * TL_SPARSE_STEP;
    int seam_count = 0;
    for (int row = 0, ended = 0, spans = 0; row < matrix->rows; row++) {
        const int first = (int)tl_row_start(matrix, row), end = (int)tl_row_start(matrix, row + 1);
        const int crossed = first == end ? 0 : (end - 1) / span - first / span;
        if (first == end || crossed)
            seams[seam_count++] = (tl_seam){row, first / span, crossed};
        if (first == end)
            continue;
        for (int entry = first; entry < end; entry++)
            columns[entry] = (int)tl_sparse_index(matrix, matrix->column_indices, entry);
        columns[end - 1] |= INT32_MIN;
        while (spans <= (end - 1) / span)
            rows_before[spans++] = ended;
        if (problem->empty_rows)
            row_numbers[ended] = row;
        ended++;
    }
    return seam_count;
}

static tl_status upload(const tl_instance *instance, const layout *parts, int *seam_count,
                        tl_stream *stream, tl_error *error) {
    const tl_sparse_problem *problem = instance->problem;
    const tl_backend *backend = instance->device->backend;
    char *marked, *values = (char *)instance->workspace + parts->offsets[VALUES];
    tl_status status;
    TL_TRY(TL_NEW(marked, parts->offsets[VALUES], "laying out a matrix", error));
    *seam_count = mark_rows(problem, parts, marked);
    TL_STEP(backend->copy(instance->workspace, marked, parts->offsets[VALUES], stream, error));
    TL_STEP(
        backend->fill(values, 0, parts->offsets[PARTS] - parts->offsets[VALUES], stream, error));
    TL_STEP(
        backend->copy(values, problem->matrix.values, 4 * problem->matrix.entries, stream, error));
    status = backend->stream_finish(stream, error);
done:
    free(marked);
    return status;
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const layout parts = lay_out(instance);
    char *memory = instance->workspace;
    state *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    made->pass =
        (tl_sparse_pass){.columns.data = (float *)(memory + parts.offsets[COLUMNS]),
                         .values.data = (float *)(memory + parts.offsets[VALUES]),
                         .steps = parts.steps,
                         .span_steps = parts.span_steps,
                         .spans = parts.spans,
                         .rows_before = (int *)(memory + parts.offsets[ROWS_BEFORE]),
                         .row_numbers = ((const tl_sparse_problem *)instance->problem)->empty_rows
                                            ? (int *)(memory + parts.offsets[ROW_NUMBERS])
                                            : NULL,
                         .carries = (float *)(memory + parts.offsets[CARRIES]),
                         .seams = (tl_seam *)(memory + parts.offsets[SEAMS])};
    if (strstr(instance->kernel->info.name, "texture"))
        TL_TRY(tl_views_create(&made->viewer, stream, error));
    return upload(instance, &parts, &made->pass.seam_count, stream, error);
}

static void destroy(tl_instance *instance) {
    state *made = instance->state;
    if (made)
        tl_views_destroy(&made->viewer);
    free(made);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *stream,
                     tl_error *error) {
    const state *made = instance->state;
    const tl_sparse_task *task = any_task;
    const tl_path path = instance->kernel->info.path;
    tl_sparse_pass pass = made->pass;
    pass.vector_stride = task->vector.strides[0];
    pass.product_stride = task->product.strides[0];
    pass.product = task->product.data;
    TL_TRY(tl_view_of(&made->viewer, &task->vector, 1, stream, &pass.vector, error));
    for (int i = 0; i < 2 && path == TL_PATH_TEXTURE && pass.steps; i++) {
        tl_view *view = i ? &pass.values : &pass.columns;
        const tl_array entries = {(void *)view->data, .ndim = 1,
                                  .shape = {(int64_t)pass.steps * TL_SPARSE_STEP}, .strides = {1}};
        TL_TRY(tl_view_of(&made->viewer, &entries, 4, stream, view, error));
    }
    return tl_cuda_status(tl_launch_sparse(&pass, path, (cudaStream_t)stream), "multiplying",
                          error);
}

/* `share` is of the memory's speed, on an H100 with a banded matrix. */
#define KERNEL(id, name, path, share)                                                           \
    const tl_kernel tl_cuda_sparse_##id = {                                                     \
        .info = {TL_OPERATION_SPARSE, "cuda-sparse-" name, TL_PATH_##path, TL_PRECISION_EXACT}, \
        .detail = &(const double){share},                                                       \
        .declines = declines,                                                                   \
        .estimate = estimate,                                                                   \
        .footprint = footprint,                                                                 \
        .create = create,                                                                       \
        .run = run,                                                                             \
        .destroy = destroy}

KERNEL(global, "global", GLOBAL, 0.9);
KERNEL(readonly, "readonly", READONLY, 0.9);
KERNEL(texture, "texture", TEXTURE, 0.8);
KERNEL(mixed, "mixed", MIXED, 0.95);
KERNEL(mixed_texture, "mixed-texture", MIXED, 0.9);
