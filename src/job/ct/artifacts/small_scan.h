/* A scan with binned pixels and fewer views, and its FBP on a grid that covers the whole field. */
#ifndef TL_JOB_SMALL_SCAN_H
#define TL_JOB_SMALL_SCAN_H

#include "job/ct/calibrate/small_views.h"
#include "job/ct/geometry/setup.h"

/* Starts as all zero. Free it whether or not a call succeeds. */
typedef struct small_scan {
    io_scan described;
    tl_ct_geometry geometry;
    tl_ct_coverage coverage;
    tl_ct_grid grid;
    pixel_bins bins;
    io_range picked; /* among the views that the job uses */
    small_views views;
    tl_analytic *plan;
} small_scan;

/* The plans for small scans go by estimates, so that every run and rank gets the same kernels. */
static const tl_planner_options STEADY_PLANNER = {
    sizeof(tl_planner_options), .precision = TL_PRECISION_EXACT, .tuning = TL_TUNING_NEVER};

/* Bins so many columns, and rows to about the same length, and keeps at least `turn_views` views a
 * turn. This reads nothing, and may be repeated. */
tl_status small_scan_describe(small_scan *small, const setup *made, int64_t bin, int64_t turn_views,
                              tl_error *error);

static inline int64_t small_scan_samples(const small_scan *small) {
    return small->geometry.views * small->geometry.rows * small->geometry.columns;
}

/* Fails if FBP cannot serve the scan, in the words of the option `flag`. */
tl_status small_scan_expect_fbp(const small_scan *small, const char *flag, tl_error *error);

/* Reads the views and plans, within the job's memory less `held_bytes`. */
tl_status small_scan_read(small_scan *small, const scan *input, const job *work, tl_filter filter,
                          int64_t held_bytes, const char *flag, tl_error *error);

/* Reconstructs slices on the host, from a power of the line integrals. */
tl_status small_scan_reconstruct(const small_scan *small, const job *work, int power,
                                 io_range slices, float *values, tl_error *error);

/* Frees the views and the plan, and keeps the description. */
void small_scan_drop_views(small_scan *small);

void small_scan_free(small_scan *small);

#endif
