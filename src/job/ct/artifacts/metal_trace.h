/* Replacing the line integrals of the rays that pass through metal, which are its trace. */
#ifndef TL_JOB_METAL_TRACE_H
#define TL_JOB_METAL_TRACE_H

#include "core/progress.h"
#include "job/ct/artifacts/small_scan.h"

/* Volumes on the grid of a small scan, where the job's kernels run. */
typedef struct metal_volumes {
    const job *work;
    tl_ct_grid grid;
    float *mask;   /* 1 in metal, and else 0 */
    float *prior;  /* the object without metal and streaks; NULL interpolates plainly */
    io_range rows; /* of the small scan, outside which no ray meets metal */
    float cushion; /* a line integral that keeps the ratios of thin parts near 1 */
} metal_volumes;

/* Line integrals, [view][row][column], on the host or on the job's GPU. */
typedef struct traced_rows {
    tl_array integrals;
    int64_t first_view, first_row;
    const small_scan
        *rays;       /* has the same views, and the pixels for which the volumes are projected */
    pixel_bins bins; /* the integrals' pixels in one of those */
    tl_progress progress; /* is asked now and then whether to go on */
} traced_rows;

bool metal_may_meet(const metal_volumes *volumes, const traced_rows *target);

/* A sample's new value does not depend on the other rows and views that are given. */
tl_status metal_mend_trace(const metal_volumes *volumes, const traced_rows *target,
                           tl_error *error);

/* The most host memory that this takes, for a scan with so many pixels to a bin. */
int64_t metal_trace_bytes(const small_scan *rays, const job *work);

#endif
