/* The inside of an FDK plan. It takes a batch of slices at a time, and for each the views in
 * passes. */
#ifndef TL_CT_ANALYTIC_FDK_PLAN_H
#define TL_CT_ANALYTIC_FDK_PLAN_H

#include "ct/analytic/fdk/geometry.h"
#include "ct/analytic/hierarchical/plan.h"
#include "ct/analytic/pass_clock.h"
#include <tomolith/fdk.h>

/* The buffers on the device, in the order in which data goes through them. The first three and the
 * last are for host arrays, and the four after them for decimation and resampling. */
enum {
    TL_FDK_FLAT,
    TL_FDK_DARK,
    TL_FDK_INPUT,
    TL_FDK_INTEGRALS,
    TL_FDK_FEWER_ROWS,
    TL_FDK_DECIMATED,
    TL_FDK_UPRIGHT,
    TL_FDK_FILTERED,
    TL_FDK_VOLUME,
    TL_FDK_REPAIRED,
    TL_FDK_BUFFERS
};

struct tl_fdk {
    tl_runner runner; /* its instance back-projects */
    tl_cone_scan scan;
    tl_merge_design merging; /* for the hierarchical method */
    tl_filter_problem filter_problem;
    tl_instance integrals, resample, filter;
    tl_decimator decimator;
    tl_slab_rows most_rows; /* in a batch */
    void *buffers[TL_FDK_BUFFERS];
    tl_pass_clock clock;
    tl_fbp_report report;
};

static inline const char *tl_fdk_operation(const tl_fdk *plan) {
    return plan->scan.cone.plane.merging ? TL_OPERATION_MERGED_CONE : TL_OPERATION_CONE;
}

/* Chooses and opens the back-projection kernel, which may take `spare_bytes`. */
tl_status tl_fdk_tune(tl_fdk *plan, int64_t spare_bytes, tl_error *error);

#endif
