/* An object can also keep a pixel dark in every view, so each rule asks for a break with the
 * pixel's neighbors that no projection has. */
#include "job/ct/estimate/dark_runs.h"
#include "core/sizes.h"
#include <math.h>

static const float SHADE_RATIO = 4, FLICKER = 0.7F, UNLIKE_FLANKS = 0.1F;
enum { WIDEST_GAIN = 3 };
/* A light shade is so many times deeper than the air past it is uneven, and takes at least this
 * share of the beam. That air has at least CLEAR_SHARE of the row's brightest signal. */
static const float SHADE_DEPTH = 8, LEAST_SHADE = 0.1F, CLEAR_SHARE = 0.85F;
/* A step brightens by at least this factor, and by this power of the unevenness beside it. */
static const float LEAST_STEP = 1.25F, STEP_DEPTH = 3;
/* A soft shade starts below this share of the brightest signal, and gains this much a column. */
static const float RAMP_START = 1.0F / 16, RAMP_RISE = 1.005F;
enum { STRETCH = 4 };

static float high_at(profile line, int index) {
    return line.high[index * line.step];
}

static bool may_be_on_axis(profile line, int first, int end) {
    return end > line.axis_first && first < line.axis_end;
}

/* One speck makes no bright flank, and a second dead pixel nearby spoils none. */
static float flank_at(profile line, int index, int outward) {
    float beyond = -INFINITY;
    for (int away = 1; away <= 3; away++) {
        const int next = (int)tl_min(tl_max(index + away * outward, 0), line.count - 1);
        beyond = fmaxf(beyond, line.usual[next * line.step]);
    }
    return fminf(line.usual[index * line.step], beyond);
}

/* A dense wire on the axis wobbles, and so it darkens the pixel beside it in many of the views. */
static bool flickers(profile line, int index, int outward) {
    const int far = (int)tl_min(tl_max(index + 3 * outward, 0), line.count - 1);
    return line.usual[index] * line.high[far] < FLICKER * line.high[index] * line.usual[far];
}

/* A dead run is level, and its flanks are alike. A dense rod on the axis is darkest in its middle,
 * and a dense wall has far more beam outside it than inside. */
static bool is_round_shadow(profile line, int first, int end, float dim) {
    const float left = line.usual[first - 1], right = line.usual[end];
    const float rim = fminf(line.usual[first], line.usual[end - 1]);
    return (may_be_on_axis(line, first, end) &&
            rim > 2 * line.usual[(first + end) / 2] + dim / 8) ||
           (rim > 0 && fmaxf(left, right) > WEAK_RATIO * fminf(left, right));
}

/* Runs that are many times darker than the pixels right beside them, on both sides. */
void find_dark_runs(profile line, float ratio, float dim, float *marks) {
    for (int first = 1; first < line.count - 1; first++) {
        if (!(line.high[first] * ratio < line.usual[first - 1]))
            continue;
        const float left = flank_at(line, first - 1, -1);
        const int last = (int)tl_min(first + tl_max(line.count / 4, 1), line.count - 1);
        float high = 0;
        int end = first;
        for (; end < last && line.high[end] * ratio < left; end++)
            high = fmaxf(high, line.high[end]);
        /* Not one count, beside a few, is proof enough where no rod can stay. */
        const float least = high > 0 || may_be_on_axis(line, first, end) ? dim : dim / 4;
        if (fminf(left, flank_at(line, end, 1)) > fmaxf(high * ratio, least) &&
            !flickers(line, first - 1, -1) && !flickers(line, end, 1) &&
            !is_round_shadow(line, first, end, dim))
            for (; first < end; first++)
                marks[first] = 1;
    }
}

/* Narrow runs that follow their neighbors, but at a far lower or higher gain. The wall of a tube
 * differs from them in having unlike flanks. */
void find_wrong_gains(profile line, float ratio, float *marks) {
    for (int first = 1; first < line.count - 1; first++) {
        const float left = line.usual[first - 1];
        const bool is_weak = line.usual[first] * ratio < left;
        int end = first;
        while (end < line.count - 1 && end <= first + WIDEST_GAIN && line.usual[end] > 0 &&
               (is_weak ? line.high[end] * ratio < line.high[first - 1] &&
                              line.usual[end] * ratio < left
                        : line.usual[end] > ratio * left))
            end++;
        if (end == first || end > first + WIDEST_GAIN || may_be_on_axis(line, first, end))
            continue;
        const float flanks = fabsf(logf(line.usual[end] / left));
        const float beyond = fabsf(
            logf(line.usual[tl_min(end + 1, line.count - 1)] / line.usual[tl_max(first - 2, 0)]));
        if (left > 0 && UNLIKE_FLANKS * fabsf(logf(line.usual[first] / left)) > flanks &&
            beyond < logf(ratio) / 4 &&
            fabsf(logf(line.usual[tl_max(first - 2, 0)] / left)) < logf(ratio) / 4)
            for (; first < end; first++)
                marks[first] = 1;
    }
}

/* The columns at the start that a slit or the detector's frame shades, with their penumbra. Past
 * them the row must be near its brightest, or the shade could be a dense part of the object. */
static int shaded_columns(profile line, float brightest) {
    const int reach = (int)tl_max(line.count / 128, 2);
    const int most = (int)tl_min(tl_max(line.count / 4, 4), line.count - 2 * reach - 2);
    int shaded = 0;
    float high = 0;
    for (int column = 0; column < most; column++) {
        high = fmaxf(high, high_at(line, column));
        if (column >= tl_max(line.count / 8, 4) && high > 2 * high_at(line, 0))
            break;
        if (flank_at(line, column + reach, 1) > SHADE_RATIO * high &&
            2 * high_at(line, column + reach) > brightest)
            shaded = column + 1;
    }
    const int end = shaded ? (int)tl_min(shaded + 2 * reach, line.count - reach - 2) : 0;
    while (shaded < end && high_at(line, shaded + reach) > PENUMBRA_RISE * high_at(line, shaded))
        shaded++;
    return shaded;
}

/* The least and the most that some pixels usually see. */
static void span_of(profile line, int first, int count, float span[2]) {
    span[0] = INFINITY, span[1] = 0;
    for (int i = first; i < first + count; i++) {
        span[0] = fminf(span[0], line.usual[i * line.step]);
        span[1] = fmaxf(span[1], line.usual[i * line.step]);
    }
}

/* Finds a shade of any depth, if it rises steadily to level air. */
static int lightly_shaded_columns(profile line, float brightest) {
    const int width = 4 + line.count / 128;
    const int most = (int)tl_min(tl_max(line.count / 16, 4), line.count - width - 1);
    const float outermost = line.high[0];
    for (int count = 1; count <= most && outermost < (1 - LEAST_SHADE) * brightest; count++) {
        float air[2];
        span_of(line, count, width, air);
        const float low = air[0], high = air[1];
        if (low < (1 - LEAST_SHADE) * line.usual[0])
            break;
        if (low > CLEAR_SHARE * brightest &&
            low - outermost > fmaxf(SHADE_DEPTH * (high - low), LEAST_SHADE * low) &&
            line.usual[count * line.step] > low + (high - low) / 4)
            return count;
    }
    return 0;
}

/* Likewise for a shade over uneven air or over the object, if it ends in a step between two level
 * stretches. The wall of a tube has no level stretch beside its steepest part. */
static int stepped_columns(profile line) {
    const int most = (int)tl_min(line.count / 8, line.count - 2 * STRETCH);
    float outer = fmaxf(line.usual[0], line.usual[line.step]), shade[2], past[2];
    for (int count = STRETCH - 1; count <= most; count++) {
        outer = fmaxf(outer, line.usual[(count - 1) * line.step]);
        if (!(line.usual[(count + 1) * line.step] > LEAST_STEP * outer))
            continue;
        span_of(line, count - (STRETCH - 1), STRETCH - 1, shade);
        span_of(line, count + 1, STRETCH, past);
        const float uneven = fmaxf(outer / shade[0], past[1] / past[0]);
        if (past[0] > outer * fmaxf(LEAST_STEP, powf(uneven, STEP_DEPTH)))
            return count + (line.usual[count * line.step] * PENUMBRA_RISE < past[0]);
    }
    return 0;
}

/* A slit far from the detector casts a soft shade, which rises without a break from next to nothing
 * to nearly the open beam. */
static int ramped_columns(profile line, float brightest) {
    int count = 0;
    if (!(line.high[0] < RAMP_START * brightest))
        return 0;
    while (count <= line.count / 8 && count + 1 < line.count &&
           line.usual[(count + 1) * line.step] > RAMP_RISE * line.usual[count * line.step])
        count++;
    return count <= line.count / 8 && line.usual[count * line.step] > CLEAR_SHARE * brightest
               ? count
               : 0;
}

static int shade_of(profile line, float brightest, bool only_deep) {
    const int deep = shaded_columns(line, brightest);
    if (only_deep)
        return deep;
    const int64_t light = tl_max(lightly_shaded_columns(line, brightest), stepped_columns(line));
    return (int)tl_max(tl_max(deep, light), ramped_columns(line, brightest));
}

void find_shades(profile line, bool only_deep, float *marks) {
    float brightest = 0;
    for (int i = 0; i < line.count; i++)
        brightest = line.usual[i] > brightest ? line.usual[i] : brightest;
    const int last = line.count - 1;
    const profile reversed = {line.high + last, line.usual + last, line.count, .step = -1};
    for (int i = shade_of(line, brightest, only_deep); i > 0; i--)
        marks[i - 1] = 1;
    for (int i = shade_of(reversed, brightest, only_deep); i > 0; i--)
        marks[line.count - i] = 1;
}
