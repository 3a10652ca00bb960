/* The set-up of a scan, resolved: its description, the library's geometry, and the volume's grid.
 * Settings count the source's pixels, and the geometry counts binned ones. */
#ifndef TL_JOB_SETUP_STATE_H
#define TL_JOB_SETUP_STATE_H

#include "ct/geometry/grid.h"
#include "job/ct/reading/scan.h"

typedef struct setup {
    io_scan whole; /* all views and pixels of the source, without the axis */
    io_scan used;  /* with the axis, binned, and only the views that are used */
    io_range views;
    int64_t bin_columns, bin_rows;
    tl_ct_geometry geometry; /* of `used` */
    tl_ct_grid grid;
    double lift_mm;     /* by which the default grid was moved along z, to what the views see */
    double joined_mm;   /* from the lowest sub-scan to the highest */
    bool follows_field; /* the flags leave that height open */
    tl_ct_coverage coverage;
    const int64_t *kept_views; /* those of `views` that are not skipped; NULL for all */
    int64_t kept_count;
    bool has_pitch;
    bool sense_is_open; /* a scanner's file gave the angles, which may need negating */
    /* The moments show the sense of rotation, or else they fit the other one a little better. */
    bool is_sense_shown, is_sense_doubtful;
} setup;

#endif
