/* From a measured sample to a line integral, with the repair of bad samples. Shared by C and CUDA.
 */
#ifndef TL_CT_CORRECTION_LINE_INTEGRAL_H
#define TL_CT_CORRECTION_LINE_INTEGRAL_H

#include "core/element.h"
#include "ct/operations.h"
#include <float.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define TL_ROLLED _Pragma("unroll 1")
#else
#define TL_ROLLED _Pragma("GCC unroll 1")
#endif

/* A sample is dim below so many times the least signal. */
#define TL_DIM_SIGNALS 32.0F

TL_KERNEL_INLINE bool tl_is_good(float integral) {
    return fabsf(integral) <= FLT_MAX;
}

TL_KERNEL_INLINE float tl_level(const tl_array *field, int64_t row, int column) {
    return ((const float *)field->data)[row * field->strides[0] + column * field->strides[1]];
}

TL_KERNEL_INLINE float tl_hardened(const tl_ct_samples *samples, float integral) {
    const float *terms = samples->hardening;
    return terms[0] +
           integral *
               (terms[1] +
                integral * (terms[2] +
                            integral * (terms[3] + integral * (terms[4] + integral * terms[5]))));
}

TL_KERNEL_INLINE float tl_dark_at(const tl_ct_samples *samples, int64_t row, int column) {
    return samples->dark.data ? tl_level(&samples->dark, row, column) : 0.0F;
}

TL_KERNEL_INLINE float tl_sample_at(const tl_ct_samples *samples, int64_t view, int64_t row,
                                    int column) {
    const int64_t *strides = samples->projections.strides;
    return tl_element(samples->projections.data, samples->projections.type,
                      view * strides[0] + row * strides[1] + column * strides[2]);
}

/* For a sample at or below the dark: whether the object took all its photons. A lone one between
 * bright neighbors is a dropout instead, and so is a row that is dark at its ends and its middle.
 */
TL_KERNEL_INLINE bool tl_is_starved(const tl_ct_samples *samples, int view, int row, int column) {
    const int last = (int)samples->projections.shape[2] - 1;
    bool is_beside_dim = false, has_beam = false;
    TL_ROLLED
    for (int probe = 0; probe < 5; probe++) {
        const int at = probe < 2 ? column + 2 * probe - 1 : (probe - 2) * last / 2;
        if (at < 0 || at > last)
            continue;
        const float signal = tl_sample_at(samples, view, row, at) - tl_dark_at(samples, row, at);
        is_beside_dim |= probe < 2 && signal < TL_DIM_SIGNALS * samples->least_signal;
        has_beam |= probe >= 2 && signal > 0;
    }
    return is_beside_dim && has_beam && samples->least_signal > 0;
}

TL_KERNEL_INLINE float tl_integral_of_signal(const tl_ct_samples *samples, float signal, float dark,
                                             int64_t row, int column) {
    const float open = tl_level(&samples->flat, row, column) - dark;
    return open > 0 ? tl_hardened(samples, logf(open / signal)) : NAN;
}

/* Takes samples that tl_samples_adopt() has validated. Where the result is not finite,
 * tl_line_integral() decides whether the sample is bad. */
TL_KERNEL_INLINE float tl_integral_of_value(const tl_ct_samples *samples, float value, int64_t row,
                                            int column) {
    if (!samples->flat.data)
        return tl_hardened(samples, value);
    const float dark = tl_dark_at(samples, row, column);
    return tl_integral_of_signal(samples, value - dark, dark, row, column);
}

/* The result is not finite for a bad sample: a NaN, a pixel that is dead in the flat, or a count at
 * or below the dark that is not starved. */
TL_KERNEL_INLINE float tl_line_integral(const tl_ct_samples *samples, int64_t view, int64_t row,
                                        int column) {
    const float value = tl_sample_at(samples, view, row, column);
    if (!samples->flat.data)
        return tl_hardened(samples, value);
    const float dark = tl_dark_at(samples, row, column);
    const bool is_starved = value <= dark && tl_is_starved(samples, (int)view, (int)row, column);
    return tl_integral_of_signal(samples, is_starved ? samples->least_signal : value - dark, dark,
                                 row, column);
}

/* A run of bad samples in a row, and the good values on either side of it. */
typedef struct tl_gap {
    int first, end;
    float before, after;
} tl_gap;

/* Finds the run of bad samples that starts at `first`. At the end of a row it takes the value of
 * its one neighbor, and a row with no good sample becomes 0. Other rows are not used, because they
 * belong to other slices. */
TL_KERNEL_INLINE tl_gap tl_find_gap(const tl_ct_samples *samples, int64_t view, int64_t row,
                                    int first) {
    const int columns = (int)samples->projections.shape[2];
    tl_gap gap = {first, first + 1, 0.0F, 0.0F};
    for (; gap.end < columns; gap.end++) {
        gap.after = tl_line_integral(samples, view, row, gap.end);
        if (tl_is_good(gap.after))
            break;
    }
    if (first > 0)
        gap.before = tl_line_integral(samples, view, row, first - 1);
    if (gap.end == columns)
        gap.after = gap.before;
    else if (first == 0)
        gap.before = gap.after;
    return gap;
}

TL_KERNEL_INLINE float tl_gap_value(const tl_gap *gap, int column) {
    const float share = (float)(column - gap->first + 1) / (float)(gap->end - gap->first + 1);
    return gap->before + share * (gap->after - gap->before);
}

/* Before the slope of a cone beam's row. */
TL_KERNEL_INLINE float tl_ray_weight(const tl_filter_problem *problem, int view, int column) {
    const float *weights = problem->weights;
    return problem->is_separable ? weights[column] * weights[problem->columns + view]
                                 : weights[(int64_t)view * problem->columns + column];
}

/* These return the filter's weight for a sample, indexed within the scan or within a task. */
TL_KERNEL_INLINE float tl_weight_at(const tl_filter_problem *problem, int view, int row,
                                    int column) {
    const float weight = tl_ray_weight(problem, view, column);
    const float down = (float)row - problem->center_row;
    return problem->slopes ? weight / sqrtf(1 + problem->slopes[column] * down * down) : weight;
}

TL_KERNEL_INLINE float tl_sample_weight(const tl_filter_problem *problem,
                                        const tl_filter_task *task, int view, int row, int column) {
    return tl_weight_at(problem, task->first_view + view, task->first_row + row, column);
}

/* A sample of a row whose columns are two floats apart, after the problem's shift. */
TL_KERNEL_INLINE float tl_shifted(const tl_filter_problem *problem, const float *row, int column) {
    const int other = column + (problem->shift > 0 ? column + 1 < problem->columns : -(column > 0));
    return row[2 * column] + fabsf(problem->shift) * (row[2 * other] - row[2 * column]);
}

/* Returns the index of a filtered row's column in its padded, circular FFT buffer. */
TL_KERNEL_INLINE int tl_in_ring(const tl_filter_problem *problem, int column) {
    return column - problem->before + (column < problem->before ? problem->length : 0);
}

#ifndef __CUDACC__
/* One whole row, into `out` with `step` between columns. Returns how many samples it repaired. */
int tl_row_of_integrals(const tl_ct_samples *samples, int64_t view, int64_t row, float *out,
                        int64_t step);

/* Validates the caller's struct and copies it, with a polynomial that is never all 0. A negative
 * extent accepts any. */
tl_status tl_samples_adopt(tl_ct_samples *mine, const tl_ct_samples *callers, int64_t views,
                           int64_t columns, tl_error *error);

bool tl_samples_are_on_host(const tl_ct_samples *samples);

/* Returns a view of `count` rows of the samples. The flat may be a series. */
tl_ct_samples tl_samples_rows(const tl_ct_samples *samples, int64_t first, int64_t count);
#endif

#endif
