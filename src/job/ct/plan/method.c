/* Which method suits a scan, and which flags suit the method. */
#include "job/ct/plan/method.h"
#include "core/error.h"
#include "job/options/flag_use.h"

/* The first flag that was given and that only a solver can follow, or NULL. */
static const char *solver_flag(const settings *set) {
    return first_used((flag_use[]){{"--iterations", IS_GIVEN(set, iterations)},
                                   {"--tolerance", IS_GIVEN(set, tolerance)},
                                   {"--start", IS_GIVEN(set, start)},
                                   {"--nonnegative", IS_GIVEN(set, nonnegative)},
                                   {"--support", IS_GIVEN(set, support)},
                                   {"--subsets", IS_GIVEN(set, subsets)},
                                   {"--weighting", IS_GIVEN(set, weighting)},
                                   {"--weights", IS_GIVEN(set, weights)},
                                   {NULL, false}});
}

static tl_status expect_used_flags(const settings *set, tl_error *error) {
    const int method = set->method;
    const bool is_fbp = is_analytic(method);
    const char *flag =
        is_fbp && solver_flag(set)
            ? solver_flag(set)
            : first_used((flag_use[]){
                  {"--subsets",
                   method != METHOD_SART && !has_prior(method) && IS_GIVEN(set, subsets)},
                  {"--tv-weight", !has_prior(method) && IS_GIVEN(set, tv_weight)},
                  {"--air-weight", !has_prior(method) && IS_GIVEN(set, air_weight)},
                  {"--sharpness", !has_prior(method) && IS_GIVEN(set, sharpness)},
                  {"--sharpness with --tv-weight",
                   IS_GIVEN(set, tv_weight) && IS_GIVEN(set, sharpness)},
                  {"--huber-threshold", method != METHOD_MBIR && IS_GIVEN(set, huber_threshold)},
                  {"--across-slices", !has_prior(method) && IS_GIVEN(set, across_slices)},
                  {"--nonnegative no", method == METHOD_MLEM && set->nonnegative == 0},
                  {"--filter without --start fbp",
                   !is_fbp && IS_GIVEN(set, filter) && set->start != START_FBP},
                  {"--object-width with --support volume",
                   set->support == SUPPORT_VOLUME && IS_GIVEN(set, object_width)},
                  {"--precision exact",
                   method == METHOD_FOURIER && set->precision == TL_PRECISION_EXACT},
                  {NULL, false}});
    if (flag)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the method %s has no use for %s; leave it out, or choose another --method",
                       method_name(method), flag);
    if (set->tolerance < 0 || set->tv_weight < 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "%s cannot be negative",
                       set->tolerance < 0 ? "--tolerance" : "--tv-weight");
    return TL_OK;
}

static tl_status suggest_method(const tl_ct_geometry *geometry, const tl_ct_grid *grid, int *method,
                                tl_error *error) {
    static const int methods[] = {[TL_FBP_DIRECT] = METHOD_FBP,
                                  [TL_FBP_FOURIER] = METHOD_FOURIER,
                                  [TL_FBP_HIERARCHICAL] = METHOD_HIERARCHICAL};
    tl_fbp_method suggested;
    TL_TRY(tl_fbp_suggest_method(geometry, grid, &suggested, error));
    *method = methods[suggested];
    return TL_OK;
}

/* A flag that only direct back-projection can follow keeps that method. The axis does not count, as
 * it may be found only later. */
static tl_status default_method(const setup *made, const settings *set, int *method,
                                tl_error *error) {
    tl_ct_geometry geometry = made->geometry;
    geometry.center_column = (double)(geometry.columns - 1) / 2;
    *method = METHOD_FBP;
    if (set->precision != TL_PRECISION_EXACT && !set->kernel && !IS_GIVEN(set, path))
        TL_TRY(suggest_method(&geometry, &made->grid, method, error));
    return TL_OK;
}

/* Says why not, for an orbit that is not a circle. */
static bool has_weighted_fbp(const setup *made, tl_error *why) {
    const tl_ct_geometry *geometry = &made->geometry;
    int64_t first, views;
    if (geometry->heights_mm || geometry->spot_shifts_mm)
        return tl_analytic_get_views(geometry, &made->grid, 0, 1, &first, &views, why) == TL_OK;
    tl_describe(why, TL_ERROR_UNSUPPORTED, "the orbit is neither a circle nor an upright helix");
    return false;
}

tl_status choose_method(const setup *made, job *work, tl_error *error) {
    settings *set = &work->settings;
    const bool is_circular = made->coverage.circular;
    tl_error why = {.message = "the rays are steeply slanted"};
    const bool is_helix = !is_circular && has_weighted_fbp(made, &why);
    if (!is_circular && !is_helix && set->method == METHOD_FBP)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--method fbp cannot serve this scan, because %.700s; leave the flag out",
                       why.message);
    if (!is_circular && set->start == START_FBP)
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "--start fbp needs a source that circles the axis in one plane, and this one "
            "does not; leave the flag out");
    if (set->method == METHOD_FOURIER && made->geometry.beam != TL_BEAM_PARALLEL)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--method fourier needs a parallel beam that circles the axis, and this "
                       "scan has none; leave the flag out");
    if (set->method == METHOD_HIERARCHICAL &&
        (!is_circular || made->geometry.beam == TL_BEAM_PARALLEL))
        return TL_FAIL(
            error, TL_ERROR_ARGUMENT,
            "--method hierarchical needs a cone or fan beam that circles the axis, and this "
            "scan has none; leave the flag out");
    if (is_helix && solver_flag(set))
        tl_describe(&why, TL_ERROR_ARGUMENT, "%s is given for a helix", solver_flag(set));
    const bool suits_fbp =
        (is_helix && !solver_flag(set)) || (is_circular && !setup_is_slanted(made));
    if (!IS_SET(set, method) && !suits_fbp)
        job_note(work, "%s, so the method is sart in place of fbp", why.message);
    int method = METHOD_SART;
    if (suits_fbp)
        TL_TRY(default_method(made, set, &method, error));
    DEFAULT_TO(set, method, method);
    TL_TRY(expect_used_flags(set, error));
    if (made->geometry.beam == TL_BEAM_CONE && set->across_slices == 0)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "--across-slices no needs a parallel or fan beam; leave the flag out");
    if (has_prior(set->method))
        DEFAULT_TO(set, across_slices,
                   set->method == METHOD_MBIR || made->geometry.beam == TL_BEAM_CONE);
    if (!is_analytic(set->method)) {
        DEFAULT_TO(set, support, SUPPORT_FIELD);
        if (!IS_GIVEN(set, precision))
            REFINE(set, precision, (int)tl_solver_precision(solver_of(set->method)));
    } else if (work->request->source.object_width > 0) {
        STATE(set, object_width, work->request->source.object_width);
    }
    return TL_OK;
}

tl_status confirm_method(const setup *made, settings *set, tl_error *error) {
    if (set->method == METHOD_HIERARCHICAL && !IS_GIVEN(set, method))
        TL_TRY(suggest_method(&made->geometry, &made->grid, &set->method, error));
    tl_error why;
    if (!is_analytic(set->method) || made->coverage.circular || has_weighted_fbp(made, &why))
        return TL_OK;
    return TL_FAIL(
        error, TL_ERROR_DATA,
        "filtered back-projection cannot serve this helix, because %.700s; give --method sart",
        why.message);
}
