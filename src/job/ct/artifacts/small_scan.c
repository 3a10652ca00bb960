/* Describing, reading and reconstructing a small copy of a scan. */
#include "job/ct/artifacts/small_scan.h"
#include "core/sizes.h"
#include "job/ct/geometry/field.h"
#include "job/ct/geometry/transforms.h"
#include "job/ct/reading/window.h"

/* With a window of so many rows, a small view has the same bits for any memory. */
enum { WINDOW_ROWS = 32, BATCH_SLICES = 16 };

static int64_t view_step(const setup *made, int64_t turn_views) {
    const tl_ct_geometry *geometry = &made->geometry;
    const double *angles = geometry->angles_rad;
    const double turns = made->coverage.circular
                             ? made->coverage.range_rad / (2 * M_PI)
                             : fabs(angles[geometry->views - 1] - angles[0]) / (2 * M_PI);
    return tl_max((int64_t)((double)geometry->views / fmax(turns, 0.5) / (double)turn_views), 1);
}

tl_status small_scan_describe(small_scan *small, const setup *made, int64_t bin, int64_t turn_views,
                              tl_error *error) {
    const tl_ct_geometry *large = &made->geometry;
    const int64_t step = view_step(made, turn_views);
    const int64_t rows = (int64_t)((double)bin * large->pitch_mm / large->row_pitch_mm + 0.01);
    small_scan_free(small);
    small->bins = (pixel_bins){tl_min(bin, large->columns), tl_min(tl_max(rows, 1), large->rows)};
    small->picked = (io_range){0, tl_ceil_div(large->views, step), step};
    TL_TRY(scan_copy(&made->used, &small->described, error));
    scan_bin(&small->described, small->bins.columns, small->bins.rows);
    scan_pick_views(&small->described, small->picked, NULL);
    tl_ct_geometry *geometry = &small->geometry;
    *geometry = scan_geometry(&small->described);
    small->coverage = tl_ct_coverage_default();
    TL_TRY(tl_ct_resolve(geometry, NULL, error));
    TL_TRY(tl_ct_get_coverage(geometry, &small->coverage, error));
    tl_ct_grid *grid = &small->grid;
    *grid = tl_ct_grid_default();
    grid->size =
        small->coverage.offset_detector ? small->coverage.field_columns : geometry->columns;
    if (geometry->beam == TL_BEAM_CONE) {
        grid->slice_spacing_mm = geometry->row_pitch_mm / tl_ct_magnification(geometry);
        const field_height seen =
            field_height_of(geometry, &small->coverage, grid->slice_spacing_mm, 0);
        grid->slices = tl_min(seen.slices, TL_CT_MAX_SIZE);
        grid->center_z_mm = seen.center_z_mm;
    }
    return tl_ct_complete(geometry, grid, error);
}

tl_status small_scan_expect_fbp(const small_scan *small, const char *flag, tl_error *error) {
    io_range rows;
    tl_error why;
    if (tl_analytic_get_rows(&small->geometry, &small->grid, 0, 1, &rows.first, &rows.count,
                             &why) == TL_OK)
        return TL_OK;
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%s looks at the scan by FBP, which cannot serve it: %.700s", flag, why.message);
}

tl_status small_scan_read(small_scan *small, const scan *input, const job *work, tl_filter filter,
                          int64_t held_bytes, const char *flag, tl_error *error) {
    const tl_ct_geometry *geometry = &small->geometry;
    const int64_t window =
        tl_min(WINDOW_ROWS, input->rows) * window_row_bytes(window_on(input, small->picked));
    const int64_t plan =
        BATCH_SLICES * (16 * geometry->views * geometry->columns + 8 * tl_grid_area(&small->grid));
    const int64_t taken = scan_fixed_bytes(input) + held_bytes + 4 * small_scan_samples(small);
    const int64_t spare = job_memory(work) - taken, least = tl_max(window, plan);
    if (spare < least)
        return TL_FAIL(error, TL_ERROR_MEMORY,
                       "%s reconstructs a small copy of the scan, which needs --memory %.0fM", flag,
                       ceil((double)job_memory_for(taken + least) / TL_MIB));
    TL_TRY(read_small_views(input, small->picked, small->bins, spare, work, &small->views, error));
    const double width = work->settings.object_width;
    const tl_fbp_options options = {sizeof options,           filter,
                                    isnan(width) ? 1 : width, .planner = &STEADY_PLANNER,
                                    .host_bytes = spare,      .max_batch_rows = BATCH_SLICES};
    return tl_analytic_create(work->context, geometry, &small->grid, &options, &small->plan, error);
}

tl_status small_scan_reconstruct(const small_scan *small, const job *work, int power,
                                 io_range slices, float *values, tl_error *error) {
    const small_views *views = &small->views;
    const tl_array all =
        tl_array_3d(views->values, TL_F32, views->views, views->rows, views->columns);
    const tl_array volume = tl_grid_slices(&small->grid, values, slices.count);
    const tl_call call = {sizeof call, .progress = job_keep_waiting, .user = (void *)work,
                          .waits = true};
    tl_ct_samples samples = tl_ct_samples_default();
    io_range rows;
    TL_TRY(tl_analytic_get_rows(&small->geometry, &small->grid, slices.first, slices.count,
                                &rows.first, &rows.count, error));
    samples.projections = tl_array_range(&all, 1, rows.first, rows.count);
    samples.hardening[power] = 1;
    return tl_analytic_run(small->plan, &samples, rows.first, &volume, slices.first, &call, error);
}

void small_scan_drop_views(small_scan *small) {
    tl_analytic_destroy(small->plan);
    free(small->views.values);
    small->plan = NULL;
    small->views.values = NULL;
}

void small_scan_free(small_scan *small) {
    small_scan_drop_views(small);
    io_scan_free(&small->described);
    *small = (small_scan){0};
}
