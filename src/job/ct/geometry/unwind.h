/* Recognizing a helix that is described by vectors. */
#ifndef TL_JOB_UNWIND_H
#define TL_JOB_UNWIND_H

#include "io/scan.h"
#include <tomolith/status.h>

/* If the vectors of a scan are those of a helix with an upright detector, replaces them by its
 * angles, heights and numbers. The scan has its detector's size and nothing else. */
tl_status scan_unwind_vectors(io_scan *described, tl_error *error);

#endif
