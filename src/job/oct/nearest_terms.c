/* Under a Hann window, which is even in t, the square and the cube are fitted apart from each
 * other. */
#include "job/oct/nearest_terms.h"

void report_nearest_terms(const tl_oct_chain *chain, const job *work) {
    double moments[4] = {0}, sums[4] = {0}; /* of t^2k, and of the phase times t^k */
    for (int64_t n = 1; n < chain->samples; n++) {
        const double t = 2 * (double)n / (double)chain->samples - 1, weight = 1 + cos(M_PI * t);
        for (int k = 0; k < 4; k++) {
            moments[k] += weight * pow(t, 2 * k);
            sums[k] += weight * pow(t, k) * chain->phase_rad[n];
        }
    }
    /* The chain has the sign already, and a sign that was given would be applied again. */
    const double sign = work->request->given.dispersion_sign == SIGN_MINUS ? -1 : 1;
    double terms[2];
    for (int k = 0; k < 2; k++) {
        const double share = moments[k + 1] / moments[k];
        terms[k] = round(100 * sign * (sums[k + 2] - share * sums[k]) /
                         (moments[k + 2] - share * moments[k + 1])) /
                   100;
    }
    job_report(work, "{s[ff]}", "nearest-dispersion", terms[0], terms[1]);
}
