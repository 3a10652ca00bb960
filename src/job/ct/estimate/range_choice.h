/* Choosing the turn that a scan makes, from its angles and from what its views show. */
#ifndef TL_JOB_RANGE_CHOICE_H
#define TL_JOB_RANGE_CHOICE_H

#include "job/ct/estimate/range_likelihood.h"

/* Its degrees are 0 to leave the angles alone, and NaN if they are wrong. */
turn choose_turn(const stated_range *range, const range_evidence *found);

#endif
