/* How much of the turn a scan covers, and the weights that make every line count once. */
#include "ct/analytic/weights.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/analytic/gaps.h"
#include "ct/geometry/geometry.h"
#include "ct/geometry/orbit.h"
#include "ct/geometry/upright.h"

static const double OFFSET_SHARE = 0.4;
/* Across a narrower overlap, in columns, the weights are so steep that they cancel only if opposite
 * rays fall on each other's columns. */
static const double NARROW_OVERLAP = 20;

static double span_rad(const tl_orbit *orbit) {
    return orbit->stops[orbit->count - 1].angle_rad + orbit->step_rad;
}

static void widen_field(const tl_ct_geometry *geometry, bool goes_round, tl_ct_coverage *coverage) {
    const double last = (double)geometry->columns - 1;
    const double near = fmin(geometry->center_column, last - geometry->center_column);
    coverage->offset_detector = goes_round && near + 0.5 < OFFSET_SHARE * (last + 1);
    coverage->field_columns =
        geometry->columns + (coverage->offset_detector ? (int64_t)ceil(last - 2 * near) : 0);
}

/* In a parallel scan short of a full turn, opposite views stand in for each other, so the arcs are
 * shared out round a half turn. `coverage` gets what the whole turn shows: all but the missing
 * angle. */
static tl_status make_orbit(tl_orbit *orbit, const tl_ct_geometry *geometry,
                            tl_ct_coverage *coverage, tl_error *error) {
    TL_TRY(tl_orbit_make(orbit, geometry, 2 * M_PI, error));
    coverage->full_turn = orbit->is_closed;
    coverage->range_rad = orbit->covered_rad;
    widen_field(geometry, orbit->is_closed || span_rad(orbit) > TL_OFFSET_RANGE_RAD, coverage);
    if (geometry->beam != TL_BEAM_PARALLEL || coverage->offset_detector ||
        (orbit->is_closed && orbit->widest_gap_rad <= 1.5 * orbit->step_rad))
        return TL_OK;
    free(orbit->stops);
    return tl_orbit_make(orbit, geometry, M_PI, error);
}

/* Parker's weights, stretched to the whole span. The ray at fan angle g in view a is measured again
 * at -g in view a + pi - 2 g; the weights of the two add up to 1. */
static double parker(const tl_orbit *orbit, const tl_stop *stop, double fan_rad) {
    const double span = span_rad(orbit), from_start = stop->angle_rad + orbit->step_rad / 2;
    return tl_rise(from_start, span - M_PI + 2 * fan_rad) *
           tl_rise(span - from_start, span - M_PI - 2 * fan_rad);
}

/* `own` is the ray's share where both views are fully there. */
static double share_by_presence(const tl_gaps *gaps, double presence, double angle_rad,
                                double fan_rad, double own) {
    const double opposite = tl_gaps_presence(gaps, angle_rad + M_PI - 2 * fan_rad);
    const double mine = own * presence;
    return mine > 0 ? mine / (mine + (1 - own) * opposite) : 0;
}

/* With an offset detector, only the columns about the axis are measured from both sides. Their
 * share rises smoothly from 0 at the near edge to 1 at its mirror image. */
static double share_of_overlap(const tl_ct_geometry *geometry, int64_t column) {
    const double center = geometry->center_column, last = (double)geometry->columns - 1;
    const double near = fmax(fmin(center, last - center), 0.5);
    const double outward = 2 * center < last ? (double)column - center : center - (double)column;
    return tl_rise(fmax(outward + near, 0), 2 * near);
}

static bool has_holes(const tl_orbit *orbit) {
    return span_rad(orbit) - orbit->covered_rad > orbit->step_rad;
}

typedef struct column_ray {
    double fan_rad, cosine;
    double own; /* its share of a line that is measured from both sides */
} column_ray;

/* How rays that measure the same line share it. */
typedef enum sharing { BY_COLUMN, BY_PARKER, BY_PRESENCE } sharing;

static void fill_table(const tl_orbit *orbit, const tl_gaps *gaps, const column_ray *rays,
                       int64_t columns, sharing way, float *weights) {
    for (const tl_stop *stop = orbit->stops; stop < orbit->stops + orbit->count; stop++)
        for (int64_t column = 0; column < columns; column++) {
            const column_ray ray = rays[column];
            const double share = way == BY_PRESENCE
                                     ? share_by_presence(gaps, gaps->presence[stop->view],
                                                         stop->angle_rad, ray.fan_rad, ray.own)
                                 : way == BY_PARKER ? parker(orbit, stop, ray.fan_rad)
                                                    : ray.own;
            weights[stop->view * columns + column] = (float)(stop->arc_rad * share * ray.cosine);
        }
    /* Parker's weights need no bridge. */
    for (int64_t i = 0; i < gaps->stand_in_count && way != BY_PARKER; i++) {
        const tl_stand_in part = gaps->stand_ins[i];
        const double presence = tl_gaps_presence(gaps, part.angle_rad);
        for (int64_t column = 0; column < columns; column++) {
            const column_ray ray = rays[column];
            const double share =
                way == BY_PRESENCE
                    ? share_by_presence(gaps, presence, part.angle_rad, ray.fan_rad, ray.own)
                    : ray.own;
            weights[part.view * columns + column] += (float)(part.arc_rad * share * ray.cosine);
        }
    }
}

/* Where the share goes by the column, two short lists stand for the table, which would take most of
 * the time of making a plan. */
static void fill_factors(const tl_orbit *orbit, const tl_gaps *gaps, const column_ray *rays,
                         int64_t columns, float *weights) {
    for (int64_t column = 0; column < columns; column++)
        weights[column] = (float)(rays[column].own * rays[column].cosine);
    fill_table(orbit, gaps, &(column_ray){.cosine = 1, .own = 1}, 1, BY_COLUMN, weights + columns);
}

tl_status tl_sample_weights(const tl_ct_geometry *geometry, tl_filter_problem *problem,
                            tl_error *error) {
    const int64_t columns = geometry->columns;
    tl_status status;
    tl_orbit orbit;
    tl_gaps gaps = {0};
    tl_ct_coverage coverage;
    column_ray *rays = NULL;
    TL_STEP(make_orbit(&orbit, geometry, &coverage, error));
    TL_STEP(tl_gaps_make(&gaps, &orbit, coverage.offset_detector, error));
    TL_STEP(TL_NEW(rays, columns, "the fan angles", error));
    for (int64_t column = 0; column < columns; column++) {
        const double fan_rad = tl_fan_angle(geometry, (double)column);
        rays[column] = (column_ray){fan_rad, cos(fan_rad),
                                    coverage.offset_detector ? share_of_overlap(geometry, column)
                                                             : M_PI / orbit.period_rad};
    }
    const bool is_short =
        (geometry->beam != TL_BEAM_PARALLEL || coverage.offset_detector) && !coverage.full_turn;
    const bool by_presence = is_short && (has_holes(&orbit) || coverage.offset_detector);
    problem->is_separable = !is_short && geometry->views > 1 && columns > 1;
    TL_STEP(TL_NEW(problem->weights, tl_weight_count(problem), "the weights", error));
    if (problem->is_separable)
        fill_factors(&orbit, &gaps, rays, columns, problem->weights);
    else
        fill_table(&orbit, &gaps, rays, columns,
                   by_presence ? BY_PRESENCE
                   : is_short  ? BY_PARKER
                               : BY_COLUMN,
                   problem->weights);
done:
    free(rays);
    tl_gaps_free(&gaps);
    free(orbit.stops);
    return status;
}

tl_status tl_widen(const tl_ct_geometry *geometry, tl_ct_geometry *wide, tl_error *error) {
    tl_orbit orbit;
    tl_ct_coverage coverage;
    const tl_status status = make_orbit(&orbit, geometry, &coverage, error);
    free(orbit.stops);
    TL_TRY(status);
    *wide = *geometry;
    const double center = geometry->center_column;
    if (coverage.offset_detector &&
        fmin(center, (double)geometry->columns - 1 - center) < NARROW_OVERLAP)
        wide->center_column = round(2 * center) / 2;
    wide->columns = coverage.field_columns;
    if (2 * geometry->center_column < (double)geometry->columns - 1)
        wide->center_column += (double)(wide->columns - geometry->columns);
    return TL_OK;
}

/* The directions in which some line is measured from neither side. */
static double missing_rad(const tl_orbit *orbit, const tl_ct_geometry *geometry) {
    const bool is_parallel = geometry->beam == TL_BEAM_PARALLEL;
    const double half_fan = tl_half_fan(geometry);
    if (orbit->is_closed)
        return 0;
    if (!is_parallel && !has_holes(orbit))
        return fmax(M_PI + 2 * half_fan - span_rad(orbit), 0);
    enum { DIRECTIONS = 36000, RAYS = 8 };
    int missing = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const double angle = orbit->period_rad * (direction + 0.5) / DIRECTIONS;
        bool is_lost = is_parallel;
        for (int ray = -RAYS; !is_lost && ray <= RAYS; ray++)
            is_lost = tl_orbit_locate(orbit, angle + M_PI + 2 * half_fan * ray / RAYS).is_open;
        missing += is_lost && tl_orbit_locate(orbit, angle).is_open;
    }
    return orbit->period_rad * missing / DIRECTIONS;
}

tl_status tl_ct_get_coverage(const tl_ct_geometry *geometry, tl_ct_coverage *coverage,
                             tl_error *error) {
    tl_status status;
    tl_ct_geometry scan;
    tl_ct_coverage found = tl_ct_coverage_default();
    tl_upright upright;
    tl_orbit orbit = {0};
    TL_TRY(tl_geometry_adopt(&scan, geometry, error));
    TL_STEP(tl_upright_make(&upright, &scan, error));
    found.field_columns = scan.columns;
    found.circular = upright.is_circular;
    found.helical = tl_is_helical(&scan);
    if (!found.circular && !scan.vectors)
        widen_field(
            &scan, fabs(scan.angles_rad[scan.views - 1] - scan.angles_rad[0]) > TL_OFFSET_RANGE_RAD,
            &found);
    if (found.circular) {
        TL_STEP(make_orbit(&orbit, &upright.geometry, &found, error));
        found.missing_rad = found.offset_detector && !found.full_turn
                                ? 2 * M_PI - found.range_rad
                                : missing_rad(&orbit, &upright.geometry);
    }
    status = TL_HAND_BACK(tl_ct_coverage, coverage, &found, error);
done:
    free(upright.angles_rad);
    free(orbit.stops);
    return status;
}
