/* Making the set-up of a scan, following the estimates with it, and what it tells about the scan.
 */
#ifndef TL_JOB_SETUP_H
#define TL_JOB_SETUP_H

#include "job/ct/geometry/setup_state.h"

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
