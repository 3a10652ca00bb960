/* The direction of a scan's rows and the signs of its focal spot's shifts, from rays that were
 * measured twice. */
#ifndef TL_JOB_SCAN_SIGNS_H
#define TL_JOB_SCAN_SIGNS_H

#include "io/scan.h"
#include "io/stack.h"

/* A sign is without effect if the table, or that part of the spot, does not move. */
typedef enum sign_verdict {
    SIGN_WITHOUT_EFFECT,
    SIGN_UNDECIDED,
    SIGN_AS_STATED,
    SIGN_OPPOSITE
} sign_verdict;

typedef struct sign_finding {
    sign_verdict verdict;
    double score; /* by how many standard errors the stated sign fits better; below 0 if worse */
} sign_finding;

typedef struct scan_signs {
    sign_finding rows, shifts[3];
} scan_signs;

/* `integrals` holds float32 and allows concurrent reads. `scan` is a cone beam with a list of
 * angles. The threads hold about `bytes` at most, and the finding does not depend on their number.
 */
tl_status find_scan_signs(io_stack *integrals, const io_scan *scan, int threads, int64_t bytes,
                          scan_signs *found, tl_error *error);

#endif
