/* Pairing each ray with the opposite one, after removing stripes and zingers that would mislead the
 * match. */
#include "ct/estimate/axis/opposites.h"
#include "core/parallel.h"
#include "core/sizes.h"
#include "ct/geometry/geometry.h"

enum { MOST_LINES = 512, ENOUGH_ANGLES = 96, SEAM_VIEWS = 8, FAULTY_VIEWS = 3 };
enum { CONTRAST_VIEWS = 16, STRIPE_COLUMNS = 512, END_STEPS = FAULTY_VIEWS + 2 };
enum { SAMPLES_A_THREAD = 1 << 14 };
static const double WIDEST_SEAM_RAD = 15.001 * M_PI / 180;
/* Up to this half angle, the ends of a fan scan may be joined like those of a parallel one. */
static const double NARROW_FAN_RAD = 2 * M_PI / 180;

static float stored(const tl_opposites *work, int64_t view, int64_t row, int64_t column) {
    const int64_t *strides = work->integrals->strides;
    column = tl_min(tl_max(column, 0), work->pairs.columns - 1);
    return ((const float *)
                work->integrals->data)[view * strides[0] + row * strides[1] + column * strides[2]];
}

/* Unlike fminf() and fmaxf(), these compile to one instruction. */
static float least(float a, float b) {
    return a < b ? a : b;
}
static float most(float a, float b) {
    return a > b ? a : b;
}

static float middle_of(float a, float b, float c) {
    return most(least(a, b), least(most(a, b), c));
}

static float middle_of_five(const float v[5]) {
    return middle_of(v[2], fmaxf(fminf(v[0], v[1]), fminf(v[3], v[4])),
                     fminf(fmaxf(v[0], v[1]), fmaxf(v[3], v[4])));
}

/* For work that visits each sample of so many views. */
static int threads_for(const tl_opposites *work, int64_t views) {
    const int64_t samples = views * work->pairs.rows * work->pairs.columns;
    return (int)tl_min(tl_default_threads(), tl_ceil_div(samples, SAMPLES_A_THREAD));
}

/* A stripe is its own mirror image, so it would attract the axis. Stripes are estimated as the mean
 * over the views minus its running median. The edges of a centered cylinder are steps, which the
 * median keeps. A piece is a stretch of a row. */
static void find_stripes(void *context, int64_t piece, int thread) {
    (void)thread;
    const tl_opposites *work = context;
    const int64_t columns = work->pairs.columns, in_row = tl_ceil_div(columns, STRIPE_COLUMNS);
    const int64_t row = piece / in_row, first = piece % in_row * STRIPE_COLUMNS;
    const int64_t end = tl_min(first + STRIPE_COLUMNS, columns);
    const int64_t from = tl_max(first - 2, 0), count = tl_min(end + 2, columns) - from;
    const int64_t views = work->integrals->shape[0], *strides = work->integrals->strides;
    float room[STRIPE_COLUMNS + 8] = {0}, *means = room + 2;
    for (int64_t view = 0; view < views; view++) {
        const float *line = (const float *)work->integrals->data + view * strides[0] +
                            row * strides[1] + from * strides[2];
        for (int64_t i = 0; i < count; i++)
            means[i] += line[i * strides[2]] / (float)views;
    }
    means[-2] = means[-1] = means[0];
    means[count + 1] = means[count] = means[count - 1];
    for (int64_t column = first; column < end; column++)
        work->stripes[row * columns + column] =
            means[column - from] - middle_of_five(means + column - from - 2);
}

/* Returns a sample without its stripe. The median of three neighbors also removes zingers. */
static float sample(const tl_opposites *work, int64_t view, int64_t row, int column) {
    const float *stripes = work->stripes + row * work->pairs.columns;
    const int before = (int)tl_max(column - 1, 0),
              after = (int)tl_min(column + 1, work->pairs.columns - 1);
    return middle_of(stored(work, view, row, before) - stripes[before],
                     stored(work, view, row, column) - stripes[column],
                     stored(work, view, row, after) - stripes[after]);
}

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
                at.is_open ? NAN
                           : (float)((1 - at.share_after) * sample(work, at.before, row, column) +
                                     at.share_after * sample(work, at.after, row, column));
    }
}

static const tl_stop *stop_from_end(const tl_opposites *work, int64_t side, int64_t skipped) {
    return &work->orbit.stops[side ? work->orbit.count - 1 - skipped : skipped];
}

/* How much each of the outermost views at both ends of the scan differs from the next. */
typedef struct end_steps {
    const tl_opposites *work;
    double sizes[2][END_STEPS];
} end_steps;

static void measure_step(void *context, int64_t index, int thread) {
    (void)thread;
    end_steps *steps = context;
    const tl_opposites *work = steps->work;
    const int64_t side = index / END_STEPS, skipped = index % END_STEPS;
    const int64_t one = stop_from_end(work, side, skipped)->view,
                  other = stop_from_end(work, side, skipped + 1)->view;
    double sum = 0;
    for (int64_t row = 0; row < work->pairs.rows; row++)
        for (int column = 0; column < work->pairs.columns; column++)
            sum += fabsf(sample(work, one, row, column) - sample(work, other, row, column));
    steps->sizes[side][skipped] = sum;
}

/* Returns the outermost good view at one end of the scan. It skips a view that differs from its
 * neighbor far more than the next views do, as after a late shutter or a lost frame. */
static const tl_stop *sound_end(const end_steps *steps, int side) {
    const double *sizes = steps->sizes[side];
    int skipped = FAULTY_VIEWS;
    while (skipped > 0 && !(sizes[skipped - 1] > 2 * (sizes[skipped] + sizes[skipped + 1])))
        skipped--;
    return stop_from_end(steps->work, side, skipped);
}

/* Fits a straight line in angle through the views at one end of a half turn, and extrapolates it to
 * `angle_rad`. The fit uses at least two angles, and more while the detector's edge has moved less
 * than two columns. */
static void extrapolate_end(const tl_opposites *work, int row, int side, double angle_rad) {
    const tl_orbit *orbit = &work->orbit;
    const int inward = side ? -1 : 1;
    const tl_stop *end = work->ends[side];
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
        for (int column = 0; column < work->pairs.columns; column++)
            tl_line_of(&work->pairs, 0, row, side)[column] +=
                (float)(weight * sample(work, stop->view, row, column));
    }
}

double tl_opposites_take_ends(tl_opposites *work, int64_t inset) {
    const tl_stop *ends[] = {work->ends[0] + inset, work->ends[1] - inset};
    for (int side = 0; side < 2; side++)
        for (int row = 0; row < work->pairs.rows; row++)
            for (int column = 0; column < work->pairs.columns; column++)
                tl_line_of(&work->pairs, 0, row, side)[column] =
                    sample(work, ends[side]->view, row, column);
    return M_PI - ends[1]->angle_rad + ends[0]->angle_rad;
}

static double span_rad(const tl_opposites *work) {
    return work->orbit.stops[work->orbit.count - 1].angle_rad;
}

static void extrapolate_line(void *context, int64_t line, int thread) {
    (void)thread;
    const tl_opposites *work = context;
    const int side = (int)(line % 2);
    extrapolate_end(work, (int)(line / 2), side, side * M_PI + (span_rad(work) - M_PI) / 2);
}

static void join_ends(tl_opposites *work) {
    end_steps steps = {work, {{0}}};
    const int threads = threads_for(work, 4 * END_STEPS);
    if (work->orbit.count > 4 * SEAM_VIEWS)
        tl_parallel_for(threads, 2 * END_STEPS, measure_step, &steps);
    for (int side = 0; side < 2; side++)
        work->ends[side] = sound_end(&steps, side);
    tl_parallel_for(threads, 2 * (int64_t)work->pairs.rows, extrapolate_line, work);
}

/* In a fan, the rays to one side meet their opposites before half a turn is complete. */
static tl_status choose_angles(tl_opposites *work, tl_error *error) {
    const tl_orbit *orbit = &work->orbit;
    const double half_fan = tl_half_fan(&work->geometry), overlap_rad = span_rad(work) - M_PI;
    const bool is_full_turn = orbit->is_closed || orbit->widest_gap_rad <= WIDEST_SEAM_RAD;
    work->is_seam = overlap_rad + half_fan <= orbit->step_rad;
    if (work->is_seam && (overlap_rad < -WIDEST_SEAM_RAD || half_fan > NARROW_FAN_RAD))
        return TL_FAIL(error, TL_ERROR_UNSUPPORTED,
                       "the views span %.1f degrees, and finding the axis needs nearly 180, or a "
                       "clear view of the whole object",
                       span_rad(work) * 180 / M_PI);
    work->from_rad = is_full_turn ? 0 : -half_fan;
    work->range_rad = is_full_turn ? M_PI : fmin(overlap_rad + 2 * half_fan, M_PI);
    const int64_t wanted = tl_max(MOST_LINES / work->pairs.rows, ENOUGH_ANGLES);
    const int64_t measured = (int64_t)ceil(work->range_rad / orbit->step_rad);
    work->pairs.angles = work->is_seam ? 1 : (int)tl_min(wanted, measured);
    work->pairs.is_full_turn = is_full_turn && !work->is_seam;
    work->pairs.may_be_offset = work->pairs.is_full_turn || span_rad(work) > TL_OFFSET_RANGE_RAD;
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
    TL_TRY(TL_NEW(work->stripes, rows * columns, "finding the axis", error));
    tl_parallel_for(threads_for(work, integrals->shape[0]),
                    rows * tl_ceil_div(columns, STRIPE_COLUMNS), find_stripes, work);
    if (work->is_seam)
        join_ends(work);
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
            line[column] +=
                (float)(stop->arc_rad / orbit->covered_rad) * sample(work, stop->view, row, column);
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
            const float value = sample(work, view, row, column);
            low = least(low, value), high = most(high, value);
        }
    all->of[index] = (double)high - low;
}

double tl_opposites_contrast(const tl_opposites *work) {
    contrasts all = {work, tl_min(work->integrals->shape[0], CONTRAST_VIEWS), {0}};
    tl_parallel_for(threads_for(work, all.count), all.count, measure_contrast, &all);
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
