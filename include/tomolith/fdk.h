/* Cone-beam reconstruction after Feldkamp, Davis and Kress (FDK).
 *
 * It serves a source that circles the z axis, in a full turn, a short scan or with an offset
 * detector; tl_ct_coverage says which. A tilted detector, or one placed by vectors, is first
 * resampled to an upright one. For voxels of 1.5 pixels or more, the views are decimated along
 * rows and columns, also for back-projection alone. The rules for plans and streams are those of
 * fbp.h.
 *
 * A volume may be made in slabs of slices, each from only the detector rows that it needs. */
#ifndef TOMOLITH_FDK_H
#define TOMOLITH_FDK_H

#include <tomolith/fbp.h>

typedef struct tl_fdk tl_fdk;

/* Reports which detector rows, at least one, are needed for the slices from `first_slice`. It needs
 * no plan, so a caller can size its slabs first. `grid` may be NULL. */
TL_API tl_status tl_fdk_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                 int64_t first_slice, int64_t slices, int64_t *first_row,
                                 int64_t *rows, tl_error *error);

/* In `options`, max_batch_rows counts slices: set it to the most that a run will ask for. A volume
 * that the device cannot hold is done in several batches. `grid` and `options` may be NULL. Fails
 * with TL_ERROR_UNSUPPORTED unless the orbit is circular. */
TL_API tl_status tl_fdk_create(const tl_context *context, const tl_ct_geometry *geometry,
                               const tl_ct_grid *grid, const tl_fbp_options *options, tl_fdk **plan,
                               tl_error *error);

/* Reconstructs the slices from `first_slice` into `volume`: float32, [slice][line][column], in
 * 1/mm. `samples` has all views of the rows from `first_row`, which include those of
 * tl_fdk_get_rows().
 */
TL_API tl_status tl_fdk_run(tl_fdk *plan, const tl_ct_samples *samples, int64_t first_row,
                            const tl_array *volume, int64_t first_slice, const tl_call *call,
                            tl_error *error);

/* Back-projection alone, of float32 `filtered` in place of the samples. A voxel gets the sum over
 * views of the bilinearly interpolated value times the distance weight of tl_fbp_backproject(). It
 * serves only plans that neither resample nor widen the detector: no tilt, vectors or offset. */
TL_API tl_status tl_fdk_backproject(tl_fdk *plan, const tl_array *filtered, int64_t first_row,
                                    const tl_array *volume, int64_t first_slice,
                                    const tl_call *call, tl_error *error);

/* Returns the back-projection kernel. `basis` gets how it was chosen, and may be NULL. */
TL_API const tl_kernel_info *tl_fdk_kernel(const tl_fdk *plan, tl_basis *basis);

/* Waits for the plan's queued work. `batch_rows` counts slices, and a sample that several batches
 * use counts as repaired in each. */
TL_API tl_status tl_fdk_get_report(tl_fdk *plan, tl_fbp_report *report, tl_error *error);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_fdk_destroy(tl_fdk *plan);

#endif
