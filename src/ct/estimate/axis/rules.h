/* Rules for which part of a scan is used to find its axis, and how far the result is trusted. The
 * library follows them for a scan in memory and the command for one in a file, so both find the
 * same axis. */
#ifndef TL_CT_ESTIMATE_AXIS_RULES_H
#define TL_CT_ESTIMATE_AXIS_RULES_H

#include "core/sizes.h"
#include <stdbool.h>
#include <tomolith/axis.h>
#include <tomolith/projector.h>

/* A parallel or fan scan is judged by all views of a few rows. */
enum { TL_AXIS_ROWS = 5 };

/* Returns the standard deviation of a row's noise. The lesser of two bends that share no sample
 * leaves out the object's edges. */
static inline double tl_axis_row_noise(const float *integrals, int64_t columns) {
    const double lesser_bend = 1.144; /* its mean for white noise */
    double sum = 0;
    for (const float *at = integrals; at + 6 <= integrals + columns; at++)
        sum += fminf(fabsf(at[0] - 2 * at[1] + at[2]), fabsf(at[3] - 2 * at[4] + at[5]));
    return sum / (double)tl_max(columns - 5, 1) / lesser_bend;
}

/* Returns the total variation of a row of one view, over runs of columns so that noise counts
 * little. Twice the noise's share is left out, or starved rows would outweigh all others. A small
 * part of it stays, for scans in which no row stands out of its noise. */
static inline double tl_axis_row_contrast(const float *integrals, int64_t columns) {
    const int64_t run = tl_max(1, columns / 32);
    double total = 0, before = 0, least = INFINITY;
    for (int64_t first = 0; first + run <= columns; first += run) {
        double sum = 0;
        for (int64_t i = first; i < first + run; i++)
            sum += integrals[i];
        total += first ? fabs(sum - before) : 0;
        before = sum;
        least = fmin(least, sum / (double)run);
    }
    const int64_t steps = run > 1 ? columns / run - 1 : 0; /* a narrow row's detail is like noise */
    const double by_noise =
        (double)steps * M_2_SQRTPI * sqrt((double)run) * tl_axis_row_noise(integrals, columns);
    /* Single counts make no white noise. Values above 16 are in another unit. */
    const bool is_starved = least > 8 && least < 16;
    return isfinite(total) ? !is_starved * fmax(total - 2 * by_noise, 0) + 0.005 * total : 0;
}

typedef struct tl_axis_rows {
    int64_t count, chosen[TL_AXIS_ROWS]; /* spread over the rows that show an object */
    int64_t first, end;                  /* the range of rows that show anything */
} tl_axis_rows;

/* Chooses rows from the contrasts of the middle view's rows. The contrasts may be left at 0 if the
 * scan has no more than TL_AXIS_ROWS rows. */
static inline tl_axis_rows tl_axis_choose_rows(const double *contrasts, int64_t rows) {
    const double showing_share = 0.4, faintly_showing_share = 0.15;
    tl_axis_rows made = {.count = tl_min(TL_AXIS_ROWS, rows)};
    double most = 0;
    int64_t showing = 0;
    for (int64_t row = 0; row < rows; row++)
        most = fmax(most, contrasts[row]);
    for (int64_t row = 0; row < rows; row++)
        showing += contrasts[row] >= showing_share * most;
    for (int64_t row = 0, rank = 0, i = 0; row < rows; row++) {
        if (contrasts[row] >= showing_share * most)
            for (rank++; i < made.count && (2 * i + 1) * showing / (2 * made.count) < rank; i++)
                made.chosen[i] = row;
        if (contrasts[row] >= faintly_showing_share * most) {
            made.first = made.end ? made.first : row;
            made.end = row + 1;
        }
    }
    return made;
}

/* A cone scan is judged by some of its views, with the rows binned. Single rows are not enough,
 * because a lean and the cone itself move a ray's opposite to another row. */
enum { TL_AXIS_BINS = 32 };

typedef struct tl_axis_bins {
    int64_t first_row, height, count;
    int64_t taken; /* rows used from each bin, since logarithms cost more than reading */
} tl_axis_bins;

/* Chooses up to `most` bins, with the margin above and below the object that finding a lean needs.
 * Fewer than TL_AXIS_BINS bins form a band near the mid-plane. */
static inline tl_axis_bins tl_axis_choose_bins(const tl_ct_geometry *geometry,
                                               const tl_axis_rows *rows, int64_t most) {
    const int64_t margin = tl_max((rows->end - rows->first) / 8, geometry->columns / 32) + 2;
    const int64_t first = tl_max(rows->first - margin, 0);
    const int64_t end = tl_min(rows->end + margin, geometry->rows);
    const int64_t height = tl_ceil_div(end - first, TL_AXIS_BINS);
    const int64_t count = tl_min((end - first) / height, most);
    const double level = fmin(fmax(geometry->center_row, (double)rows->first), (double)rows->end);
    const int64_t centered = (int64_t)level - count * height / 2;
    return (tl_axis_bins){tl_min(tl_max(centered, first), end - count * height), height, count,
                          tl_min(height, 16)};
}

/* Returns the detector row of the index-th row that is used, for 0 <= index < count * taken. */
static inline int64_t tl_axis_row_of(const tl_axis_bins *bins, int64_t index) {
    return bins->first_row + (2 * index + 1) * bins->height / (2 * bins->taken);
}

/* Adds the contiguous line integrals [view][column] of the index-th row to the means
 * [view][bin][column]. The two nearest bins share the row by its distance from them. A plain mean
 * would not show where in a bin a level edge lies, and so hide a part of the lean. */
static inline void tl_axis_add_row(const tl_axis_bins *bins, int64_t index, const float *integrals,
                                   const tl_array *means) {
    const int64_t columns = means->shape[2], own = index / bins->taken;
    const float place = ((float)(index % bins->taken) + 0.5F) / (float)bins->taken - 0.5F;
    const int64_t other = tl_min(tl_max(place < 0 ? own - 1 : own + 1, 0), bins->count - 1);
    const float given = fabsf(place) / (float)bins->taken, kept = 1 / (float)bins->taken - given;
    for (int64_t view = 0; view < means->shape[0]; view++, integrals += columns) {
        float *sums = (float *)means->data + view * means->strides[0];
        for (int64_t column = 0; column < columns; column++)
            sums[own * columns + column] += kept * integrals[column];
        for (int64_t column = 0; given > 0 && column < columns; column++)
            sums[other * columns + column] += given * integrals[column];
    }
}

/* Chooses the number of views so that the means and the search take about 12 MiB, or a 32nd of the
 * scan if that is more. */
static inline int64_t tl_axis_wanted_views(const tl_ct_geometry *geometry,
                                           const tl_axis_bins *bins) {
    const int64_t enough = 120, most = 256, view_bytes = 4 * bins->count * geometry->columns;
    const int64_t share = 4 * geometry->views * geometry->rows * geometry->columns / 32;
    return tl_min(tl_max(tl_max(share, 12 * TL_MIB) / (2 * view_bytes), enough), most);
}

/* Returns how many views at each end of a scan have opposite rays, or all views if the angles are
 * not in order or short of a half turn. Even a narrow fan takes enough to show the usual step. */
static inline int64_t tl_axis_end_views(const tl_ct_geometry *geometry) {
    const double *angles = geometry->angles_rad, span = angles[geometry->views - 1] - angles[0];
    const double fan =
        (double)geometry->columns * geometry->pitch_mm / geometry->source_detector_mm;
    const double reach = fmax(fabs(span) - M_PI, 0) + fmax(1.2 * fan, M_PI / 30);
    if (fabs(span) < M_PI - M_PI / 30)
        return geometry->views;
    int64_t count = 2;
    for (int64_t view = 1; view < geometry->views; view++) {
        if ((angles[view] - angles[view - 1]) * span < 0)
            return geometry->views;
        count += fabs(angles[view] - angles[0]) <= reach;
    }
    return count;
}

/* Chooses about `most` views, in two runs of which the second may be empty. Returns their
 * number. */
static inline int64_t tl_axis_choose_views(const tl_ct_geometry *geometry, int64_t most,
                                           tl_view_range runs[2]) {
    const int64_t views = geometry->views, ends = tl_axis_end_views(geometry);
    const bool takes_ends = 2 * ends < views;
    const int64_t step = tl_ceil_div(takes_ends ? 2 * ends : views, most);
    const int64_t count = tl_ceil_div(takes_ends ? ends : views, step);
    runs[0] = (tl_view_range){0, count, step};
    runs[1] = (tl_view_range){views - 1 - (count - 1) * step, takes_ends ? count : 0, step};
    return runs[0].count + runs[1].count;
}

static inline void tl_axis_pick_angles(const tl_ct_geometry *geometry, const tl_view_range runs[2],
                                       double *angles_rad) {
    for (const tl_view_range *run = runs; run < runs + 2; run++)
        for (int64_t view = 0; view < run->count; view++)
            *angles_rad++ = geometry->angles_rad[run->first + view * run->step];
}

/* An axis is doubtful if it matches poorly, or has a larger standard error than this. */
#define TL_AXIS_DOUBTFUL_COLUMNS 0.5
/* An axis with a larger standard error than this is of no use. */
#define TL_AXIS_LOOSEST_COLUMNS 1.0

static inline bool tl_axis_matches_poorly(tl_beam beam, double mismatch) {
    return mismatch > (beam == TL_BEAM_CONE ? 0.35 : 0.2);
}

/* Rounds the column to a hundredth of an unbinned column, so that the printed number gives the same
 * volume again. */
static inline double tl_axis_rounded_column(const tl_ct_axis *axis, double bin) {
    return round(100 * bin * axis->center_column) / (100 * bin);
}

/* A lean makes FDK resample every view, so one that is within its error or too small to see is
 * rounded to 0. */
static inline double tl_axis_rounded_lean_deg(const tl_ct_axis *axis,
                                              const tl_ct_geometry *geometry) {
    const double reach = (double)tl_max(geometry->rows, geometry->columns) / 2;
    const bool is_upright = fabs(axis->lean_rad) < fmax(axis->lean_error_rad, 0.1 / reach);
    return is_upright ? 0 : round(1e4 * axis->lean_rad * (180 / M_PI)) / 1e4;
}

#endif
