/* Running the library's search, and allowing for the noise in what it matched. */
#include "job/ct/estimate/axis_finding.h"
#include "job/ct/estimate/profiles.h"

static const double MOST_NOISE = 0.2; /* of a mismatch; with more, a match may be chance */

void weigh_match(const tl_array *rows, bool is_matched, axis_finding *found) {
    found->is_matched = is_matched;
    if (is_matched && found->axis.doubtful)
        found->noise_share = noise_share(rows, 1);
    found->is_blank = is_weak(found) && shows_nothing(rows);
}

tl_status match_sample(const axis_sample *sample, axis_finding *found, tl_error *error) {
    *found = (axis_finding){.axis = tl_ct_axis_default()};
    const tl_status status =
        tl_ct_match_axis(&sample->geometry, &sample->integrals, sample->bins.first_row,
                         sample->bins.height, &sample->options, &found->axis, NULL, &found->why);
    if (status == TL_ERROR_MEMORY)
        return TL_FAIL(error, status, "%s", found->why.message);
    weigh_match(&sample->integrals, status == TL_OK, found);
    return TL_OK;
}

/* The search looks at finer detail than noise_share() does, and so meets more noise. */
bool is_mismatched(const axis_finding *found, tl_beam beam, double leeway) {
    return tl_axis_matches_poorly(
        beam, found->axis.mismatch - fmin(2 * found->noise_share + leeway, MOST_NOISE + leeway));
}
