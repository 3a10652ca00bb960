/* The heights of a scan's views, and the shifts of its focal spot. */
#ifndef TL_JOB_HELIX_H
#define TL_JOB_HELIX_H

#include "io/scan.h"
#include "job/job.h"

/* Gives a cone beam's `trajectory`, which has its angles, a height and a shift for each view where
 * the settings or the source have `stated` them. */
tl_status list_helix(io_trajectory *trajectory, const io_scan *stated, job *work, tl_error *error);

/* Whether the settings describe a source that travels along the axis. */
static inline bool has_table(const settings *set) {
    return IS_SET(set, helix) || set->heights;
}

#endif
