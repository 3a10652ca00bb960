/* The steps that transpose filtered back-projection, on the CPU's threads.
 *
 * In splatting a thread owns a view, so it may scatter. It adds into a frame [column][row] with a
 * margin, where the rows of a column are adjacent like the slices of a pixel. */
#include "cpu/kernels.h"
#include "cpu/ops/stretch.h"
#include "cpu/scalar.h"
#include "cpu/threads.h"
#include "ct/analytic/adjoint/fold.h"

#include "ct/analytic/adjoint/splat.h"

enum { MARGIN = 2, RUN = 64 };

static int frame_height(const tl_splat_problem *problem, int64_t rows) {
    return problem->is_cone ? (int)rows + MARGIN : tl_splat_groups(rows) * TL_SPLAT_LANES;
}

static int64_t frame_floats(const tl_splat_problem *problem, int64_t rows) {
    return (int64_t)(problem->plane.columns + MARGIN) * frame_height(problem, rows);
}

static tl_footprint splat_footprint(const tl_instance *instance) {
    const tl_splat_problem *problem = instance->problem;
    const int64_t frame_bytes = 4 * frame_floats(problem, problem->plane.geometry.rows);
    return (tl_footprint){
        tl_splat_copy_bytes(problem) + frame_bytes * instance->device->info.threads, 0};
}

/* The two columns of the frame that a pixel goes to, and their weights. */
typedef struct pair {
    float *restrict left, *restrict right;
    float to_left, to_right;
} pair;

TL_KERNEL_INLINE void add_slices(const tl_splatting *work, const float *restrict slices, pair to) {
    for (int first = 0; first < work->depth; first += TL_SPLAT_LANES)
#pragma omp simd
        for (int lane = 0; lane < TL_SPLAT_LANES; lane++) {
            to.left[first + lane] += to.to_left * slices[first + lane];
            to.right[first + lane] += to.to_right * slices[first + lane];
        }
}

TL_KERNEL_INLINE void add_cone(const tl_splatting *work, const float *restrict slices,
                               float nearness, pair to) {
    const float start = work->center_row + 1 + work->top * nearness, step = work->drop * nearness;
    const float end = (float)work->task.rows.shape[1] + 1;
    for (int slice = 0; slice < work->task.volume.shape[0]; slice++) {
        const float place = start + (float)slice * step;
        if (!(place > 0 && place < end))
            continue;
        const int row = (int)place;
        const float lower = (place - (float)row) * slices[slice], upper = slices[slice] - lower;
        to.left[row] += to.to_left * upper;
        to.left[row + 1] += to.to_left * lower;
        to.right[row] += to.to_right * upper;
        to.right[row + 1] += to.to_right * lower;
    }
}

/* Up to RUN pixels of a line, from `first`. */
TL_KERNEL_INLINE void splat_run(tl_ray_model model, bool is_cone, const tl_splatting *work,
                                tl_direction turn, int line, int first, float *frame, int height) {
    const tl_rays rays = work->rays;
    const int count = (int)tl_min(RUN, work->size - first), origin = rays.center_column + 1;
    const float end = (float)work->task.rows.shape[2] + 1;
    float columns[RUN], weights[RUN], nearnesses[RUN];
#pragma omp simd
    for (int i = 0; i < RUN; i++) {
        const tl_hit hit =
            tl_project(model, &rays, turn, rays.left + (float)(first + i), rays.top - (float)line);
        columns[i] = hit.column;
        weights[i] = hit.weight;
        nearnesses[i] = hit.nearness;
    }
    for (int i = 0; i < count; i++) {
        const float place = columns[i] + (float)origin;
        if (!(place > 0 && place < end))
            continue;
        const int column = (int)place;
        const float share = (columns[i] - (float)(column - origin)) * weights[i];
        float *left = frame + (int64_t)column * height;
        const pair to = {left, left + height, weights[i] - share, share};
        const float *slices = work->copy + ((int64_t)line * work->size + first + i) * work->depth;
        if (is_cone)
            add_cone(work, slices, nearnesses[i], to);
        else
            add_slices(work, slices, to);
    }
}

static void splat_view(const tl_splat_problem *problem, const tl_splatting *work, int view,
                       float *frame) {
    const tl_array *rows = &work->task.rows;
    const tl_direction turn = work->directions[work->task.first_view + view];
    const int height = frame_height(problem, rows->shape[1]);
    memset(frame, 0, sizeof *frame * frame_floats(problem, rows->shape[1]));
#define SPLAT(model, is_cone) splat_run(model, is_cone, work, turn, line, first, frame, height)
    for (int line = 0; line < work->lines; line++)
        for (int first = 0; first < work->size; first += RUN)
            TL_SPLAT_DISPATCH(problem, SPLAT);
    for (int64_t row = 0; row < rows->shape[1]; row++)
        for (int64_t column = 0; column < rows->shape[2]; column++)
            *tl_place_of(rows, view, row, column) =
                frame[(column + 1) * height + row + problem->is_cone];
}

/* The tasks of these two loops are a tl_splatting. */
static void copy_line(void *context, int64_t line, int thread) {
    (void)thread;
    tl_splat_copy_line(((const tl_cpu_run *)context)->task, (int)line);
}

static void splat_one(void *context, int64_t view, int thread) {
    const tl_splat_problem *problem = ((const tl_cpu_run *)context)->instance->problem;
    const tl_splatting work = *(const tl_splatting *)((const tl_cpu_run *)context)->task;
    float *frames = work.copy + tl_splat_copy_bytes(problem) / 4;
    splat_view(problem, &work, (int)view,
               frames + thread * frame_floats(problem, work.task.rows.shape[1]));
}

static tl_status splat(const tl_instance *instance, const void *task, tl_stream *stream,
                       tl_error *error) {
    (void)stream, (void)error;
    const tl_splatting work = tl_splatting_of(instance->problem, task, instance->workspace);
    const int threads = instance->device->info.threads;
    tl_cpu_run context = {instance, &work};
    if (!work.task.has_same_volume)
        tl_parallel_for(threads, work.lines, copy_line, &context);
    tl_parallel_in_order(threads, work.task.rows.shape[0], splat_one, &context);
    return TL_OK;
}

static void fold_line(void *context, int64_t line, int thread) {
    (void)thread;
    const tl_instance *instance = ((const tl_cpu_run *)context)->instance;
    const tl_fold_task *task = ((const tl_cpu_run *)context)->task;
    const int view = (int)(line / task->rows.shape[1]), row = (int)(line % task->rows.shape[1]);
    const tl_ends ends = tl_fold_ends(instance->problem, task, view, row, 0, 1);
    tl_fold(instance->problem, task, ends, view, row, 0, 1);
}

static tl_status fold(const tl_instance *instance, const void *any_task, tl_stream *stream,
                      tl_error *error) {
    (void)stream, (void)error;
    const tl_fold_task *task = any_task;
    tl_parallel_for(instance->device->info.threads, task->rows.shape[0] * task->rows.shape[1],
                    fold_line, &(tl_cpu_run){instance, task});
    return TL_OK;
}

TL_CPU_KERNEL(splat, TL_OPERATION_SPLAT, "cpu-splat", .footprint = splat_footprint, .run = splat);
TL_CPU_KERNEL(fold, TL_OPERATION_FOLD, "cpu-fold", .footprint = tl_no_footprint, .run = fold);
