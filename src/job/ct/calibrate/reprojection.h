/* Reconstructing small views and projecting the result again, on the job's device. */
#ifndef TL_JOB_REPROJECTION_H
#define TL_JOB_REPROJECTION_H

#include "job/ct/calibrate/small_views.h"

typedef struct reprojection {
    io_scan described; /* binned as the views are */
    tl_ct_geometry geometry;
    tl_ct_grid grid;
    tl_analytic *analytic;
    tl_projector *projector;
    tl_array volume;
    bool is_detail;
    bool keeps_strong_detail; /* which the caller may set */
    float faint;              /* a value of the volume that is then halved */
    int64_t field_columns;
} reprojection;

/* With `is_detail`, the views hold only their fine detail. Close it whether or not this succeeds.
 */
tl_status reprojection_open(reprojection *self, const io_scan *used, const small_views *small,
                            bool is_detail, const job *work, tl_error *error);

/* Both hold all views. */
tl_status reproject(reprojection *self, float *views, float *reprojected, tl_error *error);

/* Of the volume that the views give: the sum of the fourth powers of its slopes within the field.
 */
tl_status measure_sharpness(reprojection *self, float *views, double *sharpness, tl_error *error);

/* Accepts one that is all zero. */
void reprojection_close(reprojection *self);

#endif
