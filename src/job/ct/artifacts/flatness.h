/* The estimator of beam hardening: the polynomial of the line integrals whose slices are flattest.
 */
#ifndef TL_JOB_FLATNESS_H
#define TL_JOB_FLATNESS_H

#include "job/ct/artifacts/patches.h"

typedef enum hardening_sign {
    SHOWS_NONE, /* the material is flat as it is */
    SHOWS_IN_MATERIAL,
    SHOWS_IN_AIR,   /* views that contradict each other leave streaks in the air */
    SHOWS_UNCLEARLY /* no polynomial explains what is uneven */
} hardening_sign;

typedef struct hardening_finding {
    hardening_sign sign;
    double terms[POWERS]; /* the first is 1, which keeps the value of thin parts */
    /* The root mean square unevenness where the sign shows, over the material's level. */
    double before, after;
} hardening_finding;

/* The polynomial is sound up to `highest_integral`. */
tl_status find_hardening(const power_slices *slices, double highest_integral,
                         hardening_finding *found, tl_error *error);

#endif
