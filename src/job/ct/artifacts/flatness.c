/* Empirical cupping correction (Kachelriess and others, 2006), with regions that are found in the
 * slices in place of a known phantom. The unevenness counts against the material's level, so that a
 * polynomial gains nothing by shrinking everything. */
#include "job/ct/artifacts/flatness.h"
#include "core/sizes.h"
#include <cminpack.h>
#include <math.h>

/* The regions grow toward the rim as the cupping goes. */
enum { ROUNDS = 3, FEWEST_PATCHES = 24, SLOPE_STEPS = 16 };
/* Less unevenness than this is what sampling leaves in a uniform object. */
static const double FLAT = 0.003;
/* The most unevenness that may be left, as a share of that before, and what a cubic term must gain.
 */
static const double MOST_LEFT = 0.6, CUBIC_GAIN = 0.95;
/* A cubic that raises the level by more than this over the parabola's has only guessed at thin
 * parts, as it does for what lies inside a wall. */
static const double MOST_CUBIC_RISE = 1.2;
/* Bounds on the polynomial's slope, and on the factor by which it raises the longest path. */
static const double LEAST_SLOPE = 0.85, MOST_GAIN = 3;
/* A real gradient can be flattened too, but that makes the air so many times less even. */
static const double MOST_AIR_GROWTH = 2;

/* Where denser parts have this share of the mass, they harden the beam, and the polynomial that
 * flattens the rest would shift its value. */
static const double MOST_DENSE = 0.25;

typedef struct fitting {
    const patch_list *list;
    bool in_air;
    double *room; /* for the solver: 4 values a patch, and its own few */
} fitting;

static int weigh_patches(void *user, int count, int unknowns, const double *higher,
                         double *residuals, int flag) {
    (void)flag;
    const fitting *fit = user;
    const double terms[] = {1, higher[0], unknowns > 1 ? higher[1] : 0};
    const double level = sum_of(terms, fit->list->levels);
    for (int i = 0; i < count; i++) {
        const patch *own = &fit->list->patches[i];
        residuals[i] =
            own->is_air == fit->in_air ? sqrt(own->voxels) * sum_of(terms, own->excess) / level : 0;
    }
    return 0;
}

/* NaN if there is too little to judge by. */
static double unevenness(const patch_list *list, bool in_air, const double *terms) {
    double squares = 0, voxels = 0, count = 0;
    for (const patch *own = list->patches; own < list->patches + list->count; own++)
        if (own->is_air == in_air) {
            squares += own->voxels * pow(sum_of(terms, own->excess), 2);
            voxels += own->voxels;
            count++;
        }
    const double level = sum_of(terms, list->levels);
    return count >= FEWEST_PATCHES && level > 0 ? sqrt(squares / voxels) / level : NAN;
}

/* Hardening lowers the long paths, and its correction never falls or levels off. */
static bool is_hardening(const double *terms, double highest) {
    const double gain = 1 + highest * (terms[1] + highest * terms[2]);
    for (int step = 1; step <= SLOPE_STEPS; step++) {
        const double integral = highest * step / SLOPE_STEPS;
        if (!(1 + integral * (2 * terms[1] + 3 * terms[2] * integral) > LEAST_SLOPE))
            return false;
    }
    return gain > 1 && gain < MOST_GAIN;
}

static void solve(fitting *fit, int unknowns, double *terms) {
    const int count = (int)fit->list->count;
    int pivots[POWERS];
    terms[0] = 1;
    terms[1] = terms[2] = 0;
    lmdif1(weigh_patches, fit, count, unknowns, terms + 1, fit->room, 1e-8, pivots,
           fit->room + count, 3 * count + 5 * POWERS);
}

static tl_status fit_terms(const power_slices *slices, double highest, fitting fit,
                           patch_list *list, hardening_finding *found, tl_error *error) {
    static const double plain[POWERS] = {1};
    double *terms = found->terms;
    *found = (hardening_finding){SHOWS_UNCLEARLY, {1}, NAN, NAN};
    for (int round = 0; round < ROUNDS; round++) {
        TL_TRY(find_patches(slices, terms, list, error));
        found->before = unevenness(list, fit.in_air, plain);
        if (isnan(found->before))
            return TL_OK;
        double cubic[POWERS];
        solve(&fit, 1, terms);
        found->after = unevenness(list, fit.in_air, terms);
        if (!is_hardening(terms, highest))
            return TL_OK;
        /* A cubic only refines. On its own it would flatten water by the paths through bone. */
        if (fit.in_air || found->after > MOST_LEFT * found->before)
            continue;
        solve(&fit, 2, cubic);
        const double left = unevenness(list, fit.in_air, cubic);
        if (is_hardening(cubic, highest) && left < CUBIC_GAIN * found->after &&
            sum_of(cubic, list->levels) < MOST_CUBIC_RISE * sum_of(terms, list->levels)) {
            memcpy(terms, cubic, sizeof cubic);
            found->after = left;
        }
    }
    const double other = unevenness(list, !fit.in_air, terms);
    const bool harms_other = other > fmax(FLAT, (fit.in_air ? 1.05 : MOST_AIR_GROWTH) *
                                                    unevenness(list, !fit.in_air, plain));
    if (found->before > FLAT && found->after < MOST_LEFT * found->before && !harms_other &&
        (fit.in_air || list->dense_mass < MOST_DENSE * list->mass))
        found->sign = fit.in_air ? SHOWS_IN_AIR : SHOWS_IN_MATERIAL;
    return TL_OK;
}

tl_status find_hardening(const power_slices *slices, double highest_integral,
                         hardening_finding *found, tl_error *error) {
    patch_list list = {0};
    fitting fit = {.list = &list};
    tl_status status;
    TL_STEP(TL_NEW(list.patches, most_patches(slices), "the trial slices", error));
    TL_STEP(TL_NEW(fit.room, 4 * most_patches(slices) + 5 * POWERS, "the trial slices", error));
    TL_STEP(fit_terms(slices, highest_integral, fit, &list, found, error));
    const double as_it_is = found->before;
    fit.in_air = true;
    if (found->sign == SHOWS_UNCLEARLY)
        TL_STEP(fit_terms(slices, highest_integral, fit, &list, found, error));
    if (found->sign == SHOWS_UNCLEARLY)
        *found = (hardening_finding){
            as_it_is <= FLAT ? SHOWS_NONE : SHOWS_UNCLEARLY, {1}, as_it_is, as_it_is};
done:
    free(list.patches);
    free(fit.room);
    return status;
}
