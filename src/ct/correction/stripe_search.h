/* Telling from their ratios which columns of a sinogram are stripes. Shared by C and CUDA.
 *
 * The steps are the limits, tl_blame_hump() for every column, and tl_mark_column() for every one.
 */
#ifndef TL_CT_CORRECTION_STRIPE_SEARCH_H
#define TL_CT_CORRECTION_STRIPE_SEARCH_H

#include "ct/correction/stripes.h"

/* Also the order of a task's counters. */
typedef enum tl_stripe_kind { TL_DEAD_STRIPES, TL_LARGE_STRIPES } tl_stripe_kind;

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
    float snr;
    tl_stripe_limits limits;
} tl_stripe_search;

TL_KERNEL_INLINE bool tl_stands_out(const tl_stripe_search *search, float ratio) {
    return ratio <= search->limits.low || ratio > search->limits.high;
}

/* The median of three ratios, which no single column sways. */
TL_KERNEL_INLINE float tl_steady_ratio(const tl_stripe_search *search, int column) {
    const float before = search->all[tl_mirrored(column - 1, search->columns)].ratio;
    const float own = search->all[tl_mirrored(column, search->columns)].ratio;
    const float after = search->all[tl_mirrored(column + 1, search->columns)].ratio;
    return fmaxf(fminf(before, after), fminf(fmaxf(before, after), own));
}

/* The paths of dense parts of the object also raise or lower the level of many columns. Such a hump
 * is smooth, with no step of half its height, and less than half of it is proven. */
TL_KERNEL_INLINE bool tl_hump_is_object(const tl_stripe_search *search, int first, int end) {
    double whole = 0, proven = 0;
    float height = 0, step = 0;
    bool stands_out = false;
    for (int i = first; i < end; i++) {
        stands_out |= tl_stands_out(search, search->all[i].ratio);
        height = fmaxf(height, fabsf(search->all[i].ratio - 1));
        whole += fabsf(search->all[i].ratio - 1);
        proven += fabsf(search->all[i].proven - 1);
    }
    if (!stands_out || 2 * proven >= whole)
        return false;
    for (int i = first; i <= end; i++)
        step = fmaxf(step, fabsf(tl_steady_ratio(search, i) - tl_steady_ratio(search, i - 1)));
    return 2 * step < height;
}

TL_KERNEL_INLINE bool tl_hump_goes_on(const tl_stripe_search *search, int column) {
    if (search->kind != TL_LARGE_STRIPES || column == 0 || column == search->columns)
        return false;
    const float before = search->all[column - 1].ratio, own = search->all[column].ratio;
    return (before > 1 && own > 1) || (before < 1 && own < 1);
}

/* Sets `blamed` for the run of ratios on one side of 1 that begins at `first`, if one does. A run
 * that the filter of `width` for small stripes would remove is always the detector's. */
TL_KERNEL_INLINE void tl_blame_hump(const tl_stripe_search *search, int first, int width) {
    if (tl_hump_goes_on(search, first))
        return;
    int end = first + 1;
    while (tl_hump_goes_on(search, end))
        end++;
    const bool is_object = end - first > width / 2 && tl_hump_is_object(search, first, end);
    for (int i = first; i < end; i++)
        search->all[i].blamed = is_object ? search->all[i].proven : search->all[i].ratio;
}

/* A single column whose response is not linear, or changes with time, can be as smooth as any. Its
 * contrast then varies, that of the columns beside it half as much, and that of the next two not.
 */
TL_KERNEL_INLINE bool tl_is_erratic(const tl_stripe_search *search, int column) {
    if (search->kind != TL_DEAD_STRIPES || column < 3 || column >= search->columns - 3)
        return false;
    const tl_stripe_column *own = &search->all[column];
    const float usual = fmaxf(fmaxf(own[-2].unrest, own[2].unrest), 1e-8F), times = search->snr + 1;
    return own->unrest > 3 * fmaxf(own[-1].unrest, own[1].unrest) &&
           own->unrest > times * times * usual;
}

/* A ratio that stands out takes in a column on each side. Dead stripes keep two columns from the
 * detector's edges. */
TL_KERNEL_INLINE bool tl_in_stripe(const tl_stripe_search *search, int column) {
    const int edge = search->kind == TL_DEAD_STRIPES ? 2 : 0;
    if (column < edge || column >= search->columns - edge)
        return false;
    bool found = tl_is_erratic(search, column);
    for (int i = column - 1; i <= column + 1; i++)
        found |= tl_stands_out(search, search->all[tl_mirrored(i, search->columns)].blamed);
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

#endif
