/* Finding air in the profile of the line integrals.
 *
 * Air is level and then meets the object with a bend upward or downward. An object that covers the
 * edge has no such foot: it rises most steeply at the rim, as the chords of a disc do. */
#include "job/ct/estimate/air.h"
#include "core/sizes.h"

/* Shares of the profile's contrast: where the object begins, the most that air rises, and how much
 * that rise varies round the turn. */
static const double OBJECT_BEGINS = 0.05, AIR_RISES = 0.01, AIR_VARIES = 0.08;
/* A small object in air stands out by at least this share of the air's level. */
static const double LEAST_OBJECT = 0.2;
/* Where only some traces end in air, they are at least this share, and this close to one level. */
static const double LEAST_IN_AIR = 0.25, AIR_SPREAD = 0.01;
/* Beyond this multiple of the object's line integrals, such a level is a wide object's own. */
static const double HIGHEST_PARTIAL_AIR = 3;
static const double HOLLOW_LEVEL = 4; /* in contrasts */
/* An offset that does no harm, over the root mean square of the line integrals. */
static const double HARMLESS_OFFSET = 0.005;

/* Whether the outermost values are level, and the profile then leaves every line that fits them.
 * An uneven beam may make air slope away from the object, as no disc does. */
static bool is_foot(const rim_profile *profile, const rim_line *foot, int64_t count,
                    double contrast, double step, double may_rise) {
    const double *x = profile->inwardness, span = x[count - 1] - x[0];
    const double doubt = 3 * foot->slope_error;
    /* Beside a level that outweighs the contrast, any rise is more likely that of a wide disc. */
    const double allowed = foot->mean > contrast ? 0 : may_rise * contrast;
    if (foot->detail * span > AIR_VARIES * contrast)
        return false;
    /* The rows of a tube that is wider than the detector also fall inward, by far less than their
     * level. But they differ among themselves by more than anything within them stands out. */
    if (foot->slope < -doubt && foot->mean > HOLLOW_LEVEL * contrast &&
        spread_of_air(profile) > contrast)
        return false;
    for (int64_t i = count; i < profile->depth; i++) {
        const double rise = profile->values[i] - foot->mean;
        const double slope = rise > 0 ? foot->slope : -foot->slope;
        if ((slope - doubt) * span > allowed && fabs(rise) > step)
            return false;
        if (fabs(rise) > step + 2 * fmax(slope + doubt, 0) * (x[i] - x[0]))
            return true;
    }
    return false;
}

/* A small object off the axis hardly shows in the profile, so a long stretch that is quite level is
 * air too. Since noise also hides the slope of a wide disc, some line must show that object. */
static bool is_level_stretch(const rim_profile *profile, const rim_line *foot, int64_t count) {
    return count >= tl_max(8, profile->depth / 4) && foot->detail == 0 &&
           fabs(foot->slope) <= 3 * foot->slope_error &&
           rim_largest_size(profile, foot->mean) - 5 * rim_line_noise(profile, profile->rows / 2) >
               LEAST_OBJECT * foot->mean;
}

/* The level of the chosen traces at the rim, if they end in air; otherwise NaN. `may_rise` is a
 * share of the contrast. */
static double level_of_foot(rim_profile *profile, double may_rise, double *level_error) {
    rim_profile_pool(profile);
    const double *values = profile->values, start = (values[0] + values[1]) / 2;
    double contrast = 0;
    for (int64_t i = 0; i < profile->depth; i++)
        contrast = fmax(contrast, fabs(values[i] - start));
    const double step = fmax(OBJECT_BEGINS * contrast, 8 * profile->noise);
    int64_t begins = 0;
    while (begins < profile->depth && fabs(values[begins] - start) <= step)
        begins++;
    for (int64_t eighths = begins < profile->depth ? 7 : 4; eighths >= 4; eighths -= 3) {
        const int64_t count = tl_max(2, begins * eighths / 8);
        const rim_line foot = rim_profile_fit(profile, count);
        *level_error = profile->noise / sqrt((double)count);
        if (is_level_stretch(profile, &foot, count) ||
            is_foot(profile, &foot, count, contrast, step, may_rise))
            return foot.mean;
    }
    return NAN;
}

/* Chooses the traces that end lowest. Returns whether enough of them share that level. */
static bool choose_lowest(rim_profile *profile) {
    const int64_t band = rim_band(profile);
    const double noise = rim_line_noise(profile, profile->rows / 2) / sqrt((double)band);
    for (int64_t trace = 0; trace < profile->traces; trace++)
        profile->scratch[trace] = rim_trace_mean(profile, trace, band);
    qsort(profile->scratch, (size_t)profile->traces, sizeof(double), tl_order_doubles);
    const double low = profile->scratch[profile->traces / 8];
    int64_t chosen = 0;
    for (int64_t trace = 0; trace < profile->traces; trace++) {
        profile->is_chosen[trace] =
            fabs(rim_trace_mean(profile, trace, band) - low) <= 4 * noise + AIR_SPREAD * fabs(low);
        chosen += profile->is_chosen[trace];
    }
    return (double)chosen >= LEAST_IN_AIR * (double)profile->traces;
}

/* The logarithm of noisy counts is too high by half its variance, which is no fault of the flat. */
static double bias_of_logarithm(const tl_array *integrals, const rim_profile *profile) {
    const int64_t column = rim_column(profile, profile->rim.first_edge, 0);
    const int64_t views = tl_min(integrals->shape[0], tl_max(profile->columns, profile->traces));
    for (int64_t view = 0; view < views; view++)
        profile->scratch[view] =
            ((const float *)integrals->data)[view * integrals->strides[0] + column];
    return pow(roughness(profile->scratch, views), 2) / 2;
}

/* Looks for air in all the traces, then in those that end lowest, and then at each edge alone. */
air_finding find_air(const tl_array *integrals, rim_profile *profile) {
    double error = 0, level = level_of_foot(profile, AIR_RISES, &error);
    const bool is_all_air = !isnan(level);
    if (!is_all_air && choose_lowest(profile)) {
        level = level_of_foot(profile, 0, &error);
        for (int edge = 0; profile->rim.edges == 2 && edge < 2 && isnan(level); edge++) {
            int64_t chosen = 0;
            choose_lowest(profile);
            for (int64_t trace = 0; trace < profile->traces; trace++) {
                profile->is_chosen[trace] &= 2 * trace / profile->traces == edge;
                chosen += profile->is_chosen[trace];
            }
            if ((double)chosen >= LEAST_IN_AIR * (double)profile->traces)
                level = level_of_foot(profile, 0, &error);
        }
    }
    /* Parts that reach far out in a few views raise the foot, but not its end. */
    const double at_rim = (profile->values[0] + profile->values[1]) / 2;
    memset(profile->is_chosen, true, (size_t)profile->traces);
    const double size = rim_root_mean_square(profile, level);
    if (!is_all_air && level > HIGHEST_PARTIAL_AIR * size)
        level = NAN;
    const double harmless =
        HARMLESS_OFFSET * size + 4 * error + bias_of_logarithm(integrals, profile);
    return fabs(level) > harmless && fabs(at_rim) > HARMLESS_OFFSET * size / 4
               ? (air_finding){level, fabs(level) / size, is_all_air}
               : (air_finding){.is_everywhere = is_all_air};
}

double spread_of_air(const rim_profile *profile) {
    const int64_t band = rim_band(profile);
    double sum = 0, squares = 0;
    for (int64_t trace = 0; trace < profile->traces; trace++) {
        const double mean = rim_trace_mean(profile, trace, band);
        sum += mean / (double)profile->traces;
        squares += mean * mean / (double)profile->traces;
    }
    const double noise = rim_line_noise(profile, profile->rows / 2);
    return sqrt(fmax(squares - sum * sum - noise * noise / (double)band, 0));
}
