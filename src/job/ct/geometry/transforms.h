/* Functions on the description of a scan: flipping, binning and cropping its detector, picking its
 * views, and turning it into the library's geometry. */
#ifndef TL_JOB_TRANSFORMS_H
#define TL_JOB_TRANSFORMS_H

#include "io/source.h"
#include <tomolith/ct.h>

/* Of a detector with so many columns. Vectors stay as they are. */
void scan_flip(io_scan *described, int64_t columns);

/* The rest take a complete scan: one with its detector's size, an angle or a vector for each view,
 * and no number left unstated that its beam needs. The caller frees `*copy`, also after a failure.
 */
tl_status scan_copy(const io_scan *described, io_scan *copy, tl_error *error);

/* The last columns and rows that fill no bin are dropped. */
void scan_bin(io_scan *described, int64_t columns, int64_t rows);
void scan_crop_rows(io_scan *described, io_range rows);

/* The views of a range, or as many from a rising list unless that is NULL. */
void scan_pick_views(io_scan *described, io_range views, const int64_t *list);

/* Takes the whole turns before the first view off all angles, and rounds them to 2e-10 radians.
 * Runs of views that lie whole turns apart then have the same bits, and so can use one plan. */
void scan_drop_turns(io_scan *described);

/* Multiplies the step from view to view. The first keeps its angle. */
void scan_scale_steps(io_scan *described, double factor);

/* Gives each view of a helix its height, unless it has one. */
tl_status scan_wind_helix(io_scan *described, tl_error *error);

/* Runs the heights the other way over the same stretch. */
void scan_reverse_table(io_scan *described);

/* Gives the orbit of laminography a vector for each view. */
tl_status scan_bend_orbit(io_scan *described, tl_error *error);

/* Gives a scan that has only vectors the angle of its source about z for each view. */
tl_status scan_find_angles(io_scan *described, tl_error *error);

/* It points to the scan's lists. */
tl_ct_geometry scan_geometry(const io_scan *described);

/* A position among bins of so many pixels as one among the pixels. */
static inline double unbinned(double position, int64_t bin) {
    return bin > 1 ? (position + 0.5) * (double)bin - 0.5 : position;
}

#endif
