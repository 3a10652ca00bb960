/* The set-up of a scan, resolved: its description, the library's geometry, and the volume's grid.
 * Settings count the source's pixels, and the geometry counts binned ones. */
#ifndef TL_JOB_SETUP_H
#define TL_JOB_SETUP_H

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
} setup;

/* For an open scan: prepares it, and settles the geometry and the grid as far as the flags and the
 * source do. The axis is the detector's middle unless they say where it is. Free the set-up
 * whether or not this succeeds. */
tl_status setup_of_scan(setup *made, scan *input, job *work, tl_error *error);

/* Likewise, for a scan of --shape that is yet to be made. */
tl_status setup_of_shape(setup *made, job *work, tl_error *error);

/* Uses only these views of the source, which it borrows, or with NULL all of --views again. */
tl_status setup_keep_views(setup *made, const int64_t *views, int64_t count, const job *work,
                           tl_error *error);

/* Once the range of the angles has been looked for: takes it from the settings. */
tl_status setup_take_range(setup *made, job *work, tl_error *error);

/* Takes the axis and the detector's pose from the settings as they are now, and changes none. */
tl_status setup_take_pose(setup *made, const job *work, tl_error *error);

/* Once the axis and the sense of rotation have been looked for: takes them from the settings. The
 * axis may turn out to be that of an offset detector, for which the grid widens. */
tl_status setup_take_axis(setup *made, job *work, tl_error *error);

/* Leaves the set-up all zero, and accepts one that is. */
void setup_free(setup *made);

/* Whether a slicer must turn the rows into the slices' own, which the plans then take as rows. */
static inline bool setup_averages_rows(const setup *made) {
    return made->geometry.beam != TL_BEAM_CONE && made->grid.slice_spacing_mm > 0;
}

/* The grid for those plans. */
tl_ct_grid setup_plan_grid(const setup *made);

typedef enum scan_kind {
    HELIX,
    FREE_ORBIT,
    LAMINOGRAPHY,
    LIMITED_ANGLE,
    OFFSET_DETECTOR,
    FULL_TURN,
    HALF_TURN,
    SHORT_SCAN
} scan_kind;

scan_kind setup_kind(const setup *made);
const char *scan_kind_name(scan_kind kind);

/* Laminography: the source circles the axis, but from so far above or below that FDK loses much. */
bool setup_is_slanted(const setup *made);

/* Between slices, lines and columns of the volume; 0 without a pitch. */
void setup_spacing(const setup *made, double spacing_mm[3]);

#endif
