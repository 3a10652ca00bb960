/* The choice of a method. */
#ifndef TL_JOB_METHOD_H
#define TL_JOB_METHOD_H

#include "job/ct/geometry/setup.h"

/* Settles --method and the defaults that follow from it. Fails if a flag is given that it does not
 * use. */
tl_status choose_method(const setup *made, job *work, tl_error *error);

static inline bool is_analytic(int method) {
    return method == METHOD_FBP || method == METHOD_FOURIER || method == METHOD_HIERARCHICAL;
}

static inline tl_fbp_method fbp_method_of(int method) {
    return method == METHOD_FOURIER        ? TL_FBP_FOURIER
           : method == METHOD_HIERARCHICAL ? TL_FBP_HIERARCHICAL
                                           : TL_FBP_DIRECT;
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
    static const char *const names[] = {"fbp", "sirt",    "sart", "cgls",        "mlem",
                                        "tv",  "fourier", "mbir", "hierarchical"};
    return names[method];
}

/* Call this once the axis has been found and views have been left out. It fails if a helix can no
 * longer have FBP. A default hierarchical method becomes direct FBP if merging no longer pays. */
tl_status confirm_method(const setup *made, settings *set, tl_error *error);

#endif
