/* Making the plan for a plane, and running it on the rows that are kept.
 */
#include "job/ct/planes/direct.h"
#include "core/sizes.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/plan/method.h"
#include "job/ct/planes/layout.h"
#include "job/transfer.h"
#include <inttypes.h>

static const int64_t SCRATCH_BYTES = 64 * TL_MIB, GPU_SCRATCH_BYTES = 2048 * TL_MIB;

typedef struct plane_problem {
    ct_state *state;
    const job *work;
    const plane_box *box;
    binned_scan *binned; /* NULL where the resident samples serve */
    io_scan detector;    /* the job's scan, binned */
    tl_ct_geometry geometry;
    plane_layout layout;
    int64_t batch; /* slices that are made at once */
} plane_problem;

/* A helix is corrected in blocks of views, which only its slabs know. */
bool direct_plane_serves(const ct_state *state, const job *work) {
    return is_analytic(work->settings.method) && !work->settings.metal &&
           !state->input.file->scan.sub_scans && !setup_averages_rows(&state->made) &&
           (state->made.coverage.circular || !state->wanted.corrects);
}

static json_t *plan_key(const plane_problem *plane, const tl_fbp_options *options) {
    tl_ct_geometry numbers = plane->geometry;
    json_t *key = geometry_lists(&numbers);
    numbers.angles_rad = numbers.vectors = numbers.heights_mm = numbers.spot_shifts_mm = NULL;
    const tl_planner_options *planner = options->planner;
    json_array_append_new(
        key, json_pack(
                 "[oo if II ii s?]", json_stringn_nocheck((char *)&numbers, sizeof numbers),
                 json_stringn_nocheck((const char *)&plane->layout.grid, sizeof plane->layout.grid),
                 (int)options->filter, options->object_width, (json_int_t)options->max_batch_rows,
                 (json_int_t)options->method, (int)planner->precision, (int)planner->path,
                 planner->kernel));
    return key;
}

static tl_status find_plan(const plane_problem *plane, tl_analytic **plan, tl_error *error) {
    const job *work = plane->work;
    plane_cache *cache = &plane->state->planes;
    plane_plan *kept = &cache->plans[plane->box->cut];
    tl_planner_options planner = job_planner_options(work);
    planner.tuning = TL_TUNING_NEVER;
    const int64_t bytes = cache->bytes / 8 * PLAN_EIGHTHS / 2; /* an axial plan is small */
    const tl_fbp_options options = {sizeof options,
                                    (tl_filter)work->settings.filter,
                                    work->settings.object_width,
                                    .device_arrays_only = true,
                                    .planner = &planner,
                                    .host_bytes = job_gpu(work) ? 0 : bytes,
                                    .device_bytes = bytes,
                                    .max_batch_rows = plane->batch,
                                    .method = plane->layout.method};
    json_t *key = plan_key(plane, &options);
    tl_status status = TL_OK;
    if (!kept->plan || !json_equal(key, kept->key)) {
        tl_analytic_destroy(kept->plan);
        status = tl_analytic_create(work->context, &plane->geometry, &plane->layout.grid, &options,
                                    &kept->plan, error);
    }
    json_decref(kept->key);
    kept->key = key;
    *plan = kept->plan;
    return status;
}

static tl_status get_samples(const plane_problem *plane, io_range rows, tl_ct_samples *samples,
                             tl_error *error) {
    ct_state *state = plane->state;
    if (!plane->binned)
        return resident_samples(&state->planes.resident, rows, samples, error);
    const tl_planner_options planner = job_planner_options(plane->work);
    correction_recipe recipe = {
        &state->made.geometry, state->wanted.corrections, state->wanted.margin_rows,
        tl_min(job_gpu(plane->work) ? GPU_SCRATCH_BYTES : SCRATCH_BYTES, state->planes.bytes / 16)};
    recipe.options.planner = &planner;
    return binned_samples(plane->binned, &state->planes.resident, &recipe, rows, samples, error);
}

/* Lowers `*count` until the rows of so many slices fit. */
static tl_status find_rows(const plane_problem *plane, int64_t first, int64_t *count,
                           io_range *rows, tl_error *error) {
    const held_rows *held =
        plane->binned ? &plane->binned->rows : &plane->state->planes.resident.rows;
    for (rows->step = 1;; *count = tl_ceil_div(*count, 2)) {
        TL_TRY(tl_analytic_get_method_rows(&plane->geometry, &plane->layout.grid,
                                           plane->layout.method, first, *count, &rows->first,
                                           &rows->count, error));
        if (rows->count <= held->cover.count)
            return TL_OK;
        if (*count == 1)
            return TL_FAIL(error, TL_ERROR_MEMORY, "a slice needs %" PRId64 " rows", rows->count);
    }
}

static tl_status reserve_pixels(plane_cache *cache, int64_t count, tl_error *error) {
    if (count <= cache->pixel_count)
        return TL_OK;
    tl_device_free(cache->work->context, cache->pixels);
    cache->pixels = NULL;
    cache->pixel_count = 0;
    TL_TRY(tl_device_allocate(cache->work->context, 4 * count, (void **)&cache->pixels, error));
    cache->pixel_count = count;
    return TL_OK;
}

/* So many slices of the grid, in which the plane is one contiguous run. */
static tl_array lay_volume_out(const plane_problem *plane, int64_t slices) {
    tl_array volume = tl_grid_slices(&plane->layout.grid, plane->state->planes.pixels, slices);
    int64_t stride = 1;
    for (int axis = 2; axis >= 0; axis--)
        if (axis != plane->box->cut) {
            volume.strides[axis] = stride;
            stride *= volume.shape[axis];
        }
    if (volume.shape[plane->box->cut] > 1)
        volume.strides[plane->box->cut] = stride;
    else
        volume = tl_grid_slices(&plane->layout.grid, volume.data, slices);
    return array_on(job_gpu(plane->work), volume);
}

static tl_status fetch(const plane_problem *plane, tl_array volume, int64_t first_slice,
                       tl_error *error) {
    const plane_box *box = plane->box;
    for (int axis = 1; axis < 3; axis++)
        volume = tl_array_range(&volume, axis, plane->layout.first[axis], box->count[axis]);
    const int down = box->cut == 0, across = box->cut == 2 ? 1 : 2;
    tl_array from = tl_array_2d(volume.data, TL_F32, volume.shape[down], volume.shape[across]);
    from.strides[0] = volume.strides[down];
    return array_transfer(plane->work->context,
                          tl_array_range(&box->image, 0, first_slice, from.shape[0]),
                          array_on(job_gpu(plane->work), from), error);
}

static tl_status back_project(const plane_problem *plane, tl_error *error) {
    const job *work = plane->work;
    const int64_t slices = plane->box->count[0];
    tl_analytic *plan;
    TL_TRY(reserve_pixels(&plane->state->planes, plane->batch * tl_grid_area(&plane->layout.grid),
                          error));
    TL_TRY(find_plan(plane, &plan, error));
    for (int64_t done = 0, count; done < slices; done += count) {
        const int64_t first = plane->layout.first[0] + done;
        io_range rows;
        tl_ct_samples samples;
        count = tl_min(plane->batch, slices - done);
        TL_TRY(find_rows(plane, first, &count, &rows, error));
        TL_TRY(get_samples(plane, rows, &samples, error));
        const tl_array volume = lay_volume_out(plane, count);
        const tl_call call = {sizeof call,
                              .progress = count < slices ? job_keep_waiting : job_progress,
                              .user = (void *)work, .waits = true};
        TL_TRY(tl_analytic_run(plan, &samples, rows.first, &volume, first, &call, error));
        TL_TRY(fetch(plane, volume, done, error));
    }
    return TL_OK;
}

tl_status direct_plane(ct_state *state, const job *work, const plane_box *box, tl_error *error) {
    plane_problem plane = {state, work, box, .layout = plane_lay_out(&state->made, work, box)};
    const detector_bins bins = plane.layout.bins;
    tl_status status;
    kept_plan_free(&state->kept);
    TL_TRY(plane_cache_update(&state->planes, &state->input, work, error));
    if (state->wanted.corrects || bins.rows * bins.columns > 1)
        TL_TRY(plane_cache_binning(&state->planes, bins, &plane.binned, error));
    const int64_t fitting = state->planes.bytes / 32 / (4 * tl_grid_area(&plane.layout.grid));
    plane.batch = tl_min(tl_max(fitting, 1), box->count[0]);
    TL_STEP(scan_copy(&state->made.used, &plane.detector, error));
    scan_bin(&plane.detector, bins.columns, bins.rows);
    plane.geometry = scan_geometry(&plane.detector);
    TL_STEP(tl_ct_resolve(&plane.geometry, NULL, error));
    status = back_project(&plane, error);
done:
    io_scan_free(&plane.detector);
    return status;
}
