/* Checking a part, and the geometry and the grid of a part of a scan. */
#include "job/api/file_part.h"
#include "core/options.h"
#include "job/ct/geometry/transforms.h"
#include <inttypes.h>

static tl_status resolve_span(int64_t first, int64_t *count, int64_t step, int64_t total,
                              const char *things, tl_error *error) {
    if (first >= 0 && first < total && step > 0 && *count >= 0 &&
        *count <= (total - 1 - first) / step + 1) {
        *count = *count ? *count : (total - 1 - first) / step + 1;
        return TL_OK;
    }
    return TL_FAIL(error, TL_ERROR_ARGUMENT,
                   "%" PRId64 " %s from %" PRId64 " in steps of %" PRId64
                   " do not lie within the file's %" PRId64,
                   *count, things, first, step, total);
}

tl_status file_resolve_part(const tl_file *file, tl_file_stack stack, const tl_file_part *asked,
                            tl_file_part *part, tl_error *error) {
    if (!file || (unsigned)stack >= TL_FILE_STACKS || !file->info.shapes[stack][0])
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "the file is NULL, or has no such stack");
    const int64_t *shape = file->info.shapes[stack];
    TL_TRY(TL_ADOPT(tl_file_part, part, asked, error));
    part->frame_step = part->frame_step ? part->frame_step : 1;
    TL_TRY(resolve_span(part->first_frame, &part->frames, part->frame_step, shape[0], "frames",
                        error));
    part->frame_step = part->frames > 1 ? part->frame_step : 1;
    return resolve_span(part->first_row, &part->rows, 1, shape[1], "rows", error);
}

/* The slice nearest to where a row's rays pass the axis. */
static int64_t slice_at(const tl_ct_geometry *geometry, const tl_ct_grid *grid, int64_t row) {
    const double last = (double)grid->slices - 1;
    const double z_mm = (geometry->center_row - (double)row) * geometry->row_pitch_mm /
                        tl_ct_magnification(geometry);
    return llround(
        fmin(fmax(last / 2 - (z_mm - grid->center_z_mm) / grid->slice_spacing_mm, 0), last));
}

static tl_ct_grid grid_for(const setup *made, const tl_file_part *part) {
    const tl_ct_geometry *whole = &made->geometry;
    tl_ct_grid grid = made->grid;
    if (whole->beam != TL_BEAM_CONE) {
        grid.slices = part->rows;
    } else if (!whole->vectors && !whole->heights_mm && part->rows < whole->rows) {
        const int64_t first = slice_at(whole, &grid, part->first_row),
                      end = slice_at(whole, &grid, part->first_row + part->rows - 1) + 1;
        tl_grid_take_slices(&grid, first, end - first);
    }
    /* A file's slices are squares of cubes, which stay so if the caller changes their size. */
    grid.lines = 0;
    grid.slice_spacing_mm = grid.slice_thickness_mm = 0;
    return grid;
}

tl_status tl_file_get_geometry(tl_file *file, const tl_file_part *asked, tl_ct_geometry *geometry,
                               tl_ct_grid *grid, tl_error *error) {
    tl_file_part part;
    TL_TRY(file_resolve_part(file, TL_STACK_DATA, asked, &part, error));
    if (!file->info.has_geometry)
        return TL_FAIL(error, TL_ERROR_DATA, "%.900s gives no geometry", file->input.path);
    io_scan_free(&file->part);
    TL_TRY(scan_copy(&file->made.used, &file->part, error));
    scan_pick_views(&file->part, (io_range){part.first_frame, part.frames, part.frame_step}, NULL);
    scan_crop_rows(&file->part, (io_range){part.first_row, part.rows, 1});
    tl_ct_geometry own = scan_geometry(&file->part);
    TL_TRY(tl_ct_resolve(&own, NULL, error));
    const tl_ct_grid own_grid = grid_for(&file->made, &part);
    TL_TRY(TL_HAND_BACK(tl_ct_geometry, geometry, &own, error));
    return grid ? TL_HAND_BACK(tl_ct_grid, grid, &own_grid, error) : TL_OK;
}
