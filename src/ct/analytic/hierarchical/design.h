/* The tables with which a problem's views are merged. */
#ifndef TL_CT_ANALYTIC_HIERARCHICAL_DESIGN_H
#define TL_CT_ANALYTIC_HIERARCHICAL_DESIGN_H

#include "ct/analytic/hierarchical/runs.h"

/* Why no kernel can merge the problem's views, as a clause, or NULL. The other functions take no
 * such problem. */
const char *tl_merge_obstacle(const tl_cone_problem *problem);

tl_merge_sizes tl_merge_sizes_of(const tl_cone_problem *problem);

/* Free the design whether or not this succeeds. */
tl_status tl_merge_design_make(tl_merge_design *design, const tl_cone_problem *problem,
                               tl_error *error);
void tl_merge_design_free(tl_merge_design *design);

#endif
