/* The widest that an object can be if nothing within the field is to be thinner than air. */
#ifndef TL_JOB_PORES_H
#define TL_JOB_PORES_H

#include "job/ct/estimate/trial_slices.h"

/* Lowers `width`, in fields of view, if it would make large parts of the slices negative. */
tl_status narrow_to_pores(const trial_slices *work, double *width, tl_error *error);

#endif
