/* Choosing the bins, the grid and the plan for a plane, and running it on the rows that are kept.
 */
#include "job/ct/planes/direct.h"
#include "core/sizes.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/plan/method.h"
#include "job/transfer.h"
#include <inttypes.h>

enum { FEWEST_COLUMNS = 16, FEWEST_ROWS = 8 }; /* of a binned detector, and of a cone's */
static const int64_t SCRATCH_BYTES = 64 * TL_MIB, GPU_SCRATCH_BYTES = 2048 * TL_MIB;

typedef struct plane_problem {
    ct_state *state;
    const job *work;
    const plane_box *box;
    binned_scan *binned; /* NULL where the resident samples serve */
    io_scan detector;    /* the job's scan, binned */
    tl_ct_geometry geometry;
    tl_ct_grid grid;     /* the box's lines and columns, of all binned slices */
    int64_t first_slice; /* of the box */
} plane_problem;

/* A helix is corrected in blocks of views, which only its slabs know. */
bool direct_plane_serves(const ct_state *state, const job *work) {
    return is_analytic(work->settings.method) && !work->settings.metal &&
           !state->input.file->scan.sub_scans && !setup_averages_rows(&state->made) &&
           (state->made.coverage.circular || !state->wanted.corrects);
}

/* The most pixels that are together no wider than a binned voxel. */
static int64_t bin_within(double voxel_mm, double pixel_mm, int64_t most) {
    return (int64_t)fmax(fmin(voxel_mm / pixel_mm + 1e-6, (double)most), 1);
}

static detector_bins choose_bins(const setup *made, const plane_box *box, int64_t first_slice) {
    const tl_ct_geometry *geometry = &made->geometry;
    const double scale = tl_ct_magnification(geometry);
    detector_bins bins = {1, 1, 0};
    if (box->bin == 1)
        return bins;
    bins.columns = bin_within((double)box->bin * made->grid.voxel_mm * scale, geometry->pitch_mm,
                              geometry->columns / FEWEST_COLUMNS);
    if (geometry->beam != TL_BEAM_CONE)
        return (detector_bins){box->bins[0], bins.columns, first_slice % box->bins[0]};
    if (made->coverage.circular)
        bins.rows = bin_within((double)box->bins[0] * made->grid.slice_spacing_mm * scale,
                               geometry->row_pitch_mm, geometry->rows / FEWEST_ROWS);
    return bins;
}

static void choose_grid(plane_problem *plane) {
    const plane_box *box = plane->box;
    const tl_ct_grid *fine = &plane->state->made.grid;
    const index_range *slices = &plane->work->settings.slices;
    tl_ct_grid *grid = &plane->grid;
    *grid = *fine;
    grid->lines = box->count[1];
    grid->size = box->count[2];
    grid->voxel_mm *= (double)tl_max(box->bins[1], box->bins[2]);
    grid->center_x_mm = tl_grid_x_mm(fine, 0) +
                        plane_box_place(box, 2, (double)(grid->size - 1) / 2) * fine->voxel_mm;
    grid->center_y_mm = tl_grid_y_mm(fine, 0) -
                        plane_box_place(box, 1, (double)(grid->lines - 1) / 2) * fine->voxel_mm;
    plane->first_slice = box->first[0];
    if (plane->geometry.beam != TL_BEAM_CONE) {
        plane->first_slice += slices->first / box->bins[0];
        return;
    }
    const int64_t count = (slices->end - slices->first) / box->bins[0];
    tl_grid_take_slices(grid, slices->first, count * box->bins[0]);
    grid->slices = count;
    grid->slice_spacing_mm *= (double)box->bins[0];
    if (box->bins[0] > 1)
        grid->slice_thickness_mm = fmax(grid->slice_thickness_mm, grid->slice_spacing_mm);
}

/* Gridding takes as long for a line of a slice as for all of it, and a GPU back-projects one slice
 * in less time than it takes to plan the transforms. Only a bin of 1 must follow the job. */
static tl_fbp_method method_for(const plane_problem *plane) {
    const bool pays = plane->box->cut == 0 && !job_gpu(plane->work);
    return plane->work->settings.method == METHOD_FOURIER && (plane->box->bin == 1 || pays)
               ? TL_FBP_FOURIER
               : TL_FBP_DIRECT;
}

static json_t *plan_key(const plane_problem *plane, const tl_fbp_options *options) {
    tl_ct_geometry numbers = plane->geometry;
    json_t *key = geometry_lists(&numbers);
    numbers.angles_rad = numbers.vectors = numbers.heights_mm = numbers.spot_shifts_mm = NULL;
    const tl_planner_options *planner = options->planner;
    json_array_append_new(
        key, json_pack("[oo if II ii s?]", json_stringn_nocheck((char *)&numbers, sizeof numbers),
                       json_stringn_nocheck((const char *)&plane->grid, sizeof plane->grid),
                       (int)options->filter, options->object_width,
                       (json_int_t)options->max_batch_rows, (json_int_t)options->method,
                       (int)planner->precision, (int)planner->path, planner->kernel));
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
                                    .max_batch_rows = plane->box->count[0],
                                    .method = method_for(plane)};
    json_t *key = plan_key(plane, &options);
    tl_status status = TL_OK;
    if (!kept->plan || !json_equal(key, kept->key)) {
        tl_analytic_destroy(kept->plan);
        status = tl_analytic_create(work->context, &plane->geometry, &plane->grid, &options,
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
        TL_TRY(tl_analytic_get_rows(&plane->geometry, &plane->grid, first, *count, &rows->first,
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

static tl_status back_project(const plane_problem *plane, tl_error *error) {
    const plane_box *box = plane->box;
    const job *work = plane->work;
    plane_cache *cache = &plane->state->planes;
    const int64_t slices = box->count[0];
    tl_analytic *plan;
    TL_TRY(reserve_pixels(cache, slices * tl_grid_area(&plane->grid), error));
    TL_TRY(find_plan(plane, &plan, error));
    const tl_array volume =
        array_on(job_gpu(work), tl_grid_slices(&plane->grid, cache->pixels, slices));
    for (int64_t done = 0, count; done < slices; done += count) {
        io_range rows;
        tl_ct_samples samples;
        count = slices - done;
        TL_TRY(find_rows(plane, plane->first_slice + done, &count, &rows, error));
        TL_TRY(get_samples(plane, rows, &samples, error));
        const tl_array part = tl_array_range(&volume, 0, done, count);
        const tl_call call = {sizeof call,
                              .progress = count < slices ? job_keep_waiting : job_progress,
                              .user = (void *)work, .waits = true};
        TL_TRY(tl_analytic_run(plan, &samples, rows.first, &part, plane->first_slice + done, &call,
                               error));
    }
    const tl_array flat = box->image;
    return array_transfer(
        work->context, flat,
        array_on(job_gpu(work), tl_array_2d(cache->pixels, TL_F32, flat.shape[0], flat.shape[1])),
        error);
}

tl_status direct_plane(ct_state *state, const job *work, const plane_box *box, tl_error *error) {
    const detector_bins bins = choose_bins(&state->made, box, work->settings.slices.first);
    plane_problem plane = {state, work, .box = box};
    tl_status status;
    kept_plan_free(&state->kept);
    TL_TRY(plane_cache_update(&state->planes, &state->input, work, error));
    if (state->wanted.corrects || bins.rows * bins.columns > 1)
        TL_TRY(plane_cache_binning(&state->planes, bins, &plane.binned, error));
    TL_STEP(scan_copy(&state->made.used, &plane.detector, error));
    scan_bin(&plane.detector, bins.columns, bins.rows);
    plane.geometry = scan_geometry(&plane.detector);
    TL_STEP(tl_ct_resolve(&plane.geometry, NULL, error));
    choose_grid(&plane);
    status = back_project(&plane, error);
done:
    io_scan_free(&plane.detector);
    return status;
}
