/* What the plans of FBP and FDK do for the hierarchical method. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_PLAN_H
#define TL_CT_ANALYTIC_HIERARCHICAL_PLAN_H

#include "ct/analytic/hierarchical/design.h"

/* Fails with TL_ERROR_UNSUPPORTED if the method cannot serve the problem. */
tl_status tl_hierarchical_expect(const tl_cone_problem *problem, tl_error *error);

/* Whether it can, and is so much the faster that a job should use it. */
bool tl_hierarchical_pays(const tl_cone_problem *problem);

/* Raises the end of a designed filter's band, which the shifts soften. */
void tl_hierarchical_sharpen(tl_filter_problem *filter);

#endif
