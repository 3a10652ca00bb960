/* Weighing the turn that the views make against the angles that were given, stated or assumed. */
#include "job/ct/estimate/range.h"
#include "job/ct/estimate/range_choice.h"

/* The share of a step within which angles count as even, and a range as a turn. */
static const double STEP_TOLERANCE = 0.4;
/* A shorter fan has too few opposite rays to show its sense. The moments show it instead, if their
 * misfit is lower by the second number in one sense. */
static const double UNPAIRED_DEG = 200, BETTER_SENSE = 1, DOUBTFUL_SENSE = 0.25;
/* With more motion than this, no wall stays on the same pixels for long. */
static const double SWEEPING_MOTION = 0.1;

/* Returns false unless the angles are evenly spaced. */
static bool describe_range(const setup *made, const settings *set, stated_range *range) {
    const double *angles = made->whole.trajectory.angles_rad;
    const int64_t views = made->whole.trajectory.angle_count;
    const double step = views > 1 ? (angles[views - 1] - angles[0]) / (double)(views - 1) : 0;
    *range = (stated_range){(double)views,
                            fabs(step) * DEGREES,
                            .view = 1 / (double)made->views.step,
                            .is_assumed = set->origin.angles == ORIGIN_DEFAULT,
                            .is_listed = set->angles.text != NULL,
                            .is_parallel = made->geometry.beam == TL_BEAM_PARALLEL};
    for (int64_t view = 0; view < views; view++)
        if (!(fabs(angles[view] - angles[0] - step * (double)view) < STEP_TOLERANCE * fabs(step)))
            return false;
    for (int i = 0; i < 4; i++) {
        const turn trial = {i < 2 ? 180 : 360, .is_closed = i % 2};
        if (fabs(trial.degrees / range->step_deg - (range->views - trial.is_closed)) <
            STEP_TOLERANCE)
            range->made = trial;
    }
    return true;
}

typedef struct range_finding {
    turn chosen;
    step_finding opposites;
    /* How much better the moments of a fan with few opposite rays fit the sense of its angles than
     * the other one. */
    double sense_gain;
} range_finding;

/* A cone's rows have opposite rays only near the central one, and the others can spoil the match of
 * their mean. One row may match by chance, so it counts only if it makes the first half a turn. */
static step_finding match_first_turn(even_views views, const tl_ct_geometry *geometry) {
    const tl_array half = tl_array_range(views.integrals, 0, 0, views.integrals->shape[0] / 2);
    for (int64_t row = 0; row < half.shape[1]; row++) {
        const tl_array one = tl_array_range(&half, 1, row, 1);
        coarse_sinogram sinogram;
        views.integrals = &one;
        make_coarse_sinogram(&views, &sinogram);
        step_finding found = step_from_opposites(&sinogram, geometry);
        const double span_deg = found.step_deg * steps_to(&views, half.shape[0]);
        found.is_sharp = found.is_firm && fabs(span_deg - 360) < 2 * SAME_SPAN_DEG;
        if (found.is_sharp)
            return found;
    }
    return (step_finding){.error_deg = INFINITY};
}

/* In two turns, every ray has opposites at several lags, and none of those stands out. But the
 * second half then repeats the first, which shows the step alone. The halves of a symmetric object
 * repeat too, but they also mirror each other. */
static step_finding match_opposites(const even_views *views, const coarse_sinogram *sinogram,
                                    const tl_ct_geometry *geometry, halves_kind halves) {
    const step_finding of_all = step_from_opposites(sinogram, geometry);
    if (of_all.is_firm || halves != HALVES_REPEATED)
        return of_all;
    coarse_sinogram half = *sinogram;
    half.times /= 2;
    step_finding of_half = step_from_opposites(&half, geometry);
    if (!of_half.is_sharp)
        of_half = match_first_turn(*views, geometry);
    return of_half.is_sharp ? of_half : of_all;
}

static double gain_of_sense(const moment_judge *judge, double step_deg) {
    return moments_misfit(judge, -step_deg) - moments_misfit(judge, step_deg);
}

/* The mass shows the sense best, unless scatter changes it. The shadow's shape alone can mislead,
 * so it only confirms a sense that the mass leans to. */
static double judge_sense(moment_judge *judge, double step_deg) {
    const double of_shape = gain_of_sense(judge, step_deg);
    judge->cause = UNREST_BY_GRID;
    const double of_all = gain_of_sense(judge, step_deg);
    return fabs(of_all) > DOUBTFUL_SENSE && of_shape / of_all > 1 ? of_shape : of_all;
}

static tl_status examine(const tl_array *integrals, const tl_ct_geometry *geometry,
                         stated_range *range, range_finding *found, tl_error *error) {
    even_views views = {integrals, geometry->angles_rad, range->step_deg / DEGREES / range->view,
                        .is_parallel = range->is_parallel};
    const double steps = range->views * range->view;
    range->open_gap = views.widest_gap = steps - steps_to(&views, geometry->views - 1);
    views.stated_gap = range->open_gap - range->made.is_closed * range->view;
    coarse_sinogram sinogram;
    moment_judge moments;
    range_evidence evidence;
    TL_TRY(find_turn(&views, &evidence.seams, error));
    make_coarse_sinogram(&views, &sinogram);
    found->opposites = evidence.opposites =
        match_opposites(&views, &sinogram, geometry, evidence.seams.halves);
    const double step_deg =
        copysign(views.step_rad * DEGREES,
                 geometry->angles_rad[geometry->views - 1] - geometry->angles_rad[0]);
    evidence.moments = prepare_moments(&sinogram, geometry, step_deg, &moments) ? &moments : NULL;
    /* In a cone, rays that leave the plane change every moment as they change the mass. */
    if (evidence.seams.motion > SWEEPING_MOTION && geometry->beam != TL_BEAM_CONE)
        moments.cause = UNREST_BY_SCATTER;
    found->chosen = choose_turn(range, &evidence);
    if (evidence.moments && !range->is_parallel && found->chosen.degrees == 0 &&
        range->views * range->step_deg < UNPAIRED_DEG)
        found->sense_gain = judge_sense(&moments, step_deg);
    return TL_OK;
}

static tl_status refuse(const stated_range *range, const step_finding *measured, const job *work,
                        estimate_use use, tl_error *error) {
    tl_error why;
    const double span = span_by_opposites(range, measured).span_deg;
    if (measured->is_firm && fabs(span - range->views * range->step_deg) > SAME_SPAN_DEG)
        tl_describe(&why, TL_ERROR_DATA,
                    "opposite rays show a range of about %.1f degrees, %s; give the right one with "
                    "--angles START:STOP, or list the angles in --angles FILE",
                    span,
                    range->is_assumed ? "so the scan needs its angles"
                                      : "and not the one that was given");
    else if (!range->is_assumed)
        tl_describe(
            &why, TL_ERROR_DATA,
            "the angles make a %s turn, but the views do not fit that; correct --angles, or if "
            "the object changed during the scan, list them in --angles FILE",
            range->made.degrees == 180 ? "half" : "full");
    else
        tl_describe(&why, TL_ERROR_DATA,
                    "the views do not show %s, so the scan needs its angles: give --angles "
                    "START:STOP, --angles FILE or --angle-step DEG",
                    range->is_parallel ? "whether they make a half turn or a full one"
                                       : "a full turn");
    if (use != FOR_LOOKING)
        return TL_FAIL(error, TL_ERROR_DATA, "%s", why.message);
    job_warn(work, "%s", why.message);
    return TL_OK;
}

static void tell(const stated_range *range, turn chosen, bool is_found, const job *work) {
    const char *end = chosen.is_closed ? "both included" : "the end excluded";
    if (!range->is_assumed)
        job_note(work,
                 "the angles put the last view %.5g degrees from the first, but the views that "
                 "match put it at %.5g, so they are taken to run over %g degrees, %s",
                 range->step_deg * (range->views - 1),
                 chosen.degrees * (range->views - 1) / (range->views - chosen.is_closed),
                 chosen.degrees, end);
    else
        job_note(work, "no angles were given, %s run from 0 to %g degrees, %s; see --angles",
                 is_found ? "and the views that match show that they" : "so the views are taken to",
                 chosen.degrees, end);
    if (chosen.is_end_guessed)
        job_note(work,
                 "the views do not show whether the last one is at the end of the turn; if it "
                 "is%s, give --angles 0:%.8g",
                 chosen.is_closed ? " a step before" : "",
                 chosen.degrees * range->views / (range->views - !chosen.is_closed));
}

tl_status estimate_range(const tl_array *integrals, setup *made, job *work, estimate_use use,
                         tl_error *error) {
    if (work->settings.angles_checked) /* in another volume of a series */
        return setup_take_range(made, work, error);
    stated_range range;
    range_finding found = {.opposites.error_deg = INFINITY};
    if (describe_range(made, &work->settings, &range) && range.step_deg > 0)
        TL_TRY(examine(integrals, &made->geometry, &range, &found, error));
    else
        found.chosen = choose_turn(&range, &(range_evidence){.opposites = found.opposites});
    const turn chosen = found.chosen;
    const bool is_changed = chosen.degrees > 0 && (chosen.degrees != range.made.degrees ||
                                                   chosen.is_closed != range.made.is_closed);
    const bool is_found = chosen.degrees > 0;
    job_report(work, "{ss}", "angles-origin",
               is_found           ? "found"
               : range.is_assumed ? "assumed"
                                  : "given");
    if (isnan(chosen.degrees))
        return refuse(&range, &found.opposites, work, use, error);
    if (is_changed || range.is_assumed)
        tell(&range, chosen.degrees > 0 ? chosen : range.made, is_found, work);
    if (is_changed)
        SETTLE(&work->settings, angle_scale, ORIGIN_FOUND,
               chosen.degrees / (range.views - chosen.is_closed) / range.step_deg);
    made->is_sense_shown = isfinite(found.sense_gain) && fabs(found.sense_gain) > BETTER_SENSE;
    made->is_sense_doubtful = found.sense_gain < -DOUBTFUL_SENSE;
    if (made->is_sense_shown && found.sense_gain < 0)
        SETTLE(&work->settings, angles_negated, ORIGIN_FOUND, true);
    return setup_take_range(made, work, error);
}
