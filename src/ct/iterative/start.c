/* The volume that a solver starts from, and the part of it that the caller gets. */
#include "ct/iterative/batch.h"

static tl_status measure_radii(tl_solver *plan, tl_error *error) {
    const tl_ct_grid *grid = &plan->region.grid;
    float *radii;
    TL_TRY(TL_NEW(radii, tl_grid_area(grid), "the field of view", error));
    for (int64_t line = 0; line < grid->lines; line++)
        for (int64_t column = 0; column < grid->size; column++)
            radii[line * grid->size + column] =
                (float)hypot(tl_grid_x_mm(grid, column), tl_grid_y_mm(grid, line));
    const tl_status status = tl_solver_upload(plan, TL_BUFFER_RADII, radii, error);
    free(radii);
    return status;
}

tl_status tl_start_plan(tl_solver *plan, const tl_context *context, const tl_ct_geometry *batch,
                        tl_error *error) {
    const tl_region *region = &plan->region;
    if (plan->buffers[TL_BUFFER_RADII].data)
        TL_TRY(measure_radii(plan, error));
    if (region->object_mm > 0)
        TL_TRY(tl_exterior_plan(plan, error));
    if (plan->options.start != TL_START_FBP)
        return TL_OK;
    /* The data that it gets lack what lies beyond the grid. */
    const double width = region->object_mm > region->field_mm
                             ? fmax(region->field_mm / region->rim.radius_mm, 1)
                             : plan->options.object_width;
    const tl_planner_options planner = {sizeof planner, plan->runner.planner.precision,
                                        .tuning = TL_TUNING_NEVER};
    tl_fbp_options options = {sizeof options, plan->options.filter, width, true,
                              .planner = &planner};
    /* The FBP plan may take its allowance, plus whatever the solver leaves of the limit. */
    if (plan->options.host_bytes && !plan->needs.device_bytes)
        options.host_bytes = plan->options.host_bytes - plan->needs.host_bytes + plan->start_bytes;
    if (plan->options.device_bytes && plan->needs.device_bytes)
        options.device_bytes =
            plan->options.device_bytes - plan->needs.device_bytes + plan->start_bytes;
    return tl_analytic_create(context, batch, &region->grid, &options, &plan->start, error);
}

/* The part of x that the caller's grid is made from. */
static tl_array wanted_part(const tl_solve *run) {
    const tl_region *region = &run->plan->region;
    tl_array wanted = run->x;
    for (int axis = run->plan->is_cone ? 0 : 1; axis < 3; axis++)
        wanted = tl_array_range(&wanted, axis, region->corner[axis],
                                axis ? region->shape[axis] : tl_region_wanted_slices(region));
    return wanted;
}

/* As [line][slice][column], since a decimation mixes along the second axis. */
static tl_array by_lines(tl_array volume) {
    tl_array turned = volume;
    for (int axis = 0; axis < 2; axis++) {
        turned.shape[axis] = volume.shape[1 - axis];
        turned.strides[axis] = volume.strides[1 - axis];
    }
    return turned;
}

tl_status tl_solve_deliver(tl_solve *run, int problem, const tl_array *output, tl_error *error) {
    const tl_instance *means = &run->plan->means;
    const tl_array wanted = wanted_part(run);
    if (means->kernel)
        return means->kernel->run(means,
                                  &(tl_decimate_task){by_lines(wanted), .to = by_lines(*output)},
                                  run->scope.stream, error);
    return TL_APPLY(run, error, .alpha = 1, .a = tl_solve_part(run, &wanted, problem),
                    .result = tl_solve_part(run, output, problem));
}

/* A thick slice goes to each of the thin ones in its place. */
static tl_status start_from_volume(tl_solve *run, const tl_array *given, tl_error *error) {
    const tl_region *region = &run->plan->region;
    const tl_array wanted = wanted_part(run);
    const int64_t parts = tl_max(region->parts, 1);
    for (int64_t part = 0; part < parts; part++) {
        tl_array thin = tl_array_range(&wanted, 0, region->margin + part, given->shape[0]);
        thin.strides[0] *= parts;
        TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = *given, .result = thin));
    }
    return TL_OK;
}

/* Near the top and the bottom of a cone, only some views see a voxel. FDK is wrong there, and the
 * data alone cannot correct it. Such a voxel therefore starts with the value of the nearest voxel
 * above or below that all views see, as if the object continued unchanged. */
static tl_status continue_ends(tl_solve *run, tl_error *error) {
    const tl_region *region = &run->plan->region;
    const tl_ct_grid *grid = &region->grid;
    const tl_bounds axis = region->seen_on_axis, rim = region->seen_at_rim;
    const double top_mm = tl_grid_z_mm(grid, 0);
    const double middle = round((top_mm - (rim.low + rim.high) / 2) / grid->slice_spacing_mm);
    if (!(rim.low <= rim.high && middle >= 0 && middle < (double)grid->slices))
        return TL_OK;
    for (int step = -1; step <= 1; step += 2)
        for (int64_t at = (int64_t)middle + step; at >= 0 && at < grid->slices; at += step) {
            const double z = top_mm - (double)at * grid->slice_spacing_mm;
            const double share = step < 0 ? (axis.high - z) / fmax(axis.high - rim.high, 1e-30)
                                          : (z - axis.low) / fmax(rim.low - axis.low, 1e-30);
            const tl_array slice = tl_array_range(&run->x, 0, at, 1);
            if (share < 1)
                TL_TRY(TL_APPLY(run, error, TL_FORMULA_CHOICE, 0,
                                (float)(fmax(share, -1) * region->field_mm), slice,
                                tl_array_range(&run->x, 0, at - step, 1),
                                run->plan->buffers[TL_BUFFER_RADII], .result = slice));
        }
    return TL_OK;
}

/* FBP leaves false values outside the field of view, which would take many iterations to clear.
 * There the guess at a wide object stays, which x has so far. */
static tl_status start_from_fbp(tl_solve *run, tl_error *error) {
    const tl_solver *plan = run->plan;
    const tl_region *region = &plan->region;
    const tl_ct_samples integrals = {sizeof integrals, .projections = run->data};
    const tl_call call = tl_solve_call(run);
    const bool is_wide = region->object_mm > 0;
    if (is_wide)
        TL_TRY(TL_APPLY(run, error, .alpha = 1, .a = run->x, .result = run->back));
    TL_TRY(tl_analytic_run(plan->start, &integrals, 0, &run->x, 0, &call, error));
    if (is_wide)
        TL_TRY(tl_solve_keep_within(run, (float)region->view_mm, run->back, error));
    if (plan->is_cone)
        TL_TRY(continue_ends(run, error));
    return tl_solve_keep_within(run, (float)region->field_mm, (tl_array){0}, error);
}

tl_status tl_solve_start(tl_solve *run, const tl_array *given, tl_error *error) {
    const tl_start start = run->plan->options.start;
    const bool is_wide = run->plan->region.object_mm > 0;
    run->is_zero = start == TL_START_ZERO && !is_wide;
    if (is_wide)
        TL_TRY(tl_exterior_guess(run, error));
    else if (start != TL_START_FBP)
        TL_TRY(tl_solve_fill(run, &run->x, 0, error));
    if (start == TL_START_FBP)
        TL_TRY(start_from_fbp(run, error));
    if (start == TL_START_VOLUME)
        TL_TRY(start_from_volume(run, given, error));
    if (run->is_zero || !run->settings.nonnegative)
        return TL_OK;
    return TL_APPLY(run, error, TL_FORMULA_LARGER, 1, .a = run->x, .result = run->x);
}
