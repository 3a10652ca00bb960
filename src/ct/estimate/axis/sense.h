/* A fan's or cone's sense of rotation, from its opposite rays. */
#ifndef TL_CT_ESTIMATE_AXIS_SENSE_H
#define TL_CT_ESTIMATE_AXIS_SENSE_H

#include "ct/estimate/axis/finder.h"

/* `both` holds a first guess for the given sense and one for the other, and gets their fits. */
tl_status tl_axis_choose_sense(tl_axis_finder *work, tl_axis_outcome both[2], tl_ct_axis *center,
                               tl_error *error);

#endif
