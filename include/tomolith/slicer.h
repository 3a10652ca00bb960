/* Slices of any spacing and thickness in parallel and fan beam.
 *
 * The other plans make a slice of each row in these beams. A slicer takes the means of the rows'
 * line integrals over each slice's thickness, and those plans then take the result as their rows,
 * with a grid whose slice spacing and thickness are 0. plan.h has the rules for arrays. */
#ifndef TOMOLITH_SLICER_H
#define TOMOLITH_SLICER_H

#include <tomolith/ct.h>
#include <tomolith/plan.h>

typedef struct tl_slicer tl_slicer;

/* The detector rows that the slices from `first_slice` are made from. tl_ct_complete() gives the
 * number of slices. */
TL_API tl_status tl_slicer_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                                    int64_t first_slice, int64_t slices, int64_t *first_row,
                                    int64_t *rows, tl_error *error);

/* `options` may be NULL. */
TL_API tl_status tl_slicer_create(const tl_context *context, const tl_ct_geometry *geometry,
                                  const tl_ct_grid *grid, const tl_plan_options *options,
                                  tl_slicer **plan, tl_error *error);

/* Fills `sinograms`, [view][slice][column], for the slices from `first_slice`. `integrals` is
 * [view][row][column] from `first_row`, and includes the rows of tl_slicer_get_rows(). */
TL_API tl_status tl_slicer_run(tl_slicer *plan, const tl_array *integrals, int64_t first_row,
                               const tl_array *sinograms, int64_t first_slice, const tl_call *call,
                               tl_error *error);

/* Returns the plan's kernel. `basis` gets how it was chosen, and may be NULL. */
TL_API const tl_kernel_info *tl_slicer_kernel(const tl_slicer *plan, tl_basis *basis);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_slicer_destroy(tl_slicer *plan);

#endif
