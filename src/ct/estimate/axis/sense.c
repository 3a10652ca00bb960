/* The two senses of rotation pair different rays, and the right one leaves less mismatch. */
#include "ct/estimate/axis/sense.h"

/* One sense of rotation wins if the ratio of the mismatches is below these. A short scan needs a
 * wider margin, since its two senses pair different rays. */
static const double BETTER_FULL_TURN = 0.9, BETTER_SHORT_SCAN = 0.75, NO_MISMATCH = 3e-4;
static const double PLAINLY_BETTER = 0.4; /* below this ratio, the other sense is not fitted */
/* The two senses interpolate between other views, which alone can change a mismatch by so much. */
static const double FAINT_GAIN = 0.004;

/* Returns the logarithm of how much better `other` matches, beyond chance, at the most decisive
 * scale. Scales that disagree cancel. */
static double advantage(const tl_axis_fit *one, const tl_axis_fit *other) {
    double most = 0, least = 0;
    for (int scale = 0; scale < TL_AXIS_SCALES; scale++) {
        const double samples = fmin(one->samples[scale], other->samples[scale]);
        if (samples == 0)
            continue;
        const double chance = 10 / sqrt(samples);
        const double ratio =
            log((one->mismatch[scale] + NO_MISMATCH) / (other->mismatch[scale] + NO_MISMATCH));
        if (fabs(one->mismatch[scale] - other->mismatch[scale]) < FAINT_GAIN &&
            fabs(ratio) < -log(PLAINLY_BETTER))
            continue;
        most = fmax(most, ratio - chance);
        least = fmin(least, ratio + chance);
    }
    return most + least;
}

/* The sense that matches worse is also tried at the other's axis, so that a failed search does not
 * decide the result. */
tl_status tl_axis_choose_sense(tl_axis_finder *work, tl_axis_outcome both[2], tl_ct_axis *center,
                               tl_error *error) {
    const bool is_full_turn = work->opposites.pairs.is_full_turn;
    const int best = both[1].fit.least_mismatch < both[0].fit.least_mismatch;
    tl_axis_outcome *better = &both[best], *worse = &both[!best], again;
    center->knows_sense = is_full_turn && better->fit.least_mismatch + 10 * NO_MISMATCH <
                                              PLAINLY_BETTER * worse->fit.least_mismatch;
    center->reversed = center->knows_sense && best;
    TL_TRY(tl_axis_fit_in_sense(work, best ? -1 : 1, better->fit.axis, better, error));
    if (center->knows_sense)
        return TL_OK;
    const bool is_apart = fabs(worse->fit.axis.column - better->fit.axis.column) > 1;
    TL_TRY(tl_axis_fit_in_sense(work, best ? 1 : -1, worse->fit.axis, worse, error));
    if (is_apart) {
        TL_TRY(tl_axis_fit_in_sense(work, best ? 1 : -1, better->fit.axis, &again, error));
        if (again.fit.least_mismatch < worse->fit.least_mismatch || is_full_turn)
            *worse = again;
    }
    const double gain = advantage(&both[0].fit, &both[1].fit);
    center->knows_sense = fabs(gain) > -log(is_full_turn ? BETTER_FULL_TURN : BETTER_SHORT_SCAN);
    center->reversed = center->knows_sense && gain > 0;
    return TL_OK;
}
