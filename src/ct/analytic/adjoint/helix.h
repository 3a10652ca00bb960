/* The transpose of a helix's weighted filtered back-projection: the steps of helix/plan.h, each
 * transposed and in reverse order. */
#ifndef TL_CT_ANALYTIC_ADJOINT_HELIX_H
#define TL_CT_ANALYTIC_ADJOINT_HELIX_H

#include "ct/analytic/adjoint/filter.h"
#include "ct/analytic/filtering.h"
#include "ct/analytic/helix/scan.h"

typedef struct tl_helix_transpose {
    tl_helix_scan scan;
    tl_helix_steps steps; /* with the columns and the rows transposed */
    tl_filter_transpose filter;
    tl_decimate_problem means_problem;
    tl_array thin; /* a batch of the slices of which thick ones are the means */
    tl_instance means, splat, rows, columns, unbin;
    tl_array buffers[2]; /* the steps take them in turn */
} tl_helix_transpose;

/* The transpose starts zeroed, must stay where it is, and is to be closed even if this fails. */
tl_status tl_helix_transpose_open(tl_helix_transpose *helix, tl_runner *runner,
                                  const tl_fbp_request *wanted, tl_error *error);
void tl_helix_transpose_close(tl_helix_transpose *helix);

/* The call has the whole volume, and then all the projections. */
tl_status tl_helix_transpose_run(const tl_helix_transpose *helix, const tl_array_call *array_call,
                                 tl_error *error);

#endif
