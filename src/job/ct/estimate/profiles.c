/* Taking the smoothed slopes of a view's rows, as they are or mirrored, and comparing them. */
#include "job/ct/estimate/profiles.h"

enum { FEWEST_SAMPLES = 24, NOISE_LINES = 32, NOISE_BLOCKS = 32, TAPS_AT_ONCE = 256 };
static const double SMOOTHING_SAMPLES = 1.5, SEAM_MARGIN = 0.15;
/* This share of the energy counts as unmatched, so that an empty overlap is no match. */
static const double FAINT = 0.005;

profiler profiler_of(const tl_array *integrals) {
    const int64_t *shape = integrals->shape;
    const int64_t wanted = tl_min(tl_max(shape[0] / 2, FEWEST_SAMPLES), MOST_PROFILE_SAMPLES);
    const int64_t stride =
        tl_max(tl_ceil_div(shape[2], wanted), 1 + (shape[2] > 2 * FEWEST_SAMPLES));
    return (profiler){integrals, (int)shape[1], (int)((shape[2] - 1) / stride + 1),
                      .stride = stride};
}

static const float *line_of(const tl_array *integrals, int64_t view, int64_t row) {
    return (const float *)integrals->data + view * integrals->strides[0] +
           row * integrals->strides[1];
}

/* Of the columns from `at + lag` on, over the column `at`. The row's ends are repeated. */
static float weigh_rises(const float *line, int64_t last, int64_t at, int64_t lag,
                         const float *taps, int count) {
    const int64_t first = at + lag;
    float sum = 0;
    if (first < 0 || first + count - 1 > last) {
        for (int i = 0; i < count; i++)
            sum += taps[i] * (line[tl_min(tl_max(first + i, 0), last)] - line[at]);
        return sum;
    }
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += taps[i] * (line[first + i] - line[at]);
    return sum;
}

static void take_row(const profiler *from, int64_t view, int row, float *slopes) {
    const float *line = line_of(from->integrals, view, row);
    const int64_t last = from->integrals->shape[2] - 1, origin = llround(from->origins[row]);
    const int64_t step = from->mirrors ? -from->stride : from->stride;
    const double deviation = SMOOTHING_SAMPLES * (double)from->stride;
    const int64_t reach = (int64_t)ceil(3.5 * deviation);
    for (int i = 0; i < from->samples; i++)
        slopes[i] = origin + i * step < 0 || origin + i * step > last ? NAN : 0;
    for (int64_t lag = -reach; lag <= reach; lag += TAPS_AT_ONCE) {
        const int count = (int)tl_min(TAPS_AT_ONCE, reach + 1 - lag);
        float taps[TAPS_AT_ONCE];
        for (int i = 0; i < count; i++) {
            const double away = ((double)(origin + lag + i) - from->origins[row]) / deviation;
            taps[i] = (float)(away * exp(-0.5 * away * away) / (double)step);
        }
        for (int i = 0; i < from->samples; i++)
            if (!isnan(slopes[i]))
                slopes[i] += weigh_rises(line, last, origin + i * step, lag, taps, count);
    }
}

profile take_profile(const profiler *from, int64_t view) {
    profile made = {0};
    for (int row = 0; row < from->rows; row++)
        take_row(from, view, row, made.slopes[row]);
    return made;
}

profile profile_plus(const profiler *from, const profile *one, double factor,
                     const profile *other) {
    profile sum = *one;
    for (int row = 0; row < from->rows; row++)
        for (int i = 0; i < from->samples; i++)
            sum.slopes[row][i] += (float)factor * other->slopes[row][i];
    return sum;
}

profile profile_shift(const profiler *from, const profile *view) {
    profile made = {0};
    for (int row = 0; row < from->rows; row++)
        for (int i = 1; i + 1 < from->samples; i++) {
            const float *at = &view->slopes[row][i];
            made.slopes[row][i] = at[1] - at[-1];
        }
    return made;
}

static double row_product(const profiler *from, const float *one, const float *other) {
    double sum = 0;
    for (int i = 0; i < from->samples; i++)
        sum += isunordered(one[i], other[i]) ? 0 : (double)one[i] * other[i];
    return sum;
}

double profile_product(const profiler *from, const profile *one, const profile *other) {
    double sum = 0;
    for (int row = 0; row < from->rows; row++)
        sum += row_product(from, one->slopes[row], other->slopes[row]);
    return sum;
}

static double row_distance(const profiler *from, const float *one, const float *other) {
    double sum = 0, squares = 0, count = 0;
    for (int i = 0; i < from->samples; i++) {
        const double miss = (double)one[i] - other[i];
        if (!isnan(miss))
            sum += miss, squares += miss * miss, count++;
    }
    return squares - sum * sum / fmax(count, 1);
}

double profile_distance(const profiler *from, const profile *one, const profile *other) {
    double sum = 0;
    for (int row = 0; row < from->rows; row++)
        sum += row_distance(from, one->slopes[row], other->slopes[row]);
    return sum;
}

void profile_remove(const profiler *from, profile *changed, const profile *pattern) {
    for (int row = 0; row < from->rows; row++) {
        const float *along = pattern->slopes[row];
        const double energy = row_product(from, along, along);
        const double share =
            energy > 0 ? row_product(from, changed->slopes[row], along) / energy : 0;
        for (int i = 0; i < from->samples; i++)
            changed->slopes[row][i] -= (float)share * along[i];
    }
}

double match_mirrored(const profiler *from, const profile *ones, const profile *others, int count,
                      double margin, double *column) {
    const int last = from->samples - 1;
    const bool is_kept = !isnan(*column);
    const int low =
        (int)(is_kept ? round(2 * *column / (double)from->stride) : ceil(2 * last * margin));
    double faint = 0, least = INFINITY;
    for (int pair = 0; pair < count; pair++)
        faint += 2 * FAINT * profile_product(from, &ones[pair], &ones[pair]);
    *column = 0.5 * last * (double)from->stride;
    for (int sum = low; sum <= (is_kept ? low : 2 * last - low); sum++) {
        double miss = faint, energy = faint;
        for (int line = 0; line < count * from->rows; line++) {
            const float *a = ones[line / from->rows].slopes[line % from->rows];
            const float *b = others[line / from->rows].slopes[line % from->rows];
            for (int i = (int)tl_max(sum - last, 0); i <= tl_min(sum, last); i++) {
                const double one = a[i], other = b[sum - i];
                miss += (one + other) * (one + other);
                energy += one * one + other * other;
            }
        }
        if (miss < least * energy)
            least = miss / energy, *column = 0.5 * sum * (double)from->stride;
    }
    return least;
}

/* Each row gets an axis of its own, as the camera may be rolled. */
profiler mirror_onto(const profiler *from, int64_t view, const profile *target) {
    const profile plain = take_profile(from, view);
    profiler made = *from;
    double column = NAN;
    match_mirrored(from, target, &plain, 1, SEAM_MARGIN, &column);
    made.mirrors = true;
    for (int row = 0; row < from->rows; row++) {
        double best = 2 * column, least = INFINITY;
        for (int halvings = 0; halvings < 9; halvings++) {
            const double middle = best, step = ldexp(2 * (double)from->stride, -halvings);
            for (int side = -1; side <= 1; side += halvings ? 2 : 1) {
                float slopes[MOST_PROFILE_SAMPLES];
                made.origins[row] = middle + side * step;
                take_row(&made, view, row, slopes);
                const double distance = row_distance(from, target->slopes[row], slopes);
                if (distance < least)
                    least = distance, best = made.origins[row];
            }
        }
        made.origins[row] = best;
    }
    return made;
}

/* White noise makes neighboring sums of n columns differ n times as much, squared, as neighboring
 * columns do. */
double noise_share(const tl_array *integrals, int64_t averaged_views) {
    const int64_t *shape = integrals->shape, run = tl_max(shape[2] / NOISE_BLOCKS, 4);
    const int64_t blocks = shape[2] / run, lines = tl_min(shape[0] / averaged_views, NOISE_LINES);
    double fine = 0, coarse = 0;
    for (int64_t line = 0; line < lines * shape[1]; line++) {
        const float *values =
            line_of(integrals, line / shape[1] * shape[0] / lines, line % shape[1]);
        double before = 0, sum = 0, sum_before = 0;
        for (int64_t column = 0; column < blocks * run; column++) {
            double value = 0;
            for (int64_t view = 0; view < averaged_views; view++)
                value += values[view * integrals->strides[0] + column];
            fine += column ? pow(value - before, 2) / (double)(blocks * run - 1) : 0;
            sum += before = value;
            if ((column + 1) % run)
                continue;
            coarse += column < run ? 0 : pow(sum - sum_before, 2) / (double)((blocks - 1) * run);
            sum_before = sum, sum = 0;
        }
    }
    return coarse > fine ? fine / coarse : 1;
}

/* Means of a few views bring out a faint object, and the mean of all a wide one. */
bool shows_nothing(const tl_array *integrals) {
    return noise_share(integrals, tl_max(integrals->shape[0] / NOISE_LINES, 1)) > 0.5 &&
           noise_share(integrals, integrals->shape[0]) > 0.25;
}
