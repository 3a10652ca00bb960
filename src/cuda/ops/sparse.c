/* The GPU's sparse kernels as registry entries, and the layout of a matrix for them. */
#include "core/sizes.h"
#include "cuda/ops/launch.h"

enum { MOST_SPAN_STEPS = 4, WARPS_A_PROCESSOR = 256 };

/* The parts of the workspace. */
enum { COLUMNS, VALUES, ROWS_BEFORE, SEAMS, CARRIES, PARTS };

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
    layout made = {
        .steps = (int)tl_ceil_div(problem->matrix.entries + problem->empty_rows, TL_SPARSE_STEP)};
    made.span_steps = (int)tl_min(
        1 + made.steps / (WARPS_A_PROCESSOR * instance->device->processors), MOST_SPAN_STEPS);
    made.spans = (int)tl_ceil_div(made.steps, made.span_steps);
    const int64_t entries = (int64_t)made.steps * TL_SPARSE_STEP;
    const int64_t words[] = {[COLUMNS] = entries,
                             [ROWS_BEFORE] = made.spans,
                             [SEAMS] = 3 * made.spans,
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

/* The order within a row is free. It is chosen so that the 32 gathers of one instruction, which are
 * every fourth entry of a group, take neighboring entries of the row, and so share more sectors. */
static void place_row(const tl_sparse_matrix *matrix, int64_t row, int64_t at, int *columns,
                      float *values) {
    int64_t entry = tl_row_start(matrix, row);
    const int64_t end = at + tl_max(1, tl_row_start(matrix, row + 1) - entry);
    if (entry == tl_row_start(matrix, row + 1))
        columns[at++] = TL_NO_COLUMN;
    for (int64_t stop; at < end; at = stop) {
        stop = tl_min(end, tl_round_up(at + 1, TL_SPARSE_GROUP));
        for (int turn = 0; turn < 4; turn++)
            for (int64_t place = at + turn; place < stop; place += 4, entry++) {
                columns[place] = (int)tl_sparse_index(matrix, matrix->column_indices, entry);
                values[place] = matrix->values[entry];
            }
    }
    columns[end - 1] |= INT32_MIN;
}

/* Fills the parts before the carries, in zeroed host memory, and counts the seams. */
static int place_rows(const tl_sparse_matrix *matrix, const layout *parts, char *memory) {
    int *rows_before = (int *)(memory + parts->offsets[ROWS_BEFORE]);
    tl_seam *seams = (tl_seam *)(memory + parts->offsets[SEAMS]);
    const int span = parts->span_steps * TL_SPARSE_STEP;
    int seam_count = 0, spans = 0;
    for (int64_t row = 0, at = 0; row < matrix->rows; row++) {
        place_row(matrix, row, at, (int *)(memory + parts->offsets[COLUMNS]),
                  (float *)(memory + parts->offsets[VALUES]));
        const int first_span = (int)(at / span);
        at += tl_max(1, tl_row_start(matrix, row + 1) - tl_row_start(matrix, row));
        const int last_span = (int)((at - 1) / span);
        if (last_span > first_span)
            seams[seam_count++] = (tl_seam){(int)row, first_span, last_span - first_span};
        while (spans <= last_span)
            rows_before[spans++] = (int)row;
    }
    return seam_count;
}

static tl_status upload(const tl_instance *instance, const layout *parts, int *seam_count,
                        tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    tl_status status;
    char *placed;
    TL_TRY(TL_NEW(placed, parts->offsets[CARRIES], "laying out a matrix", error));
    *seam_count = place_rows(instance->problem, parts, placed);
    TL_STEP(backend->copy(instance->workspace, placed, parts->offsets[CARRIES], stream, error));
    status = backend->stream_finish(stream, error);
done:
    free(placed);
    return status;
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const layout parts = lay_out(instance);
    char *memory = instance->workspace;
    state *made;
    TL_TRY(TL_NEW(made, 1, "a kernel", error));
    instance->state = made;
    made->pass = (tl_sparse_pass){.columns.data = (float *)(memory + parts.offsets[COLUMNS]),
                                  .values.data = (float *)(memory + parts.offsets[VALUES]),
                                  .steps = parts.steps,
                                  .span_steps = parts.span_steps,
                                  .spans = parts.spans,
                                  .rows_before = (int *)(memory + parts.offsets[ROWS_BEFORE]),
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
    for (int i = 0; i < 2 && path == TL_PATH_TEXTURE; i++) {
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
