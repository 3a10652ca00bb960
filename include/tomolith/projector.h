/* Forward projection and its exact adjoint, for every geometry. plan.h has the rules for arrays.
 *
 * Volumes are [slice][line][column] in 1/mm, and projections [view][row][column] of line integrals.
 * In parallel and fan beam each slice has a row of its own, and a call takes any number of them up
 * to geometry->rows. In cone beam it takes the grid's slices and all rows. */
#ifndef TOMOLITH_PROJECTOR_H
#define TOMOLITH_PROJECTOR_H

#include <tomolith/ct.h>
#include <tomolith/plan.h>

typedef struct tl_projector tl_projector;

/* The views first, first + step, ...: `count` of them, with step >= 1. */
typedef struct tl_view_range {
    int64_t first, count, step;
} tl_view_range;

/* `grid` and `options` may be NULL. A kernel name in the options selects both the forward projector
 * and its adjoint. */
TL_API tl_status tl_projector_create(const tl_context *context, const tl_ct_geometry *geometry,
                                     const tl_ct_grid *grid, const tl_plan_options *options,
                                     tl_projector **plan, tl_error *error);

/* `projections` holds the views of the range, or all if that is NULL. A ray that misses the volume
 * gives 0. Both calls replace their output. */
TL_API tl_status tl_projector_forward(tl_projector *plan, const tl_array *volume,
                                      const tl_view_range *views, const tl_array *projections,
                                      const tl_call *call, tl_error *error);
TL_API tl_status tl_projector_adjoint(tl_projector *plan, const tl_array *projections,
                                      const tl_view_range *views, const tl_array *volume,
                                      const tl_call *call, tl_error *error);

/* Returns the plan's kernel. `basis` gets how it was chosen, and may be NULL. */
TL_API const tl_kernel_info *tl_projector_kernel(const tl_projector *plan, tl_basis *basis);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_projector_destroy(tl_projector *plan);

#endif
