/* Telling which columns of a sinogram are stripes, and what replaces them. Shared by C and CUDA.
 *
 * Sums are in float64 and rounded to float32 before anything is decided from them, so that kernels
 * which add in different orders decide alike. */
#ifndef TL_CT_CORRECTION_STRIPES_H
#define TL_CT_CORRECTION_STRIPES_H

#include "core/element.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>

/* Also the order of a task's counters. */
typedef enum tl_stripe_kind { TL_DEAD_STRIPES, TL_LARGE_STRIPES } tl_stripe_kind;

/* A sample's roughness is its distance from the mean of TL_ROUGH_VIEWS views, of which
 * TL_ROUGH_BEFORE come before it. */
enum { TL_ROUGH_VIEWS = 10, TL_ROUGH_BEFORE = 5 };

/* What is known of one column. */
typedef struct tl_stripe_column {
    float roughness;
    float ratio;     /* of its roughness to its neighbors'; later, of its level to theirs */
    int left, right; /* the sound columns round a stripe; otherwise both are its own index */
} tl_stripe_column;

/* Continues 0 .. count - 1 in mirrors at both ends, which repeat the end itself. */
TL_KERNEL_INLINE int tl_mirrored(int index, int count) {
    while (index < 0 || index >= count)
        index = index < 0 ? -1 - index : 2 * count - 1 - index;
    return index;
}

/* The median of the `width` values round `center`. It takes a pass for each value between the guess
 * and the answer, so the median of the neighboring window is a good guess. */
TL_KERNEL_INLINE float tl_median_near(const float *values, int64_t stride, int count, int center,
                                      int width, float guess) {
    for (const int half = width / 2;;) {
        int lower = 0, higher = 0;
        float below = -INFINITY, above = INFINITY;
        for (int i = center - half; i <= center + half; i++) {
            const float value = values[tl_mirrored(i, count) * stride];
            lower += value < guess;
            higher += value > guess;
            below = value < guess && value > below ? value : below;
            above = value > guess && value < above ? value : above;
        }
        if (lower <= half && higher <= half)
            return guess;
        guess = lower > half ? below : above;
    }
}

/* The nearest float32 that is finite, normal and above 0. */
TL_KERNEL_INLINE float tl_positive(float value) {
    return value > FLT_MAX ? FLT_MAX : value > FLT_MIN ? value : FLT_MIN;
}

/* Sets a column's ratio of roughness, and returns its neighbors' median. Neighbors that never
 * change, as in a saturated or simulated background, say nothing about it. */
TL_KERNEL_INLINE float tl_compare_roughness(tl_stripe_column *all, int columns, int column,
                                            int width, float guess) {
    const float usual =
        tl_median_near(&all->roughness, sizeof *all / sizeof(float), columns, column, width, guess);
    all[column].ratio = usual > 0 ? tl_positive(all[column].roughness / usual) : 1;
    return usual;
}

/* A column's level is the sum of its sorted samples without so many at each end. */
TL_KERNEL_INLINE int tl_trimmed_views(int views) {
    return views / 20;
}

TL_KERNEL_INLINE float tl_level_ratio(double own, double of_medians) {
    return tl_positive((float)(own / of_medians));
}

/* Ratios up to `low` or above `high` are those of stripes. */
typedef struct tl_stripe_limits {
    float low, high;
} tl_stripe_limits;

/* A line is fitted to the middle half of the sorted ratios, and its rise over all columns is the
 * noise. An end has stripes if its extreme is `snr` times the noise from the line's end, and they
 * are those beyond half of that. With no noise there is no measure, and no stripe. */
TL_KERNEL_INLINE tl_stripe_limits tl_stripe_limits_of(const float *sorted, int columns, float snr) {
    tl_stripe_limits limits = {-INFINITY, INFINITY};
    const int first = columns / 4, count = columns - 2 * first - 1;
    if (count < 2)
        return limits;
    const double middle = first + 0.5 * (count - 1);
    double sum = 0, moment = 0;
    for (int i = first; i < first + count; i++) {
        sum += sorted[i];
        moment += (i - middle) * sorted[i];
    }
    const double slope = 12 * moment / (count * ((double)count * count - 1));
    const double noise = slope * (columns - 1);
    const double start = sum / count - slope * middle, end = start + noise;
    if (noise >= 1e-5 && fabs(start - sorted[0]) >= snr * noise)
        limits.low = (float)(start - 0.5 * snr * noise);
    if (noise >= 1e-5 && fabs(sorted[columns - 1] - end) >= snr * noise)
        limits.high = (float)(end + 0.5 * snr * noise);
    return limits;
}

/* The search for one kind of stripe in one sinogram. */
typedef struct tl_stripe_search {
    tl_stripe_column *all;
    int columns;
    tl_stripe_kind kind;
    tl_stripe_limits limits;
} tl_stripe_search;

/* A stripe takes in a column on each side. Dead ones keep two columns from the detector's edges. */
TL_KERNEL_INLINE bool tl_in_stripe(const tl_stripe_search *search, int column) {
    const int edge = search->kind == TL_DEAD_STRIPES ? 2 : 0;
    if (column < edge || column >= search->columns - edge)
        return false;
    bool found = false;
    for (int i = column - 1; i <= column + 1; i++) {
        const float ratio = search->all[tl_mirrored(i, search->columns)].ratio;
        found |= ratio <= search->limits.low || ratio > search->limits.high;
    }
    return found;
}

/* When a third of the columns seem dead, it is the object that they show. */
TL_KERNEL_INLINE bool tl_stripes_are_credible(const tl_stripe_search *search, int striped_columns) {
    return search->kind != TL_DEAD_STRIPES || striped_columns < search->columns / 3;
}

/* Sets a column's `left` and `right`, and returns whether a stripe begins there. */
TL_KERNEL_INLINE bool tl_mark_column(const tl_stripe_search *search, int column, bool is_credible) {
    int left = column, right = column;
    while (is_credible && tl_in_stripe(search, left))
        left--;
    while (is_credible && tl_in_stripe(search, right))
        right++;
    search->all[column].left = left;
    search->all[column].right = right;
    return left == column - 1;
}

/* A sample of one view, interpolated if it lies in a dead stripe. The products are exact. */
TL_KERNEL_INLINE float tl_mended(const float *view, int column, int left, int right) {
    if (left == right)
        return view[column];
    return (float)(((double)view[left] * (right - column) + (double)view[right] * (column - left)) /
                   (right - left));
}

/* A sorted sample without large stripes. It rises with the rank as both arguments do, so the
 * columns need no second sort. */
TL_KERNEL_INLINE float tl_leveled(const tl_stripe_column *column, float sample, float median) {
    return column->left == column->right ? tl_positive(sample / column->ratio) : median;
}

#endif
