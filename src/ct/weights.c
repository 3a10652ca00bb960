/* How much of the turn a scan covers, and the weights that make every line count once. */
#include "ct/weights.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/geometry.h"
#include "ct/orbit.h"

/* In a parallel scan short of a full turn, opposite views stand in for each other, so the arcs are
 * shared out round a half turn. */
static tl_status make_orbit(tl_orbit *orbit, const tl_ct_geometry *geometry, bool *is_full_turn,
                            tl_error *error) {
    TL_TRY(tl_orbit_make(orbit, geometry, 2 * M_PI, error));
    *is_full_turn = orbit->is_closed;
    if (geometry->beam == TL_BEAM_FAN ||
        (orbit->is_closed && orbit->widest_gap_rad <= 1.5 * orbit->step_rad))
        return TL_OK;
    free(orbit->stops);
    return tl_orbit_make(orbit, geometry, M_PI, error);
}

static double span_rad(const tl_orbit *orbit) {
    return orbit->stops[orbit->count - 1].angle_rad + orbit->step_rad;
}

static double rise(double distance, double width) {
    const double sine = distance < width ? sin(M_PI / 2 * distance / width) : 1;
    return sine * sine;
}

/* Parker's weights, stretched to the whole span. The ray at fan angle g in view a is measured again
 * at -g in view a + pi - 2 g; the weights of the two add up to 1. */
static double parker(const tl_orbit *orbit, const tl_stop *stop, double fan_rad) {
    const double span = span_rad(orbit), from_start = stop->angle_rad + orbit->step_rad / 2;
    return rise(from_start, span - M_PI + 2 * fan_rad) *
           rise(span - from_start, span - M_PI - 2 * fan_rad);
}

tl_status tl_sample_weights(const tl_ct_geometry *geometry, float *weights, tl_error *error) {
    tl_status status;
    tl_orbit orbit;
    bool is_full_turn;
    double *fan_rad = NULL, *cosine = NULL;
    TL_STEP(make_orbit(&orbit, geometry, &is_full_turn, error));
    TL_STEP(TL_NEW(fan_rad, geometry->columns, "the fan angles", error));
    TL_STEP(TL_NEW(cosine, geometry->columns, "the fan angles", error));
    for (int64_t column = 0; column < geometry->columns; column++) {
        fan_rad[column] = tl_fan_angle(geometry, (double)column);
        cosine[column] = cos(fan_rad[column]);
    }
    const bool is_short = geometry->beam == TL_BEAM_FAN && !is_full_turn;
    for (const tl_stop *stop = orbit.stops; stop < orbit.stops + orbit.count; stop++)
        for (int64_t column = 0; column < geometry->columns; column++) {
            const double share =
                is_short ? parker(&orbit, stop, fan_rad[column]) : M_PI / orbit.period_rad;
            weights[stop->view * geometry->columns + column] =
                (float)(stop->arc_rad * share * cosine[column]);
        }
done:
    free(cosine);
    free(fan_rad);
    free(orbit.stops);
    return status;
}

static double missing_rad(const tl_orbit *orbit, const tl_ct_geometry *geometry) {
    if (orbit->is_closed)
        return 0;
    if (geometry->beam == TL_BEAM_PARALLEL)
        return M_PI - orbit->covered_rad;
    const double too_short = M_PI + 2 * tl_half_fan(geometry) - span_rad(orbit);
    const double holes = span_rad(orbit) - orbit->covered_rad;
    return fmax(too_short, 0) + (holes > orbit->step_rad ? holes : 0);
}

tl_status tl_ct_get_coverage(const tl_ct_geometry *geometry, tl_ct_coverage *coverage,
                             tl_error *error) {
    tl_status status;
    tl_ct_geometry scan;
    tl_ct_coverage found = tl_ct_coverage_default();
    tl_orbit turn = {0}, orbit = {0};
    bool is_full_turn;
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_STEP(tl_orbit_make(&turn, &scan, 2 * M_PI, error));
    TL_STEP(make_orbit(&orbit, &scan, &is_full_turn, error));
    found.full_turn = is_full_turn;
    found.range_rad = turn.covered_rad;
    found.missing_rad = missing_rad(&orbit, &scan);
    status = TL_HAND_BACK(tl_ct_coverage, coverage, &found, error);
done:
    free(turn.stops);
    free(orbit.stops);
    return status;
}
