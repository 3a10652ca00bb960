/* Deciding from their ratios which columns of a sinogram are stripes. Shared by C and CUDA.
 *
 * A search first finds the limits. For large stripes it then calls tl_steady_level() on every
 * column. Last it calls tl_blame_run() on every column, and then tl_mark_column() on every
 * column. */
#ifndef TL_CT_CORRECTION_STRIPE_SEARCH_H
#define TL_CT_CORRECTION_STRIPE_SEARCH_H

#include "ct/correction/stripe_walls.h"

/* Says whether a run of rough columns belongs to the object. A detector fault has two sharp edges
 * at which the roughness doubles, or for a narrow fault changes by half its height. Roughness from
 * the object's moving edges fades out on at least one side. */
TL_KERNEL_INLINE bool tl_roughness_is_object(const tl_stripe_search *search, int first, int end) {
    float height = 0;
    for (int i = first; i < end; i++)
        height = fmaxf(height, fabsf(search->all[i].ratio - 1));
    bool rises = false, falls = false;
    for (int i = first; i <= end; i++) {
        const float before = search->all[tl_mirrored(i - 1, search->columns)].ratio;
        const float own = search->all[tl_mirrored(i, search->columns)].ratio;
        const float step = fabsf(own - before);
        const bool is_sharp =
            step >= fminf(own, before) || (end - first <= 5 && 2 * step >= height);
        rises |= is_sharp && i - first <= end - i;
        falls |= is_sharp && i - first >= end - i;
    }
    return !rises || !falls;
}

/* A run at the detector's edge is suspect, because mirroring there turns the air beside the object
 * into a hump. */
TL_KERNEL_INLINE bool tl_is_at_edge(const tl_stripe_search *search, int first, int end) {
    return first == 0 || end == search->columns;
}

/* Says whether a hump, a run of raised or lowered column levels, comes from dense parts of the
 * object. Such a hump is smooth, with no step of half its height. A detector fault shows equally in
 * all bands of ranks. In an object's hump, less than half of the height is common to all bands
 * (`proven`), and the bands spread over more than twice its height or by more than a third. */
TL_KERNEL_INLINE bool tl_hump_is_object(const tl_stripe_search *search, int first, int end) {
    double whole = 0, capped = 0, proven = 0, spread = 0;
    float height = 0, step = 0;
    for (int i = first; i < end; i++) {
        const float rise = fabsf(search->all[i].steady - 1);
        height = fmaxf(height, rise);
        whole += rise;
        capped += fminf(rise, 0.15F);
        proven += fabsf(search->all[i].proven - 1);
        spread += search->all[i].spread;
    }
    for (int i = first > 0 ? first : 1; i <= end && i < search->columns; i++)
        step = fmaxf(step, fabsf(search->all[i].steady - search->all[i - 1].steady));
    const bool is_uneven = 2 * proven < whole && spread > 2.2 * capped;
    return 2 * step < height && (is_uneven || tl_is_at_edge(search, first, end));
}

/* Says whether a hump has no step of most of its height, nor a step of half of it at both ends. */
TL_KERNEL_INLINE bool tl_hump_is_smooth(const tl_stripe_search *search, const tl_hump *hump) {
    float up = 0, down = 0;
    for (int i = hump->first > 0 ? hump->first : 1; i <= hump->end && i < search->columns; i++) {
        const float step =
            fmaxf(tl_rise(search, hump, i), 0) - fmaxf(tl_rise(search, hump, i - 1), 0);
        up = fmaxf(up, step);
        down = fmaxf(down, -step);
    }
    return fmaxf(up, down) < 0.8F * hump->height && fminf(up, down) < 0.55F * hump->height;
}

/* Parts of the object dwell on some columns, as where their traces turn round. Unlike a gain, that
 * changes with the view: by a good part of the height of a smooth hump, or by far more than a low
 * hump's. For such a hump at `column`, this blames only its narrow stripes, and returns true. */
TL_KERNEL_INLINE bool tl_spare_traces(const tl_stripe_search *search, int column) {
    tl_hump hump = {column, column + 1, column, 1, 0};
    if (search->all[column].steady != 1)
        hump = tl_hump_at(search, column);
    const float spread =
        tl_median_near(&search->all->spread, sizeof *search->all / sizeof(float), search->columns,
                       hump.peak, 5, search->all[hump.peak].spread);
    const float jitter = tl_jitter_near(search, hump.peak);
    /* The nearer the axis, the longer a part dwells. */
    const int apart = 2 * hump.peak - search->mirror;
    const bool is_near = apart < 2 * search->large_width && -apart < 2 * search->large_width;
    const bool is_restless = spread > 8 * jitter; /* beyond what noise explains */
    const bool is_low = is_restless && spread > (is_near ? 1.0F : 3.0F) * hump.height;
    const float least_motion = !is_near ? 2.2F : is_restless ? 0.2F : 0.5F;
    if (!is_low && !(hump.height > 3 * jitter && tl_hump_motion(search, &hump) > least_motion &&
                     tl_hump_is_smooth(search, &hump)))
        return false;
    for (int i = hump.first; i < hump.end; i++) {
        tl_stripe_column *own = &search->all[i];
        own->is_object = true;
        own->leeway = fminf(1 + jitter, 1.02F);
        own->blamed = tl_positive(own->ratio / own->steady);
    }
    return true;
}

/* Says whether `column` continues the run of the column before it. A run is of columns whose
 * roughness stands out, or for large stripes whose steady levels lie on one side of 1. */
TL_KERNEL_INLINE bool tl_run_goes_on(const tl_stripe_search *search, int column) {
    if (column == 0 || column == search->columns)
        return false;
    const tl_stripe_column *own = &search->all[column], *before = own - 1;
    if (search->kind == TL_DEAD_STRIPES)
        return tl_stands_out(search, before->ratio) && tl_stands_out(search, own->ratio);
    return (before->steady > 1 && own->steady > 1) || (before->steady < 1 && own->steady < 1);
}

/* Sets `is_object` and `blamed` for the run that begins at `first`, if one does. A hump narrow
 * enough for the small-stripe filter of `width` to remove is always attributed to the detector. Of
 * a hump that belongs to the object, only the narrow stripes on it and its `proven` part are. */
TL_KERNEL_INLINE void tl_blame_run(const tl_stripe_search *search, int first, int width) {
    if (tl_run_goes_on(search, first))
        return;
    int end = first + 1;
    while (tl_run_goes_on(search, end))
        end++;
    const bool is_hump = search->kind == TL_LARGE_STRIPES;
    if (is_hump && (tl_spare_wall(search, first) || tl_spare_traces(search, first)))
        return;
    const bool is_object = is_hump
                               ? end - first > width / 2 && tl_hump_is_object(search, first, end)
                               : tl_roughness_is_object(search, first, end) ||
                                     tl_roughness_is_wall(search, first, end);
    for (int i = first; i < end; i++) {
        tl_stripe_column *own = &search->all[i];
        own->is_object = is_object;
        own->leeway = is_object ? 1.02F : 1.05F;
        own->blamed = own->ratio;
        if (is_hump && is_object)
            own->blamed = tl_positive(own->ratio / own->steady *
                                      (tl_is_at_edge(search, first, end) ? 1 : own->proven));
    }
}

/* A single column whose response is nonlinear or drifts can be as smooth as a good one. It shows in
 * its contrast: that varies over the views, half as much in the two adjacent columns, and not at
 * all in the next two. */
TL_KERNEL_INLINE bool tl_is_erratic(const tl_stripe_search *search, int column) {
    if (search->kind != TL_DEAD_STRIPES || column < 3 || column >= search->columns - 3)
        return false;
    const tl_stripe_column *own = &search->all[column];
    const float usual = fmaxf(fmaxf(own[-2].unrest, own[2].unrest), 1e-8F), times = search->snr + 1;
    return own->unrest > 3 * fmaxf(own[-1].unrest, own[1].unrest) &&
           own->unrest > times * times * usual && !tl_unrest_is_wall(search, column);
}

/* A stripe includes one column on each side of a fault that stands out. The two columns at each
 * edge of the detector are never part of a dead stripe. */
TL_KERNEL_INLINE bool tl_in_stripe(const tl_stripe_search *search, int column) {
    const int edge = search->kind == TL_DEAD_STRIPES ? 2 : 0;
    if (column < edge || column >= search->columns - edge)
        return false;
    bool found = tl_is_erratic(search, column);
    for (int i = column - 1; i <= column + 1; i++) {
        const tl_stripe_column *near = &search->all[tl_mirrored(i, search->columns)];
        found |= !near->is_object && tl_stands_out(search, near->ratio);
    }
    return found;
}

/* If a third of the columns seem dead, the search has found the object and not faults. */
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
