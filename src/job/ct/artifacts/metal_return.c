/* The metal's outline and values come from the job's own slices, so they are as sharp as without
 * --metal. The model only keeps the brightest streaks from coming back too. */
#include "job/ct/artifacts/metal_return.h"
#include "core/sizes.h"
#include "job/transfer.h"

/* The model's voxels along one axis that lie within `reach` of a place, and one more on each side.
 */
static io_range around(double place, double reach, int64_t count) {
    const int64_t first = (int64_t)fmin(fmax(floor(place - reach), 0), (double)count);
    const int64_t end = (int64_t)fmin(fmax(ceil(place + reach) + 1, 0), (double)count);
    return io_span(first, end - first);
}

static io_range slices_around(const metal_model *model, const setup *made, int64_t slice) {
    const tl_ct_grid *small = &model->volumes.grid, *grid = &made->grid;
    const double spacing_mm = tl_slice_spacing_mm(&model->rays.geometry, small);
    const double own_mm = tl_slice_spacing_mm(&made->geometry, grid);
    const double reach = fmax(grid->slice_thickness_mm, own_mm) / spacing_mm / 2;
    if (made->geometry.beam == TL_BEAM_CONE)
        return around((tl_grid_z_mm(small, 0) - tl_grid_z_mm(grid, (double)slice)) / spacing_mm,
                      reach, small->slices);
    /* Slices and rows share their middle, and bins start from the first row. */
    const double rows = (double)made->geometry.rows / (double)model->rays.bins.rows;
    return around(rows / 2 - 0.5 +
                      ((double)slice - 0.5 * (double)(grid->slices - 1)) * own_mm / spacing_mm,
                  reach, small->slices);
}

static bool is_beside_metal(const metal_model *model, const tl_ct_grid *grid, io_range slices,
                            int64_t at, int kind) {
    const tl_ct_grid *small = &model->volumes.grid;
    const double reach = grid->voxel_mm / small->voxel_mm / 2;
    const double x_mm = tl_grid_x_mm(grid, at % grid->size),
                 y_mm = tl_grid_y_mm(grid, at / grid->size);
    const io_range columns =
        around((x_mm - tl_grid_x_mm(small, 0)) / small->voxel_mm, reach, small->size);
    const io_range lines =
        around((tl_grid_y_mm(small, 0) - y_mm) / small->voxel_mm, reach, small->lines);
    for (int64_t slice = slices.first; slice < slices.first + slices.count; slice++)
        for (int64_t line = lines.first; line < lines.first + lines.count; line++)
            if (memchr(model->is_metal + (slice * small->lines + line) * small->size +
                           columns.first,
                       kind, (size_t)columns.count))
                return true;
    return false;
}

tl_status metal_put_back(const metal_model *model, const setup *made, const tl_array *plain,
                         const tl_array *mended, int64_t first, tl_error *error) {
    const tl_context *gpu = job_gpu(model->volumes.work);
    const int64_t area = tl_grid_area(&made->grid);
    tl_status status = TL_OK;
    float *values;
    TL_TRY(TL_NEW(values, 2 * area, "the metal", error));
    const tl_array with = tl_grid_slices(&made->grid, values, 1);
    const tl_array without = tl_grid_slices(&made->grid, values + area, 1);
    for (int64_t slice = 0; slice < plain->shape[0]; slice++) {
        const io_range near = slices_around(model, made, first + slice);
        if (near.first >= model->slices.first + model->slices.count ||
            near.first + near.count <= model->slices.first)
            continue;
        const tl_array stored = tl_array_range(mended, 0, slice, 1);
        TL_STEP(array_transfer(gpu, with, tl_array_range(plain, 0, slice, 1), error));
        TL_STEP(array_transfer(gpu, without, stored, error));
        for (int64_t at = 0; at < area; at++)
            if (values[at] > model->core_threshold &&
                (is_beside_metal(model, &made->grid, near, at, METAL_CORE) ||
                 (values[at] > model->threshold &&
                  is_beside_metal(model, &made->grid, near, at, METAL))))
                values[area + at] = values[at];
        TL_STEP(array_transfer(gpu, stored, without, error));
    }
done:
    free(values);
    return status;
}
