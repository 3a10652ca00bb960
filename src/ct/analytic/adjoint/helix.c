/* Transposing a helix's reconstruction, a batch of slices and a pass of directions at a time. Each
 * pass adds to the projections. */
#include "ct/analytic/adjoint/helix.h"
#include "core/array.h"
#include "core/sizes.h"
#include "ct/analytic/adjoint/operations.h"

enum { BATCH = 256 };

static tl_status open_matrix(tl_runner *runner, tl_decimate_problem *matrix, int64_t samples,
                             tl_instance *instance, tl_error *error) {
    TL_TRY(tl_decimate_problem_transpose(matrix, (int)samples, error));
    return tl_runner_open(runner, TL_OPERATION_DECIMATE, matrix, instance, error);
}

static tl_status open_means(tl_helix_transpose *helix, tl_runner *runner, tl_error *error) {
    const tl_helix_problem *problem = &helix->scan.helix;
    TL_TRY(tl_runner_array(runner, 3, (int64_t[]){problem->slices, problem->lines, problem->size},
                           false, &helix->thin, error));
    TL_TRY(tl_decimate_problem_make(&helix->means_problem, 1, &helix->scan.means, true, error));
    return tl_runner_open(runner, TL_OPERATION_DECIMATE, &helix->means_problem, &helix->means,
                          error);
}

tl_status tl_helix_transpose_open(tl_helix_transpose *helix, tl_runner *runner,
                                  const tl_fbp_request *wanted, tl_error *error) {
    tl_helix_scan *scan = &helix->scan;
    tl_helix_steps *steps = &helix->steps;
    TL_TRY(tl_helix_scan_make(scan, wanted->geometry, wanted->grid, error));
    TL_TRY(tl_helix_design_rays(steps, scan, error));
    const int slots = tl_helix_set_batch(scan, (int)tl_min(scan->grid.slices, BATCH));
    const int64_t rows = scan->geometry.rows;
    const int64_t floats =
        tl_times3(slots, rows, tl_max(scan->rebin.ray_count, steps->columns.count));
    steps->filter = tl_helix_filter_shape(scan, slots);
    TL_TRY(tl_helix_design_filter(steps, scan, &wanted->options, error));
    for (int i = 0; i < 2; i++)
        TL_TRY(tl_runner_array(runner, 1, &floats, false, &helix->buffers[i], error));
    if (scan->means.width > 0)
        TL_TRY(open_means(helix, runner, error));
    TL_TRY(tl_runner_open(runner, TL_OPERATION_HELIX_SPLAT, &scan->helix, &helix->splat, error));
    TL_TRY(tl_filter_transpose_open(&helix->filter, runner, &steps->filter, slots, error));
    if (steps->rows.count)
        TL_TRY(open_matrix(runner, &steps->rows, rows * scan->spots.levels, &helix->rows, error));
    TL_TRY(open_matrix(runner, &steps->columns, scan->rebin.ray_count, &helix->columns, error));
    return tl_runner_open(runner, TL_OPERATION_UNBIN, &scan->rebin, &helix->unbin, error);
}

void tl_helix_transpose_close(tl_helix_transpose *helix) {
    tl_instance_close(&helix->means);
    tl_decimate_problem_free(&helix->means_problem);
    tl_instance_close(&helix->splat);
    tl_instance_close(&helix->rows);
    tl_instance_close(&helix->columns);
    tl_instance_close(&helix->unbin);
    tl_filter_transpose_close(&helix->filter);
    tl_helix_steps_free(&helix->steps);
    tl_helix_scan_free(&helix->scan);
}

static tl_status run_pass(const tl_helix_transpose *helix, tl_helix_task splat,
                          const tl_array *projections, tl_stream *stream, tl_error *error) {
    const tl_helix_scan *scan = &helix->scan;
    const int64_t slots = tl_helix_slots(splat.pass), rows = scan->geometry.rows,
                  columns = scan->columns.count, levels = scan->spots.levels;
    void *const buffers[] = {helix->buffers[0].data, helix->buffers[1].data};
    const bool mixes_rows = helix->rows.kernel;
    splat.filtered = tl_array_3d(buffers[0], TL_F32, slots, scan->rows.count, columns);
    const tl_decimate_task to_rows = {
        tl_array_3d(buffers[1], TL_F32, slots, scan->rows.count, columns),
        .to = tl_array_3d(buffers[0], TL_F32, slots, rows * levels, columns)};
    const tl_decimate_task to_rays = {
        tl_array_3d(buffers[!mixes_rows], TL_F32, slots, rows, levels * columns),
        .to = tl_array_3d(buffers[mixes_rows], TL_F32, slots, rows, scan->rebin.ray_count)};
    const tl_unbin_task unbin = {{*projections, 0, to_rays.to, splat.pass},
                                 splat.first_slice > 0 || splat.pass.first_direction > 0};
    TL_TRY(helix->splat.kernel->run(&helix->splat, &splat, stream, error));
    TL_TRY(
        tl_filter_transpose_run(&helix->filter, &splat.filtered, &to_rows.from, 0, stream, error));
    if (mixes_rows)
        TL_TRY(helix->rows.kernel->run(&helix->rows, &to_rows, stream, error));
    TL_TRY(helix->columns.kernel->run(&helix->columns, &to_rays, stream, error));
    return helix->unbin.kernel->run(&helix->unbin, &unbin, stream, error);
}

tl_status tl_helix_transpose_run(const tl_helix_transpose *helix, const tl_array_call *array_call,
                                 tl_error *error) {
    const tl_helix_problem *problem = &helix->scan.helix;
    for (int first = 0; first < problem->grid_slices; first += problem->slices) {
        const int count = (int)tl_min(problem->slices, problem->grid_slices - first);
        const tl_array *volume = &array_call->arrays[0];
        tl_helix_task task = {.first_slice = first,
                              .volume = helix->means.kernel
                                            ? tl_array_range(&helix->thin, 0, 0, count)
                                            : tl_array_range(volume, 0, first, count)};
        const tl_decimate_task spread = {tl_by_line(*volume), tl_by_line(task.volume), 0, first};
        if (helix->means.kernel)
            TL_TRY(
                helix->means.kernel->run(&helix->means, &spread, array_call->scope.stream, error));
        for (int direction = 0; direction < problem->half_turn;) {
            task.pass = tl_helix_pass_of(&helix->scan, direction, first, count);
            TL_TRY(run_pass(helix, task, &array_call->arrays[1], array_call->scope.stream, error));
            direction += tl_helix_used(problem, task.pass);
            const double done = first + (double)count * direction / problem->half_turn;
            TL_TRY(
                tl_progress_tell(&array_call->scope.progress, done / problem->grid_slices, error));
        }
    }
    return TL_OK;
}
