/* The tables of the filter step. */
#ifndef TL_CT_ANALYTIC_FILTER_DESIGN_H
#define TL_CT_ANALYTIC_FILTER_DESIGN_H

#include "ct/operations.h"
#include <tomolith/fbp.h>

/* The host memory that a problem's tables take. */
int64_t tl_filter_problem_bytes(const tl_ct_geometry *geometry);

/* A problem with its sizes and no tables: enough to choose a kernel. */
tl_filter_problem tl_filter_problem_shape(const tl_ct_geometry *geometry,
                                          const tl_ct_geometry *wide, int rows);

/* Adds the tables. Free the problem whether or not this succeeds. */
tl_status tl_filter_problem_design(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                                   tl_filter filter, double object_width, tl_error *error);
/* Adds only the taper and the response, for a caller that makes its own weights. */
tl_status tl_filter_design_response(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                                    tl_filter filter, double object_width, tl_error *error);
void tl_filter_problem_free(tl_filter_problem *problem);

#endif
