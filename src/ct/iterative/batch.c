/* The steps that the iterative methods share. */
#include "ct/iterative/batch.h"
#include "core/array.h"

tl_array tl_repeated(tl_array array, const tl_array *like) {
    for (int axis = 0; axis < like->ndim; axis++)
        if (array.shape[axis] == 1 && like->shape[axis] > 1) {
            array.shape[axis] = like->shape[axis];
            array.strides[axis] = 0;
        }
    return array;
}

/* A contiguous array in a buffer, with `rows` along `axis`. */
static tl_array cut(const tl_solver *plan, tl_buffer buffer, int axis, int64_t rows) {
    tl_array array = plan->buffers[buffer];
    if (!plan->is_cone) {
        array.shape[axis] = tl_min(array.shape[axis], rows);
        array.strides[0] = array.shape[1] * array.shape[2];
    }
    return array;
}

void tl_solve_cut(tl_solve *run, int64_t rows) {
    const tl_solver *plan = run->plan;
    run->problems = plan->is_whole ? 1 : (int)rows;
    run->x = cut(plan, TL_BUFFER_X, 0, rows);
    run->back = cut(plan, TL_BUFFER_BACK, 0, rows);
    run->volume = cut(plan, TL_BUFFER_VOLUME, 0, rows);
    run->pull = cut(plan, TL_BUFFER_PULL, 0, rows);
    const tl_array *pairs = &plan->buffers[TL_BUFFER_WATCHED];
    if (pairs->data) {
        const int64_t slices = tl_min(run->x.shape[0], pairs->shape[0] / 2);
        run->watched = tl_array_range(pairs, 0, 0, slices);
        run->moved = tl_array_range(pairs, 0, slices, slices);
    }
    run->data = cut(plan, TL_BUFFER_DATA, 1, rows);
    run->misfit = cut(plan, TL_BUFFER_MISFIT, 1, rows);
    run->misfit.shape[0] = run->data.shape[0];
    run->rays = cut(plan, TL_BUFFER_RAYS, 1, rows);
    run->weights = cut(plan, TL_BUFFER_WEIGHTS, 1, rows);
    run->voxel_weights = tl_repeated(cut(plan, TL_BUFFER_VOXEL_WEIGHTS, 0, rows), &run->x);
    run->ray_weights = tl_repeated(plan->buffers[TL_BUFFER_RAY_WEIGHTS], &run->data);
}

tl_array tl_solve_part(const tl_solve *run, const tl_array *volume, int problem) {
    return run->plan->is_whole ? *volume : tl_array_range(volume, 0, problem, 1);
}

static int repeat_progress(void *user, double fraction) {
    (void)fraction;
    const tl_solve *run = user;
    return tl_progress_cancels(&run->scope.progress, run->fraction);
}

/* On a CPU one projection can take long, so the inner call also checks for cancellation. */
tl_call tl_solve_call(tl_solve *run) {
    const bool asks = run->scope.progress.report && run->x.place == TL_PLACE_HOST;
    return (tl_call){sizeof(tl_call), run->scope.stream, asks ? repeat_progress : NULL,
                     .user = run};
}

tl_status tl_solve_forward(tl_solve *run, const tl_array *volume, const tl_view_range *views,
                           const tl_array *rays, tl_error *error) {
    const tl_call call = tl_solve_call(run);
    return tl_projector_forward(run->plan->projector, volume, views, rays, &call, error);
}

tl_status tl_solve_adjoint(tl_solve *run, const tl_array *rays, const tl_view_range *views,
                           const tl_array *volume, tl_error *error) {
    const tl_call call = tl_solve_call(run);
    return tl_projector_adjoint(run->plan->projector, rays, views, volume, &call, error);
}

tl_status tl_solve_totals(tl_solve *run, double *totals, tl_error *error) {
    const tl_backend *backend = run->plan->runner.device->backend;
    TL_TRY(backend->copy(totals, run->plan->numbers->totals,
                         run->problems * (int64_t)sizeof *totals, run->scope.stream, error));
    return backend->stream_finish(run->scope.stream, error);
}

tl_status tl_sum_voxels(tl_solve *run, tl_vector_task task, double *totals, tl_error *error) {
    const tl_instance *sum = &run->plan->vectors.sum;
    task.total = run->plan->numbers->totals;
    task.sums_frames = !run->plan->is_whole;
    TL_TRY(sum->kernel->run(sum, &task, run->scope.stream, error));
    return totals ? tl_solve_totals(run, totals, error) : TL_OK;
}

static tl_array rows_first(const tl_array *array) {
    tl_array turned = *array;
    for (int axis = 0; axis < 2; axis++) {
        turned.shape[axis] = array->shape[1 - axis];
        turned.strides[axis] = array->strides[1 - axis];
    }
    return turned;
}

tl_status tl_sum_rays(tl_solve *run, tl_vector_task task, double *totals, tl_error *error) {
    tl_array *const arrays[] = {&task.a, &task.b, &task.c, &task.result};
    for (int i = 0; i < TL_COUNT(arrays) && !run->plan->is_whole; i++)
        *arrays[i] = rows_first(arrays[i]);
    return tl_sum_voxels(run, task, totals, error);
}

static tl_array factors_like(const tl_solve *run, tl_array like) {
    like.data = run->plan->numbers->factors;
    memset(like.strides, 0, sizeof like.strides);
    return like;
}

/* A copy from pageable host memory has read its source when it returns, so `factors` may be
 * temporary. */
static tl_status send(const tl_solve *run, const float *factors, int count, tl_error *error) {
    return run->plan->runner.device->backend->copy(run->plan->numbers->factors, factors,
                                                   count * (int64_t)sizeof *factors,
                                                   run->scope.stream, error);
}

tl_status tl_solver_upload(tl_solver *plan, tl_buffer buffer, const float *values,
                           tl_error *error) {
    const tl_backend *backend = plan->runner.device->backend;
    const tl_array *target = &plan->buffers[buffer];
    TL_TRY(backend->copy(target->data, values, 4 * tl_array_count(target), plan->runner.stream,
                         error));
    return backend->stream_finish(plan->runner.stream, error);
}

tl_status tl_solve_spread(tl_solve *run, const double *numbers, tl_array *voxels, tl_array *rays,
                          tl_error *error) {
    float factors[TL_SOLVER_BATCH];
    for (int i = 0; i < run->problems; i++)
        factors[i] = (float)numbers[i];
    if (voxels) {
        *voxels = factors_like(run, run->x);
        voxels->strides[0] = !run->plan->is_whole;
    }
    if (rays) {
        *rays = factors_like(run, run->data);
        rays->strides[1] = !run->plan->is_whole;
    }
    return send(run, factors, run->problems, error);
}

tl_status tl_solve_fill(tl_solve *run, const tl_array *array, float value, tl_error *error) {
    TL_TRY(send(run, &value, 1, error));
    return TL_APPLY(run, error, .alpha = 1, .a = factors_like(run, *array), .result = *array);
}

tl_status tl_solve_keep_within(tl_solve *run, float radius_mm, tl_array outside, tl_error *error) {
    return TL_APPLY(run, error, TL_FORMULA_CHOICE, 0, radius_mm, run->x, outside,
                    tl_repeated(run->plan->buffers[TL_BUFFER_RADII], &run->x), .result = run->x);
}

tl_array tl_views_of(tl_array rays, const tl_view_range *views) {
    if (!rays.data || !views)
        return rays;
    rays = tl_array_range(&rays, 0, views->first, views->count);
    rays.strides[0] *= views->step;
    return rays;
}

tl_status tl_solve_weigh_misfit(tl_solve *run, const tl_view_range *views, tl_error *error) {
    const tl_array misfit = tl_views_of(run->misfit, views);
    return run->weights.data ? TL_APPLY(run, error, TL_FORMULA_DOT, .a = misfit,
                                        .b = tl_views_of(run->weights, views), .result = misfit)
                             : TL_OK;
}

tl_status tl_solve_compare(tl_solve *run, tl_vector_task task, tl_error *error) {
    const tl_backend *backend = run->plan->runner.device->backend;
    TL_TRY(run->is_zero ? backend->fill(run->misfit.data, 0, 4 * tl_array_count(&run->misfit),
                                        run->scope.stream, error)
                        : tl_solve_forward(run, &run->x, NULL, &run->misfit, error));
    task.a = task.result = run->misfit;
    task.b = run->data;
    if (!run->weights.data)
        return tl_sum_rays(run, task, NULL, error);
    TL_TRY(tl_sum_rays(run,
                       (tl_vector_task){TL_FORMULA_WEIGHTED_DIFFERENCE, .a = run->misfit,
                                        .b = run->data, .c = run->weights},
                       NULL, error));
    TL_TRY(tl_combine(&run->plan->vectors, task, run->scope.stream, error));
    return tl_solve_weigh_misfit(run, NULL, error);
}

tl_status tl_solve_subtract(tl_solve *run, tl_error *error) {
    return tl_solve_compare(run, (tl_vector_task){TL_FORMULA_SQUARED_BLEND, -1, .beta = 1}, error);
}
