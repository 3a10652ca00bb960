/* Finding the axis: pairing each ray with the opposite one, whose column is its mirror image. */
#include "core/array.h"
#include "core/options.h"
#include "core/sizes.h"
#include "ct/geometry.h"
#include "ct/mirror.h"
#include "ct/orbit.h"
#include <inttypes.h>
#include <tomolith/center.h>

enum {
    MOST_PAIRS = 384,
    FEWEST_PAIRS_A_ROW = 16,
    FEWEST_COLUMNS = 8,
    FAN_ROUNDS = 4,
    SEAM_VIEWS = 8,
    FAULTY_VIEWS = 3
};
static const double WIDEST_SEAM_RAD = 15.001 * M_PI / 180;
static const double WORST_MISMATCH = 0.75, CLEARLY_BETTER = 0.7;

typedef struct finder {
    tl_ct_geometry geometry;
    const tl_array *integrals;
    tl_orbit orbit;
    tl_line_pairs pairs;
    int pairs_a_row;
    float *stripes; /* [row][column], and room for one more row with margins */
} finder;

static bool is_nearly_closed(const finder *work) {
    return work->orbit.is_closed || work->orbit.widest_gap_rad <= WIDEST_SEAM_RAD;
}

static float stored(const finder *work, int64_t view, int64_t row, int64_t column) {
    const int64_t *strides = work->integrals->strides;
    column = tl_min(tl_max(column, 0), work->pairs.columns - 1);
    return ((const float *)
                work->integrals->data)[view * strides[0] + row * strides[1] + column * strides[2]];
}

static float middle_of(float a, float b, float c) {
    return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

static float middle_of_five(const float v[5]) {
    return middle_of(v[2], fmaxf(fminf(v[0], v[1]), fminf(v[3], v[4])),
                     fminf(fmaxf(v[0], v[1]), fmaxf(v[3], v[4])));
}

/* A stripe is its own mirror image, and would attract the axis. It is what the mean over the views
 * has beyond its own running median; the edges of a centered cylinder are steps, and stay. */
static void find_stripes(finder *work) {
    const int columns = work->pairs.columns;
    const int64_t views = work->integrals->shape[0];
    float *means = work->stripes + work->integrals->shape[1] * columns + 2;
    for (int64_t row = 0; row < work->integrals->shape[1]; row++) {
        memset(means - 2, 0, sizeof *means * (columns + 4));
        for (int64_t view = 0; view < views; view++)
            for (int column = -2; column < columns + 2; column++)
                means[column] += stored(work, view, row, column) / (float)views;
        for (int column = 0; column < columns; column++)
            work->stripes[row * columns + column] =
                means[column] - middle_of_five(means + column - 2);
    }
}

/* Without its stripe, and without zingers: the median of three neighbors. */
static float sample(const finder *work, int64_t view, int64_t row, int column) {
    const float *stripes = work->stripes + row * work->pairs.columns;
    const int before = (int)tl_max(column - 1, 0),
              after = (int)tl_min(column + 1, work->pairs.columns - 1);
    return middle_of(stored(work, view, row, before) - stripes[before],
                     stored(work, view, row, column) - stripes[column],
                     stored(work, view, row, after) - stripes[after]);
}

static float *line_of(const finder *work, int64_t pair, int64_t row, int side) {
    return work->pairs.lines +
           ((pair * work->integrals->shape[1] + row) * 2 + side) * work->pairs.columns;
}

/* Pairs the parallel projections at angles spread over `range_rad` with those half a turn on. The
 * ray at fan angle g of the projection at angle a was measured in the view at a + sense x g. */
static void pair_opposites(finder *work, double range_rad, double sense) {
    for (int column = 0; column < work->pairs.columns; column++) {
        const double lead_rad = sense * tl_fan_angle(&work->geometry, column);
        for (int line = 0; line < 2 * work->pairs_a_row; line++) {
            const int pair = line / 2, side = line % 2;
            const tl_between at =
                tl_orbit_locate(&work->orbit, range_rad * (pair + 0.5) / work->pairs_a_row +
                                                  side * M_PI + lead_rad);
            for (int64_t row = 0; row < work->integrals->shape[1]; row++)
                line_of(work, pair, row, side)[column] =
                    (float)((1 - at.share_after) * sample(work, at.before, row, column) +
                            at.share_after * sample(work, at.after, row, column));
        }
    }
}

static double distance(const finder *work, const tl_stop *one, const tl_stop *other) {
    double sum = 0;
    for (int64_t row = 0; row < work->integrals->shape[1]; row++)
        for (int column = 0; column < work->pairs.columns; column++)
            sum += fabsf(sample(work, one->view, row, column) -
                         sample(work, other->view, row, column));
    return sum;
}

/* The view at one end of the scan, passing over any that differs from its neighbor far more than
 * the next ones do from theirs: a shutter that opened late, or a frame that was lost. */
static const tl_stop *sound_end(const finder *work, int inward) {
    const tl_stop *end = inward < 0 ? &work->orbit.stops[work->orbit.count - 1] : work->orbit.stops;
    for (int skipped = FAULTY_VIEWS; skipped > 0 && work->orbit.count > 4 * SEAM_VIEWS; skipped--) {
        const tl_stop *next = end + inward * skipped;
        const double usual =
            distance(work, next, next + inward) + distance(work, next + inward, next + 2 * inward);
        if (distance(work, next - inward, next) > 2 * usual)
            return next;
    }
    return end;
}

/* Fits a straight line in angle through the views at one end of a half turn, and follows it to
 * `angle_rad`. It takes in views while the detector's edge has moved less than two columns, and at
 * least two angles. */
static void extrapolate_end(finder *work, int side, double angle_rad) {
    const tl_orbit *orbit = &work->orbit;
    const int inward = side ? -1 : 1;
    const tl_stop *end = sound_end(work, inward);
    const int64_t available = side ? end - orbit->stops + 1 : orbit->count - (end - orbit->stops);
    int count = 1;
    double mean = end->angle_rad, spread = 0;
    for (; count < available; count++) {
        const double reached = fabs(end[inward * (count - 1)].angle_rad - end->angle_rad);
        const double next = fabs(end[inward * count].angle_rad - end->angle_rad);
        if (reached > 0.3 * orbit->step_rad &&
            (count >= SEAM_VIEWS || next * work->pairs.columns > 4))
            break;
        mean += end[inward * count].angle_rad;
    }
    mean /= count;
    for (int i = 0; i < count; i++)
        spread += pow(end[inward * i].angle_rad - mean, 2);
    for (int i = 0; i < count; i++) {
        const tl_stop *stop = &end[inward * i];
        const double weight = 1.0 / count + (stop->angle_rad - mean) * (angle_rad - mean) / spread;
        for (int64_t row = 0; row < work->integrals->shape[1]; row++)
            for (int column = 0; column < work->pairs.columns; column++)
                line_of(work, 0, row, side)[column] +=
                    (float)(weight * sample(work, stop->view, row, column));
    }
}

static tl_status find_parallel(finder *work, tl_mirror *found, tl_error *error) {
    const double span_rad = work->orbit.stops[work->orbit.count - 1].angle_rad;
    const double overlap_rad = span_rad - M_PI;
    if (overlap_rad < -WIDEST_SEAM_RAD)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the views span %.1f degrees, and finding the axis needs nearly 180",
                       span_rad * 180 / M_PI);
    if (overlap_rad > work->orbit.step_rad) {
        pair_opposites(work, is_nearly_closed(work) ? M_PI : overlap_rad, 0);
    } else {
        work->pairs.pairs = (int)work->integrals->shape[1];
        extrapolate_end(work, 0, overlap_rad / 2);
        extrapolate_end(work, 1, M_PI + overlap_rad / 2);
    }
    return tl_mirror_find(&work->pairs, is_nearly_closed(work) ? 0.03 : 0.15, found, error);
}

/* Which rays are opposite depends a little on the axis, so the search is repeated until it rests.
 */
static tl_status find_fan(finder *work, double sense, tl_mirror *found, tl_error *error) {
    work->geometry.center_column = 0.5 * (work->pairs.columns - 1);
    for (int round = 0; round < FAN_ROUNDS; round++) {
        pair_opposites(work, M_PI, sense);
        TL_TRY(tl_mirror_find(&work->pairs, 0.03, found, error));
        if (fabs(found->column - work->geometry.center_column) < 0.2)
            break;
        work->geometry.center_column = found->column;
    }
    return TL_OK;
}

static tl_status find(finder *work, tl_ct_center *center, tl_error *error) {
    tl_mirror found, reversed;
    if (work->geometry.beam == TL_BEAM_PARALLEL) {
        TL_TRY(find_parallel(work, &found, error));
    } else {
        if (!is_nearly_closed(work))
            return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                           "the views cover %.1f degrees, and finding the axis of a fan scan needs "
                           "a full turn",
                           work->orbit.covered_rad * 180 / M_PI);
        TL_TRY(find_fan(work, 1, &found, error));
        TL_TRY(find_fan(work, -1, &reversed, error));
        center->reversed = reversed.mean_mismatch < CLEARLY_BETTER * found.mean_mismatch;
        if (center->reversed)
            found = reversed;
    }
    if (!(found.mismatch < WORST_MISMATCH))
        return TL_FAIL(error, TL_ERROR_DATA,
                       "opposite rays match about no column: the rows are empty or all noise, or "
                       "the angles are wrong");
    center->column = found.column;
    center->mismatch = found.mismatch;
    return TL_OK;
}

tl_status tl_ct_find_center(const tl_ct_geometry *geometry, const tl_array *integrals,
                            tl_ct_center *center, tl_error *error) {
    finder work = {.integrals = integrals};
    tl_ct_center found = tl_ct_center_default();
    tl_status status;
    TL_TRY(tl_geometry_adopt(&work.geometry, geometry, error));
    const int64_t views = work.geometry.views, columns = work.geometry.columns;
    TL_TRY(tl_array_expect(integrals, "line integral", 3, (int64_t[]){views, -1, columns}, error));
    const int64_t rows = integrals->shape[1];
    if (integrals->type != TL_F32 || integrals->place != TL_PLACE_HOST || rows > TL_CT_MAX_SIZE)
        return TL_FAIL(error, TL_ERROR_ARGUMENT,
                       "the axis is found from up to %d f32 rows on the host", TL_CT_MAX_SIZE);
    if (columns < FEWEST_COLUMNS)
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "%" PRId64 " columns are too few to find the axis", columns);
    work.pairs_a_row = (int)tl_min(tl_max(MOST_PAIRS / rows, FEWEST_PAIRS_A_ROW), (views + 1) / 2);
    work.pairs = (tl_line_pairs){.pairs = work.pairs_a_row * (int)rows, .columns = (int)columns};
    TL_STEP(tl_orbit_make(&work.orbit, &work.geometry, 2 * M_PI, error));
    TL_STEP(TL_NEW(work.pairs.lines, 2 * columns * work.pairs.pairs, "finding the axis", error));
    TL_STEP(TL_NEW(work.stripes, (rows + 1) * columns + 4, "finding the axis", error));
    find_stripes(&work);
    TL_STEP(find(&work, &found, error));
    status = TL_HAND_BACK(tl_ct_center, center, &found, error);
done:
    free(work.stripes);
    free(work.pairs.lines);
    free(work.orbit.stops);
    return status;
}
