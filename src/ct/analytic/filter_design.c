/* The ramp filter and its windows, and the padding of rows. */
#include "ct/analytic/filter_design.h"
#include "core/sizes.h"
#include "ct/analytic/weights.h"
#include "ct/geometry/geometry.h"

enum { FAR_STEPS = 64 };

/* The smallest 2^n, 3 x 2^n or 5 x 2^n in which no column wraps round onto another. */
static int ring_length(int64_t columns) {
    int64_t best = INT32_MAX;
    for (int64_t odd = 1; odd <= 5; odd += 2) {
        int64_t length = 16 * odd;
        while (length < 2 * columns)
            length *= 2;
        best = tl_min(best, length);
    }
    return (int)best;
}

/* `frequency` is in cycles a column, from 0 to 1/2. */
static double window(tl_filter filter, double frequency) {
    const double phase = M_PI * frequency, part = 2 * frequency, rest = 1 - part;
    switch (filter) {
    case TL_FILTER_SHEPP_LOGAN: return frequency > 0 ? sin(phase) / phase : 1;
    case TL_FILTER_COSINE: return cos(phase);
    case TL_FILTER_HAMMING: return 0.54 + 0.46 * cos(2 * phase);
    case TL_FILTER_HANN: return 0.5 + 0.5 * cos(2 * phase);
    case TL_FILTER_PARZEN: return part <= 0.5 ? 1 - 6 * part * part * rest : 2 * rest * rest * rest;
    default: return 1;
    }
}

/* What multiplies the ramp. A window that leaves little at the band's end needs less of the lift.
 */
static double shaping(const tl_filter_problem *problem, tl_filter filter, double frequency) {
    const double scaled = fmin(problem->window_scale * frequency, 0.5);
    const double lift = problem->lift * (0.25 + 0.75 * window(filter, 0.5));
    return window(filter, scaled) * (1 + lift * pow(sin(2 * M_PI * scaled), 2));
}

/* The band-limited ramp at an odd lag, for a column of width 1; it is 1/4 at lag 0 and 0 at other
 * even lags. Sampling it in space, not in frequency, keeps the mean of a slice right. On an arc,
 * distances go by the sine of the angle. */
static double ramp_at(const tl_ct_geometry *geometry, int width, int lag) {
    double distance = lag;
    if (geometry->detector == TL_DETECTOR_CURVED) {
        const double angle = (double)tl_min(lag, tl_max(width - 1, 1)) * geometry->pitch_mm /
                             geometry->source_detector_mm;
        distance *= sin(angle) / angle;
    }
    return -1 / (M_PI * M_PI * distance * distance);
}

/* A cosine transform in double precision: near frequency 0 the ramp is a small difference of large
 * terms. With only odd lags, the sum at 1/2 - f is minus the sum at f. */
static tl_status design_response(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                                 tl_filter filter, tl_error *error) {
    const int length = problem->length, half = length / 2;
    double *cosine;
    TL_TRY(TL_NEW(cosine, length + half, "the filter", error));
    double *ramp = cosine + length;
    for (int i = 0; i < length; i++)
        cosine[i] = cos(2 * M_PI * i / length);
    for (int lag = 1; lag < half; lag += 2)
        ramp[lag] = ramp_at(geometry, problem->width, lag);
    const double scale = tl_ct_magnification(geometry) / geometry->pitch_mm / length;
    for (int bin = 0; bin <= half / 2; bin++) {
        double sum = 0;
        for (int lag = 1, phase = bin; lag < half; lag += 2) {
            sum += 2 * ramp[lag] * cosine[phase];
            phase += 2 * bin - (phase + 2 * bin >= length ? length : 0);
        }
        for (int side = 0; side < 2; side++) {
            const int at = side ? half - bin : bin;
            problem->response[at] = problem->response[at ? length - at : 0] =
                (float)((side ? 0.25 - sum : 0.25 + sum) * scale *
                        shaping(problem, filter, (double)at / length));
        }
    }
    free(cosine);
    return TL_OK;
}

/* The chord of a disc at `reach` radii of the field from its middle, over the one at the field's
 * rim. */
static double relative_chord(double width, double reach) {
    return reach < width ? sqrt(1 - (reach * reach - 1) / (width * width - 1)) : 0;
}

int64_t tl_filter_problem_bytes(const tl_ct_geometry *geometry) {
    return (int64_t)sizeof(float) *
           ((geometry->views + 1) * geometry->columns + 3 * ring_length(geometry->columns) / 2);
}

tl_filter_problem tl_filter_problem_shape(const tl_ct_geometry *geometry,
                                          const tl_ct_geometry *wide, int rows) {
    const double moved = wide->center_column - geometry->center_column;
    const int length = ring_length(wide->columns);
    /* An offset detector's taper fills the ring, so that the far level reaches both sides of the
     * axis alike. */
    const int64_t padding =
        wide->columns > geometry->columns ? length - geometry->columns : geometry->columns;
    return (tl_filter_problem){.views = (int)geometry->views,
                               .columns = (int)geometry->columns,
                               .rows = rows,
                               .length = length,
                               .pad = (int)padding / 2,
                               .width = (int)wide->columns,
                               .before = (int)lround(moved),
                               .shift = (float)(round(moved) - moved),
                               .center_row = (float)geometry->center_row,
                               .window_scale = 1};
}

static tl_status design_slopes(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                               tl_error *error) {
    TL_TRY(TL_NEW(problem->slopes, problem->columns, "the weights", error));
    for (int column = 0; column < problem->columns; column++) {
        const double rise =
            geometry->row_pitch_mm / geometry->source_detector_mm *
            (geometry->detector == TL_DETECTOR_CURVED ? 1 : cos(tl_fan_angle(geometry, column)));
        problem->slopes[column] = (float)(rise * rise);
    }
    return TL_OK;
}

/* Beyond the taper the ramp weighs by 1 / reach^2, so even steps in 1 / reach give the mean. An
 * offset detector's weights are 0 at its near edge, and its taper ends opposite the axis on the
 * ring. */
static void design_taper(tl_filter_problem *problem, tl_filter filter, double object_width) {
    const bool is_offset = problem->width > problem->columns;
    const double radius = is_offset ? problem->width / 2.0 : problem->pad;
    const double end = is_offset ? (double)problem->length / problem->width : 2;
    for (int i = 0; i < problem->pad; i++) {
        const double reach = 1 + (i + 1.0) / radius;
        problem->taper[i] = reach <= end ? (float)relative_chord(object_width, reach) : 0;
    }
    for (int i = 0; filter != TL_FILTER_NONE && i < FAR_STEPS; i++)
        problem->far_share +=
            (float)relative_chord(object_width, end * FAR_STEPS / (i + 0.5)) / FAR_STEPS;
}

tl_status tl_filter_design_response(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                                    tl_filter filter, double object_width, tl_error *error) {
    if (!(object_width >= 1))
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the object's width is %g detectors, but must be at least 1", object_width);
    if (filter > TL_FILTER_NONE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT, "there is no filter number %d", (int)filter);
    TL_TRY(TL_NEW(problem->taper, problem->pad, "the filter", error));
    TL_TRY(TL_NEW(problem->response, problem->length, "the filter", error));
    design_taper(problem, filter, object_width);
    if (filter != TL_FILTER_NONE)
        return design_response(problem, geometry, filter, error);
    for (int bin = 0; bin < problem->length; bin++)
        problem->response[bin] = 1.0F / (float)problem->length;
    return TL_OK;
}

tl_status tl_filter_problem_design(tl_filter_problem *problem, const tl_ct_geometry *geometry,
                                   tl_filter filter, double object_width, tl_error *error) {
    TL_TRY(tl_filter_design_response(problem, geometry, filter, object_width, error));
    tl_ct_geometry shifted = *geometry;
    shifted.center_column -= problem->shift;
    TL_TRY(tl_sample_weights(&shifted, problem, error));
    return geometry->beam == TL_BEAM_CONE ? design_slopes(problem, geometry, error) : TL_OK;
}

void tl_filter_problem_free(tl_filter_problem *problem) {
    free(problem->weights);
    free(problem->slopes);
    free(problem->taper);
    free(problem->response);
    problem->weights = problem->slopes = problem->taper = problem->response = NULL;
}
