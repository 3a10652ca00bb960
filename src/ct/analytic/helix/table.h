/* What follows for a helical back-projection from the motion of the table. */
#ifndef TL_CT_ANALYTIC_HELIX_TABLE_H
#define TL_CT_ANALYTIC_HELIX_TABLE_H

#include "ct/analytic/helix/operations.h"

typedef struct tl_helix_table {
    int64_t views;
    const double *turned_rad;    /* as tl_spots_find() gives them */
    const double *heights_mm;    /* NULL if they are all 0 */
    double spot_z_mm, radius_mm; /* of the mean focal spot */
    const tl_rebin_problem *rebin;
    const tl_ct_grid *grid;
} tl_helix_table;

/* Takes a problem whose views, columns and rows are chosen. Fails with TL_ERROR_UNSUPPORTED if the
 * pitch is too high. */
tl_status tl_helix_follow_table(tl_helix_problem *helix, const tl_helix_table *table,
                                tl_error *error);

#endif
