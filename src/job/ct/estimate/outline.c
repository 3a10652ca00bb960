/* Fitting a disc to the rim's profile, and looking for negative line integrals. */
#include "job/ct/estimate/outline.h"
#include "core/error.h"
#include "core/sizes.h"
#include "job/ct/estimate/air.h"
#include "job/ct/estimate/pixel_record.h"

/* Shares of the root mean square of the line integrals that cover an edge: if the rows rise from
 * there as a disc's do, and even if they do not. */
static const double COVERED_EDGE = 0.02, WELL_COVERED_EDGE = 0.25;
/* A part passes the edge if some trace ends at this share of the largest line integral. */
static const double PASSING_PART = 0.4;
/* An object fills the field if the edge is below this share of what lies just inside it. */
static const double FILLED_EDGE = 0.05;
/* The band at the rim widens until the width's relative error is this small. */
static const double WIDTH_PRECISION = 0.01, BAND_GROWTH = 1.2, WIDEST_BAND = 0.8;
/* Detail hides the width if it outweighs the slope of a disc this wide. */
static const double DETAILED_WIDTH = 4;
/* Line integrals are signed if they fall below the air by this share of their largest size. */
static const double SIGNED_DEPTH = 0.05;
/* Transmission stays below the first, and is brighter at the rim by the second. */
static const double BRIGHTEST_SHARE = 1.2, BRIGHT_RIM = 1.1;
enum { LEAST_DEPTH = 4 }; /* a narrower detector shows nothing */

/* The square of the chord of a disc that is w fields wide is in proportion to w^2 - 1 + inwardness.
 * A narrow band is least misled by what lies within the field, and a wide one least by noise. So
 * the band widens only until the width is known well, or until it contradicts a narrower one. */
static void fit_disc(rim_profile *profile, outline *found) {
    profile->squares = true;
    rim_profile_pool(profile);
    double lowest = -INFINITY, highest = INFINITY;
    for (int64_t count = tl_max(3, profile->depth / 32);
         (double)count <= WIDEST_BAND * (double)profile->depth;
         count = (int64_t)ceil(BAND_GROWTH * (double)count)) {
        const rim_line line = rim_profile_fit(profile, count);
        if (line.slope < lowest - line.slope_error || line.slope > highest + line.slope_error)
            break;
        lowest = fmax(lowest, line.slope - 4 * line.slope_error);
        highest = fmin(highest, line.slope + 4 * line.slope_error);
        const int64_t outermost = tl_ceil_div(count, 4);
        double at_rim = 0;
        for (int64_t i = 0; i < outermost; i++)
            at_rim +=
                (profile->values[i] - line.slope * profile->inwardness[i]) / (double)outermost;
        const double excess = fmax(at_rim, 0) / line.slope, width = sqrt(1 + excess);
        const bool falls = line.slope > 2 * line.slope_error && width < LEVEL_WIDTH;
        found->width = falls ? width : LEVEL_WIDTH;
        found->width_error =
            falls ? excess / (2 * width) * line.slope_error / line.slope : INFINITY;
        if (found->width_error < WIDTH_PRECISION * found->width)
            break;
        if (!falls && line.detail * (DETAILED_WIDTH * DETAILED_WIDTH - 1) > at_rim)
            found->width = NAN;
    }
}

/* Rows that end level beside air, or only a little above it, end in air under an uneven beam. But a
 * small part of the object may also pass the edge in a few views. */
static void measure_width(rim_profile *profile, outline *found) {
    rim_profile_pool(profile);
    const double *values = profile->values;
    const double at_rim =
        fmin(fabs(values[0] + values[1]) / 2, 2 * fabs(values[0])) - 3 * profile->noise;
    const double size = rim_root_mean_square(profile, profile->air);
    double highest = 0;
    for (int64_t trace = 0; trace < profile->traces; trace++)
        highest = fmax(highest, rim_trace_mean(profile, trace, rim_band(profile)));
    const bool part_passes = highest - 5 * profile->sector_noise >
                             PASSING_PART * rim_largest_size(profile, profile->air);
    if (!(part_passes || at_rim > COVERED_EDGE * size))
        return;
    fit_disc(profile, found);
    profile->squares = false;
    found->covers_edge = part_passes || found->width < LEVEL_WIDTH ||
                         (found->air_share == 0 && at_rim > WELL_COVERED_EDGE * size);
    if (!found->covers_edge)
        found->width = LEVEL_WIDTH;
}

/* Whether the object ends just inside the edge, which is then not to be repeated. */
static bool fills_field(rim_profile *profile) {
    rim_profile_pool(profile);
    const double inner = profile->values[tl_max(1, profile->depth / 32)];
    return inner > COVERED_EDGE * rim_root_mean_square(profile, 0) &&
           fabs(profile->values[0]) < FILLED_EDGE * inner;
}

/* Whether three quarters of some run of columns lie below a level. Stripes and the fringes of phase
 * contrast are too narrow for that. */
static bool dips_below(const float *line, int64_t columns, double level) {
    const int64_t run = tl_max(8, columns / 64);
    int64_t below = 0;
    for (int64_t i = 0; i < columns && 4 * below < 3 * run; i++)
        below += (line[i] < level) - (i >= run && line[i - run] < level);
    return 4 * below >= 3 * run;
}

static bool has_negative_part(const rim_profile *profile, double air_spread) {
    const double level =
        profile->air - SIGNED_DEPTH * rim_largest_size(profile, profile->air) - 3 * air_spread;
    for (int64_t line = 0; line < profile->sectors * profile->rows; line++) {
        const float *values = profile->lines + line * profile->columns;
        if (dips_below(values, profile->columns, level) &&
            dips_below(values, profile->columns, level - 2 * rim_line_noise(profile, line)))
            return true;
    }
    return false;
}

/* The rows of a wide object may end level too, but its pores then lie below that level. Only a low
 * level that all rows share is air beside line integrals that are signed. */
static air_finding find_lowest_air(const tl_array *integrals, rim_profile *profile) {
    const air_finding air = find_air(integrals, profile);
    profile->air = air.level;
    const bool is_matter =
        air.level > 0 && (!air.is_everywhere || air.share > 1) &&
        has_negative_part(profile, air.is_everywhere ? spread_of_air(profile) : 0);
    return is_matter ? (air_finding){0} : air;
}

static bool is_highest_at_rim(rim_profile *profile) {
    rim_profile_pool(profile);
    const double at_rim = (profile->values[0] + profile->values[1]) / 2;
    const double largest = rim_largest_size(profile, 0);
    return at_rim > fmax(largest / 2, BRIGHT_RIM * rim_root_mean_square(profile, 0)) &&
           (largest < BRIGHTEST_SHARE || largest > MOST_ATTENUATION);
}

static bool ends_below_zero(rim_profile *profile) {
    rim_profile_pool(profile);
    const double *values = profile->values, at_rim = (values[0] + values[1]) / 2;
    const double margin = COVERED_EDGE * rim_root_mean_square(profile, 0) + 5 * profile->noise;
    return at_rim < -margin && values[profile->depth / 4] > at_rim + 5 * profile->noise &&
           values[profile->depth / 2] > at_rim + margin;
}

tl_status find_outline(const tl_array *integrals, const tl_ct_geometry *geometry,
                       const outline_request *asked, outline *found, tl_error *error) {
    rim_profile profile;
    tl_status status;
    *found = (outline){.air = isnan(asked->air) ? 0 : asked->air, .width = LEVEL_WIDTH};
    TL_STEP(rim_profile_open(&profile, integrals, geometry, asked->rim, asked->insets, error));
    if (profile.depth >= LEAST_DEPTH) {
        found->is_highest_at_rim = is_highest_at_rim(&profile);
        const air_finding air = isnan(asked->air) ? find_lowest_air(integrals, &profile)
                                                  : (air_finding){.level = asked->air};
        profile.air = found->air = air.level;
        found->air_share = air.share;
        if (!air.is_everywhere)
            measure_width(&profile, found);
        found->ends_below_zero = found->covers_edge && found->air == 0 && ends_below_zero(&profile);
        if (!found->covers_edge && found->air == 0 && fills_field(&profile))
            found->width = 1;
        const double spread = found->covers_edge ? 0 : spread_of_air(&profile);
        found->is_signed =
            (asked->wants_sign || found->covers_edge) && has_negative_part(&profile, spread);
        if (isnan(asked->air) && fabs(found->air) < spread)
            found->air = found->air_share = 0;
    }
done:
    rim_profile_close(&profile);
    return status;
}
