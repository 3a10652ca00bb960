/* Applying the rules for bad pixels to a row in turn, and finding rows that are dead as a whole. */
#include "job/ct/estimate/bad_pixels.h"
#include "core/sizes.h"
#include "job/ct/estimate/dark_runs.h"
#include "job/ct/estimate/stuck_pixels.h"
#include <math.h>

/* Noise does not reach this share of the brightest signal below the dark. */
static const float BELOW_DARK = 0.02F;
/* The flat of a record is that of one frame, and so less sure than a level. */
static const float GAIN_RATIO = 2.5F, GAIN_RATIO_PAST_FLATS = 4;
static const float HALF_SHADOW = 0.85F; /* the most of the beam that it lets through */
enum { WIDEST_WIRE = 4, FEWEST_BITS = 8 };

static int count_saturated(const pixel_record *pixels, int columns, const bool *is_bad) {
    float top = 0;
    int count = 0, bits;
    for (int i = 0; i < columns; i++)
        if (!is_bad[i] && pixels[i].flat >= top) {
            count = pixels[i].flat == top ? count + 1 : 1;
            top = pixels[i].flat;
        }
    return frexpf(top + 1, &bits) == 0.5F && bits > FEWEST_BITS ? count : 0;
}

/* Of the pixels that are good so far. */
static row_record summarize(const pixel_record *pixels, int columns, int views,
                            const bool *is_bad) {
    row_record row = {INFINITY, -INFINITY, .brightest = -INFINITY, .faintest = INFINITY,
                      .faintest_unlit = INFINITY};
    for (int i = 0; i < columns; i++) {
        const pixel_record *pixel = &pixels[i];
        if (is_bad[i])
            continue;
        const float signal = pixel->high - pixel->dark;
        row.low = pixel->low < row.low ? pixel->low : row.low;
        row.high = pixel->high > row.high ? pixel->high : row.high;
        row.brightest = signal > row.brightest ? signal : row.brightest;
        row.open_beam =
            pixel->flat - pixel->dark > row.open_beam ? pixel->flat - pixel->dark : row.open_beam;
        const float faintest = pixel->faintest - pixel->dark;
        row.faintest = faintest < row.faintest ? faintest : row.faintest;
        if (pixel->unlit && faintest < row.faintest_unlit)
            row.faintest_unlit = faintest;
        row.has_numbers = true;
        row.has_lapses |= pixel->finite < views;
    }
    for (int i = 0; i < columns; i++)
        row.below_dark += !is_bad[i] && 2 * pixels[i].unlit > views &&
                          pixels[i].low < pixels[i].high &&
                          pixels[i].dark - pixel_mean(&pixels[i]) > BELOW_DARK * row.brightest;
    return row;
}

/* Whether a pixel is darker than the next one outward, by a step that does not go on. */
static bool is_half_shadow(const pixel_record *pixel, int outward, const pixel_rules *rules) {
    float signals[3];
    for (int i = 0; i < 3; i++)
        signals[i] = pixel_mean(pixel + i * outward) - pixel[i * outward].dark;
    return signals[1] > 2 * rules->dim && signals[0] < HALF_SHADOW * signals[1] &&
           signals[0] * signals[2] * signals[2] < signals[1] * signals[1] * signals[1];
}

/* Whether some beam passes at a rim of a dark run, and less in its middle than noise explains. */
static bool has_lit_rim(const pixel_record *first, const pixel_record *last) {
    const pixel_record *middle = first + (last - first) / 2;
    return fmaxf(pixel_mean(first) - first->dark, pixel_mean(last) - last->dark) >
           pixel_mean(middle) - middle->dark + (middle->high - middle->low);
}

/* A dense wire on the axis is as dark as dead pixels, but it also darkens those beside it, and a
 * thicker rod lets some beam through at its rim. Returns the middle of a run that may still be such
 * a rod, or 0. */
static float spare_wires(const pixel_record *pixels, int columns, const pixel_rules *rules,
                         bool *is_bad) {
    float doubtful = 0;
    for (int first = 3, end; first < rules->axis_end; first = end + 1) {
        for (end = first; end < columns && is_bad[end] && pixels[end].finite &&
                          !(pixels[end].flat < pixels[first - 1].flat / 2) &&
                          pixels[end].high < pixel_mean(&pixels[first - 1]);)
            end++;
        const int middle = (first + end) / 2;
        if (end == first || middle < rules->axis_first || middle >= rules->axis_end ||
            end + 3 > columns || is_bad[first - 1] || is_bad[end])
            continue;
        const bool is_thick = end - first > WIDEST_WIRE;
        if (is_thick ? rules->are_gaps_listed || has_lit_rim(&pixels[first], &pixels[end - 1])
                     : is_half_shadow(&pixels[first - 1], -1, rules) &&
                           is_half_shadow(&pixels[end], 1, rules))
            memset(is_bad + first, false, (size_t)(end - first));
        else if (is_thick)
            doubtful = (float)(first + end - 1) / 2;
    }
    return doubtful;
}

/* The later rules see only the pixels that are good so far, as if those were adjacent. A pixel that
 * is often unlit is no bright flank, as it borders on starved rays. */
row_record find_bad_pixels(const pixel_record *pixels, int columns, const pixel_rules *rules,
                           float *room, bool *is_bad) {
    float *high = room, *usual = high + columns, *marks = usual + columns;
    for (int i = 0; i < columns; i++)
        is_bad[i] |= !pixels[i].finite || pixels[i].flat <= pixels[i].dark;
    find_stuck_pixels(pixels, columns, rules, summarize(pixels, columns, rules->views, is_bad).high,
                      is_bad);
    row_record row = summarize(pixels, columns, rules->views, is_bad);
    if (rules->is_attenuation && !(row.high - row.low <= MOST_ATTENUATION))
        return row;
    if (isnan(pixels->flat))
        row.open_beam = rules->is_attenuation ? expf(-row.low) : row.brightest;
    find_erratic_pixels(pixels, columns, rules, is_bad);
    profile line = {high, usual, .step = 1};
    for (const pixel_record *pixel = pixels; pixel < pixels + columns; pixel++) {
        if (is_bad[pixel - pixels])
            continue;
        const float mean = pixel_mean(pixel);
        high[line.count] =
            rules->is_attenuation ? expf(row.low - pixel->low) : pixel->high - pixel->dark;
        usual[line.count] = rules->is_attenuation             ? expf(row.low - mean)
                            : 3 * pixel->unlit > rules->views ? 0
                                                              : mean - pixel->dark;
        row.mean_signal += usual[line.count] / (float)columns;
        marks[line.count++] = 0;
        line.axis_first += pixel - pixels < rules->axis_first;
        line.axis_end += pixel - pixels < rules->axis_end;
    }
    if (!line.count)
        return row;
    /* Flats divide a light shade out, unless they lack it. */
    find_shades(line, rules->is_attenuation || !isnan(pixels->flat), marks);
    if (!rules->is_attenuation)
        find_dark_runs(line, DEAD_RATIO, rules->dim, marks);
    if (!isnan(pixels->flat)) {
        for (int i = 0, good = 0; i < columns; i++)
            if (!is_bad[i]) {
                high[good] /= pixels[i].flat - pixels[i].dark;
                usual[good++] /= pixels[i].flat - pixels[i].dark;
            }
        find_shades(line, false, marks);
    }
    if (rules->axis_end > 0)
        find_wrong_gains(line, isnan(pixels->flat) ? GAIN_RATIO : GAIN_RATIO_PAST_FLATS, marks);
    if (!isnan(pixels->flat)) {
        for (int i = 0, good = 0; i < columns; i++)
            if (!is_bad[i])
                high[good++] = pixels[i].flat - pixels[i].dark;
        find_dark_runs((profile){high, high, line.count, .step = 1}, WEAK_RATIO, rules->dim, marks);
    }
    for (int i = 0, good = 0; i < columns; i++)
        is_bad[i] = is_bad[i] || marks[good++] != 0;
    if (!rules->is_attenuation)
        row.rod_column = spare_wires(pixels, columns, rules, is_bad);
    row.saturated = isnan(pixels->flat) ? 0 : count_saturated(pixels, columns, is_bad);
    return row;
}

static bool is_void(const row_record *row, const pixel_rules *rules) {
    return !row->has_numbers || row->low == row->high ||
           (!rules->is_attenuation && row->brightest < rules->dim);
}

/* Whether a void row is unlike this row beside it. */
static bool stands_apart(const row_record *row, const row_record *flank, const pixel_rules *rules) {
    if (!row->has_numbers)
        return true;
    if (!rules->is_attenuation && row->brightest < rules->dim)
        return flank->mean_signal > fmaxf(DEAD_RATIO * row->brightest, rules->dim);
    return !lies_near(row->low, flank->low, flank->high);
}

void find_dead_rows(const row_record *rows, int64_t count, const pixel_rules *rules,
                    bool *is_dead) {
    for (int64_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && is_void(&rows[end], rules);)
            end++;
        if (first > 0 && end > first && end < count &&
            stands_apart(&rows[first], &rows[first - 1], rules) &&
            stands_apart(&rows[end - 1], &rows[end], rules))
            memset(is_dead + first, true, (size_t)(end - first));
    }
}

/* `end` is the outermost row, and `step` leads inward. */
static int64_t count_dead_end(const row_record *end, int step, int64_t count,
                              const pixel_rules *rules, float brightest) {
    const int64_t reach = tl_max(count / 128, 2), most = tl_min(count / 4, count - 2 * reach - 1);
    int64_t dead = 0, shaded = 0;
    while (dead < most && is_void(end + dead * step, rules))
        dead++;
    const row_record *flank = end + dead * step;
    if (dead && (is_void(flank, rules) || !stands_apart(flank - step, flank, rules)))
        dead = 0;
    float high = 0;
    for (int64_t row = dead; row < most; row++) {
        const float past = end[(row + reach) * step].open_beam;
        high = fmaxf(high, end[row * step].open_beam);
        if (past > WEAK_RATIO * high && 2 * past > brightest)
            shaded = row + 1;
    }
    const int64_t last = shaded ? tl_min(shaded + reach, count - reach - 1) : 0;
    while (shaded < last &&
           end[(shaded + reach) * step].open_beam > PENUMBRA_RISE * end[shaded * step].open_beam)
        shaded++;
    return tl_max(dead, shaded);
}

void find_dead_ends(const row_record *rows, int64_t count, const pixel_rules *rules,
                    bool *is_dead) {
    float brightest = 0;
    for (int64_t row = 0; row < count; row++)
        if (!is_void(&rows[row], rules))
            brightest = fmaxf(brightest, rows[row].open_beam);
    const int64_t bottom = count_dead_end(rows + count - 1, -1, count, rules, brightest);
    memset(is_dead, true, (size_t)count_dead_end(rows, 1, count, rules, brightest));
    memset(is_dead + count - bottom, true, (size_t)bottom);
}
