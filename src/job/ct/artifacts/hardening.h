/* `--beam-hardening auto`. */
#ifndef TL_JOB_HARDENING_H
#define TL_JOB_HARDENING_H

#include "job/ct/geometry/setup.h"

/* Settles the polynomial from a few small slices. The job's device is open, the other estimates are
 * made, and the scan's line integrals are 0 in air. */
tl_status estimate_hardening(const scan *input, const setup *made, job *work, tl_error *error);

#endif
