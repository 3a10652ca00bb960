/* A helical scan as parallel views: the problems of the steps that lead from samples to slices. */
#ifndef TL_CT_ANALYTIC_HELIX_SCAN_H
#define TL_CT_ANALYTIC_HELIX_SCAN_H

#include "ct/analytic/helix/interpolation.h"
#include "ct/analytic/helix/spots.h"
#include <tomolith/fbp.h>

typedef struct tl_helix_scan {
    tl_ct_geometry geometry; /* without its lists */
    tl_ct_grid wanted, grid; /* the caller's, and the one that is back-projected */
    tl_decimation means;     /* from the slices of `grid` to the wanted ones */
    tl_spots spots;
    double radius_mm;           /* of the mean spot's orbit */
    double lags_rad[2];         /* the least and the most of any ray */
    double ray_mm;              /* between the rays of one level, at the axis */
    tl_resampled columns, rows; /* of the parallel views, in mm at the axis */
    tl_rebin_problem rebin;     /* without `rays` until the steps are designed */
    tl_helix_problem helix;
} tl_helix_scan;

/* Whether a geometry is for this method rather than for FDK. One that is not valid is not. */
bool tl_is_helix(const tl_ct_geometry *geometry);

/* Validates the caller's structs. Fails with TL_ERROR_UNSUPPORTED, and the reason, for an orbit
 * that the method cannot serve. Free the scan whether or not this succeeds. */
tl_status tl_helix_scan_make(tl_helix_scan *scan, const tl_ct_geometry *geometry,
                             const tl_ct_grid *grid, tl_error *error);
void tl_helix_scan_free(tl_helix_scan *scan);

/* The measured views, at least one, that some slices of `grid` are made from. */
tl_view_span tl_helix_views_of(const tl_helix_scan *scan, int first_slice, int slices);

/* The pass from `first_direction` for some slices. It has an even number of directions. */
tl_helix_pass tl_helix_pass_of(const tl_helix_scan *scan, int first_direction, int first_slice,
                               int slices);

/* Sizes the back-projection's problem for any batch of so many slices, and gives the most slots in
 * a pass. */
int tl_helix_set_batch(tl_helix_scan *scan, int slices);

/* Slices as [line][slice][column], since the decimation that takes their means mixes the middle
 * axis. */
static inline tl_array tl_by_line(tl_array slices) {
    const tl_array given = slices;
    for (int axis = 0; axis < 2; axis++) {
        slices.shape[axis] = given.shape[1 - axis];
        slices.strides[axis] = given.strides[1 - axis];
    }
    return slices;
}

/* The steps between rebinning and back-projection. `rows` has a count of 0 if they stay as they
 * are. */
typedef struct tl_helix_steps {
    tl_decimate_problem columns, rows;
    tl_filter_problem filter;
} tl_helix_steps;

/* The filter's sizes and no tables, for so many slots. */
tl_filter_problem tl_helix_filter_shape(const tl_helix_scan *scan, int slots);

/* Designs the rebinning's rays, and the columns and rows. The steps start zeroed. Free them whether
 * or not this or the next succeeds. */
tl_status tl_helix_design_rays(tl_helix_steps *steps, tl_helix_scan *scan, tl_error *error);
/* Adds the tables to `steps->filter`. */
tl_status tl_helix_design_filter(tl_helix_steps *steps, const tl_helix_scan *scan,
                                 const tl_fbp_options *options, tl_error *error);
void tl_helix_steps_free(tl_helix_steps *steps);

#endif
