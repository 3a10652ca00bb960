/* Improving a cone's axis by the mean of all views of a full turn. */
#ifndef TL_CT_ESTIMATE_AXIS_MEAN_VIEW_H
#define TL_CT_ESTIMATE_AXIS_MEAN_VIEW_H

#include "ct/estimate/axis/finder.h"

/* `sense` is that of `found`, which changes only if the mean view knows better. */
tl_status tl_axis_try_mean_view(tl_axis_finder *work, double sense, tl_axis_outcome *found,
                                tl_error *error);

#endif
