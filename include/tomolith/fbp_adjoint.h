/* The transpose of filtered back-projection, which gives the gradient of a loss on its result.
 * plan.h has the rules for arrays.
 *
 * From finite line integrals to a volume, tl_fbp_run(), tl_fdk_run() and tl_analytic_run() are
 * linear: a helix's rebinning, weights, padding, the filter and an interpolating back-projection.
 * This transposes each of those steps, so it is not the projector of projector.h followed by a
 * filter. It computes in float32. */
#ifndef TOMOLITH_FBP_ADJOINT_H
#define TOMOLITH_FBP_ADJOINT_H

#include <tomolith/fbp.h>

typedef struct tl_fbp_adjoint tl_fbp_adjoint;

/* Takes the arguments of the plan to transpose, and ignores the limits and any pinned kernel or
 * path among its options. Fails with TL_ERROR_UNSUPPORTED for the Fourier method, for a helix that
 * analytic.h refuses, and for a cone beam that FDK resamples: one with a turned detector or
 * vectors. `grid` and `options` may be NULL. */
TL_API tl_status tl_fbp_adjoint_create(const tl_context *context, const tl_ct_geometry *geometry,
                                       const tl_ct_grid *grid, const tl_fbp_options *options,
                                       tl_fbp_adjoint **plan, tl_error *error);

/* Overwrites `projections`. The shapes are those of tl_projector_forward() for all views. A voxel
 * that is not finite spoils the whole of each row that sees it, which on a helix is a row of a
 * parallel view, with rays from many measured views. */
TL_API tl_status tl_fbp_adjoint_run(tl_fbp_adjoint *plan, const tl_array *volume,
                                    const tl_array *projections, const tl_call *call,
                                    tl_error *error);

/* Waits for the plan's queued work. Accepts NULL. */
TL_API void tl_fbp_adjoint_destroy(tl_fbp_adjoint *plan);

#endif
