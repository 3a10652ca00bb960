/* The choice of a method. */
#ifndef TL_JOB_METHOD_H
#define TL_JOB_METHOD_H

#include "job/ct/geometry/setup.h"

/* Settles --method and the defaults that follow from it. Fails if a flag is given that it does not
 * use. */
tl_status choose_method(const setup *made, job *work, tl_error *error);

static inline bool is_analytic(int method) {
    return method == METHOD_FBP || method == METHOD_FOURIER;
}

static inline bool has_prior(int method) {
    return method == METHOD_TV || method == METHOD_MBIR;
}

/* The default follows --values, which is settled later than the method. */
static inline bool weighs_by_counts(const settings *set) {
    return IS_SET(set, weighting) ? set->weighting == WEIGHTING_COUNTS
                                  : set->method == METHOD_MBIR && set->values != VALUES_ATTENUATION;
}

static inline tl_solver_method solver_of(int method) {
    return method == METHOD_MBIR ? TL_SOLVER_MBIR : (tl_solver_method)(method - METHOD_SIRT);
}

static inline const char *method_name(int method) {
    static const char *const names[] = {"fbp",  "sirt", "sart",    "cgls",
                                        "mlem", "tv",   "fourier", "mbir"};
    return names[method];
}

/* Once the axis has been found and views have been left out, which can rule out a helix's FBP. */
tl_status expect_method_serves(const setup *made, const settings *set, tl_error *error);

#endif
