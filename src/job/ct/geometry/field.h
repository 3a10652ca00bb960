/* The grid that covers what a scan saw. These take a resolved geometry and its coverage. */
#ifndef TL_JOB_FIELD_H
#define TL_JOB_FIELD_H

#include "ct/geometry/upright.h"
#include <tomolith/ct.h>

/* The voxels across so many columns at the axis. It may exceed TL_CT_MAX_SIZE. */
int64_t field_size(const tl_ct_geometry *geometry, int64_t columns, double voxel_mm);

typedef struct field_height {
    int64_t slices;     /* likewise unlimited */
    double center_z_mm; /* a whole number of slices */
} field_height;

/* In cone beam, the part of the axis that the views see, or that a helix scans fully. Otherwise it
 * gives the rows. */
field_height field_height_of(const tl_ct_geometry *geometry, const tl_ct_coverage *coverage,
                             double spacing_mm, double thickness_mm);

/* The heights between which a helix is scanned fully. `low` is not below `high` if there are none.
 */
tl_bounds fully_scanned(const tl_ct_geometry *geometry, const tl_ct_coverage *coverage);

/* Halfway between the first and the last height, to a whole slice; 0 without heights. */
double table_middle(const double *heights_mm, int64_t views, double spacing_mm);

#endif
