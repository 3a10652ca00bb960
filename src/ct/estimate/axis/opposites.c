/* Pairing each ray with the opposite one. */
#include "ct/estimate/axis/opposites.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/estimate/axis/seam_ends.h"
#include "ct/geometry/geometry.h"

enum { MOST_LINES = 512, ENOUGH_ANGLES = 96, CONTRAST_VIEWS = 16 };
static const double WIDEST_SEAM_RAD = 15.001 * M_PI / 180;
/* Up to this half angle, the ends of a fan scan may be joined like those of a parallel one. */
static const double NARROW_FAN_RAD = 2 * M_PI / 180;

typedef struct rebinning {
    const tl_opposites *work;
    double sense;
} rebinning;

/* The ray at fan angle g of the parallel projection at angle a was measured in the view at
 * a + sense x g. */
static void rebin_line(void *context, int64_t line, int thread) {
    (void)thread;
    const tl_opposites *work = ((const rebinning *)context)->work;
    const double sense = ((const rebinning *)context)->sense;
    const tl_line_pairs *pairs = &work->pairs;
    const int angle = (int)(line / 2), side = (int)(line % 2);
    const double angle_rad =
        work->from_rad + work->range_rad * (angle + 0.5) / pairs->angles + side * M_PI;
    for (int column = 0; column < pairs->columns; column++) {
        const tl_between at = tl_orbit_locate(
            &work->orbit, angle_rad + sense * tl_fan_angle(&work->geometry, column));
        for (int row = 0; row < pairs->rows; row++)
            tl_line_of(pairs, angle, row, side)[column] =
                at.is_open
                    ? NAN
                    : (float)((1 - at.share_after) * tl_clean_sample(work, at.before, row, column) +
                              at.share_after * tl_clean_sample(work, at.after, row, column));
    }
}

/* In a fan, the rays to one side meet their opposites before half a turn is complete. */
static tl_status choose_angles(tl_opposites *work, tl_error *error) {
    const tl_orbit *orbit = &work->orbit;
    const double half_fan = tl_half_fan(&work->geometry),
                 overlap_rad = tl_opposites_span_rad(work) - M_PI;
    const bool is_full_turn = orbit->is_closed || orbit->widest_gap_rad <= WIDEST_SEAM_RAD;
    work->is_seam = overlap_rad + half_fan <= orbit->step_rad;
    if (work->is_seam && (overlap_rad < -WIDEST_SEAM_RAD || half_fan > NARROW_FAN_RAD))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the views span %.1f degrees, and finding the axis needs nearly 180, or a "
                       "clear view of the whole object",
                       tl_opposites_span_rad(work) * 180 / M_PI);
    work->from_rad = is_full_turn ? 0 : -half_fan;
    work->range_rad = is_full_turn ? M_PI : fmin(overlap_rad + 2 * half_fan, M_PI);
    const int64_t wanted = tl_max(MOST_LINES / work->pairs.rows, ENOUGH_ANGLES);
    const int64_t measured = (int64_t)ceil(work->range_rad / orbit->step_rad);
    work->pairs.angles = work->is_seam ? 1 : (int)tl_min(wanted, measured);
    work->pairs.is_full_turn = is_full_turn && !work->is_seam;
    work->pairs.may_be_offset =
        work->pairs.is_full_turn || tl_opposites_span_rad(work) > TL_OFFSET_RANGE_RAD;
    return TL_OK;
}

tl_status tl_opposites_make(tl_opposites *work, const tl_ct_geometry *geometry,
                            const tl_array *integrals, tl_error *error) {
    const int64_t rows = integrals->shape[1], columns = geometry->columns;
    *work =
        (tl_opposites){*geometry, integrals, .pairs = {.rows = (int)rows, .columns = (int)columns}};
    work->geometry.center_column = 0.5 * (double)(columns - 1);
    TL_TRY(tl_orbit_make(&work->orbit, geometry, 2 * M_PI, error));
    TL_TRY(choose_angles(work, error));
    TL_TRY(TL_NEW(work->pairs.lines, 2 * columns * rows * work->pairs.angles, "finding the axis",
                  error));
    TL_TRY(tl_find_axis_stripes(work, error));
    if (work->is_seam)
        tl_join_seam_ends(work);
    return TL_OK;
}

void tl_opposites_pair(tl_opposites *work, double column, double sense) {
    work->geometry.center_column = column;
    if (!work->is_seam)
        tl_parallel_for(tl_default_threads(), 2 * (int64_t)work->pairs.angles, rebin_line,
                        &(rebinning){work, sense});
}

typedef struct averaging {
    const tl_opposites *work;
    const tl_line_pairs *mean;
} averaging;

static void average_row(void *context, int64_t index, int thread) {
    (void)thread;
    const tl_opposites *work = ((const averaging *)context)->work;
    const tl_line_pairs *mean = ((const averaging *)context)->mean;
    const tl_orbit *orbit = &work->orbit;
    const int row = (int)index;
    float *line = tl_line_of(mean, 0, row, 0);
    for (const tl_stop *stop = orbit->stops; stop < orbit->stops + orbit->count; stop++)
        for (int column = 0; column < mean->columns; column++)
            line[column] += (float)(stop->arc_rad / orbit->covered_rad) *
                            tl_clean_sample(work, stop->view, row, column);
    memcpy(tl_line_of(mean, 0, row, 1), line, sizeof *line * (size_t)mean->columns);
}

tl_status tl_opposites_mean(const tl_opposites *work, tl_line_pairs *mean, tl_error *error) {
    *mean = work->pairs;
    mean->angles = 1;
    TL_TRY(TL_NEW(mean->lines, 2 * (int64_t)mean->rows * mean->columns, "finding the axis", error));
    tl_parallel_for(tl_default_threads(), mean->rows, average_row, &(averaging){work, mean});
    return TL_OK;
}

void tl_opposites_add_mean(tl_opposites *work, const tl_line_pairs *mean, float factor) {
    for (int line = 0; line < 2 * work->pairs.angles; line++)
        for (int row = 0; row < mean->rows; row++) {
            float *values = tl_line_of(&work->pairs, line / 2, row, line % 2);
            const float *means = tl_line_of(mean, 0, row, 0);
            for (int column = 0; column < mean->columns; column++)
                values[column] += factor * means[column];
        }
}

typedef struct contrasts {
    const tl_opposites *work;
    int64_t count;
    double of[CONTRAST_VIEWS];
} contrasts;

static void measure_contrast(void *context, int64_t index, int thread) {
    (void)thread;
    contrasts *all = context;
    const tl_opposites *work = all->work;
    const int64_t view = (2 * index + 1) * work->integrals->shape[0] / (2 * all->count);
    float low = INFINITY, high = -INFINITY;
    for (int row = 0; row < work->pairs.rows; row++)
        for (int column = 0; column < work->pairs.columns; column++) {
            const float value = tl_clean_sample(work, view, row, column);
            low = tl_least(low, value), high = tl_most(high, value);
        }
    all->of[index] = (double)high - low;
}

double tl_opposites_contrast(const tl_opposites *work) {
    contrasts all = {work, tl_min(work->integrals->shape[0], CONTRAST_VIEWS), {0}};
    tl_parallel_for(tl_opposites_threads(work, all.count), all.count, measure_contrast, &all);
    double sum = 0;
    for (int64_t i = 0; i < all.count; i++)
        sum += all.of[i];
    return sum / (double)all.count;
}

void tl_opposites_free(tl_opposites *work) {
    free(work->stripes);
    free(work->pairs.lines);
    free(work->orbit.stops);
}
