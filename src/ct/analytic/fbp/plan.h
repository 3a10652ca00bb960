/* The inside of a filtered back-projection plan. */
#ifndef TL_CT_ANALYTIC_FBP_PLAN_H
#define TL_CT_ANALYTIC_FBP_PLAN_H

#include "ct/analytic/decimation.h"
#include "ct/analytic/filtering.h"
#include "ct/analytic/hierarchical/plan.h"

/* What one batch of rows uses while it is under way. There are two, so that one batch can cross the
 * bus while the other is computed. */
typedef struct tl_fbp_slot {
    void *input, *flat, *dark, *output; /* device copies of host arrays; NULL without staging */
    tl_event *started, *filtered, *finished;
} tl_fbp_slot;

struct tl_fbp {
    tl_runner runner; /* its instance back-projects */
    double *angles_rad;
    tl_filter_problem filter_problem;
    tl_backproject_problem backproject_problem;
    tl_merge_design merging; /* for the hierarchical method */
    tl_instance filter;
    tl_decimator decimator; /* follows the filter, for coarse voxels */
    tl_fbp_report report;

    char *memory; /* one allocation on the device, which holds the buffers below */
    float *filtered, *decimated;
    unsigned long long *repaired;
    tl_fbp_slot slots[2];
};

/* Chooses and opens the back-projection kernel, which may take `spare_bytes`. */
tl_status tl_fbp_tune(tl_fbp *plan, const char *operation, int64_t spare_bytes, tl_error *error);

/* Keeps the middle half of the slice and of the detector, so that the work of laying the samples
 * out keeps its share. */
void tl_backproject_crop(tl_backproject_problem *problem);

#endif
