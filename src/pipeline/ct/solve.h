/* Reconstructing a scan into files by an iterative method. */
#ifndef TL_PIPELINE_SOLVE_H
#define TL_PIPELINE_SOLVE_H

#include "pipeline/ct/setup.h"

/* Settles --method, and fails if a flag is set that it does not use. `asked` is the settings from
 * before the setup filled in defaults. */
tl_status choose_method(const settings *asked, const setup *made, job *work, tl_error *error);

/* The whole of `ct`, for a scan that is prepared and an iterative method. */
tl_status solve_scan(scan *input, setup *made, job *work, tl_error *error);

/* What solve_scan() chooses from the data, once a job and whatever the slices. The first comes
 * after the survey, and the second serves parallel and fan beam. */
tl_status choose_field_width(scan *input, const setup *made, job *work, tl_error *error);
tl_status choose_tv_weight(scan *input, tl_solver *plan, const tl_call *call,
                           tl_solver_settings *wanted, tl_error *error);

static inline bool is_analytic(int method) {
    return method == METHOD_FBP || method == METHOD_FOURIER;
}

static inline const char *method_name(int method) {
    static const char *const names[] = {"fbp", "sirt", "sart", "cgls", "mlem", "tv", "fourier"};
    return names[method];
}

#endif
