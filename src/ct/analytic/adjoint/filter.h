/* The transpose of the filter: its convolution, which is symmetric, and then the fold. */
#ifndef TL_CT_ANALYTIC_ADJOINT_FILTER_H
#define TL_CT_ANALYTIC_ADJOINT_FILTER_H

#include "core/runner.h"
#include "ct/operations.h"

typedef struct tl_filter_transpose {
    const tl_filter_problem *forward;
    tl_filter_problem convolution; /* it borrows the forward problem's tables */
    tl_instance convolve, fold;
    tl_array padded, repaired;
} tl_filter_transpose;

/* The length of a convolved row: a stretch that ends with the row and its padding. */
static inline int tl_convolved_width(const tl_filter_problem *forward) {
    return (forward->pad > forward->before ? forward->pad : forward->before) + forward->columns +
           forward->pad;
}

/* For up to so many views at a time. The transpose starts zeroed, must stay where it is, and is to
 * be closed even if this fails. */
tl_status tl_filter_transpose_open(tl_filter_transpose *filter, tl_runner *runner,
                                   const tl_filter_problem *forward, int views, tl_error *error);
void tl_filter_transpose_close(tl_filter_transpose *filter);

/* From rows of the forward problem's `width` to rows of its `columns`. */
tl_status tl_filter_transpose_run(const tl_filter_transpose *filter, const tl_array *from,
                                  const tl_array *to, int first_view, tl_stream *stream,
                                  tl_error *error);

#endif
