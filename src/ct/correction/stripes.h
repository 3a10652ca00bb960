/* Measures of a sinogram's columns, and what replaces stripes. Shared by C and CUDA.
 *
 * Sums are in float64 and rounded to float32 before anything is decided from them, so that kernels
 * which add in different orders decide alike. */
#ifndef TL_CT_CORRECTION_STRIPES_H
#define TL_CT_CORRECTION_STRIPES_H

#include "core/element.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>

/* A sample's roughness is its distance from the mean of TL_ROUGH_VIEWS views, of which
 * TL_ROUGH_BEFORE come before it. */
enum { TL_ROUGH_VIEWS = 10, TL_ROUGH_BEFORE = 5 };

/* What is known of one column. */
typedef struct tl_stripe_column {
    float roughness;
    float unrest;    /* see tl_unrest(); 0 at the detector's edges */
    float ratio;     /* of its roughness to its neighbors'; later, of its level to theirs */
    float mildest;   /* as much of the level's ratio as all its bands show */
    float spread;    /* between the least and the greatest of the bands' ratios */
    float steady;    /* `ratio` without narrow stripes */
    float proven;    /* `mildest` likewise */
    float blamed;    /* the ratio that is put down to the detector */
    bool is_object;  /* what sets it apart from its neighbors is no fault */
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

/* Of a sample with the two beside it, from -1 to 1. A column's gain only shifts it. */
TL_KERNEL_INLINE float tl_contrast(const float *sample) {
    const float beside = 0.25F * sample[-1] + 0.25F * sample[1];
    return (0.5F * sample[0] - beside) / (0.5F * sample[0] + beside);
}

/* The variance of a column's contrast. A few views cannot tell it from chance. */
TL_KERNEL_INLINE float tl_unrest(double sum, double squares, int views) {
    return views < 16 ? 0 : (float)((squares - sum * sum / views) / views);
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

/* A column's level is the sum of its sorted samples without a twentieth at each end. They are taken
 * in bands, of which some are empty if there are few views. */
enum { TL_LEVEL_BANDS = 16 };

TL_KERNEL_INLINE int tl_band_start(int views, int band) {
    return views / 20 + (views - views / 20 * 2) * band / TL_LEVEL_BANDS;
}

typedef struct tl_column_level {
    double own, usual; /* sums of the samples and of the medians */
    float least, most; /* of the bands' ratios */
} tl_column_level;

TL_KERNEL_INLINE tl_column_level tl_no_level(void) {
    const tl_column_level none = {0, 0, FLT_MAX, 0};
    return none;
}

TL_KERNEL_INLINE void tl_add_band(tl_column_level *level, double own, double usual) {
    if (usual == 0)
        return;
    level->own += own;
    level->usual += usual;
    level->least = fminf(level->least, (float)(own / usual));
    level->most = fmaxf(level->most, (float)(own / usual));
}

TL_KERNEL_INLINE void tl_set_level(tl_stripe_column *column, const tl_column_level *level) {
    column->ratio = tl_positive((float)(level->own / level->usual));
    column->mildest = column->ratio > 1 ? fminf(column->ratio, fmaxf(level->least, 1))
                                        : fmaxf(column->ratio, fminf(level->most, 1));
    column->spread = level->most - level->least;
}

/* Stripes of up to two columns do not sway a median of five. */
TL_KERNEL_INLINE void tl_steady_level(tl_stripe_column *all, int columns, int column) {
    const int stride = sizeof *all / sizeof(float);
    tl_stripe_column *own = &all[column];
    own->steady = tl_median_near(&all->ratio, stride, columns, column, 5, own->ratio);
    own->proven = tl_median_near(&all->mildest, stride, columns, column, 5, own->mildest);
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
    return column->left == column->right ? tl_positive(sample / column->blamed) : median;
}

/* A sorted sample without small stripes. Leveling has taken out its column's gain, and what is left
 * of a fault is a few percent, or an offset of up to a hundredth of the open beam. A narrow median
 * that lies further off has cut into the object. */
TL_KERNEL_INLINE float tl_held(const tl_stripe_column *column, float leveled, float median) {
    const float offset = column->is_object ? 0 : 0.01F;
    const float lower = leveled * (column->is_object ? 1 / 1.02F : 1 / 1.05F);
    const float higher = leveled * (column->is_object ? 1.02F : 1.05F);
    const float least = lower < leveled - offset ? lower : leveled - offset;
    const float most = higher > leveled + offset ? higher : leveled + offset;
    const float raised = median > least ? median : least;
    return raised < most ? raised : most;
}

#endif
