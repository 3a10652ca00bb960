/* A cone-beam scan as FDK's operations need it, and which rows a slab of slices sees. */
#ifndef TL_CT_ANALYTIC_FDK_GEOMETRY_H
#define TL_CT_ANALYTIC_FDK_GEOMETRY_H

#include "ct/analytic/decimation.h"
#include "ct/analytic/fdk/operations.h"
#include "ct/geometry/upright.h"
#include <tomolith/fbp.h>

/* Views go from the measured detector to the "real" one, which is coarser for coarse voxels or
 * thick slices, and otherwise the same, and from that to the upright one. */
typedef struct tl_cone_scan {
    tl_ct_geometry measured; /* without its angles or vectors */
    tl_decimation rows;      /* from there to the real detector */
    tl_upright upright;
    tl_resample_problem resample; /* has warps only if the scan resamples */
    tl_cone_problem cone;         /* the caller sets the sizes of a task */
    double *vectors;              /* a copy */
    int row_margin;               /* more upright rows that a slab needs on each side */
} tl_cone_scan;

/* Validates the caller's structs. The scan must stay where it is; free it whether or not this
 * succeeds. */
tl_status tl_cone_scan_make(tl_cone_scan *scan, const tl_ct_geometry *geometry,
                            const tl_ct_grid *grid, tl_error *error);
void tl_cone_scan_free(tl_cone_scan *scan);

/* Makes the scan fit for a method, or fails if that cannot serve it. */
tl_status tl_cone_scan_use(tl_cone_scan *scan, tl_fbp_method method, tl_error *error);

typedef struct tl_slab_rows {
    tl_rows upright, real, measured;
} tl_slab_rows;

tl_slab_rows tl_rows_of_slab(const tl_cone_scan *scan, int64_t first_slice, int64_t slices);

/* The most rows that so many slices need anywhere in the volume. */
tl_slab_rows tl_most_rows(const tl_cone_scan *scan, int64_t slices);

/* tl_fdk_get_rows() for any method. */
tl_status tl_cone_get_rows(const tl_ct_geometry *geometry, const tl_ct_grid *grid,
                           tl_fbp_method method, int64_t first_slice, int64_t slices,
                           int64_t *first_row, int64_t *rows, tl_error *error);

#endif
