/* The angles of a scan's views, and how many views a list has. */
#ifndef TL_JOB_TRAJECTORY_H
#define TL_JOB_TRAJECTORY_H

#include "io/scan.h"
#include "job/job.h"

/* Gives `trajectory` a new list, from the settings or else from what the source has `stated`. */
tl_status list_angles(io_trajectory *trajectory, int64_t views, const io_scan *stated, job *work,
                      tl_error *error);

/* The views in the file of --vectors, --angles or --heights; 0 without one. */
tl_status count_listed_views(const job *work, int64_t *views, tl_error *error);

/* The same without the repeats of the end angles that stand for flats and darks. */
tl_status count_planned_views(const job *work, int64_t *views, tl_error *error);

static inline const char *beam_name(tl_beam beam) {
    return beam == TL_BEAM_CONE ? "cone" : beam == TL_BEAM_FAN ? "fan" : "parallel";
}

#endif
