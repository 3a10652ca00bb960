/* The GPU's hierarchical kernels as registry entries: their memory, and the loop over runs of views
 * and groups of blocks. */
#include "ct/analytic/hierarchical/runs.h"
#include "cuda/hierarchical/launch.h"

typedef struct variant {
    bool is_fan;
    tl_cone_launcher *from_cells; /* NULL for float32 images */
    double update_ps, merge_ps;   /* for a voxel and a merged view, or a view, on an H100 */
} variant;

/* The most blocks in a launch. With fewer, the GPU idles for longer while the last ones finish. */
enum { MOST_CONE_BLOCKS = 512, MOST_FAN_BLOCKS = 4096 };

/* The sizes of a group, and its buffers in the workspace. */
typedef struct layout {
    int room, width, height;
    int down, layers; /* blocks in a group, which spans the volume's lines */
    tl_cone_view *views, *merged;
    tl_merge_shares *shares;
    tl_shift_record *records;
    tl_patch *patches;
    tl_anchor *origins;
    unsigned *peaks;
    void *halves, *images;
    int64_t bytes;
} layout;

static const variant *variant_of(const tl_instance *instance) {
    return instance->kernel->detail;
}

static tl_cone_problem problem_of(const tl_instance *instance) {
    return variant_of(instance)->is_fan ? tl_fan_as_cone(instance->problem)
                                        : *(const tl_cone_problem *)instance->problem;
}

/* A group takes about twice the memory of a task's samples and volume, at the most. */
static void size_group(const tl_cone_problem *problem, const variant *kind, int64_t block_bytes,
                       layout *made) {
    const tl_backproject_problem *plane = &problem->plane;
    const int64_t task_bytes = 4 * (tl_times3(problem->task_views, problem->rows, plane->columns) +
                                    tl_times3(plane->slices, plane->lines, plane->size));
    const int64_t across = tl_ceil_div(plane->size, TL_MERGE_SIDE),
                  down = tl_ceil_div(plane->lines, TL_MERGE_SIDE);
    const int64_t most =
        kind->is_fan ? MOST_FAN_BLOCKS : tl_min(2 * task_bytes / block_bytes, MOST_CONE_BLOCKS);
    const int64_t lines = tl_max(most / across, 1);
    made->down = (int)tl_ceil_div(down, tl_ceil_div(down, lines));
    made->layers = (int)tl_max(tl_min(lines / down, tl_ceil_div(plane->slices, TL_MERGE_SIDE)), 1);
}

/* The 16-byte loads in the halves of a task's views, with their margins. */
static int64_t loads_of_halves(const tl_cone_problem *problem) {
    return tl_times3(problem->task_views + 1, TL_ROW_LOADS(problem->plane.columns),
                     TL_VIEW_ROWS(problem->rows));
}

static layout lay_out(const tl_instance *instance) {
    const variant *kind = variant_of(instance);
    const tl_cone_problem problem = problem_of(instance);
    const tl_merge_sizes *sizes = &problem.plane.merging->sizes;
    layout made = {tl_merge_room(&problem, TL_MOST_MERGED_VIEWS), sizes->patch_columns,
                   .height = kind->is_fan ? (int)tl_min(problem.rows, TL_MERGE_SIDE)
                                          : (int)tl_round_up(sizes->patch_rows, 4)};
    const int64_t image_bytes =
                      (kind->from_cells ? 8 : 4) * tl_times3(made.room, made.width, made.height),
                  record_bytes = problem.task_views * (int64_t)sizeof *made.records;
    size_group(&problem, kind, image_bytes + record_bytes, &made);
    const int64_t views = problem.plane.views,
                  blocks = tl_ceil_div(problem.plane.size, TL_MERGE_SIDE) * made.down * made.layers;
    char *memory = instance->workspace;
#define CARVE(member, count) \
    made.member = tl_carve(memory, &made.bytes, (count) * (int64_t)sizeof *made.member)
    CARVE(views, views);
    CARVE(merged, sizes->turn_views + TL_MOST_MERGED_VIEWS);
    CARVE(shares, views);
    CARVE(records, blocks * problem.task_views);
    CARVE(patches, blocks * (made.room + 1));
    CARVE(origins, blocks * made.room);
    CARVE(peaks, TL_CONE_VIEWS + 1);
#undef CARVE
    if (kind->from_cells)
        made.halves = tl_carve(memory, &made.bytes, 16 * loads_of_halves(&problem));
    made.images = tl_carve(memory, &made.bytes, blocks * image_bytes);
    return made;
}

static bool is_bulk(const tl_instance *instance) {
    return variant_of(instance)->from_cells == tl_launch_cone_bulk;
}

static const char *declines(const tl_instance *instance) {
    if (!variant_of(instance)->from_cells)
        return NULL;
    if (instance->device->capability < 80)
        return "needs compute capability 8.0";
    const tl_cone_problem *problem = instance->problem;
    if (loads_of_halves(problem) > INT32_MAX)
        return "takes no more than 32 GiB of samples at a time";
    return tl_cone_cells_decline(problem, instance->device, is_bulk(instance));
}

static double estimate(const tl_instance *instance) {
    const variant *kind = variant_of(instance);
    const tl_cone_problem problem = problem_of(instance);
    const tl_backproject_problem *plane = &problem.plane;
    const double slices = (double)tl_round_up(plane->slices, kind->is_fan       ? 1
                                                             : kind->from_cells ? TL_MERGE_SIDE
                                                                                : 16);
    return 1e-12 * (kind->update_ps * plane->merging->sizes.merged_per_view + kind->merge_ps) *
           slices * plane->size * plane->lines * problem.task_views * 132 /
           instance->device->processors;
}

static tl_footprint footprint(const tl_instance *instance) {
    return (tl_footprint){lay_out(instance).bytes, 0};
}

static tl_status create(tl_instance *instance, tl_stream *stream, tl_error *error) {
    const tl_backend *backend = instance->device->backend;
    const tl_cone_problem problem = problem_of(instance);
    const tl_merge_design *design = problem.plane.merging;
    const layout place = lay_out(instance);
    const int64_t views = problem.plane.views,
                  merged = design->sizes.turn_views + TL_MOST_MERGED_VIEWS;
    TL_TRY(backend->copy(place.views, design->views, views * (int64_t)sizeof *place.views, stream,
                         error));
    TL_TRY(backend->copy(place.shares, design->shares, views * (int64_t)sizeof *place.shares,
                         stream, error));
    return backend->copy(place.merged, design->merged, merged * (int64_t)sizeof *place.merged,
                         stream, error);
}

/* tl_array_range() for float32. The module does not link the library. */
static tl_array part_of(tl_array array, int axis, int64_t first, int64_t count) {
    array.data = (float *)array.data + first * array.strides[axis];
    array.shape[axis] = count;
    return array;
}

/* For the whole of a task's volume. To the direct kernels, an image is a detector whose first cell
 * is at its center, and their views come in pairs. */
static tl_merge_pass pass_of(const tl_instance *instance, const layout *place, tl_cone_task task,
                             tl_merge_run run) {
    const variant *kind = variant_of(instance);
    const tl_cone_problem problem = problem_of(instance);
    const tl_merge_design *design = problem.plane.merging;
    tl_merge_pass pass = {.cone = tl_cone_pass_of(&problem, &task),
                          .blocks = design->blocks,
                          .is_fan = kind->is_fan,
                          .first_row = task.first_row - problem.center_row,
                          .width = place->width,
                          .height = place->height,
                          .fills_depth = kind->from_cells != NULL,
                          .views = place->views + run.first_view,
                          .merged = place->merged + (run.merged - design->merged),
                          .shares = place->shares + run.first_view,
                          .records = place->records,
                          .patches = place->patches,
                          .halves = place->halves,
                          .row_loads = TL_ROW_LOADS(problem.plane.columns),
                          .view_rows = TL_VIEW_ROWS((int)task.filtered.shape[1])};
    tl_pass *plane = &pass.cone.plane;
    plane->filtered = part_of(task.filtered, 0, run.first_view - task.first_view, run.views);
    plane->adds = task.adds || run.first_view > task.first_view;
    plane->views = (int)tl_round_up(run.merged_views, 2);
    plane->columns = place->width - 1;
    plane->rays.center_column = -1;
    plane->packed.memory = place->images;
    plane->packed.peaks = place->peaks;
    pass.cone.rows = place->height - 2;
    pass.cone.top_row = 1;
    pass.cone.origins = place->origins;
    if (kind->from_cells)
        tl_cone_fit_windows(&problem, instance->device, is_bulk(instance), &pass.cone);
    return pass;
}

/* Keeps some lines, and some slices of the whole grid. */
static tl_merge_pass group_of(tl_merge_pass pass, int line, int lines, int slice, int slices) {
    tl_pass *plane = &pass.cone.plane;
    const int first = (int)tl_max(slice, pass.cone.first_slice);
    plane->slices = (int)tl_min(slice + slices, pass.cone.first_slice + plane->slices) - first;
    plane->lines = (int)tl_min(lines, plane->lines - line);
    plane->volume = part_of(plane->volume, 0, first - pass.cone.first_slice, plane->slices);
    plane->volume = part_of(plane->volume, 1, line, plane->lines);
    plane->rays.top -= (float)line;
    pass.cone.first_slice = first;
    pass.first_line = line;
    pass.count = tl_cone_merged_blocks(&pass.cone);
    return pass;
}

static cudaError_t launch_group(const tl_instance *instance, const tl_merge_pass *group,
                                const tl_cone_views *merged, cudaStream_t stream) {
    tl_cone_launcher *from_cells = variant_of(instance)->from_cells;
    cudaError_t failure = tl_launch_merge_shifts(group, stream);
    if (!failure)
        failure = (from_cells ? tl_launch_merge_cells : tl_launch_merge_floats)(group, stream);
    return failure      ? failure
           : from_cells ? from_cells(&group->cone, merged, instance->device, stream)
                        : tl_launch_backproject_floats(group, stream);
}

static tl_status run(const tl_instance *instance, const void *any_task, tl_stream *any_stream,
                     tl_error *error) {
    const variant *kind = variant_of(instance);
    const tl_merge_design *design = problem_of(instance).plane.merging;
    const tl_cone_task task =
        kind->is_fan ? tl_fan_task_as_cone(any_task) : *(const tl_cone_task *)any_task;
    const layout place = lay_out(instance);
    const int lines = place.down * TL_MERGE_SIDE, slices = place.layers * TL_MERGE_SIDE;
    const int end = task.first_view + (int)task.filtered.shape[0];
    cudaStream_t stream = (cudaStream_t)any_stream;
    cudaError_t failure = cudaSuccess;
    for (int view = task.first_view; view < end && !failure;) {
        const tl_merge_run views = tl_merge_next_run(design, view, end, place.room);
        const tl_merge_pass pass = pass_of(instance, &place, task, views);
        tl_cone_views merged;
        for (int slot = 0; slot < TL_CONE_VIEWS; slot++) /* as in a direct pass */
            merged.of[slot] = views.merged[slot < pass.cone.plane.views ? slot : 0];
        if (kind->from_cells)
            failure = tl_launch_merge_halves(&pass, design->gain, stream);
        for (int slice = task.first_slice / TL_MERGE_SIDE * TL_MERGE_SIDE;
             slice < task.first_slice + task.volume.shape[0]; slice += slices)
            for (int line = 0; line < task.volume.shape[1] && !failure; line += lines) {
                const tl_merge_pass group = group_of(pass, line, lines, slice, slices);
                failure = launch_group(instance, &group, &merged, stream);
            }
        view += views.views;
    }
    return tl_cuda_status(failure, "back-projecting merged views", error);
}

#define KERNEL(id, operation, name, path, precision, ...)                                \
    const tl_kernel tl_cuda_merged_##id = {.info = {TL_OPERATION_MERGED_##operation,     \
                                                    "cuda-merged-" name, TL_PATH_##path, \
                                                    TL_PRECISION_##precision},           \
                                           .detail = &(const variant){__VA_ARGS__},      \
                                           .declines = declines,                         \
                                           .estimate = estimate,                         \
                                           .footprint = footprint,                       \
                                           .create = create,                             \
                                           .run = run}

KERNEL(fan, FAN, "fan", GLOBAL, EXACT, true, NULL, 1, 0.1);
KERNEL(global, CONE, "global", GLOBAL, EXACT, false, NULL, 1.5, 0.15);
KERNEL(shared, CONE, "shared", SHARED, FAST, false, tl_launch_cone_shared, 0.38, 0.045);
KERNEL(bulk, CONE, "bulk", SHARED, FAST, false, tl_launch_cone_bulk, 0.31, 0.045);
