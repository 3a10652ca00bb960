/* An interior scan does not determine the object's width, so it is taken from what objects are
 * usually like: round at the rim, made of even materials, and nowhere thinner than air. */
#include "job/ct/estimate/width.h"
#include "job/ct/estimate/cupping.h"
#include "job/ct/estimate/pores.h"

/* In laminography an object that covers the edge is a plate, whose width the rows do not show. */
static const double PLATE_WIDTH = 1.5;
static const double USUAL_WIDTH = 2; /* where the rows do not show it */
/* Even slices decide if they leave less error in the level than the rim does, and at most the
 * second of these. Uneven gains and beam hardening add the first, which no sector shows. */
static const double LEAST_EVEN_ERROR = 0.03, MOST_EVEN_ERROR = 0.15;
/* An object that is no disc makes the rim's error about so many times its standard error. */
static const double RIM_ERRORS = 2;

static double width_of(const outline *found, bool is_plate, const settings *set) {
    if (!found->covers_edge)
        return IS_SET(set, support) ? 1 : found->width;
    if (is_plate)
        return PLATE_WIDTH;
    return isnan(found->width) ? USUAL_WIDTH : round(1000 * found->width) / 1000;
}

static void tell_width(const outline *found, double width, bool is_plate, const job *work) {
    if (!found->covers_edge || width < 1.01)
        return;
    if (width == LEVEL_WIDTH)
        job_note(work,
                 "the rows end above 0 and do not fall toward the detector's edge, so values "
                 "are relative to what lies there; --object-width sets the level of an object "
                 "that is wider than the detector");
    else if (!is_plate && found->width_error > DOUBTFUL_WIDTH * width)
        job_warn(work,
                 "the object covers the detector's edge, and the rows hardly show how wide it is; "
                 "it is taken to be %.3g times as wide as the field, and all values share an error "
                 "unless --object-width gives its true width",
                 width);
    else
        job_note(work,
                 "the object covers the detector's edge, and is taken to be %.3g times as wide as "
                 "the field; --object-width changes that",
                 width);
}

/* Sets `*reason` if it changes the width. */
static tl_status consult_slices(const trial_slices *slices, const outline *found, double *width,
                                const char **reason, tl_error *error) {
    const double rim_error =
        isnan(found->width) ? INFINITY : RIM_ERRORS * found->width_error / found->width;
    even_width even = {.level_error = INFINITY};
    if (rim_error > LEAST_EVEN_ERROR)
        TL_TRY(find_even_width(slices, &even, error));
    if (hypot(even.level_error, LEAST_EVEN_ERROR) < fmin(MOST_EVEN_ERROR, rim_error)) {
        *width = round(100 * even.width) / 100;
        *reason = "its slices are most even";
    }
    const double widest = *width;
    TL_TRY(narrow_to_pores(slices, width, error));
    if (*width != widest)
        *reason = "its emptiest parts are air";
    return TL_OK;
}

tl_status settle_width(const tl_array *sample, const outline *found, const setup *made,
                       bool is_plate, job *work, tl_error *error) {
    const tl_ct_geometry *geometry = &made->geometry;
    double width = width_of(found, is_plate, &work->settings);
    const char *reason = NULL;
    if (found->covers_edge && !found->is_signed && !geometry->vectors && made->coverage.circular &&
        setup_kind(made) != LIMITED_ANGLE) {
        trial_slices slices;
        tl_status status = trial_slices_open(
            &slices, sample, geometry, tl_rim_of(geometry, &made->coverage), found->air, error);
        if (status == TL_OK && !slices.has_metal)
            status = consult_slices(&slices, found, &width, &reason, error);
        trial_slices_close(&slices);
        TL_TRY(status);
    }
    SETTLE(&work->settings, object_width, ORIGIN_FOUND, width);
    if (reason)
        job_note(work,
                 "the object covers the detector's edge, and is taken to be %.3g times as wide as "
                 "the field, at which %s; --object-width changes that",
                 width, reason);
    else
        tell_width(found, width, is_plate, work);
    return TL_OK;
}
