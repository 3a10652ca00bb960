/* Air is the lowest attenuation and the highest transmission, and it is the same in every view. So
 * the edges of the detector tell the two apart. */
#include "job/ct/estimate/values.h"
#include "core/sizes.h"
#include "job/ct/estimate/bad_pixels.h"
#include "job/ct/estimate/edges.h"
#include "job/ct/estimate/negative_floats.h"
#include "job/ct/estimate/rim_profile.h"
#include "job/ct/estimate/stuck_pixels.h"

enum { BANDS = 32, MOST_LINES = KIND_VIEWS * KIND_ROWS, NOISE_COLUMNS = 256, FEWEST_IN_AIR = 8 };
static const double LEAST_CONTRAST = 0.005, CLEAR_CONTRAST = 0.04, STANDARD_ERRORS = 6;
static const double STEADY_SHARE = 0.25; /* of the contrast, by which air may vary over the views */
static const double SURELY_COUNTS = 300;
static const double NEAR_ONE = 0.1, NEAR_END = 0.1, BLANK_SHARE = 0.2;

/* The mean and the standard deviation of one number for each view. */
typedef struct spread {
    double sum, squares, count;
} spread;

static void add(spread *all, double value) {
    if (isfinite(value))
        *all = (spread){all->sum + value, all->squares + value * value, all->count + 1};
}

static double mean_of(spread all) {
    return all.sum / all.count;
}

static double deviation_of(spread all) {
    return sqrt(fmax(all.squares - all.sum * mean_of(all), 0) / fmax(all.count - 1, 1));
}

static float *line_at(const tl_array *sample, int64_t line) {
    return (float *)sample->data + line * sample->shape[2];
}

/* Of the finite samples in some columns of some lines. */
static double block_mean(const tl_array *sample, int64_t line, int64_t lines, int64_t first,
                         int64_t width) {
    spread all = {0};
    for (int64_t i = 0; i < lines * width; i++)
        add(&all, line_at(sample, line + i / width)[first + i % width]);
    return mean_of(all);
}

static double band_mean(const tl_array *sample, int64_t view, int64_t first, int64_t width) {
    return block_mean(sample, view * sample->shape[1], sample->shape[1], first, width);
}

/* Moves the views that have a beam, if these are counts, to the front. */
static void drop_dark_views(tl_array *sample) {
    double means[KIND_VIEWS], sorted[KIND_VIEWS];
    const int64_t views = sample->shape[0];
    for (int64_t view = 0; view < views; view++)
        sorted[view] = means[view] = fmax(band_mean(sample, view, 0, sample->shape[2]), 0);
    qsort(sorted, (size_t)views, sizeof *sorted, tl_order_doubles);
    sample->shape[0] = 0;
    for (int64_t view = 0; view < views; view++)
        if (means[view] >= BLANK_SHARE * sorted[views / 2])
            memmove(line_at(sample, sample->shape[0]++ * sample->shape[1]),
                    line_at(sample, view * sample->shape[1]),
                    sizeof(float) * (size_t)sample->strides[0]);
}

/* Stuck pixels hold anything, so they take the value of a good neighbor. `as_counts`, so do all
 * that would be bad in counts. A row that is all one value tells nothing, and is made void. */
static tl_status fill_bad_pixels(const tl_array *sample, bool as_counts, tl_error *error) {
    const int columns = (int)sample->shape[2];
    const pixel_rules rules = {(int)sample->shape[0], .is_attenuation = !as_counts};
    tl_status status;
    pixel_record *pixels;
    bool *is_bad = NULL;
    float *room = NULL;
    TL_TRY(TL_NEW(pixels, sample->strides[0], "a first look", error));
    TL_STEP(TL_NEW(is_bad, sample->strides[0], "a first look", error));
    TL_STEP(TL_NEW(room, 3 * sample->shape[2], "a first look", error));
    for (int64_t i = 0; i < sample->strides[0]; i++)
        pixels[i].flat = NAN;
    for (int64_t row = 0; row < sample->shape[1]; row++) {
        bool *flags = is_bad + row * columns;
        for (int view = 0; view < rules.views; view++)
            record_row(line_at(sample, view * sample->shape[1] + row), columns, view, &rules,
                       pixels + row * columns);
        if (as_counts)
            find_bad_pixels(pixels + row * columns, columns, &rules, room, flags);
        else
            find_stuck_pixels(pixels + row * columns, columns, &rules, INFINITY, flags);
        bool is_level = true;
        for (const pixel_record *own = pixels + row * columns; own < pixels + (row + 1) * columns;
             own++)
            is_level &= own->low == own->high && own->low == pixels[row * columns].low;
        const bool *first_good = memchr(flags, false, (size_t)columns);
        for (int view = 0; first_good && view < rules.views; view++) {
            float *line = line_at(sample, view * sample->shape[1] + row);
            for (int i = 0; i < columns; i++)
                line[i] = is_level   ? NAN
                          : flags[i] ? line[tl_max(i - 1, first_good - flags)]
                                     : line[i];
        }
    }
done:
    free(pixels);
    free(is_bad);
    free(room);
    return status;
}

/* How the values at the edges lie among all values. Each is the mean of a band of one line. */
typedef struct extent {
    double bottom, top, noise;   /* the last is that of one sample */
    bool has_floor, has_ceiling; /* a quarter of the edges lie at the bottom, or at the top */
    double ceiling;
    bool is_whole; /* all the values are whole numbers */
} extent;

static double noise_of(const tl_array *sample) {
    double values[NOISE_COLUMNS];
    int64_t count = 0;
    for (int64_t i = 0; i < sample->strides[0] && count < NOISE_COLUMNS; i++)
        if (isfinite(line_at(sample, 0)[i]))
            values[count++] = line_at(sample, 0)[i];
    return roughness(values, count);
}

static extent measure_extent(const tl_array *sample, int64_t band) {
    const int64_t columns = sample->shape[2], rim = tl_max(band / 4, 1);
    extent made = {INFINITY, -INFINITY, noise_of(sample), .is_whole = true};
    double edges[2 * MOST_LINES];
    int64_t count = 0;
    for (int64_t line = 0; line < sample->shape[0] * sample->shape[1]; line++) {
        for (int64_t first = 0; first + band <= columns; first += band) {
            const double mean = block_mean(sample, line, 1, first, band);
            made.bottom = fmin(made.bottom, mean), made.top = fmax(made.top, mean);
        }
        for (int side = 0; side < 2; side++) {
            edges[count] = block_mean(sample, line, 1, side * (columns - rim), rim);
            count += !isnan(edges[count]);
        }
        for (int64_t i = 0; i < columns; i++)
            made.is_whole &= !(line_at(sample, line)[i] > floorf(line_at(sample, line)[i]));
    }
    qsort(edges, (size_t)count, sizeof *edges, tl_order_doubles);
    const double slack = NEAR_END * (made.top - made.bottom) + 4 * made.noise / sqrt((double)band);
    made.ceiling = count ? edges[3 * count / 4] : NAN;
    made.has_floor = count && edges[count / 4] <= made.bottom + slack;
    made.has_ceiling = made.ceiling > made.top - slack;
    made.ceiling -= 0.67 * made.noise / sqrt((double)rim);
    return made;
}

static floats_kind kind_of_level(double level) {
    return fabs(level - 1) < NEAR_ONE ? FLOATS_TRANSMISSION : FLOATS_COUNTS;
}

/* Whether only noise lies above 1, where the edges are, and something lies below. */
static bool is_faintly_shadowed(const extent *all, int64_t band, bool dips) {
    const double slack = 5 * all->noise / sqrt((double)band) + NEAR_ONE / 4;
    return fabs(all->ceiling - 1) < NEAR_ONE / 4 && all->top < 1 + slack &&
           (dips || (all->bottom < 1 - 2 * slack && !all->has_floor));
}

/* An edge is the brighter of its two outer bands, as the very border may be shaded. */
static floats_kind judge(const tl_array *sample) {
    const int64_t columns = sample->shape[2], band = tl_max(columns / BANDS, 1);
    spread edges[2] = {{0}}, contrast = {0};
    for (int64_t view = 0; view < sample->shape[0]; view++) {
        const double left = fmax(band_mean(sample, view, 0, band),
                                 band_mean(sample, view, band, band)),
                     right = fmax(band_mean(sample, view, columns - band, band),
                                  band_mean(sample, view, columns - 2 * band, band));
        add(&edges[0], left);
        add(&edges[1], right);
        add(&contrast, fmin(left, right) - band_mean(sample, view, band, columns - 2 * band));
    }
    const extent all = measure_extent(sample, band);
    const outer_edges brighter = mean_of(edges[1]) > mean_of(edges[0]) ? LAST_EDGE : FIRST_EDGE;
    const spread bright = edges[brighter], dim = edges[!brighter];
    const double level = mean_of(bright), dip = mean_of(contrast);
    if (is_wholly_negative(sample, band, all.noise / sqrt((double)band)))
        return FLOATS_NEGATIVE;
    if (!(level > 0) || all.bottom < -NEAR_ONE * level)
        return FLOATS_ATTENUATION;
    float levels[BOTH_EDGES + 1];
    find_open_beam(sample, levels);
    const double band_noise = all.noise / sqrt((double)(band * sample->shape[1]));
    const bool is_large = level > MOST_ATTENUATION;
    const bool is_usual = is_large || (all.ceiling > 0.5 && all.ceiling < 1 + 2 * NEAR_ONE);
    const double dip_error = deviation_of(contrast) / sqrt(contrast.count);
    const double errors = fabs(level - 1) < NEAR_ONE / 2 ? STANDARD_ERRORS / 2 : STANDARD_ERRORS;
    const bool dips = dip > fmax(LEAST_CONTRAST * level, errors * dip_error);
    const bool has_air = !isnan(levels[BOTH_EDGES]);
    if (dips && has_air && deviation_of(bright) < STEADY_SHARE * dip + 2 * band_noise)
        return is_usual || 2 * all.bottom < level ? kind_of_level(levels[BOTH_EDGES])
                                                  : FLOATS_UNCLEAR;
    if (is_large && all.is_whole && dip > 0)
        return FLOATS_COUNTS;
    if (is_faintly_shadowed(&all, band, dip > errors * dip_error))
        return FLOATS_TRANSMISSION;
    /* A small object hardly lowers the mean, and a wide one leaves air in only some views. */
    if (is_usual && all.has_ceiling && !all.has_floor) {
        if (fabs(all.ceiling - 1) < NEAR_ONE / 4)
            return FLOATS_TRANSMISSION;
        return has_air ? kind_of_level(levels[BOTH_EDGES]) : FLOATS_UNCLEAR;
    }
    if (all.ceiling < NEAR_END * all.top) /* air, just outside a wall */
        return FLOATS_ATTENUATION;
    if (dip > fmax(CLEAR_CONTRAST * level, STANDARD_ERRORS / 2 * dip_error))
        return is_large || all.top < 1 + 2 * NEAR_ONE ? FLOATS_UNCLEAR : FLOATS_ATTENUATION;
    /* An offset detector has air at one edge only. */
    const bool has_one_edge =
        (is_large || fabs(level - 1) < NEAR_ONE) && !isnan(levels[brighter]) &&
        level - mean_of(dim) > CLEAR_CONTRAST * level && mean_of(dim) > LEAST_CONTRAST * level &&
        all.top < level + STEADY_SHARE * (level - all.bottom) + 4 * all.noise &&
        2 * deviation_of(bright) < deviation_of(dim);
    if (has_one_edge)
        return kind_of_level(levels[brighter]);
    /* With no air in sight, either edge could be the far one. */
    if (all.has_ceiling && all.has_floor && all.bottom > NEAR_END * all.top &&
        (is_large || fabs(all.ceiling - 1) < NEAR_ONE / 4) &&
        level - mean_of(dim) > CLEAR_CONTRAST * level)
        return FLOATS_UNCLEAR;
    /* Attenuation in other units is lowest at the edges. */
    if (!is_large || all.has_floor || all.bottom < NEAR_END * all.top)
        return FLOATS_ATTENUATION;
    return all.is_whole ? FLOATS_COUNTS : dip > 0 ? FLOATS_UNCLEAR : FLOATS_ATTENUATION;
}

/* A shaded border passes for the air of attenuation, and a hot pixel for its object. But that air
 * passes for a shade too, so only a stretch of open beam at a likely level overrules `kind`. */
static tl_status judge_without_shades(const tl_array *sample, floats_kind *kind, tl_error *error) {
    const int64_t columns = sample->shape[2], lines = sample->shape[0] * sample->shape[1];
    double *means;
    TL_TRY(TL_NEW(means, columns, "a first look", error));
    for (int64_t i = 0; i < columns; i++)
        means[i] = block_mean(sample, 0, lines, i, 1);
    const tl_status status = fill_bad_pixels(sample, true, error);
    const double level = measure_extent(sample, tl_max(columns / BANDS, 1)).ceiling;
    int64_t in_air = 0;
    for (int64_t i = 0; i < columns; i++)
        in_air += fabs(means[i] - level) < NEAR_ONE / 5 * level;
    free(means);
    if (in_air >= tl_max(FEWEST_IN_AIR, columns / BANDS) &&
        (fabs(level - 1) < NEAR_ONE / 4 || level > SURELY_COUNTS) &&
        judge(sample) == kind_of_level(level))
        *kind = kind_of_level(level);
    return status;
}

tl_status find_floats_kind(tl_array sample, floats_kind *kind, tl_error *error) {
    *kind = FLOATS_ATTENUATION;
    if (sample.shape[2] < 8 || sample.shape[0] < 4)
        return TL_OK;
    drop_dark_views(&sample);
    TL_TRY(fill_bad_pixels(&sample, false, error));
    *kind = judge(&sample);
    return *kind == FLOATS_TRANSMISSION ? TL_OK : judge_without_shades(&sample, kind, error);
}
